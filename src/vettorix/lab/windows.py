"""Walking forward: choosing on some sessions, and trading the ones that follow them."""

from typing import Final

from attrs import frozen

from vettorix.errors import InputError
from vettorix.infra.arguments import require_int
from vettorix.infra.formats import format_count

TRAIN_SESSIONS: Final = 20
TEST_SESSIONS: Final = 5


@frozen
class WindowSpan:
    """One step of a walk, as places in its list of sessions."""

    train: slice
    test: slice


def walk(sessions: int, train: int, test: int) -> list[WindowSpan]:
    """Cut some sessions so that each after the first `train` is tested once, on the latest choice.

    Raises:
        InputError: No session is left to test on.
    """
    require_int(train, "The number of sessions to train on", least=1)
    require_int(test, "The number of sessions to test on", least=1)
    if sessions <= train:
        raise InputError(
            f"Walking forward trains on {format_count(train, 'session')} and tests on later ones, "
            f"but there are only {sessions}. Give more days, or train on fewer."
        )
    return [
        WindowSpan(slice(start - train, start), slice(start, min(start + test, sessions)))
        for start in range(train, sessions, test)
    ]
