"""How the transactions that a thread sends within a block differ from ordinary ones."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from attrs import evolve, frozen

from vettorix.chain.rpc.records import Block, Receipt


@frozen
class SendOptions:
    """The defaults are those of an ordinary transaction."""

    urgent: bool = False
    """Wait only briefly for another process that holds the key's lock, and then send anyway."""
    stored: bool = True
    """Keep it in the outbox. Turn this off only for a call that does no harm if it is repeated."""
    check: Callable[[Block], None] | None = None
    """Raises to stop the send. It is given the block whose nonce the transaction takes.

    So whatever it reads at that block, no other transaction of the key, from any machine, can
    change before this one is mined.
    """
    then: Callable[[Receipt], None] | None = None
    """Reads the outcome, once it is mined. If that raises, a retry is still recognised."""


_options: ContextVar[SendOptions | None] = ContextVar("send_options", default=None)


def current_options() -> SendOptions:
    """The options that this thread sends with."""
    return _options.get() or SendOptions()


@contextmanager
def sending(**changes: Any) -> Iterator[None]:
    """Change some fields of this thread's `SendOptions`, within the block."""
    token = _options.set(evolve(current_options(), **changes))
    try:
        yield
    finally:
        _options.reset(token)
