// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {ForwardTerms} from "../interfaces/IForwardExams.sol";
import {GuardTerms} from "../interfaces/IGuard.sol";
import {BPS} from "./TermsLib.sol";

library ForwardTermsLib {
    uint256 private constant MAX_DELAY = 1 hours;
    /// @dev For a round that jumps past the floor, and for marks that lag.
    uint256 private constant FLOOR_ALLOWANCE_BPS = 100;
    /// @dev For an account's last move and its last fee.
    uint256 private constant LOSS_ALLOWANCE_BPS = 250;

    /// @notice The least entry fee at which an agent with no edge expects to lose.
    /// @dev It is the most that such an agent's chance can be, times the most that the firm can lose.
    function fairFeeBps(ForwardTerms memory terms, GuardTerms memory guard)
        internal
        pure
        returns (uint256)
    {
        uint256 loss = LOSS_ALLOWANCE_BPS + guard.lossLimitBps + guard.feedBandBps;
        uint256 floor = FLOOR_ALLOWANCE_BPS + terms.floorBps;
        return Math.ceilDiv(loss * floor, floor + terms.targetBps);
    }

    /// @notice Whether an exam could be sat, and its account traded, under these terms.
    function isValid(ForwardTerms memory terms) internal pure returns (bool) {
        bool marks = terms.targetBps > 0 && terms.floorBps > 0 && terms.floorBps < BPS;
        bool delay = terms.delaySeconds > 0 && terms.delaySeconds <= MAX_DELAY;
        return marks && delay && terms.sessions > 0 && terms.accountSeconds > 0;
    }
}
