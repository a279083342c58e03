"""One JSON-RPC endpoint: paced exchanges with it, and how it has been doing."""

import re
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Final, cast

import httpx
from pydantic_core import from_json
from web3 import Web3
from web3.types import RPCResponse

from vettorix.chain.rpc import faults
from vettorix.errors import (
    ChallengedError,
    NodeError,
    ThrottledError,
    TooLargeError,
    UnreachableError,
    WrongChainError,
)
from vettorix.infra.clock import Clock
from vettorix.infra.http import (
    OversizeError,
    cause_of,
    fetch,
    is_loopback,
    make_client,
    redact,
    require_url,
)

Request = tuple[str, Any]
"""A method and its parameters."""

REQUESTS_PER_SECOND: Final = 4
"""For each endpoint that is not on this machine."""
TIMEOUT_SECONDS: Final = 20
MAX_REPLY_BYTES: Final = 32 << 20
SEND: Final = "eth_sendRawTransaction"

_FIRST_WAIT, _MAX_WAIT = 0.25, 8
# A challenge lasts for minutes, and asking again only prolongs it.
_CHALLENGE_WAIT: Final = 60
_MAX_NAMED_WAIT: Final = 9_999
_FAILURES_TO_BE_DOWN: Final = 3
_MAY_BE_NULL: Final = re.compile(r"(?!eth_)|eth_get(Block|Transaction)(By|Receipt)")


