// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {IGuard} from "../../src/interfaces/IGuard.sol";
import {Writ} from "../../src/interfaces/IWritCustody.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {AccountTest} from "../support/AccountTest.sol";

/// @dev An ended account's stock is sold for it, whether or not its vault takes a guard.
abstract contract CloseTest is AccountTest {
    uint256 private id;
    address private vault;

    function vaultsTakeGuards() internal pure virtual returns (bool);

    function setUp() public override {
        super.setUp();
        if (!vaultsTakeGuards()) useFactoryWithoutGuards();
        (id, vault) = funded();
    }

    // Settlement sells

    function test_AQuashAndASettlementInOneBlockLeaveThePayeeItsProfit() public {
        _winFivePercentAndHoldSome();
        quash(id);
        vm.prank(firm);
        desk.settle(id);
        vm.assertApproxEqAbs(usdg.balanceOf(payee), 78_200, 100);
    }

    function test_AnAbsentAgentLeavesThePayeeItsProfit() public {
        _winFivePercentAndHoldSome();
        vm.warp(EXPIRY);
        desk.settle(id);
        vm.assertApproxEqAbs(usdg.balanceOf(payee), 78_200, 100);
        vm.assertEq(stock.balanceOf(vault) + stock.balanceOf(address(desk)), 0);
    }

    function test_ASaleThatTheDayCapRefusedIsMadeAtTheClosing() public {
        vm.warp(EXPIRY - 2 hours);
        for (uint256 i = 1; i <= 5; ++i) {
            uint256 bought = buy(vault, STAKE);
            holdPrice(PRICE + i * 2e8);
            sell(vault, bought);
        }
        (uint8 code,) = trySell(vault, buy(vault, STAKE));
        vm.assertEq(uint256(code), Code.OVER_DAY_CAP);

        vm.warp(EXPIRY);
        desk.settle(id);
        // Five gains of about 1% on 2 USDG, less twelve fees of 0.05%.
        vm.assertApproxEqAbs(usdg.balanceOf(payee), 68_800, 100);
    }

    function test_TheClosingIgnoresTheTradeCapAndTheHours() public {
        buy(vault, STAKE);
        holdPrice(600e8);
        vm.warp(EXPIRY + 10 hours);
        desk.settle(id);
        vm.assertApproxEqAbs(desk.accounts(id).balance, 5_994_000, 100);
    }

    /// @dev The firm moves the pool and holds its mean wherever it likes, and then settles.
    function testFuzz_WhateverThePoolDoes_ThePayeeLosesAtMostTheBandAndTheFee(
        uint256 price,
        uint256 mean,
        uint256 spot
    ) public {
        buy(vault, STAKE);
        holdPrice(price = bound(price, 210e8, 400e8));
        uint256 equity = worthAt(vault, price);
        holdPool(bound(mean, price * 95 / 100, price * 102 / 100));
        movePrice(bound(spot, price * 95 / 100, price * 102 / 100));
        quash(id);
        (bool settled,) = address(desk).call(abi.encodeCall(desk.settle, id));
        if (!settled) {
            holdPool(price);
            desk.settle(id);
        }
        vm.assertGe(usdg.balanceOf(payee), ((equity * 9895) / 10_000 - STAKE) * 4 / 5);
    }

    function test_AnAccountThatFellIsStoppedSoldAndSettledByAStranger() public {
        buy(vault, STAKE);
        holdPrice(189.9e8);
        vm.startPrank(stranger);
        desk.quash(id);
        desk.settle(id);
        vm.assertApproxEqAbs(desk.treasury(), TREASURY - 102_900, 100);
    }

    // One sale

    function test_AnyoneSellsInParts_AndTheVaultIsHandedBackAsItWas() public {
        uint256 shares = buy(vault, STAKE);
        quash(id);
        Writ memory writ = IWritVault(vault).writ();
        vm.prank(stranger);
        uint256 proceeds = desk.close(id, address(stock), shares / 4);

        vm.assertApproxEqAbs(proceeds, 499_500, 2);
        assertUnsettled(id, proceeds);
        vm.assertEq(stock.balanceOf(vault), shares - shares / 4);
        _assertAsItWas(writ);
        desk.settle(id);
        _assertAsItWas(writ);
        vm.assertEq(desk.guardsTrades(), vaultsTakeGuards());
    }

    function test_APositionTooLargeForOneSaleGoesInParts() public {
        stock.mint(vault, 100e18);
        quash(id);
        expectStockLeft(id, START + GRACE);
        desk.settle(id);

        desk.close(id, address(stock), 50e18);
        holdPool(PRICE);
        desk.settle(id);
        vm.assertGt(desk.accounts(id).balance, 19_800e6);
    }

    function test_RevertWhen_TheAccountHasNotEnded() public {
        uint256 shares = buy(vault, STAKE);
        vm.warp(EXPIRY - 1);
        vm.expectRevert(abi.encodeWithSelector(IDesk.NotDue.selector, id, EXPIRY));
        vm.prank(firm);
        desk.close(id, address(stock), shares);
    }

    function test_RevertWhen_ASaleBreaksTheSlippageGuard_ThoughItMeetsTheBand() public {
        uint256 shares = buy(vault, STAKE);
        quash(id);
        holdPool(210e8);
        movePrice(207e8);
        vm.expectPartialRevert(IGuard.SaleRefused.selector);
        desk.close(id, address(stock), shares);
    }

    function test_RevertWhen_ASaleBreaksTheBand_ThoughItMeetsTheSlippageGuard() public {
        stock.mint(vault, 0.01e18);
        quash(id);
        holdPool(197.9e8);
        vm.expectRevert(
            abi.encodeWithSelector(IGuard.SaleRefused.selector, stock, 0.01e18, 1_979_010)
        );
        desk.close(id, address(stock), 0.01e18);
    }

    function test_RevertWhen_TheTokenIsNoStockOfTheAccount() public {
        quash(id);
        vm.expectRevert(abi.encodeWithSelector(IGuard.UnknownStock.selector, usdg));
        desk.close(id, address(usdg), 1e6);
    }

    function test_RevertWhen_AnyoneButTheDeskAsksTheGuardToSell() public {
        uint256 shares = buy(vault, STAKE);
        IGuard guard = guardOf(id);
        bytes memory refusal = abi.encodeWithSelector(IGuard.NotDesk.selector, firm);
        vm.startPrank(firm);
        vm.expectRevert(refusal);
        guard.sell(address(stock), shares);
        vm.expectRevert(refusal);
        guard.sellAll();
    }

    // Stock that cannot be sold

    function test_AThousandthOfTheStakeMayBeLeft_AndNoMoreUntilTheGraceHasPassed() public {
        stock.mint(vault, 10_005e9);
        stock.setPaused(true);
        vm.warp(EXPIRY + GRACE - 1);
        expectStockLeft(id, EXPIRY + GRACE);
        desk.settle(id);

        stock.adminBurn(vault, 1);
        expectUnsold(id, address(stock), 10_005e9 - 1);
        desk.settle(id);
        stock.setPaused(false);
        uint256 proceeds = desk.close(id, address(stock), 10_000e9);
        vm.assertEq(desk.accounts(id).balance, STAKE + proceeds);
    }

    function test_StockWithNoAnswerIsSoldAtThePoolsMean_OrElseWaitedFor() public {
        buy(vault, STAKE);
        feeds["NVDA"].publish(0);
        quash(id);
        movePrice(190e8);
        expectStockLeft(id, START + GRACE);
        desk.settle(id);

        movePrice(PRICE);
        desk.settle(id);
        vm.assertApproxEqAbs(desk.accounts(id).balance, 1_998_000, 10);
    }

    function test_AfterTheGraceTheCashIsSplit_AndALaterSaleIsSplitAgain() public {
        uint256 shares = buy(vault, 1e6);
        holdPrice(300e8);
        stock.setPaused(true);
        vm.warp(EXPIRY + GRACE);
        expectSettled(id, 1e6, 0, true);
        desk.settle(id);

        stock.setPaused(false);
        uint256 balance = 1e6 + desk.close(id, address(stock), shares / 2);
        assertOwed(0);
        balance += desk.close(id, address(stock), shares / 4);
        assertOwed((balance - STAKE) * 4 / 5);
        desk.claimFor(payee);
        // A gift that comes later is the firm's, and is not split with the proceeds.
        usdg.mint(vault, 10e6);
        balance += desk.close(id, address(stock), shares / 4);
        desk.claimFor(payee);

        vm.assertApproxEqAbs(balance, 2_498_500, 10);
        assertCash(payee, (balance - STAKE) * 4 / 5);
        vm.assertEq(desk.accounts(id).balance, balance);
        vm.assertEq(desk.accounts(id).share, usdg.balanceOf(payee));
        assertCash(address(desk), TREASURY - STAKE + balance - usdg.balanceOf(payee));
    }

    function test_ALaterSaleLogsTheNewTotals_AndSendsNothingToThePayee() public {
        stock.mint(vault, 0.01e18);
        vm.warp(EXPIRY + GRACE);
        desk.settle(id);
        vm.expectEmit(address(desk));
        emit IDesk.Resettled(id, payee, 3_998_997, 1_599_197);
        desk.close(id, address(stock), 0.01e18);
        assertOwed(1_599_197);
        assertCash(payee, 0);
    }

    function _winFivePercentAndHoldSome() private {
        uint256 shares = buy(vault, STAKE);
        holdPrice(210e8);
        sell(vault, shares);
        buy(vault, 0.2e6);
    }

    function _assertAsItWas(Writ memory writ) private view {
        vm.assertEq(abi.encode(IWritVault(vault).writ()), abi.encode(writ));
        vm.assertEq(IWritVault(vault).agent(), agent);
    }
}

contract CloseOnOurFactoryTest is CloseTest {
    function vaultsTakeGuards() internal pure override returns (bool) {
        return true;
    }
}

contract CloseOnAnotherFactoryTest is CloseTest {
    function vaultsTakeGuards() internal pure override returns (bool) {
        return false;
    }
}
