// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice A condition on a delegation, which another contract checks.
/// @param terms What the delegator signed.
/// @param args What the redeemer adds. It is not signed, and no enforcer used here reads it.
struct Caveat {
    address enforcer;
    bytes terms;
    bytes args;
}

/// @notice Leave for `delegate` to make calls from the account of `delegator`.
/// @param authority The hash of the delegation that this one passes on, or all ones for none.
struct Delegation {
    address delegate;
    address delegator;
    bytes32 authority;
    Caveat[] caveats;
    uint256 salt;
    bytes signature;
}

/// @notice The part of MetaMask's DelegationManager that a session key and its owner use.
interface IDelegationManager {
    /// @notice The owner has disabled this delegation.
    error CannotUseADisabledDelegation();

    /// @notice The contract's owner has paused it.
    error EnforcedPause();

    /// @notice The delegation was given to another key.
    error InvalidDelegate();

    /// @notice The account did not sign this delegation.
    error InvalidERC1271Signature();

    /// @notice Make one call for each context, which is an encoded chain of delegations.
    /// @param contexts The encoded delegations that authorise each call.
    /// @param modes Each call's ERC-7579 mode.
    /// @param executions Each call's target, value and data.
    function redeemDelegations(
        bytes[] calldata contexts,
        bytes32[] calldata modes,
        bytes[] calldata executions
    ) external;

    /// @notice Only its delegator can.
    /// @param delegation The delegation to end.
    function disableDelegation(Delegation calldata delegation) external;

    /// @notice Whether a delegation's delegator has ended it.
    /// @param delegationHash The delegation's EIP-712 hash.
    /// @return True once it is disabled.
    function disabledDelegations(bytes32 delegationHash) external view returns (bool);

    /// @notice Whether its owner has stopped all redemptions.
    /// @return True while it is paused.
    function paused() external view returns (bool);
}

/// @notice MetaMask's enforcer of a number of calls.
interface ILimitedCallsEnforcer {
    /// @notice How often a delegation has been redeemed.
    /// @param manager The `DelegationManager` that asks.
    /// @param delegationHash The delegation's EIP-712 hash.
    /// @return The count so far.
    function callCounts(address manager, bytes32 delegationHash) external view returns (uint256);
}

/// @notice MetaMask's enforcer that lets an account end many delegations at once.
interface INonceEnforcer {
    /// @notice End, for good, all of the caller's delegations that name the present nonce.
    /// @param manager The `DelegationManager` that asks.
    function incrementNonce(address manager) external;

    /// @notice The nonce that a delegator's delegations must name.
    /// @param manager The `DelegationManager` that asks.
    /// @param delegator The account that signed them.
    /// @return The present nonce.
    function currentNonce(address manager, address delegator) external view returns (uint256);
}
