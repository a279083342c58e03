"""Sitting a forward exam with a strategy: its orders are posted until the exam ends."""

import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any

from attrs import astuple, evolve

from vettorix.chain import Desk, Exam
from vettorix.chain.abi.address import to_address
from vettorix.chain.bindings import errors
from vettorix.chain.contracts.forward_grading import feeds_of, read_tapes, replay_forward
from vettorix.errors import InputError, StorageError
from vettorix.infra.arguments import expect
from vettorix.infra.events import EventLogger
from vettorix.infra.formats import format_bps, format_price, format_time
from vettorix.infra.lock import lock
from vettorix.infra.loops import repeat
from vettorix.protocol import Tape
from vettorix.protocol.forward import NEVER, ForwardOrder, ForwardResult
from vettorix.protocol.forward.book import ForwardBook
from vettorix.protocol.forward.grade import grade_orders
from vettorix.protocol.symbols import require_known
from vettorix.protocol.units import CASH_DECIMALS, UNIT, change
from vettorix.roles.grader import grade
from vettorix.roles.runner.hooks import HookCaller
from vettorix.roles.runner.journal import Journal
from vettorix.roles.runner.runner import POLL_SECONDS
from vettorix.trading.strategy.loading import StrategyLike
from vettorix.trading.strategy.memory import LiveStrategy
from vettorix.trading.strategy.sitting import ExamAccount, Sitting, exam_news
from vettorix.trading.strategy.targets import Notice

_events = EventLogger(__name__)


