"""The read models of a whole Desk: what it offers, where its money is, and a page of its exams."""

from collections.abc import Sequence
from typing import Any

from attrs import field, frozen

from vettorix.chain.abi.address import Address
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.exam import Awaiting, Exam
from vettorix.chain.contracts.exam_details import why_abandoned
from vettorix.chain.contracts.forward_entry import Places
from vettorix.chain.contracts.grading import Grader
from vettorix.chain.contracts.inspection import entry_obstacles
from vettorix.chain.contracts.listing import Listing
from vettorix.chain.contracts.multicall import read_all
from vettorix.chain.contracts.settling import describe_settling, describe_unsold
from vettorix.chain.contracts.valuation import HeldStock, Valuation
from vettorix.infra.formats import format_duration
from vettorix.infra.serialization import HIDDEN, INLINE, BigInt, Serializable, json_key
from vettorix.protocol import Terms
from vettorix.protocol.settlement import split


@frozen
class Gate:
    """The token that a payee must hold to be funded, and how many raw units of it."""

    token: Address
    minimum: BigInt
    described: str = field(metadata=HIDDEN)


@frozen(kw_only=True)
class DeskOverview(Serializable):
    """A Desk's roles, terms, symbols and treasury, at one block."""

    chain_id: int
    now: int
    """The block's Unix time."""
    desk: Address
    firm: Address
    factory: Address
    usdg: Address
    grader: Grader = field(metadata=INLINE)
    terms: Terms
    guards_trades: bool
    """Whether its vaults refuse trades that are off the feed or over the loss limit."""
    listings: tuple[Listing, ...] = field(metadata=json_key("symbols"))
    gate: Gate | None
    free_seats: int
    treasury: int
    """In USDG units."""

    @property
    def symbols(self) -> tuple[str, ...]:
        """The symbols that rules may name."""
        return tuple(each.symbol for each in self.listings)


@frozen(kw_only=True)
class OpenAccount(Serializable):
    """A funded account that is not settled yet."""

    id: int
    vault: Address
    valuation: Valuation = field(metadata=INLINE)
    is_forward: bool = field(metadata=HIDDEN)
    quashed: bool
    expiry: int
    seconds_left: int
    """How long its agent can still trade: 0 once it has expired or was quashed."""
    settling: str | None = field(metadata=HIDDEN)
    """Once it has ended, whether it can be settled, in words."""

    def lines(self) -> list[str]:
        """Lay it out as lines of plain text."""
        if self.seconds_left:
            time = f"{format_duration(self.seconds_left)} left"
        else:
            time = f"{'quashed' if self.quashed else 'expired'}. {self.settling}"
        rows = self.valuation.describe().items()
        return [f"Exam {self.id}: {time}", *(f"  {name:10}{text}" for name, text in rows)]


@frozen(kw_only=True)
class ForwardEarnings(Serializable, properties=["net"]):
    """What forward exams have made and cost the firm, in USDG units."""

    entries: int
    fees: int
    losses: int
    """What settled accounts ended short of their stakes."""
    profits: int
    """What accounts made: all that was paid out, and what settled ones ended with over a stake."""
    payouts: int
    """The payees' shares of that. It can be over by a unit a payout, which each rounds down."""
    unsettled: int
    """What open accounts are worth beyond their stakes. It is negative for a loss."""

    @property
    def net(self) -> int:
        """The fees and the profits, less the losses and the payouts. Open accounts are left out."""
        return self.fees + self.profits - self.losses - self.payouts


@frozen(kw_only=True)
class ForwardStatus(Serializable):
    """A Desk's forward exams: their places, and what they have earned."""

    contract: Address
    entry_fee: int
    places: Places
    obstacles: tuple[str, ...]
    """What would keep a free place from being entered, in words."""
    earnings: ForwardEarnings


@frozen(kw_only=True)
class DeskStatus(Serializable, properties=["settled_with_stock"]):
    """A Desk's overview, with all of its exams and wherever else the firm's money is."""

    overview: DeskOverview = field(metadata=INLINE)
    offered_to: Address | None
    """Who can take the firm's role, if it is on offer."""
    owed: int
    """The USDG units that all payees can claim."""
    exams: dict[str, list[int]]
    """The exams' ids, by status."""
    stock: tuple[HeldStock, ...]
    """What the Desk itself holds."""
    accounts: tuple[OpenAccount, ...]
    unsold: dict[int, str] = field(metadata=HIDDEN)
    """By exam, the stock that a settled vault has left to sell, in words."""
    forward: ForwardStatus | None
    """None if the Desk offers no forward exam."""

    @property
    def settled_with_stock(self) -> list[int]:
        """The ids of the settled exams whose vaults have stock left to sell."""
        return list(self.unsold)


