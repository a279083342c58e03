// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IExams, Status} from "../../src/interfaces/IExams.sol";
import {Ending, IForwardExams} from "../../src/interfaces/IForwardExams.sol";
import {ScriptedFeed} from "../examiner/ScriptedFeed.sol";
import {ForwardTest} from "./ForwardTest.sol";

/// @dev tests/parity/forward holds the book to the Python one. These are its steps, worked by hand.
contract ForwardGradingTest is ForwardTest {
    uint256 private constant OPEN = uint256(DAY_ONE) * 1 days + 13 hours + 30 minutes;

    function test_AnyoneGradesASession_WithAFeeOnEachFill() public {
        uint256 id = entered();
        order(id, "NVDA", 10_000);
        uint256 first = nvda.publish(100e8, OPEN);
        uint256 last = nvda.publish(102e8, OPEN + 1);
        vm.warp(closeOf(DAY_ONE));

        _expectFill(id, "NVDA", first, 100e6, 50_000);
        _expectFill(id, "NVDA", last, -101_949_000, 50_975);
        vm.expectEmit(address(forward));
        emit IForwardExams.SessionGraded(id, DAY_ONE, 101_898_025);
        vm.prank(stranger);
        forward.grade(id, 9);

        bytes32 symbol = "NVDA";
        bytes32 tapeHash =
            keccak256(abi.encode(symbol, first, 100e8, OPEN, symbol, last, 102e8, OPEN + 1));
        vm.assertEq(
            forward.progressOf(id).resultHash,
            keccak256(abi.encode(0, DAY_ONE, tapeHash, 101_898_025))
        );
        assertProgress(id, 101_898_025, Ending.None);
        assertStatus(id, Status.Drawn);
    }

    function test_TheTargetIsAPass_WhichKeepsItsPlaceAndItsStake() public {
        uint256 id = rides(220e8);
        expectEnded(id, Ending.Target);
        forward.grade(id, 1);

        assertProgress(id, 109_890_027, Ending.Target);
        assertStatus(id, Status.Passed);
        vm.assertEq(desk.exams(id).scoreBps, 989);
        vm.assertEq(desk.exams(id).resultHash, forward.progressOf(id).resultHash);
        assertHeld(1, 1);
    }

    function test_TheFloorIsAFail_WhateverComesLater_AndFreesBoth() public {
        uint256 id = rides(190e8);
        nvda.publish(300e8, OPEN + 2 hours);
        forward.grade(id, 1);

        assertProgress(id, 94_905_023, Ending.Floor);
        assertStatus(id, Status.Failed);
        vm.assertEq(desk.exams(id).scoreBps, -510);
        assertHeld(0, 0);
        vm.assertEq(desk.treasury(), TREASURY + ENTRY_FEE);
    }

    function test_AGainShortOfTheTargetIsAFail_AfterTheLastSession() public {
        uint256 id = rides(210e8);
        vm.warp(closeOf(LAST_DAY) - 1);
        forward.grade(id, 9);
        assertProgress(id, 104_895_026, Ending.None);

        skip(1);
        forward.grade(id, 9);
        assertProgress(id, 104_895_026, Ending.Time);
        assertStatus(id, Status.Failed);
        assertHeld(0, 0);
    }

    function test_NoOrderFillsOnARoundThatIsUnderTheDelayAfterIt() public {
        uint256 id = entered();
        vm.warp(OPEN);
        order(id, "NVDA", 5000);
        nvda.publish(100e8, OPEN + 59);
        uint256 ripe = nvda.publish(200e8, OPEN + 60);
        vm.warp(closeOf(DAY_ONE));
        _expectFill(id, "NVDA", ripe, 50e6, 25_000);
        forward.grade(id, 1);
        assertProgress(id, 99_950_012, Ending.None);
    }

    function test_TheLastRipeOrderStands_WaitsForItsPrice_AndFiresOnce() public {
        uint256 id = entered();
        order(id, "TSLA", 10_000);
        order(id, "TSLA", 1000, 99e8, 101e8);
        tsla.publish(99e8 + 1, OPEN);
        tsla.publish(101e8 - 1, OPEN + 1);
        uint256 reached = tsla.publish(101e8, OPEN + 2);
        tsla.publish(99e8, OPEN + 3);
        uint256 last = tsla.publish(101e8, OPEN + 4);
        vm.warp(closeOf(DAY_ONE));
        _expectFill(id, "TSLA", reached, 10e6, 30_000);
        _expectFill(id, "TSLA", last, -9_970_000, 29_910);
        forward.grade(id, 1);
    }

    function test_ABuyIsCutToTheCash_AndASaleToTheWeight() public {
        uint256 id = entered();
        order(id, "NVDA", 7000);
        order(id, "TSLA", 7000);
        vm.warp(OPEN);
        order(id, "TSLA", 10_000);
        order(id, "NVDA", 5000);
        uint256 first = nvda.publish(100e8, OPEN);
        uint256 cut = tsla.publish(100e8, OPEN);
        tsla.publish(100e8, OPEN + 60);
        uint256 sale = nvda.publish(100e8, OPEN + 61);
        vm.warp(closeOf(DAY_ONE));

        _expectFill(id, "NVDA", first, 70e6, 35_000);
        _expectFill(id, "TSLA", cut, 30e6, 90_000);
        _expectFill(id, "NVDA", sale, -20_027_500, 10_014);
        forward.grade(id, 1);
    }

    function test_AnOrderLapsesAtItsClose_AndOneAtTheCloseIsTheNextSessions() public {
        uint256 id = entered();
        vm.warp(closeOf(DAY_ONE) - 1);
        order(id, "TSLA", 10_000);
        skip(1);
        order(id, "NVDA", 5000);
        tsla.publish(100e8, openOf(DAY_ONE + 1));
        nvda.publish(100e8, openOf(DAY_ONE + 1));
        vm.warp(closeOf(DAY_ONE + 1));
        forward.grade(id, 2);
        assertProgress(id, 99_950_012, Ending.None);
    }

    function test_ATapeWithAFaultyAnswerCountsForNothing() public {
        uint256 id = rides(220e8);
        nvda.publish(0, OPEN + 2 hours);
        forward.grade(id, 1);
        assertProgress(id, 100e6, Ending.None);
    }

    function test_RevertWhen_NoSessionHasClosedOrNoneIsAskedFor() public {
        uint256 id = entered();
        vm.warp(closeOf(DAY_ONE) - 1);
        expectError(IForwardExams.NothingToGrade.selector, id);
        forward.grade(id, 1);
        skip(1);
        expectError(IForwardExams.NothingToGrade.selector, id);
        forward.grade(id, 0);
        forward.grade(id, 1);
        expectError(IForwardExams.NothingToGrade.selector, id);
        forward.grade(id, 1);
    }

    function test_RevertWhen_ARoundCannotBeRead() public {
        uint256 id = rides(210e8);
        uint256 round = nvda.publish(220e8, OPEN + 2 hours);
        nvda.withhold(round);
        expectError(ScriptedFeed.RoundWithheld.selector, round);
        forward.grade(id, 1);
    }

    function test_NeitherTheFirmNorItsGraderCanGradeAForwardExam() public {
        uint256 id = entered();
        address[2] memory others = [firm, grader];
        for (uint256 i; i < others.length; ++i) {
            expectError(IExams.NotGrader.selector, uint160(others[i]));
            vm.prank(others[i]);
            desk.grade(id, 0, false, 0);
        }
    }

    function testFuzz_NoSplitOfTheGradingOrGasLimitChangesTheResult(uint256 seed) public {
        uint256 id = _busyWeek();
        uint256 state = vm.snapshotState();
        forward.grade(id, 5);
        bytes memory whole = abi.encode(forward.progressOf(id), desk.exams(id));
        assertProgress(id, 102_013_646, Ending.Time);
        vm.revertToState(state);

        while (forward.progressOf(id).ending == Ending.None) {
            seed = uint256(keccak256(abi.encode(seed)));
            bytes memory call = abi.encodeCall(forward.grade, (id, 1 + seed % 3));
            (bool ok,) = address(forward).call{gas: (seed >> 8) % 1_000_000}(call);
            if (!ok) forward.grade(id, 1);
        }
        vm.assertEq(abi.encode(forward.progressOf(id), desk.exams(id)), whole);
    }

    /// @dev A gain of 0.4% in each session, with a new phase from the Monday.
    function _busyWeek() private returns (uint256 id) {
        id = entered();
        for (uint256 day = DAY_ONE; day <= LAST_DAY; ++day) {
            if (day == DAY_ONE + 3) {
                day += 2;
                nvda.newPhase();
            }
            order(id, "NVDA", 10_000);
            nvda.publish(200e8, openOf(day));
            nvda.publish(201e8, openOf(day) + 1 hours);
            vm.warp(closeOf(day));
        }
    }

    function _expectFill(uint256 id, bytes32 symbol, uint256 round, int256 amount, uint256 fee)
        private
    {
        vm.expectEmit(address(forward));
        emit IForwardExams.OrderFilled(id, symbol, round, amount, fee);
    }
}
