"""How much a node takes in one request, learnt by trying."""

from collections.abc import Callable
from typing import Final, TypeVar

from vettorix.chain.rpc.faults import TimedOutError
from vettorix.errors import NodeError, TooLargeError

T = TypeVar("T")

# A try that hangs costs its whole timeout, so fewer and larger steps are taken.
_DIVISOR, _DIVISOR_AFTER_HANG = 2, 8
_FIRST_RUN, _MAX_RUN = 4, 64
_SMALL: Final = 16
"""When a request this small gets no answer, the node is at fault, and a second wait is spared."""


class SizeLimit:
    """The most blocks, or calls, to ask for at once. It starts with no limit.

    A limit can lift, as one on matching logs does over quieter blocks. So twice the size is tried
    after a run of successes, and each time that fails, the next run must be longer.
    """

    def __init__(self) -> None:
        self._limit: int | None = None
        self._run, self._run_needed, self._on_trial = 0, _FIRST_RUN, False

    def cut(self, wanted: int) -> int:
        """How much of `wanted` to ask for now."""
        return wanted if self._limit is None else min(wanted, self._limit)

    def is_trial(self, size: int) -> bool:
        """Whether `size` is a try at twice what has been working."""
        return self._on_trial and size == self._limit

    def shrink(self, size: int, error: NodeError) -> None:
        """Learn that `size` was too much."""
        if self.is_trial(size):
            divisor, self._run_needed = _DIVISOR, min(4 * self._run_needed, _MAX_RUN)
        else:
            divisor = _DIVISOR_AFTER_HANG if isinstance(error, TimedOutError) else _DIVISOR
            self._run_needed = _FIRST_RUN
        self._limit, self._run, self._on_trial = self.cut(max(size // divisor, 1)), 0, False

    def served(self, size: int) -> None:
        """Learn that `size` was not too much."""
        if self._limit is None or size < self._limit:
            return
        if self._on_trial:
            self._run_needed = 1
        self._run += 1
        self._on_trial = self._run >= self._run_needed
        if self._on_trial:
            self._limit, self._run = 2 * self._limit, 0

    def ask_largest(self, wanted: int, ask: Callable[[int], T]) -> tuple[int, T]:
        """Call `ask` with the largest size up to `wanted` that works. Give the size and answer.

        A failure is put down to size only if a size of one then works.
        """
        while True:
            size = self.cut(wanted)
            try:
                answer = ask(size)
            except NodeError as error:
                was_refused = type(error) in (NodeError, TooLargeError)
                if size <= (1 if was_refused else _SMALL):
                    raise
                if not isinstance(error, TooLargeError):
                    ask(1)
                self.shrink(size, error)
            else:
                self.served(size)
                return size, answer
