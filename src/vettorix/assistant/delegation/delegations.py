"""The one way in: reading, granting, revoking and defending."""

from collections.abc import Callable
from typing import Final

from vettorix.assistant.delegation import contracts, defence, owner_actions
from vettorix.assistant.delegation.defence import DEFAULT_SLIPPAGE_BPS, Defence, DefencePlan
from vettorix.assistant.delegation.grant import Grant, GrantScope
from vettorix.assistant.delegation.owner_actions import DelegationPlan
from vettorix.assistant.delegation.positions import (
    LiquidityPosition,
    LiquidityPositions,
    read_open_ids,
    read_position,
    read_positions,
)
from vettorix.assistant.delegation.session_keys import SessionKeys
from vettorix.assistant.delegation.status import DelegationStatus, read_status
from vettorix.assistant.delegation.store import GrantStore
from vettorix.chain.abi.address import AddressLike, to_address
from vettorix.chain.node import Node
from vettorix.chain.tx.signer import Signer, to_delegator
from vettorix.errors import InputError
from vettorix.infra.files import lock
from vettorix.infra.network import Network
from vettorix.protocol.units import Bps

_DEFAULT_SCOPE: Final = GrantScope()


class Delegations:
    """Delegated accounts on one chain. Only `prepare`, `revoke` and `defend` sign anything.

    Grants and keystores are kept in the node's folder. The session key is the one in
    `VETTORIX_SESSION_KEY`, or else a keystore whose password is in `VETTORIX_SESSION_PASSWORD`
    or comes from `password`.
    """

    def __init__(
        self, node: Node, network: Network, *, password: Callable[[], str] | None = None
    ) -> None:
        self._node, self._network = node, network
        self._store = GrantStore(node.folder)
        self._keys = SessionKeys(node.folder, password)

    def positions(self, account: AddressLike, *, skip: int = 0) -> LiquidityPositions:
        """Up to 50 of an account's Uniswap v3 positions, after the first `skip`."""
        return read_positions(self._node, self._network, to_address(account, "owner"), skip)

    def position(self, position_id: int) -> LiquidityPosition:
        """One position, as the chain has it now."""
        return read_position(self._node, self._network, position_id)

    def inspect(self, account: AddressLike) -> DelegationStatus:
        """What an account's code points to, and the state of its stored grant."""
        return read_status(self._node, to_address(account, "owner"), self._stored(account))

    def plan_prepare(
        self, account: AddressLike, scope: GrantScope = _DEFAULT_SCOPE
    ) -> DelegationPlan:
        """What `prepare` would do, once every contract has been checked."""
        status = self._checked_for_grant(account)
        return owner_actions.plan_grant(status, scope, self._covered(status, scope))

    def prepare(self, key: Signer, scope: GrantScope = _DEFAULT_SCOPE) -> DelegationStatus:
        """Delegate the key's account if it is not yet, and sign and store a grant.

        The grant covers `scope.position`, or else each open position that the account owns now.
        Raises `InputError` if there is none, or if an earlier grant could still act.
        """
        # Two at once would each sign a grant, and only one would be stored.
        with lock(self._node.folder / "locks" / f"grant-{to_address(key, 'owner')}"):
            status = self._checked_for_grant(key)
            positions = self._covered(status, scope)
            delegator, session = to_delegator(key), self._keys.make()
            grant = owner_actions.give_grant(
                self._node, delegator, status, scope, positions, session
            )
            self._store.save(grant)
        return self.inspect(key)

    def plan_revoke(self, account: AddressLike) -> DelegationPlan:
        """What `revoke` would do."""
        return owner_actions.plan_revocation(self._checked_for_revocation(account))

    def revoke(self, key: Signer) -> DelegationStatus:
        """End all of the account's grants for good, stored here or not, and clear its code."""
        status = self._checked_for_revocation(key)
        owner_actions.revoke(self._node, to_delegator(key), status, self._stored(key))
        return self.inspect(key)

    def plan_defend(
        self,
        account: AddressLike,
        position_id: int,
        *,
        percent: int = 100,
        slippage_bps: Bps = DEFAULT_SLIPPAGE_BPS,
    ) -> DefencePlan:
        """Plan to withdraw a share of an account's position. The plan lasts ten minutes."""
        with self._node.pinned() as block:
            position = self.position(position_id)
            defence.require_allowed(self.inspect(account), position)
        return defence.plan_defence(position, percent, slippage_bps, block.timestamp)

    def defend(self, plan: DefencePlan, key: Signer | None = None) -> Defence:
        """Carry a plan out, by default with `session_key`, and read the position again."""
        account, before = plan.position.owner, self.position(plan.position.id)
        defence.require_allowed(self.inspect(account), before)
        if before.liquidity != plan.position.liquidity:
            raise InputError(f"Nothing was sent: it has changed since the plan was made. {before}")
        contracts.require_code(self._node, contracts.MANAGER)
        grant = self._required(account)
        receipt = defence.redeem(self._node, key or self._keys.open(grant.session), grant, plan)
        return Defence(
            transaction_hash=receipt.transaction_hash,
            paid=defence.read_collected(self._node, receipt),
            before=before,
            after=self.position(before.id),
        )

    def session_key(self, account: AddressLike) -> Signer:
        """Open the key to which an account's stored grant was given."""
        return self._keys.open(self._required(account).session)

    def _checked_for_grant(self, account: AddressLike) -> DelegationStatus:
        status = self.inspect(account)
        owner_actions.require_no_grant(status)
        contracts.require_code(self._node, *contracts.FRAMEWORK)
        contracts.position_manager(self._node, self._network)
        return status

    def _covered(self, status: DelegationStatus, scope: GrantScope) -> tuple[int, ...]:
        if scope.position is not None:
            defence.require_owner(status, self.position(scope.position))
            return (scope.position,)
        if positions := read_open_ids(self._node, self._network, status.owner):
            return positions
        raise InputError(
            f"{status.owner} has no open Uniswap v3 position for a grant to cover. Open one first."
        )

    def _checked_for_revocation(self, account: AddressLike) -> DelegationStatus:
        if (status := self.inspect(account)).is_contract:
            raise InputError(status.code)
        contracts.require_code(self._node, contracts.MANAGER, contracts.NONCE)
        return status

    def _required(self, account: AddressLike) -> Grant:
        if grant := self._stored(account):
            return grant
        raise defence.no_grant(to_address(account, "owner"))

    def _stored(self, account: AddressLike) -> Grant | None:
        return self._store.load(self._node.chain_id, to_address(account, "owner"))
