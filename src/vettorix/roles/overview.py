"""A Desk as a whole: what it offers, and a page of its exams."""

from typing import Any

from attrs import asdict, frozen

from vettorix.chain import Address, Desk, Exam, Listing, Status
from vettorix.chain.contracts.grading import Grader, gradable_rules
from vettorix.errors import UngradableError
from vettorix.protocol import Terms


@frozen
class Gate:
    """What a payee must hold to be funded."""

    token: Address
    minimum: int
    described: str


@frozen(kw_only=True)
class DeskOverview:
    """What a Desk says of itself at one block."""

    chain_id: int
    now: int
    desk: Address
    firm: Address
    factory: Address
    usdg: Address
    grader: Grader
    terms: Terms
    guards_trades: bool
    """Whether its vaults refuse trades that are off the feed or over the loss limit."""
    listings: tuple[Listing, ...]
    gate: Gate | None
    free_seats: int
    treasury: int

    @property
    def symbols(self) -> tuple[str, ...]:
        """Those that rules may name."""
        return tuple(each.symbol for each in self.listings)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form. It shares its keys with `vettorix desk status --json`."""
        return {
            "chainId": self.chain_id,
            "now": self.now,
            "desk": self.desk,
            "firm": self.firm,
            "factory": self.factory,
            "usdg": self.usdg,
            **self.grader.to_dict(),
            "terms": self.terms.to_dict(),
            "guardsTrades": self.guards_trades,
            "symbols": list(map(asdict, self.listings)),
            "gate": self.gate and {"token": self.gate.token, "minimum": str(self.gate.minimum)},
            "freeSeats": self.free_seats,
            "treasury": self.treasury,
        }


@frozen
class ExamPage:
    """Some of a Desk's exams, newest first."""

    total: int
    exams: tuple[Exam, ...]
    abandoned: frozenset[int]

    @property
    def older(self) -> int | None:
        """The `before` of the next page, if there is one."""
        return self.exams[-1].id if self.exams and self.exams[-1].id > 1 else None

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        exams = [e.to_dict() | {"abandoned": e.id in self.abandoned} for e in self.exams]
        return {"total": self.total, "exams": exams, "older": self.older}


def describe_desk(desk: Desk) -> DeskOverview:
    """Read a Desk's overview."""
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


def list_exams(desk: Desk, before: int | None, count: int) -> ExamPage:
    """Up to `count` exams of any status, with ids under `before`."""
    with desk.node.pinned() as block:
        total = desk.exam_count()
        last = total if before is None else min(total, before - 1)
        exams = desk.page(max(last - count + 1, 1), min(last, count))[::-1] if last > 0 else []
        abandoned = (exam.id for exam in exams if _is_abandoned(desk, exam, block.timestamp))
        return ExamPage(total, tuple(exams), frozenset(abandoned))


def _is_abandoned(desk: Desk, exam: Exam, now: int) -> bool:
    if exam.status is not Status.DRAWN:
        return exam.status is Status.COMMITTED and now >= exam.draw_deadline
    try:
        return not (exam.revealed and gradable_rules(desk, exam.id))
    except UngradableError:
        return True
