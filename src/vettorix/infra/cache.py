"""A cache in which each reader says how old an answer it will accept."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from attrs import Factory, define
from cachetools import LRUCache, cached

from vettorix.infra.clock import Clock

T = TypeVar("T")


@define
class _CacheEntry:
    lock: threading.Lock = Factory(threading.Lock)
    answer: Any = None
    read_at: float = -math.inf
    was_rejected: bool = False


class FreshCache:
    """Keeps the latest answers of slow reads, for at most `size` keys.

    It is safe between threads: those that want one key at once wait for a single read. A read
    that raises is not remembered.
    """

    def __init__(self, clock: Clock, size: int = 2_048) -> None:
        self._clock = clock
        self._entry = cached(LRUCache(size), lock=threading.Lock())(lambda _key: _CacheEntry())

    def get(
        self,
        key: Hashable,
        max_age: float,
        read: Callable[[], T],
        keep_if: Callable[[T], object] = bool,
    ) -> T:
        """Return the answer kept under `key`, or else call `read` for a new one.

        Args:
            key: What identifies the read.
            max_age: The age, in seconds, at which a kept answer is no longer used.
            read: Gives a new answer.
            keep_if: Whether a new answer is worth keeping. By default, an empty one is not.
        """
        entry = self._entry(key)
        with entry.lock:
            if self._clock.monotonic() - entry.read_at < max_age:
                return cast("T", entry.answer)
            answer = read()
            entry.answer, entry.was_rejected = answer, not keep_if(answer)
            entry.read_at = -math.inf if entry.was_rejected else self._clock.monotonic()
            return answer

    def was_rejected(self, key: Hashable) -> bool:
        """Return whether the last answer read for `key` failed its `keep_if`."""
        return self._entry(key).was_rejected