class Sitter:
    """Posts a strategy's orders in a forward exam, and has the exam graded once it has ended.

    `run` it, or `poll` it from your own loop. Each poll starts from its journal and the chain, so a
    restart is just the next poll: the strategy keeps its state, and no order is posted twice.

    Args:
        desk: The Desk, with the exam's agent signing.
        exam_id: A forward exam.
        strategy: A `Strategy` class or instance, or `Rules`.
        params: Values in place of the strategy's defaults.

    Raises:
        InputError: It is no forward exam, the signer is not its agent, or it lacks a symbol of the
            strategy.

    Example:
        >>> from vettorix import Sandbox, load_strategy
        >>> world = Sandbox(symbols=["NVDA"], start="2026-10-26T12:00:00Z", forward=True)
        >>> exam = world.desk.enter(["NVDA"])
        >>> cross = load_strategy("examples/strategies/moving_average.py")
        >>> sitter = Sitter(world.desk, exam.id, cross)
        >>> world.travel_to("2026-10-27T15:00:00Z")
        >>> sitter.poll().score_bps, sitter.exam.status.name
        (0, 'DRAWN')
    """

    def __init__(
        self,
        desk: Desk,
        exam_id: int,
        strategy: StrategyLike,
        *,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        expect(Desk, desk=desk)
        self.exam: Exam = desk.exam(exam_id)
        """The Desk's record, as of the last poll. It has a `grade` once all is over."""
        self.failure: str | None = None
        """The strategy's first error of the latest session, as of the last poll."""
        terms = desk.forward_terms()
        if self.exam.forward is None or terms is None:
            raise InputError(f"Exam {exam_id} is not a forward exam.")
        if desk.signer is None or to_address(desk.signer) != self.exam.agent:
            raise InputError(f"Only the key of {self.exam.agent}, its agent, can post its orders.")
        self._desk, self._terms, self._offer = desk, terms, self.exam.forward.offer
        live = LiveStrategy(strategy, {} if params is None else params)
        require_known(live.symbols, f"exam {exam_id}", self._offer.symbols)
        self._journal = Journal.of_exam(desk, self.exam.id)
        self._caller, self._feeds = HookCaller(live, self._journal), feeds_of(desk, self._offer)
        self._dollars_per_unit = desk.terms.stake / UNIT / 10**CASH_DECIMALS

    def run(self, stop: threading.Event | None = None, *, seconds: float = POLL_SECONDS) -> None:
        """Poll every so many `seconds`, until the exam has its grade or `stop` is set.

        A poll that fails is logged, and the next goes on.

        Raises:
            BusyError: Another process with the same data folder is sitting this exam.
            StorageError: Its stored state cannot be used.
        """
        fatal: list[StorageError] = []

        def step() -> bool:
            try:
                self._poll()
            except StorageError as error:
                fatal.append(error)
            return not (fatal or self.exam.grade)

        with self._lock():
            repeat(step, seconds, stop or threading.Event())
        if fatal:
            raise fatal[0]

    def poll(self) -> ForwardResult:
        """Tell the strategy what is new, post its orders, and return where the exam stands.

        It raises what `run` does, and `NodeError` if the node failed.
        """
        with self._lock():
            return self._poll()

    def _lock(self) -> AbstractContextManager[object]:
        return lock(self._journal.lock_path, busy=f"Exam {self.exam.id} is being sat already.")

    def _poll(self) -> ForwardResult:
        desk, offer = self._desk, self._offer
        now = desk.node.block().timestamp
        self.exam = desk.exam(self.exam.id)
        if self.exam.grade:
            return replay_forward(desk, self.exam, now, self._feeds)
        market, posted = list(read_tapes(self._feeds, offer, now)), desk.orders(self.exam.id)
        name = self._caller.strategy.name
        sitting = self._journal.sitting(name)
        if self._journal.last_sitter() != name:
            self._journal.save_sitting(sitting, name)
        self._tell_news(sitting, posted, market, now)
        self.failure = sitting.failure

        result = grade_orders(self._terms, offer.sessions, offer.fees, posted, market, now)
        if not result.ending:
            self._post(sitting, posted)
        elif result.sessions[-1].close <= now:
            # A keeper may get there first, or the deadline have passed.
            with suppress(errors.NotUnderWay, errors.NothingToGrade, errors.DeadlinePassed):
                self.exam = grade(desk, self.exam.id)
        return result

    def _tell_news(
        self,
        sitting: Sitting,
        posted: Sequence[ForwardOrder],
        market: Sequence[Sequence[Tape]],
        now: int,
    ) -> None:
        book = ForwardBook(self._offer.sessions, self._offer.fees, self._terms)
        for order in posted:
            book.post(order)
        account, strategy = ExamAccount(book, sitting), self._caller.strategy
        self._caller.restore()
        save = partial(self._journal.save_sitting, sitting, strategy.name)
        for session, key, notice in exam_news(book, self._offer.sessions, market, now):
            if sitting.is_new(session, key):
                _log_news(notice, book)
                had_failed = sitting.failure
                hook = partial(
                    strategy.tell_notice, notice, session, account, self._dollars_per_unit
                )
                memory = self._caller.call(hook, sitting, session.day, save)
                if sitting.failure and not had_failed:
                    account.withdraw_buys(posted, notice.at)
                sitting.told, sitting.attempts = [*sitting.told, key], 0
                save(memory)

    def _post(self, sitting: Sitting, posted: Sequence[ForwardOrder]) -> None:
        last = {each.symbol: each for each in posted}
        for order in list(sitting.unposted.values()):
            # The journal may have been cut off, or lost, just after it was posted.
            before = last.get(order.symbol)
            if not (before and before.at >= order.at and evolve(before, at=order.at) == order):
                self._send(order)
            del sitting.unposted[order.symbol]
            self._journal.save_sitting(sitting, self._caller.strategy.name)

    def _send(self, order: ForwardOrder) -> None:
        desk, facts = self._desk, _facts(order)
        close = next((each.close for each in self._offer.sessions if order.at < each.close), 0)
        # A slow hook lets time pass, and an order that is late would go to the next session.
        if desk.node.block().timestamp + self._terms.delay_seconds >= close:
            _events.log(logging.INFO, "order_dropped", **facts, why="its session is at an end")
            return
        try:
            with desk.node.once(f"{self._journal.account} {astuple(order)}"):
                done = desk.post_order(
                    self.exam.id, order.symbol, order.weight_bps, low=order.low, high=order.high
                )
        except (errors.SessionIsFull, errors.NotUnderWay, errors.AfterLastClose) as error:
            _events.log(logging.WARNING, "order_dropped", **facts, why=str(error))
        else:
            _events.log(logging.INFO, "ordered", **_facts(done))


def _facts(order: ForwardOrder) -> dict[str, Any]:
    """An order's fields for the log, and the same in words."""
    triggers = [f"at or under {format_price(order.low)}"] * (order.low > 0)
    triggers += [f"at or over {format_price(order.high)}"] * (0 < order.high < NEVER)
    when = ", or ".join(triggers) if order.high else "at the next round"
    share = format_bps(order.weight_bps, signed=False)
    what = "cancel" if order.is_cancel else f"hold {share}, {when}"
    return order.to_dict() | {"at": format_time(order.at), "what": what}


def _log_news(notice: Notice, book: ForwardBook) -> None:
    facts = {"at": format_time(notice.at), "scoreBps": change(UNIT, book.worth)}
    if notice.kind == "fill":
        facts |= {"symbol": notice.symbol, "side": "buy" if notice.amount > 0 else "sell"}
        _events.log(logging.INFO, "order_filled", **facts, price=notice.answer)
    elif notice.kind == "close":
        _events.log(logging.INFO, "session_closed", **facts)
