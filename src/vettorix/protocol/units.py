"""The protocol's integer units, and how they are written for people."""

import operator
from datetime import UTC, datetime
from typing import Any, Final, TypeAlias

from vettorix.errors import InputError

Bps: TypeAlias = int
"""Basis points: hundredths of a percent."""

BPS: Final = 10_000
"""Basis points in a whole."""

UNIT: Final = 100_000_000
"""The book that every session starts with: 100.000000."""

CASH_DECIMALS: Final = 6
PRICE_DECIMALS: Final = 8
PRICE_SCALE: Final = 10**20
"""USDG units (6 decimals) times this, over stock units (18), is a price with a feed's 8."""


def fall(high: int, low: int) -> Bps:
    """How far `low` lies under `high`, rounded up, so that a drawdown is never understated."""
    return -((low - high) * BPS // high) if low < high else 0


def change(start: int, end: int) -> Bps:
    """The return from `start` to `end`, rounded down, so that a gain is never overstated."""
    return (end - start) * BPS // start


def whole(value: Any, name: str, *, least: int | None = None, most: int | None = None) -> int:
    """Require an integer within bounds. A float would round money without a word."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} is {value!r}, not an integer.") from None
    if least is not None and number < least:
        raise InputError(f"{name} is {number}; the least allowed is {least}.")
    if most is not None and number > most:
        raise InputError(f"{name} is {number}; the most allowed is {most}.")
    return number


def whole_price(value: Any, name: str, *, least: int | None = None, most: int | None = None) -> int:
    """The same for a price, where the usual slip is to give dollars."""
    try:
        return whole(value, name, least=least, most=most)
    except InputError as error:
        hint = "Prices have eight decimals, so $181.25 is 18_125_000_000."
        raise InputError(f"{error} {hint}") from None


def format_bps(bps: Bps, *, signed: bool = True) -> str:
    """Write 104 as `+1.04%`."""
    return f"{'+' if signed and bps > 0 else ''}{_fixed(bps, 2, 2)}%"


def format_share(part: int, total: int) -> str:
    """Write 35 of 1,140 as `3.1%`. Only none is 0%, and only all is 100%."""
    tenths = (2_000 * part + total) // (2 * total)
    return f"{_fixed(min(max(tenths, 1), 999) if 0 < part < total else tenths, 1, 1)}%"


def format_price(answer: int) -> str:
    """Write a feed's answer in dollars, to four places."""
    return _fixed(answer, PRICE_DECIMALS, 4)


def format_cash(amount: int, places: int = 2) -> str:
    """Write cash or equity, by default to two places."""
    return _fixed(amount, CASH_DECIMALS, places)


def format_time(timestamp: int) -> str:
    """Write Unix seconds as `2026-10-20 13:30:00 UTC`."""
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M:%S} UTC"


def format_duration(seconds: int) -> str:
    """Write seconds in their two largest units, as `3 days 4 hours`. The rest is dropped."""
    parts: list[str] = []
    for size, unit in (86_400, "day"), (3_600, "hour"), (60, "minute"), (1, "second"):
        count, seconds = divmod(seconds, size)
        if count or parts:
            parts.append(f"{count:,} {unit}{'s' * (count != 1)}" if count else "")
    return " ".join(filter(None, parts[:2])) or "0 seconds"


def _fixed(value: int, decimals: int, places: int) -> str:
    step = 10 ** (decimals - places)
    integer, part = divmod((abs(value) + step // 2) // step, 10**places)
    return f"{'-' if value < 0 else ''}{integer}.{part:0{places}}"
