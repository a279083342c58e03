"""Chainlink's feeds in place of an exchange, where no provider knows the shares."""

import threading
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Final

from vettorix.chain import Address, Feeds
from vettorix.chain.bindings.feed import FeedContract
from vettorix.market.measures import Figure, Measure, Missing
from vettorix.market.pricing import from_units
from vettorix.market.providers.chain_reader import ChainReader
from vettorix.market.records import Asset, Candle, Series, Span
from vettorix.protocol.units import PRICE_DECIMALS

# Rounds are read one by one, and a busy feed has thousands in a month.
_LONGEST: Final = Span.WEEK.seconds
_HISTORY_SECONDS: Final = 60


class FeedPrices:
    """A `ShareSource` and a `ShareHistory`. A feed prices a token, and not a share."""

    def __init__(self, chain: ChainReader) -> None:
        self._chain, self._addresses = chain, chain.network.feeds
        self._name = chain.name if chain.network.sandbox else "Chainlink"
        self._feeds, self._lock = Feeds(chain.node, self._addresses), threading.Lock()

    def share_prices(self, assets: Sequence[Asset], max_age: float) -> dict[Address, Measure]:
        """Return each feed's latest answer over its multiplier, dated by the block."""
        symbols = tuple(each.symbol for each in assets if each.symbol in self._addresses)
        answers, now = self._chain.recent(
            ("feeds", *symbols), max_age, lambda: self._latest(symbols), lambda found: found[0]
        )
        return {
            each.address: Figure(answers[each.symbol] / each.multiplier.value, self._name, now)
            if each.multiplier and each.symbol in answers
            else Missing("No feed gives the share's price.")
            for each in assets
        }

    def share_candles(self, asset: Asset, span: Span) -> Series | None:
        """Return candles over today's multiplier, like a split-adjusted history."""
        return self.candles(asset, span, asset.multiplier.value) if asset.multiplier else None

    def candles(self, asset: Asset, span: Span, divisor: Decimal) -> Series | None:
        """Return candles of the feed's answers over `divisor`, for a week at most."""
        if asset.symbol not in self._addresses:
            return None

        def read() -> tuple[list[tuple[int, int]], int]:
            now = self._chain.node.block().timestamp
            with self._lock:
                rounds = self._feeds.since([asset.symbol], now - min(span.seconds, _LONGEST))
            return [(r.updated_at, r.answer) for r in rounds[asset.symbol] if r.answer > 0], now

        key = "rounds", asset.symbol, span
        rounds, now = self._chain.recent(key, _HISTORY_SECONDS, read, lambda found: found[0])
        prices = ((at, from_units(answer, PRICE_DECIMALS) / divisor) for at, answer in rounds)
        return to_series(prices, span, self._name, now)

    def _latest(self, symbols: Sequence[str]) -> tuple[dict[str, Decimal], int]:
        feeds = (FeedContract(self._chain.node, self._addresses[each]) for each in symbols)
        rows, now = self._chain.rows([[feed.latest_round_data()] for feed in feeds])
        answers = {s: row[0][1] for s, row in zip(symbols, rows, strict=True) if row[0]}
        return {s: from_units(n, PRICE_DECIMALS) for s, n in answers.items() if n > 0}, now


def to_series(
    prices: Iterable[tuple[int, Decimal]], span: Span, source: str, at: int
) -> Series | None:
    """Group `prices`, oldest first, into candles. Each opens at the last one's close."""
    candles: list[Candle] = []
    for start, group in groupby(prices, lambda each: each[0] // span.step * span.step):
        values = [*(each.close for each in candles[-1:]), *(price for _, price in group)]
        candles.append(Candle(start, values[0], max(values), min(values), values[-1]))
    return Series(tuple(candles), source, at) if candles else None
