"""`Delegations`: reading an account, granting to a session key, defending, and revoking."""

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
from vettorix.infra.lock import lock
from vettorix.infra.network import Network
from vettorix.protocol.units import Bps

_DEFAULT_SCOPE: Final = GrantScope()


class Delegations:
    """Lets a session key shrink an owner's Uniswap v3 positions, and pay only that owner.

    `prepare` gives the key a grant, `defend` uses it and `revoke` ends it. Only those three sign
    anything, and each has a `plan_` method that says what it would do. Any method raises
    `ChainError` if the node fails, or if the chain lacks MetaMask's or Uniswap's contracts.

    The session key is `VETTORIX_SESSION_KEY`, or else one that is made and kept in an encrypted
    keystore. Grants and keystores are in the node's folder.

    Args:
        node: The node to read from and send to.
        network: Its network, which names the Uniswap factory and the tokens.
        password: Asks for the keystore's password, if `VETTORIX_SESSION_PASSWORD` is not set.

    Example:
        >>> from vettorix import Sandbox
        >>> world = Sandbox(symbols=["NVDA"], start="2026-10-27T12:00Z")
        >>> print(Delegations(world.node, world.network).inspect(world.payee))
        0x... is not delegated.
        No grant of it is stored here.
    """

    def __init__(
        self, node: Node, network: Network, *, password: Callable[[], str] | None = None
    ) -> None:
        self._node, self._network = node, network
        self._store = GrantStore(node.folder)
        self._keys = SessionKeys(node.folder, password)

    def positions(self, account: AddressLike, *, skip: int = 0) -> LiquidityPositions:
        """List up to 50 of an `account`'s Uniswap v3 positions, after the first `skip`."""
        return read_positions(self._node, self._network, to_address(account, "owner"), skip)

    def position(self, position_id: int) -> LiquidityPosition:
        """Read the position `position_id` as it is now. Raises `InputError` if there is none."""
        return read_position(self._node, self._network, position_id)

    def inspect(self, account: AddressLike) -> DelegationStatus:
        """Read what an `account` is delegated to, and the state of its stored grant.

        Raises:
            StorageError: The stored grant is not what the account signed.
        """
        return read_status(self._node, to_address(account, "owner"), self._stored_grant(account))

    def plan_prepare(
        self, account: AddressLike, scope: GrantScope = _DEFAULT_SCOPE
    ) -> DelegationPlan:
        """Say what `prepare` would do for an `account` and a `scope`, and raise what it would."""
        status = self._require_grantable(account)
        return owner_actions.plan_grant(status, scope, self._covered_positions(status, scope))

    def prepare(self, key: Signer, scope: GrantScope = _DEFAULT_SCOPE) -> DelegationStatus:
        """Delegate an account if it is not yet, and sign and store a grant to the session key.

        Args:
            key: The account's own key. It pays for the transaction that delegates.
            scope: The positions that the grant covers, and for how many days and calls.

        Raises:
            InputError: There is no position to cover, an earlier grant could still act, the
                account is delegated elsewhere, or the session key has no password.
        """
        # Two at once would each sign a grant, and only one would be stored.
        with lock(self._node.folder / "locks" / f"grant-{to_address(key, 'owner')}"):
            status = self._require_grantable(key)
            positions = self._covered_positions(status, scope)
            delegator, session = to_delegator(key), self._keys.make()
            grant = owner_actions.give_grant(
                self._node, delegator, status, scope, positions, session
            )
            self._store.save(grant)
        return self.inspect(key)

    def plan_revoke(self, account: AddressLike) -> DelegationPlan:
        """Say what `revoke` would do for an `account`, and raise what it would."""
        return owner_actions.plan_revocation(self._require_revocable(account))

    def revoke(self, key: Signer) -> DelegationStatus:
        """End all of an account's grants for good, stored here or not, and clear its code.

        Args:
            key: The account's own key, which pays for the transactions.

        Raises:
            InputError: The account is a contract.
        """
        status = self._require_revocable(key)
        owner_actions.revoke(self._node, to_delegator(key), status, self._stored_grant(key))
        return self.inspect(key)

    def plan_defend(
        self,
        account: AddressLike,
        position_id: int,
        *,
        percent: int = 100,
        slippage_bps: Bps = DEFAULT_SLIPPAGE_BPS,
    ) -> DefencePlan:
        """Plan to withdraw a share of a position at the pool's price. The plan lasts ten minutes.

        Args:
            account: The position's owner.
            position_id: Its id at Uniswap's position manager.
            percent: The share of its liquidity to withdraw, from 1 to 100.
            slippage_bps: How far the price may move before it is mined, up to 2,000 basis points.

        Raises:
            InputError: No active grant covers the position, or it has no liquidity.
        """
        with self._node.pinned() as block:
            position = self.position(position_id)
            defence.require_allowed(self.inspect(account), position)
        return defence.plan_defence(position, percent, slippage_bps, block.timestamp)

    def defend(self, plan: DefencePlan, key: Signer | None = None) -> Defence:
        """Withdraw from a position and pay its owner in one transaction, and read it again.

        Args:
            plan: What `plan_defend` returned.
            key: The session key, which pays the gas. By default, what `session_key` opens.

        Raises:
            InputError: The grant no longer allows it, or the position has changed since the plan.
            ContractError: The price moved too far, the plan is too old, or a token refused to pay.
        """
        account, before = plan.position.owner, self.position(plan.position.id)
        defence.require_allowed(self.inspect(account), before)
        if before.liquidity != plan.position.liquidity:
            raise InputError(
                "Nothing was sent: the position has changed since the plan was made, so plan "
                f"again. {before}"
            )
        contracts.require_code(self._node, contracts.MANAGER)
        grant = self._require_grant(account)
        receipt = defence.redeem(self._node, key or self._keys.open(grant.session), grant, plan)
        return Defence(
            transaction_hash=receipt.transaction_hash,
            paid=defence.read_collected(self._node, receipt),
            before=before,
            after=self.position(before.id),
        )

    def session_key(self, account: AddressLike) -> Signer:
        """Open the key that an `account`'s grant was given to.

        Raises:
            InputError: No grant is stored, or the key or its password is missing.

        :meta private:
        """
        return self._keys.open(self._require_grant(account).session)

    def _require_grantable(self, account: AddressLike) -> DelegationStatus:
        status = self.inspect(account)
        owner_actions.require_no_grant(status)
        contracts.require_code(self._node, *contracts.FRAMEWORK)
        contracts.position_manager(self._node, self._network)
        return status

    def _covered_positions(self, status: DelegationStatus, scope: GrantScope) -> tuple[int, ...]:
        if scope.position is not None:
            defence.require_owner(status, self.position(scope.position))
            return (scope.position,)
        if positions := read_open_ids(self._node, self._network, status.owner):
            return positions
        raise InputError(
            f"{status.owner} has no open Uniswap v3 position for a grant to cover. Open one first."
        )

    def _require_revocable(self, account: AddressLike) -> DelegationStatus:
        if (status := self.inspect(account)).is_contract:
            raise InputError(status.summary)
        contracts.require_code(self._node, contracts.MANAGER, contracts.NONCE)
        return status

    def _require_grant(self, account: AddressLike) -> Grant:
        if grant := self._stored_grant(account):
            return grant
        raise defence.no_grant_error(to_address(account, "owner"))

    def _stored_grant(self, account: AddressLike) -> Grant | None:
        return self._store.load(self._node.chain_id, to_address(account, "owner"))
