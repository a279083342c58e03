"""The sandbox's office in a process of its own. Its EVM is Python, and would hold the GIL."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.managers import BaseManager
from operator import attrgetter
from typing import Any, Final, TypeVar, cast

from vettorix.errors import UnreachableError
from vettorix.infra.events import JsonFormatter
from vettorix.infra.loops import in_background
from vettorix.web.desk_service import DeskService

OfficeT = TypeVar("OfficeT", bound=DeskService)

_TEND_SECONDS: Final = 0.25
_NICENESS: Final = 5


class _Host:
    """Lives in the child."""

    def open(self, make: Callable[[], DeskService]) -> None:
        self._office, self._for_life = make(), ExitStack()
        self._for_life.enter_context(in_background(self._office.tend, _TEND_SECONDS))

    def call(self, method: str, *arguments: object) -> object:
        return attrgetter(method)(self._office)(*arguments)


class _Manager(BaseManager):
    pass


_Manager.register("host", _Host)


class _Remote:
    """Stands in the parent for the office, or a part of it. Each thread has its own connection."""

    def __init__(self, host: _Host, *path: str) -> None:
        self._host, self._path = host, path

    def __getattr__(self, name: str) -> "_Remote":
        return _Remote(self._host, *self._path, name)

    def __call__(self, *arguments: object) -> object:
        try:
            return self._host.call(".".join(self._path), *arguments)
        except (EOFError, OSError):
            raise UnreachableError("The sandbox has stopped. Start the site again.") from None


@contextmanager
def start_sandbox_process(make: Callable[[], OfficeT]) -> Iterator[OfficeT]:
    """Make an office in a child process, which tends it until the block or this process ends."""
    manager: Any = _Manager(ctx=multiprocessing.get_context("spawn"))
    manager.start(_prepare, (logging.getLogger("vettorix").getEffectiveLevel(),))
    with manager:
        host = manager.host()
        host.open(make)
        yield cast("OfficeT", _Remote(host))


def _prepare(level: int) -> None:
    # Ctrl-C reaches the whole group, and the parent has requests to finish first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Where cores are short, practice comes first.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    handler, logger = logging.StreamHandler(), logging.getLogger("vettorix")
    handler.setFormatter(JsonFormatter())
    logger.addHandler(handler)
    logger.setLevel(level)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
