"""Logs, receipts and blocks in bulk, as the node's own JSON."""

from collections.abc import Iterator, Sequence
from typing import Any, Final, TypeVar

from vettorix.chain import Node
from vettorix.chain.rpc import Rpc
from vettorix.chain.stride import Stride
from vettorix.chain.web3_errors import typed_errors
from vettorix.errors import InputError, LaggingError, TooLargeError
from vettorix.scoreboard.index.rows import Header, Json

T = TypeVar("T")

WALLETS_A_QUERY: Final = 50

_CONTRACTS_A_QUERY: Final = 100
# The public endpoint throttles a larger batch at once.
_BATCH: Final = 20
# A node of one's own does not, and each request has a fixed cost. Geth and Nitro take 1,000.
_LOCAL_BATCH: Final = 200


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Runs of at most `size` items."""
    return (items[start : start + size] for start in range(0, len(items), size))


class Source:
    """Reads through the node's pacing, retries and check for lag, but not web3's formatters."""

    def __init__(self, node: Node) -> None:
        if not isinstance(provider := node.web3.provider, Rpc):
            raise InputError(
                f"The scoreboard reads over JSON-RPC, which {node.name} does not speak. "
                "For a local chain, use `vettorix sandbox up`."
            )
        self.node, self._rpc = node, provider

    def logs(
        self, addresses: Sequence[str], topics: Sequence[Any], first: int, last: int
    ) -> list[Json]:
        """These contracts' logs in a range, whole or not at all. No contracts give no logs."""
        query = {"topics": topics, "fromBlock": hex(first), "toBlock": hex(last)}
        found: list[Json] = []
        for part in chunks(addresses, _CONTRACTS_A_QUERY):
            with typed_errors(self.node.name, f"the logs of blocks {first} to {last}"):
                found += self.node.web3.manager.request_blocking(
                    "eth_getLogs",  # type: ignore[arg-type]
                    [query | {"address": part}],
                )
        return found

    def all_logs(
        self, addresses: Sequence[str], topics: Sequence[Any], first: int, last: int
    ) -> Iterator[Json]:
        """The same, in as many parts as the node's limits call for."""
        stride = Stride(last - first + 1)
        while first <= last:
            end = stride.end(first, last)
            try:
                yield from self.logs(addresses, topics, first, end)
            except TooLargeError as error:
                stride.refused(first, end, error)
            else:
                first = end + 1

    def header(self, number: int) -> Header:
        """One block."""
        return self.headers([number])[0]

    def headers(self, numbers: Sequence[int]) -> list[Header]:
        """Blocks by number."""
        return [
            Header(int(each["number"], 16), each["hash"], int(each["timestamp"], 16))
            for each in self.blocks(numbers)
        ]

    def blocks(self, numbers: Sequence[int]) -> Iterator[Json]:
        """The same, with the hashes of their transactions."""
        return self._each("block", "eth_getBlockByNumber", [[hex(n), False] for n in numbers])

    def receipts(self, hashes: Sequence[str]) -> Iterator[Json]:
        """Receipts by their transactions' hashes."""
        return self._each("receipt", "eth_getTransactionReceipt", [[each] for each in hashes])

    def codes(self, addresses: Sequence[str]) -> Iterator[bytes]:
        """What is deployed at each address now."""
        replies = self._each("code", "eth_getCode", [[each, "latest"] for each in addresses])
        return (bytes.fromhex(each[2:]) for each in replies)

    def _each(self, what: str, method: str, requests: Sequence[list[Any]]) -> Iterator[Any]:
        for part in chunks(requests, _LOCAL_BATCH if self._rpc.is_local else _BATCH):
            with typed_errors(self.node.name, f"a {what}"):
                replies = self._batch(what, [(method, params) for params in part])
            yield from replies

    def _batch(self, what: str, requests: Sequence[tuple[str, list[Any]]]) -> list[Any]:
        for _ in self.node.tries():
            try:
                replies = self._rpc.ask_together(requests)
            except TooLargeError:
                if not (half := len(requests) // 2):
                    raise
                return self._batch(what, requests[:half]) + self._batch(what, requests[half:])
            if None not in replies:
                return replies
        missing = requests[replies.index(None)][1][0]
        name = int(missing, 16) if what == "block" else missing
        raise LaggingError(f"it has no {what} {name}")
