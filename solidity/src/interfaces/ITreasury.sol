// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice The Desk's own USDG: what it owes to payees, and what is the firm's.
/// @dev Amounts are a token's raw units; USDG has six decimals. USDG is assumed to have one address,
/// to take no fee and not to rebase. It may be paused, and may freeze any address. Its issuer can
/// also burn a frozen balance, and no promise here survives that.
interface ITreasury {
    /// @notice A payee was paid all that it was owed.
    /// @param payee Who was paid.
    /// @param amount In USDG units.
    event Claimed(address indexed payee, uint256 amount);

    /// @notice The firm took tokens out of the Desk.
    /// @param token The token's address.
    /// @param to Who receives it.
    /// @param amount In the token's raw units.
    event Swept(address indexed token, address indexed to, uint256 amount);

    /// @notice The Desk has too little USDG that is neither owed nor reserved.
    error TreasuryTooLow(uint256 free, uint256 needed);

    /// @notice The Desk owes this address nothing.
    error NothingOwed(address payee);

    /// @notice Pays the caller all that it is owed.
    function claim() external;

    /// @notice Pays a payee all that it is owed. Anyone may.
    /// @param payee Who is owed. It always goes to this address.
    function claimFor(address payee) external;

    /// @notice Sends tokens out of the Desk, but never USDG that is owed or reserved. Only the firm may.
    /// @param token The token's address.
    /// @param to Who receives it.
    /// @param amount In the token's raw units.
    function sweep(address token, address to, uint256 amount) external;

    /// @notice The Desk's USDG less what is owed or reserved: what can be staked or swept.
    /// @return In USDG units.
    function treasury() external view returns (uint256);

    /// @notice The USDG that a payee can claim.
    /// @param payee Any address.
    /// @return In USDG units.
    function owed(address payee) external view returns (uint256);

    /// @notice The USDG that all payees can claim.
    /// @return In USDG units.
    function totalOwed() external view returns (uint256);
}
