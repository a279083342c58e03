// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {IDesk} from "../../src/interfaces/IDesk.sol";
import {IToken} from "../../src/interfaces/IToken.sol";
import {AccountTest} from "../support/AccountTest.sol";

contract RecoverTest is AccountTest {
    function test_AnyoneFetchesDustThatWasStuck_OnceItMoves() public {
        (uint256 id, address vault) = funded();
        uint256 shares = buy(vault, 2000);
        stock.setPaused(true);
        quash(id);
        desk.settle(id);
        skip(30 days);
        vm.expectRevert(IToken.IsPaused.selector);
        desk.recover(id, address(stock));

        stock.setPaused(false);
        _assertRecovers(id, address(stock), shares);
    }

    function test_AfterALateSettlementStockStaysForThirtyDays_AndAllElseGoesAtOnce() public {
        (uint256 id, address vault) = funded();
        uint256 shares = buy(vault, 1e6);
        uint256 settledAt = EXPIRY + GRACE + 9 days;
        vm.warp(settledAt);
        desk.settle(id);
        usdg.mint(vault, 5);
        _assertRecovers(id, address(usdg), 5);

        uint256 from = settledAt + 30 days;
        vm.warp(from - 1);
        vm.expectRevert(abi.encodeWithSelector(IDesk.NotRecoverableYet.selector, id, from));
        vm.prank(firm);
        desk.recover(id, address(stock));
        vm.warp(from);
        _assertRecovers(id, address(stock), shares);
    }

    function test_APositionThatAWrongAnswerMadeDustCanStillBeSoldForThePayee() public {
        (uint256 id, address vault) = funded();
        uint256 shares = buy(vault, STAKE);
        holdPrice(220e8);
        publish(220);
        desk.quash(id);
        desk.settle(id);
        vm.expectPartialRevert(IDesk.NotRecoverableYet.selector);
        desk.recover(id, address(stock));

        publish(220e8);
        desk.close(id, address(stock), shares);
        vm.assertApproxEqAbs(desk.owed(payee), 158_240, 100);
    }

    function test_UsdgSentAfterSettlementIsTheFirms() public {
        (uint256 id, address vault) = owing(500_000);
        usdg.mint(vault, 10e6);
        _assertRecovers(id, address(usdg), 10e6);

        assertOwed(400_000);
        vm.assertEq(desk.accounts(id).balance, 2_500_000);
        vm.assertEq(desk.treasury(), TREASURY + 100_000 + 10e6);
    }

    function test_FetchesATokenThatWasNeverListed() public {
        (uint256 id, address vault) = due(0);
        StockStandIn stray = newStock("STRAY");
        stray.mint(vault, 5);
        desk.settle(id);
        _assertRecovers(id, address(stray), 5);
    }

    function test_RevertWhen_TheVaultHoldsNone() public {
        (uint256 id,) = owing(0);
        vm.expectRevert(abi.encodeWithSelector(IDesk.NothingToRecover.selector, id, usdg));
        desk.recover(id, address(usdg));
    }

    function _assertRecovers(uint256 id, address token, uint256 amount) private {
        uint256 before = IERC20(token).balanceOf(address(desk));
        vm.expectEmit(address(desk));
        emit IDesk.Recovered(id, token, amount);
        vm.prank(stranger);
        desk.recover(id, token);

        vm.assertEq(IERC20(token).balanceOf(address(desk)), before + amount);
        vm.assertEq(IERC20(token).balanceOf(desk.accounts(id).vault), 0);
    }
}
