"""What the live engine and a broker say to each other."""

from enum import StrEnum

from attrs import field, frozen

from vettorix.protocol.book import Reason
from vettorix.protocol.tape import Round


class Side(StrEnum):
    """The direction of an order."""

    BUY = "buy"
    SELL = "sell"


@frozen
class Order:
    """A trade that a `LiveEngine` wants now. Answer it with its `filled` or `rejected`."""

    id: int
    """Counts from 1 in a session and survives `save`, so it can keep a broker from repeating."""
    symbol: str
    side: Side
    size: int
    """For a buy, the cash to spend. For a sale, the cost of the position: all of it is to go."""
    round: Round
    """The symbol's latest round, which for a sale on the clock may be old."""
    threshold: int | None
    """The price that triggered it, if one did."""
    reason: Reason | None
    """Why a position is sold; None for a buy."""

    @property
    def price(self) -> int:
        """The price at which the exam would fill it, with eight decimals."""
        return self.round.answer


@frozen
class Fill:
    """What a broker made of an order."""

    price: int
    """Before fees, with eight decimals. A buy's take-profit and stop are set from it."""
    fee: int = field(default=0, kw_only=True)
    """In the engine's cash units. It comes out of what a buy spends or a sale brings."""
    size: int | None = field(default=None, kw_only=True)
    """How much of the order's size was done, if not all."""
