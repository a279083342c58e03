"""What a source can be asked. One that cannot answer raises `ProviderError` or `ChainError`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Protocol

from vettorix.chain import Address
from vettorix.market.measures import Measure, Missing
from vettorix.market.records import Announcement, Asset, Pool, PoolSwap, PoolTotals, Series, Span


class PoolSource(Protocol):
    """Knows pools."""

    def pools(
        self, assets: Sequence[Asset], max_age: float
    ) -> Mapping[Address, Sequence[Pool] | Missing]:
        """The pools in which each is the base, as read at most so many seconds ago."""


class TotalsSource(Protocol):
    """Knows tokens' totals."""

    def summaries(self, assets: Sequence[Asset], max_age: float) -> Mapping[Address, PoolTotals]:
        """Those that it has."""


class ShareSource(Protocol):
    """Knows the prices of shares."""

    def share_prices(self, assets: Sequence[Asset], max_age: float) -> Mapping[Address, Measure]:
        """The price of one share, with no multiplier in it."""


class ShareHistory(Protocol):
    """Knows their past."""

    def share_candles(self, asset: Asset, span: Span) -> Series | None:
        """Adjusted for splits."""


class PoolHistory(Protocol):
    """Knows a pool's past."""

    def pool_candles(self, asset: Asset, pool: Pool, span: Span) -> Series | None:
        """In dollars a raw token."""

    def swaps(self, asset: Asset, pool: Pool, count: int) -> Sequence[PoolSwap] | None:
        """The newest, newest first. None if it does not know the pool."""


class ActionCalendar(Protocol):
    """Knows what companies have announced."""

    def announcements(self, today: date) -> Sequence[Announcement]:
        """For any symbol, a stock token's or not."""
