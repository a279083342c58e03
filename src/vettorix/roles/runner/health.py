"""What would stop an account from trading, noticed before it does."""

from typing import Final

from vettorix.chain import Block
from vettorix.chain.contracts.multicall import read_all
from vettorix.roles.runner.venue import Venue, affordable_trades

_TRADES_OF_GAS: Final = 10


def find_troubles(venue: Venue, symbols: tuple[str, ...], block: Block) -> dict[str, str]:
    """A sentence for each trouble, under a name that stays the same while it lasts."""
    troubles = {
        f"{symbol} missing": f"The account cannot hold {symbol}."
        for symbol in symbols
        if symbol not in venue.stocks
    }
    tokens = {symbol: venue.stocks[symbol].contract for symbol in symbols if symbol in venue.stocks}
    checks = {f"{s} is paused, so it cannot be traded.": t.paused() for s, t in tokens.items()}
    checks |= {f"The oracle of {s} is paused.": t.oracle_paused() for s, t in tokens.items()}
    checks["USDG is paused, so nothing can be traded."] = venue.usdg.contract.paused()
    answers, _ = read_all(venue.node, list(checks.values()))
    troubles |= {text: text for text, is_so in zip(checks, answers, strict=True) if is_so}

    if (
        venue.agent
        and (trades := affordable_trades(venue.node, venue.agent, block)) < _TRADES_OF_GAS
    ):
        troubles["gas"] = f"The agent {venue.agent} is sure of the gas for only {trades} trades."
    return troubles
