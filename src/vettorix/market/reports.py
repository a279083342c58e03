"""What a `Market` answers with. `notes` say why a report may be incomplete."""

from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from statistics import median
from typing import Any, Self

from attrs import frozen

from vettorix.chain import Address
from vettorix.infra.serialization import to_plain
from vettorix.market.history import CorporateAction
from vettorix.market.measures import Figure, Measure, Missing, total
from vettorix.market.records import (
    Announcement,
    Asset,
    Authenticity,
    Headline,
    PoolSwap,
    Ratings,
    Series,
    Span,
)
from vettorix.market.tickers import Ticker, is_unread


@frozen
class Profile:
    """A token with all that is known of it."""

    ticker: Ticker
    holders: Measure


@frozen(kw_only=True)
class PremiumTable:
    """Every listed token's premium."""

    is_open: bool
    """Whether the exchange is."""
    rows: tuple[Ticker, ...]
    """Those that have one, the widest first."""
    withheld: tuple[Ticker, ...]
    mean: Measure
    median_size: Measure
    above: int
    below: int
    volume: Measure
    """Of all listed tokens whose volume is known."""
    notes: tuple[str, ...]
    """Why the ranking is partial. With any, a token that is left out may be wider than `rows`."""

    @classmethod
    def _of(cls, tickers: Sequence[Ticker], is_open: bool, notes: Sequence[str]) -> Self:
        """Rank them, and sum them up."""
        known = [(each.premium, each) for each in tickers if isinstance(each.premium, Figure)]
        known.sort(key=lambda pair: -abs(pair[0].value))
        premiums = [premium for premium, _ in known]
        values = [each.value for each in premiums]
        mean: Measure = Missing("No token has a premium.")
        median_size = mean
        if premiums:
            mean = premiums[0].derive(sum(values, Decimal(0)) / len(values), *premiums)
            median_size = mean.derive(median(map(abs, values)))
        if unread := sum(map(is_unread, tickers)):
            partial = (
                f"The ranking is partial: {unread} of {len(tickers)} tokens could not be read, "
                "and any of them may be wider."
            )
            notes = [partial, *notes]
        return cls(
            is_open=is_open,
            rows=tuple(ticker for _, ticker in known),
            withheld=tuple(each for each in tickers if not each.premium),
            mean=mean,
            median_size=median_size,
            above=sum(value > 0 for value in values),
            below=sum(value < 0 for value in values),
            volume=total([each.volume for each in tickers] or [mean]),
            notes=tuple(notes),
        )


@frozen
class TokenTable:
    """Tokens by volume. `count` is how many matched, of which `rows` are the first."""

    rows: tuple[Profile, ...]
    count: int
    notes: tuple[str, ...]


class Drift(StrEnum):
    """How a token's balance stands to its shares, the most urgent first."""

    SCHEDULED = "scheduled"
    DRIFTED = "drifted"
    CLEAR = "clear"
    UNKNOWN = "unknown"


@frozen
class RadarRow:
    """A token on the radar."""

    asset: Asset
    drift: Drift
    error: Measure
    """The multiplier less 1: the part by which the shares exceed `balanceOf`."""

    @classmethod
    def _of(cls, asset: Asset) -> Self:
        """Judge a token."""
        if not (multiplier := asset.multiplier):
            return cls(asset, Drift.UNKNOWN, multiplier)
        error = multiplier.derive(multiplier.value - 1)
        settled = Drift.DRIFTED if error.value else Drift.CLEAR
        return cls(asset, Drift.SCHEDULED if asset.pending else settled, error)


@frozen
class Radar:
    """The issuer's tokens by drift and then by its size, and after them any look-alikes."""

    rows: tuple[RadarRow, ...]
    notes: tuple[str, ...]

    @classmethod
    def _of(cls, assets: Sequence[Asset], notes: Sequence[str]) -> Self:
        """Judge them, and rank them."""
        return cls(tuple(sorted(map(RadarRow._of, assets), key=_urgency)), tuple(notes))


def _urgency(row: RadarRow) -> tuple[bool, int, Decimal, str]:
    asset, size = row.asset, abs(row.error.value) if row.error else Decimal(0)
    if asset.pending and asset.multiplier:
        size = abs(asset.pending.value / asset.multiplier.value - 1)
    return (
        asset.authenticity is not Authenticity.LISTED,
        list(Drift).index(row.drift),
        -size,
        asset.symbol,
    )


@frozen
class History:
    """The newest of `count` actions."""

    actions: tuple[CorporateAction, ...]
    count: int
    notes: tuple[str, ...]


@frozen
class AgendaRow:
    """An announcement, beside the token that it is about."""

    asset: Asset
    announcement: Announcement
    multiplier_after: Measure
    """For a split. It leaves a raw token's price alone, and so costs a pool nothing."""


@frozen
class Agenda:
    """Corporate actions of stock tokens that are announced and still to come."""

    splits: tuple[AgendaRow, ...]
    """With dividends in stock, which change the count of shares in the same way."""
    dividends: tuple[AgendaRow, ...]
    """Those in cash."""
    notes: tuple[str, ...]
    others: tuple[AgendaRow, ...] = ()
    """Every other kind, such as a merger, and any action whose terms cannot be read."""


@frozen(kw_only=True)
class TokenHolding:
    """What `balanceOf` says, beside what it stands for."""

    asset: Asset
    balance: Measure
    shares: Measure
    value: Measure


@frozen(kw_only=True)
class Exposure:
    """An address's stock tokens."""

    holder: Address
    holdings: tuple[TokenHolding, ...]
    usdg: Measure
    stocks_value: Measure
    """Missing with no roster, or if a listed holding has no value. A look-alike adds nothing."""
    notes: tuple[str, ...]


@frozen(kw_only=True)
class Chart:
    """A pool's candles, of a raw token, and the exchange's, of a share."""

    asset: Asset
    span: Span
    pool: Series | Missing
    share: Series | Missing


@frozen
class Flow:
    """The newest swaps in a token's deepest pool."""

    ticker: Ticker
    swaps: tuple[PoolSwap, ...] | Missing


@frozen
class News:
    """A company's headlines of the last week."""

    asset: Asset
    headlines: tuple[Headline, ...]


@frozen
class Advice:
    """What analysts say of a company."""

    asset: Asset
    ratings: Ratings | Missing


def to_json(value: object) -> Any:
    """x"""
    return to_plain(value)
