"""Telling this project's contracts from look-alikes, by their code."""

import json
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, Final

from attrs import frozen

from vettorix.chain.abi.contract import Contract
from vettorix.errors import FileError
from vettorix.protocol.hashing import keccak256, to_hex

_WORD = 32


@frozen
class Build:
    """One contract as one release compiled it."""

    contract: str
    code_hash: str
    """Of its runtime code, with every immutable zero."""
    immutables: list[list[int]]
    """For each immutable, every offset at which the constructor writes it into the code."""

    def matches(self, code: bytes) -> bool:
        """Whether some code is this build's, with one value for each immutable."""
        blanked = bytearray(code)
        for offsets in self.immutables:
            # Otherwise a getter could show one address while the logic used another.
            if len({code[at : at + _WORD] for at in offsets}) != 1:
                return False
            for at in offsets:
                blanked[at : at + _WORD] = bytes(_WORD)
        return to_hex(keccak256(bytes(blanked))) == self.code_hash


@cache
def released_builds() -> tuple[Build, ...]:
    """Every build that was released, this one included."""
    record = resources.files("vettorix.chain.bindings").joinpath("released.json")
    return tuple(
        Build(each["contract"], each["codeHash"], each["immutables"])
        for each in json.loads(record.read_bytes())
    )


def is_genuine(contract: Contract) -> bool:
    """Whether the code at a binding's address is that contract's, as any release built it."""
    code = contract.node.code(contract.address)
    return any(each.matches(code) for each in released_builds() if each.contract == contract.NAME)


OWN_CLONE: Final = Path(__file__).parents[4]
"""Where the sources are, if the package runs from its clone. A wheel does not hold them."""


def build_record() -> dict[str, Any]:
    """The `compiler`, its `settings`, the `contracts`, and the hash of each of their `sources`."""
    file = resources.files("vettorix.chain.bindings").joinpath("sources.json")
    record: dict[str, Any] = json.loads(file.read_text("utf-8"))
    return record


def standard_input(clone: Path = OWN_CLONE) -> dict[str, Any]:
    """Gather the sources from a clone. Each must be the very text that the bytecode came from."""
    record, sources = build_record(), {}
    remedy = "Give a clone of this version of Vettorix, in which `npm ci` has been run."
    for name, wanted in record["sources"].items():
        try:
            text = (clone / name).read_bytes().replace(b"\r\n", b"\n")
        except OSError as error:
            cause = f"it cannot be read ({error.strerror}). {remedy}"
            raise FileError(str(clone / name), cause) from None
        if to_hex(keccak256(text)) != wanted:
            raise FileError(str(clone / name), f"it is not what was compiled. {remedy}")
        sources[name] = {"content": text.decode()}
    settings = record["settings"] | {"outputSelection": {"*": {"*": ["abi", "evm.bytecode"]}}}
    return {"language": "Solidity", "sources": sources, "settings": settings}
