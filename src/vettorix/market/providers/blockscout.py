"""Blockscout: the chain's list of tokens, and their holders. Nothing vital rests on it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Final

from vettorix.chain import Address
from vettorix.market.figures import Figure
from vettorix.market.pricing import MOST_DECIMALS, from_units
from vettorix.market.providers.client import Client, Service
from vettorix.market.providers.parsing import Stamp, address, label, readable
from vettorix.market.records import Indexed, Summary

# A free key has 5,000 calls a day, and 200 an hour stay within them.
SERVICE: Final = Service(
    "Blockscout",
    "https://robinhoodchain.blockscout.com/api/v2",
    200,
    3_600,
    key_header=("Authorization", "Bearer {}"),
    repeats=50,
)
KEYED_URL: Final = "https://api.blockscout.com/4663/api/v2"
MOST_PAGES: Final = 20

_LIST_SECONDS, _TOKEN_SECONDS = 1_800, 300


class Blockscout:
    """Its prices are an aggregator's, and may be old."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def pages(self) -> Iterator[Sequence[Indexed]]:
        """The largest ERC-20 tokens, fifty at a time."""
        cursor: dict[str, str] | None = {}
        check_time = self._client.patience()
        for _ in range(MOST_PAGES):
            if cursor is None:
                return
            check_time()
            query = cursor | {"type": "ERC-20"}
            tokens, cursor = self._client.require(
                "/tokens", _read_page, _LIST_SECONDS, query, is_sound=lambda page: page[0]
            )
            yield tokens

    def token(self, token: Address) -> Indexed | None:
        """One token, if it knows it."""
        return self._client.get(f"/tokens/{token}", _read_token, _TOKEN_SECONDS)


def _read_page(reply: Any, at: int) -> tuple[list[Indexed], dict[str, str] | None]:
    tokens, following = readable(reply["items"], lambda row: _read_token(row, at)), None
    if given := reply["next_page_params"]:
        following = {k: v if isinstance(v, str) else json.dumps(v) for k, v in given.items()}
    return tokens, following


def _read_token(row: Any, at: int) -> Indexed:
    stamp = Stamp(SERVICE.name, at)
    decimals, raw = _whole(row.get("decimals")), _whole(row.get("total_supply"))
    decimals = None if decimals is None or decimals > MOST_DECIMALS else decimals
    return Indexed(
        address=address(row["address_hash"]),
        symbol=label(row.get("symbol"), 16),
        name=label(row.get("name")),
        decimals=decimals,
        supply=stamp.lacks("supply")
        if decimals is None or raw is None
        else Figure(from_units(raw, decimals), stamp.source, at),
        holders=stamp.amount(row.get("holders_count"), "count of holders"),
        summary=Summary(
            price=stamp.price(row.get("exchange_rate")),
            volume=stamp.amount(row.get("volume_24h"), "volume"),
            liquidity=stamp.lacks("liquidity"),
            change=stamp.lacks("change"),
        ),
    )


def _whole(given: object) -> int | None:
    return int(text) if (text := str(given)).isdecimal() and len(text) <= 78 else None
