"""Reading a Safe."""

from attrs import frozen

from vettorix.chain.abi.address import DELEGATION_PREFIX, Address, AddressLike, to_address
from vettorix.chain.abi.contract import Call, Contract
from vettorix.chain.node import Node
from vettorix.errors import ChainError, NodeError


@frozen
class SafeState:
    """Who signs for a Safe, and how many transactions it has executed."""

    owners: tuple[Address, ...]
    threshold: int
    nonce: int

    def __str__(self) -> str:
        return f"a Safe that needs {self.threshold} of {', '.join(self.owners)}"


class SafeContract(Contract):
    """The part of a Safe that says who signs for it."""

    NAME = "Safe"

    def state(self) -> SafeState | None:
        """Read it, or return None if what is at the address does not answer as a Safe does."""
        try:
            state = SafeState(
                Call(self, "getOwners", (), (), ("address[]",), tuple[Address, ...]).call(),
                Call(self, "getThreshold", (), (), ("uint256",), int).call(),
                Call(self, "nonce", (), (), ("uint256",), int).call(),
            )
        except NodeError:
            raise
        except ChainError:
            return None
        # The shared code behind every Safe's proxy answers too, but has no owner.
        return state if state.owners else None


def describe_account(node: Node, address: AddressLike) -> str:
    """Say whether an address is a Safe, another contract, or neither."""
    if state := SafeContract(node, address).state():
        return str(state)
    code = node.code(to_address(address))
    if code and not code.startswith(DELEGATION_PREFIX):
        return "a contract that is not a Safe"
    return "an address with no contract on this chain"
