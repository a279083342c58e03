"""The Examiner: a contract that replays exams, so that a grade needs no trust."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import cached_property
from typing import Final, Self

from attrs import field, frozen

from vettorix.chain.abi.address import AddressLike
from vettorix.chain.bindings import types
from vettorix.chain.bindings.desk import DeskContract
from vettorix.chain.bindings.examiner import ExaminerContract
from vettorix.chain.contracts.desk_reader import DeskReader
from vettorix.chain.contracts.exam import Exam
from vettorix.chain.contracts.handle import ContractHandle
from vettorix.chain.contracts.releases import is_genuine
from vettorix.chain.node import Node
from vettorix.chain.tx.signer import Signer
from vettorix.errors import IncompleteRoundsError
from vettorix.protocol.calendar import LAST_DAY, Day, Session, to_day, trading_days_before, utc_day
from vettorix.protocol.calendar_table import (
    TRADING,
    CalendarTable,
    Disagreement,
    day_from_number,
    day_number,
    encode_day,
)
from vettorix.protocol.draw import Draw
from vettorix.protocol.rules import Rules

TABLE_AHEAD: Final = timedelta(days=3 * 365)
"""How far ahead a new Examiner's table runs, unless it is told otherwise."""

_LARGEST_POOL: Final = 255
_NOTICE: Final = timedelta(days=90)


@frozen
class Opinion:
    """An exam's result as the Examiner contract works it out, whether or not it was posted."""

    verdict: types.Verdict
    """`passed`, `score_bps`, `drawdown_bps`, `trades` and `worst_session_bps`."""
    sessions: tuple[Session, ...]
    """The days drawn, with their hours in the Examiner's table."""
    tape_hash: bytes = field(repr=False)
    """The hash of every round that was replayed."""
    result_hash: bytes = field(repr=False)
    """What a grade posts. It equals `Result.result_hash`."""

    @property
    def days(self) -> tuple[date, ...]:
        """The days drawn, in order."""
        return tuple(session.day for session in self.sessions)

    @classmethod
    def from_struct(cls, found: types.Opinion) -> Self:
        """Convert the contract's struct.

        :meta private:
        """
        return cls(found.verdict, _sessions(found.sessions), found.tape_hash, found.result_hash)


