"""What the generated bindings are made of: contracts, calls, transactions and events."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import resources
from typing import Any, ClassVar, Final, Generic, Self, TypeVar, cast

from attrs import field, fields, frozen

from vettorix.chain.abi.address import Address, AddressLike, to_address
from vettorix.chain.abi.codec import decode, encode, to_record, to_typed
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Log, Receipt
from vettorix.chain.tx.signer import Signer
from vettorix.errors import ChainError, ContractError, InputError, NodeError
from vettorix.infra.arguments import expect
from vettorix.protocol.hashing import keccak256

T = TypeVar("T")
E = TypeVar("E", bound="Event")

_PUSH4: Final = b"\x63"


@frozen
class Event:
    """A decoded log. Events with equal fields are equal, wherever they were found."""

    TYPES: ClassVar[tuple[str, ...]]
    INDEXED: ClassVar[tuple[bool, ...]]

    # Typed as present, so that no reader of the chain has to check it.
    log: Log = field(default=cast("Log", None), kw_only=True, eq=False, repr=False)
    """Its block and transaction. None only for an event that you made yourself."""

    @classmethod
    def topics(cls, **indexed: object) -> list[bytes | None]:
        """Build the log filter for this event, narrowed by the values of some `indexed` fields.

        Raises:
            InputError: A field is not one of its indexed ones.
        """
        topics: list[bytes | None] = [keccak256(f"{cls.__name__}({','.join(cls.TYPES)})".encode())]
        names = [each.name for each in fields(cls) if not each.kw_only]
        for name, kind, is_indexed in zip(names, cls.TYPES, cls.INDEXED, strict=True):
            if is_indexed:
                value = indexed.pop(name, None)
                topics.append(None if value is None else encode(cls.__name__, [kind], [value]))
        if indexed:
            raise InputError(f"{cls.__name__} has no indexed field {', '.join(indexed)}.")
        return topics

    @classmethod
    def from_log(cls, log: Log) -> Self | None:
        """Decode `log`, or return None if it is another event. The emitter is not checked."""
        wanted = cls.topics()
        if log.topics[:1] != (wanted[0],) or len(log.topics) != len(wanted):
            return None
        layout = list(zip(cls.TYPES, cls.INDEXED, strict=True))
        topics = iter(_decode([kind for kind, i in layout if i], b"".join(log.topics[1:]), cls))
        data = iter(_decode([kind for kind, i in layout if not i], log.data, cls))
        values = [next(topics if is_indexed else data) for is_indexed in cls.INDEXED]
        return cast("Self", to_record(cls, values, log=log))


class Contract:
    """A contract at an address. Each binding adds a typed method for each function."""

    NAME: ClassVar[str]
    EVENTS: ClassVar[tuple[type[Event], ...]] = ()
    """The class of each event that it emits."""

    def __init__(self, node: Node, address: AddressLike) -> None:
        expect(Node, node=node)
        self.node = node
        self.address: Address = to_address(address, f"{self.NAME}'s address")

    @classmethod
    def artifact(cls) -> dict[str, Any]:
        """The compiler's `abi`, `bytecode` and `deployedBytecode`, for use with other tools."""
        return _artifact(cls.__module__.rpartition(".")[0], cls.NAME)

    @classmethod
    def runtime_code(cls) -> bytes:
        """The code that a deployment leaves on chain, with any immutables still zero."""
        return bytes.fromhex(cls.artifact()["deployedBytecode"][2:])

    @classmethod
    def decode_log(cls, log: Log) -> Event | None:
        """Decode `log` as whichever of its events that is, if any. The emitter is not checked."""
        kind = cls._events_by_topic().get(log.topics[0]) if log.topics else None
        return kind.from_log(log) if kind else None

    def events_in(self, receipt: Receipt, kind: type[E]) -> tuple[E, ...]:
        """Decode this contract's events of one `kind` in `receipt`, and no other emitter's."""
        return self._own(receipt.logs, kind)

    def history_of(
        self,
        kind: type[E],
        *,
        first_block: int = 0,
        last_block: int | None = None,
        **indexed: object,
    ) -> tuple[E, ...]:
        """Read this contract's past events of one kind, oldest first.

        Args:
            kind: The event's class.
            first_block: Where to start.
            last_block: Where to end. By default, the latest block.
            indexed: Values that its indexed fields must have, such as `id=7`.
        """
        logs = self.node.logs(self.address, kind.topics(**indexed), first_block, last_block)
        return self._own(logs, kind)

    def __repr__(self) -> str:
        return f"<{self.NAME} at {self.address}>"

    @classmethod
    def _deploy(cls, node: Node, signer: Signer, types: Sequence[str], *args: object) -> Self:
        expect(Node, node=node)
        code = bytes.fromhex(cls.artifact()["bytecode"][2:])
        data = code + encode(cls.NAME, types, args)
        receipt = node.send(signer, None, data, same_call=lambda mined: mined.startswith(code))
        return cls(node, str(receipt.contract_address))

    @classmethod
    @cache
    def _events_by_topic(cls) -> dict[bytes | None, type[Event]]:
        return {kind.topics()[0]: kind for kind in cls.EVENTS}

    def _own(self, logs: Iterable[Log], kind: type[E]) -> tuple[E, ...]:
        events = (kind.from_log(log) for log in logs if log.address == self.address)
        return tuple(event for event in events if event is not None)


