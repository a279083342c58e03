// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Rules, Session, Verdict} from "../../src/interfaces/IExaminer.sol";
import {Terms} from "../../src/interfaces/IExams.sol";
import {IFeed} from "../../src/interfaces/IFeed.sol";
import {ReplayLib} from "../../src/libraries/ReplayLib.sol";
import {Source, TapeLib} from "../../src/libraries/TapeLib.sol";
import {Outcome, VerdictLib} from "../../src/libraries/VerdictLib.sol";

/// @notice Opens the Examiner's libraries to calls, for cases that are not a whole exam.
contract ExaminerHarness {
    function replay(Rules memory rules, IFeed[] memory feeds, Session memory session)
        external
        view
        returns (Outcome memory)
    {
        Source[] memory sources = TapeLib.sourcesOf(rules.universe, feeds);
        return
            ReplayLib.replaySession(rules, TapeLib.merge(sources, session, ReplayLib.LEAST_ROUNDS));
    }

    function judge(Outcome[] memory outcomes, Terms memory terms)
        external
        pure
        returns (Verdict memory)
    {
        return VerdictLib.judge(outcomes, terms);
    }
}
