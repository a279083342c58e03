"""Indexes for tests: synced, killed in the middle, dumped, or written by hand."""

import os
import signal
import sqlite3
import sys
from contextlib import closing

from tests.support.term import _PROCESSES
from vettorix.chain import Node
from vettorix.infra import FakeClock
from vettorix.scoreboard.index.indexer import Indexer
from vettorix.scoreboard.index.scope import IndexScope

_WATCHED = ("/scoreboard/index/indexer.py", "/scoreboard/index/store.py", "/infra/database.py")


def sync(network, path, *urls, range_blocks=100_000, to_block=None, **scope):
    node = Node.of(network, *urls, clock=FakeClock())
    with Indexer.open(
        node, IndexScope.of(network, **scope), path, range_blocks=range_blocks
    ) as indexer:
        return indexer.sync(to_block=to_block, confirmations=0)


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        tables = [
            name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type='table'")
        ]
        return {name: sorted(db.execute(f"SELECT * FROM {name}")) for name in tables}


def sync_and_die(network, path, start, lines):
    """Sync in another process, killed so many lines after it first enters the function `start`.

    Returns whether it died before it had finished.
    """
    child = _PROCESSES.Process(target=_sync, args=(network, path, start, lines))
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return bool(child.exitcode)


def _sync(network, path, start, lines):
    counting = False

    def trace(frame, event, _):
        nonlocal lines, counting
        if not frame.f_code.co_filename.endswith(_WATCHED):
            return None
        counting = counting or frame.f_code.co_name == start
        lines -= counting and event == "line"
        if lines < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    sync(network, path, range_blocks=25)
