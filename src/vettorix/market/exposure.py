"""An address's `balanceOf` beside its shares and their value."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from vettorix import erc8056
from vettorix.chain import Address
from vettorix.chain.abi.address import to_address
from vettorix.market.catalogue import KnownTokens
from vettorix.market.measures import Figure, Measure, Missing, all_missing, total
from vettorix.market.pricing import EXACT, from_units
from vettorix.market.providers.sources import Sources
from vettorix.market.records import Asset, Authenticity
from vettorix.market.reports import Exposure, TokenHolding
from vettorix.market.tickers import Ticker, consistent_share_price, product, trusted_price
from vettorix.protocol.units import CASH_DECIMALS

_UNREAD = Missing("The token did not give the balance.")


def read_exposure(
    sources: Sources,
    holder: Address,
    known: KnownTokens,
    prices: Callable[[Sequence[Asset]], Sequence[Ticker]],
) -> Exposure:
    """Read a `holder`'s balances of the `known` stock tokens, and value them with `prices`.

    A listed token whose balance cannot be read gets a row that says so, and is not left out.
    """
    chain, assets = sources.chain, known.stocks
    tokens = [to_address(chain.network.usdg), *(each.address for each in assets)]
    ((cash, *units),), now = sources.tokens.balances([holder], tokens)
    held = [
        (asset, raw)
        for asset, raw in zip(assets, units, strict=True)
        if raw or (raw is None and asset.authenticity is Authenticity.LISTED)
    ]
    listed = [asset for asset, _ in held if asset.authenticity is Authenticity.LISTED]
    tickers = {each.asset.address: each for each in prices(listed)}
    holdings = []
    for asset, raw in held:
        balance: Measure = _UNREAD
        if raw is not None and asset.decimals is not None:
            balance = Figure(from_units(raw, asset.decimals), chain.name, now)
        shares = _shares(asset, balance)
        value = _value(tickers.get(asset.address), balance, shares)
        holdings.append(TokenHolding(asset=asset, balance=balance, shares=shares, value=value))
    holdings.sort(key=lambda each: -each.value.value if each.value else Decimal(1))
    return Exposure(
        holder=holder,
        holdings=tuple(holdings),
        usdg=_UNREAD if cash is None else Figure(from_units(cash, CASH_DECIMALS), chain.name, now),
        stocks_value=_worth(holdings, known, Figure(Decimal(0), chain.name, now)),
        notes=known.notes,
    )


def _worth(holdings: Sequence[TokenHolding], known: KnownTokens, zero: Figure) -> Measure:
    if known.roster.fault is not None:
        return Missing("Without the issuer's roster, it may hold stocks that are not here.")
    values = [
        each.value for each in holdings if each.asset.authenticity is not Authenticity.LOOKALIKE
    ]
    return total([zero, *values]) if all(values) else Missing("Not every holding has a value.")


def _shares(asset: Asset, balance: Measure) -> Measure:
    """Convert a balance to shares, rounded down to a raw unit as `balanceOfUI` does."""
    if not (balance and asset.multiplier):
        return balance and asset.multiplier
    decimals = asset.decimals or 0
    raw = int(balance.value.scaleb(decimals, EXACT))
    units = raw * int(asset.multiplier.value.scaleb(18, EXACT)) // erc8056.ONE
    return balance.derive(from_units(units, decimals), asset.multiplier)


def _value(ticker: Ticker | None, balance: Measure, shares: Measure) -> Measure:
    """Value tokens at a deep pool's price, or else shares at the exchange's."""
    if ticker is None:
        return Missing("It is not known to be the issuer's, so it is given no value.")
    if in_pool := product(balance, trusted_price(ticker)):
        return in_pool
    on_exchange = product(shares, consistent_share_price(ticker.asset, ticker.share_price))
    return on_exchange or all_missing(in_pool, on_exchange)
