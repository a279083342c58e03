// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {Writ} from "../../src/interfaces/IWritCustody.sol";
import {Code} from "../../src/interfaces/IWritVault.sol";
import {VaultTest} from "./VaultTest.sol";

/// @notice When `execute` logs a breach. `isRefused` checks each time that nothing moved.
contract RefusalsTest is VaultTest {
    function test_EachRefusalOfABuyBeatsTheLaterOnes() public {
        fills(buy(TRADE_CAP));
        fills(buy(TRADE_CAP));
        Order memory order = buy(TRADE_CAP + 1);
        (order.tokenOut, order.fee, order.minOut) = (otherStock(), 3000, 0);
        breakTheWritThenMendIt(order);

        isRefused(order, 4);
        order.tokenOut = address(usdg);
        isRefused(order, 7);
        order.tokenOut = address(stock);
        isRefused(order, 5);
        order.amountIn = TRADE_CAP;
        isRefused(order, 6);
        order.amountIn = 2e6;
        isRefused(order, 7);
        order.fee = FEE;
        isRefused(order, 8);
        fills(buy(2e6));
    }

    function test_EachRefusalOfASaleBeatsTheLaterOnes() public {
        fills(buy(TRADE_CAP));
        fills(buy(TRADE_CAP));
        address other = otherStock();
        StockStandIn(other).mint(address(vault), SHARES);
        Order memory order = sale(1e18);
        (order.tokenIn, order.tokenOut, order.fee, order.minOut) = (other, address(stock), 3000, 0);
        breakTheWritThenMendIt(order);

        isRefused(order, 4);
        order.tokenIn = address(stock);
        isRefused(order, 7);
        order.tokenOut = address(usdg);
        isRefused(order, 7);
        order.fee = FEE;
        isRefused(order, 8);
        order.minOut = 201e6;
        isRefused(order, 8);
        isRefused(sale(1e18), 5);
        isRefused(sale(0.4e18), 6);
        fills(sale(0.2e18));
    }

    function breakTheWritThenMendIt(Order memory order) private {
        Writ memory writ = defaultWrit();
        (writ.quashed, writ.expiry, writ.activeTo) = (true, 1, 14);
        setWrit(writ);
        isRefused(order, 1);
        writ.quashed = false;
        setWrit(writ);
        isRefused(order, 2);
        writ.expiry = 0;
        setWrit(writ);
        isRefused(order, 3);
        setWrit(defaultWrit());
    }

    function test_AWritExpiresAtItsVerySecond() public {
        vm.warp(START + 7 days - 1);
        tradesOrGets(Code.FILED);
        skip(1);
        tradesOrGets(Code.EXPIRED);
    }

    function test_AnExpiryOfZeroNeverComes() public {
        Writ memory writ = defaultWrit();
        writ.expiry = 0;
        setWrit(writ);
        skip(10_000 days);
        tradesOrGets(Code.FILED);
    }

    function test_TheHoursIncludeTheirStartAndNotTheirEnd() public {
        uint256 midnight = START + 9 hours;
        vm.warp(midnight + 13 hours - 1);
        tradesOrGets(Code.OFF_HOURS);
        skip(1);
        tradesOrGets(Code.FILED);
        vm.warp(midnight + 21 hours - 1);
        tradesOrGets(Code.FILED);
        skip(1);
        tradesOrGets(Code.OFF_HOURS);
    }

    function test_EveryValidPairOfHoursIsActiveFromOneRoundTheClockToTheOther() public {
        Writ memory writ = defaultWrit();
        for (uint8 from; from < 24; ++from) {
            for (uint8 length = 1; length <= (from == 0 ? 24 : 23); ++length) {
                uint8 end = from + length;
                (writ.activeFrom, writ.activeTo) = (from, end > 24 ? end - 24 : end);
                isActiveFor(writ, length);
                if (end == 24 && from > 0) {
                    writ.activeTo = 0;
                    isActiveFor(writ, length);
                }
            }
        }
    }

    function isActiveFor(Writ memory writ, uint256 length) private {
        setWrit(writ);
        for (uint256 hour; hour < 24; ++hour) {
            vm.warp(START + 9 hours + (writ.activeFrom + hour) * 1 hours);
            vm.assertEq(vault.isActive(), hour < length);
        }
    }

    function test_AQuashStopsBuysAndSalesUntilItIsLifted() public {
        vm.prank(owner);
        vault.quash();
        tradesOrGets(Code.QUASHED);
        vm.prank(owner);
        vault.unquash();
        tradesOrGets(Code.FILED);
    }

    function tradesOrGets(uint8 code) private {
        vm.assertEq(vault.isActive(), code == Code.FILED);
        for (uint256 side; side < 2; ++side) {
            Order memory order = side == 0 ? buy(2e6) : sale(0.01e18);
            if (code == Code.FILED) fills(order);
            else isRefused(order, code);
        }
    }

    function test_ARemovedStockCanBeSoldButNotBought() public {
        setAllowed(address(stock), false);
        isRefused(buy(2e6), Code.NOT_ALLOWED);
        fills(sale(0.01e18));
    }

    function test_APinnedStockThatWasNeverAllowedCannotBeTraded() public {
        address other = otherStock();
        StockStandIn(other).mint(address(vault), SHARES);
        vm.prank(owner);
        vault.setPoolFee(other, FEE);
        isRefused(atFloor(address(usdg), other, 2e6), Code.NOT_ALLOWED);
        isRefused(atFloor(other, address(usdg), 0.01e18), Code.NOT_ALLOWED);
    }

    function test_ABuyMayReachEachCapButNotPassIt() public {
        isRefused(buy(TRADE_CAP + 1), Code.OVER_TRADE_CAP);
        fills(buy(TRADE_CAP));
        fills(buy(TRADE_CAP));
        isRefused(buy(50e6 + 1), Code.OVER_DAY_CAP);
        fills(buy(50e6));
        vm.assertEq(vault.leftToday(), 0);
    }

    function test_ASaleMayReachTheTradeCapButNotPassIt() public {
        Order memory order = sale(0.1e18);
        uint256 cash = proceeds(order);
        setCaps(cash - 1, DAY_CAP);
        isRefused(order, Code.OVER_TRADE_CAP);
        setCaps(cash, DAY_CAP);
        fills(order);
    }

    function test_ASaleMayReachTheDayCapButNotPassIt() public {
        fills(buy(2e6));
        Order memory order = sale(0.1e18);
        uint256 cash = proceeds(order);
        setCaps(cash, 2e6 + cash - 1);
        isRefused(order, Code.OVER_DAY_CAP);
        setCaps(cash, 2e6 + cash);
        fills(order);
    }

    function test_OneStockCannotBeSwappedForAnother() public {
        Order memory order = sale(0.01e18);
        order.tokenOut = otherStock();
        setAllowed(order.tokenOut, true);
        isRefused(order, Code.NOT_QUOTE_PAIR);
    }

    function test_OnlyThePinnedTierIsTradedThoughAnotherExists() public {
        newPool(address(stock), 3000, DEPTH);
        Order memory order = buy(2e6);
        order.fee = 3000;
        isRefused(order, Code.NOT_QUOTE_PAIR);
    }

    function testFuzz_MinOutMayRunFromTheFloorToWhatThePoolGives(uint256 size, bool buying) public {
        Order memory order = buying ? buy(bound(size, 1e4, 100e6)) : sale(bound(size, 1e14, 0.5e18));
        uint256 given = proceeds(order);
        --order.minOut;
        isRefused(order, Code.SLIPPAGE);
        order.minOut = given + 1;
        isRefused(order, Code.SLIPPAGE);
        order.minOut = given;
        vm.assertEq(fills(order), given);
    }

    function testFuzz_NoDayEverPassesItsCap(uint32[12] memory moves) public {
        Writ memory writ = defaultWrit();
        (writ.activeFrom, writ.activeTo) = (0, 24);
        setWrit(writ);
        uint256[5] memory turnover;
        for (uint256 i; i < moves.length; ++i) {
            uint256 dice = uint256(keccak256(abi.encode(moves[i], i)));
            skip(dice % 6 hours);
            uint256 cash = 1e6 + (dice >> 64) % 120e6;
            int256 held = SafeCast.toInt256(usdg.balanceOf(address(vault)));
            if (usdg.balanceOf(address(vault)) < cash) continue;
            send((dice >> 128) % 2 == 0 ? buy(cash) : sale(cash * 5e9));

            int256 change = SafeCast.toInt256(usdg.balanceOf(address(vault))) - held;
            uint256 moved = SafeCast.toUint256(change < 0 ? -change : change);
            uint256 day = vm.getBlockTimestamp() / 1 days - START / 1 days;
            turnover[day] += moved;
            vm.assertLe(moved, TRADE_CAP);
            vm.assertLe(turnover[day], DAY_CAP);
            vm.assertEq(vault.spentToday(), turnover[day]);
        }
    }
}

contract RefusalsFlippedTest is RefusalsTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
