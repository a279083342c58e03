// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Status} from "../../src/interfaces/IExams.sol";
import {Ending, IForwardExams} from "../../src/interfaces/IForwardExams.sol";
import {ForwardTest} from "./ForwardTest.sol";

contract ForwardEndingsTest is ForwardTest {
    function test_OnlyThePayeeResigns_AndTheFeeStays() public {
        uint256 id = rides(210e8);
        forward.grade(id, 1);
        address[3] memory others = [firm, agent, sender];
        for (uint256 i; i < others.length; ++i) {
            expectError(IForwardExams.NotExamPayee.selector, id, others[i]);
            vm.prank(others[i]);
            forward.resign(id);
        }

        expectEnded(id, Ending.Resigned);
        vm.prank(payee);
        forward.resign(id);
        vm.assertEq(desk.exams(id).scoreBps, 489);
        _assertFailedAndFreed(id);
    }

    function test_AnyoneVoidsAnExamFromThirtyDaysAfterItsLastClose_AndNoOneBefore() public {
        uint256 id = rides(220e8);
        uint256 deadline = closeOf(LAST_DAY) + 30 days;
        vm.warp(deadline - 1);
        expectError(IForwardExams.DeadlineNotReached.selector, id, deadline);
        vm.prank(firm);
        forward.void(id);

        skip(1);
        expectError(IForwardExams.DeadlinePassed.selector, id, deadline);
        forward.grade(id, 1);
        expectEnded(id, Ending.Void);
        forward.void(id);
        _assertFailedAndFreed(id);
    }

    function test_AnExamEndsOnce() public {
        uint256 id = passed();
        skip(99 days);
        vm.startPrank(payee);
        expectError(IForwardExams.NotUnderWay.selector, id);
        forward.grade(id, 1);
        expectError(IForwardExams.NotUnderWay.selector, id);
        forward.resign(id);
        expectError(IForwardExams.NotUnderWay.selector, id);
        forward.void(id);
    }

    function test_APassLapsesThirtyDaysAfterItsGrade_AndNoSooner() public {
        uint256 id = rides(220e8);
        skip(20 days);
        forward.grade(id, 1);
        uint256 deadline = closeOf(DAY_ONE) + 50 days;
        vm.warp(deadline - 1);
        expectError(IForwardExams.DeadlineNotReached.selector, id, deadline);
        forward.lapse(id);

        skip(1);
        expectError(IForwardExams.DeadlinePassed.selector, id, deadline);
        desk.fund(id);
        vm.expectEmit(address(forward));
        emit IForwardExams.Lapsed(id);
        forward.lapse(id);
        assertHeld(0, 0);
        assertStatus(id, Status.Passed);

        expectError(IForwardExams.NoReservedPass.selector, id);
        fund(id);
        expectError(IForwardExams.NoReservedPass.selector, id);
        forward.lapse(id);
    }

    function test_RevertWhen_WhatWouldLapseIsUngradedOrFunded() public {
        uint256 ungraded = entered();
        (uint256 id,) = account();
        skip(99 days);
        expectError(IForwardExams.NoReservedPass.selector, ungraded);
        forward.lapse(ungraded);
        expectError(IForwardExams.NoReservedPass.selector, id);
        forward.lapse(id);
    }

    function test_OnlyTheDeskTakesAReserveOrFreesAPlace() public {
        uint256 id = passed();
        vm.startPrank(firm);
        expectError(IForwardExams.NotTheDesk.selector, uint160(firm));
        forward.takeReserve(id);
        expectError(IForwardExams.NotTheDesk.selector, uint160(firm));
        forward.freePlace();
    }

    function _assertFailedAndFreed(uint256 id) private view {
        assertStatus(id, Status.Failed);
        assertHeld(0, 0);
        vm.assertEq(desk.treasury(), TREASURY + ENTRY_FEE);
    }
}
