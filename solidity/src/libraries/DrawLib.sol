// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SESSIONS_PER_EXAM} from "../interfaces/IExams.sol";

/// @notice From a block hash to the three days of an exam.
library DrawLib {
    /// @dev The id keeps apart the exams that share a draw block.
    function seedOf(bytes32 blockHash, uint256 id) internal pure returns (bytes32) {
        return keccak256(abi.encode(blockHash, id));
    }

    /// @notice Three different places in a pool of at least three days, oldest first.
    function pick(bytes32 seed, uint256 poolDays)
        internal
        pure
        returns (uint256[SESSIONS_PER_EXAM] memory places)
    {
        uint256 found = 0;
        for (uint256 k; found < SESSIONS_PER_EXAM; ++k) {
            uint256 place = uint256(keccak256(abi.encode(seed, k))) % poolDays;
            uint256 rank = 0;
            while (rank < found && places[rank] < place) ++rank;
            if (rank < found && places[rank] == place) continue;

            for (uint256 i = found++; i > rank; --i) {
                places[i] = places[i - 1];
            }
            places[rank] = place;
        }
    }
}
