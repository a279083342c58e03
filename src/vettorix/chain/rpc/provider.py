"""A web3 provider for public endpoints: paced, patient, and within each one's limits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final, cast

from web3.providers import JSONBaseProvider
from web3.types import RPCEndpoint, RPCResponse

from vettorix.chain.rpc.endpoint import SEND, Endpoint, Request
from vettorix.chain.rpc.failover import Failover
from vettorix.chain.rpc.faults import ErrorReplyError
from vettorix.chain.rpc.records import Block
from vettorix.errors import InputError, NodeError, UnreachableError
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.protocol.hashing import to_hex

# The public endpoint throttles a larger batch at once.
_BATCH: Final = 20
# A node of one's own does not, and each request has a fixed cost. Geth and Nitro take 1,000.
_LOCAL_BATCH: Final = 200
_BLOCK_PARAMETER: Final = {
    "eth_getBlockByNumber": 0,
    "eth_call": 1,
    "eth_estimateGas": 1,
    "eth_getBalance": 1,
    "eth_getCode": 1,
    "eth_getTransactionCount": 1,
}


class RpcProvider(JSONBaseProvider):
    """JSON-RPC over HTTP. A request goes to the first endpoint that is not resting after a fault.

    With `chain_id`, an endpoint must report that id before it is asked anything else.
    """

    def __init__(
        self, urls: Sequence[str], *, chain_id: int | None = None, clock: Clock = SYSTEM_CLOCK
    ) -> None:
        super().__init__()
        if not urls:
            raise InputError("A node needs at least one URL.")
        self._endpoints = tuple(Endpoint(url, clock) for url in urls)
        self._chain_id = chain_id
        self._failover = Failover(self._endpoints, chain_id, clock)

    @property
    def hosts(self) -> str:
        """The endpoints, for a message."""
        return ", ".join(dict.fromkeys(endpoint.host for endpoint in self._endpoints))

    @property
    def is_local(self) -> bool:
        """Whether every endpoint is on this machine, and so is not paced."""
        return not any(endpoint.gap for endpoint in self._endpoints)

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        """Answer web3. A fault that outlasts every try raises its kind of `NodeError`."""
        try:
            if method == SEND:
                # One that got no answer may still have arrived, which its sender must know.
                final = (UnreachableError,)
                return self._failover.ask(lambda to: to.ask(method, params), final=final)
            if method == "eth_getLogs" and (span := _numbered_span(params[0])):
                logs = [log for _, part in self.log_parts(params[0], *span) for log in part]
                return {"jsonrpc": "2.0", "id": 1, "result": logs}
            return self._failover.ask(lambda endpoint: _read(endpoint, method, params))
        except ErrorReplyError as error:
            return cast("RPCResponse", {"jsonrpc": "2.0", "id": 1, "error": error.reply["error"]})

    def log_parts(
        self, query: Mapping[str, Any], first: int, last: int, fork: Block | None = None
    ) -> Iterator[tuple[int, list[Any]]]:
        """The raw logs of blocks `first` to `last`, in parts as wide as an endpoint takes.

        `query` has JSON-RPC's `address` and `topics`. Each part comes with its last block.
        Given a `fork`, a node that lacks that very block raises `OtherForkError`.
        """

        def ask(endpoint: Endpoint, size: int) -> list[Any]:
            end = first + size - 1
            request = "eth_getLogs", [{**query, "fromBlock": hex(first), "toBlock": hex(end)}]
            if fork:
                return list(_result(endpoint.ask_on(fork.number, to_hex(fork.hash), *request)))
            return list(_result(endpoint.ask_at(end, *request)))

        while first <= last:
            size, logs = self._failover.ask_largest(_shape(query), last - first + 1, ask)
            first += size
            yield first - 1, logs

    def ask_many(self, requests: Sequence[Request]) -> Iterator[Any]:
        """The raw results of any number of reads, in batches as large as an endpoint takes."""

        def ask(endpoint: Endpoint, size: int) -> list[Any]:
            return [*map(_result, endpoint.ask_batch(requests[done : done + size]))]

        done, most = 0, _LOCAL_BATCH if self.is_local else _BATCH
        while done < len(requests):
            size, results = self._failover.ask_largest(
                "batch", min(len(requests) - done, most), ask
            )
            done += size
            yield from results

    def ask_together(self, requests: Sequence[Request]) -> list[Any]:
        """The raw results of one batch, all from one node. Some endpoints take only three."""
        return self._failover.ask_again(lambda to: [*map(_result, to.ask_batch(requests))])

    def prefer_another(self) -> bool:
        """Put the endpoint that this thread last heard from behind the others, if there are any."""
        return self._failover.prefer_another()

    def check_endpoints(self) -> list[tuple[str, NodeError | None]]:
        """Ask each one for its chain, once, and give each one's host with its fault."""
        found: list[tuple[str, NodeError | None]] = []
        for endpoint in self._endpoints:
            try:
                endpoint.require_chain(self._chain_id)
                found.append((endpoint.host, None))
            except NodeError as error:
                found.append((endpoint.host, error))
        return found


def _read(endpoint: Endpoint, method: str, params: Any) -> RPCResponse:
    try:
        return endpoint.ask(method, params)
    except ErrorReplyError as error:
        if error.is_of_the_call:
            raise
    place = _BLOCK_PARAMETER.get(method)
    if place is None or len(params) <= place or (block := _number(params[place])) is None:
        # The error may have been a proxy's passing one. A call that fails for good must not wait.
        return endpoint.ask(method, params)
    # The words may be a node's own for lag, which its height will show.
    return endpoint.ask_at(block, method, params)


def _result(reply: RPCResponse) -> Any:
    if "error" in reply:
        raise NodeError("it reported a revert, where no contract was called")
    return reply["result"]


def _number(block: object) -> int | None:
    return int(block, 16) if isinstance(block, str) and block.startswith("0x") else None


def _numbered_span(query: Mapping[str, Any]) -> tuple[int, int] | None:
    first, last = _number(query.get("fromBlock")), _number(query.get("toBlock"))
    return None if first is None or last is None else (first, last)


def _shape(query: Mapping[str, Any]) -> str:
    """Nodes allow a different range for each of these."""
    if not query.get("address"):
        return "logs of any contract"
    positions = (query["address"], *(query.get("topics") or ()))
    has_list = any(isinstance(each, list | tuple) and len(each) > 1 for each in positions)
    return "logs by a list" if has_list else "logs of one contract"
