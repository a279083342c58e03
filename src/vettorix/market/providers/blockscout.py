"""Blockscout's `/api/v2`: the chain's list of tokens, and their holders."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final, NamedTuple, Self

from attrs import evolve

from vettorix.chain import Address
from vettorix.errors import InputError, ProviderError
from vettorix.infra.api_client import ApiClient, ApiService
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.infra.http import read_key, require_url
from vettorix.market.measures import Figure
from vettorix.market.pricing import MAX_DECIMALS, from_units
from vettorix.market.providers.parsing import FigureParser, address, clean_text, parse_rows
from vettorix.market.records import ExplorerToken, PoolTotals

_KEY_VARIABLE: Final = "VETTORIX_EXPLORER_KEY"

# A free key has 5,000 calls a day, and 200 an hour stay within them.
SERVICE: Final = ApiService(
    "Blockscout",
    "https://robinhoodchain.blockscout.com/api/v2",
    200,
    3_600,
    key_variable=_KEY_VARIABLE,
    key_header=("Authorization", "Bearer {}"),
    repeats=50,
)
KEYED_URL: Final = "https://api.blockscout.com/4663/api/v2"
MAX_PAGES: Final = 20

_LIST_SECONDS, _TOKEN_SECONDS = 1_800, 300
_ADDRESS, _AMOUNT = re.compile(r"0x[0-9a-f]{40}"), re.compile(r"[0-9]{1,78}")


class Holder(NamedTuple):
    """One holder of a token: its address in lower case, and its raw amount as decimal text."""

    address: str
    amount: str
    name: str | None
    """The name of its contract, if that is verified."""
    looks_like_contract: bool


class Blockscout:
    """A Blockscout explorer. Every method raises `ProviderError` if it cannot be read.

    `token_pages` and `token` serve the market, so they cache and fail fast. `holder_count` and
    `holders` serve a census, which must miss no one, so they wait and try again.
    """

    def __init__(self, client: ApiClient) -> None:
        self._client = client

    @classmethod
    def at(cls, url: str, clock: Clock = SYSTEM_CLOCK) -> Self:
        """Use the explorer at `url`, with the key in VETTORIX_EXPLORER_KEY if that is set.

        Args:
            url: Its address, with or without `/api/v2`. Errors show only the host.
            clock: What waits between tries are measured on.

        Raises:
            InputError: The URL or the key is malformed.
        """
        if (parts := require_url(url, "An explorer's URL")).query:
            raise InputError(
                f"An explorer's URL cannot have a query. Put a key in {_KEY_VARIABLE} instead."
            )
        base = str(parts).rstrip("/").removesuffix("/api/v2") + "/api/v2"
        service = evolve(SERVICE, name=f"The explorer at {parts.host}")
        return cls(ApiClient(service, base, read_key(_KEY_VARIABLE), clock))

    def token_pages(self) -> Iterator[Sequence[ExplorerToken]]:
        """Yield the largest ERC-20 tokens, fifty at a time. Their prices may be old."""
        cursor: dict[str, str] | None = {}
        check_deadline = self._client.start_deadline()
        for _ in range(MAX_PAGES):
            if cursor is None:
                return
            check_deadline()
            query = cursor | {"type": "ERC-20"}
            tokens, cursor = self._client.require(
                "/tokens", _read_tokens, _LIST_SECONDS, query, keep_if=lambda page: page[0]
            )
            yield tokens

    def token(self, token: Address) -> ExplorerToken | None:
        """Return what the explorer has on a `token`, or None if it does not know it."""
        return self._client.get(f"/tokens/{token}", _read_token, _TOKEN_SECONDS)

    def holder_count(self, token: str) -> int | None:
        """Return its count of a `token`'s holders, which lags a little; None if it has no token."""
        return self._client.get_with_retries(f"/tokens/{token}", _read_holder_count)

    def holders(self, token: str, cursor: str | None) -> tuple[Sequence[Holder], str | None]:
        """Return a page of a `token`'s holders, largest first, and the next page's cursor if any.

        A throttled reply can look like a last page. So an empty page after a `cursor` is returned
        only if every try finds it empty.
        """
        page = self._client.get_with_retries(
            f"/tokens/{token}/holders",
            _read_holders,
            _to_query(json.loads(cursor or "{}")),
            retry_if=lambda found: bool(cursor) and not found[0],
        )
        if page is None:
            raise ProviderError(f"{self._client.name} knows {token}, but not its holders.")
        return page


def _to_query(next_page: Mapping[str, Any]) -> dict[str, str]:
    return {k: v if isinstance(v, str) else json.dumps(v) for k, v in next_page.items()}


def _read_tokens(reply: Any, at: int) -> tuple[list[ExplorerToken], dict[str, str] | None]:
    tokens = parse_rows(reply["items"], lambda row: _read_token(row, at))
    return tokens, _to_query(reply["next_page_params"] or {}) or None


def _read_token(row: Any, at: int) -> ExplorerToken:
    parser = FigureParser(SERVICE.name, at)
    decimals, raw = _to_int(row.get("decimals")), _to_int(row.get("total_supply"))
    decimals = None if decimals is None or decimals > MAX_DECIMALS else decimals
    return ExplorerToken(
        address=address(row["address_hash"]),
        symbol=clean_text(row.get("symbol"), 16),
        name=clean_text(row.get("name")),
        decimals=decimals,
        supply=parser.lacks("supply")
        if decimals is None or raw is None
        else Figure(from_units(raw, decimals), parser.source, at),
        holders=parser.amount(row.get("holders_count"), "count of holders"),
        summary=PoolTotals(
            price=parser.price(row.get("exchange_rate")),
            volume=parser.amount(row.get("volume_24h"), "volume"),
            liquidity=parser.lacks("liquidity"),
            change=parser.lacks("change"),
        ),
    )


def _read_holder_count(reply: Any, _: int) -> int:
    count = _to_int(reply["holders_count"])
    if _is_refusal(reply) or count is None or count >= 2**63:
        raise ValueError
    return count


def _read_holders(reply: Any, _: int) -> tuple[list[Holder], str | None]:
    """Unlike a page of tokens, this one is rejected whole if any row is malformed."""
    if _is_refusal(reply) or not isinstance(reply["items"], list):
        raise ValueError
    holders = [_read_holder(each) for each in reply["items"]]
    # Only an explicit null ends the list.
    if (next_page := reply["next_page_params"]) is None:
        return holders, None
    if not (next_page and isinstance(next_page, dict)):
        raise ValueError
    return holders, json.dumps(next_page, sort_keys=True)


def _read_holder(row: Any) -> Holder:
    account = row["address"]
    holder, amount = account["hash"].lower(), row["value"]
    if not (_ADDRESS.fullmatch(holder) and _AMOUNT.fullmatch(amount) and int(amount) < 2**128):
        raise ValueError
    name = None
    if account.get("is_verified") and account.get("name"):
        name = str(account["name"])[:100].encode(errors="replace").decode()
    return Holder(holder, amount, name, bool(account.get("is_contract")))


def _is_refusal(reply: Any) -> bool:
    """A `status` of 0 is a refusal, whatever else the reply holds."""
    return str(reply.get("status")) == "0"


def _to_int(given: object) -> int | None:
    return int(text) if (text := str(given)).isdecimal() and len(text) <= 78 else None
