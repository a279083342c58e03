"""Bringing an index up to a block, through kills, limits and reorganisations."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final, Self

from attrs import Factory, define, evolve

from vettorix.chain import Desk, Node
from vettorix.chain.contracts.desk import require_desk
from vettorix.errors import ChainError, InputError, LaggingError, TooLargeError
from vettorix.infra.events import EventLogger
from vettorix.infra.files import lock
from vettorix.scoreboard.index.bulk_reader import WALLETS_PER_QUERY, BulkReader
from vettorix.scoreboard.index.range_reader import ForkedError, RangeReader
from vettorix.scoreboard.index.rows import BlockRow, EventRow
from vettorix.scoreboard.index.scope import IndexScope
from vettorix.scoreboard.index.store import IndexStore
from vettorix.scoreboard.index.stride import Stride

CONFIRMATIONS: Final = 64
RANGE_BLOCKS: Final = 100_000
"""The most that the public endpoint allows a query of several contracts."""

_MAX_FORKS: Final = 8

_events = EventLogger(__name__)


@define
class _Earlier:
    """Events from before the first block. They are stored with the first range."""

    last: BlockRow
    """The block before the first. While it stands, so do they."""
    read_to: int = 0
    events: list[EventRow] = Factory(list)


class Indexer:
    """The one writer of an index. It only reads the chain."""

    def __init__(self, node: Node, scope: IndexScope, store: IndexStore, range_blocks: int) -> None:
        self._source, self._scope, self._store = BulkReader(node), scope, store
        self._reader = RangeReader(self._source, scope)
        self._stride, self._past_stride = Stride(range_blocks), Stride(range_blocks)
        self._earlier: _Earlier | None = None

    @classmethod
    @contextmanager
    def open(
        cls, node: Node, scope: IndexScope, path: Path, *, range_blocks: int = RANGE_BLOCKS
    ) -> Iterator[Self]:
        """Open or make an index, and hold it against other writers."""
        busy = f"Another process is writing {path}. Stop it, or give another --index FILE."
        with lock(Path(f"{path}.lock"), busy=busy):
            yield cls(node, scope, IndexStore(path, scope), range_blocks)

    def sync(
        self,
        *,
        to_block: int | None = None,
        confirmations: int = CONFIRMATIONS,
        stop: threading.Event | None = None,
    ) -> BlockRow | None:
        """Index up to `to_block`, or to `confirmations` under the head. Returns the tip.

        `stop` ends it between two ranges.
        """
        stop, target = stop or threading.Event(), self._target(to_block, confirmations)
        if self._store.tip() is None:
            self._require_contracts()
        forks = 0
        while not stop.is_set():
            try:
                if not (self._advance(target, stop) or self._read_a_past()):
                    break
                forks = 0
            except ForkedError:
                if (forks := forks + 1) == _MAX_FORKS:
                    raise ChainError(
                        f"{self._source.node.name} keeps answering from different forks. "
                        "Try again, with more --confirmations or another endpoint."
                    ) from None
        return self._store.tip()

    def _target(self, to_block: int | None, confirmations: int) -> int:
        head, first = self._source.node.block().number, self._scope.first_block
        if first > (head if to_block is None else to_block):
            raise InputError(f"Block {first}, where the index starts, is after where it would end.")
        if to_block is None:
            return head - confirmations
        if to_block > head:
            raise InputError(f"The chain is at block {head}, and has not reached {to_block}.")
        if (tip := self._store.tip()) and tip.number > to_block:
            raise InputError(
                f"The index is already at block {tip.number}, past {to_block}. "
                "Give another --index FILE."
            )
        return to_block

    def _require_contracts(self) -> None:
        """A mistyped address has no logs, and would give an empty board and no error."""
        node, desk, registry = self._source.node, self._scope.desk, self._scope.registry
        if desk:
            require_desk(Desk(node, desk))
        if registry and not node.code(registry):
            raise InputError(f"There is no contract at {registry}, given as the registry.")

    def _advance(self, target: int, stop: threading.Event) -> bool:
        """Add or undo one range. False if there is nothing to do."""
        tip = self._store.tip()
        first = tip.number + 1 if tip else self._scope.first_block
        earlier = self._read_earlier(stop) if not tip and 0 < first <= target else None
        if earlier and earlier.read_to < first:
            return False
        # The end is read before the old tip and again after the logs, so all are of one fork.
        end = self._source.header(self._stride.end(first, target)) if first <= target else None
        if tip and self._source.header(tip.number) != tip:
            self._undo(tip)
            return True
        if earlier and self._source.header(earlier.last.number) != earlier.last:
            self._earlier = None
            raise ForkedError
        if end is None:
            return False
        try:
            found = self._reader.range(first, end, self._store)
        except TooLargeError as error:
            self._stride.refused(first, end.number, error)
            return True
        except LaggingError:
            # A transaction that a reorganisation dropped has no receipt either.
            self._require_standing(end)
            raise
        self._require_standing(end)
        self._store.add(evolve(found, events=earlier.events + found.events) if earlier else found)
        self._stride.served(len(found.events) + len(found.transfers))
        logs = len(found.events) + len(found.transfers) + len(found.swaps)
        _events.log(logging.INFO, "indexed", first=first, last=end.number, target=target, logs=logs)
        return True

    def _read_earlier(self, stop: threading.Event) -> _Earlier:
        """Read from block 0 up to the first block, or until `stop`. A later call goes on."""
        target = self._scope.first_block - 1
        earlier = self._earlier = self._earlier or _Earlier(self._source.header(target))
        while (first := earlier.read_to) <= target and not stop.is_set():
            end = self._past_stride.end(first, target)
            try:
                events = self._reader.earlier(first, end)
            except TooLargeError as error:
                self._past_stride.refused(first, end, error)
                continue
            earlier.events += events
            earlier.read_to = end + 1
            self._past_stride.served(logs := len(events))
            _events.log(
                logging.INFO, "read_earlier", first=first, last=end, target=target, logs=logs
            )
        return earlier

    def _require_standing(self, block: BlockRow) -> None:
        if self._source.header(block.number) != block:
            raise ForkedError

    def _undo(self, tip: BlockRow) -> None:
        """A block that still stands vouches for all before it, so any depth can be bisected."""
        ancestor, low, high = None, 0, tip.number - 1
        while low <= high:
            middle = (low + high) // 2
            block = self._store.block_at_or_below(middle)
            if block is None or block == ancestor or self._source.header(block.number) == block:
                ancestor, low = block, middle + 1
            else:
                high = block.number - 1
        self._store.rewind(ancestor)
        kept = ancestor.number if ancestor else None
        _events.log(logging.WARNING, "reorganised", tip=tip.number, back_to=kept)

    def _read_a_past(self) -> bool:
        """Add one range of new wallets' earlier transfers. False if there are none to read."""
        first, wallets = self._store.unread_pasts(WALLETS_PER_QUERY)
        if not wallets:
            return False
        target = max(wallets.values()) - 1
        end = self._past_stride.end(first, target)
        try:
            transfers = self._reader.past(wallets, first, end)
        except TooLargeError as error:
            self._past_stride.refused(first, end, error)
            return True
        self._store.add_past(wallets, end, transfers)
        self._past_stride.served(logs := len(transfers))
        _events.log(logging.INFO, "read_past", first=first, last=end, target=target, logs=logs)
        return True
