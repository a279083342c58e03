"""Polling for ever, through whatever goes wrong."""

import logging
import threading
from collections.abc import Callable

from vettorix.errors import WrongChainError
from vettorix.infra.events import Events
from vettorix.protocol.arguments import expect

_events = Events(__name__)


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
