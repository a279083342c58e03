// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";

import {IRealPool} from "../../sandbox/MarketMaker.sol";
import {Writ} from "../../src/interfaces/IWritCustody.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {Vm} from "../support/Vm.sol";
import {VaultTest} from "./VaultTest.sol";

contract FillsTest is VaultTest {
    function test_ABuyAndASaleMoveTheMoneyAndLogIt() public {
        isRefused(buy(TRADE_CAP + 1), Code.OVER_TRADE_CAP);

        vm.recordLogs();
        uint256 shares = fills(buy(20e6));
        // A tenth of a share, less the fee, and under half a basis point of price impact.
        vm.assertApproxEqAbs(shares, 0.09995e18, 0.000005e18);
        wasFiled(2, address(usdg), address(stock), [20e6, shares, 20e6, 20e6]);
        vm.assertEq(usdg.balanceOf(address(vault)), CASH - 20e6);
        vm.assertEq(stock.balanceOf(address(vault)), SHARES + shares);

        uint256 cash = fills(sale(0.2e18));
        vm.assertApproxEqAbs(cash, 39.98e6, 0.002e6);
        wasFiled(3, address(stock), address(usdg), [0.2e18, cash, cash, 20e6 + cash]);
        vm.assertEq(usdg.balanceOf(address(vault)), CASH - 20e6 + cash);
        vm.assertEq(stock.balanceOf(address(vault)), SHARES + shares - 0.2e18);

        vm.assertEq(vault.seq(), 3);
        vm.assertEq(vault.spentToday(), 20e6 + cash);
        vm.assertEq(vault.leftToday(), DAY_CAP - 20e6 - cash);
    }

    /// @param amounts In, out, the notional and the day's total.
    function wasFiled(uint256 seq, address tokenIn, address tokenOut, uint256[4] memory amounts)
        private
    {
        Vm.Log memory log = onlyLogOf(address(vault));
        bytes32 topic = 0xe5283f3693d4b1a18e1241435e0983796f47aa1c26bca2928a2e9babda7fe550;
        vm.assertEq(abi.encodePacked(log.topics), abi.encode(topic, seq, tokenIn, tokenOut));
        vm.assertEq(log.data, abi.encode(amounts, TRADE_CAP, DAY_CAP, REASON));
    }

    function test_AWholeBalanceCanBeTraded() public {
        setCaps(type(uint256).max, type(uint256).max);
        fills(buy(CASH));
        vm.assertEq(usdg.balanceOf(address(vault)), 0);
        fills(sale(stock.balanceOf(address(vault))));
        vm.assertEq(stock.balanceOf(address(vault)), 0);
    }

    function test_TheDaysTotalStartsAgainAtMidnightUtc() public {
        Writ memory writ = defaultWrit();
        (writ.maxPerDay, writ.activeFrom, writ.activeTo) = (TRADE_CAP, 0, 24);
        setWrit(writ);
        fills(buy(TRADE_CAP));
        vm.warp(START + 9 hours - 1);
        vm.assertEq(vault.today(), 20_753);
        isRefused(buy(1e6), Code.OVER_DAY_CAP);

        skip(1);
        vm.assertEq(vault.leftToday(), TRADE_CAP);
        fills(buy(1e6));
        vm.assertEq(vault.spentOn(20_753), TRADE_CAP);
        vm.assertEq(vault.spentOn(20_754), 1e6);
    }

    function test_APartlyFilledBuyPaysWhatThePoolTookAndCountsInFull() public {
        IRealPool thin = newPool(address(stock), 3000, 0);
        (, int24 tick,,,,,) = thin.slot0();
        int24 edge = tick - tick % 60;
        maker.provideBetween(thin, edge - 60, edge + 60, 5e14);
        pin(3000);
        Writ memory writ = defaultWrit();
        writ.maxSlippageBps = 1000;
        setWrit(writ);
        // A twentieth more than all of the pool's stock is worth.
        uint256 asked = stock.balanceOf(address(thin)) * 210e6 / 1e18;
        uint256 held = usdg.balanceOf(address(thin));

        vm.recordLogs();
        uint256 shares = fills(buy(asked));
        uint256 taken = usdg.balanceOf(address(thin)) - held;
        vm.assertLt(taken, asked);
        vm.assertEq(usdg.balanceOf(address(vault)), CASH - taken);
        wasFiled(1, address(usdg), address(stock), [asked, shares, asked, asked]);
    }

    function test_AnEmptyPoolIsRefusedAndKeepsItsPrice() public {
        pool = newPool(address(stock), 10_000, 0);
        pin(10_000);
        isRefused(buy(2e6), Code.SLIPPAGE);
        isRefused(sale(0.01e18), Code.SLIPPAGE);
    }

    function test_RevertWhen_GasRunsOutCrossingAnEmptyPool() public {
        newPool(address(stock), 3000, 0);
        pin(3000);
        bytes memory data = encoded(buy(2e6), REASON);
        vm.prank(agent);
        (bool ok, bytes memory failure) = address(vault).call{gas: 200_000}(data);
        vm.assertFalse(ok);
        vm.assertEq(failure, errorOf(IWritVault.SwapOutOfGas.selector));
    }

    function test_AStockThatNeverArrivesIsRefusedWhateverThePoolReports() public {
        vm.mockCall(address(stock), errorOf(IERC20.transfer.selector), abi.encode(true));
        isRefused(buy(2e6), Code.SLIPPAGE);
    }

    function test_ANewMultiplierOrAPausedOracleChangesNothing() public {
        uint256 shares = proceeds(buy(2e6));
        stock.updateMultiplier(10e18, START);
        stock.setOraclePaused(true);
        vm.assertEq(fills(buy(2e6)), shares);
    }
}

contract FillsFlippedTest is FillsTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
