"""Uniswap v3's USDG pools, read from the chain. USDG is taken as a dollar."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice, takewhile
from typing import Any, Final

from vettorix.chain import Address, Log
from vettorix.chain.abi.address import ZERO_ADDRESS, to_address
from vettorix.chain.abi.contract import Call
from vettorix.chain.bindings import pool as events
from vettorix.chain.bindings.pool import PoolContract
from vettorix.chain.bindings.pool_factory import PoolFactoryContract
from vettorix.chain.bindings.token import TokenContract
from vettorix.chain.contracts.pools import FEE_TIERS
from vettorix.market.measures import Figure, Measure, Missing
from vettorix.market.pricing import MIN_DEPTH, from_units
from vettorix.market.providers.chain_reader import ChainReader
from vettorix.market.providers.feeds import FeedPrices, to_series
from vettorix.market.records import Asset, Pool, PoolSwap, Series, Span
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.units import CASH_DECIMALS

# Five minutes. A busy pool has thousands of swaps an hour, so the past is left to indexers.
_RECENT_BLOCKS: Final = 3_000
_POOL_SECONDS, _SWAPS_SECONDS = 600, 10


class Uniswap:
    """A `PoolSource` and a `PoolHistory`. Only on a sandbox does it read volume and candles."""

    def __init__(self, chain: ChainReader, feeds: FeedPrices) -> None:
        self._chain, self._node, self._feeds = chain, chain.node, feeds
        self._usdg = to_address(chain.network.usdg)
        self._is_sandbox = chain.network.sandbox is not None

    def pools(self, assets: Sequence[Asset], max_age: float) -> dict[Address, Sequence[Pool]]:
        """Return each asset's USDG pools, but no shallow one: deeper ones may be elsewhere."""
        assets = [each for each in assets if each.decimals is not None]
        key = tuple(sorted(each.address for each in assets))
        places = self._chain.recent(("places", *key), _POOL_SECONDS, lambda: self._find(key))
        calls = [self._calls(token, pool) for token, pool, _ in places]
        rows, now = self._chain.recent(
            ("pools", *places), max_age, lambda: self._chain.rows(calls), lambda found: found[0]
        )
        by_address = {each.address: each for each in assets}
        found: dict[Address, list[Pool]] = {token: [] for token in by_address}
        for (token, address, fee), (slot, liquidity, held, cash) in zip(places, rows, strict=True):
            if not (slot and slot[0] and liquidity and held and cash):
                continue
            asset = by_address[token]
            price = self._price(asset, slot[0])
            depth = from_units(cash, CASH_DECIMALS) + from_units(held, asset.decimals or 0) * price
            if depth >= MIN_DEPTH or self._is_sandbox:
                pool = Pool(
                    id=address.lower(),
                    name=f"uniswap v3 {fee / 10_000:g}% against USDG",
                    price=Figure(price, self._chain.name, now),
                    depth=Figure(depth, self._chain.name, now),
                    volume=self._volume(asset, address, now),
                    change=Missing("A day's change is not read from the chain."),
                )
                found[token].append(pool)
        return dict(found)

    def pool_candles(self, asset: Asset, pool: Pool, span: Span) -> Series | None:
        """Return candles on a sandbox: of the pool's swaps, or of a stand-in pool's feed."""
        if not self._is_sandbox:
            return None
        if self._chain.network.has_stand_in_pools:
            return self._feeds.candles(asset, span, Decimal(1))
        now = self._chain.ask(self._node.block).timestamp
        swaps = takewhile(lambda each: each.at > now - span.seconds, self._swaps(asset, pool.id))
        prices = [(each.at, each.price) for each in swaps][::-1]
        return to_series(prices, span, self._chain.name, now)

    def swaps(self, asset: Asset, pool: Pool, count: int) -> Sequence[PoolSwap] | None:
        """Return the newest swaps, or None if the pool is not one of the factory's."""
        if pool.id not in (
            each.id for each in self.pools([asset], _POOL_SECONDS).get(asset.address, ())
        ):
            return None
        return list(islice(self._swaps(asset, pool.id), count))

    def _find(self, tokens: Sequence[Address]) -> list[tuple[Address, Address, int]]:
        factory = PoolFactoryContract(self._node, self._chain.network.uniswap_v3_factory)
        asked = [(token, fee) for token in tokens for fee in FEE_TIERS]
        rows, _ = self._chain.rows([[factory.get_pool(t, self._usdg, fee)] for t, fee in asked])
        pools = zip(asked, (row[0] or ZERO_ADDRESS for row in rows), strict=True)
        return [(token, pool, fee) for (token, fee), pool in pools if pool != ZERO_ADDRESS]

    def _calls(self, token: Address, address: Address) -> list[Call[Any]]:
        pool = PoolContract(self._node, address)
        held = (TokenContract(self._node, each).balance_of(pool) for each in (token, self._usdg))
        return [pool.slot0(), pool.liquidity(), *held]

    def _is_first(self, asset: Asset) -> bool:
        return int(asset.address, 16) < int(self._usdg, 16)

    def _price(self, asset: Asset, root: int) -> Decimal:
        top, bottom = (root**2, 1 << 192) if self._is_first(asset) else (1 << 192, root**2)
        price = Decimal(top * 10 ** (asset.decimals or 0)) / (bottom * 10**CASH_DECIMALS)
        # The root is itself rounded, so further digits would be noise.
        return Decimal(f"{price:.12g}")

    def _volume(self, asset: Asset, pool: str, now: int) -> Measure:
        if not self._is_sandbox:
            return Missing("A day's volume is not read from the chain.")
        swaps = takewhile(lambda each: each.at > now - Span.DAY.seconds, self._swaps(asset, pool))
        return Figure(sum((each.dollars for each in swaps), Decimal(0)), self._chain.name, now)

    def _swaps(self, asset: Asset, pool: str) -> Iterator[PoolSwap]:
        """Newest first. The time of each costs a request, so take only what is needed."""
        for log in reversed(self._logs(to_address(pool))):
            event = events.Swap.from_log(log)
            if event and event.amount0 and event.amount1:
                amounts = event.amount0, event.amount1
                held, cash = amounts if self._is_first(asset) else amounts[::-1]
                tokens = from_units(abs(held), asset.decimals or 0)
                dollars = from_units(abs(cash), CASH_DECIMALS)
                yield PoolSwap(
                    at=self._chain.time_of(log),
                    is_buy=held < 0,
                    tokens=tokens,
                    dollars=dollars,
                    price=self._price(asset, event.sqrt_price_x96),
                    transaction=to_hex(log.transaction_hash),
                    source=self._chain.name,
                )

    def _logs(self, pool: Address) -> Sequence[Log]:
        # One query serves all of a sandbox's pools.
        emitter = None if self._is_sandbox else pool

        def read() -> Sequence[Log]:
            first = 0 if self._is_sandbox else max(self._node.block().number - _RECENT_BLOCKS, 0)
            return self._node.logs(emitter, events.Swap.topics(), first)

        logs = self._chain.recent_logs(
            ("swaps", emitter), _SWAPS_SECONDS, read, lambda found: found or self._is_sandbox
        )
        return [each for each in logs if each.address == pool]
