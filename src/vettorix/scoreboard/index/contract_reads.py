"""What the index gets from calls and not from logs: feeds' rounds, and Uniswap's pools."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from vettorix.chain import Node
from vettorix.chain.abi.address import ZERO_ADDRESS
from vettorix.chain.abi.contract import Call
from vettorix.chain.bindings.feed import FeedContract
from vettorix.chain.bindings.pool_factory import PoolFactoryContract
from vettorix.chain.contracts.multicall import batch_size, read_after, results_of
from vettorix.chain.contracts.pools import FEE_TIERS
from vettorix.protocol.tape import Round, round_id
from vettorix.rounds.archive import Archive
from vettorix.scoreboard.index.bulk_reader import BulkReader
from vettorix.scoreboard.index.rows import RoundRow
from vettorix.scoreboard.index.scope import IndexScope

T = TypeVar("T")
_Phase: TypeAlias = tuple[str, int]


class RoundReader:
    """Reads every round of the scope's feeds, nights included, through the local archive."""

    def __init__(self, source: BulkReader, scope: IndexScope) -> None:
        self._node = node = source.node
        self._feeds = {feed: FeedContract(node, feed) for feed in scope.feeds}
        self._archive = Archive.of(scope.chain_id)
        self._archived = {
            (feed, each.id): each
            for feed in self._feeds
            for each in (self._archive.rounds(feed) if self._archive else source.known_rounds(feed))
        }

    def read(self, held: Mapping[_Phase, int], before: int) -> list[RoundRow]:
        """The rounds after those `held` that were published before a time.

        Blocks share timestamps, so one of that very second may belong to a later block.
        """
        counts = _read(self._node, [each.phase_id() for each in self._feeds.values()], before)
        open_ = {
            (feed, phase): held.get((feed, phase), 0)
            for feed, count in zip(self._feeds, counts, strict=True)
            for phase in range(1, count + 1)
        }
        found: dict[str, list[Round]] = {}
        step = 1
        while open_:
            wanted = [
                (feed, round_id(phase, last + ahead))
                for (feed, phase), last in open_.items()
                for ahead in range(1, step + 1)
            ]
            for feed, each in self._rounds(wanted, before):
                if (feed, each.phase) in open_ and 0 < each.updated_at < before:
                    open_[feed, each.phase] = each.number
                    found.setdefault(feed, []).append(each)
                else:
                    open_.pop((feed, each.phase), None)
            step = min(4 * step, batch_size(self._node))
        for feed, rounds in found.items():
            if self._archive:
                self._archive.store(feed, rounds, [], before)
        return [
            RoundRow(feed, each.phase, each.number, str(each.answer), each.updated_at)
            for feed, rounds in found.items()
            for each in rounds
        ]

    def _rounds(self, wanted: Sequence[tuple[str, int]], after: int) -> list[tuple[str, Round]]:
        asked = [each for each in wanted if each not in self._archived]
        calls = [self._feeds[feed].get_round_data(id_) for feed, id_ in asked]
        fresh = {
            (feed, id_): Round(id_, answer, at)
            for (feed, id_), (_, answer, _, at, _) in zip(
                asked, _read(self._node, calls, after), strict=True
            )
        }
        return [(each[0], fresh.get(each) or self._archived[each]) for each in wanted]


class PoolFinder:
    """Finds Uniswap's pools. Anyone can emit a `Swap`, so only the factory's pools count."""

    def __init__(self, node: Node, scope: IndexScope) -> None:
        self._node, self._cash = node, scope.cash
        self._factory = PoolFactoryContract(node, scope.uniswap)
        self.pairs: dict[str, tuple[str, str]] = {}
        """The stock and the cash of each pool that has been found."""

    def look_up(self, stocks: Iterable[str], after: int) -> None:
        """Find these stocks' pools, as they are at the time `after` or later."""
        keys = [(stock, cash, fee) for stock in stocks for cash in self._cash for fee in FEE_TIERS]
        pools = _read(self._node, [self._factory.get_pool(*key) for key in keys], after)
        for pool, (stock, cash, _) in zip(pools, keys, strict=True):
            if pool != ZERO_ADDRESS:
                self.pairs[pool.lower()] = stock, cash


def _read(node: Node, calls: Sequence[Call[T]], after: int) -> list[T]:
    return results_of(partial(read_after, after=after), node, calls)
