"""An in-process chain that keeps time and counts blocks as Robinhood Chain does.

py-evm is archived, so this is the only module that imports it.
"""

import threading
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, Final, cast

from attrs import frozen
from eth.abc import BlockHeaderAPI, VirtualMachineAPI
from eth.chains.base import MiningChain
from eth.db.atomic import AtomicDB
from eth.db.backends.memory import MemoryDB
from eth.vm.forks.prague import PragueVM
from eth_tester import EthereumTester, PyEVMBackend
from eth_tester.backends.pyevm.main import _get_vm_for_block_number, get_default_genesis_params
from eth_typing import Address as RawAddress
from eth_typing import BlockNumber
from web3 import EthereumTesterProvider
from web3.providers.eth_tester.middleware import ethereum_tester_middleware
from web3.types import RPCEndpoint, RPCResponse

from vettorix.chain.abi.address import Address, to_address
from vettorix.errors import InputError
from vettorix.infra.network import LOCAL_CHAIN_ID
from vettorix.protocol.hashing import hash_words, to_hex
from vettorix.sandbox import numbering
from vettorix.sandbox.bindings.arb_sys import ArbSysStandInContract
from vettorix.sandbox.bindings.history import HistoryStandInContract

CHAIN_ID: Final = LOCAL_CHAIN_ID
"""Not Robinhood Chain's, so that nothing signed here is valid there."""

FIRST_BLOCK: Final = 78_000_000
BLOCK_GAS: Final = 32_000_000

_ARB_SYS = RawAddress((0x64).to_bytes(20))
_HISTORY = RawAddress(bytes.fromhex("0000F90827F1C53a10cb7A02335B175320002935"))
_ETHER = 10**18
# The sender of a call that names none. It must afford the gas.
_NOBODY = "0x" + "00" * 20
_FROM_SOMEONE = ("eth_call", "eth_estimateGas", "eth_createAccessList")
_REPEATABLE = ("eth_call", "eth_getBlockByNumber")
_MAX_KEPT = 4_096
_LAST_PLAIN_TYPE = 2
# The last commit's draw block must really be mined, since it needs a hash.
_DRAW_DELAY_BLOCKS = 2


class _VM(PragueVM):
    @classmethod
    def validate_header(cls, header: BlockHeaderAPI, parent_header: BlockHeaderAPI) -> None:
        """Accept our own headers unchecked: Ethereum's rules forbid sharing a timestamp."""


class _Chain(MiningChain):
    chain_id = CHAIN_ID
    vm_configuration = ((BlockNumber(0), _VM),)
    reader: VirtualMachineAPI | None = None

    def create_header_from_parent(
        self, parent_header: BlockHeaderAPI, **header_params: Any
    ) -> BlockHeaderAPI:
        # py-evm would read the wall clock here. Ours stands still until it is moved.
        fixed = {"timestamp": parent_header.timestamp, "gas_limit": parent_header.gas_limit}
        return super().create_header_from_parent(parent_header, **header_params | fixed)

    def get_vm(self, at_header: BlockHeaderAPI | None = None) -> VirtualMachineAPI:
        # Reads of a mined block undo what they do, so they can share a VM and what it has loaded.
        if at_header is None or at_header.block_number >= self.header.block_number:
            return super().get_vm(self.header if at_header is None else at_header)
        if self.reader is None or self.reader.get_header().hash != at_header.hash:
            self.reader = super().get_vm(at_header)
        return self.reader

    def get_transaction_builder(self) -> Any:
        return self.get_vm().get_transaction_builder()


class _Backend(PyEVMBackend):  # type: ignore[misc]
    """Does at the start of each block what ArbOS does: sets its number, records the last hash."""

    def __init__(self, genesis: dict[str, Any], state: dict[RawAddress, Any]) -> None:
        self.account_keys = ()
        self.database = MemoryDB()
        self.chain = cast("_Chain", _Chain.from_genesis(AtomicDB(self.database), genesis, state))
        self.numbers = [FIRST_BLOCK]
        self.open_block(FIRST_BLOCK + 1, genesis["timestamp"])

    def mine_blocks(self, num_blocks: int = 1, coinbase: object = None) -> tuple[bytes, ...]:
        hashes = []
        for _ in range(num_blocks):
            lead = self.chain.get_vm().state.get_storage(_ARB_SYS, 0)
            header = self.chain.mine_block().header
            hashes.append(header.hash)
            self.numbers.append(header.block_number + lead)
            self.open_block(self.numbers[-1] + 1, header.timestamp)
        return tuple(hashes)

    def open_block(self, number: int, timestamp: int) -> None:
        header, state = self.chain.header, self.chain.get_vm().state
        state.set_storage(_ARB_SYS, 0, number - header.block_number)
        slot = int.from_bytes(hash_words(self.numbers[-1], 0))
        state.set_storage(_HISTORY, slot, int.from_bytes(header.parent_hash))
        state.persist()
        self.chain.header = header.copy(timestamp=timestamp, state_root=state.state_root)

    def call(self, transaction: dict[str, Any], block_number: Any = "latest") -> Any:
        # A real node charges no gas for a call, so one from an address with no ether works.
        state = _get_vm_for_block_number(self.chain, block_number).state
        before = state.snapshot()
        if not state.get_balance(transaction["from"]):
            state.delta_balance(transaction["from"], _ETHER)
        try:
            return super().call(transaction, block_number)
        finally:
            state.revert(before)

    def get_accounts(self) -> tuple[bytes, ...]:
        return (bytes(20),)


