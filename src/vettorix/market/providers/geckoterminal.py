"""GeckoTerminal: candles and swaps, and what DexScreener lacks. It allows few calls."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Final

from vettorix.chain import Address
from vettorix.infra.api_client import ApiClient, ApiService
from vettorix.market.measures import Missing, attempt, attempt_each
from vettorix.market.providers.parsing import (
    CHAIN_SLUG,
    FigureParser,
    batches,
    clean_text,
    get_path,
    hex_id,
    parse_rows,
    positive,
    timestamp,
)
from vettorix.market.records import Asset, Pool, PoolSwap, PoolTotals, Series, Span

# Its API's description gives about 10 calls a minute. Totals of the whole roster take 7.
SERVICE: Final = ApiService(
    "GeckoTerminal", "https://api.geckoterminal.com/api/v2", 10, 60, repeats=4, bulk=7
)

_NETWORK: Final = f"/networks/{CHAIN_SLUG}"
# Pools take a call a token. For more, the allowance is better spent on totals.
_MAX_SINGLE_TOKENS: Final = 2
_FRAMES: Final = {900: ("minute", "15"), 3_600: ("hour", "1"), 86_400: ("day", "1")}
_TOTALS: Final = dict.fromkeys(
    ["include_24hr_vol", "include_24hr_price_change", "include_total_reserve_in_usd"], "true"
)
_HISTORY_SECONDS: Final = 60


class GeckoTerminal:
    """A `PoolSource`, a `TotalsSource` and a `PoolHistory`."""

    def __init__(self, client: ApiClient) -> None:
        self._client = client

    def pools(
        self, assets: Sequence[Asset], max_age: float
    ) -> dict[Address, Sequence[Pool] | Missing]:
        """Return each asset's largest pools; or nothing, if asked about more than two."""

        def pools(token: Address) -> Sequence[Pool]:
            path = f"{_NETWORK}/tokens/{token.lower()}/pools"
            return self._client.get(path, partial(_read_pools, token), max_age) or ()

        asked = assets if len(assets) <= _MAX_SINGLE_TOKENS else ()
        return attempt_each((each.address for each in asked), pools, self._client.start_deadline())

    def summaries(self, assets: Sequence[Asset], max_age: float) -> dict[Address, PoolTotals]:
        """Return totals. Its liquidity counts a token's pools as base and as quote."""
        found: dict[Address, PoolTotals] = {}
        get = partial(self._client.get, is_bulk=len(assets) > _MAX_SINGLE_TOKENS)
        for batch in batches([each.address for each in assets]):
            path = f"/simple{_NETWORK}/token_price/{','.join(batch).lower()}"
            read = partial(_read_summaries, batch)
            answer = attempt(partial(get, path, read, max_age, _TOTALS))
            found |= answer or {}
        return found

    def pool_candles(self, asset: Asset, pool: Pool, span: Span) -> Series | None:
        """Return candles. The token is named, as providers differ on the base."""
        frame, aggregate = _FRAMES[span.step]
        limit = str(span.seconds // span.step)
        query = {"aggregate": aggregate, "limit": limit, "token": asset.address.lower()}
        path = f"{_NETWORK}/pools/{pool.id}/ohlcv/{frame}"
        return self._client.get(path, _read_candles, _HISTORY_SECONDS, query)

    def swaps(self, asset: Asset, pool: Pool, count: int) -> Sequence[PoolSwap] | None:
        """Return up to `count` swaps of the last 24 hours, newest first."""
        token = asset.address.lower()
        path, read = f"{_NETWORK}/pools/{pool.id}/trades", partial(_read_swaps, token)
        found = self._client.get(path, read, _HISTORY_SECONDS / 2, {"token": token})
        return found and found[:count]


def _read_pools(token: Address, reply: Any, at: int) -> list[Pool]:
    parser, ours = FigureParser(SERVICE.name, at), f"{CHAIN_SLUG}_{token.lower()}"

    def read(row: Any) -> Pool | None:
        fields = row["attributes"]
        price = parser.price(fields.get("base_token_price_usd"))
        depth = parser.price(fields.get("reserve_in_usd"), "depth")
        if not (price and depth and row["relationships"]["base_token"]["data"]["id"] == ours):
            return None
        return Pool(
            id=hex_id(fields["address"]),
            name=clean_text(fields.get("name"), 40),
            price=price,
            depth=depth,
            volume=parser.amount(get_path(fields, "volume_usd", "h24"), "volume"),
            change=parser.percent(get_path(fields, "price_change_percentage", "h24"), "change"),
        )

    return list(filter(None, parse_rows(reply["data"], read)))


def _read_summaries(tokens: Sequence[Address], reply: Any, at: int) -> dict[Address, PoolTotals]:
    parser, fields = FigureParser(SERVICE.name, at), reply["data"]["attributes"]
    found = {
        token: PoolTotals(
            price=parser.price(get_path(fields, "token_prices", key)),
            volume=parser.amount(get_path(fields, "h24_volume_usd", key), "volume"),
            liquidity=parser.price(get_path(fields, "total_reserve_in_usd", key), "liquidity"),
            change=parser.percent(get_path(fields, "h24_price_change_percentage", key), "change"),
        )
        for token, key in zip(tokens, map(str.lower, tokens), strict=True)
    }
    return {token: each for token, each in found.items() if each.price}


def _read_candles(reply: Any, at: int) -> Series | None:
    return FigureParser(SERVICE.name, at).series(reply["data"]["attributes"]["ohlcv_list"])


def _read_swaps(token: str, reply: Any, _: int) -> list[PoolSwap]:
    def read(row: Any) -> PoolSwap:
        fields = row["attributes"]
        sides = {fields[f"{side}_token_address"].lower(): side for side in ("from", "to")}
        side = sides[token]
        return PoolSwap(
            at=timestamp(fields["block_timestamp"]),
            is_buy=side == "to",
            tokens=positive(fields[f"{side}_token_amount"]),
            dollars=positive(fields["volume_in_usd"]),
            price=positive(fields[f"price_{side}_in_usd"]),
            transaction=hex_id(fields["tx_hash"]),
            source=SERVICE.name,
        )

    return sorted(parse_rows(reply["data"], read), key=lambda each: -each.at)
