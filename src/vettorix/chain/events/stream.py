"""A contract's events as they happen, for a plain loop or an async one."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Final, Generic, Self, TypeVar

from attrs import frozen

from vettorix.chain.abi.address import Address
from vettorix.chain.events.cursor import Cursor
from vettorix.chain.events.reader import CONFIRMATIONS, LogRange, Reorg, read_next
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Log
from vettorix.errors import InputError, NodeError, WrongChainError
from vettorix.infra.arguments import expect, require_int
from vettorix.infra.events import EventLogger
from vettorix.infra.network import LOCAL_CHAIN_ID

E = TypeVar("E")
T = TypeVar("T")

POLL_SECONDS: Final = 2.0

_events = EventLogger(__name__)


@frozen
class EventSource:
    """What a stream follows: the contract at `address`, and any that speak for it."""

    node: Node
    address: Address
    kinds: tuple[type, ...]
    """Every class that `decode` gives."""
    emitters: Callable[[], Sequence[Address]]
    """Reads the contracts' addresses."""
    decode: Callable[[Sequence[Log]], Sequence[object]]
    """Gives each log's event, or None for one that is unknown."""


@frozen
class _Batch(Generic[E]):
    """What one read found: each item with the place after it, and the place after them all."""

    items: Sequence[tuple[E | Reorg, Cursor]]
    end: Cursor
    is_latest: bool


class EventStream(Generic[E]):
    """Typed events in the chain's order, with a `Reorg` wherever blocks were replaced.

    `Desk.events` and `Vault.events` make one. `for` and `async for` wait for more until `close` is
    called, and `catch_up` ends at the present. `async for` reads in a thread, so it never blocks
    the loop, and cancelling it loses nothing. A stream is for one consumer at a time.

    Its first read raises whatever is wrong. After that, `for` and `async for` sit an outage out:
    they log each `NodeError` as `events_delayed`, and try again.
    """

    def __init__(
        self,
        source: EventSource,
        kinds: Sequence[type[E]],
        cursor: str | None,
        first_block: int,
        confirmations: int | None,
        poll_seconds: float,
    ) -> None:
        _require_kinds(kinds, source.kinds)
        expect(str | None, cursor=cursor)
        expect(int | float, poll_seconds=poll_seconds)
        if not 0 < poll_seconds <= 86_400:
            raise InputError(f"`poll_seconds` is {poll_seconds}. Give more than 0, up to a day.")
        if confirmations is not None:
            confirmations = require_int(confirmations, "`confirmations`", least=0)
        self._source = source
        self._kinds: tuple[type[E], ...] = tuple(kinds) or source.kinds
        start = Cursor.at_start(source.address, require_int(first_block, "`first_block`", least=0))
        self._confirmations, self._poll_seconds = confirmations, poll_seconds
        self._cursor = start if cursor is None else Cursor.from_text(cursor)
        self._waiting: deque[tuple[E | Reorg, Cursor]] = deque()
        self._has_read, self._closed = False, threading.Event()

    @property
    def cursor(self) -> str:
        """Text to store and resume from: the place just after the last item that it gave.

        Store it once that item is dealt with, in the same transaction as its effect if you can.
        """
        return self._cursor.to_text()

    def catch_up(self) -> Iterator[E | Reorg]:
        """Yield what is confirmed by now, and do not wait for more.

        Raises:
            InputError: The cursor is of another contract or chain.
            NodeError: The node gave no usable answer. Nothing is lost, so call it again.
        """
        is_latest = False
        while (self._waiting or not is_latest) and not self._closed.is_set():
            if self._waiting:
                yield self._take()
            else:
                is_latest = self._keep(self._read())

    def close(self) -> None:
        """End the loop that is iterating, at its next item or poll. Any thread may call it."""
        self._closed.set()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> E | Reorg:
        while not self._closed.is_set():
            if self._waiting:
                return self._take()
            if self._is_idle_after(self._try_read()):
                self._closed.wait(self._poll_seconds)
        raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> E | Reorg:
        # A long backlog must not keep the loop's other tasks waiting.
        await asyncio.sleep(0)
        while not self._closed.is_set():
            if self._waiting:
                return self._take()
            if self._is_idle_after(await _in_daemon_thread(self._try_read)):
                await asyncio.sleep(self._poll_seconds)
        raise StopAsyncIteration

    def _take(self) -> E | Reorg:
        item, self._cursor = self._waiting.popleft()
        return item

    def _keep(self, batch: _Batch[E]) -> bool:
        """Queue what was read, and say whether it reaches the present."""
        self._has_read = True
        if batch.items:
            # Nothing lies between the last item and the batch's end, so they are one place.
            self._waiting.extend([*batch.items[:-1], (batch.items[-1][0], batch.end)])
        else:
            self._cursor = batch.end
        return batch.is_latest

    def _is_idle_after(self, batch: _Batch[E] | None) -> bool:
        return batch is None or (self._keep(batch) and not batch.items)

    # These change nothing in the stream, so a read whose task was cancelled can just be dropped.

    def _try_read(self) -> _Batch[E] | None:
        try:
            return self._read()
        except NodeError as error:
            if isinstance(error, WrongChainError) or not self._has_read:
                raise
            _events.log(logging.WARNING, "events_delayed", why=str(error))
            return None

    def _read(self) -> _Batch[E]:
        node, confirmations = self._source.node, self._confirmations
        cursor = self._cursor.on(node.chain_id, self._source.address)
        if confirmations is None:
            is_sandbox = node.playback is not None or node.chain_id == LOCAL_CHAIN_ID
            confirmations = 0 if is_sandbox else CONFIRMATIONS
        match read_next(node, self._source.emitters, cursor, confirmations):
            case LogRange() as found:
                return self._decode(found, cursor)
            case Cursor() as kept:
                return _Batch([(Reorg(kept.next_block), kept)], kept, is_latest=False)
            case None:
                return _Batch([], cursor, is_latest=True)

    def _decode(self, found: LogRange, cursor: Cursor) -> _Batch[E]:
        items: list[tuple[E | Reorg, Cursor]] = []
        for log, event in zip(found.logs, self._source.decode(found.logs), strict=True):
            if isinstance(event, self._kinds):
                cursor = cursor.moved_to(log.block_number, log.block_hash, log.index)
                items.append((event, cursor))
        return _Batch(items, cursor.moved_to(found.last.number, found.last.hash), found.is_latest)


def _in_daemon_thread(read: Callable[[], T]) -> "asyncio.Future[T]":
    """As `asyncio.to_thread`, but a node that hangs cannot hold up the program's exit."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(read())
            except Exception as error:  # noqa: BLE001 (whoever awaits it gets the error)
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)


def _require_kinds(kinds: Sequence[object], known: Sequence[type]) -> None:
    for kind in kinds:
        if kind is Reorg:
            raise InputError("A `Reorg` always comes, so name only the events.")
        if kind not in known:
            given = _path(kind) if isinstance(kind, type) else f"A {type(kind).__name__}"
            names = {each.__name__: each for each in known}
            twin = names.get(getattr(kind, "__name__", ""))
            remedy = f"Use {_path(twin)}." if twin else f"They are {', '.join(sorted(names))}."
            raise InputError(f"{given} is not one of this contract's classes of event. {remedy}")


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
