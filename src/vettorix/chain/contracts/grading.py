"""Who grades on a Desk, which exams can be graded, and an exam replayed from the chain alone."""

from collections.abc import Sequence
from typing import Self

from attrs import evolve, field, frozen

from vettorix.chain.abi.address import Address, AddressLike
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.examiner import Examiner
from vettorix.chain.contracts.releases import is_genuine
from vettorix.errors import UngradableError
from vettorix.infra.serialization import HIDDEN, Serializable, json_key
from vettorix.protocol import Draw, Result, Rules, Session
from vettorix.trading import Engine


@frozen
class Grader(Serializable, properties=["grader_kind"]):
    """Who grades on a Desk, and so how far a grade must be trusted."""

    address: Address = field(metadata=json_key("grader"))
    is_examiner: bool = field(metadata=HIDDEN)
    locked: bool = field(metadata=json_key("graderLocked"))
    is_misplaced: bool = field(default=False, metadata=HIDDEN)
    """It is another Desk's Examiner, so it can grade nothing here."""

    @classmethod
    def of(cls, desk: Desk, address: AddressLike | None = None) -> Self:
        """Read a Desk's grader, or what `address` would be as its grader."""
        examiner = Examiner(desk.node, address or desk.grader())
        serves = examiner.serves(desk)
        is_misplaced = not serves and is_genuine(examiner.contract)
        return cls(examiner.address, serves, desk.grader_locked(), is_misplaced)

    @property
    def grader_kind(self) -> str:
        """`examiner` if a contract grades, and `key` if somebody must be trusted to."""
        return "examiner" if self.is_examiner else "key"

    def __str__(self) -> str:
        kind = "the Examiner" if self.is_examiner else "a key"
        kind = "ANOTHER DESK'S EXAMINER, no use here" if self.is_misplaced else kind
        return (
            f"{self.address}, {kind}, {'locked' if self.locked else 'which the firm can replace'}"
        )


def gradable_rules(desk: Desk, exam_id: int) -> Rules:
    """An exam's rules, if they are revealed, canonical and all of listed symbols.

    Raises `UngradableError` otherwise, and for an exam that was committed on a lapsed calendar.
    """
    rules, listed = desk.rules(exam_id), {each.symbol for each in desk.listings()}
    if unlisted := [symbol for symbol in rules.universe if symbol not in listed]:
        raise UngradableError(f"Exam {exam_id} names {', '.join(unlisted)}, which the Desk lacks.")
    examiner = Examiner.of(desk)
    if examiner and examiner.lapsed_at_commit(exam_id) and not desk.exam(exam_id).grade:
        raise UngradableError(
            f"Exam {exam_id} was committed after the Examiner's calendar had run out, so it can "
            "never be graded. Sit it again once the firm has extended the calendar."
        )
    return rules


def sessions_of(desk: Desk, draw: Draw) -> Sequence[Session]:
    """A draw's sessions by the calendar of record, which is the Examiner's if the Desk has one."""
    examiner = Examiner.of(desk)
    return examiner.sessions(draw) if examiner else [Session.on(day) for day in draw.days]


def replay_exam(desk: Desk, exam_id: int, draw: Draw | None = None) -> Result:
    """Replay an exam's revealed rules on the Desk's feeds, over its recorded draw by default."""
    draw = draw or desk.exam(exam_id).draw
    if draw is None:
        raise UngradableError(f"Exam {exam_id} has not been drawn.")
    rules, feeds, sessions = gradable_rules(desk, exam_id), desk.feeds(), sessions_of(desk, draw)
    return evolve(Engine(rules, terms=desk.terms).replay(feeds, sessions), draw=draw)
