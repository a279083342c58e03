"""DexScreener: every pool of a token."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Final

from vettorix.chain import Address
from vettorix.infra.api_client import ApiClient, ApiService
from vettorix.market.measures import Missing, attempt, attempt_each
from vettorix.market.providers.parsing import (
    CHAIN_SLUG,
    FigureParser,
    address,
    batches,
    clean_text,
    get_path,
    hex_id,
    parse_rows,
)
from vettorix.market.records import Asset, Pool

SERVICE: Final = ApiService("DexScreener", "https://api.dexscreener.com", 280, 60, repeats=60)

_MAX_REMEMBERED: Final = 5_000


class DexScreener:
    """A `PoolSource`. It asks once a token, as the route for many gives one pool of each."""

    def __init__(self, client: ApiClient) -> None:
        self._client = client
        self._had_none: set[Address] = set()

    def pools(
        self, assets: Sequence[Asset], max_age: float
    ) -> dict[Address, Sequence[Pool] | Missing]:
        """Return the pools in which each asset is the base token."""
        found: dict[Address, Sequence[Pool] | Missing] = {}
        # An empty answer is never kept, so tokens that had one are asked about again together.
        doubtful = [each.address for each in assets if each.address in self._had_none]
        for batch in batches(doubtful if len(doubtful) > 1 else []):
            traded = attempt(partial(self._traded, batch))
            for token in batch:
                if isinstance(traded, Missing):
                    found[token] = traded
                elif token not in traded:
                    found[token] = ()
        rest = (each.address for each in assets if each.address not in found)
        return found | attempt_each(
            rest, partial(self._pools, max_age=max_age), self._client.start_deadline()
        )

    def _pools(self, token: Address, max_age: float) -> Sequence[Pool]:
        path = f"/token-pairs/v1/{CHAIN_SLUG}/{token}"
        pairs = self._client.require(path, _read, max_age, keep_if=_any)
        if pairs:
            self._had_none.discard(token)
        elif len(self._had_none) < _MAX_REMEMBERED:
            self._had_none.add(token)
        # The price is the base's, which may be any coin that is merely quoted in our token.
        return [pool for base, _, pool in pairs if base == token and pool]

    def _traded(self, tokens: Sequence[Address]) -> set[Address]:
        pairs = self._client.require(f"/tokens/v1/{CHAIN_SLUG}/{','.join(tokens)}", _read, 0)
        return {token for base, quote, _ in pairs for token in (base, quote)}


_Pair = tuple[Address, Address, Pool | None]


def _any(pairs: Sequence[_Pair]) -> bool:
    return any(pool for _, _, pool in pairs)


def _read(reply: Any, at: int) -> list[_Pair]:
    parser = FigureParser(SERVICE.name, at)

    def read(row: Any) -> _Pair:
        price = parser.price(row.get("priceUsd"))
        depth = parser.price(get_path(row, "liquidity", "usd"), "depth")
        pool = None
        if price and depth and row["chainId"] == CHAIN_SLUG:
            kind = " ".join(map(str, [row.get("dexId"), *(row.get("labels") or ())]))
            quoted_in = clean_text(row["quoteToken"].get("symbol"), 16)
            pool = Pool(
                id=hex_id(row["pairAddress"]),
                name=f"{clean_text(kind, 24)} against {quoted_in}",
                price=price,
                depth=depth,
                volume=parser.amount(get_path(row, "volume", "h24"), "volume"),
                change=parser.percent(get_path(row, "priceChange", "h24"), "change"),
            )
        return address(row["baseToken"]["address"]), address(row["quoteToken"]["address"]), pool

    return parse_rows(reply["pairs"] or [] if isinstance(reply, dict) else reply, read)
