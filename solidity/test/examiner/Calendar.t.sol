// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Examiner} from "../../src/Examiner.sol";
import {IExaminer, Session} from "../../src/interfaces/IExaminer.sol";
import {IListings} from "../../src/interfaces/IListings.sol";
import {CalendarLib, EARLY_CLOSE, TRADING, WINTER_TIME} from "../../src/libraries/CalendarLib.sol";
import {ExaminerTest} from "./ExaminerTest.sol";

contract ExaminerCalendarTest is ExaminerTest {
    function test_ThePoolIsTheLastTradingDaysBeforeTheCommit() public view {
        Session[] memory pooled = examiner.pool(TODAY);
        vm.assertEq(pooled.length, 20);
        vm.assertEq(pooled[0].day, FIRST_DAY);
        vm.assertEq(pooled[18].day, TODAY - 4);
        vm.assertEq(pooled[19].day, TODAY - 1);
    }

    function test_ACodeGivesADayItsHours() public {
        assertHours(TRADING, 13.5 hours, 20 hours);
        assertHours(TRADING | EARLY_CLOSE, 13.5 hours, 17 hours);
        assertHours(TRADING | WINTER_TIME, 14.5 hours, 21 hours);
        assertHours(TRADING | EARLY_CLOSE | WINTER_TIME, 14.5 hours, 18 hours);
        assertHours(TRADING | 0xf8, 13.5 hours, 20 hours);

        vm.prank(firm);
        examiner.correct(TODAY + 1, ~TRADING);
        vm.assertEq(examiner.pool(TODAY + 2)[19].day, TODAY);
    }

    function test_RevertWhen_APoolReachesOutsideTheCalendar() public {
        expectOutside(FIRST_DAY - 1);
        examiner.pool(TODAY - 1);
        expectOutside(FIRST_DAY - 1);
        examiner.pool(FIRST_DAY);

        vm.assertEq(examiner.pool(LAST_DAY + 1)[19].day, LAST_DAY);
        expectOutside(LAST_DAY + 1);
        examiner.pool(LAST_DAY + 2);
    }

    function test_ADayCanBeCorrectedUntilItBegins() public {
        uint256 midnight = uint256(TODAY + 1) * 1 days;
        vm.startPrank(firm);
        vm.warp(midnight - 1);
        vm.expectEmit(address(examiner));
        emit IExaminer.DayCorrected(TODAY + 1, 0);
        examiner.correct(TODAY + 1, 0);

        vm.warp(midnight);
        vm.expectRevert(abi.encodeWithSelector(IExaminer.DayHasBegun.selector, TODAY + 1));
        examiner.correct(TODAY + 1, TRADING);
        expectOutside(LAST_DAY + 1);
        examiner.correct(LAST_DAY + 1, TRADING);
    }

    function testFuzz_NoChangeToTheCalendarMovesAnExamThatItCovered(
        uint8 offset,
        uint8 code,
        bytes calldata codes
    ) public {
        uint256 id = drawn();
        bytes32 expected = resultHashOf(id);
        uint16 day = FIRST_DAY + offset % 40;

        vm.startPrank(firm);
        (bool corrected,) = address(examiner).call(abi.encodeCall(examiner.correct, (day, code)));
        (bool extended,) = address(examiner).call(abi.encodeCall(examiner.extend, (day, codes)));

        vm.assertEq(corrected, day > TODAY && day <= LAST_DAY);
        vm.assertEq(extended, day == LAST_DAY + 1 && codes.length > 0);
        vm.assertEq(resultHashOf(id), expected);
    }

    function test_ExtendingKeepsTheDaysThatWereThere() public {
        bytes memory added = weekdays(LAST_DAY + 1, LAST_DAY + 100);
        vm.expectEmit(address(examiner));
        emit IExaminer.CalendarExtended(LAST_DAY + 1, added);
        vm.prank(firm);
        examiner.extend(LAST_DAY + 1, added);

        (uint16 firstDay, bytes memory codes) = examiner.calendar();
        vm.assertEq(firstDay, FIRST_DAY);
        vm.assertEq(codes, weekdays(FIRST_DAY, LAST_DAY + 100));
    }

    /// @dev All in one second, as ten blocks are.
    function testFuzz_AnExamCommittedPastTheCalendarsEndNeverGetsAResult(uint8 late, uint8 code)
        public
    {
        uint256 covered = drawn();
        bytes32 expected = resultHashOf(covered);
        uint16 day = LAST_DAY + 2 + late % 8;
        vm.warp(uint256(day) * 1 days);
        uint256 id = drawn();

        // A day at a time, so that the first extension is not the only late one.
        for (uint16 added = LAST_DAY + 1; added <= day; ++added) {
            vm.assertTrue(examiner.lapsedAtCommit(id));
            vm.prank(firm);
            examiner.extend(added, abi.encodePacked(code | TRADING));
            vm.expectRevert(abi.encodeWithSelector(IExaminer.CalendarLapsed.selector, id));
            examiner.grade(id, rules());
        }
        vm.assertEq(resultHashOf(covered), expected);
        vm.assertFalse(examiner.lapsedAtCommit(drawn()));
    }

    function test_AnExamCommittedOnTheDayAfterTheCalendarsLastIsCovered() public {
        vm.warp(uint256(LAST_DAY + 2) * 1 days - 1);
        uint256 id = drawn();
        bytes32 expected = resultHashOf(id);
        skip(3 days);
        vm.prank(firm);
        examiner.extend(LAST_DAY + 1, hex"0101010101");
        vm.assertEq(resultHashOf(id), expected);
    }

    function test_RevertWhen_AddedDaysDoNotFollowOn_OrAreNoneOrTooMany() public {
        uint16 next = LAST_DAY + 1;
        vm.startPrank(firm);
        vm.expectRevert(abi.encodeWithSelector(IExaminer.NotNextDay.selector, next + 1, next));
        examiner.extend(next + 1, hex"01");
        vm.expectRevert(abi.encodeWithSelector(IExaminer.InvalidDayCount.selector, 0));
        examiner.extend(next, "");

        Examiner late = new Examiner(address(desk), type(uint16).max - 1, hex"01");
        vm.expectRevert(abi.encodeWithSelector(IExaminer.InvalidDayCount.selector, 2));
        late.extend(type(uint16).max, hex"0101");
        late.extend(type(uint16).max, hex"01");
    }

    function test_OnlyTheDesksPresentOwnerKeepsTheCalendar() public {
        vm.prank(firm);
        desk.transferOwnership(stranger);
        assertCannotKeep(stranger);

        vm.prank(stranger);
        desk.acceptOwnership();
        assertCannotKeep(firm);
        vm.prank(stranger);
        examiner.extend(LAST_DAY + 1, hex"01");
    }

    function test_RevertWhen_TheDeskIsNotAContract() public {
        vm.expectRevert(abi.encodeWithSelector(IListings.NotAContract.selector, stranger));
        this.deployFor(stranger);
    }

    function deployFor(address examDesk) external {
        new Examiner(examDesk, FIRST_DAY, hex"01");
    }

    function assertHours(uint8 code, uint256 open, uint256 close) private {
        uint256 midnight = uint256(TODAY + 1) * 1 days;
        vm.prank(firm);
        examiner.correct(TODAY + 1, code);
        vm.assertEq(
            abi.encode(examiner.pool(TODAY + 2)[19]),
            abi.encode(TODAY + 1, midnight + open, midnight + close)
        );
    }

    function assertCannotKeep(address caller) private {
        bytes memory refusal = abi.encodeWithSelector(IExaminer.NotFirm.selector, caller);
        vm.startPrank(caller);
        vm.expectRevert(refusal);
        examiner.extend(LAST_DAY + 1, hex"01");
        vm.expectRevert(refusal);
        examiner.correct(LAST_DAY, 0);
        vm.stopPrank();
    }

    function expectOutside(uint256 day) private {
        vm.expectRevert(abi.encodeWithSelector(CalendarLib.OutsideCalendar.selector, day));
    }
}
