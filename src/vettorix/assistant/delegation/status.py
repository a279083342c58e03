"""What an account's code points to, and whether its grant can be used."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Final

from attrs import frozen

from vettorix.assistant.delegation.contracts import CALLS, DELEGATOR, MANAGER, NONCE
from vettorix.assistant.delegation.grant import Grant, GrantMethod
from vettorix.chain.abi.address import DELEGATION_PREFIX, Address, to_address
from vettorix.chain.bindings.delegation_manager import DelegationManagerContract
from vettorix.chain.bindings.limited_calls import LimitedCallsEnforcerContract
from vettorix.chain.bindings.nonce_enforcer import NonceEnforcerContract
from vettorix.chain.contracts.multicall import read_all
from vettorix.chain.node import Node
from vettorix.infra.formats import format_time, format_units
from vettorix.infra.serialization import BigInt, Serializable


class GrantState(StrEnum):
    """Whether a grant can be used. If several states apply, it has the first of them."""

    REVOKED = "revoked"
    EXPIRED = "expired"
    DORMANT = "dormant"
    """The account is no longer delegated, but the grant would work again if it were."""
    SPENT = "spent"
    """On each position, one of the two methods is used up or disabled."""
    PAUSED = "paused"
    """MetaMask has paused its DelegationManager."""
    ACTIVE = "active"

    @property
    def is_over(self) -> bool:
        """Whether the session key can never act again, unless the owner enables it."""
        return self in (GrantState.REVOKED, GrantState.EXPIRED)

    @property
    def meaning(self) -> str:
        """The state in words."""
        return _MEANINGS[self]


_MEANINGS: Final = {
    GrantState.REVOKED: "revoked",
    GrantState.EXPIRED: "expired",
    GrantState.DORMANT: "dormant: it is not revoked, and would wake if the account delegated again",
    GrantState.SPENT: "spent: on each position, one of its two methods is used up or disabled",
    GrantState.PAUSED: "paused: MetaMask has paused its DelegationManager",
    GrantState.ACTIVE: "active",
}


@frozen
class MethodUsage:
    """How much a session key has used one of the two methods that its grant allows."""

    calls_used: int
    """The most calls on any one position."""
    disabled: bool
    """Whether the owner has disabled it on every position."""


@frozen(kw_only=True)
class GrantStatus(Serializable):
    """A stored grant, with what the chain says about it."""

    state: GrantState
    session: Address
    """The session key's address."""
    session_balance: BigInt
    """The key's ether for gas, in wei."""
    position: BigInt | None
    """The position that it covers, if it covers exactly one."""
    expiry: int
    """In Unix seconds."""
    max_calls: int
    """The limit for each method, on each position."""
    methods: Mapping[GrantMethod, MethodUsage]
    positions: tuple[BigInt, ...] | None = None
    """All the positions that it covers. None for an old grant that covers any."""
    spent_positions: tuple[BigInt, ...] = ()
    """The positions on which a method is used up or disabled."""

    def __str__(self) -> str:
        used = (
            f"{method} {each.calls_used} of {self.max_calls}" + " (disabled)" * each.disabled
            for method, each in self.methods.items()
        )
        needs_gas = self.state is GrantState.ACTIVE and not self.session_balance
        is_too_wide = self.positions is None and not self.state.is_over
        advice = " Revoke it and prepare again, to limit it to the owner's positions." * is_too_wide
        return (
            f"The grant is {self.state.meaning}.{advice}\n"
            f"  Session key  {self.session}\n"
            f"  Scope        {describe_scope(self.positions)}\n"
            f"  Expiry       {format_time(self.expiry)}\n"
            f"  Calls used   {', '.join(used)}\n"
            f"  Gas          {format_units(self.session_balance, 18)} ETH"
            + ". Send the session key a little, or it cannot act."
            * needs_gas
        )


