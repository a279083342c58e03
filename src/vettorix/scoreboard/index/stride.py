"""How many blocks the index reads and commits in one step."""

from typing import Final

from vettorix.errors import TooLargeError

MAX_LOGS: Final = 10_000
"""The index halves a range with more, to bound memory and the work that a kill can cost."""

_SUCCESSES_TO_WIDEN: Final = 4


class Stride:
    """It shrinks when a step would hold too many logs, or take too many requests."""

    def __init__(self, most: int) -> None:
        self._size = self._most = most
        self._successes = 0

    def end(self, first: int, last: int) -> int:
        """Where the range that starts at `first` should end."""
        return min(first + self._size - 1, last)

    def refused(self, first: int, end: int, error: TooLargeError) -> None:
        """Halve after a range that was too large, or raise if it was a single block."""
        if first == end:
            raise error
        self._size, self._successes = (end - first + 1) // 2, 0

    def served(self, logs: int = 0) -> None:
        """Widen again after a run of ranges that would have fitted twice over."""
        self._successes = self._successes + 1 if 2 * logs <= MAX_LOGS else 0
        if self._successes == _SUCCESSES_TO_WIDEN:
            self._size, self._successes = min(2 * self._size, self._most), 0
