"""What the owner's key does: giving a grant, and ending it."""

import secrets
from typing import Final

from attrs import frozen

from vettorix.assistant.delegation.contracts import DELEGATOR, MANAGER, NONCE
from vettorix.assistant.delegation.grant import Grant, GrantMethod, GrantScope
from vettorix.assistant.delegation.status import (
    DelegationStatus,
    describe_scope,
    read_disabled,
    read_nonce,
    read_status,
)
from vettorix.chain.abi.address import ZERO_ADDRESS, Address
from vettorix.chain.bindings.delegation_manager import DelegationManagerContract
from vettorix.chain.bindings.nonce_enforcer import NonceEnforcerContract
from vettorix.chain.node import Node
from vettorix.chain.tx.signer import Delegator
from vettorix.errors import ChainError, InputError
from vettorix.infra.serialization import Serializable

_DAY: Final = 86_400
# A grant holds only after its start, and many blocks share a second.
_BACKDATE_SECONDS: Final = 60


@frozen
class DelegationPlan(Serializable):
    """What would be signed and sent for an owner, as a sentence for each step."""

    owner: Address
    steps: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(f"{place}. {step}" for place, step in enumerate(self.steps, start=1))


def require_no_grant(status: DelegationStatus) -> None:
    """Refuse a new grant that would undo another wallet's work, or lose track of an old grant."""
    if status.is_contract or (status.delegate and not status.is_expected):
        advice = " Clear that first, in the wallet that set it." * (not status.is_contract)
        raise InputError(status.summary + advice)
    if status.grant and not status.grant.state.is_over:
        raise InputError(
            f"{status.owner} has a grant already, which is {status.grant.state.meaning}. "
            "Revoke it first."
        )


def plan_grant(
    status: DelegationStatus, scope: GrantScope, positions: tuple[int, ...]
) -> DelegationPlan:
    """Describe the steps of `give_grant`."""
    steps = [f"Delegate {status.owner} to MetaMask's stateless delegator, {DELEGATOR.address}."]
    steps = [] if status.is_expected else steps
    steps.append(
        f"Let a session key {describe_scope(positions)}. "
        f"Days: {scope.days}; calls of each method on each position: {scope.calls}."
    )
    return DelegationPlan(status.owner, tuple(steps))


def give_grant(
    node: Node,
    key: Delegator,
    status: DelegationStatus,
    scope: GrantScope,
    positions: tuple[int, ...],
    session: Address,
) -> Grant:
    """Delegate the account, and only then sign, so that a failure leaves no grant behind."""
    owner = status.owner
    if session == owner:
        raise InputError(
            "The session key is the owner's own key, which no grant could limit. "
            "Put another key in VETTORIX_SESSION_KEY, or unset it to have one made."
        )
    if not status.is_expected:
        _set_code(node, key, owner, DELEGATOR.address, owner, b"")
    with node.pinned() as block:
        nonce = read_nonce(node, owner)
    return Grant(
        chain_id=node.chain_id,
        owner=owner,
        session=session,
        positions=positions,
        start=block.timestamp - _BACKDATE_SECONDS,
        expiry=block.timestamp + scope.days * _DAY,
        calls=scope.calls,
        nonce=nonce,
        salt=secrets.randbits(256),
    ).signed_by(key)


def plan_revocation(status: DelegationStatus) -> DelegationPlan:
    """Describe the steps of `revoke`."""
    end_all = (
        f"End every grant of {status.owner}, stored here or not, by raising its nonce at "
        "MetaMask's NonceEnforcer. Other apps' delegations that use that nonce end too."
    )
    steps = [end_all]
    if status.is_expected:
        steps.append("Clear the account's code, in the same transaction.")
    elif status.delegate:
        steps.append(f"Leave the account delegated to {status.delegate}, which was set elsewhere.")
    if grant := status.grant:
        count = len(grant.positions or ())
        on_each = f" for each of {count} positions, in a transaction each" * (count > 1)
        enabled = (each for each in GrantMethod if not grant.methods[each].disabled)
        steps += (f"Disable the stored delegation of {each}{on_each}." for each in enabled)
    return DelegationPlan(status.owner, tuple(steps))


def revoke(node: Node, key: Delegator, status: DelegationStatus, grant: Grant | None) -> None:
    """End all grants in the first transaction. Clearing the code alone would only suspend them."""
    end_all = NonceEnforcerContract(node, NONCE).increment_nonce(MANAGER)
    if status.is_expected:
        _set_code(node, key, status.owner, ZERO_ADDRESS, NONCE.address, end_all.data)
    else:
        end_all.send(key, idempotent=True)
    # This is the flag that wallets read, and it holds whatever nonce a node gave when signing.
    manager = DelegationManagerContract(node, MANAGER)
    if grant:
        for part, is_disabled in read_disabled(node, grant).items():
            if not is_disabled:
                manager.disable_delegation(grant.delegation(*part)).send(key)


def _set_code(
    node: Node, key: Delegator, owner: Address, delegate: Address, to: Address, data: bytes
) -> None:
    node.set_code(key, delegate, to, data)
    status = read_status(node, owner, None)
    if (status.delegate or ZERO_ADDRESS) != delegate:
        raise ChainError(
            f"The transaction was mined, but did not change the account's code: {status.summary} "
            "Try again."
        )