@frozen
class DelegationStatus(Serializable, properties=["is_expected"]):
    """An account's EIP-7702 delegation and its grant, at one block. `str` describes both."""

    owner: Address
    delegate: Address | None
    """The contract whose code the account runs, if it is delegated."""
    is_contract: bool
    grant: GrantStatus | None
    """The grant that is stored here. The chain cannot list those that were made elsewhere."""

    @property
    def is_expected(self) -> bool:
        """Whether its delegate is MetaMask's stateless delegator."""
        return self.delegate == DELEGATOR.address

    @property
    def summary(self) -> str:
        """What the account is delegated to, in a sentence."""
        if self.is_contract:
            return f"{self.owner} is a contract, which cannot delegate."
        if self.delegate is None:
            return f"{self.owner} is not delegated."
        which = f"which is {'' if self.is_expected else 'not '}MetaMask's stateless delegator"
        return f"{self.owner} is delegated to {self.delegate}, {which}."

    def __str__(self) -> str:
        return f"{self.summary}\n{self.grant or 'No grant of it is stored here.'}"


def name_positions(positions: tuple[int, ...] | None) -> str:
    """Name the positions of a grant."""
    if positions is None:
        return "any position that the account owns or operates"
    return f"position{'s' * (len(positions) > 1)} {', '.join(map(str, positions))}"


def describe_scope(positions: tuple[int, ...] | None) -> str:
    """Say what a session key may do."""
    return f"shrink {name_positions(positions)} on Uniswap v3, and pay only the owner"


def read_disabled(node: Node, grant: Grant) -> dict[tuple[GrantMethod, int | None], bool]:
    """Read whether the owner has disabled each of a grant's delegations."""
    manager = DelegationManagerContract(node, MANAGER)
    flags, _ = read_all(node, [manager.disabled_delegations(grant.hash(*p)) for p in grant.parts])
    return dict(zip(grant.parts, flags, strict=True))


def read_nonce(node: Node, owner: Address) -> int:
    """Read the nonce that an owner's grants must name to be valid."""
    return NonceEnforcerContract(node, NONCE).current_nonce(MANAGER, owner).call()


def read_status(node: Node, owner: Address, grant: Grant | None) -> DelegationStatus:
    """Read an account and, if there is one, its grant."""
    with node.pinned() as block:
        code = node.code(owner)
        delegate = to_address(f"0x{code[3:].hex()}") if code.startswith(DELEGATION_PREFIX) else None
        found = _read_grant(node, grant, delegate, block.timestamp) if grant else None
    return DelegationStatus(owner, delegate, bool(code) and delegate is None, found)


def _read_grant(node: Node, grant: Grant, delegate: Address | None, now: int) -> GrantStatus:
    manager = DelegationManagerContract(node, MANAGER)
    counter = LimitedCallsEnforcerContract(node, CALLS)
    counts, _ = read_all(node, [counter.call_counts(manager, grant.hash(*p)) for p in grant.parts])
    used, disabled = dict(zip(grant.parts, counts, strict=True)), read_disabled(node, grant)
    covered = {position for _, position in grant.parts}
    spent = {part[1] for part in grant.parts if disabled[part] or used[part] >= grant.calls}
    positions = grant.positions or ()
    holds = {
        GrantState.REVOKED: all(disabled.values()) or read_nonce(node, grant.owner) > grant.nonce,
        GrantState.EXPIRED: now >= grant.expiry,
        GrantState.DORMANT: delegate != DELEGATOR.address,
        GrantState.SPENT: spent == covered,
        GrantState.PAUSED: manager.paused().call(),
    }
    return GrantStatus(
        state=next((state for state in holds if holds[state]), GrantState.ACTIVE),
        session=grant.session,
        session_balance=node.balance(grant.session),
        position=positions[0] if len(positions) == 1 else None,
        expiry=grant.expiry,
        max_calls=grant.calls,
        methods={
            method: MethodUsage(
                calls_used=max(used[method, each] for each in covered),
                disabled=all(disabled[method, each] for each in covered),
            )
            for method in GrantMethod
        },
        positions=grant.positions,
        spent_positions=tuple(each for each in positions if each in spent),
    )
