// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Verdict} from "../interfaces/IExaminer.sol";
import {Terms} from "../interfaces/IExams.sol";
import {UNIT, UnitsLib} from "./UnitsLib.sol";

/// @notice All that the verdict needs to know of a session, on a book that began at `UNIT`.
struct Outcome {
    uint256 end;
    uint256 high;
    uint256 low;
    uint256 drawdown;
    uint256 trades;
}

/// @notice From the outcomes of sessions to a pass or a fail.
library VerdictLib {
    /// @notice Chains one or more sessions, given in date order, into one account.
    function judge(Outcome[] memory outcomes, Terms memory terms)
        internal
        pure
        returns (Verdict memory verdict)
    {
        (uint256 equity, uint256 peak, uint256 worstEnd) = (UNIT, UNIT, type(uint256).max);
        for (uint256 i; i < outcomes.length; ++i) {
            Outcome memory outcome = outcomes[i];
            uint256 fall = UnitsLib.fall(peak, _scaled(equity, outcome.low));
            verdict.drawdownBps = Math.max(verdict.drawdownBps, Math.max(outcome.drawdown, fall));
            verdict.trades += outcome.trades;
            peak = Math.max(peak, _scaled(equity, outcome.high));
            equity = _scaled(equity, outcome.end);
            worstEnd = Math.min(worstEnd, outcome.end);
        }
        verdict.scoreBps = UnitsLib.change(UNIT, equity);
        verdict.worstSessionBps = UnitsLib.change(UNIT, worstEnd);
        verdict.passed = verdict.scoreBps >= terms.minReturnBps
            && verdict.drawdownBps <= terms.maxDrawdownBps && verdict.trades >= terms.minTrades
            && verdict.worstSessionBps >= terms.worstSessionBps;
    }

    /// @dev An amount on a session's own book, for an account that entered it with `equity`.
    function _scaled(uint256 equity, uint256 amount) private pure returns (uint256) {
        return equity * amount / UNIT;
    }
}
