// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Examiner} from "../../src/Examiner.sol";
import {Rules, When} from "../../src/interfaces/IExaminer.sol";
import {DeskTest} from "../support/DeskTest.sol";
import {ScriptedFeed} from "./ScriptedFeed.sol";

/// @notice A Desk whose locked grader is an Examiner, on a calendar of summer weekdays.
/// @dev Every session is alike. NVDA drops 1% and recovers to a profit, and TSLA stands still.
abstract contract ExaminerTest is DeskTest {
    /// @dev The day of `START`, a Tuesday.
    uint16 internal constant TODAY = 20_753;
    /// @dev Just far enough back for a pool of twenty days.
    uint16 internal constant FIRST_DAY = TODAY - 28;
    uint16 internal constant LAST_DAY = TODAY + 7;
    uint256 internal constant OPEN = 13 hours + 30 minutes;
    uint256 internal constant PHASE_ONE = 1 << 64;

    Examiner internal examiner;
    ScriptedFeed internal nvda = new ScriptedFeed();
    ScriptedFeed internal tsla = new ScriptedFeed();

    function setUp() public virtual override {
        super.setUp();
        examiner = new Examiner(address(desk), FIRST_DAY, weekdays(FIRST_DAY, LAST_DAY));
        address second = address(newStock("TSLA"));
        newPool(second, FEE, 0);
        vm.startPrank(firm);
        desk.setAllow("NVDA", address(nvda), address(stock), FEE, true);
        desk.setAllow("TSLA", address(tsla), second, FEE, true);
        desk.setGrader(address(examiner));
        desk.lockGrader();
        vm.stopPrank();

        for (uint256 day = FIRST_DAY; day < TODAY; ++day) {
            uint256 open = day * 1 days + OPEN;
            nvda.publish(100e8, open);
            nvda.publish(99e8, open + 1 hours);
            nvda.publish(100.5e8, open + 2 hours);
            tsla.publish(200e8, open + 1 hours);
            tsla.publish(200e8, open + 3 hours);
        }
    }

    /// @dev What `RULES` spells.
    function rules() internal pure returns (Rules memory) {
        bytes32[] memory universe = new bytes32[](2);
        (universe[0], universe[1]) = ("NVDA", "TSLA");
        return Rules({
            universe: universe,
            when: When.Drop,
            entryBps: 100,
            takeProfitBps: 150,
            stopBps: 100,
            sizePct: 50
        });
    }

    function resultHashOf(uint256 id) internal view returns (bytes32) {
        return examiner.opinion(id, rules()).resultHash;
    }
}
