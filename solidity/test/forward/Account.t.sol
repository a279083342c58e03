// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {EARLY_CLOSE, TRADING, WINTER_TIME} from "../../src/libraries/CalendarLib.sol";
import {ForwardTest} from "./ForwardTest.sol";

contract ForwardAccountTest is ForwardTest {
    uint16 private constant THURSDAY = DAY_ONE + 1;

    // Funding

    function test_AnyoneFundsAPass_WithNoSecondLookAtListingsGateSeatsOrPlaces() public {
        uint256 id = passed();
        for (uint256 i; i < 5; ++i) {
            funded();
        }
        newPool(address(stock), 10_000, DEPTH);
        list("NVDA", address(stock), 10_000, false);
        listNew("AAPL", FEE);
        setPlaces(0);
        vm.prank(firm);
        desk.setToken(address(stock), 1);
        sweep(address(usdg), firm, desk.treasury());

        vm.prank(stranger);
        IWritVault vault = IWritVault(desk.fund(id));
        assertStatus(id, Status.Funded);
        assertCash(address(vault), STAKE);
        assertHeld(1, 0);
        address[] memory tokens = vault.allowList();
        vm.assertEq(
            abi.encode(tokens.length, tokens[0], tokens[1]), abi.encode(2, stock, tslaStock)
        );
        vm.assertEq(vault.pinnedPool(address(stock)), address(pool));
        vm.assertEq(guardOf(id).config().stocks[1].feed, address(tsla));
        vm.assertEq(uint256(vault.writ().expiry), closeOf(DAY_ONE) + 90 days);
    }

    function test_AnAccountTakesNoSeat_AndKeepsItsPlaceUntilItIsSettled() public {
        (uint256 id,) = account();
        vm.assertEq(desk.freeSeats(), 5);
        (uint256 replay,) = due(0);
        desk.settle(replay);
        skip(90 days);
        assertHeld(1, 0);
        desk.settle(id);
        assertHeld(0, 0);
    }

    function test_RevertWhen_TheExamIsNoPassOrIsFundedAlready() public {
        uint256 sitting = entered();
        expectWrongStatus(sitting, Status.Drawn);
        desk.fund(sitting);
        (uint256 id,) = account();
        expectWrongStatus(id, Status.Funded);
        desk.fund(id);
    }

    function test_TheCalendarCoversAnAccountThatIsGradedAndFundedAtTheLastMoment() public {
        uint256 id = rides(220e8);
        vm.warp(closeOf(LAST_DAY) + 30 days - 1);
        forward.grade(id, 1);
        skip(30 days - 1);
        address vault = desk.fund(id);
        vm.assertEq(uint256(desk.accounts(id).expiry) / 1 days, CALENDAR_END);
        goTo(openOf(CALENDAR_END));
        buy(vault, 1e6);

        vm.warp(openOf(CALENDAR_END + 3));
        vm.assertFalse(guardOf(id).mayBuy());
    }

    // Payouts

    function test_APayoutSplitsTheCashAboveTheStake_AndTheAccountGoesOn() public {
        (uint256 id, address vault) = account();
        usdg.mint(vault, 1_000_001);
        uint256 before = desk.treasury();
        vm.expectEmit(address(desk));
        emit IDesk.PaidOut(id, payee, 1_000_001, 800_000, true);
        _payOut(id);
        assertCash(payee, 800_000);
        assertUnsettled(id, STAKE);
        vm.assertEq(desk.treasury(), before + 200_001);

        usdg.mint(vault, 500_000);
        _payOut(id);
        vm.assertEq(desk.paidOut(id), 1_500_001);
        buy(vault, 1e6);
    }

    function test_SettlementSplitsOnlyWhatPayoutsLeft() public {
        (uint256 id, address vault) = account();
        usdg.mint(vault, 1e6);
        _payOut(id);
        usdg.mint(vault, 100);
        skip(90 days);
        expectSettled(id, STAKE + 100, 80, true);
        desk.settle(id);
        assertCash(payee, 800_080);

        expectWrongStatus(id, Status.Settled);
        _payOut(id);
    }

    function test_RevertWhen_TheCashIsNotAboveTheStake_WhateverStockIsHeld() public {
        (uint256 id, address vault) = account();
        stock.mint(vault, 1e18);
        expectError(IDesk.NoProfit.selector, id, STAKE);
        _payOut(id);
    }

    function test_OnlyAForwardAccountsPayeeHasItPaidOut() public {
        (uint256 id, address vault) = account();
        usdg.mint(vault, 1e6);
        address[2] memory others = [firm, agent];
        for (uint256 i; i < others.length; ++i) {
            expectError(IDesk.NotForwardPayee.selector, id, others[i]);
            vm.prank(others[i]);
            desk.payOut(id);
        }

        (id, vault) = funded();
        usdg.mint(vault, 1e6);
        expectError(IDesk.NotForwardPayee.selector, id, payee);
        _payOut(id);
    }

    function test_AFrozenPayeeIsOwedItsPayout() public {
        (uint256 id, address vault) = account();
        usdg.mint(vault, 1e6);
        usdg.setFrozen(payee, true);
        _payOut(id);
        assertOwed(800_000);
        usdg.setFrozen(payee, false);
        desk.claimFor(payee);
        assertCash(payee, 800_000);
    }

    // Stopping

    function test_TheFirmStopsAForwardAccountOnlyAsAStrangerCan() public {
        (uint256 id, address vault) = account();
        vm.expectRevert(abi.encodeWithSelector(IDesk.NotUnderFloor.selector, id, STAKE, FLOOR));
        quash(id);

        buy(vault, STAKE);
        publish(180e8);
        quash(id);
        vm.assertTrue(desk.accounts(id).quashed);
    }

    function test_ThePayeeStopsItAtAnyTime_AndItIsThenSoldInHoursToo() public {
        (uint256 id, address vault) = account();
        uint256 shares = buy(vault, 1e6);
        vm.prank(payee);
        desk.quash(id);
        vm.assertGt(desk.close(id, address(stock), shares), 0.99e6);
    }

    // The buying window

    function test_ItBuysFromTheOpenUntilFiveMinutesBeforeTheClose() public {
        (, address vault) = account();
        uint256 friday = THURSDAY + 1;
        _assertWindow(vault, openOf(friday), closeOf(friday));
        _assertBuy(vault, openOf(friday + 1) + 1 hours, Code.OFF_HOURS);
    }

    function test_TheWindowFollowsTheCalendarOfTheEntry() public {
        vm.startPrank(firm);
        examiner.correct(THURSDAY + 1, TRADING | EARLY_CLOSE | WINTER_TIME);
        vm.stopPrank();
        (, address vault) = account();
        vm.prank(firm);
        examiner.correct(THURSDAY + 1, 0);
        _assertWindow(vault, openOf(THURSDAY + 1) + 1 hours, closeOf(THURSDAY + 1) - 2 hours);
    }

    function test_TheAgentCanSellOutsideTheWindow() public {
        (, address vault) = account();
        uint256 shares = buy(vault, 1e6);
        goTo(closeOf(THURSDAY));
        vm.assertGt(sell(vault, shares), 0.99e6);
    }

    function test_AnyoneSellsItsStockOutsideTheWindow_AndItGoesOn() public {
        (uint256 id, address vault) = account();
        uint256 shares = buy(vault, 1e6);
        bytes memory writ = abi.encode(IWritVault(vault).writ());
        vm.warp(closeOf(THURSDAY) - 5 minutes - 1);
        expectError(IDesk.NotDue.selector, id, desk.accounts(id).expiry);
        desk.close(id, address(stock), shares);

        skip(1);
        uint256 proceeds = desk.close(id, address(stock), shares / 2);
        // Outside the writ's hours as well.
        skip(6 hours);
        proceeds += desk.close(id, address(stock), shares - shares / 2);
        vm.assertGt(proceeds, 0.99e6);
        assertUnsettled(id, 1e6 + proceeds);
        vm.assertEq(abi.encode(IWritVault(vault).writ()), writ);
        _assertBuy(vault, openOf(THURSDAY + 1), Code.FILED);
    }

    function test_AReplayAccountHasNoWindow_AndNoNightlySale() public {
        (uint256 id, address vault) = funded();
        _assertBuy(vault, closeOf(TODAY), Code.FILED);
        expectError(IDesk.NotDue.selector, id, EXPIRY);
        desk.close(id, address(stock), 1e12);
    }

    function _payOut(uint256 id) private {
        vm.prank(payee);
        desk.payOut(id);
    }

    function _assertWindow(address vault, uint256 open, uint256 close) private {
        _assertBuy(vault, open - 1, Code.OFF_HOURS);
        _assertBuy(vault, open, Code.FILED);
        _assertBuy(vault, close - 5 minutes - 1, Code.FILED);
        _assertBuy(vault, close - 5 minutes, Code.OFF_HOURS);
    }

    function _assertBuy(address vault, uint256 time, uint256 expected) private {
        goTo(time);
        uint256 cash = usdg.balanceOf(vault);
        (uint8 code,) = tryBuy(vault, 0.1e6);
        vm.assertEq(uint256(code), expected);
        assertCash(vault, code == Code.FILED ? cash - 0.1e6 : cash);
    }
}