class Examiner(ContractHandle[ExaminerContract]):
    """A deployed Examiner: a contract that grades an exam by replaying it on the feeds.

    Reading needs no signer, and any signer can grade. A call that the contract would refuse raises
    its own error, from `vettorix.chain.bindings.errors`.

    Args:
        node: The connection.
        address: The Examiner's address. `Examiner.of(desk)` finds and checks a Desk's.
        signer: The key that signs its transactions.

    Example:
        >>> from vettorix import Sandbox
        >>> world = Sandbox(symbols=["NVDA"], start="2026-10-26T12:00:00Z")
        >>> firm = world.desk.using(world.firm)
        >>> firm.set_grader(Examiner.deploy(firm, through="2027-12-31"))
        >>> Examiner.of(world.desk).last_day()
        datetime.date(2027, 12, 31)
    """

    def __init__(self, node: Node, address: AddressLike, signer: Signer | None = None) -> None:
        super().__init__(ExaminerContract(node, address), signer)

    @classmethod
    def deploy(cls, desk: DeskReader, *, through: Day | None = None) -> Self:
        """Deploy an Examiner for a Desk. `Desk.set_grader` then makes it the grader.

        Args:
            desk: The Desk, whose signer pays.
            through: The last day of its calendar. By default, three years from now. The calendar
                reaches back past the pool of the Desk's first exam.
        """
        today = utc_day(desk.node.block().timestamp)
        first_commit = desk.exam(1).commit_day if desk.exam_count() else today
        table = CalendarTable.between(
            trading_days_before(first_commit, _LARGEST_POOL)[0],
            min(today + TABLE_AHEAD, LAST_DAY) if through is None else through,
        )
        contract = ExaminerContract.deploy(
            desk.node, desk._signer, desk, day_number(table.first_day), table.codes
        )
        return cls(desk.node, contract, desk.signer)

    @classmethod
    def of(cls, desk: DeskReader) -> Self | None:
        """Return the grader of `desk`, with its signer, or None if that is not its own Examiner."""
        examiner = cls(desk.node, desk.grader(), desk.signer)
        return examiner if examiner.serves(desk) else None

    def serves(self, desk: DeskReader) -> bool:
        """Whether this address has a released Examiner's code, and was deployed for `desk`."""
        return is_genuine(self.contract) and self._desk.address == desk.address

    # Exams

    def opinion(self, exam_id: int, rules: Rules | None = None) -> Opinion:
        """Have the contract replay a drawn exam, graded or not. Nothing is sent.

        Args:
            exam_id: The exam.
            rules: Its rules, if they are still hidden. By default, the revealed ones.

        Raises:
            UngradableError: No rules are given, and the exam has revealed no valid ones.
            ContractError: It is not drawn, the rules are not its own, or a feed is broken.
        """
        call = self.contract.opinion(exam_id, self._rules(exam_id, rules))
        return Opinion.from_struct(call.call())

    def grade(self, exam_id: int, rules: Rules | None = None) -> Exam:
        """Have the contract replay a drawn exam and post its grade on the Desk. Anyone may.

        `exam_id` and `rules` are as in `opinion`, and so are the errors. Rules that are still
        hidden are revealed.
        """
        self._send(self.contract.grade(exam_id, self._rules(exam_id, rules)))
        return self._desk.exam(exam_id)

    def lapsed_at_commit(self, exam_id: int) -> bool:
        """Whether the calendar had run out when `exam_id` was committed, which voids it.

        :meta private:
        """
        # An Examiner of version 0.1.0 keeps no such record, and grades once the table is extended.
        return bool(self.contract.lapsed_at_commit(exam_id).call_if_known())

    # The calendar

    def table(self) -> CalendarTable:
        """Read its whole calendar. For the Desk that it grades, that is the one that counts."""
        first_day, codes = self.contract.calendar().call()
        return CalendarTable(day_from_number(first_day), codes)

    def last_day(self) -> date:
        """Read its calendar's last day. An exam committed after the next is never graded."""
        return self.table().last_day

    def pool(self, commit_day: Day) -> tuple[Session, ...]:
        """Read the sessions that an exam committed on `commit_day`, in UTC, is drawn from."""
        return _sessions(self.contract.pool(day_number(to_day(commit_day))).call())

    def sessions(self, draw: Draw) -> tuple[Session, ...]:
        """Read the three sessions that `draw` picks by this Examiner's calendar."""
        return draw.pick(self.pool(draw.commit_day))

    def disagreements(self, first: Day, last: Day) -> tuple[Disagreement, ...]:
        """List its days from `first` to `last` that differ from this package's calendar."""
        return self.table().disagreements(first, last)

    def gap(self, today: date, pool_days: int) -> str | None:
        """Say why an exam committed `today` could not be graded, or return None if it could.

        `pool_days` is that of the Desk's terms.
        """
        return _gap(self.table(), today, pool_days)

    def warnings(self, today: date, pool_days: int) -> list[str]:
        """List what is wrong with its calendar, from the pool of a commit `today` to its end.

        `pool_days` is that of the Desk's terms.
        """
        table = self.table()
        found = [f"{each}." for each in table.disagreements_ahead(today, pool_days)]
        if gap := _gap(table, today, pool_days):
            found.append(gap)
        elif table.last_day < today + _NOTICE:
            found.append(
                f"The Examiner's calendar ends on {table.last_day}. "
                "The firm can add to it with `vettorix desk extend-calendar`."
            )
        return found

    def extend(self, through: Day) -> None:
        """Add this package's calendar up to the day `through`, as the firm, if any is missing."""
        if (last := self.last_day()) < to_day(through):
            added = CalendarTable.between(last + timedelta(days=1), through)
            self._submit(self.contract.extend(day_number(added.first_day), added.codes))

    def correct(self, day: Day) -> None:
        """Set a `day` that has not begun to what this package's calendar says, as the firm."""
        self._set(self.contract.correct(day_number(to_day(day)), encode_day(day)))

    @cached_property
    def _desk(self) -> DeskReader:
        return DeskReader(DeskContract(self.node, self.contract.desk().call()), None)

    def _rules(self, exam_id: int, given: Rules | None) -> types.Rules:
        rules = self._desk.rules(exam_id) if given is None else given
        self._require_recorded(exam_id, rules)
        return rules_struct(rules)

    def _require_recorded(self, exam_id: int, rules: Rules) -> None:
        """Where a sandbox's recording ends or has a hole, its feed looks silent, but was not."""
        playback = self.node.playback
        if playback is None or (draw := self._desk.exam(exam_id).draw) is None:
            return
        for session in self.sessions(draw):
            for symbol in rules.universe:
                if symbol in playback.symbols and (gap := playback.gap(symbol, session)):
                    source = "What the sandbox was given"
                    raise IncompleteRoundsError(symbol, session.day, gap, source)


def rules_struct(rules: Rules) -> types.Rules:
    """Rules as the contracts take them."""
    return types.Rules(
        universe=tuple(symbol.encode().ljust(32, b"\0") for symbol in rules.universe),
        when=types.When[rules.when.name],
        entry_bps=rules.entry_bps,
        take_profit_bps=rules.take_profit_bps,
        stop_bps=rules.stop_bps,
        size_pct=rules.size_pct,
    )


def _gap(table: CalendarTable, today: date, pool_days: int) -> str | None:
    # Today must be in it too, since a commit can land after midnight.
    if table.last_day < today:
        return (
            f"The Examiner's calendar ended on {table.last_day}, so an exam committed now could "
            "not be graded fairly. The firm can mend that with `vettorix desk extend-calendar`."
        )
    past = table.codes[: max((today - table.first_day).days, 0)]
    if sum(code & TRADING for code in past) < pool_days:
        return f"The Examiner's calendar starts on {table.first_day}, too late to hold a pool."
    return None


def _sessions(structs: Iterable[types.Session]) -> tuple[Session, ...]:
    return tuple(Session(day_from_number(each.day), each.open, each.close) for each in structs)