@frozen
class ExamPage(Serializable):
    """One page of a Desk's exams, newest first."""

    total: int
    exams: tuple[Exam, ...]
    abandoned: frozenset[int]
    """The ids of those that cannot be graded."""

    @property
    def older(self) -> int | None:
        """The `before` that gives the next page, if there is one."""
        return self.exams[-1].id if self.exams and self.exams[-1].id > 1 else None

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain data for `json.dumps`, with `abandoned` as a key of each exam."""
        exams = [each.to_dict() | {"abandoned": each.id in self.abandoned} for each in self.exams]
        return {"total": self.total, "exams": exams, "older": self.older}


def read_overview(desk: Desk) -> DeskOverview:
    """Read a Desk's overview, all at the latest block."""
    with desk.node.pinned() as block:
        gate = desk.gate()
        return DeskOverview(
            chain_id=desk.node.chain_id,
            now=block.timestamp,
            desk=desk.address,
            firm=desk.firm(),
            factory=desk.factory(),
            usdg=desk.usdg.address,
            grader=Grader.of(desk),
            terms=desk.terms,
            guards_trades=desk.guards_trades(),
            listings=desk.listings(),
            gate=Gate(gate[0].address, gate[1], gate[0].format(gate[1])) if gate else None,
            free_seats=desk.free_seats(),
            treasury=desk.treasury(),
        )


def read_status(desk: Desk) -> DeskStatus:
    """Read a Desk's status. It reads every exam, a request for each hundred."""
    # Not pinned to a block: a long read could outlast the state that a node keeps.
    exams, ids = list(desk.exams()), dict[str, list[int]]()
    for exam in exams:
        ids.setdefault(exam.status.name.lower(), []).append(exam.id)
    unsold = {each: describe_unsold(desk, each) for each in desk.settled_with_stock(exams)}
    with desk.node.pinned() as block:
        read = (_read_open_account(desk, exam, block.timestamp) for exam in exams)
        accounts = tuple(filter(None, read))
        return DeskStatus(
            overview=read_overview(desk),
            offered_to=desk.firm_offered_to(),
            owed=desk.total_owed(),
            exams=ids,
            stock=desk.stock_held(),
            accounts=accounts,
            unsold={exam_id: text for exam_id, text in unsold.items() if text},
            forward=_read_forward(desk, [each for each in exams if each.forward], accounts),
        )


def read_exam_page(desk: Desk, before: int | None, count: int) -> ExamPage:
    """Read up to `count` exams of any status: the newest, or those with ids under `before`."""
    with desk.node.pinned() as block:
        total = desk.exam_count()
        last = total if before is None else min(total, before - 1)
        exams = desk.page(max(last - count + 1, 1), min(last, count))[::-1] if last > 0 else []
        abandoned = (exam.id for exam in exams if why_abandoned(desk, exam, block.timestamp))
        return ExamPage(total, tuple(exams), frozenset(abandoned))


def _read_forward(
    desk: Desk, exams: Sequence[Exam], accounts: Sequence[OpenAccount]
) -> ForwardStatus | None:
    if (contract := desk.forward_exams()) is None:
        return None
    terms, funded = desk.terms, {each.id: each.account for each in exams if each.account}
    paid_out, _ = read_all(desk.node, [desk.contract.paid_out(each) for each in funded])
    results = [each.balance - terms.stake for each in funded.values() if each.balance is not None]
    shares = sum(each.payee_share or 0 for each in funded.values())
    earnings = ForwardEarnings(
        entries=len(exams),
        fees=len(exams) * terms.entry_fee,
        losses=-sum(each for each in results if each < 0),
        profits=sum(paid_out) + sum(each for each in results if each > 0),
        payouts=shares + sum(split(terms.stake + each, terms).payee for each in paid_out),
        unsettled=sum(each.valuation.profit for each in accounts if each.id in funded),
    )
    return ForwardStatus(
        contract=contract.address,
        entry_fee=terms.entry_fee,
        places=desk.places(),
        obstacles=tuple(entry_obstacles(desk)),
        earnings=earnings,
    )


def _read_open_account(desk: Desk, exam: Exam, now: int) -> OpenAccount | None:
    step, account = exam.awaits(now), exam.account
    if account is None or step is Awaiting.NOTHING:
        return None
    is_trading = step is Awaiting.EXPIRY
    return OpenAccount(
        id=exam.id,
        vault=account.vault,
        valuation=desk.valuation(exam.id),
        is_forward=bool(exam.forward),
        quashed=account.quashed,
        expiry=account.expiry,
        seconds_left=account.expiry - now if is_trading else 0,
        settling=None if is_trading else describe_settling(desk, exam.id),
    )
