"""A sliding-window rate limit."""

from collections import deque


class RateWindow:
    """Allows so many `turns` in any span of `seconds`. The caller gives the time, and locks."""

    def __init__(self, turns: int, seconds: float) -> None:
        self._seconds, self._taken = seconds, deque[float](maxlen=turns)

    def wait(self, now: float) -> float:
        """Return the seconds from `now` until another turn is allowed; 0 if it already is."""
        if len(self._taken) != self._taken.maxlen:
            return 0
        return max(self._taken[0] + self._seconds - now, 0)

    def take(self, at: float) -> None:
        """Count a turn at the time `at`, which must be no earlier than the last one's."""
        self._taken.append(at)
