"""Where a symbol stands in a live session."""

from enum import StrEnum

from attrs import frozen

from vettorix.protocol.book import Reason
from vettorix.protocol.tape import Round
from vettorix.trading.live_state import LiveState
from vettorix.trading.orders import Side


class Stage(StrEnum):
    """What the engine is doing about a symbol."""

    NO_ROUNDS = "no_rounds"
    WAITING = "waiting"
    BUYING = "buying"
    HOLDING = "holding"
    SELLING = "selling"
    TRADED = "traded"
    TOO_LATE = "too_late"
    """It was not bought before its last round or the time to flatten."""
    BAD_FEED = "bad_feed"
    """Its feed gave a faulty answer, so it is not bought this session."""


@frozen
class SymbolStatus:
    """What a `LiveEngine` is doing about a symbol. Prices have eight decimals."""

    symbol: str
    stage: Stage
    latest: Round | None
    """Its latest round in the session."""
    threshold: int | None
    """The price at which it is bought."""
    take_profit: int | None = None
    """The price at or above which it is sold, while it is held."""
    stop: int | None = None
    """The price at or below which it is sold, while it is held."""


def symbol_status(state: LiveState, symbol: str) -> SymbolStatus:
    """Read a symbol's standing from a live engine's state."""
    watch, position = state.watches.get(symbol), state.book.positions.get(symbol)
    exits = (position.take_profit, position.stop) if position else ()
    latest, threshold = watch.latest if watch else None, state.book.thresholds.get(symbol)
    return SymbolStatus(symbol, _stage(state, symbol), latest, threshold, *exits)


def _stage(state: LiveState, symbol: str) -> Stage:
    watch, order = state.watches.get(symbol), state.pending.get(symbol)
    if watch is None:
        return Stage.NO_ROUNDS
    if order and order.side is Side.BUY:
        return Stage.BUYING
    if symbol in state.book.positions:
        return Stage.SELLING if watch.exit else Stage.HOLDING
    if symbol in state.book.entered:
        return Stage.TRADED
    if watch.ended is Reason.BAD_FEED:
        return Stage.BAD_FEED
    return Stage.TOO_LATE if watch.ended or state.clock >= state.flatten_at else Stage.WAITING
