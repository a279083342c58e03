// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice A feed whose latest answer is always fresh, until a test stalls it.
contract LiveFeed {
    int192 public answer;
    /// @notice When it last published, or 0 if it still does.
    uint64 public stalledAt;

    constructor(int192 first) {
        answer = first;
    }

    function publish(int192 next) external {
        (answer, stalledAt) = (next, 0);
    }

    function stall() external {
        // forge-lint: disable-next-line(unsafe-typecast)
        stalledAt = uint64(block.timestamp);
    }

    function decimals() external pure returns (uint8) {
        return 8;
    }

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        uint256 updatedAt = stalledAt == 0 ? block.timestamp : stalledAt;
        return (1, answer, updatedAt, updatedAt, 1);
    }
}
