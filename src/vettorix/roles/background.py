"""A chore that is repeated beside other work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vettorix.roles.loop import repeat

_GRACE_SECONDS = 3


@contextmanager
def in_background(chore: Callable[[], object], seconds: float) -> Iterator[None]:
    """Repeat it in a thread, with so long between turns, for as long as the block."""

    def step() -> bool:
        chore()
        return True

    stop = threading.Event()
    thread = threading.Thread(target=repeat, args=(step, seconds, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        # What it sends is stored first, so one that waits on a node can be left.
        thread.join(_GRACE_SECONDS)
