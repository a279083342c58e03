"""What a command that runs for long needs: logs, and a clean stop."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from vettorix.cli.options import F, Number
from vettorix.infra.events import JsonFormatter


def poll_option(seconds: float) -> Callable[[F], F]:
    """Add --poll."""
    return click.option(
        "--poll",
        "seconds",
        metavar="SECONDS",
        type=Number(0.01, 3_600),
        default=seconds,
        show_default=True,
        help="The wait between polls.",
    )


def polling_options(seconds: float) -> Callable[[F], F]:
    """Add --once and --poll."""
    once = click.option("--once", is_flag=True, help="Do one poll, and exit.")
    return lambda command: once(poll_option(seconds)(command))


@contextmanager
def logging_to(formatter: logging.Formatter, level: int) -> Iterator[None]:
    """Write the library's events to standard error, in place of wherever they went."""
    logger, handler = logging.getLogger("vettorix"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    handlers, before = logger.handlers, logger.level
    logger.handlers = [handler]
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.handlers = handlers
        logger.setLevel(before)


@contextmanager
def service() -> Iterator[threading.Event]:
    """Log JSON lines. SIGTERM or Ctrl-C sets the event, and a second one interrupts."""
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        # Setting it here could deadlock, since this thread may be inside its `wait`.
        threading.Thread(target=stop.set).start()

    with on_signals(on_signal), logging_to(JsonFormatter(), logging.INFO):
        yield stop


@contextmanager
def on_signals(handler: Callable[..., None] | signal.Handlers) -> Iterator[None]:
    """Handle Ctrl-C and SIGTERM so, within the block."""
    before = {each: signal.signal(each, handler) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for each, former in before.items():
            signal.signal(each, former)
