"""Work that is done in order for each chat, and side by side for different ones."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Final

MOST_WAITING: Final = 1_000


class Lanes:
    """One chat takes one thread at most, however much it sends. A job must not raise."""

    def __init__(self, threads: int) -> None:
        self._threads, self._lock = ThreadPoolExecutor(threads), threading.Lock()
        self._queues: dict[Hashable, deque[Callable[[], None]]] = {}

    def add(self, lane: Hashable, job: Callable[[], None]) -> bool:
        """False if too many wait already."""
        with self._lock:
            if sum(map(len, self._queues.values())) >= MOST_WAITING:
                return False
            if lane not in self._queues:
                self._threads.submit(self._work, lane)
            self._queues.setdefault(lane, deque()).append(job)
            return True

    def close(self) -> None:
        """Finish what waits."""
        self._threads.shutdown()

    def _work(self, lane: Hashable) -> None:
        while True:
            with self._lock:
                if not self._queues[lane]:
                    del self._queues[lane]
                    return
                job = self._queues[lane].popleft()
            job()
