"""What an owner signs: two delegations for each position, and the caveats that bind them.

A pin on calldata allows one value and binds every method of its delegation. So each position has
its own delegations, and so has `collect`, which alone has a recipient to pin.
"""

from collections.abc import Mapping
from enum import StrEnum
from itertools import product
from typing import Final, Self

from attrs import evolve, field, frozen
from eth_account import Account
from eth_account.messages import SignableMessage

from vettorix.assistant.delegation import contracts
from vettorix.chain.abi.address import Address
from vettorix.chain.bindings.types import Caveat, Delegation
from vettorix.chain.tx.signer import Delegator, sign_message
from vettorix.infra.arguments import require_int
from vettorix.protocol.hashing import hash_words, keccak256

DEFAULT_DAYS: Final = 30
MAX_DAYS: Final = 365
DEFAULT_CALLS: Final = 50
MAX_CALLS: Final = 1_000
MAX_POSITION: Final = 2**256 - 1
ROOT_AUTHORITY: Final = b"\xff" * 32

# Both methods take a struct of fixed size, so no pointer can move a field from under its pin.
_POSITION_AT, _RECIPIENT_AT = 4, 36
_CAVEAT: Final = b"Caveat(address enforcer,bytes terms)"
_DELEGATION: Final = (
    b"Delegation(address delegate,address delegator,bytes32 authority,Caveat[] caveats,"
    b"uint256 salt)" + _CAVEAT
)


class GrantMethod(StrEnum):
    """The methods of the position manager that a session key may call."""

    DECREASE = "decreaseLiquidity"
    COLLECT = "collect"


_SELECTORS: Final = {GrantMethod.DECREASE: "0c49ccbe", GrantMethod.COLLECT: "fc6f7865"}


@frozen(kw_only=True)
class GrantScope:
    """The limits of a grant to a session key. It raises `InputError` for one out of range."""

    days: int = DEFAULT_DAYS
    """How long the grant lasts, from 1 to 365."""
    calls: int = DEFAULT_CALLS
    """How often the key may call each method on each position, from 1 to 1,000."""
    position: int | None = None
    """The id of the only position to cover. With None, each open one that the account owns now."""

    def __attrs_post_init__(self) -> None:
        require_int(self.days, "The number of days", least=1, most=MAX_DAYS)
        require_int(self.calls, "The number of calls", least=1, most=MAX_CALLS)
        if self.position is not None:
            require_int(self.position, "The position", least=1, most=MAX_POSITION)


@frozen(kw_only=True)
class Grant:
    """The terms of the delegations, and the owner's signatures. It holds no secret."""

    chain_id: int
    owner: Address
    session: Address
    positions: tuple[int, ...] | None
    """None only in a grant of storage format 1 that named no position, and so reaches any."""
    start: int
    expiry: int
    """The grant holds strictly between `start` and this, in Unix seconds."""
    calls: int
    nonce: int
    salt: int
    signatures: Mapping[tuple[GrantMethod, int | None], bytes] = field(factory=dict, repr=False)

    @property
    def parts(self) -> list[tuple[GrantMethod, int | None]]:
        """The method and the position of each delegation."""
        return list(product(GrantMethod, (None,) if self.positions is None else self.positions))

    def signed_by(self, owner: Delegator) -> Self:
        """Return a copy that has the owner's signature on each delegation."""
        signatures = {part: sign_message(owner, self._message(*part)) for part in self.parts}
        return evolve(self, signatures=signatures)

    def is_authentic(self) -> bool:
        """Return whether the owner signed exactly these terms."""
        signers = {
            Account.recover_message(self._message(*part), signature=self.signatures[part])
            for part in self.parts
        }
        return signers == {self.owner}

    def delegation(self, method: GrantMethod, position: int | None) -> Delegation:
        """Build the delegation that lets the session key call a method on a position."""
        pinned = None if self.positions is None else position
        caveats = self._caveats(method, pinned)
        signature = self.signatures.get((method, pinned), b"")
        return Delegation(self.session, self.owner, ROOT_AUTHORITY, caveats, self.salt, signature)

    def hash(self, method: GrantMethod, position: int | None) -> bytes:
        """Compute the hash by which the chain knows one of its delegations."""
        return hash_delegation(self.delegation(method, position))

    def _message(self, method: GrantMethod, position: int | None) -> SignableMessage:
        return to_message(self.delegation(method, position), self.chain_id)

    def _caveats(self, method: GrantMethod, position: int | None) -> tuple[Caveat, ...]:
        pins = {} if position is None else {_POSITION_AT: position}
        if method is GrantMethod.COLLECT:
            pins[_RECIPIENT_AT] = int(self.owner, 16)
        terms = [
            (contracts.TARGETS, bytes.fromhex(contracts.POSITION_MANAGER[2:])),
            (contracts.METHODS, bytes.fromhex(_SELECTORS[method])),
            *((contracts.CALLDATA, at.to_bytes(32) + pins[at].to_bytes(32)) for at in pins),
            (contracts.VALUE, bytes(32)),
            (contracts.TIME, self.start.to_bytes(16) + self.expiry.to_bytes(16)),
            (contracts.CALLS, self.calls.to_bytes(32)),
            # Disabling needs the delegation itself. This lets an owner end one that it has lost.
            (contracts.NONCE, self.nonce.to_bytes(32)),
        ]
        return tuple(Caveat(enforcer.address, each, b"") for enforcer, each in terms)


def hash_delegation(delegation: Delegation) -> bytes:
    """Compute a delegation's EIP-712 struct hash."""
    caveats = (
        hash_words(keccak256(_CAVEAT), int(each.enforcer, 16), keccak256(each.terms))
        for each in delegation.caveats
    )
    parties = int(delegation.delegate, 16), int(delegation.delegator, 16)
    return hash_words(
        keccak256(_DELEGATION),
        *parties,
        delegation.authority,
        hash_words(*caveats),
        delegation.salt,
    )


def to_message(delegation: Delegation, chain_id: int) -> SignableMessage:
    """Build the message that a delegator signs, for one chain's DelegationManager."""
    return SignableMessage(b"\x01", contracts.MANAGER.domain(chain_id), hash_delegation(delegation))
