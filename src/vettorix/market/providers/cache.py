"""Recent answers, shared between threads."""

import threading
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Final, TypeVar, cast

from vettorix.infra.clock import Clock

T = TypeVar("T")

_MOST_KEPT: Final = 2_048


class Cache:
    """Those who want the same thing at once wait for one read. A failure is never kept."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._slot = lru_cache(_MOST_KEPT)(lambda _key: _Slot())

    def get(
        self,
        key: Hashable,
        max_age: float,
        read: Callable[[], T],
        is_sound: Callable[[T], object] = bool,
    ) -> T:
        """An answer no older than that. Only a sound one is kept: by default, one not empty."""
        with self._lock:
            slot = self._slot(key)
        with slot.lock:
            if self._clock.monotonic() - slot.read_at < max_age:
                return cast("T", slot.answer)
            answer = read()
            slot.answer, slot.was_empty = answer, not is_sound(answer)
            slot.read_at = float("-inf") if slot.was_empty else self._clock.monotonic()
            return answer

    def was_empty(self, key: Hashable) -> bool:
        """Whether the last answer was one that is not kept."""
        with self._lock:
            return self._slot(key).was_empty


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.answer: Any = None
        self.read_at, self.was_empty = float("-inf"), False
