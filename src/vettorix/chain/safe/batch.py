"""The firm's transactions, collected unsigned for a Safe in place of being sent."""

import os
import re
import time
from collections.abc import Callable
from typing import Any, Final, NoReturn

from attrs import evolve

from vettorix.chain.abi.address import Address, AddressLike, to_address
from vettorix.chain.abi.contract import Transaction
from vettorix.chain.abi.reverts import decode_revert
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.handle import Collector
from vettorix.chain.node import Node
from vettorix.chain.safe.batch_file import BatchEntry, BatchFile
from vettorix.chain.safe.simulation import Simulator
from vettorix.chain.safe.wallet import SafeContract, describe_account
from vettorix.errors import ChainError, FileError, InputError
from vettorix.infra.arguments import expect
from vettorix.infra.environment import to_path
from vettorix.infra.files import require_replaceable, write_file
from vettorix.infra.lock import lock
from vettorix.infra.text import read_text
from vettorix.protocol.hashing import to_hex

_MAX_BYTES: Final = 1024 * 1024


class SafeBatch:
    """Transactions for the Safe that is a Desk's firm, in a file for Safe's Transaction Builder.

    It needs no key and sends nothing. Each transaction is simulated from the Safe, after those
    before it, so one that would revert raises its own error and is not added.

    Args:
        desk: The Desk.
        path: The file. A batch that is in it already is added to.
        safe: The Safe. By default the file's, or else the firm. If the firm is not a Safe, the one
            that its role is offered to.

    Raises:
        InputError: The address is not a Safe's.
        FileError: The file holds something else, or a batch that was edited, is for another chain
            or Safe, or may have been executed already. It is left as it is.
        ChainError: A transaction in the file would now revert.
    """

    def __init__(
        self, desk: Desk, path: str | os.PathLike[str], *, safe: AddressLike | None = None
    ) -> None:
        expect(Desk, desk=desk)
        expect(str | os.PathLike, path=path)
        self._path, self._node = to_path(path), desk.node
        require_replaceable(self._path, "", "")
        self._saved = self._read()
        self.safe: Address = self._choose_safe(desk, safe)
        """The Safe's address."""
        self._simulator = Simulator(SafeContract(desk.node, self.safe))
        self._file = self._open()
        collector = Collector(self.safe, self.add, self._has)
        self.desk = Desk(_Preview(desk.node, self._call_after), desk.address, collector)
        """The Desk as the batch would leave it, with the Safe in place of a signer.

        Its methods that return nothing, such as `deposit`, `set_places` and `accept_firm`, add to
        the batch, as do those of `Examiner.of(batch.desk)`. For the others, use `add`.
        """
        # This read runs the file's transactions, so one that has gone stale is reported now.
        self.desk.firm()

    def add(self, transaction: Transaction[Any]) -> None:
        """Add a binding's `transaction`, such as `desk.contract.fund(7)`. `save` writes it.

        Raises:
            ContractError: It would revert.
            InputError: The batch has it already, or the Safe has not accepted the firm's role.
        """
        expect(Transaction, transaction=transaction)
        entry = BatchEntry.of(transaction)
        if entry != BatchEntry.of(self.desk.contract.accept_ownership()):
            self.require_firm()
        self.require_new(transaction)
        transaction.decode(self._call_after(entry.to, entry.data, self.safe, None))
        self._file = evolve(self._file, entries=(*self._file.entries, entry))

    def save(self) -> None:
        """Write the file, whole or not at all. With nothing new to write, it is not touched.

        Raises:
            FileError: It cannot be written, or something else has changed it since it was read.
        """
        if not self.unsaved:
            return
        with lock(self._node.folder / "locks" / "safe-batch"):
            if self._read() != self._saved:
                cause = "it changed while this was being added, so it was left as it is. Try again."
                raise FileError(str(self._path), cause)
            write_file(self._path, self._file.to_json())
        self._saved = self._file

    def describe(self) -> list[str]:
        """Return a numbered line for each transaction, with its method and raw arguments."""
        return [f"{place}. {each}" for place, each in enumerate(self._file.entries, start=1)]

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain data for `json.dumps`, with each transaction's `to` and `data`."""
        transactions = [
            {"to": e.to, "data": to_hex(e.data), "method": e.method, "arguments": e.arguments}
            for e in self._file.entries
        ]
        return {
            "file": str(self._path),
            "chainId": self._file.chain_id,
            "safe": self.safe,
            "transactions": transactions,
        }

    @property
    def unsaved(self) -> int:
        """How many transactions have been added since the file was read or saved.

        :meta private:
        """
        return len(self._file.entries) - len(self._saved.entries if self._saved else ())

    def require_firm(self) -> None:
        """Raise `InputError` unless the Safe would be the firm once the batch so far has run.

        Until then, what it deposited would be another's to sweep.

        :meta private:
        """
        if (firm := self.desk.firm()) == self.safe:
            return
        if self.desk.firm_offered_to() != self.safe:
            raise InputError(f"The batch is for the Safe {self.safe}, but the firm is {firm}.")
        raise InputError(
            f"The Safe {self.safe} has not accepted the firm's role, so the Desk and its money are "
            f"still {firm}'s. Begin the batch with `vettorix desk accept-firm`."
        )

    def require_new(self, transaction: Transaction[Any]) -> None:
        """Raise `InputError` if the batch has `transaction`, as after a command was run twice.

        :meta private:
        """
        if self._has(transaction):
            entry = BatchEntry.of(transaction)
            raise InputError(
                f"The batch has this already, as transaction {self._file.entries.index(entry) + 1}"
                f": {entry}. To do it twice, use a second batch."
            )

    def _has(self, transaction: Transaction[Any]) -> bool:
        entry = BatchEntry.of(transaction)
        alike = [e for e in self._file.entries if (e.to, e.data[:4]) == (entry.to, entry.data[:4])]
        # A setting that was changed since can be set back.
        return entry in (alike[-1:] if re.match("set[A-Z]", transaction.name) else alike)

    def _read(self) -> BatchFile | None:
        text = read_text(self._path, _MAX_BYTES) if self._path.exists() else ""
        return BatchFile.parse(text, str(self._path)) if text.strip() else None

    def _choose_safe(self, desk: Desk, given: AddressLike | None) -> Address:
        if given is not None:
            return to_address(given, "Safe")
        firm, heir = desk.firm(), desk.firm_offered_to()
        if heir and self._saved and self._saved.safe == heir:
            return heir
        return heir if heir and not SafeContract(desk.node, firm).state() else firm

    def _open(self) -> BatchFile:
        """The file's batch, if it is safe to add to, or else an empty one."""
        chain_id, saved = self._node.chain_id, self._saved
        if (state := SafeContract(self._node, self.safe).state()) is None:
            raise InputError(
                f"A batch is for a Safe, and {self.safe} is "
                f"{describe_account(self._node, self.safe)}."
            )
        if saved is None:
            return BatchFile(chain_id, self.safe, state.nonce, int(time.time() * 1_000))
        if saved.chain_id != chain_id:
            cause = f"it is a batch for chain {saved.chain_id}, not {chain_id}"
        elif saved.safe != self.safe:
            cause = f"it is a batch for the Safe {saved.safe}, not {self.safe}"
        elif saved.nonce != state.nonce:
            cause = (
                "the Safe has executed a transaction since this batch was begun, perhaps this one, "
                "which must not run twice"
            )
        else:
            return saved
        raise FileError(str(self._path), f"{cause}. It was left as it is. Give another name.")

    def _call_after(
        self, to: Address | None, data: bytes, sender: Address | None, block: int | None
    ) -> bytes:
        """Make a call from the Safe, on the state that the batch would leave."""
        if to is None or sender not in (None, self.safe):
            raise InputError("After a batch, only a call from its Safe can be simulated.")
        entries = self._file.entries
        *earlier, last = self._simulator.run(
            [*((each.to, each.data) for each in entries), (to, data)], block
        )
        for place, (entry, result) in enumerate(zip(entries, earlier, strict=True), start=1):
            if not result.success:
                raise ChainError(
                    f"Transaction {place} of {self._path}, {entry}, would now revert, and the "
                    f"whole batch with it. Begin another. {decode_revert(result.return_data)}"
                )
        if not last.success:
            raise decode_revert(last.return_data)
        return last.return_data


class _Preview(Node):
    """A node whose calls see the state that a batch would leave, and which sends nothing."""

    def __init__(
        self, node: Node, call: Callable[[Address | None, bytes, Address | None, int | None], bytes]
    ) -> None:
        super().__init__(
            node.web3,
            name=node.name,
            remember=False,
            folder=node.folder,
            playback=node.playback,
            multicall=node.multicall,
            clock=node.clock,
        )
        self._call = call

    def call(
        self,
        to: Address | None,
        data: bytes,
        *,
        sender: Address | None = None,
        block: int | None = None,
    ) -> bytes:
        return self._call(to, data, sender, block)

    def send(self, *_: Any, **__: Any) -> NoReturn:
        raise Collector.refusal()
