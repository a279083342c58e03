"""A five-session term on the recorded rounds, and a runner that can be killed at any line."""

import multiprocessing
import os
import signal
import sys

from vettorix import Desk, Engine, Rules
from vettorix.chain import Node
from vettorix.roles import Runner
from vettorix.sandbox.keys import key_of

RULES = Rules(
    universe=["NVDA", "TSLA"],
    when="rise",
    entry_pct=0.5,
    take_profit_pct=2,
    stop_pct=1,
    size_pct=50,
)

_WATCHED = ("/roles/", "/chain/tx/sender.py", "/chain/tx/outbox.py", "/infra/database.py")
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__])


def stops(recorded):
    """The five sessions, each with the moments at which a runner has something to do."""
    for session in recorded.sessions(RULES.universe)[-5:]:
        moments = {session.close - 15 * 60}
        for trade in Engine(RULES).replay(recorded, session).trades:
            # Late enough for the pool's mean to have caught up with the jump.
            moments.add(trade.entry_round.updated_at + 200)
            if trade.exit_threshold:
                moments.add(trade.exit_round.updated_at + 200)
        yield session, sorted(moments)


def poll_and_die(network, exam_id, lines, start):
    """Poll in another process, which is killed so many lines after it enters the function `start`.

    Returns where it died, or None if it finished first.
    """
    reader, writer = _PROCESSES.Pipe(duplex=False)
    arguments = network, exam_id, lines, start, os.environ["VETTORIX_HOME"], writer
    with reader, writer:
        child = _PROCESSES.Process(target=_poll, args=arguments)
        child.start()
        child.join()
        assert child.exitcode in (0, -signal.SIGKILL)
        return reader.recv() if child.exitcode else None


def _poll(network, exam_id, lines, start, home, pipe):
    os.environ["VETTORIX_HOME"] = home
    runner = Runner.for_exam(Desk(Node.of(network), network.desk, key_of("agent")), exam_id)
    counting = False

    def trace(frame, event, _):
        nonlocal lines, counting
        if not any(part in frame.f_code.co_filename for part in _WATCHED):
            return None
        counting = counting or frame.f_code.co_name == start
        lines -= counting and event == "line"
        if lines < 0:
            pipe.send(f"{frame.f_code.co_qualname}:{frame.f_lineno}")
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    runner.poll()
