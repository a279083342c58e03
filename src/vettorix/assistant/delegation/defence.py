"""What the session key does: shrinking a position, and paying its owner."""

from collections.abc import Mapping
from math import isqrt
from typing import Any, Final

from attrs import field, frozen

from vettorix.assistant.delegation.contracts import MANAGER, POSITION_MANAGER
from vettorix.assistant.delegation.grant import Grant, GrantMethod
from vettorix.assistant.delegation.positions import LiquidityPosition
from vettorix.assistant.delegation.status import DelegationStatus, GrantState, name_positions
from vettorix.chain.abi.address import Address
from vettorix.chain.abi.codec import encode
from vettorix.chain.abi.contract import Transaction
from vettorix.chain.abi.reverts import Error
from vettorix.chain.bindings.delegation_manager import DelegationManagerContract
from vettorix.chain.bindings.position_manager import Collect, PositionManagerContract
from vettorix.chain.bindings.types import Collection, Decrease, Delegation
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Receipt
from vettorix.chain.tx.signer import Signer
from vettorix.errors import ContractError, InputError
from vettorix.infra.arguments import require_int
from vettorix.infra.formats import format_bps
from vettorix.infra.serialization import BigInt, Serializable, json_key
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.units import BPS, Bps

DEFAULT_SLIPPAGE_BPS: Final = 100
MAX_SLIPPAGE_BPS: Final = 2_000
DEADLINE_SECONDS: Final = 600

_ALL: Final = 2**128 - 1
# ERC-7579's mode for one plain call, whose failure reverts.
_SINGLE_CALL: Final = bytes(32)
_CHAIN: Final = "(address,address,bytes32,(address,bytes,bytes)[],uint256,bytes)[]"
_UNISWAP_REASONS: Final = {
    "Price slippage check": "The pool's price has moved further than the plan allows",
    "Transaction too old": f"The plan is over {DEADLINE_SECONDS // 60} minutes old",
    "TF": "A token refused to pay the owner, as one that is paused or has frozen it does",
}


