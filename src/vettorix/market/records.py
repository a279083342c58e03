"""What the sources tell. Names and headlines are unlisted' text, cut to one printable line."""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Final

from attrs import frozen

from vettorix.chain import Address
from vettorix.infra.formats import (
    format_amount,
    format_usd_price,
)
from vettorix.market.measures import Figure, Measure

SPLIT: Final = "split"
STOCK_DIVIDEND: Final = "stock dividend"
CASH_DIVIDEND: Final = "cash dividend"


class Authenticity(StrEnum):
    """Whether a token is the issuer's."""

    LISTED = "listed"
    """On the issuer's roster, or in the network's file."""
    LOOKALIKE = "lookalike"
    """Not on the roster, but with a stock's interface, a listed symbol or the issuer's name."""
    UNCHECKED = "unchecked"
    """It may be a stock, but the roster or the chain cannot be read."""
    OTHER = "other"


@frozen(kw_only=True)
class Asset:
    """A token, as the chain has it."""

    address: Address
    symbol: str
    name: str
    authenticity: Authenticity
    decimals: int | None
    supply: Measure
    """In raw tokens, not shares."""
    multiplier: Measure
    """Shares to a raw token."""
    pending: Figure | None = None
    """A different multiplier that is scheduled."""
    effective_at: int | None = None
    """When `pending` takes effect; with none, when the last update did."""
    paused: bool | None = None

    @property
    def label(self) -> str:
        """The symbol to show, with a warning if it may be a fake: `NVDA (LOOK-ALIKE)`."""
        flags = {Authenticity.LOOKALIKE: " (LOOK-ALIKE)", Authenticity.UNCHECKED: " (unchecked)"}
        return self.symbol + flags.get(self.authenticity, "")


@frozen
class RosterEntry:
    """A token that the issuer calls its own."""

    symbol: str
    name: str
    multiplier: Measure
    pending: Figure | None = None
    effective_at: int | None = None


@frozen(kw_only=True)
class Pool:
    """A pool in which a token is the base. Its price is that of one raw token."""

    id: str
    """An address, or 32 bytes for Uniswap v4."""
    name: str
    price: Figure
    depth: Figure
    """Both sides together."""
    volume: Measure
    change: Measure
    """Both are over 24 hours."""


@frozen(kw_only=True)
class PoolTotals:
    """A provider's totals for a token, from pools that it does not name."""

    price: Measure
    volume: Measure
    liquidity: Measure
    change: Measure


@frozen(kw_only=True)
class ExplorerToken:
    """A token, as an explorer has it."""

    address: Address
    symbol: str
    name: str
    decimals: int | None
    supply: Measure
    holders: Measure
    summary: PoolTotals


class Span(StrEnum):
    """How far back a chart goes."""

    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"

    @property
    def seconds(self) -> int:
        """Its length."""
        return _SPANS[self][0] * 86_400

    @property
    def step(self) -> int:
        """The seconds in one candle."""
        return _SPANS[self][1]

    @property
    def date_format(self) -> str:
        """For `strftime`, to name a candle."""
        return "%d %b %H:%M" if self.step < 86_400 else "%d %b %Y"


_SPANS: Final = {"day": (1, 900), "week": (7, 3_600), "month": (31, 86_400), "year": (365, 86_400)}


@frozen(order=True)
class Candle:
    """The prices of one interval, which starts at `at`."""

    at: int
    open: Decimal
    high: Decimal
    low: Decimal
    close: Decimal


@frozen
class Series:
    """Candles, oldest first. An interval with no trade has none."""

    candles: tuple[Candle, ...]
    source: str
    at: int


@frozen(kw_only=True)
class PoolSwap:
    """A trade in a pool."""

    at: int
    is_buy: bool
    tokens: Decimal
    dollars: Decimal
    price: Decimal
    transaction: str
    source: str


@frozen(kw_only=True)
class Announcement:
    """A corporate action that has been made known off chain."""

    symbol: str
    """Empty if the source's row did not say."""
    kind: str
    """`split`, `stock dividend`, `cash dividend`, or the source's own words, such as `spin off`."""
    day: date | None
    ratio: Decimal | None = None
    """For a split or a stock dividend, the shares after it to one before."""
    dividend: Decimal | None = None
    """Dollars a share."""
    done: bool = False
    source: str
    at: int

    @property
    def description(self) -> str:
        """The kind, with its terms if they are known: `split 1:4` or `stock dividend of 8%`."""
        if self.dividend:
            return f"dividend of {format_usd_price(self.dividend)} a share"
        if not self.ratio:
            return self.kind
        if self.kind == STOCK_DIVIDEND:
            return f"{self.kind} of {format_amount((self.ratio - 1) * 100)}%"
        if self.ratio >= 1:
            return f"{self.kind} {format_amount(self.ratio)}:1"
        return f"{self.kind} 1:{format_amount(1 / self.ratio)}"


@frozen(kw_only=True)
class Headline:
    """A piece of news."""

    title: str
    publisher: str
    url: str | None
    at: int
    source: str


@frozen(kw_only=True)
class Ratings:
    """How many analysts give each advice."""

    month: date
    counts: dict[str, int]
    source: str
    at: int
