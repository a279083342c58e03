"""A token's figures as a watch reads them, and a move in words."""

from collections.abc import Sequence
from decimal import Decimal

from vettorix.infra.formats import (
    format_percent,
    format_usd_compact,
    format_usd_price,
)
from vettorix.market.display.sheet import cite
from vettorix.market.measures import Figure
from vettorix.market.tickers import Ticker
from vettorix.market.watches.levels import Level

_NAMES = {"cap": "Market cap", "volume": "Volume in 24 hours"}


def figures_of(ticker: Ticker) -> dict[str, Figure]:
    """Those that levels can be set on, and that are known."""
    names = "price", "cap", "liquidity", "volume", "premium"
    return {name: figure for name in names if (figure := getattr(ticker, name))}


def describe_move(
    ticker: Ticker, baseline: Decimal | None, fired: Sequence[tuple[Level, Figure]]
) -> str:
    """One alert for all the levels that a reading crossed."""
    lines = []
    for level, figure in fired:
        if level.figure == "price" and ticker.price and baseline:
            fact = (
                f"Price {format_percent(figure.value)} since you watched it: "
                f"{format_usd_price(baseline)} to {format_usd_price(ticker.price.value)}"
            )
        else:
            write = format_percent if level.figure == "premium" else format_usd_compact
            side = "at or above" if level.is_upper else "at or below"
            name = _NAMES.get(level.figure, level.figure.capitalize())
            fact = f"{name} is {write(figure.value)}, {side} {write(level.threshold)}"
        lines.append(f"{fact} ({cite(figure.source, figure.at)}).")
    return "\n".join([f"{ticker.asset.label} {ticker.asset.address}", *lines])
