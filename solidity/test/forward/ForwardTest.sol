// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {Examiner} from "../../src/Examiner.sol";
import {ForwardExams} from "../../src/ForwardExams.sol";
import {Ending, ForwardTerms, IForwardExams} from "../../src/interfaces/IForwardExams.sol";
import {ScriptedFeed} from "../examiner/ScriptedFeed.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {LiveFeed} from "../support/LiveFeed.sol";

/// @notice A Desk with places for forward exams of five sessions, on a calendar of summer weekdays.
/// @dev NVDA's pool keeps 0.05%, and TSLA's 0.3%.
abstract contract ForwardTest is AccountTest {
    /// @dev The day of `START`, a Tuesday.
    uint16 internal constant TODAY = 20_753;
    uint16 internal constant DAY_ONE = TODAY + 1;
    uint16 internal constant LAST_DAY = TODAY + 7;
    /// @dev The last day that an entry made today needs.
    uint16 internal constant CALENDAR_END = LAST_DAY + 150;
    uint256 internal constant ENTRY_FEE = 46_400;
    uint96 internal constant NEVER = type(uint96).max;

    ScriptedFeed internal nvda = new ScriptedFeed();
    ScriptedFeed internal tsla = new ScriptedFeed();
    StockStandIn internal tslaStock;
    Examiner internal examiner;
    ForwardExams internal forward;

    function setUp() public virtual override {
        (feeds["NVDA"], feeds["TSLA"]) = (LiveFeed(address(nvda)), LiveFeed(address(tsla)));
        super.setUp();
        tslaStock = listNew("TSLA", 3000);
        publish(PRICE);
        lockExaminer(TODAY, weekdays(TODAY, CALENDAR_END));
        offerForward(forwardTerms());
    }

    function forwardTerms() internal pure virtual returns (ForwardTerms memory) {
        return ForwardTerms({
            sessions: 5,
            targetBps: 800,
            floorBps: 200,
            delaySeconds: 60,
            entryFeeBps: 232,
            accountSeconds: 90 days
        });
    }

    function lockExaminer(uint16 firstDay, bytes memory codes) internal {
        examiner = new Examiner(address(desk), firstDay, codes);
        grader = address(examiner);
        vm.startPrank(firm);
        desk.setGrader(grader);
        desk.lockGrader();
        vm.stopPrank();
    }

    function offerForward(ForwardTerms memory terms) internal {
        forward = new ForwardExams(address(desk), terms);
        vm.prank(firm);
        desk.setForwardExams(address(forward));
        setPlaces(3);
        vm.prank(sender);
        usdg.approve(address(forward), type(uint256).max);
    }

    function setPlaces(uint256 places) internal {
        vm.prank(firm);
        forward.setPlaces(places);
    }

    // An exam's life

    function only(bytes32 symbol) internal pure returns (bytes32[] memory symbols) {
        symbols = new bytes32[](1);
        symbols[0] = symbol;
    }

    function both() internal pure returns (bytes32[] memory symbols) {
        symbols = new bytes32[](2);
        (symbols[0], symbols[1]) = ("NVDA", "TSLA");
    }

    function offerHashOf(bytes32[] memory symbols) internal view returns (bytes32 offerHash) {
        (, offerHash) = forward.offerFor(symbols);
    }

    function enter(bytes32[] memory symbols) internal returns (uint256 id) {
        bytes32 offerHash = offerHashOf(symbols);
        usdg.mint(sender, forward.entryFee());
        vm.prank(sender);
        return forward.enter(symbols, agent, payee, offerHash);
    }

    function entered() internal returns (uint256 id) {
        return enter(both());
    }

    function order(uint256 id, bytes32 symbol, uint16 weightBps) internal {
        order(id, symbol, weightBps, 0, 0);
    }

    function order(uint256 id, bytes32 symbol, uint16 weightBps, uint96 low, uint96 high) internal {
        vm.prank(agent);
        forward.order(id, symbol, weightBps, low, high);
    }

    /// @dev An exam that is all in NVDA on the first day, as that goes from $200 to a price.
    function rides(int256 price) internal returns (uint256 id) {
        id = entered();
        order(id, "NVDA", 10_000);
        nvda.publish(200e8, openOf(DAY_ONE));
        nvda.publish(price, openOf(DAY_ONE) + 1 hours);
        vm.warp(closeOf(DAY_ONE));
    }

    function passed() internal returns (uint256 id) {
        id = rides(220e8);
        forward.grade(id, 1);
    }

    /// @dev A funded pass, an hour into the next session and with NVDA at `PRICE` again.
    function account() internal returns (uint256 id, address vault) {
        id = passed();
        vault = desk.fund(id);
        goTo(openOf(DAY_ONE + 1) + 1 hours);
    }

    /// @dev NVDA's feed is fresh there.
    function goTo(uint256 time) internal {
        vm.warp(time);
        publish(PRICE);
    }

    function openOf(uint256 day) internal pure returns (uint256) {
        return day * 1 days + 13 hours + 30 minutes;
    }

    function closeOf(uint256 day) internal pure returns (uint256) {
        return day * 1 days + 20 hours;
    }

    // Checks

    function assertProgress(uint256 id, uint256 worth, Ending ending) internal view {
        vm.assertEq(uint256(forward.progressOf(id).worth), worth);
        vm.assertEq(uint256(forward.progressOf(id).ending), uint256(ending));
    }

    function assertHeld(uint256 places, uint256 stakes) internal view {
        vm.assertEq(forward.placesTaken(), places);
        vm.assertEq(forward.totalReserved(), stakes * STAKE);
    }

    function expectError(bytes4 selector, uint256 value) internal {
        vm.expectRevert(abi.encodeWithSelector(selector, value));
    }

    function expectError(bytes4 selector, uint256 id, uint256 value) internal {
        vm.expectRevert(abi.encodeWithSelector(selector, id, value));
    }

    function expectError(bytes4 selector, uint256 id, address caller) internal {
        vm.expectRevert(abi.encodeWithSelector(selector, id, caller));
    }

    function expectEnded(uint256 id, Ending ending) internal {
        vm.expectEmit(address(forward));
        emit IForwardExams.Ended(id, ending);
    }
}