class Endpoint:
    """Each exchange is tried once, and a failure raises its kind of `NodeError`.

    Times are on `clock`. Nothing that it returns or raises holds the key in its URL.
    """

    def __init__(self, url: str, clock: Clock) -> None:
        parts = require_url(url, "A node's URL")
        self.url = url.strip()
        self.host = parts.netloc.decode()
        """For a message. The rest of a URL often holds a key."""
        self.gap = 0 if is_loopback(url) else 1 / REQUESTS_PER_SECOND
        """The least time between two requests."""
        self.resting_until = 0.0
        """It is not asked before then."""
        self.wait_named_until = 0.0
        """The end of a wait that it asked for itself."""
        self.avoided_until = 0.0
        """Before then, others are preferred."""
        self.last_fault = ""
        """Why it is resting."""
        self._clock, self._lock, self._next_turn = clock, threading.Lock(), 0.0
        self._failures, self._is_throttling = 0, False
        self._was_reached = self._is_checked = False
        self._client = make_client(self.url, headers={"Content-Type": "application/json"})
        weakref.finalize(self, self._client.close)

    @property
    def is_down(self) -> bool:
        """Whether it has failed several times in a row, and not just by limiting requests."""
        return self._failures >= _FAILURES_TO_BE_DOWN and not self._is_throttling

    @property
    def is_absent(self) -> bool:
        """Whether it has never answered, which suggests a wrong URL and not a passing fault."""
        return self.is_down and not self._was_reached

    def failed(self, fault: NodeError) -> None:
        """Back off."""
        wait = min(_FIRST_WAIT * 2 ** min(self._failures, 10), _MAX_WAIT)
        wait = _CHALLENGE_WAIT if isinstance(fault, ChallengedError) else wait
        self._failures, self.last_fault = self._failures + 1, str(fault)
        self._is_throttling = isinstance(fault, ThrottledError)
        self.resting_until = max(self._clock.monotonic() + wait, self.wait_named_until)

    def answered(self) -> None:
        """End the backing off."""
        self._failures = 0

    def require_chain(self, chain_id: int | None) -> None:
        """Ask for its chain, until it has once given the right one."""
        if chain_id is None or self._is_checked:
            return
        try:
            found = _quantity(self.ask("eth_chainId", []))
        except faults.ErrorReplyError as error:
            raise UnreachableError(f"it would not tell its chain id, and {error}") from None
        if found < 0:
            raise UnreachableError("it would not tell its chain id")
        if found != chain_id:
            raise WrongChainError(f"{self.host} is on chain {found}, not on {chain_id}")
        self._is_checked = True

    def ask(self, method: str, params: Any) -> RPCResponse:
        """One request's result or revert."""
        reply = self._post(_message(1, method, params), is_send=method == SEND)
        return _checked(method, reply)

    def ask_batch(self, requests: Sequence[Request]) -> list[RPCResponse]:
        """Each request's result or revert, from one batch, which a single node answers."""
        if len(requests) == 1:
            return [self.ask(*requests[0])]
        replies = zip(requests, self._post_batch(requests), strict=True)
        return [_checked(method, reply) for (method, _), reply in replies]

    def ask_at(self, block: int, method: str, params: Any) -> RPCResponse:
        """Ask a request that needs `block`, and in the same batch whether the node has it.

        A node that is behind gives too few logs and no error, and words other refusals as it likes.
        """
        height, reply = self._post_batch([("eth_blockNumber", []), (method, params)])
        if _quantity(_checked("eth_blockNumber", height)) < block:
            raise faults.BehindError(f"it has not reached block {block}")
        return _checked(method, reply)

    def ask_on(self, number: int, block_hash: str, method: str, params: Any) -> RPCResponse:
        """Ask as `ask_at` does, of a node whose block `number` must have `block_hash`."""
        header = ("eth_getBlockByNumber", [hex(number), False])
        block, reply = self._post_batch([header, (method, params)])
        if not isinstance(found := _checked(header[0], block).get("result"), dict):
            raise faults.BehindError(f"it has not reached block {number}")
        if found.get("hash") != block_hash:
            raise faults.OtherForkError
        return _checked(method, reply)

    def _post_batch(self, requests: Sequence[Request]) -> list[Any]:
        numbers = range(1, len(requests) + 1)
        replies = self._post([_message(n, *requests[n - 1]) for n in numbers])
        parts = replies if isinstance(replies, list) else [replies]
        by_id = {str(each.get("id")): each for each in parts if isinstance(each, dict)}
        if all(str(number) in by_id for number in numbers):
            return [by_id[str(number)] for number in numbers]
        for part in parts:
            faults.check_reply(part)
        raise UnreachableError("it did not answer the whole of a batch")

    def _post(self, body: Any, *, is_send: bool = False) -> Any:
        self._wait_for_turn()
        try:
            answer = fetch(
                self._client,
                "POST",
                self.url,
                content=Web3.to_json(body).encode(),
                limit=MAX_REPLY_BYTES,
                seconds=TIMEOUT_SECONDS,
            )
        except OversizeError:
            limit = MAX_REPLY_BYTES >> 20
            raise TooLargeError(f"its answer is over the limit of {limit} MiB") from None
        except httpx.HTTPError as error:
            self._was_reached |= not isinstance(error, httpx.ConnectError)
            kind = (
                faults.TimedOutError if isinstance(error, httpx.ReadTimeout) else UnreachableError
            )
            raise kind(f"it {cause_of(error)}") from None

        self._was_reached = True
        reply = self._parse(answer.text)
        if 0 < (wait := faults.named_wait(answer, reply)) <= _MAX_NAMED_WAIT:
            self.wait_named_until = self._clock.monotonic() + wait
        # Whatever the HTTP status, the sender must learn that a transaction was refused.
        is_refusal = is_send and isinstance(reply, dict) and "error" in reply
        if not is_refusal or answer.status == 429:
            faults.check_response(answer, reply)
        return reply

    def _wait_for_turn(self) -> None:
        with self._lock:
            now = self._clock.monotonic()
            turn = max(self._next_turn, now)
            self._next_turn = turn + self.gap
        # Even a sleep of no time gives the processor away.
        if turn > now:
            self._clock.sleep(turn - now)

    def _parse(self, text: str) -> Any:
        """The body as JSON, or None, with each error in one form and free of the URL's key."""
        try:
            # Unlike `json`, it limits depth, so a hostile reply cannot overflow the stack.
            reply = from_json(text)
        except ValueError:
            return None
        for each in reply if isinstance(reply, list) else [reply]:
            if isinstance(each, dict) and (error := each.get("error")):
                error = error if isinstance(error, dict) else {"message": error}
                code, said = error.get("code"), redact(str(error.get("message")), self.url)
                kept = {"data": error["data"]} if "data" in error and faults.is_revert(each) else {}
                each["error"] = {"code": code if type(code) is int else 0, "message": said} | kept
        return reply


def _message(number: int, method: str, params: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params or []}


def _checked(method: str, reply: Any) -> RPCResponse:
    faults.check_reply(reply)
    if reply.get("error"):
        return cast("RPCResponse", {"jsonrpc": "2.0", "id": 1, "error": reply["error"]})
    result = reply["result"]
    is_empty = not isinstance(result, list) if method == "eth_getLogs" else result is None
    if is_empty and not _MAY_BE_NULL.match(method):
        raise UnreachableError("its answer is empty")
    return {"jsonrpc": "2.0", "id": 1, "result": result}


def _quantity(reply: RPCResponse) -> int:
    """A reply's number, or -1 if it has none."""
    with suppress(KeyError, TypeError, ValueError):
        return int(reply["result"], 16)
    return -1