@frozen(kw_only=True)
class DefencePlan(Serializable, properties=["liquidity", "expected", "minimum"]):
    """How much of a position to withdraw, and the least that it must pay.

    Pairs of amounts are raw units of the position's two tokens. `str` gives it as a sentence.
    """

    position: LiquidityPosition
    percent: int
    slippage_bps: Bps
    deadline: int
    """The last Unix second in which it can be mined."""

    @property
    def liquidity(self) -> BigInt:
        """The liquidity to withdraw, rounded up so that it is never zero."""
        return -(-self.position.liquidity * self.percent // 100)

    @property
    def expected(self) -> tuple[BigInt, BigInt]:
        """What that liquidity comes to at the pool's price, without the fees that it earned."""
        return self.position.amounts_of(self.liquidity, self.position.root_price)

    @property
    def minimum(self) -> tuple[BigInt, BigInt]:
        """Each token's amount if the price moves against it by the slippage.

        A flat share of each amount would not do: near its edge, a range loses most of one token
        to the smallest move.
        """
        price = self.position.root_price**2
        high, low = (isqrt(price * (BPS + way * self.slippage_bps) // BPS) for way in (1, -1))
        amounts_of = self.position.amounts_of
        return amounts_of(self.liquidity, high)[0], amounts_of(self.liquidity, low)[1]

    def __str__(self) -> str:
        position = self.position
        return (
            f"Withdraw {self.percent}% of position {position.id}, and pay {position.owner} about "
            f"{position.format(self.expected)}, with its fees. It needs at least "
            f"{position.format(self.minimum)}, which allows the price a move of "
            f"{format_bps(self.slippage_bps, signed=False)}."
        )


@frozen(kw_only=True)
class Defence(Serializable, properties=["verified"]):
    """A withdrawal that was mined, with the position as it was read before and after."""

    transaction_hash: bytes = field(metadata=json_key("transaction"))
    paid: tuple[BigInt, BigInt]
    """The raw units of each token that the owner was paid, fees included."""
    before: LiquidityPosition
    after: LiquidityPosition

    @property
    def verified(self) -> bool:
        """Whether the second reading shows less liquidity, and nothing left owed."""
        return self.after.is_defended(self.before.liquidity)

    def __str__(self) -> str:
        return (
            f"Transaction {to_hex(self.transaction_hash)} paid {self.before.owner} "
            f"{self.before.format(self.paid)}.\n"
            f"{'Verified' if self.verified else 'Not verified'} by a new reading. {self.after}"
        )


def no_grant_error(owner: Address) -> InputError:
    """Make the error for an account that has no stored grant."""
    return InputError(f"No grant of {owner} is stored here. `vettorix delegate prepare` makes one.")


def require_allowed(status: DelegationStatus, position: LiquidityPosition) -> None:
    """Refuse, with its reason, a defence that the grant does not allow or that would do nothing."""
    if (grant := status.grant) is None:
        raise no_grant_error(status.owner)
    if grant.state is not GrantState.ACTIVE:
        raise InputError(f"The grant of {status.owner} is {grant.state.meaning}.")
    require_owner(status, position)
    if grant.positions is not None and position.id not in grant.positions:
        raise InputError(
            f"The grant covers {name_positions(grant.positions)} alone, not {position.id}. "
            "To cover that too, revoke the grant and prepare again."
        )
    if position.id in grant.spent_positions:
        raise InputError(
            f"The grant's calls on position {position.id} are used up or disabled. "
            "Revoke the grant and prepare again."
        )
    if not position.liquidity:
        raise InputError(f"Position {position.id} has no liquidity left.")


def require_owner(status: DelegationStatus, position: LiquidityPosition) -> None:
    """Refuse another's position: Uniswap would let its operator collect the owner's tokens."""
    if position.owner != status.owner:
        raise InputError(f"Position {position.id} belongs to {position.owner}, not {status.owner}.")


def plan_defence(
    position: LiquidityPosition, percent: int, slippage_bps: Bps, now: int
) -> DefencePlan:
    """Plan a withdrawal at the price at which the position was read."""
    return DefencePlan(
        position=position,
        percent=require_int(percent, "The percent", least=1, most=100),
        slippage_bps=require_int(
            slippage_bps, "The slippage in bps", least=0, most=MAX_SLIPPAGE_BPS
        ),
        deadline=now + DEADLINE_SECONDS,
    )


def redeem(node: Node, key: Signer, grant: Grant, plan: DefencePlan) -> Receipt:
    """Withdraw and collect in one transaction, so that neither happens without the other."""
    manager, position_id = PositionManagerContract(node, POSITION_MANAGER), plan.position.id
    decrease = Decrease(position_id, plan.liquidity, *plan.minimum, plan.deadline)
    calls: Mapping[GrantMethod, Transaction[Any]] = {
        GrantMethod.DECREASE: manager.decrease_liquidity(decrease),
        GrantMethod.COLLECT: manager.collect(Collection(position_id, grant.owner, _ALL, _ALL)),
    }
    # A call is packed as its target, the ether that it carries, and its data.
    head = bytes.fromhex(POSITION_MANAGER[2:]) + bytes(32)
    redemption = DelegationManagerContract(node, MANAGER).redeem_delegations(
        [encode_chain(grant.delegation(each, position_id)) for each in calls],
        [_SINGLE_CALL] * len(calls),
        [head + each.data for each in calls.values()],
    )
    try:
        return redemption.send(key)
    except Error as error:
        if error.reason not in _UNISWAP_REASONS:
            raise
        message = f"{_UNISWAP_REASONS[error.reason]}, so nothing was withdrawn."
        raise ContractError(message, error.data) from None


def read_collected(node: Node, receipt: Receipt) -> tuple[int, int]:
    """Return the raw units of each token that a transaction collected."""
    events = PositionManagerContract(node, POSITION_MANAGER).events_in(receipt, Collect)
    return sum(each.amount0 for each in events), sum(each.amount1 for each in events)


def encode_chain(*delegations: Delegation) -> bytes:
    """Encode a permission context: the redeemer's delegation first, and the owner's last."""
    return encode("a permission context", [_CHAIN], [delegations])
