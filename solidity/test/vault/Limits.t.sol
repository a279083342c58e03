// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IToken} from "../../src/interfaces/IToken.sol";
import {Code} from "../../src/interfaces/IWritVault.sol";
import {VaultTest} from "./VaultTest.sol";

/// @notice What a writ does not do, or does to an honest agent. Whoever runs a vault must know these.
contract LimitsTest is VaultTest {
    function test_TheTradeCapStopsAWinnersSaleButNotItsHalves() public {
        setCaps(2e6, DAY_CAP);
        uint256 shares = fills(buy(2e6));
        settleAt(202e8);
        isRefused(sale(shares), Code.OVER_TRADE_CAP);
        vm.assertGt(fills(sale(shares / 2)) + fills(sale(shares / 2)), 2e6);
    }

    function test_TheDayCapHoldsAWinnerOvernight() public {
        setCaps(4e6, 4e6);
        uint256 shares = fills(buy(2e6));
        settleAt(202e8);
        isRefused(sale(shares), Code.OVER_DAY_CAP);
        vm.warp(START + 9 hours);
        isRefused(sale(shares), Code.OFF_HOURS);
        skip(13 hours);
        fills(sale(shares));
    }

    function test_ASaturdayIsATradingDay() public {
        skip(4 days);
        fills(buy(2e6));
    }

    function test_TheGuardBlocksASaleInAFastFallUntilTheMeanCatchesUp() public {
        movePrice(196e8);
        Order memory order = sale(0.01e18);
        isRefused(order, Code.SLIPPAGE);
        order.minOut = 1.95e6;
        isRefused(order, Code.SLIPPAGE);
        skip(140);
        isRefused(sale(0.01e18), Code.SLIPPAGE);
        skip(20);
        fills(sale(0.01e18));
    }

    function test_TheGuardBlocksABuyInAFastRise() public {
        movePrice(204e8);
        isRefused(buy(2e6), Code.SLIPPAGE);
        skip(300);
        fills(buy(2e6));
    }

    function test_DustCannotBeSold() public {
        Order memory order = sale(4e9);
        vm.assertEq(order.minOut, 0);
        isRefused(order, Code.SLIPPAGE);
        order.minOut = 1;
        isRefused(order, Code.SLIPPAGE);
    }

    function test_AnOrderSentTwiceBuysTwice() public {
        Order memory order = buy(2e6);
        fills(order);
        skip(1 days);
        fills(order);
        vm.assertEq(usdg.balanceOf(address(vault)), CASH - 4e6);
    }

    function test_AnEmptiedVaultRevertsBeforeItCanSayExpired() public {
        skip(7 days);
        vm.prank(owner);
        vault.withdrawAll(owner);
        reverts(buy(2e6), abi.encodeWithSelector(0xdb42144d, usdg, 0, 2e6));
    }

    function test_MoneySentBeforeAVaultExistsIsThereToTrade() public {
        address future = vm.computeCreateAddress(address(factory), vm.getNonce(address(factory)));
        stock.mint(future, 0.01e18);
        vault = open(defaultWrit(), list(address(stock)), tiers(FEE));
        vm.assertEq(address(vault), future);
        fills(sale(0.01e18));
    }

    function test_OneUnitOfAPausedStockBlocksWithdrawAllButNotWithdraw() public {
        stock.adminBurn(address(vault), SHARES - 1);
        stock.setPaused(true);
        reverts(owner, abi.encodeCall(vault.withdrawAll, owner), errorOf(IToken.IsPaused.selector));
        vm.prank(owner);
        vault.withdraw(address(usdg), owner, CASH);
        vm.assertEq(usdg.balanceOf(owner), CASH);
    }

    function test_AFrozenVaultCannotWithdrawEvenNothing() public {
        usdg.setFrozen(address(vault), true);
        bytes memory nothing = abi.encodeCall(vault.withdraw, (address(usdg), owner, 0));
        reverts(owner, nothing, errorOf(IToken.AddressFrozen.selector));
    }

    function test_AnAgentThatMovesThePoolCanLeakNearlyTheGuard() public {
        for (uint256 i; i < 5; ++i) {
            movePrice(i % 2 == 0 ? 201.9e8 : 198.1e8);
            fills(i % 2 == 0 ? buy(50e6) : sale(0.25e18));
        }
        vm.assertGt(2000e6 - worth(), DAY_CAP * 95 / 10_000);
    }

    /// @dev While the mean is fair: 100 for the guard and 5 for the fee. A sale counts only what it
    /// brought, which adds 1.1, and a mean rounded to a tick adds up to 1.
    function testFuzz_AnAgentLeaksAtMostTheGuardAndFeeOnItsTurnover(uint256 seed) public {
        for (uint256 i; i < 10; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            uint256 push = seed % 3e8;
            uint256 cash = 1e6 + (seed >> 64) % 99e6;
            bool buying = (seed >> 128) % 2 == 0;
            movePrice(buying ? PRICE + push : PRICE - push);
            send(buying ? buy(cash) : sale(cash * 5e9));
        }
        vm.assertLe(2000e6 - worth(), vault.spentToday() * 108 / 10_000);
    }

    function worth() private view returns (uint256) {
        return usdg.balanceOf(address(vault)) + stock.balanceOf(address(vault)) * PRICE / 1e20;
    }

    function settleAt(uint256 price) private {
        movePrice(price);
        skip(300);
    }
}

contract LimitsFlippedTest is LimitsTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
