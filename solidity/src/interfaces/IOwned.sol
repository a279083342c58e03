// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice The owner of a Desk, which is its firm, or of a vault. It changes in two steps.
/// @dev Both contracts take these from OpenZeppelin's `Ownable2Step`, so `IDesk` and `IWritVault`
/// do not repeat them.
interface IOwned {
    /// @notice The owner named an heir, who has yet to accept.
    /// @param previousOwner The present owner.
    /// @param newOwner The heir, or zero if the offer was withdrawn.
    event OwnershipTransferStarted(address indexed previousOwner, address indexed newOwner);

    /// @notice The contract has a new owner.
    /// @param previousOwner Zero for the first.
    /// @param newOwner The owner from now on.
    event OwnershipTransferred(address indexed previousOwner, address indexed newOwner);

    /// @notice Only the owner can do this, or only the heir can accept.
    error OwnableUnauthorizedAccount(address account);

    /// @notice Names an heir, in place of any other. Only the owner may.
    /// @param newOwner The heir, or zero to withdraw the offer.
    function transferOwnership(address newOwner) external;

    /// @notice Makes the caller the owner. Only the heir may.
    function acceptOwnership() external;

    /// @notice Who owns the contract.
    /// @return Never zero.
    function owner() external view returns (address);

    /// @notice Who can accept its ownership.
    /// @return The heir, or zero.
    function pendingOwner() external view returns (address);
}
