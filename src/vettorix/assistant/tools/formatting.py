"""Writing the market's values for a model: briefly, and in the units that it will repeat."""

from decimal import Context, Decimal
from typing import Any, Final

from vettorix.infra.formats import format_time
from vettorix.market.measures import Measure
from vettorix.market.records import Asset, Authenticity
from vettorix.market.tickers import Ticker

_DIGITS: Final = Context(prec=9)


def number(value: Decimal) -> str:
    """Write a number to nine significant digits."""
    return format(value.normalize(_DIGITS), "f")


def amount(measure: Measure) -> Any:
    """Write a figure, or why it is missing."""
    return number(measure.value) if measure else {"missing": measure.why}


def rate(measure: Measure) -> Any:
    """Write a fraction as a signed percentage, or why it is missing."""
    return f"{measure.value:+.2%}" if measure else amount(measure)


def name(asset: Asset) -> str:
    """Name a token. Anyone can use any symbol, so only a listed token goes by that alone."""
    if asset.authenticity is Authenticity.LISTED:
        return asset.symbol
    return f"{asset.symbol} ({asset.authenticity}, not the issuer's, at {asset.address})"


def prices(ticker: Ticker) -> dict[str, Any]:
    """Write a token's price, its share's price, the premium, and their sources."""
    known = [each for each in (ticker.price, ticker.share_price) if each]
    return {
        "token": name(ticker.asset),
        "tokenPriceUsd": amount(ticker.price),
        "sharePriceUsd": amount(ticker.share_price),
        "premium": rate(ticker.premium),
        "change24h": rate(ticker.change),
        "stale": any(each.stale for each in known),
        "notes": [f"From {each.source}, at {format_time(each.at)}" for each in known],
    }


def depth(ticker: Ticker) -> dict[str, Any]:
    """Write a token's liquidity, volume and market cap."""
    return {
        "liquidityUsd": amount(ticker.liquidity),
        "volume24hUsd": amount(ticker.volume),
        "capUsd": amount(ticker.cap),
    }


def multiplier(asset: Asset) -> dict[str, Any]:
    """Write a token's multiplier, and any change of it that is scheduled."""
    now = {"multiplier": amount(asset.multiplier)}
    if not (asset.pending and asset.effective_at):
        return now
    return now | {"pending": amount(asset.pending), "effectiveAt": format_time(asset.effective_at)}
