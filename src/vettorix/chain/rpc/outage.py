"""A node's failure, shared among those who were waiting to ask it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from vettorix.errors import NodeError, UnreachableError
from vettorix.infra.clock import SYSTEM_CLOCK, Clock

_SHARED_SECONDS: Final = 5


class Outage:
    """Fails fast for a few seconds after a node has failed, so that each caller need not wait."""

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        self._clock, self._until, self._cause = clock, float("-inf"), ""

    def check(self) -> None:
        """Raise `UnreachableError` if the node failed within the last few seconds."""
        if self._clock.monotonic() < self._until:
            raise UnreachableError(f"{self._cause} Try again in a few seconds.")

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Check first, and record a `NodeError` that the `with` block raises."""
        self.check()
        try:
            yield
        except NodeError as error:
            self._until = self._clock.monotonic() + _SHARED_SECONDS
            self._cause = str(error)
            raise
