"""What an account's code points to, and whether its grant can be used."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Final

from attrs import frozen

from vettorix.assistant.delegation.contracts import CALLS, DELEGATOR, MANAGER, NONCE
from vettorix.assistant.delegation.grant import Grant, Method
from vettorix.chain.address import DELEGATION_PREFIX, Address, to_address
from vettorix.chain.bindings.delegation_manager import DelegationManagerContract
from vettorix.chain.bindings.limited_calls import LimitedCallsEnforcerContract
from vettorix.chain.bindings.nonce_enforcer import NonceEnforcerContract
from vettorix.chain.node import Node
from vettorix.protocol.amounts import format_units
from vettorix.protocol.units import format_time


class GrantState(StrEnum):
    """Of those that hold, a grant is in the first."""

    REVOKED = "revoked"
    EXPIRED = "expired"
    DORMANT = "dormant"
    SPENT = "spent"
    PAUSED = "paused"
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
    GrantState.SPENT: "spent: one of its two methods is used up or disabled",
    GrantState.PAUSED: "paused: MetaMask has paused its DelegationManager",
    GrantState.ACTIVE: "active",
}


@frozen(kw_only=True)
class GrantStatus:
    """A stored grant, held against the chain."""

    state: GrantState
    session: Address
    session_balance: int
    """The key's ether for gas, in wei."""
    position: int | None
    expiry: int
    max_calls: int
    calls_used: Mapping[Method, int]
    disabled: Mapping[Method, bool]

    def to_dict(self) -> dict[str, Any]:
        """Its JSON form."""
        return {
            "state": self.state.value,
            "session": self.session,
            "sessionBalance": str(self.session_balance),
            "position": self.position and str(self.position),
            "expiry": self.expiry,
            "maxCalls": self.max_calls,
            "methods": {
                each.value: {"callsUsed": self.calls_used[each], "disabled": self.disabled[each]}
                for each in Method
            },
        }

    def __str__(self) -> str:
        used = (
            f"{each} {self.calls_used[each]} of {self.max_calls}"
            + " (disabled)" * self.disabled[each]
            for each in Method
        )
        needs_gas = self.state is GrantState.ACTIVE and not self.session_balance
        return (
            f"The grant is {self.state.meaning}.\n"
            f"  Session key  {self.session}\n"
            f"  Scope        {describe_power(self.position)}\n"
            f"  Expiry       {format_time(self.expiry)}\n"
            f"  Calls used   {', '.join(used)}\n"
            f"  Gas          {format_units(self.session_balance, 18)} ETH"
            + ". Send the session key a little, or it cannot act."
            * needs_gas
        )


@frozen
class DelegationStatus:
    """An account, at one block."""

    owner: Address
    delegate: Address | None
    """Whose code it runs."""
    is_contract: bool
    grant: GrantStatus | None
    """The grant that is stored here. The chain cannot list those that were made elsewhere."""

    @property
    def is_expected(self) -> bool:
        """Whether its delegate is MetaMask's stateless delegator."""
        return self.delegate == DELEGATOR.address

    @property
    def code(self) -> str:
        """Its code, in a sentence."""
        if self.is_contract:
            return f"{self.owner} is a contract, which cannot delegate."
        if self.delegate is None:
            return f"{self.owner} is not delegated."
        which = f"which is {'' if self.is_expected else 'not '}MetaMask's stateless delegator"
        return f"{self.owner} is delegated to {self.delegate}, {which}."

    def to_dict(self) -> dict[str, Any]:
        """Its JSON form."""
        return {
            "owner": self.owner,
            "delegate": self.delegate,
            "isExpected": self.is_expected,
            "isContract": self.is_contract,
            "grant": self.grant.to_dict() if self.grant else None,
        }

    def __str__(self) -> str:
        return f"{self.code}\n{self.grant or 'No grant of it is stored here.'}"


def describe_power(position: int | None) -> str:
    """What a session key may do."""
    which = "any Uniswap v3 position" if position is None else f"Uniswap v3 position {position}"
    return f"shrink {which}, and pay only the owner"


def read_nonce(node: Node, owner: Address) -> int:
    """The nonce that an owner's grants must name to hold."""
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
    used = {each: counter.call_counts(manager, grant.hash(each)).call() for each in Method}
    disabled = {each: manager.disabled_delegations(grant.hash(each)).call() for each in Method}
    holds = {
        GrantState.REVOKED: all(disabled.values()) or read_nonce(node, grant.owner) > grant.nonce,
        GrantState.EXPIRED: now >= grant.expiry,
        GrantState.DORMANT: delegate != DELEGATOR.address,
        GrantState.SPENT: any(disabled.values()) or max(used.values()) >= grant.calls,
        GrantState.PAUSED: manager.paused().call(),
    }
    return GrantStatus(
        state=next((state for state in holds if holds[state]), GrantState.ACTIVE),
        session=grant.session,
        session_balance=node.balance(grant.session),
        position=grant.position,
        expiry=grant.expiry,
        max_calls=grant.calls,
        calls_used=used,
        disabled=disabled,
    )
