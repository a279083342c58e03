"""A limit of so many turns in any so many seconds."""

from collections import deque


class RateWindow:
    """Times are on the caller's clock, and the caller does the locking."""

    def __init__(self, turns: int, seconds: float) -> None:
        self._seconds, self._taken = seconds, deque[float](maxlen=turns)

    def wait(self, now: float) -> float:
        """How long until there is room for a turn."""
        if len(self._taken) != self._taken.maxlen:
            return 0
        return max(self._taken[0] + self._seconds - now, 0)

    def take(self, at: float) -> None:
        """Count one, no earlier than the last."""
        self._taken.append(at)
