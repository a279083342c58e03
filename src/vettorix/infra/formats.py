"""Numbers, amounts and times, written for people."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Final

NO_VALUE: Final = "\N{EN DASH}"
"""Stands for a figure that does not exist, which must not be read as a zero."""

_SCALES: Final = ((10**12, "T"), (10**9, "B"), (10**6, "M"))
_FEED_DECIMALS: Final = 8
_USDG_DECIMALS: Final = 6


def format_bps(bps: int, *, signed: bool = True) -> str:
    """Write 104 as `+1.04%`."""
    return f"{'+' if signed and bps > 0 else ''}{_fixed(bps, 2, 2)}%"


def format_share(part: int, total: int) -> str:
    """Write 35 of 1,140 as `3.1%`. Only none is 0%, and only all is 100%."""
    tenths = (2_000 * part + total) // (2 * total)
    return f"{_fixed(min(max(tenths, 1), 999) if 0 < part < total else tenths, 1, 1)}%"


def format_price(answer: int) -> str:
    """Write a feed's answer in dollars, to four places."""
    return _fixed(answer, _FEED_DECIMALS, 4)


def format_cash(amount: int, places: int = 2) -> str:
    """Write cash or equity, by default to two places."""
    return _fixed(amount, _USDG_DECIMALS, places)


def format_time(timestamp: int) -> str:
    """Write Unix seconds as `2026-10-20 13:30:00 UTC`."""
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M:%S} UTC"


def format_count(number: int, noun: str) -> str:
    """Write a number with a noun that takes an `s`, as `1 trade` or `1,200 trades`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def format_duration(seconds: int) -> str:
    """Write seconds in their two largest units, as `3 days 4 hours`. The rest is dropped."""
    parts: list[str] = []
    for size, unit in (86_400, "day"), (3_600, "hour"), (60, "minute"), (1, "second"):
        count, seconds = divmod(seconds, size)
        if count or parts:
            parts.append(format_count(count, unit) if count else "")
    return " ".join(filter(None, parts[:2])) or "0 seconds"


def _fixed(value: int, decimals: int, places: int) -> str:
    step = 10 ** (decimals - places)
    integer, part = divmod((abs(value) + step // 2) // step, 10**places)
    return f"{'-' if value < 0 else ''}{integer}.{part:0{places}}"


def format_units(units: int, decimals: int) -> str:
    """Write raw units exactly, with at least two places: 1_500_000 of USDG as `1.50`."""
    whole, part = divmod(abs(units), 10**decimals)
    places = f"{part:0{decimals}}".rstrip("0").ljust(2, "0")
    return f"{'-' if units < 0 else ''}{whole}.{places}"


def format_stock(units: int, symbol: str) -> str:
    """Write raw units of a stock as `0.011034 NVDA`: to six places, unless that would show 0."""
    return f"{format_units(round(units, -12) or units, 18)} {symbol}"


def format_usdg(units: int) -> str:
    """Write USDG units as `1.50 USDG`."""
    return f"{format_units(units, _USDG_DECIMALS)} USDG"


def format_percent(
    fraction: Decimal | float | None, places: int = 2, *, signed: bool = True
) -> str:
    """Write 0.0104 as `+1.04%`. There is no sign if it rounds to 0, or if not `signed`."""
    if fraction is None:
        return NO_VALUE
    style = "+.2e" if abs(float(fraction)) >= 10**9 else f"+,.{places}f"
    text = format(fraction * 100, style)
    return f"{text if signed and text.strip('+-0.') else text[1:]}%"


def format_number(value: float | None, places: int = 2) -> str:
    """Write a plain number, such as a Sharpe ratio, as `1,234.50`."""
    return NO_VALUE if value is None else f"{value:z,.{places}f}"


def format_amount(value: Decimal) -> str:
    """Write tokens, shares or a multiplier to at most six places. A tiny one is not shown as 0."""
    if value and not Decimal("1e-6") <= abs(value) < 10**15:
        return f"{value:.3e}"
    return f"{value:,.6f}".rstrip("0").rstrip(".")


def format_usd(units: int | None) -> str:
    """Write dollars with eight decimals as `-$12.50`. Under $10 it shows four places."""
    if units is None:
        return NO_VALUE
    dollars = Decimal(abs(units)) / 10**_FEED_DECIMALS
    return f"{'-' if units < 0 else ''}${dollars:,.{4 if 0 < dollars < 10 else 2}f}"


def format_usd_price(dollars: Decimal) -> str:
    """Write a price as `$1,009.95`, or under a dollar to four significant digits."""
    if dollars >= 10**9:
        return format_usd_compact(dollars)
    places = 2 if dollars >= 1 or not dollars else 3 - dollars.adjusted()
    return f"${dollars:,.{places}f}"


def format_usd_compact(dollars: Decimal) -> str:
    """Write a large sum, such as a volume, in few characters: `$5.84M` or `$19,554`."""
    if dollars >= 10**18:
        return f"${dollars:.2e}"
    for size, letter in _SCALES:
        if dollars >= size:
            return f"${dollars / size:,.2f}{letter}"
    return f"${dollars:,.{0 if dollars >= 1_000 else 2}f}"
