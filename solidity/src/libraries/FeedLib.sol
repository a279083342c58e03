// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Session} from "../interfaces/IExaminer.sol";
import {IFeed} from "../interfaces/IFeed.sol";

/// @notice Reads the rounds of a Chainlink proxy, and finds a session among them.
/// @dev The newest round is never asked for, and a round that is yet to come counts the same as one
/// after the close. So a phase is searched alike however long afterwards it is run.
library FeedLib {
    uint256 private constant PHASE_SHIFT = 64;
    /// @dev No aggregator counts further.
    uint256 private constant MAX_NUMBER = type(uint32).max;
    // The first step from a phase's start and from an earlier session: months and days of a stock's
    // rounds. Any two powers of two give the same tapes, at another cost.
    uint256 private constant FAR_STRIDE = 1024;
    uint256 private constant NEAR_STRIDE = 32;

    /// @notice A read gave no reply, or showed disorder, a gap or no end. Not every gap shows.
    error BrokenFeed(address feed, uint256 roundId);

    /// @notice The id under which a proxy reports a round.
    function roundId(uint256 phase, uint256 number) internal pure returns (uint256) {
        return phase << PHASE_SHIFT | number;
    }

    /// @notice A round's place in its phase, counted from 1.
    function numberOf(uint256 id) internal pure returns (uint256) {
        return id & type(uint64).max;
    }

    /// @notice A round, whose `updatedAt` is zero if it does not exist. A failed read reverts.
    function read(IFeed feed, uint256 id) internal view returns (int256 answer, uint256 updatedAt) {
        bytes4 selector = IFeed.getRoundData.selector;
        bool whole;
        // A plain call would keep each reply in memory, whose price grows with its square.
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            let reply := mload(0x40)
            mstore(0, selector)
            mstore(4, id)
            if iszero(staticcall(gas(), feed, 0, 0x24, reply, 0xa0)) {
                returndatacopy(reply, 0, returndatasize())
                revert(reply, returndatasize())
            }
            whole := gt(returndatasize(), 0x9f)
            answer := mload(add(reply, 0x20))
            updatedAt := mload(add(reply, 0x60))
        }
        if (!whole) revert BrokenFeed(address(feed), id);
    }

    /// @notice Any one round of a phase within a session. If there is none, `updatedAt` is zero and
    /// `id` is that of the phase's last round before the session, or of its round 0.
    /// @dev The stride doubles until it passes the session, and then halves.
    /// @param low Where to start: the phase's round 0, or one of its rounds before the session.
    function find(IFeed feed, uint256 low, Session memory session)
        internal
        view
        returns (uint256 id, int256 answer, uint256 updatedAt)
    {
        uint256 stride = numberOf(low) == 0 ? FAR_STRIDE : NEAR_STRIDE;
        for (bool passed = false; stride > 0; stride = passed ? stride >> 1 : stride << 1) {
            id = low + stride;
            // This also keeps an id from running on into the next phase.
            if (stride > MAX_NUMBER) revert BrokenFeed(address(feed), id);
            (answer, updatedAt) = read(feed, id);
            if (updatedAt == 0 || updatedAt >= session.close) passed = true;
            else if (updatedAt < session.open) low = id;
            else return (id, answer, updatedAt);
        }
        return (low, 0, 0);
    }
}
