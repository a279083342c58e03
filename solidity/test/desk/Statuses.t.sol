// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IExams, Status} from "../../src/interfaces/IExams.sol";
import {AccountTest} from "../support/AccountTest.sol";

/// @dev Each exam's id is the number of its status.
contract StatusesTest is AccountTest {
    function setUp() public override {
        super.setUp();
        committed();
        drawn();
        graded(false);
        graded(true);
        due(0);
        (, address vault) = owing(0);
        usdg.mint(vault, 1);
        desk.reveal(2, RULES);
        passDrawBlock(1, 100);
    }

    function test_DrawTakesOnlyACommittedExam() public {
        _assertOnlyMove(stranger, desk.draw.selector, "", Status.Committed, Status.Drawn);
    }

    function test_GradeTakesOnlyADrawnExam() public {
        bytes memory result = abi.encode(150, true, RESULT_HASH);
        _assertOnlyMove(grader, desk.grade.selector, result, Status.Drawn, Status.Passed);
    }

    function test_FundTakesOnlyAPassedExam() public {
        _assertOnlyMove(firm, desk.fund.selector, "", Status.Passed, Status.Funded);
    }

    function test_QuashTakesOnlyAFundedExam() public {
        _assertRefusesAllBut(firm, desk.quash.selector, "", Status.Funded);
    }

    function test_CloseTakesNoOtherExam() public {
        _assertRefusesAllBut(stranger, desk.close.selector, abi.encode(stock, 1), Status.Funded);
    }

    function test_SettleTakesOnlyAFundedExam() public {
        _assertOnlyMove(stranger, desk.settle.selector, "", Status.Funded, Status.Settled);
    }

    function test_SettleToClaimTakesOnlyAFundedExam() public {
        _assertOnlyMove(firm, desk.settleToClaim.selector, "", Status.Funded, Status.Settled);
    }

    function test_RecoverTakesOnlyASettledExam() public {
        _assertOnlyMove(
            stranger, desk.recover.selector, abi.encode(usdg), Status.Settled, Status.Settled
        );
    }

    function test_NoGradedExamIsRevealedAgain() public {
        for (uint256 id = uint256(Status.Failed); id <= uint256(Status.Settled); ++id) {
            vm.expectRevert(abi.encodeWithSelector(IExams.AlreadyRevealed.selector, id));
            desk.reveal(id, RULES);
        }
    }

    function _assertOnlyMove(
        address caller,
        bytes4 selector,
        bytes memory rest,
        Status from,
        Status to
    ) private {
        _assertRefusesAllBut(caller, selector, rest, from);
        vm.prank(caller);
        (bool ok,) = address(desk).call(abi.encodePacked(selector, uint256(from), rest));
        vm.assertTrue(ok);
        assertStatus(uint256(from), to);
    }

    function _assertRefusesAllBut(address caller, bytes4 selector, bytes memory rest, Status right)
        private
    {
        for (uint256 id; id <= uint256(type(Status).max); ++id) {
            if (id == uint256(right)) continue;
            vm.prank(caller);
            (bool ok, bytes memory reason) =
                address(desk).call(abi.encodePacked(selector, id, rest));
            vm.assertFalse(ok);
            vm.assertEq(reason, abi.encodeWithSelector(IExams.WrongStatus.selector, id, id));
        }
    }
}
