"""A node's failure, shared among those who were waiting to ask it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from vettorix.errors import NodeError, UnreachableError
from vettorix.infra.clock import SYSTEM_CLOCK, Clock

_SHARED_SECONDS: Final = 5


class Outage:
    """Without it, each in a queue would spend half a minute finding the same thing out."""

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        self._clock, self._until, self._cause = clock, float("-inf"), ""

    def check(self) -> None:
        """Raise if the node failed a moment ago."""
        if self._clock.monotonic() < self._until:
            raise UnreachableError(f"The node failed a moment ago. {self._cause}")

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Around a use of the node."""
        self.check()
        try:
            yield
        except NodeError as error:
            self._until = self._clock.monotonic() + _SHARED_SECONDS
            self._cause = str(error)
            raise
