"""A record's figures, written for people. One that does not exist is a dash, never a zero."""

from decimal import Decimal
from typing import Final

from vettorix.infra.formats import format_time
from vettorix.scoreboard.portfolio import PartialResult
from vettorix.scoreboard.scope import DOLLAR

NONE: Final = "\N{EN DASH}"


def percent(fraction: float | None, *, signed: bool = True) -> str:
    """Write 0.0104 as `+1.04%`."""
    if fraction is None:
        return NONE
    return f"{fraction:+.2%}" if signed and round(fraction, 4) else f"{abs(fraction):.2%}"


def number(value: float | None, places: int = 2) -> str:
    """Write a ratio."""
    return NONE if value is None else f"{value:z,.{places}f}"


def dollars(value: int | None) -> str:
    """To the cent, or to four places under $10, since an account's stake can be two dollars."""
    if value is None:
        return NONE
    places = 4 if 0 < abs(value) < 10 * DOLLAR else 2
    return f"{'-' if value < 0 else ''}${Decimal(abs(value)) / DOLLAR:,.{places}f}"


def amount(raw: int | None, decimals: int = 18) -> str:
    """Write tokens or shares, to six places."""
    return NONE if raw is None else f"{Decimal(raw) / 10**decimals:,.6f}"


def so_far(standing: PartialResult | None) -> str:
    """The sentence that follows a flaw's reason, if there is anything to say."""
    if standing is None:
        return ""
    made = f"{percent(standing.net_return)} ({dollars(standing.profit)})"
    return f"What can be followed, up to {format_time(standing.time)}, made {made}."
