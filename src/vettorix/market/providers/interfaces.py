"""What a source of figures can be asked.

One that cannot answer raises `ProviderError` or `ChainError`. Each `max_age` is the oldest cached
answer to use, in seconds.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Protocol

from vettorix.chain import Address
from vettorix.market.measures import Measure, Missing
from vettorix.market.records import Announcement, Asset, Pool, PoolSwap, PoolTotals, Series, Span


class PoolSource(Protocol):
    """A source of liquidity pools."""

    def pools(
        self, assets: Sequence[Asset], max_age: float
    ) -> Mapping[Address, Sequence[Pool] | Missing]:
        """Return the pools in which each asset is the base token."""


class TotalsSource(Protocol):
    """A source of tokens' totals over all of their pools."""

    def summaries(self, assets: Sequence[Asset], max_age: float) -> Mapping[Address, PoolTotals]:
        """Return the totals of those assets that it knows."""


class ShareSource(Protocol):
    """A source of share prices."""

    def share_prices(self, assets: Sequence[Asset], max_age: float) -> Mapping[Address, Measure]:
        """Return the price of one share of each asset, with no multiplier in it."""


class ShareHistory(Protocol):
    """A source of past share prices."""

    def share_candles(self, asset: Asset, span: Span) -> Series | None:
        """Return one share's candles, adjusted for splits, or None if it has none."""


class PoolHistory(Protocol):
    """A source of a pool's past prices and swaps."""

    def pool_candles(self, asset: Asset, pool: Pool, span: Span) -> Series | None:
        """Return candles in dollars for one token, or None if it has none."""

    def swaps(self, asset: Asset, pool: Pool, count: int) -> Sequence[PoolSwap] | None:
        """Return up to `count` swaps, newest first, or None if it does not know the pool."""


class ActionCalendar(Protocol):
    """A source of announced corporate actions."""

    def announcements(self, today: date) -> Sequence[Announcement]:
        """Return the actions of any company, whether or not it has a token."""
