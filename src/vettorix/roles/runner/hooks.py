"""Calling a live strategy's hooks, so that nothing its code does can stop the caller."""

import logging
from collections.abc import Callable
from datetime import date
from typing import Final, Protocol

from vettorix.errors import StorageError, StrategyError
from vettorix.infra.events import EventLogger
from vettorix.infra.time_limit import Overdue, time_limit
from vettorix.roles.runner.journal import Journal
from vettorix.trading.strategy.memory import LiveStrategy
from vettorix.trading.strategy.user_code import blame

HOOK_SECONDS: Final = 180
"""A hook that hangs must not keep the runner from selling. Flattening has 15 minutes."""

# A hook that takes the whole process down would do so at every restart, before any sale.
_MAX_ATTEMPTS: Final = 3

_events = EventLogger(__name__)


class Telling(Protocol):
    """The journalled state of telling a strategy its news."""

    attempts: int
    """How often the present hook has been begun. Its owner clears it once that is answered."""
    failure: str | None
    """The strategy's first error of the day."""


class HookCaller:
    """Calls one strategy's hooks under a time limit, and keeps its state with a journal's."""

    def __init__(self, strategy: LiveStrategy, journal: Journal) -> None:
        self.strategy, self._journal = strategy, journal
        self._hung_on: date | None = None
        self._warned: set[str] = set()
        self._was_restored = False

    def restore(self) -> None:
        """Put the strategy back as the journal has it.

        Raises:
            StorageError: What was saved no longer fits its code.
        """
        saved = self._journal.memory(self.strategy.name)
        if not self._was_restored and saved is None and self._journal.remembers_any():
            why = "Its class, file name, symbols or parameters are new, so it starts with no state."
            _events.log(logging.WARNING, "strategy_changed", why=why)
        self._was_restored = True
        try:
            self.strategy.restore(saved)
        except Exception as error:
            raise StorageError(
                f"The strategy's state in {self._journal.path} cannot be put back "
                f"({type(error).__name__}: {error}). Undo the edit that it no longer fits, or "
                "rename the strategy's class to begin afresh."
            ) from error

    def call(
        self, hook: Callable[[], None], state: Telling, day: date, save: Callable[[], None]
    ) -> str | None:
        """Call a hook, and return the strategy's memory, to be saved with the orders that it gave.

        `save` stores `state` first. An error is put in `state`, and not raised.
        """
        if state.attempts >= _MAX_ATTEMPTS:
            _fail(state, f"The process died {state.attempts} times while the strategy ran.")
            return None
        if self._hung_on == day:
            return None
        state.attempts += 1
        save()
        try:
            with time_limit(HOOK_SECONDS):
                hook()
        except StrategyError as error:
            _fail(state, str(error))
        except Overdue as error:
            _fail(state, str(blame(error, self.strategy.name)))
            self._hung_on = day
        return self._memory(state)

    def _memory(self, state: Telling) -> str | None:
        try:
            memory = self.strategy.save()
        except StrategyError as error:
            _fail(state, str(error))
            return None
        for name in sorted(self.strategy.unsaved - self._warned):
            why = f"self.{name} cannot be saved, so a restart leaves it as __init__ makes it."
            _events.log(logging.WARNING, "not_saved", why=why)
        self._warned |= self.strategy.unsaved
        return memory


def _fail(state: Telling, why: str) -> None:
    state.failure = state.failure or why
    _events.log(logging.ERROR, "strategy_failed", why=why, effect="No more is bought today.")
