"""A token's figures as a watch reads them, and a move in words."""

from collections.abc import Sequence
from decimal import Decimal

from vettorix.market import words
from vettorix.market.figures import Figure
from vettorix.market.sheet import cite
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
                f"Price {words.percent(figure.value)} since you watched it: "
                f"{words.price(baseline)} to {words.price(ticker.price.value)}"
            )
        else:
            write = words.percent if level.figure == "premium" else words.dollars
            side = "at or above" if level.is_upper else "at or below"
            name = _NAMES.get(level.figure, level.figure.capitalize())
            fact = f"{name} is {write(figure.value)}, {side} {write(level.threshold)}"
        lines.append(f"{fact} ({cite(figure.source, figure.at)}).")
    return "\n".join([f"{words.name(ticker.asset)} {ticker.asset.address}", *lines])
