// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {ForwardTerms} from "../../src/interfaces/IForwardExams.sol";
import {IWritVault} from "../../src/interfaces/IWritVault.sol";
import {TRADING} from "../../src/libraries/CalendarLib.sol";
import {ScriptedFeed} from "../examiner/ScriptedFeed.sol";
import {LiveFeed} from "../support/LiveFeed.sol";
import {ForwardTest} from "./ForwardTest.sol";

/// @dev Whole transactions under the default terms. tests/parity/forward measures grading.
/// forge-config: default.isolate = true
contract ForwardGasTest is ForwardTest {
    uint256 private constant ORDER_TARGET = 60_000;
    uint256 private constant MAX_CODE_SIZE = 24_576;

    function forwardTerms() internal pure override returns (ForwardTerms memory terms) {
        terms = super.forwardTerms();
        terms.sessions = 60;
    }

    function setUp() public override {
        super.setUp();
        vm.prank(firm);
        examiner.extend(CALENDAR_END + 1, weekdays(CALENDAR_END + 1, TODAY + 3 * 365));
    }

    function test_EachContractFitsTheLimitOnCode() public view {
        address[6] memory all = [
            address(desk),
            address(examiner),
            address(forward),
            desk.guardImplementation(),
            address(factory),
            factory.implementation()
        ];
        for (uint256 i; i < all.length; ++i) {
            vm.assertLt(all[i].code.length, MAX_CODE_SIZE);
        }
    }

    function test_AnOrderMeetsItsTarget() public {
        uint256 id = entered();
        vm.assertLe(_record("order, an exam's first", _gasOfOrder(id)), ORDER_TARGET);
        vm.assertLe(_record("order, a later one", _gasOfOrder(id)), ORDER_TARGET);
    }

    /// @dev The most days to search, from each place in a word of the exam's calendar.
    function test_ASessionsFirstOrderMeetsItToo_EvenBeforeALongWeekend() public {
        uint256 worst = 0;
        for (uint16 day = DAY_ONE; day < DAY_ONE + 32; ++day) {
            uint256 state = vm.snapshotState();
            for (uint16 n; n <= 4; ++n) {
                vm.prank(firm);
                examiner.correct(day + n, n % 4 == 0 ? TRADING : 0);
            }
            uint256 id = entered();
            vm.warp(closeOf(day));
            worst = Math.max(worst, _gasOfOrder(id));
            vm.revertToState(state);
        }
        vm.assertLe(_record("order, a session's first, at its dearest", worst), ORDER_TARGET);
    }

    function test_EnteringAndFundingMatchTheSnapshot() public {
        bytes32[] memory five = new bytes32[](5);
        (five[0], five[1], five[2], five[3], five[4]) = ("A", "B", "C", "NVDA", "TSLA");
        for (uint256 i; i < 3; ++i) {
            feeds[five[i]] = LiveFeed(address(new ScriptedFeed()));
            listNew(five[i], FEE);
        }
        uint256 large = enter(five);
        _recordLast("enter, five symbols, a Desk's first");
        order(large, "NVDA", 10_000);
        entered();
        _recordLast("enter, two symbols, a later one");

        uint256 small = passed();
        forward.grade(large, 1);
        desk.fund(large);
        _recordLast("fund, five symbols, a Desk's first");
        desk.fund(small);
        _recordLast("fund, two symbols, a later one");
    }

    function test_AnAccountsDayMatchesTheSnapshot() public {
        (uint256 id, address vault) = account();
        uint256 shares = buy(vault, 1e6);
        (, uint256 least,,) = IWritVault(vault).quoteTwap(address(usdg), address(stock), 0.5e6);
        vm.prank(agent);
        IWritVault(vault).execute(address(usdg), address(stock), 0.5e6, least, FEE, "");
        _recordLast("buy, quiet pool, that stock held");

        vm.warp(closeOf(DAY_ONE + 1));
        desk.close(id, address(stock), shares);
        _recordLast("nightly sale");
        usdg.mint(vault, 1e6);
        vm.prank(payee);
        desk.payOut(id);
        _recordLast("pay out, an account's first");
    }

    function _gasOfOrder(uint256 id) private returns (uint256) {
        order(id, "TSLA", 9999, NEVER - 1, NEVER);
        return vm.lastCallGas().gasTotalUsed;
    }

    function _recordLast(string memory name) private {
        _record(name, vm.lastCallGas().gasTotalUsed);
    }

    function _record(string memory name, uint256 used) private returns (uint256) {
        vm.snapshotValue("gas-forward", name, used);
        return used;
    }
}
