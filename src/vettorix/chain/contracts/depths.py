"""Reading how deep Uniswap v3 pools are, from the liquidity at each tick near their prices."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, TypeVar

from attrs import frozen

from vettorix.chain.abi.address import AddressLike
from vettorix.chain.abi.contract import Call
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.bindings.pool import PoolContract
from vettorix.chain.bindings.pool_factory import PoolFactoryContract
from vettorix.chain.bindings.pool_ticks import PoolTicksContract
from vettorix.chain.contracts.desk_reader import DeskReader
from vettorix.chain.contracts.listing import Listing
from vettorix.chain.contracts.multicall import read_all, results_of, try_all
from vettorix.chain.contracts.pools import is_token0
from vettorix.chain.node import Node
from vettorix.infra.network import Stock
from vettorix.protocol.depth import ROOT_ONE, Band, Depth, to_bands
from vettorix.protocol.twap import root_at

_K = TypeVar("_K")
_T = TypeVar("_T")

# About 5% each way. Past it, the last liquidity is taken to go on.
_REACH_TICKS: Final = 500
_WORD_BITS: Final = 256
_EMPTY: Final = Depth((), (), "pool")


@frozen
class _PoolState:
    contract: PoolTicksContract
    stock_is_0: bool
    root: int
    tick: int
    liquidity: int
    spacing: int

    def words(self) -> range:
        """The words of its bitmap that are within reach."""
        width = self.spacing * _WORD_BITS
        return range((self.tick - _REACH_TICKS) // width, (self.tick + _REACH_TICKS) // width + 1)

    def marked(self, word: int, bits: int) -> list[int]:
        """The ticks within reach that a word of its bitmap marks."""
        places = (word * _WORD_BITS + bit for bit in range(_WORD_BITS) if bits >> bit & 1)
        ticks = (place * self.spacing for place in places)
        return [tick for tick in ticks if abs(tick - self.tick) <= _REACH_TICKS]

    def depth(self, changes: Mapping[int, int]) -> Depth:
        """`changes` is the liquidity that each tick adds as the price rises past it."""
        ticks = sorted(changes)
        rising = self._bands((t, changes[t]) for t in ticks if t > self.tick)
        falling = self._bands((t, -changes[t]) for t in reversed(ticks) if t <= self.tick)
        return Depth(rising, falling, "pool") if self.stock_is_0 else Depth(falling, rising, "pool")

    def _bands(self, changes: Iterable[tuple[int, int]]) -> tuple[Band, ...]:
        steps = [(ROOT_ONE, self.liquidity)]
        for tick, change in changes:
            low, high = sorted((self.root, root_at(tick)))
            steps.append((high * ROOT_ONE // low, steps[-1][1] + change))
        top, bottom = (self.root, 1 << 96) if self.stock_is_0 else (1 << 96, self.root)
        # A position that is withdrawn between two requests can take a sum under zero.
        return to_bands((start, max(liquidity, 0) * top // bottom) for start, liquidity in steps)


def read_depths(
    node: Node, factory: AddressLike, usdg: str, stocks: Mapping[str, Stock | Listing]
) -> dict[str, Depth]:
    """The depth of each stock's USDG pool. With Multicall3, all of them take four requests.

    A pool that does not exist, or has no price, is empty.
    """
    finder = PoolFactoryContract(node, factory)
    pools = _read(node, {s: finder.get_pool(e.token, usdg, e.fee) for s, e in stocks.items()})
    states = _read_states(node, pools, {s: is_token0(e.token, usdg) for s, e in stocks.items()})
    words = _read(
        node, {(s, w): e.contract.tick_bitmap(w) for s, e in states.items() for w in e.words()}
    )
    marked = [
        (s, tick) for (s, word), bits in words.items() for tick in states[s].marked(word, bits)
    ]
    changes: dict[str, dict[int, int]] = {symbol: {} for symbol in states}
    ticks = _read(node, {(s, tick): states[s].contract.ticks(tick) for s, tick in marked})
    for (symbol, tick), (_, net, *_) in ticks.items():
        changes[symbol][tick] = net
    return {s: states[s].depth(changes[s]) if s in states else _EMPTY for s in stocks}


def read_listed_depths(desk: DeskReader, listings: Sequence[Listing]) -> dict[str, Depth]:
    """The depths of the pools in which a Desk's vaults would trade `listings`."""
    factory = WritFactoryContract(desk.node, desk.factory()).v3_factory().call()
    return read_depths(desk.node, factory, desk.usdg.address, {e.symbol: e for e in listings})


def _read(node: Node, calls: Mapping[_K, Call[_T]]) -> dict[_K, _T]:
    results = results_of(read_all, node, list(calls.values()))
    return dict(zip(calls, results, strict=True))


def _read_states(
    node: Node, pools: Mapping[str, AddressLike], stock_is_0: Mapping[str, bool]
) -> dict[str, _PoolState]:
    calls: list[Call[Any]] = []
    for address in pools.values():
        pool = PoolContract(node, address)
        calls += pool.slot0(), pool.liquidity(), PoolTicksContract(node, address).tick_spacing()
    results, states = iter(results_of(try_all, node, calls)), {}
    for symbol, address in pools.items():
        slot, liquidity, spacing = next(results), next(results), next(results)
        if slot and slot[0] and liquidity is not None and spacing:
            contract, (root, tick, *_) = PoolTicksContract(node, address), slot
            states[symbol] = _PoolState(
                contract, stock_is_0[symbol], root, tick, liquidity, spacing
            )
    return states
