"""Handing the firm's role on: what to know of the successor, and what it takes over."""

from vettorix.chain.abi.address import ZERO_ADDRESS, Address, AddressLike, to_address
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.grading import Grader
from vettorix.chain.contracts.inspection import check_calendar, check_desk
from vettorix.chain.node import Node
from vettorix.chain.safe.wallet import SafeContract, describe_account
from vettorix.errors import InputError
from vettorix.infra.formats import format_usdg
from vettorix.infra.network import Network


def choose_successor(
    deployer: AddressLike, firm: AddressLike | None, grader: AddressLike | None
) -> Address | None:
    """Return whom a new Desk is to be offered to, or None if its deployer is to keep it."""
    own = to_address(deployer, "deployer")
    if firm is None or (successor := to_address(firm, "firm")) == own:
        return None
    if successor == ZERO_ADDRESS:
        raise InputError("The firm is the zero address, which could never accept the role.")
    if grader is not None and to_address(grader, "grader") == own:
        raise InputError(
            "The grader is the deploying key, which would go on deciding who passes. "
            "Name another key, or none to have an Examiner."
        )
    return successor


def successor_warning(node: Node, successor: Address) -> str | None:
    """Say why an address may never be able to accept the firm's role, unless it is a Safe."""
    if SafeContract(node, successor).state():
        return None
    return (
        f"WARNING: {successor} is {describe_account(node, successor)}. If you meant a Safe, the "
        "address is wrong, or the Safe is not deployed here. Unless it can call `acceptOwnership`, "
        "your key stays the firm."
    )


def describe_inheritance(desk: Desk, network: Network) -> list[str]:
    """List what the present firm has set, for a successor to read before it accepts."""
    gate, findings = desk.gate(), [*check_desk(desk, network), *check_calendar(desk)]
    return [
        f"From: {desk.firm()}, which can change the Desk until then",
        f"Grader: {Grader.of(desk)}",
        f"Symbols: {', '.join(each.symbol for each in desk.listings())}",
        f"Places: {desk.places().total}",
        f"Gate: {gate[0].format(gate[1]) if gate else 'none'}",
        f"Treasury: {format_usdg(desk.treasury())}",
        *(f"WARNING: {f.subject}: {f.detail}" for f in findings if not f.ok),
    ]
