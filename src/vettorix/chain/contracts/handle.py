"""What `Desk`, `Vault` and `Examiner` have in common: a binding, and a key that signs."""

from collections.abc import Callable
from copy import copy
from typing import Any, Generic, NoReturn, Self, TypeVar

from attrs import frozen

from vettorix.chain.abi.address import Address
from vettorix.chain.abi.contract import Contract, Transaction
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Receipt
from vettorix.chain.tx.signer import Signer, require_signer
from vettorix.errors import InputError

C = TypeVar("C", bound=Contract)


@frozen
class Collector:
    """Takes a signer's place for an account that signs elsewhere, and keeps its transactions."""

    address: Address
    add: Callable[[Transaction[Any]], None]
    has: Callable[[Transaction[Any]], bool]

    def sign_transaction(self, _: Any, /) -> NoReturn:
        """Refuse, since it has no key."""
        raise self.refusal()

    @staticmethod
    def refusal() -> InputError:
        """The error for a step that has to be sent, because its outcome is read."""
        return InputError(
            "A batch sends nothing, and this returns what came of its transaction. Add the call "
            "itself, as in `batch.add(desk.contract.fund(7))`. A Safe's batch cannot deploy."
        )


class ContractHandle(Generic[C]):
    """A generated binding, as `contract`, and the key that signs for it, if any."""

    def __init__(self, contract: C, signer: Signer | None) -> None:
        if signer is not None:
            require_signer(signer)
        self.contract = contract
        self.signer = signer

    def using(self, signer: Signer | None) -> Self:
        """Return a copy of this handle that signs with `signer`, or that only reads if None."""
        if signer is not None:
            require_signer(signer)
        other = copy(self)
        other.signer = signer
        return other

    @property
    def node(self) -> Node:
        """The connection to its chain."""
        return self.contract.node

    @property
    def address(self) -> Address:
        """The contract's address."""
        return self.contract.address

    def __repr__(self) -> str:
        return repr(self.contract)

    @property
    def _signer(self) -> Signer:
        if self.signer is None:
            name = type(self).__name__
            raise InputError(f"This {name} has no signer, so it can only read. Call `using(key)`.")
        return self.signer

    def _send(self, transaction: Transaction[Any]) -> Receipt:
        return transaction.send(self._signer)

    def _submit(self, transaction: Transaction[Any], *, idempotent: bool = False) -> None:
        """Send a transaction whose outcome is not read, or hand it to a `Collector`."""
        if isinstance(self.signer, Collector):
            self.signer.add(transaction)
        else:
            transaction.send(self._signer, idempotent=idempotent)

    def _set(self, transaction: Transaction[Any]) -> None:
        self._submit(transaction, idempotent=True)
