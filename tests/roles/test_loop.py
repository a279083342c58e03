import threading

from vettorix.infra.loops import repeat


def test_no_error_ends_the_loop(caplog):
    steps = iter([lambda: None + 1, lambda: True, lambda: False])
    repeat(lambda: next(steps)(), 0, threading.Event())
    assert (list(steps), caplog.records[0].fields["kind"]) == ([], "TypeError")
