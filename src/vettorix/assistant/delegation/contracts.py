"""The contracts that a delegation trusts, and the check that they are the ones on a chain."""

import re
from typing import Final

from attrs import field, frozen

from vettorix.chain.abi.address import Address, to_address
from vettorix.chain.abi.codec import encode
from vettorix.chain.bindings.position_manager import PositionManagerContract
from vettorix.chain.node import Node
from vettorix.errors import ChainError, ContractError
from vettorix.infra.network import Network
from vettorix.protocol.hashing import hash_words, keccak256

_DOMAIN: Final = (
    b"EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
)
_PUSH32: Final = b"\x7f"
_SOLC_METADATA: Final = re.compile(
    rb"\xa2\x64ipfs\x58\x22.{34}\x64solc\x43.{3}\x00\x33\Z", re.DOTALL
)


@frozen
class TrustedContract:
    """A contract of MetaMask's delegation framework 1.3.0, which has one address on all chains."""

    name: str
    address: Address = field(converter=to_address)
    fingerprint: str

    def domain(self, chain_id: int) -> bytes:
        """Compute its EIP-712 domain separator on a chain."""
        hashes = map(keccak256, (_DOMAIN, self.name.encode(), b"1"))
        return hash_words(*hashes, chain_id, encode("domain", ["address"], [self.address]))

    def fingerprint_of(self, code: bytes, chain_id: int) -> str:
        """Hash its code, without what differs by chain and without the compiler's metadata."""
        for word in (chain_id.to_bytes(32), self.domain(chain_id)):
            code = code.replace(_PUSH32 + word, _PUSH32 + bytes(32))
        return keccak256(_SOLC_METADATA.sub(b"", code)).hex()


DELEGATOR: Final = TrustedContract(
    "EIP7702StatelessDeleGator",
    "0x63c0c19a282a1B52b07dD5a65b58948A07DAE32B",
    "da6526625c35260f645c1927ac0db12a3e33812bdd1e9415bfe1cbaa47e0c62a",
)
MANAGER: Final = TrustedContract(
    "DelegationManager",
    "0xdb9B1e94B5b69Df7e401DDbedE43491141047dB3",
    "998247a078761e9702c90a621b6fda7388e2a4eba12f9b555755c0285deb7298",
)
TARGETS: Final = TrustedContract(
    "AllowedTargetsEnforcer",
    "0x7F20f61b1f09b08D970938F6fa563634d65c4EeB",
    "f9cad3b8651b9f16f659266c58d65e55370e3056d832e168bf1a7b1042cf12b4",
)
METHODS: Final = TrustedContract(
    "AllowedMethodsEnforcer",
    "0x2c21fD0Cb9DC8445CB3fb0DC5E7Bb0Aca01842B5",
    "eaf8fbe92ed3f17c0d3b0e14816610b39d81181c88c825ba8137db66ce5d20e6",
)
CALLDATA: Final = TrustedContract(
    "AllowedCalldataEnforcer",
    "0xc2b0d624c1c4319760C96503BA27C347F3260f55",
    "cef0a7a686a755f1e144ece6e173c3de970ca93a71b529d3305f495831bce829",
)
VALUE: Final = TrustedContract(
    "ValueLteEnforcer",
    "0x92Bf12322527cAA612fd31a0e810472BBB106A8F",
    "b4cf15551f4b875be98fbf54dbeb39d35151b6a7fc214e5ee124a21a38943839",
)
TIME: Final = TrustedContract(
    "TimestampEnforcer",
    "0x1046bb45C8d673d4ea75321280DB34899413c069",
    "5ac08f16e927566a826f9ac2e03314cd692403e7dbb94b3d66d05209564ce892",
)
CALLS: Final = TrustedContract(
    "LimitedCallsEnforcer",
    "0x04658B29F6b82ed55274221a06Fc97D318E25416",
    "27c6bc938092b90500b05cbcde8315b6e0fa823636e4be67dc7f745597bcd84d",
)
NONCE: Final = TrustedContract(
    "NonceEnforcer",
    "0xDE4f2FAC4B3D87A1d9953Ca5FC09FCa7F366254f",
    "fc915331e5306aed1338681c2bb64c09034ca7318ecbbf394c572f48ba7f758a",
)
FRAMEWORK: Final = (DELEGATOR, MANAGER, TARGETS, METHODS, CALLDATA, VALUE, TIME, CALLS, NONCE)

POSITION_MANAGER: Final = to_address("0x73991a25C818Bf1f1128dEAaB1492D45638DE0D3")
"""Uniswap v3's position manager on Robinhood Chain."""


def require_code(node: Node, *contracts: TrustedContract) -> None:
    """Raise `ChainError` if any of these contracts is missing on the chain, or has other code."""
    for each in contracts:
        code = node.code(each.address)
        if each.fingerprint_of(code, node.chain_id) != each.fingerprint:
            raise ChainError(
                f"MetaMask's {each.name} is not at {each.address} on chain {node.chain_id}: "
                f"{'other' if code else 'no'} code is there. Check the network."
            )


def position_manager(node: Node, network: Network) -> PositionManagerContract:
    """Return the position manager, or raise `ChainError` if it is not the network's own."""
    manager = PositionManagerContract(node, POSITION_MANAGER)
    try:
        factory = manager.factory().call() if node.code(manager) else None
    except ContractError:
        factory = None
    if factory != to_address(network.uniswap_v3_factory):
        raise ChainError(
            f"{network.name} has no position manager of its Uniswap v3 factory at "
            f"{POSITION_MANAGER}. Check the network."
        )
    return manager
