"""Telling this project's contracts from look-alikes, by their code."""

import json
from functools import cache
from importlib import resources

from attrs import frozen

from vettorix.chain.contract import Contract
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
