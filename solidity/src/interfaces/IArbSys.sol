// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice The part of Arbitrum's system precompile that counts and hashes L2 blocks.
interface IArbSys {
    /// @notice The block is not one of the 256 before the current one.
    error InvalidBlockNumber(uint256 requested, uint256 current);

    /// @notice The current block's number, as the chain's nodes report it.
    /// @return The L2 number.
    function arbBlockNumber() external view returns (uint256);

    /// @notice The hash of one of the 256 blocks before the current one.
    /// @param number An L2 block's number.
    /// @return Its hash.
    function arbBlockHash(uint256 number) external view returns (bytes32);
}
