"""The keeper: it draws, grades, stops, closes and settles whatever is due on a Desk."""

import logging
import threading
from collections.abc import Sequence
from datetime import date
from typing import Final, Literal, TypeAlias

from attrs import frozen

from vettorix.chain import Awaiting, Desk, Exam, Examiner, Status
from vettorix.chain.bindings import desk as events
from vettorix.chain.bindings.errors import AlreadyQuashed, NotUnderFloor, Unpriced, WrongStatus
from vettorix.chain.contracts.settling import stock_to_sell
from vettorix.chain.tx.send_options import sending
from vettorix.errors import InputError, NodeError, RejectedError, StorageError, UngradableError
from vettorix.infra.arguments import expect
from vettorix.infra.events import EventLogger
from vettorix.infra.loops import repeat
from vettorix.protocol.calendar import utc_day
from vettorix.roles.closing import UnsoldStockError, sell_stock, wind_up
from vettorix.roles.grader import can_grade, grade

POLL_SECONDS: Final = 10

Job: TypeAlias = Literal["stop", "draw", "settle", "close", "grade"]

# A loss grows, a draw that waits too long is re-armed, and a grade is the slowest job.
_URGENCY: Final[tuple[Job, ...]] = ("stop", "draw", "settle", "close", "grade")
_SEQUELS: Final[dict[Job, Job]] = {"draw": "grade", "stop": "settle"}
_FIRST_WAIT, _MAX_WAIT = 10, 3_600
_ABOUT_AN_EXAM: Final = {e.topics()[0] for e in (events.Revealed, events.Funded, events.Settled)}
_ABOUT_GRADING: Final = {e.topics()[0] for e in (events.GraderSet, events.AllowSet)}

_events = EventLogger(__name__)


@frozen
class Action:
    """A job that a keeper tried."""

    exam_id: int
    job: Job
    error: str | None = None
    """Why it failed, or None if it was done."""


