"""Polling for ever, through whatever goes wrong."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vettorix.errors import WrongChainError
from vettorix.infra.arguments import expect
from vettorix.infra.events import EventLogger

_GRACE_SECONDS = 3
_events = EventLogger(__name__)


def repeat(step: Callable[[], bool], seconds: float, stop: threading.Event) -> None:
    """Call `step` until it returns False or `stop` is set. A failed step is logged."""
    expect(int | float, seconds=seconds)
    expect(threading.Event, stop=stop)
    while not stop.is_set():
        try:
            if not step():
                return
        except WrongChainError:
            raise
        # Whatever it was, the next poll may still sell a position or settle an account.
        except Exception as error:  # noqa: BLE001
            _events.log(logging.ERROR, "poll_failed", kind=type(error).__name__, why=str(error))
        stop.wait(seconds)


@contextmanager
def in_background(job: Callable[[], object], seconds: float) -> Iterator[None]:
    """Call `job` in a thread, with `seconds` between calls, until the block ends."""

    def step() -> bool:
        job()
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
