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
    """A stranger's text on one line, with nothing that hides or reorders what is around it."""
    visible = "".join(c if c.isprintable() else " " for c in str(text or "")[: 4 * most])
    line = " ".join(visible.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def number(given: object) -> Decimal | None:
    """A finite number of a sane size, from a JSON number or string."""
    with suppress(ArithmeticError):
        if type(given) in (str, int, float) and len(text := str(given)) < 200:
            found = Decimal(text)
            if found.is_finite() and abs(found.adjusted()) < _MAX_DIGITS:
                return found
    return None


def positive(given: object) -> Decimal:
    """A number above zero, or `ValueError`."""
    if (found := number(given)) is None or found <= 0:
        raise ValueError
    return found


class FigureParser:
    """Makes the figures of one reply."""

    def __init__(self, source: str, at: int) -> None:
        self.source, self.at = source, at

    def price(self, given: object, what: str = "price") -> Measure:
        """Providers write 0 for a price that they lack."""
        found = number(given)
        return self._figure(found if found and found > 0 else None, what)

    def amount(self, given: object, what: str) -> Measure:
        """What can truly be zero."""
        found = number(given)
        return self._figure(None if found is None or found < 0 else found, what)

    def percent(self, given: object, what: str) -> Measure:
        """As a fraction."""
        return self._figure(None if (found := number(given)) is None else found / 100, what)

    def lacks(self, what: str) -> Missing:
        """What it does not give."""
        return Missing(f"{self.source} gives no {what}.")

    def series(self, rows: Iterable[Sequence[object]]) -> Series | None:
        """From rows of time, open, high, low and close. One with a gap in it is dropped."""
        candles = {each.at: each for each in parse_rows(list(rows), _candle, strict=False)}
        return Series(tuple(sorted(candles.values())), self.source, self.at) if candles else None

    def _figure(self, value: Decimal | None, what: str) -> Measure:
        return self.lacks(what) if value is None else Figure(value, self.source, self.at)


def parse_rows(rows: object, read: Callable[[Any], T], *, strict: bool = True) -> list[T]:
    """Each row that can be read. If `strict`, that none of them can be is a `ValueError`."""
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
    """What `read` makes of one value, or None if it cannot be read."""
    return next(iter(parse_rows([given], read, strict=False)), None)


def get_path(node: Any, *path: str) -> Any:
    """What is at a path of keys, or None."""
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def address(given: object) -> Address:
    """In any case of letters, or `ValueError`."""
    return to_checksum_address(hex_id(given))


def hex_id(given: object) -> str:
    """20 or 32 bytes, in lower case, and so safe in a URL."""
    if not (isinstance(given, str) and _HEX_ID.fullmatch(given)):
        raise ValueError
    return given.lower()


def timestamp(given: Any) -> int:
    """Unix seconds, from those or from an ISO time of any precision."""
    return to_timestamp(datetime.fromisoformat(given) if isinstance(given, str) else given)


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """As many at a time as one request takes."""
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def _candle(row: Any) -> Candle:
    first, high, low, last = map(positive, row[1:5])
    return Candle(timestamp(row[0]), first, max(high, first, last), min(low, first, last), last)