class Keeper:
    """Does whatever is due on a Desk: draws, grades, stops, sales and settlements.

    It grades through an Examiner, or if its key is the grader. It stops an account that is under
    its floor, and sells and settles one that has ended. A sale that fails is tried again, before
    and after the settlement, until only dust is left.

    It reads every exam once, and then watches only those with a job ahead. Logs tell it when a
    dormant one is revealed or funded, and in case they fail it also rereads one page each poll. It
    stores nothing, and another keeper beside it costs at most some gas. Neither an outbox that
    cannot be used nor a process that keeps the key's lock stops it.

    Args:
        desk: The Desk, with any key that has ether for gas.

    Raises:
        InputError: The Desk has no signer.

    Example:
        >>> from vettorix import Rules, Sandbox
        >>> world = Sandbox(symbols=["NVDA", "TSLA"], start="2026-10-26T12:00:00Z")
        >>> rules = Rules.load("examples/rules.json")
        >>> exam = world.desk.reveal(world.desk.commit(rules).id, rules)
        >>> world.mine(3)
        >>> [action.job for action in Keeper(world.desk.using(world.grader)).poll()]
        ['draw', 'grade']
    """

    def __init__(self, desk: Desk) -> None:
        expect(Desk, desk=desk)
        if desk.signer is None:
            raise InputError("A keeper needs a signer. Call `desk.using(key)`.")
        self._desk = desk
        self._grader: tuple[str, date] | None = None
        self._can_grade = False
        self._next_new, self._next_reread = 1, 1
        self._logs_from: int | None = None
        self._watched: set[int] = set()
        self._ungradable: set[int] = set()
        self._emptied: set[int] = set()
        """Settled exams that are known to have no stock to sell."""
        self._backoff: dict[int, tuple[float, float]] = {}
        """For an exam whose job failed: until when it is left alone, and for how long that was."""

    def run(self, stop: threading.Event | None = None, *, seconds: float = POLL_SECONDS) -> None:
        """Poll every `seconds` until `stop` is set. A poll that fails is only logged.

        Raises:
            WrongChainError: The node is on another chain.
        """
        event = stop or threading.Event()
        repeat(lambda: self.poll(event) is not None, seconds, event)

    def poll(self, stop: threading.Event | None = None) -> list[Action]:
        """Do all that is due by the chain's clock, or as much as is done before `stop` is set.

        A job that fails is returned with its `error`, and does not hold up the others.
        """
        expect(threading.Event | None, stop=stop)
        desk = self._desk
        with desk.node.pinned() as block:
            grader, count, height = desk.grader(), desk.exam_count(), desk.block_number()
        self._check_grader(grader, utc_day(block.timestamp))
        self._read_logs(block.number)
        self._read_pages(count, block.timestamp)

        due = []
        for exam_id in sorted(self._watched):
            if self._backoff.get(exam_id, (0, 0))[0] <= desk.node.clock.monotonic():
                exam = desk.exam(exam_id)
                job = self._job_ahead(exam, block.timestamp)
                if job is None:
                    self._watched.discard(exam_id)
                    self._backoff.pop(exam_id, None)
                elif job != "draw" or height > exam.draw_block:
                    due.append((_URGENCY.index(job), exam_id, job))

        actions = []
        for _, exam_id, job in sorted(due):
            if stop and stop.is_set():
                break
            actions += self._do_with_sequel(exam_id, job, block.timestamp)
        return actions

    def _check_grader(self, grader: str, today: date) -> None:
        """Once a day, and when the grader changes."""
        if (grader, today) == self._grader:
            return
        if (able := can_grade(self._desk)) != self._can_grade:
            self._can_grade, self._next_new = able, 1
        if not able:
            _events.log(logging.WARNING, "cannot_grade", why=f"Only the key of {grader} can.")
        if examiner := Examiner.of(self._desk):
            for warning in examiner.warnings(today, self._desk.terms.pool_days):
                _events.log(logging.WARNING, "calendar", why=warning)
        self._grader = grader, today

    def _read_logs(self, head: int) -> None:
        first, node = self._logs_from, self._desk.node
        if first is None or first > head:
            self._logs_from = head + 1
            return
        try:
            for last, logs in node.log_ranges(self._desk.address, [], first, head):
                for log in logs:
                    if log.topics[0] in _ABOUT_AN_EXAM:
                        self._watched.add(int.from_bytes(log.topics[1]))
                    elif log.topics[0] in _ABOUT_GRADING:
                        self._watched |= self._ungradable
                        self._ungradable.clear()
                self._logs_from = last + 1
        except NodeError as error:
            _events.log(logging.WARNING, "logs_failed", why=str(error))

    def _read_pages(self, count: int, now: int) -> None:
        if self._next_new > 1:
            page = self._desk.page(self._next_reread)
            self._watch_due(page, now)
            self._next_reread = page[-1].id + 1 if page and page[-1].id < count else 1
        while self._next_new <= count and (page := self._desk.page(self._next_new)):
            self._watch_due(page, now)
            self._next_new = page[-1].id + 1

    def _watch_due(self, exams: Sequence[Exam], now: int) -> None:
        settled = [e for e in exams if e.status is Status.SETTLED and e.id not in self._emptied]
        self._emptied |= {e.id for e in settled} - set(self._desk.settled_with_stock(settled))
        self._watched.update(exam.id for exam in exams if self._job_ahead(exam, now))

    def _job_ahead(self, exam: Exam, now: int) -> Job | None:
        match exam.awaits(now):
            case Awaiting.DRAW:
                return "draw"
            case Awaiting.GRADE if exam.revealed and self._can_grade:
                return None if exam.id in self._ungradable else "grade"
            case Awaiting.EXPIRY:
                return "stop"
            case Awaiting.SETTLEMENT:
                return "settle"
        return "close" if exam.status is Status.SETTLED and exam.id not in self._emptied else None

    def _do_with_sequel(self, exam_id: int, job: Job, now: int) -> list[Action]:
        """Do a job, and then the one that it makes due."""
        try:
            facts = self._do_urgently(exam_id, job)
            ahead = self._job_ahead(self._desk.exam(exam_id), now) if facts else None
        except (WrongStatus, AlreadyQuashed):
            _events.log(logging.INFO, "done_by_another", exam=exam_id, job=job)
            return []
        except UngradableError as error:
            self._ungradable.add(exam_id)
            _events.log(logging.WARNING, "abandoned", exam=exam_id, why=str(error))
            return []
        except Exception as error:  # noqa: BLE001 (no exam may stop the others)
            # A node's fault passes. One of the exam's own will be the same at the next poll.
            wait = min(2 * self._backoff.get(exam_id, (0, _FIRST_WAIT / 2))[1], _MAX_WAIT)
            is_passing = type(error) in {*NodeError.__subclasses__()} - {RejectedError}
            if job == "stop" or is_passing:
                wait = min(wait, 6 * _FIRST_WAIT)
            if isinstance(error, UnsoldStockError) and error.sold:
                wait = _FIRST_WAIT
            self._backoff[exam_id] = self._desk.node.clock.monotonic() + wait, wait
            _events.log(logging.ERROR, "job_failed", exam=exam_id, job=job, why=str(error))
            return [Action(exam_id, job, str(error))]
        self._backoff.pop(exam_id, None)
        if facts is None:
            return []
        _events.log(logging.INFO, job, exam=exam_id, **facts)
        sequel = (
            self._do_with_sequel(exam_id, ahead, now)
            if ahead and ahead == _SEQUELS.get(job)
            else ()
        )
        return [Action(exam_id, job), *sequel]

    def _do_urgently(self, exam_id: int, job: Job) -> dict[str, object] | None:
        with sending(urgent=True):
            try:
                return self._do(exam_id, job)
            except StorageError as error:
                _events.log(logging.ERROR, "storage_failed", exam=exam_id, why=str(error))
            # The Desk lets no job be done twice, so none needs the outbox.
            with sending(stored=False):
                return self._do(exam_id, job)

    def _do(self, exam_id: int, job: Job) -> dict[str, object] | None:
        """The facts to log, or None if there turned out to be nothing to do."""
        if job == "draw":
            draw = self._desk.draw(exam_id).draw
            return {"days": list(map(str, draw.days))} if draw else {"rearmed": True}
        if job == "grade":
            posted = grade(self._desk, exam_id).grade
            return {"passed": posted.passed, "scoreBps": posted.score_bps} if posted else {}
        if job == "stop":
            return self._stop(exam_id)
        if job == "close":
            sold = sell_stock(self._desk, exam_id) if stock_to_sell(self._desk, exam_id) else ()
            self._emptied.add(exam_id)
            return {"sold": [each.to_dict() for each in sold]} if sold else None
        done = wind_up(self._desk, exam_id)
        return {
            "balance": done.balance,
            "payeeShare": done.payee_share,
            "paid": done.paid,
            "sold": [each.to_dict() for each in done.sold],
        }

    def _stop(self, exam_id: int) -> dict[str, object] | None:
        desk = self._desk
        if desk.terms.guard is None:
            return None
        try:
            # A plain call first: sending takes the key's lock, and this runs at every poll.
            desk.contract.quash_under_floor(exam_id).call()
            desk.quash_under_floor(exam_id)
        except (NotUnderFloor, Unpriced):
            return None
        worth = desk.valuation(exam_id)
        return {"equity": worth.equity, "floor": worth.floor}
