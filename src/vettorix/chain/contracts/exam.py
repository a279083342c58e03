"""What a Desk records, as Python values."""

from datetime import date
from typing import Any

from attrs import asdict, field, frozen

from vettorix.chain.abi.address import Address
from vettorix.chain.bindings import types
from vettorix.chain.bindings.desk import Unsold
from vettorix.chain.bindings.types import Status
from vettorix.infra.formats import format_stock, format_usdg
from vettorix.protocol.calendar import utc_day
from vettorix.protocol.draw import Draw
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.terms import DRAW_DEADLINE_SECONDS, Terms
from vettorix.protocol.units import Bps


@frozen
class Grade:
    """What the grader posted."""

    passed: bool
    score_bps: Bps
    result_hash: bytes


@frozen
class Account:
    """What a passed exam was given. Amounts are USDG units, and None until it is settled."""

    vault: Address
    expiry: int
    quashed: bool
    balance: int | None
    payee_share: int | None

    def has_ended(self, now: int) -> bool:
        """Whether it was quashed or has expired at the chain time `now`."""
        return self.quashed or now >= self.expiry


@frozen
class Sale:
    """Stock of an ended account that the Desk had sold."""

    symbol: str
    token: Address
    amount: int
    """In the token's raw units."""
    proceeds: int
    """In USDG units."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return asdict(self) | {"amount": str(self.amount)}

    def __str__(self) -> str:
        return f"{format_stock(self.amount, self.symbol)} for {format_usdg(self.proceeds)}"


@frozen
class Settlement:
    """How an account was closed. Amounts are USDG units."""

    exam_id: int
    balance: int
    payee_share: int
    paid: bool
    """False if the share is owed, for `claim`."""
    unsold: tuple[Unsold, ...]
    """Stock that was still held. Unless it has `moved` to the Desk, it stays in the vault."""
    sold: tuple[Sale, ...] = ()
    """What was sold to close the account. The balance includes its proceeds."""

    @property
    def firm_share(self) -> int:
        """What the Desk kept, its stake included."""
        return self.balance - self.payee_share


@frozen
class Exam:
    """One sitting, as the Desk held it when it was read."""

    id: int
    status: Status
    rules_hash: bytes = field(repr=False)
    sender: Address
    agent: Address
    payee: Address
    committed_at: int
    draw_block: int
    """On the clock of `Desk.block_number`, which is the one that nodes report."""
    rearms: int
    revealed: bool
    draw: Draw | None
    """None until it is drawn."""
    grade: Grade | None
    """None until it is graded."""
    account: Account | None
    """None until it is funded."""

    @property
    def commit_day(self) -> date:
        """The UTC date that fixes the pool."""
        return utc_day(self.committed_at)

    @property
    def draw_deadline(self) -> int:
        """The first second in which it can no longer be drawn."""
        return self.committed_at + DRAW_DEADLINE_SECONDS

    def to_dict(self) -> dict[str, Any]:
        """The JSON form. The keys of a step that it has not reached are left out."""
        document: dict[str, Any] = {
            "id": self.id,
            "status": self.status.name.lower(),
            "rulesHash": to_hex(self.rules_hash),
            "sender": self.sender,
            "agent": self.agent,
            "payee": self.payee,
            "committedAt": self.committed_at,
            "drawBlock": self.draw_block,
            "rearms": self.rearms,
            "revealed": self.revealed,
        }
        if draw := self.draw:
            document |= {"seed": to_hex(draw.seed), "days": [d.isoformat() for d in draw.days]}
        if grade := self.grade:
            document |= {"passed": grade.passed, "scoreBps": grade.score_bps}
            document["resultHash"] = to_hex(grade.result_hash)
        if account := self.account:
            document["account"] = {
                "vault": account.vault,
                "expiry": account.expiry,
                "quashed": account.quashed,
                "balance": account.balance,
                "payeeShare": account.payee_share,
            }
        return document


@frozen
class Listing:
    """A symbol that rules may name."""

    symbol: str
    feed: Address
    token: Address
    fee: int
    """The tier of its USDG pool, in millionths."""
    allowed: bool
    """Whether vaults opened from now on may trade it."""


def to_exam(exam_id: int, exam: types.Exam, held: types.Account, terms: Terms) -> Exam:
    """Read the contract's records of an exam and its account."""
    draw = grade = account = None
    if exam.status >= Status.DRAWN:
        draw = Draw(exam.seed, utc_day(exam.committed_at), terms)
    if exam.status >= Status.FAILED:
        grade = Grade(exam.status is not Status.FAILED, exam.score_bps, exam.result_hash)
    if exam.status >= Status.FUNDED:
        amounts = (held.balance, held.share) if exam.status is Status.SETTLED else (None, None)
        account = Account(held.vault, held.expiry, held.quashed, *amounts)
    return Exam(
        id=exam_id,
        status=exam.status,
        rules_hash=exam.rules_hash,
        sender=exam.sender,
        agent=exam.agent,
        payee=exam.payee,
        committed_at=exam.committed_at,
        draw_block=exam.draw_block,
        rearms=exam.rearms,
        revealed=exam.revealed,
        draw=draw,
        grade=grade,
        account=account,
    )


def to_listing(each: types.Listing) -> Listing:
    """Read the contract's record of a listing."""
    return Listing(
        each.symbol.rstrip(b"\0").decode(), each.feed, each.token, each.fee, each.allowed
    )
