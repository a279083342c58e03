"""A vault's trades: what one would do, and what came of it. Amounts are raw units."""

from typing import Any

from attrs import field, frozen

from vettorix.chain.rpc.records import Log
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.writ import Refusal, Swap
from vettorix.trading.orders import Side


@frozen
class Quote:
    """A trade, with the vault's answer to it at the latest block. Amounts are raw units."""

    side: Side
    symbol: str
    swap: Swap
    """What `execute` will send, the pool's fee included."""
    refusal: Refusal | None
    """None if it would be filled."""
    amount_out: int
    """What it would bring; 0 if it would be refused."""
    expected_out: int
    """What it would bring at the pool's mean price."""
    floor: int
    """The lowest `min_out` that the vault accepts."""
    window: int
    """The seconds behind that mean. Under 300 it is easy to sway, and the vault will not object."""
    left_today: int
    """The USDG units of room under the day's cap, before this trade."""


@frozen
class Filed:
    """A trade that a vault made. Amounts are raw units of the token paid or received."""

    seq: int
    """Its place among the vault's trades and refusals."""
    side: Side
    symbol: str
    amount_in: int
    amount_out: int
    notional: int
    """Its USDG side, in units, as the caps count it."""
    spent_today: int
    """The USDG units that the UTC day's trades have moved, this one included."""
    reason: str
    """What the agent gave for the record. It may be any text."""
    log: Log = field(repr=False)
    gas_cost: int | None = field(default=None, eq=False, repr=False)
    """In wei. None in a history, since logs do not say."""

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain data for `json.dumps`. A `Refused` has the same keys."""
        return _to_dict(self) | {"amountOut": str(self.amount_out), "refusal": None}


@frozen
class Refused:
    """A trade that broke the writ. It was mined, nothing moved, and it is false in an `if`."""

    seq: int
    side: Side
    symbol: str
    amount_in: int
    refusal: Refusal
    """Which limit it broke."""
    reason: str
    log: Log = field(repr=False)
    gas_cost: int | None = field(default=None, eq=False, repr=False)
    """In wei. None in a history, since logs do not say."""

    def __bool__(self) -> bool:
        """False, so that `if vault.execute(quote):` cannot take it for a fill."""
        return False

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain data for `json.dumps`. A `Filed` has the same keys."""
        return _to_dict(self) | {"amountOut": None, "refusal": self.refusal.name.lower()}


def _to_dict(trade: Filed | Refused) -> dict[str, Any]:
    return {
        "seq": trade.seq,
        "side": trade.side.value,
        "symbol": trade.symbol,
        "amountIn": str(trade.amount_in),
        "reason": trade.reason,
        "transaction": to_hex(trade.log.transaction_hash),
    }
