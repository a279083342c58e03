"""The one way to a chain: reads, logs and transactions."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from web3 import Web3

from vettorix.chain.abi.address import Address, AddressLike, to_address
from vettorix.chain.contracts.playback import Playback, Recording
from vettorix.chain.rpc.connection import Connection
from vettorix.chain.rpc.provider import RpcProvider
from vettorix.chain.rpc.records import Receipt
from vettorix.chain.tx.outbox import FileOutbox, Outbox
from vettorix.chain.tx.sender import Sender
from vettorix.chain.tx.signer import Signer, require_signer
from vettorix.errors import InputError
from vettorix.infra.arguments import expect
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.infra.environment import to_path
from vettorix.infra.home import data_folder
from vettorix.infra.network import Network


class _Label(threading.local):
    text: str | None = None
    used: bool = False


class Node(Connection):
    """A connection to a chain, through which every read and transaction goes.

    `Node.of(network)` and `Node.connect(url)` make one that retries, fails over and keeps within an
    endpoint's limits. The constructor takes any web3 provider.

    Args:
        web3: The provider.
        name: What errors call it.
        remember: Keep signed transactions and nonces on disk, and take no answer from below a block
            that was seen. By default, only on Robinhood Chain. Turn it off for a chain that is
            rewound to snapshots.
        folder: Where that is kept. By default, the data folder.
        gas_limit: Give every transaction this much gas, and estimate none.
        playback: On a sandbox, which sessions its feeds hold whole.
        multicall: The address of Multicall3, to make many reads in one request.
        clock: What to wait on between tries.

    Example:
        >>> from vettorix import Sandbox
        >>> world = Sandbox(symbols=["NVDA"], start="2026-10-26T12:00:00Z")
        >>> world.node.chain_id, world.node.balance(world.firm) > 0
        (31337, True)
    """

    def __init__(
        self,
        web3: Web3,
        *,
        name: str = "the node",
        remember: bool | None = None,
        folder: Path | None = None,
        gas_limit: int | None = None,
        playback: Playback | None = None,
        multicall: AddressLike | None = None,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        expect(Web3, web3=web3)
        super().__init__(web3, name, clock, remember=remember)
        self.playback = playback
        self.multicall = None if multicall is None else to_address(multicall, "Multicall3")
        self.last_mined: bytes | None = None
        """The hash of the last transaction that it saw through."""
        self._gas_limit = gas_limit
        self.folder = to_path(folder) if folder else data_folder()
        """Where its outbox and its runners' journals are kept."""
        self._file_outbox, self._memory_outbox = FileOutbox(self.folder / "outbox.sqlite"), Outbox()
        self._label = _Label()

    @classmethod
    def connect(
        cls,
        *urls: str,
        chain_id: int | None = None,
        multicall: AddressLike | None = None,
        remember: bool = True,
        clock: Clock = SYSTEM_CLOCK,
    ) -> Self:
        """Use JSON-RPC endpoints over HTTP. No request is made yet.

        Args:
            urls: The endpoints, best first. A key in a URL never reaches a log or an error.
            chain_id: If given, an endpoint on another chain is dropped.
            multicall: The address of Multicall3, to make many reads in one request.
            remember: Keep signed transactions on disk. Turn it off for a chain that is rewound.
            clock: What to wait on between tries.

        Raises:
            InputError: There is no URL, or one is not HTTP.
        """
        for url in urls:
            expect(str, url=url)
        expect(int | None, chain_id=chain_id)
        rpc = RpcProvider(urls, chain_id=chain_id, clock=clock)
        web3, name = Web3(rpc, middleware=[]), f"the node at {rpc.hosts}"
        return cls(web3, name=name, remember=remember, multicall=multicall, clock=clock)

    @classmethod
    def of(
        cls, network: Network, *urls: str, remember: bool = True, clock: Clock = SYSTEM_CLOCK
    ) -> Self:
        """Connect to `network`, through its own endpoints unless `urls` are given.

        `remember` and `clock` are as in `connect`. No request is made yet.
        """
        expect(Network, network=network)
        node = cls.connect(
            *urls or network.rpc,
            chain_id=network.chain_id,
            multicall=network.multicall,
            remember=remember,
            clock=clock,
        )
        node.playback = Recording(network.sandbox) if network.sandbox else None
        return node

    def send(
        self,
        signer: Signer,
        to: Address | None,
        data: bytes,
        *,
        gas_floor: int = 0,
        idempotent: bool = False,
        same_call: Callable[[bytes], bool] | None = None,
    ) -> Receipt:
        """Simulate a transaction, send it and wait until it is mined.

        After an `UnconfirmedError` or a crash, making the same call again cannot send it twice.
        Threads that share a key take turns, as do processes if the node is to `remember`.

        Args:
            signer: The key that signs and pays.
            to: The contract, or None to deploy one.
            data: The calldata, or the creation code.
            gas_floor: The least gas to give, where an estimate may be too low.
            idempotent: Send it anew even if an earlier try was mined, as suits a setter.
            same_call: Under `once`, says whether the data mined under the label is this call's. By
                default it must name the same function, or deploy the very same bytes.

        Raises:
            ContractError: It would revert, so nothing was sent; or it reverted once mined.
            RejectedError: The node refused it, as for too little ether. Nothing changed.
            UnconfirmedError: It has no receipt yet, and may still be mined.
        """
        expect(Callable | None, same_call=same_call)
        return self._send(self._sender(signer), to, data, gas_floor, idempotent, same_call)

    def set_code(self, signer: Signer, delegate: Address, to: Address, data: bytes) -> Receipt:
        """Make a call, in a transaction that first points the signer's account at `delegate`.

        That is EIP-7702, and the zero address clears the code. The call is simulated on the old
        code. A chain skips an authorisation that it cannot use, so read the code afterwards.

        :meta private:
        """
        return self._send(self._sender(signer, delegate), to, data, 0, idempotent=True)

    @contextmanager
    def once(self, label: str) -> Iterator[None]:
        """Make the one transaction that this thread sends in the `with` block safe to retry.

        For 30 days, a key gets only one transaction mined under `label`. A retry returns the first
        one's receipt, even if its amounts or texts differ, as after a fresh quote.

        Raises:
            InputError: The label was used for another contract, function, first argument, address
                or hash; or a second transaction is sent in the block.
        """
        expect(str, label=label)
        outer = self._label.text, self._label.used
        self._label.text, self._label.used = label, False
        try:
            yield
        finally:
            self._label.text, self._label.used = outer

    def recall(self, signer: Signer, label: str) -> Receipt | None:
        """Return the receipt of what `signer` sent under `label`, or None if nothing was mined."""
        expect(str, label=label)
        return self._sender(signer).recall(label)

    def _sender(self, signer: Signer, delegate: Address | None = None) -> Sender:
        require_signer(signer)
        outbox = self._file_outbox if self._remember else self._memory_outbox
        return Sender(self, outbox, signer, self._gas_limit, delegate)

    def _send(
        self,
        sender: Sender,
        to: Address | None,
        data: bytes,
        gas_floor: int,
        idempotent: bool,
        same_call: Callable[[bytes], bool] | None = None,
    ) -> Receipt:
        label = self._label
        if label.text is not None and label.used:
            raise InputError(f"Only one transaction can be sent under the label {label.text!r}.")
        label.used = True
        receipt = sender.send(to, data, gas_floor, label.text, idempotent, same_call)
        self.last_mined = receipt.transaction_hash
        return receipt
