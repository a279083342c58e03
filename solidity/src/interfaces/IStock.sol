// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice What a stock token adds to ERC-20: the deployed parts of ERC-8056. 1e18 is 1.
interface IStock {
    /// @notice A multiplier was scheduled. Nothing is emitted when it takes effect.
    /// @param oldMultiplier The one in force, with 18 decimals.
    /// @param newMultiplier The one to come.
    /// @param effectiveAtTimestamp When it takes effect, in Unix seconds.
    event UIMultiplierUpdated(
        uint256 oldMultiplier, uint256 newMultiplier, uint256 effectiveAtTimestamp
    );

    /// @notice Shares to a token, now. It never changes `balanceOf`.
    /// @return With 18 decimals.
    function uiMultiplier() external view returns (uint256);

    /// @notice The multiplier from `effectiveAt` on. Neither is cleared once that time has come.
    // forge-lint: disable-next-item(mixed-case-function)
    /// @notice The multiplier that was last scheduled.
    /// @return With 18 decimals.
    function newUIMultiplier() external view returns (uint256);

    /// @notice When the last update takes effect, or took it.
    /// @return Unix seconds.
    function effectiveAt() external view returns (uint256);
}
