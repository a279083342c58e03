"""JSON-RPC over HTTP that is paced, backs off, and falls back from one endpoint to the next."""

import logging
import re
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Final, TypeVar, cast

import httpx
from pydantic_core import from_json
from web3 import Web3
from web3.providers import JSONBaseProvider
from web3.types import RPCEndpoint, RPCResponse

from vettorix.chain.endpoint import Endpoint
from vettorix.chain.faults import find_fault, is_revert
from vettorix.errors import (
    InputError,
    LaggingError,
    NodeError,
    TooLargeError,
    UnreachableError,
    WrongChainError,
)
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.infra.events import Events
from vettorix.infra.http import OversizeError, cause_of, fetch, make_client

T = TypeVar("T")

TIMEOUT_SECONDS: Final = 20
PATIENCE_SECONDS: Final = 30
"""No new try of a request starts later than this."""
MAX_REPLY_BYTES: Final = 32 << 20

_DOUBT_SECONDS: Final = 300
_MAY_BE_NULL: Final = re.compile(r"(?!eth_)|eth_get(Block|Transaction)(By|Receipt)")

_events = Events(__name__)


class _Thread(threading.local):
    last: Endpoint | None = None


_thread = _Thread()


class Rpc(JSONBaseProvider):
    """A web3 provider. Each request goes to the first endpoint that is not resting after a fault.

    With `chain_id`, an endpoint must report that id before it is asked anything else.
    """

    def __init__(
        self, urls: Sequence[str], *, chain_id: int | None = None, clock: Clock = SYSTEM_CLOCK
    ) -> None:
        super().__init__()
        if not urls:
            raise InputError("A node needs at least one URL.")
        self._endpoints = [Endpoint.at(url) for url in urls]
        self._all = tuple(self._endpoints)
        self._chain_id = chain_id
        self._clock = clock
        self._lock = threading.Lock()
        self._client = make_client(
            *(each.url for each in self._all), headers={"Content-Type": "application/json"}
        )
        weakref.finalize(self, self._client.close)

    @property
    def hosts(self) -> str:
        """The endpoints, for a message."""
        return ", ".join(dict.fromkeys(endpoint.host for endpoint in self._endpoints))

    @property
    def is_local(self) -> bool:
        """Whether every endpoint is on this machine, and so is not paced."""
        return not any(endpoint.gap for endpoint in self._all)

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        """Ask until there is an answer or patience runs out, and then raise the last fault."""
        if method == "eth_sendRawTransaction":
            # One that got no answer may still have arrived, which its sender must know.
            return self._patiently(lambda to: self._ask(to, method, params), (UnreachableError,))
        for _ in range(len(self._endpoints)):
            if method == "eth_getLogs":
                reply = self._patiently(lambda endpoint: self._logs(endpoint, params))
            else:
                reply = self._patiently(lambda endpoint: self._ask(endpoint, method, params))
            # An error that is not the contract's may be this endpoint's alone, as pruned state is.
            if "error" not in reply or is_revert(reply) or not self.doubt():
                break
        return reply

    def doubt(self) -> bool:
        """Put the endpoint that this thread last heard from behind the others, if there are any."""
        if _thread.last and len(self._endpoints) > 1:
            _thread.last.doubted_until = max(
                self._now() + _DOUBT_SECONDS, *(e.doubted_until + 1e-3 for e in self._endpoints)
            )
        return len(self._endpoints) > 1

    def check_endpoints(self) -> list[tuple[str, NodeError | None]]:
        """Ask each one for its chain, once, and give each one's host with its fault."""
        found: list[tuple[str, NodeError | None]] = []
        for endpoint in self._all:
            try:
                self._check_chain(endpoint)
                found.append((endpoint.host, None))
            except NodeError as error:
                found.append((endpoint.host, error))
        return found

    def ask_together(self, requests: Sequence[tuple[str, Any]]) -> list[Any]:
        """The raw results of one batch, which a load balancer hands to one node."""
        replies = self._patiently(lambda endpoint: self._batch(endpoint, requests))
        if any("error" in reply for reply in replies):
            raise NodeError("it refused a part of the batch")
        return [reply["result"] for reply in replies]

    def _patiently(self, ask: Callable[[Endpoint], T], final: tuple[type, ...] = ()) -> T:
        deadline = self._now() + PATIENCE_SECONDS
        fault: NodeError | None = None
        while endpoint := self._take_turn(deadline):
            try:
                self._check_chain(endpoint)
                answer = ask(endpoint)
            except WrongChainError as error:
                if not (others := [each for each in self._endpoints if each is not endpoint]):
                    raise
                self._endpoints = others
                _events.log(logging.WARNING, "endpoint_dropped", why=str(error))
            except NodeError as error:
                if isinstance(error, (TooLargeError, *final)):
                    raise
                fault = error
            else:
                endpoint.failures, _thread.last = 0, endpoint
                return answer
        if fault is None and self._is_absent():
            raise UnreachableError("it could not be reached")
        raise fault or UnreachableError("it failed a moment ago, and is being left to recover")

    def _is_absent(self) -> bool:
        return all(each.is_absent for each in self._endpoints)

    def _logs(self, endpoint: Endpoint, params: Any) -> RPCResponse:
        """A node that is behind gives too few logs and no error, so ask its height with them."""
        height, logs = self._batch(endpoint, [("eth_blockNumber", []), ("eth_getLogs", params)])
        # The public endpoint has used these words for too many matches.
        if "Missing or invalid parameters" in str(logs.get("error")):
            raise TooLargeError("it said Missing or invalid parameters")
        last = str(params[0].get("toBlock"))
        if "error" not in logs and not isinstance(logs.get("result"), list):
            raise self._rest(endpoint, UnreachableError("its answer is empty"))
        if "result" in logs and last.startswith("0x") and _quantity(height) < int(last, 16):
            raise self._rest(endpoint, LaggingError(f"it has not reached block {int(last, 16)}"))
        return logs

    def _ask(self, endpoint: Endpoint, method: str, params: Any) -> RPCResponse:
        reply = self._post(endpoint, self.encode_rpc_request(RPCEndpoint(method), params))
        if not isinstance(reply, dict):
            raise self._rest(endpoint, UnreachableError("its answer is not JSON-RPC"))
        if reply.get("result", "") is None and not (
            reply.get("error") or _MAY_BE_NULL.match(method)
        ):
            raise self._rest(endpoint, UnreachableError("its answer is empty"))
        return cast("RPCResponse", reply)

    def _batch(self, endpoint: Endpoint, requests: Sequence[tuple[str, Any]]) -> list[RPCResponse]:
        asked = [
            {"jsonrpc": "2.0", "method": name, "params": params, "id": next(self.request_counter)}
            for name, params in requests
        ]
        replies = self._post(endpoint, Web3.to_json(cast("Any", asked)).encode())
        if isinstance(replies, dict) and "error" in replies:
            return [cast("RPCResponse", replies)] * len(asked)
        by_id = {str(each.get("id")): each for each in replies if isinstance(each, dict)}
        try:
            return [cast("RPCResponse", by_id[str(each["id"])]) for each in asked]
        except KeyError:
            raise self._rest(endpoint, UnreachableError("it does not answer a batch")) from None

    def _now(self) -> float:
        return self._clock.monotonic()

    def _wait_until(self, moment: float) -> None:
        # Even a sleep of no time gives the processor away.
        if (seconds := moment - self._now()) > 0:
            self._clock.sleep(seconds)

    def _take_turn(self, deadline: float) -> Endpoint | None:
        """The endpoint that can be asked soonest, once it can; None if that is too long to wait."""
        now = self._now()
        endpoint = min(
            self._endpoints,
            key=lambda each: (max(each.resting_until, now), max(each.doubted_until, now)),
        )
        if max(endpoint.resting_until, now) > (now if self._is_absent() else deadline):
            return None
        self._wait_until(endpoint.resting_until)
        return endpoint

    def _check_chain(self, endpoint: Endpoint) -> None:
        if self._chain_id is None or endpoint.checked:
            return
        if (chain_id := _quantity(self._ask(endpoint, "eth_chainId", []))) < 0:
            raise self._rest(endpoint, UnreachableError("it would not tell its chain id"))
        if chain_id != self._chain_id:
            raise WrongChainError(
                f"{endpoint.host} is on chain {chain_id}, not on {self._chain_id}"
            )
        endpoint.checked = True

    def _post(self, endpoint: Endpoint, body: bytes) -> Any:
        with self._lock:
            turn = max(endpoint.next_turn, self._now())
            endpoint.next_turn = turn + endpoint.gap
        self._wait_until(turn)
        try:
            answer = fetch(
                self._client,
                "POST",
                endpoint.url,
                content=body,
                limit=MAX_REPLY_BYTES,
                seconds=TIMEOUT_SECONDS,
            )
        except OversizeError:
            limit = MAX_REPLY_BYTES >> 20
            raise TooLargeError(f"its answer is over the limit of {limit} MiB") from None
        except httpx.HTTPError as error:
            endpoint.reached |= not isinstance(error, httpx.ConnectError)
            raise self._rest(endpoint, UnreachableError(f"it {cause_of(error)}")) from None

        endpoint.reached = True
        text = answer.text
        reply = _parse(text)
        fault = find_fault(answer.status, text, reply)
        if fault and not isinstance(fault, TooLargeError):
            self._rest(endpoint, fault, answer.retry_after)
        if fault:
            raise fault
        return reply

    def _rest(
        self, endpoint: Endpoint, fault: NodeError, retry_after: int | None = None
    ) -> NodeError:
        endpoint.rest(self._now(), fault, retry_after)
        return fault


def _quantity(reply: RPCResponse) -> int:
    """A reply's number, or -1 if it has none."""
    with suppress(KeyError, TypeError, ValueError):
        return int(reply["result"], 16)
    return -1


def _parse(text: str) -> Any:
    # Unlike `json`, it has its own limit of depth, so a hostile reply cannot overflow the stack.
    with suppress(ValueError):
        return from_json(text)
    return None
