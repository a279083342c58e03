"""The JSON file that Safe's Transaction Builder imports."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Final, Self

from attrs import frozen

from vettorix.chain.abi.address import Address, checksummed, to_address
from vettorix.chain.abi.codec import decode, encode
from vettorix.chain.abi.contract import Call
from vettorix.errors import FileError
from vettorix.infra.json_input import parse_json
from vettorix.protocol.hashing import keccak256, to_hex

_NONCE_KEY: Final = "createdAtSafeNonce"
"""Our own addition to `meta`, which the Builder passes over."""


def _from_hex(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("0x"))


# How to write and read each type of argument. The Builder takes them all as text.
_SPELLINGS: Final[Mapping[str, tuple[Callable[[Any], str], Callable[[str], Any]]]] = {
    "address": (checksummed, str),
    "bool": (json.dumps, {"true": True, "false": False}.__getitem__),
    "bytes": (to_hex, _from_hex),
    "bytes32": (to_hex, _from_hex),
    **{f"uint{bits}": (str, int) for bits in range(8, 257, 8)},
}


@frozen
class BatchEntry:
    """One call of a batch, which sends no ether."""

    to: Address
    data: bytes
    method: str | None = None
    """None if its arguments cannot be written as plain text, so that only `data` is given."""
    inputs: tuple[tuple[str, str], ...] = ()
    """Each argument's name and type."""

    @classmethod
    def of(cls, call: Call[Any]) -> Self:
        """Describe a binding's call, with the names that its contract's ABI gives."""
        to, data = call.contract.address, call.data
        for each in call.contract.artifact()["abi"]:
            if each["type"] == "function":
                inputs = tuple((one["name"], one["type"]) for one in each["inputs"])
                is_plain = all(name and kind in _SPELLINGS for name, kind in inputs)
                if is_plain and _selector(each["name"], inputs) == data[:4]:
                    return cls(to, data, each["name"], inputs)
        return cls(to, data)

    @classmethod
    def from_dict(cls, item: Any) -> Self:
        """Read what `to_dict` wrote."""
        to = to_address(item["to"])
        if item["data"]:
            return cls(to, _from_hex(item["data"]))
        method = item["contractMethod"]["name"]
        inputs = tuple((one["name"], one["type"]) for one in item["contractMethod"]["inputs"])
        values = [_SPELLINGS[kind][1](item["contractInputsValues"][name]) for name, kind in inputs]
        data = _selector(method, inputs) + encode(method, [kind for _, kind in inputs], values)
        return cls(to, data, method, inputs)

    @property
    def arguments(self) -> dict[str, str]:
        """Each argument by its name, as text."""
        values = decode([kind for _, kind in self.inputs], self.data[4:])
        return {
            name: _SPELLINGS[kind][0](value)
            for (name, kind), value in zip(self.inputs, values, strict=True)
        }

    def to_dict(self) -> dict[str, Any]:
        """Write it as an item of the file's `transactions`."""
        if self.method is None:
            return {"to": self.to, "value": "0", "data": to_hex(self.data)}
        inputs = [{"internalType": kind, "name": name, "type": kind} for name, kind in self.inputs]
        return {
            "to": self.to,
            "value": "0",
            # Given any data, the Builder would show that hex in place of the method.
            "data": None,
            "contractMethod": {"inputs": inputs, "name": self.method, "payable": False},
            "contractInputsValues": self.arguments,
        }

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"{f'{self.method}({arguments})' if self.method else to_hex(self.data)} on {self.to}"


@frozen
class BatchFile:
    """All that a batch's file holds."""

    chain_id: int
    safe: Address
    nonce: int
    """The Safe's nonce when the batch was begun. Once that has moved, the batch may have run."""
    created_at: int
    """In Unix milliseconds."""
    entries: tuple[BatchEntry, ...] = ()

    @classmethod
    def parse(cls, text: str, source: str) -> Self:
        """Read what `to_json` wrote. Any other file is refused, since rewriting would change it."""
        document = parse_json(text, source, unique=True)
        try:
            meta = document["meta"]
            batch = cls(
                int(document["chainId"]),
                to_address(meta["createdFromSafeAddress"]),
                int(meta[_NONCE_KEY]),
                int(document["createdAt"]),
                tuple(map(BatchEntry.from_dict, document["transactions"])),
            )
            is_intact = json.loads(batch.to_json()) == document
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            cause = "it is not a batch that Vettorix wrote"
        else:
            if is_intact:
                return batch
            cause = "it has been edited since Vettorix wrote it"
        raise FileError(source, f"{cause}, so it was left as it is. Give another name.")

    def to_json(self) -> str:
        """Write the file's text, with the Builder's checksum."""
        meta = {
            "name": f"Vettorix, on chain {self.chain_id} for the Safe {self.safe}",
            "description": "",
            "createdFromSafeAddress": self.safe,
            _NONCE_KEY: str(self.nonce),
        }
        document = {
            "version": "1.0",
            "chainId": str(self.chain_id),
            "createdAt": self.created_at,
            "meta": meta,
            "transactions": [each.to_dict() for each in self.entries],
        }
        meta["checksum"] = checksum(document)
        return json.dumps(document, indent=2) + "\n"


def checksum(document: Mapping[str, Any]) -> str:
    """The hash by which the Builder sees that a file was edited. It leaves out the batch's name."""
    unnamed = {**document, "meta": {**document["meta"], "name": None}}
    return to_hex(keccak256(_canonical(unnamed).encode()))


def _canonical(value: Any) -> str:
    """JSON with no spaces, but an object is its sorted keys and then each value with a comma."""
    if isinstance(value, dict):
        keys = sorted(value)
        return "{" + _canonical(keys) + "".join(f"{_canonical(value[key])}," for key in keys) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_canonical, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _selector(method: str, inputs: tuple[tuple[str, str], ...]) -> bytes:
    return keccak256(f"{method}({','.join(kind for _, kind in inputs)})".encode())[:4]
