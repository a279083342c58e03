"""Running a Safe's calls in order, each on the state that those before it left. Nothing is sent."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from hexbytes import HexBytes
from web3.types import RPCEndpoint

from vettorix.chain.abi.address import Address
from vettorix.chain.abi.contract import Call
from vettorix.chain.bindings.multicall import Multicall3Contract
from vettorix.chain.bindings.types import Call3, CallResult
from vettorix.chain.rpc.connection import message
from vettorix.chain.rpc.web3_errors import typed_errors
from vettorix.chain.safe.wallet import SafeContract
from vettorix.errors import ContractError, NodeError

_Calls: TypeAlias = Sequence[tuple[Address, bytes]]


class Simulator:
    """Simulates with `eth_simulateV1`, or through the Safe itself if an endpoint refuses that."""

    def __init__(self, safe: SafeContract) -> None:
        self._safe, self._node = safe, safe.node
        self._refusal: NodeError | None = None

    def run(self, calls: _Calls, block: int | None) -> Sequence[CallResult]:
        """Return each call's outcome. `block` is where to start, by default the latest."""
        if self._refusal is None:
            try:
                return self._on_the_node(calls, block)
            except NodeError as error:
                self._refusal = error
        if results := self._in_the_safe(calls, block):
            return results
        refusal, self._refusal = self._refusal, None
        raise type(refusal)(
            f"{refusal} Without eth_simulateV1, a batch needs the network's `multicall` and a Safe "
            "of version 1.3.0 or later."
        )

    def _on_the_node(self, calls: _Calls, block: int | None) -> list[CallResult]:
        at = self._node.present() if block is None else block
        messages = [message(to, data, self._safe.address) for to, data in calls]
        request = [
            {"blockStateCalls": [{"calls": messages}]},
            hex(at) if isinstance(at, int) else at,
        ]
        with typed_errors(self._node.name, "a simulation"):
            (made,) = self._node.web3.manager.request_blocking(
                RPCEndpoint("eth_simulateV1"), request
            )
            return [_to_result(each) for each, _ in zip(made["calls"], calls, strict=True)]

    def _in_the_safe(self, calls: _Calls, block: int | None) -> Sequence[CallResult] | None:
        """One plain `eth_call`: the Safe runs Multicall3's code as its own, and reverts."""
        if self._node.multicall is None:
            return None
        multicall = Multicall3Contract(self._node, self._node.multicall)
        inner = multicall.aggregate3([Call3(to, True, data) for to, data in calls])
        types, arguments = ("address", "bytes"), (multicall, inner.data)
        try:
            Call(self._safe, "simulateAndRevert", types, arguments, (), None).call(block=block)
        except ContractError as error:
            # The data is a word for success, a word for the length, and then the result.
            if int.from_bytes(error.data[:32]) == 1:
                return inner.decode(error.data[64:])
        return None


def _to_result(call: Any) -> CallResult:
    # Geth puts a revert's data in the error, and anvil where a result would be.
    data = (call.get("error") or {}).get("data") or call["returnData"]
    return CallResult(int(call["status"], 16) == 1, bytes(HexBytes(data)))
