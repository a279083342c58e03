"""Filling an index from the chain. It survives kills, nodes' limits and reorganisations."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Final, Self, TypeVar

from attrs import Factory, define, evolve
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from vettorix.chain import Desk, Node
from vettorix.chain.contracts.desk import require_desk
from vettorix.chain.events.reader import CONFIRMATIONS
from vettorix.chain.rpc.size_limit import SizeLimit
from vettorix.errors import ChainError, InputError, LaggingError, TooLargeError
from vettorix.infra import Network
from vettorix.infra.events import EventLogger
from vettorix.infra.lock import lock
from vettorix.scoreboard.index.bulk_reader import MAX_LOGS, WALLETS_PER_QUERY, BulkReader
from vettorix.scoreboard.index.range_reader import ForkedError, RangeReader
from vettorix.scoreboard.index.rows import BlockRow, EventRow
from vettorix.scoreboard.index.scope import IndexScope
from vettorix.scoreboard.index.store import IndexStore

T = TypeVar("T")

RANGE_BLOCKS: Final = 100_000
"""The most that the public endpoint allows a query of several contracts."""

_MAX_FORKS: Final = 8

_events = EventLogger(__name__)


def default_confirmations(network: Network) -> int:
    """Return how many blocks under the head to stay on a `network`. A sandbox needs none."""
    return 0 if network.sandbox else CONFIRMATIONS


@define
class _EarlierEvents:
    """Events from before the first block. They are stored with the first range."""

    last: BlockRow
    """The block before the first. If it is reorganised away, they are read again."""
    read_to: int = 0
    events: list[EventRow] = Factory(list)


class Indexer:
    """The one writer of an index. It only reads the chain."""

    def __init__(
        self, source: BulkReader, scope: IndexScope, store: IndexStore, range_blocks: int
    ) -> None:
        self._source, self._scope, self._store = source, scope, store
        self._reader = RangeReader(self._source, scope)
        self._range_blocks = range_blocks
        # New blocks and past ones are asked for different logs, so each kind has its own limit.
        self._limit, self._past_limit = SizeLimit(), SizeLimit()
        self._earlier: _EarlierEvents | None = None

    @classmethod
    @contextmanager
    def open(
        cls,
        node: Node,
        scope: IndexScope,
        path: Path,
        *,
        range_blocks: int = RANGE_BLOCKS,
        source: BulkReader | None = None,
    ) -> Iterator[Self]:
        """Open or make an index, and lock out other writers for a `with` block.

        Args:
            node: The chain, over JSON-RPC.
            scope: What the index covers.
            path: Its file.
            range_blocks: The most blocks to read and commit at once.
            source: What reads the node, if it does not speak JSON-RPC.

        Raises:
            BusyError: Another process is writing it.
            InputError: It was made with another scope.
            StorageError: The file is not an index, or cannot be written.
        """
        busy = f"Another process is writing {path}. Stop it, or give another --index FILE."
        with lock(Path(f"{path}.lock"), busy=busy):
            yield cls(source or BulkReader(node), scope, IndexStore(path, scope), range_blocks)

    def sync(
        self,
        *,
        to_block: int | None = None,
        confirmations: int = CONFIRMATIONS,
        stop: threading.Event | None = None,
    ) -> BlockRow | None:
        """Bring the index up to date, and return its last block, or None if it has none.

        Args:
            to_block: Stop exactly there.
            confirmations: Without `to_block`, stop this many blocks under the head.
            stop: Once it is set, the sync ends after the range under way.

        Raises:
            InputError: `to_block` is out of reach, or the Desk or the registry does not exist.
            ChainError: The node fails. What was committed is kept for the next call.
        """
        stop, target = stop or threading.Event(), self._target(to_block, confirmations)
        if self._store.tip() is None:
            self._require_contracts()
        with_retries = Retrying(
            retry=retry_if_exception_type(ForkedError),
            stop=stop_after_attempt(_MAX_FORKS),
            reraise=True,
        )
        try:
            while with_retries(self._step, target, stop):
                pass
        except ForkedError:
            raise ChainError(
                f"{self._source.node.name} keeps answering from different forks of the chain. "
                "Try again, with more --confirmations or another endpoint."
            ) from None
        return self._store.tip()

    def _step(self, target: int, stop: threading.Event) -> bool:
        """Do one range's work. False if there is none left, or `stop` is set."""
        return not stop.is_set() and (self._advance(target, stop) or self._backfill_wallets())

    def _target(self, to_block: int | None, confirmations: int) -> int:
        head, first = self._source.node.block().number, self._scope.first_block
        if first > (head if to_block is None else to_block):
            raise InputError(
                f"The index would start at block {first}, which is after its last block. Give a "
                "lower --from-block."
            )
        if to_block is None:
            return head - confirmations
        if to_block > head:
            raise InputError(
                f"The chain is at block {head}, and has not reached {to_block}. "
                "Give a lower --to-block."
            )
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
            raise InputError(
                f"There is no contract at {registry}, "
                "which the network names as its identityRegistry. Check that address."
            )

    def _advance(self, target: int, stop: threading.Event) -> bool:
        """Add or undo one range. False if there is nothing to do."""
        tip = self._store.tip()
        first = tip.number + 1 if tip else self._scope.first_block
        earlier = self._read_earlier(stop) if not tip and 0 < first <= target else None
        if earlier and earlier.read_to < first:
            return False
        # The end is read before the old tip and again after the logs, so all are of one fork.
        end = None
        if first <= target:
            end = self._source.header(self._range_end(self._limit, first, target))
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
            _narrow(self._limit, first, end.number, error)
            return True
        except LaggingError:
            # A transaction that a reorganisation dropped has no receipt either.
            self._require_canonical(end)
            raise
        self._require_canonical(end)
        self._store.add(evolve(found, events=earlier.events + found.events) if earlier else found)
        _widen(self._limit, first, end.number, len(found.events) + len(found.transfers))
        logs = len(found.events) + len(found.transfers) + len(found.swaps)
        _events.log(logging.INFO, "indexed", first=first, last=end.number, target=target, logs=logs)
        return True

    def _read_earlier(self, stop: threading.Event) -> _EarlierEvents:
        """Read from block 0 up to the first block, or until `stop`. A later call goes on."""
        target = self._scope.first_block - 1
        earlier = self._earlier = self._earlier or _EarlierEvents(self._source.header(target))
        while (first := earlier.read_to) <= target and not stop.is_set():
            if found := self._read_past("read_earlier", first, target, self._reader.earlier):
                end, events = found
                earlier.events += events
                earlier.read_to = end + 1
        return earlier

    def _require_canonical(self, block: BlockRow) -> None:
        if self._source.header(block.number) != block:
            raise ForkedError

    def _undo(self, tip: BlockRow) -> None:
        """Rewind to the last stored block that is still on the chain, found by bisection."""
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

    def _backfill_wallets(self) -> bool:
        """Add one range of new wallets' earlier transfers. False if there are none to read."""
        first, wallets = self._store.unread_pasts(WALLETS_PER_QUERY)
        if not wallets:
            return False
        read = partial(self._reader.past, wallets)
        if found := self._read_past("read_past", first, max(wallets.values()) - 1, read):
            self._store.add_past(wallets, *found)
        return True

    def _read_past(
        self, event: str, first: int, target: int, read: Callable[[int, int], list[T]]
    ) -> tuple[int, list[T]] | None:
        """Read one range from `first`, and give its end and rows. None if it must be narrower."""
        end = self._range_end(self._past_limit, first, target)
        try:
            rows = read(first, end)
        except TooLargeError as error:
            _narrow(self._past_limit, first, end, error)
            return None
        _widen(self._past_limit, first, end, len(rows))
        _events.log(logging.INFO, event, first=first, last=end, target=target, logs=len(rows))
        return end, rows

    def _range_end(self, limit: SizeLimit, first: int, target: int) -> int:
        return first + limit.cut(min(target - first + 1, self._range_blocks)) - 1


def _narrow(limit: SizeLimit, first: int, end: int, error: TooLargeError) -> None:
    """Learn that a range was too large, or raise if it was a single block."""
    if first == end:
        raise error
    limit.shrink(end - first + 1, error)


def _widen(limit: SizeLimit, first: int, end: int, logs: int) -> None:
    """Count a range towards a try at twice the size, if twice its logs would fit."""
    if 2 * logs <= MAX_LOGS:
        limit.served(end - first + 1)
