"""Token holders from Blockscout's `/api/v2`, where a throttled reply can look like a last page."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, NamedTuple, TypeVar

import httpx

from vettorix.errors import (
    ChallengedError,
    FileError,
    InputError,
    NodeError,
    ThrottledError,
    UnreachableError,
)
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.infra.http import fetch, make_client, require_url
from vettorix.infra.json_input import parse_json

T = TypeVar("T")

TRIES: Final = 10

_GAP_SECONDS, _FIRST_WAIT, _LONGEST_WAIT, _BACKOFF = 0.2, 1, 60, 1.8
_MAX_BYTES: Final = 4 << 20
_ADDRESS, _AMOUNT = re.compile(r"0x[0-9a-f]{40}"), re.compile(r"[0-9]{1,78}")


class Holder(NamedTuple):
    """A row of a token's holders."""

    address: str
    amount: str
    name: str | None
    """That of its verified contract."""
    looks_like_contract: bool


class Explorer:
    """A paced client. Once the explorer has answered at all, a request gets `TRIES` tries."""

    def __init__(self, url: str, *, key: str | None = None, clock: Clock = SYSTEM_CLOCK) -> None:
        if (parts := require_url(url, "An explorer's URL")).query:
            raise InputError("An explorer's URL has no query. Set VETTORIX_EXPLORER_KEY for a key.")
        # Only the host is ever shown.
        self._name, self._clock = f"The explorer at {parts.host}", clock
        self._base = str(parts).rstrip("/").removesuffix("/api/v2") + "/api/v2"
        self._client = make_client(parts, headers={"Authorization": f"Bearer {key}"} if key else {})
        self._has_key, self._has_answered = bool(key), False

    def close(self) -> None:
        """Let go of its connections."""
        self._client.close()

    def holder_count(self, token: str) -> int | None:
        """The explorer's own counter, which lags a little; None if it does not know the token."""
        return self._get(f"/tokens/{token}", {}, lambda reply: _count(reply["holders_count"]))

    def holders(self, token: str, cursor: str | None) -> tuple[Sequence[Holder], str | None]:
        """A page, largest first, and the cursor of the next if there is one.

        A cursor promises rows, so an empty page after one is given only if every try finds it so.
        """
        page = self._get(
            f"/tokens/{token}/holders",
            json.loads(cursor or "{}"),
            _read_page,
            doubts=lambda found: bool(cursor) and not found[0],
        )
        if page is None:
            raise UnreachableError(f"{self._name} knows {token}, but not its holders.")
        return page

    def _get(
        self,
        path: str,
        params: Mapping[str, Any],
        read: Callable[[Any], T],
        doubts: Callable[[T], bool] = lambda _: False,
    ) -> T | None:
        query = {key: "null" if value is None else value for key, value in params.items()}
        for count in range(TRIES):
            wait = min(_FIRST_WAIT * _BACKOFF ** (count - 1), _LONGEST_WAIT)
            self._clock.sleep(wait if count else _GAP_SECONDS)
            status, text = self._fetch(path, query)
            self._has_answered |= status > 0
            # One that has never answered is more likely a wrong URL than a fault that will pass.
            if count and not self._has_answered:
                break
            if status == 404:
                return None
            if status in (401, 402, 403):
                raise self._refusal(status)
            try:
                if status == 200:
                    found = read(_unless_refused(parse_json(text, path)))
                    if count == TRIES - 1 or not doubts(found):
                        return found
            except (FileError, AttributeError, KeyError, TypeError, ValueError):
                pass
        if status == 429 or "too many requests" in text.lower():
            raise ThrottledError(f"{self._name} is limiting requests.")
        said = f"HTTP {status}, and nothing that can be read" if status else "nothing"
        raise UnreachableError(f"{self._name} answered {said}.")

    def _refusal(self, status: int) -> NodeError:
        answered = f"{self._name} answered HTTP {status}"
        if self._has_key and status == 402:
            return ThrottledError(
                f"{answered}: the key's credits for the day are spent. Run this again tomorrow."
            )
        if self._has_key and status == 401:
            return ChallengedError(f"{answered}: it does not accept VETTORIX_EXPLORER_KEY.")
        return ChallengedError(
            f"{answered}: it wants a browser or a key. "
            "Use its keyed API, and set VETTORIX_EXPLORER_KEY."
        )

    def _fetch(self, path: str, query: Mapping[str, Any]) -> tuple[int, str]:
        try:
            answer = fetch(
                self._client, "GET", self._base + path, params=query, limit=_MAX_BYTES, seconds=30
            )
        except httpx.HTTPError:
            return 0, ""
        return answer.status, answer.text


def _unless_refused(reply: Any) -> Any:
    """A `status` of 0 is a refusal, whatever else the reply holds."""
    if str(reply.get("status")) == "0":
        raise ValueError
    return reply


def _count(value: object) -> int:
    if not 0 <= (count := int(str(value))) < 2**63:
        raise ValueError
    return count


def _read_page(reply: Any) -> tuple[list[Holder], str | None]:
    if not isinstance(reply["items"], list):
        raise TypeError
    holders = []
    for item in reply["items"]:
        party = item["address"]
        name = str(party["name"])[:100] if party.get("is_verified") and party.get("name") else None
        address, amount = party["hash"].lower(), item["value"]
        if not (_ADDRESS.fullmatch(address) and _AMOUNT.fullmatch(amount) and int(amount) < 2**128):
            raise ValueError
        name = name and name.encode(errors="replace").decode()
        holders.append(Holder(address, amount, name, bool(party.get("is_contract"))))
    # Only an explicit null ends the list.
    if (following := reply["next_page_params"]) is None:
        return holders, None
    if not (following and isinstance(following, dict)):
        raise ValueError
    return holders, json.dumps(following, sort_keys=True)
