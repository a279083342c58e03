"""Reading providers' JSON, in which any field can be absent, null, zero or hostile."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any, Final, TypeVar

from eth_utils.address import to_checksum_address

from vettorix.chain import Address
from vettorix.infra.api_client import PARSE_ERRORS
from vettorix.market.measures import Figure, Measure, Missing
from vettorix.market.records import Candle, Series
from vettorix.protocol.calendar import to_timestamp

T = TypeVar("T")

BATCH: Final = 30
"""Tokens to a request, for DexScreener and GeckoTerminal alike."""
CHAIN_SLUG: Final = "robinhood"

_MAX_DIGITS: Final = 40
_HEX_ID: Final = re.compile(r"0x[0-9a-fA-F]{40}([0-9a-fA-F]{24})?")


def clean_text(text: object, most: int = 60) -> str:
    """Cut untrusted `text` to one printable line of at `most` so many characters."""
    visible = "".join(c if c.isprintable() else " " for c in str(text or "")[: 4 * most])
    line = " ".join(visible.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def number(given: object) -> Decimal | None:
    """Read a JSON number or string. Returns None unless it is finite and of a sane size."""
    with suppress(ArithmeticError):
        if type(given) in (str, int, float) and len(text := str(given)) < 200:
            found = Decimal(text)
            if found.is_finite() and abs(found.adjusted()) < _MAX_DIGITS:
                return found
    return None


def positive(given: object) -> Decimal:
    """Read a number above zero, or raise `ValueError`."""
    if (found := number(given)) is None or found <= 0:
        raise ValueError
    return found


class FigureParser:
    """Makes figures of one reply's fields, each with the reply's `source` and time `at`."""

    def __init__(self, source: str, at: int) -> None:
        self.source, self.at = source, at

    def price(self, given: object, what: str = "price") -> Measure:
        """Read a number above 0. Providers write 0 for a price that they lack."""
        found = number(given)
        return self._figure(found if found and found > 0 else None, what)

    def amount(self, given: object, what: str) -> Measure:
        """Read a number that can truly be 0, such as a volume."""
        found = number(given)
        return self._figure(None if found is None or found < 0 else found, what)

    def percent(self, given: object, what: str) -> Measure:
        """Read a percentage, as a fraction."""
        return self._figure(None if (found := number(given)) is None else found / 100, what)

    def lacks(self, what: str) -> Missing:
        """Say that this source does not give `what`."""
        return Missing(f"{self.source} gives no {what}.")

    def series(self, rows: Iterable[Sequence[object]]) -> Series | None:
        """Read `rows` of time, open, high, low and close. An incomplete row is dropped."""
        candles = {each.at: each for each in parse_rows(list(rows), _candle, strict=False)}
        return Series(tuple(sorted(candles.values())), self.source, self.at) if candles else None

    def _figure(self, value: Decimal | None, what: str) -> Measure:
        return self.lacks(what) if value is None else Figure(value, self.source, self.at)


def parse_rows(rows: object, read: Callable[[Any], T], *, strict: bool = True) -> list[T]:
    """Apply `read` to a list, skipping bad rows. If `strict` and all are bad, raise."""
    if not isinstance(rows, list):
        raise TypeError
    found = []
    for row in rows:
        with suppress(*PARSE_ERRORS):
            found.append(read(row))
    if strict and rows and not found:
        raise ValueError
    return found


def try_parse(read: Callable[[Any], T], given: object) -> T | None:
    """Return what `read` makes of one value, or None if it cannot be read."""
    return next(iter(parse_rows([given], read, strict=False)), None)


def get_path(node: Any, *path: str) -> Any:
    """Follow a `path` of keys through nested objects. Returns None if one is absent."""
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def address(given: object) -> Address:
    """Read an address in any case of letters, or raise `ValueError`."""
    return to_checksum_address(hex_id(given))


def hex_id(given: object) -> str:
    """Read 20 or 32 bytes of hex, in lower case and so safe in a URL, or raise `ValueError`."""
    if not (isinstance(given, str) and _HEX_ID.fullmatch(given)):
        raise ValueError
    return given.lower()


def timestamp(given: Any) -> int:
    """Read Unix seconds, or an ISO time of any precision, as Unix seconds."""
    return to_timestamp(datetime.fromisoformat(given) if isinstance(given, str) else given)


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split `items` into as many as one request takes."""
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def _candle(row: Any) -> Candle:
    first, high, low, last = map(positive, row[1:5])
    return Candle(timestamp(row[0]), first, max(high, first, last), min(low, first, last), last)
