"""The default site's chain: a sandbox with a keeper, which also plays the firm and the agent."""

import threading
import time
from contextlib import suppress

from vettorix.chain import Status
from vettorix.chain.bindings.errors import WrongStatus
from vettorix.demo.account import run_term
from vettorix.errors import BusyError, InputError
from vettorix.market import Market
from vettorix.protocol import Terms
from vettorix.protocol.calendar import Moment
from vettorix.roles import Keeper, RelayLimits
from vettorix.rounds import Rounds
from vettorix.sandbox import Sandbox
from vettorix.sandbox.anvil import DRAW_BLOCKS
from vettorix.web.desk_service import DeskService


class SandboxDeskService(DeskService):
    """The clock stands still but for `play_term`, which waits `pace` seconds at each event."""

    def __init__(
        self,
        rounds: Rounds,
        start: Moment,
        terms: Terms,
        limits: RelayLimits,
        pace: float,
    ) -> None:
        self.world = world = Sandbox(rounds, start=start, terms=terms)
        super().__init__(world.desk, limits, mine=lambda: world.mine(DRAW_BLOCKS))
        self.market = Market(world.network, world.node)
        self._keeper = Keeper(world.desk.using(world.grader))
        self._prices_end = rounds.last_session(world.stocks).close
        self._pace, self._asking = pace, threading.Lock()
        self._playing: int | None = None
        self._kept_at = -1

    def play_term(self, exam_id: int) -> None:
        """Ask for a term. There is one clock, so there is one term at a time."""
        world = self.world
        with self._asking:
            if self._playing == exam_id:
                return
            exam = world.desk.exam(exam_id)
            if exam.status is not Status.PASSED:
                raise InputError(f"Exam {exam_id} is {exam.status.name.lower()}: no pass waits.")
            if exam.agent != world.agent.address:
                raise InputError(f"The sandbox has no key for the agent of exam {exam_id}.")
            if self._playing:
                raise BusyError(f"The term of exam {self._playing} is running. Try again after it.")
            if world.now.timestamp() >= self._prices_end:
                raise InputError("The sandbox's prices have run out. Start the site again.")
            world.desk.contract.fund(exam_id).call(sender=world.firm)
            self._playing = exam_id

    def tend(self) -> None:
        """Relay, keep, and run a term that was asked for."""
        self._keep()
        if exam_id := self._playing:
            try:
                # The keeper may settle it first.
                with suppress(WrongStatus):
                    run_term(self.world, exam_id, self.world.desk.rules(exam_id), self._on_event)
            finally:
                self._playing = None

    def _on_event(self, _: str) -> None:
        self._keep()
        time.sleep(self._pace)

    def _keep(self) -> None:
        super().tend()
        # Nothing falls due without a block, and an idle poll is dear on this EVM.
        if (height := self.world.node.block().number) != self._kept_at:
            self._keeper.poll()
            self._kept_at = height