@frozen
class Call(Generic[T]):
    """A contract's function with its arguments, as a binding returns it. Nothing has run yet."""

    contract: Contract
    name: str
    _types: tuple[str, ...] = field(repr=False)
    args: tuple[object, ...]
    _result_types: tuple[str, ...] = field(repr=False)
    _result: Any = field(repr=False)

    @property
    def data(self) -> bytes:
        """The calldata, for a wallet of your own."""
        selector = keccak256(f"{self.name}({','.join(self._types)})".encode())[:4]
        return selector + encode(self.name, self._types, self.args)

    def call(self, *, sender: AddressLike | None = None, block: int | None = None) -> T:
        """Run it without sending anything, and return what it returns.

        Args:
            sender: Who to make the call as.
            block: The number of the block to make it at. By default, the latest.

        Raises:
            ContractError: It reverted. The subclass is the contract's own error.
            ChainError: The answer does not fit the ABI, as when the address is wrong.
        """
        caller = None if sender is None else to_address(sender, "sender")
        contract = self.contract
        return self.decode(
            contract.node.call(contract.address, self.data, sender=caller, block=block)
        )

    def call_if_known(self) -> T | None:
        """Run it as `call` does, but return None if the contract has no such function."""
        try:
            return self.call()
        except ContractError as error:
            if error.data:
                raise
        # A faulty node can give a bare revert too, and None would then pass for an older contract.
        node = self.contract.node
        if _PUSH4 + self.data[:4] in node.code(self.contract.address):
            raise NodeError(f"{self.contract!r} has {self.name}(), but {node.name} said it fails.")
        return None

    def decode(self, returned: bytes) -> T:
        """Decode `returned`, the function's raw result, or raise `ChainError`."""
        values = _decode(self._result_types, returned, f"{self.name}() of {self.contract!r}")
        if not values:
            return cast("T", None)
        return cast("T", to_typed(values[0] if len(values) == 1 else values, self._result))


@frozen
class Transaction(Call[T]):
    """A call that changes state. `call` simulates it."""

    def send(self, signer: Signer, *, gas_floor: int = 0, idempotent: bool = False) -> Receipt:
        """Simulate it, sign it, send it and wait until it is mined.

        Args:
            signer: The key that signs and pays.
            gas_floor: The least gas to give, where an estimate may be too low.
            idempotent: Send it anew even if an earlier try was mined, as suits a setter.

        Raises:
            ContractError: It would revert, so nothing was sent; or it reverted once mined.
            RejectedError: The node refused it, as for too little ether. Nothing changed.
            UnconfirmedError: It has no receipt yet. Sending it again cannot send it twice.
        """
        return self.contract.node.send(
            signer,
            self.contract.address,
            self.data,
            gas_floor=gas_floor,
            idempotent=idempotent,
            same_call=self._is_same_call,
        )

    def _is_same_call(self, data: bytes) -> bool:
        """Whether `data` asks the same thing as this call, though perhaps for other amounts.

        The first argument, such as an exam's id, and every address, hash and symbol must match.
        """
        own = self.data
        if data[:4] != own[:4]:
            return False
        theirs, ours = (_decode(self._types, each[4:], self.name) for each in (data, own))
        return all(
            theirs[place] == ours[place]
            for place, kind in enumerate(self._types)
            if place == 0 or kind.startswith(("address", "bytes32"))
        )


def _decode(types: Sequence[str], data: bytes, what: object) -> tuple[Any, ...]:
    try:
        return decode(types, data)
    except ValueError:
        raise ChainError(
            f"{what} gave {len(data)} bytes that do not fit its ABI. "
            "Check the address and the network."
        ) from None


@cache
def _artifact(package: str, name: str) -> dict[str, Any]:
    text = resources.files(package).joinpath(f"{name}.json").read_text("utf-8")
    return cast("dict[str, Any]", json.loads(text))
