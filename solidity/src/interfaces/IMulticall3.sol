// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice One call of a batch.
struct Call3 {
    address target;
    bool allowFailure;
    bytes callData;
}

/// @notice What it returned, or reverted with.
struct CallResult {
    bool success;
    bytes returnData;
}

/// @notice The part of Multicall3 that the Python library reads through.
interface IMulticall3 {
    /// @notice Makes several calls in one.
    /// @param calls Each one's target and data, and whether it may fail.
    /// @return Each one's success and what it returned.
    function aggregate3(Call3[] calldata calls) external view returns (CallResult[] memory);

    /// @notice The time of the block that answers.
    /// @return Unix seconds.
    function getCurrentBlockTimestamp() external view returns (uint256);
}