@frozen(repr=False)
class ChainState:
    """A copy of the whole chain."""

    database: dict[bytes, bytes]
    pending: Any
    """py-evm's header of the block that is open."""
    numbers: tuple[int, ...]


class EmbeddedChain(EthereumTesterProvider):
    """A web3 provider. Its replies carry L2 numbers, far from the EVM's own `block.number`.

    The same arguments and transactions give the same block hashes; `seed` varies them.
    """

    # Without web3's search for a default sender, which takes three requests for each call.
    _middleware = (ethereum_tester_middleware,)  # type: ignore[assignment]

    def __init__(
        self, *, timestamp: int, seed: int, funded: list[str], code: Mapping[str, bytes]
    ) -> None:
        state = {_raw(address): _account(balance=1_000 * _ETHER) for address in funded}
        state |= {_raw(address): _account(code=runtime) for address, runtime in code.items()}
        state[_raw(_NOBODY)] = _account(balance=1_000 * _ETHER)
        state[_ARB_SYS] = _account(ArbSysStandInContract.runtime_code(), storage={0: FIRST_BLOCK})
        state[_HISTORY] = _account(HistoryStandInContract.runtime_code())
        genesis = {"timestamp": timestamp, "gas_limit": BLOCK_GAS, "extra_data": hash_words(seed)}
        self._backend = _Backend(get_default_genesis_params(genesis), state)
        self.tip = 10**9
        """The priority fee that it suggests, in wei. Its base fee soon falls to nearly nothing."""
        self._lock = threading.RLock()
        self._kept: dict[tuple[bytes, str, str], RPCResponse] = {}
        super().__init__(EthereumTester(self._backend))

    @property
    def timestamp(self) -> int:
        """The chain's clock."""
        return self._backend.chain.header.timestamp

    def advance(self, *, blocks: int, seconds: int) -> None:
        """Let some blocks, at least one, and some time pass."""
        with self._lock:
            number = self._backend.numbers[-1] + blocks
            self._backend.mine_blocks(min(blocks - 1, _DRAW_DELAY_BLOCKS))
            self._backend.open_block(number, self.timestamp + seconds)
            self._backend.mine_blocks()

    def mined_up_to(self, number: int) -> int:
        """The last block that was mined at or before `number`, or else the first of all."""
        with self._lock:
            numbers = self._backend.numbers
            return numbers[max(bisect_right(numbers, number) - 1, 0)]

    def credit(self, address: str, wei: int) -> None:
        """Add to an address's ether, in a block of its own."""
        with self._lock:
            chain = self._backend.chain
            state = chain.get_vm().state
            state.delta_balance(_raw(address), wei)
            state.persist()
            chain.header = chain.header.copy(state_root=state.state_root)
            self._backend.mine_blocks()

    def read_transaction(self, raw: bytes) -> tuple[Address, Address | None, bytes]:
        """Return the sender, recipient and data of a signed transaction, or raise `InputError`."""
        try:
            found = _VM.get_transaction_builder().decode(raw)
            found.validate()
            sender = to_address(to_hex(found.sender))
        except Exception:  # noqa: BLE001 (each layer of the decoding has its own errors)
            raise InputError("This is not a signed transaction.") from None
        if (found.type_id or 0) > _LAST_PLAIN_TYPE or found.chain_id != CHAIN_ID:
            raise InputError(f"Sign it for chain {CHAIN_ID}, with no blobs or authorisations.")
        return sender, to_address(to_hex(found.to)) if found.to else None, found.data

    def snapshot(self) -> ChainState:
        """Copy the state."""
        with self._lock:
            backend = self._backend
            return ChainState(
                dict(backend.database.kv_store), backend.chain.header, (*backend.numbers,)
            )

    def revert(self, snapshot: ChainState) -> None:
        """Go back to a copy."""
        with self._lock:
            self._backend.database.kv_store = dict(snapshot.database)
            self._backend.chain.header = snapshot.pending
            self._backend.numbers = list(snapshot.numbers)

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        """Answer a request, one at a time."""
        with self._lock:
            if method not in _REPEATABLE:
                return self._answer(method, params)
            # The open block's hash stands for all state and history, so it survives a revert.
            key = self._backend.chain.header.hash, method, repr(params)
            if key not in self._kept:
                if len(self._kept) == _MAX_KEPT:
                    del self._kept[next(iter(self._kept))]
                self._kept[key] = self._answer(method, params)
            return self._kept[key].copy()

    def _answer(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        reply: RPCResponse = {"jsonrpc": "2.0", "id": 0}
        if method == "eth_chainId":
            return reply | {"result": CHAIN_ID}
        if method == "eth_maxPriorityFeePerGas":
            return reply | {"result": self.tip}
        if (local := numbering.to_evm(method, params, self._backend.numbers)) is None:
            if method == "eth_getLogs":
                return reply | {"result": []}
            return reply | {"error": {"code": -32000, "message": "no such block was mined"}}
        if method in _FROM_SOMEONE and not local[0].get("from"):
            local[0] = {**local[0], "from": _NOBODY}
        try:
            reply = super().make_request(method, local)
        except BaseException:
            # A read that was cut short has not undone what it did.
            self._backend.chain.reader = None
            raise
        if "result" in reply:
            numbers = [*self._backend.numbers, self._backend.numbers[-1] + 1]
            reply["result"] = numbering.to_l2(method, reply["result"], numbers)
        return reply


def _raw(address: str) -> RawAddress:
    return RawAddress(bytes.fromhex(address[2:]))


def _account(
    code: bytes = b"", *, balance: int = 0, storage: dict[int, int] | None = None
) -> dict[str, Any]:
    return {"balance": balance, "nonce": 0, "code": code, "storage": storage or {}}
