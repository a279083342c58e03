"""The protocol's integer units, and its two roundings of a return."""

from typing import Final, TypeAlias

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
