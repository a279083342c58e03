// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ForwardOrder, IForwardExams} from "../../src/interfaces/IForwardExams.sol";
import {ForwardTest} from "./ForwardTest.sol";

contract ForwardOrdersTest is ForwardTest {
    uint256 private id;

    function setUp() public override {
        super.setUp();
        id = entered();
    }

    function test_AnOrderIsDatedByItsBlock_AndKeptWhole() public {
        vm.expectEmit(address(forward));
        emit IForwardExams.Ordered(id, "TSLA", 10_000, NEVER - 1, NEVER);
        order(id, "TSLA", 10_000, NEVER - 1, NEVER);
        vm.assertEq(
            abi.encode(forward.ordersOf(id, 0, 9)[0]),
            abi.encode(START, 1, 10_000, NEVER - 1, NEVER)
        );
    }

    function test_OrdersAreReadInPages() public {
        for (uint16 weight; weight < 5; ++weight) {
            order(id, "NVDA", weight);
        }
        ForwardOrder[] memory page = forward.ordersOf(id, 1, 2);
        vm.assertEq(abi.encode(page.length, page[0].weightBps), abi.encode(2, 1));
        vm.assertEq(forward.ordersOf(id, 3, type(uint256).max).length, 2);
        vm.assertEq(forward.ordersOf(id, type(uint256).max, 1).length, 0);
    }

    function test_OnlyTheAgentPostsOrders() public {
        address[3] memory others = [firm, payee, sender];
        for (uint256 i; i < others.length; ++i) {
            expectError(IForwardExams.NotExamAgent.selector, id, others[i]);
            vm.prank(others[i]);
            forward.order(id, "NVDA", 1, 0, 0);
        }
    }

    function test_RevertWhen_TheSymbolIsNotTheExams() public {
        id = enter(only("NVDA"));
        expectError(IForwardExams.SymbolNotInExam.selector, id, uint256(both()[1]));
        order(id, "TSLA", 1);
    }

    function test_RevertWhen_TheWeightIsOverTheWhole() public {
        expectError(IForwardExams.WeightTooHigh.selector, 10_001);
        order(id, "NVDA", 10_001);
    }

    function test_RevertWhen_TheExamIsAReplayOrHasEnded() public {
        uint256 replay = drawn();
        expectError(IForwardExams.NotUnderWay.selector, replay);
        order(replay, "NVDA", 1);

        id = passed();
        expectError(IForwardExams.NotUnderWay.selector, id);
        order(id, "NVDA", 1);
    }

    function test_ASessionTakes256Orders_FromTheCloseBeforeIt() public {
        uint256 friday = DAY_ONE + 2;
        vm.warp(closeOf(friday));
        for (uint256 i; i < 256; ++i) {
            order(id, "NVDA", 1);
            skip(15 minutes);
        }
        vm.warp(closeOf(friday + 3) - 1);
        expectError(IForwardExams.SessionIsFull.selector, id);
        order(id, "TSLA", 1);

        skip(1);
        order(id, "TSLA", 1);
        vm.assertEq(forward.ordersOf(id, 0, 999).length, 257);
    }

    function test_TheNextSessionIsFoundAcrossAClosureOfAnyLength() public {
        vm.startPrank(firm);
        examiner.extend(CALENDAR_END + 1, weekdays(CALENDAR_END + 1, CALENDAR_END + 99));
        for (uint16 day = DAY_ONE + 1; day < DAY_ONE + 70; ++day) {
            examiner.correct(day, 0);
        }
        vm.stopPrank();
        id = entered();
        vm.warp(closeOf(DAY_ONE));
        order(id, "NVDA", 5000);
        nvda.publish(100e8, openOf(DAY_ONE + 70));
        vm.warp(closeOf(DAY_ONE + 70));
        forward.grade(id, 2);
        vm.assertEq(uint256(forward.progressOf(id).worth), 99_950_012);
    }

    function test_OrdersAreTakenUntilTheLastClose() public {
        vm.warp(closeOf(LAST_DAY) - 1);
        order(id, "NVDA", 1);
        skip(1);
        expectError(IForwardExams.AfterLastClose.selector, id);
        order(id, "NVDA", 1);
        skip(1 days);
        expectError(IForwardExams.AfterLastClose.selector, id);
        order(id, "NVDA", 1);
    }
}
