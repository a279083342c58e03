"""The market's numbers, for people."""

from decimal import Decimal
from typing import Final

from vettorix.market.records import STOCK_DIVIDEND, Announcement, Asset, Authenticity

_SCALES: Final = ((10**12, "T"), (10**9, "B"), (10**6, "M"))
_UNITS: Final = ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s"))
_FLAGS: Final = {Authenticity.LOOKALIKE: " (LOOK-ALIKE)", Authenticity.UNCHECKED: " (unchecked)"}


def price(value: Decimal) -> str:
    """To the cent, or below a dollar to four significant digits."""
    if value >= 10**9:
        return dollars(value)
    places = 2 if value >= 1 or not value else 3 - value.adjusted()
    return f"${value:,.{places}f}"


def dollars(value: Decimal) -> str:
    """A sum, such as `$5.84M` or `$19,554`."""
    if value >= 10**18:
        return f"${value:.2e}"
    for size, letter in _SCALES:
        if value >= size:
            return f"${value / size:,.2f}{letter}"
    return f"${value:,.{0 if value >= 1_000 else 2}f}"


def percent(fraction: Decimal, places: int = 2) -> str:
    """With its sign, unless it rounds to nothing."""
    if abs(fraction) >= 10**9:
        return f"{fraction * 100:+.2e}%"
    text = f"{fraction * 100:+,.{places}f}"
    return f"{text if text.strip('+-0.') else text[1:]}%"


def amount(value: Decimal) -> str:
    """Tokens, shares or a multiplier: to six places, and never a false zero."""
    if value and not Decimal("1e-6") <= value < 10**15:
        return f"{value:.3e}"
    return f"{value:,.6f}".rstrip("0").rstrip(".")


def duration(seconds: int) -> str:
    """In its two largest units, such as `9 min 40 s`."""
    parts, rest = list[str](), max(seconds, 0)
    for size, unit in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(filter(None, parts[:2])) or "0 s"


def ratio(new_to_old: Decimal) -> str:
    """A split, as `3:1` or `1:4`."""
    return f"{amount(new_to_old)}:1" if new_to_old >= 1 else f"1:{amount(1 / new_to_old)}"


def action(told: Announcement) -> str:
    """An announcement's kind, with its terms if they are known: `stock dividend of 8%`."""
    if told.dividend:
        return f"dividend of {price(told.dividend)} a share"
    if told.ratio and told.kind == STOCK_DIVIDEND:
        return f"{told.kind} of {amount((told.ratio - 1) * 100)}%"
    return f"{told.kind} {ratio(told.ratio)}" if told.ratio else told.kind


def name(asset: Asset) -> str:
    """Its symbol, never without the warning that it may need."""
    return asset.symbol + _FLAGS.get(asset.authenticity, "")
