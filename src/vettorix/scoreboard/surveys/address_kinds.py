"""What kind of thing an address is, from its code and what it answers."""

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Final

from attrs import frozen

from vettorix.chain import Node
from vettorix.chain.abi.address import DELEGATION_PREFIX, to_address
from vettorix.errors import ContractError, NodeError
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.scoreboard.index.bulk_reader import BulkReader

KNOWN_VENUES: Final = {
    "0x8366a39cc670b4001a1121b8f6a443a643e40951": "Uniswap v4's PoolManager",
    "0x94bab9693ba2f6358507effcbd372b0660afff9d": "Lighter",
}
"""On Robinhood Chain. They hold the most of all, and answer neither probe."""

_PROBES: Final = [keccak256(each)[:4] for each in (b"token0()", b"poolManager()")]
_VENUE_NAME = re.compile(r"PoolManager|Lighter|Uniswap|(Pool|Pair|Router)$")
_HALTED = re.compile(r"opcode|out ?of ?gas|invalid ?jump|stack ?underflow|EVM error", re.IGNORECASE)


class AddressKind(StrEnum):
    """What an address is. A venue is a pool or an exchange, and all others are customers."""

    WALLET = "wallet"
    CONTRACT = "contract"
    VAULT = "vault"
    VENUE = "venue"


@frozen
class ClassifiedAddress:
    """An address, and the hash of its code if it has any."""

    address: str
    kind: AddressKind
    code_hash: str | None


def classify(source: BulkReader, names: Mapping[str, str | None]) -> Iterator[ClassifiedAddress]:
    """Classify each address in `names`, which gives its contract's verified name if it has one."""
    for (address, name), code in zip(names.items(), source.codes([*names]), strict=True):
        # Explorers call a wallet with an EIP-7702 delegation a contract.
        if not code or (len(code) == 23 and code.startswith(DELEGATION_PREFIX)):
            kind = AddressKind.WALLET
        elif address in KNOWN_VENUES or _VENUE_NAME.search(name or ""):
            kind = AddressKind.VENUE
        elif "Vault" in (name or ""):
            kind = AddressKind.VAULT
        else:
            answers = any(_answers(source.node, address, probe) for probe in _PROBES)
            kind = AddressKind.VENUE if answers else AddressKind.CONTRACT
        yield ClassifiedAddress(address, kind, to_hex(keccak256(code)) if code else None)


def _answers(node: Node, address: str, selector: bytes) -> bool:
    try:
        word = node.call(to_address(address), selector)
    except ContractError:
        return False
    except NodeError as error:
        if _HALTED.search(str(error)):
            return False
        raise
    return len(word) == 32 and 0 < int.from_bytes(word) < 2**160
