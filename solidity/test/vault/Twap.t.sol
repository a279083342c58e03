// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {SignedMath} from "@openzeppelin/contracts/utils/math/SignedMath.sol";
import {TickMath} from "@uniswap/v4-core/src/libraries/TickMath.sol";

import {Writ} from "../../src/interfaces/IWritCustody.sol";
import {Code} from "../../src/interfaces/IWritVault.sol";
import {TwapLib} from "../../src/libraries/TwapLib.sol";
import {VaultTest} from "./VaultTest.sol";

/// @notice The floor, beside a model that shares no arithmetic with it: the model notes each move,
/// adds the ticks up second by second, and raises 1.0001 to their mean in decimal.
contract TwapTest is VaultTest {
    using SafeCast for *;

    struct Move {
        uint256 time;
        int24 tick;
    }

    uint256 private constant ONE = 1e36;
    /// @dev The vault asks the pool about a ring of up to 300, and searches a longer one itself.
    uint16 private constant SHORT_RING = 300;
    uint16 private constant LONG_RING = 301;

    Move[] private moves;
    int24 private home;

    /// @dev A pool born this second.
    function setUp() public override {
        super.setUp();
        pool = newPool(address(stock), 3000, DEPTH);
        pin(3000);
        (, home,,,,,) = pool.slot0();
        moves.push(Move({time: START, tick: home}));
    }

    function test_TheWindowIsThePoolsAgeUpTo300Seconds() public {
        quotesMatch(0);
        skip(1);
        quotesMatch(1);
        skip(298);
        quotesMatch(299);
        skip(1);
        quotesMatch(300);
        skip(1);
        quotesMatch(300);
    }

    function test_WithOneObservationASwapMakesTheMeanTheSpotAndIsNotRefused() public {
        skip(1 hours);
        moveTo(home + 2000);
        quotesMatch(0);
        fills(buy(2e6));
    }

    function test_WithAHistoryASwapLeavesTheMeanAloneAndIsRefused() public {
        pool.increaseObservationCardinalityNext(2);
        skip(1 hours);
        Order memory order = buy(2e6);
        moveTo(stockIsToken0() ? home + 2000 : home - 2000);
        vm.assertEq(buy(2e6).minOut, order.minOut);
        isRefused(order, Code.SLIPPAGE);
    }

    function test_AShortRingThatWrapsShortensTheWindow() public {
        pool.increaseObservationCardinalityNext(4);
        for (uint256 i = 1; i <= 9; ++i) {
            step(10, i);
            quotesMatch(Math.min(i, 3) * 10);
        }
    }

    function test_ARingThatGrowsAfterWrappingKeepsItsHistory() public {
        pool.increaseObservationCardinalityNext(4);
        for (uint256 i = 1; i <= 5; ++i) {
            step(10, i);
        }
        pool.increaseObservationCardinalityNext(LONG_RING);
        // The new room is used only once the writes reach the old end.
        uint256[5] memory windows = [uint256(30), 30, 40, 50, 60];
        for (uint256 i; i < windows.length; ++i) {
            step(10, 6 + i);
            quotesMatch(windows[i]);
        }
    }

    function test_ALongRingWrittenEverySecondIsRightAsItFillsAndWraps() public {
        pool.increaseObservationCardinalityNext(LONG_RING);
        for (uint256 i = 1; i <= 620; ++i) {
            step(1, i);
            meanMatchesThePools(Math.min(i, 300));
        }
        for (uint256 i; i <= 301; ++i) {
            meanMatchesThePools(300);
            skip(1);
        }
    }

    function test_ALongRingWrittenUnevenlyIsRightAsItFillsAndWraps() public {
        pool.increaseObservationCardinalityNext(LONG_RING);
        for (uint256 i = 1; i <= 620; ++i) {
            step(uint256(keccak256(abi.encode(i))) % 12, i);
            skip(i % 3);
            meanMatchesThePools(Math.min(vm.getBlockTimestamp() - START, 300));
        }
    }

    function testFuzz_AnyHistoryIsQuotedAsTheModelSays(uint256 seed, bool long) public {
        pool.increaseObservationCardinalityNext(long ? LONG_RING : SHORT_RING);
        wander(seed);
    }

    function test_TheMeanSurvivesThePoolsClockWrapping() public {
        pool.increaseObservationCardinalityNext(LONG_RING);
        vm.warp(2 ** 32 - 400);
        for (uint256 i = 1; i <= 16; ++i) {
            step(47, i);
            quotesMatch(300);
        }
    }

    function test_ANegativeMeanRoundsDownAndNotTowardZero() public pure {
        vm.assertEq(TwapLib.meanDown(-62_949_901, 300), -209_834);
        vm.assertEq(TwapLib.meanDown(-62_949_900, 300), -209_833);
        vm.assertEq(TwapLib.meanDown(62_949_901, 300), 209_833);
        vm.assertEq(TwapLib.meanDown(-1, 300), -1);
    }

    function test_OneSecondATickLowerLowersTheMeanByATick() public {
        pool.increaseObservationCardinalityNext(4);
        int24 tick = stockIsToken0() ? -209_833 : int24(209_833);
        moveTo(tick);
        skip(300);
        moveTo(tick - 1);
        (int24 mean,) = TwapLib.meanTick(pool);
        vm.assertEq(mean, tick);
        skip(1);
        (mean,) = TwapLib.meanTick(pool);
        vm.assertEq(mean, tick - 1);
        quotesMatch(300);
    }

    function testFuzz_AnyTickConvertsAsTheModelSays(uint256 seed, uint128 amount) public pure {
        int256 tick = bound(seed, 0, 2 * 887_272).toInt256() - 887_272;
        convertsRight(tick.toInt24(), amount);
    }

    function test_TheLargestAmountConvertsAtTheEndsAndWhereThePriceOutgrowsAWord() public pure {
        int24[5] memory ticks = [-887_272, int24(0), 443_636, 443_637, 887_272];
        for (uint256 i; i < ticks.length; ++i) {
            convertsRight(ticks[i], type(uint128).max);
        }
    }

    function test_TheFeeAndTheGuardEachRoundDown() public {
        moveTo(0);
        // 1,000,999 less 0.3% is 997,996.003, and 997,996 less 1% is 988,016.04.
        (uint256 expected, uint256 floor,,) =
            vault.quoteTwap(address(usdg), address(stock), 1_000_999);
        vm.assertEq(abi.encode(expected, floor), abi.encode(997_996, 988_016));
        // 1,001 less 0.3% is 997.997, and 997 less 10% is 897.3.
        Writ memory writ = defaultWrit();
        writ.maxSlippageBps = 1000;
        setWrit(writ);
        (expected, floor,,) = vault.quoteTwap(address(stock), address(usdg), 1001);
        vm.assertEq(abi.encode(expected, floor), abi.encode(997, 897));
    }

    function test_AQuoteIsAllZerosWithoutOneUsdgSideAndAPool() public {
        address other = otherStock();
        isZero(address(usdg), other);
        isZero(other, address(usdg));
        setAllowed(other, true);
        isZero(address(stock), other);
        isZero(address(usdg), address(usdg));
    }

    function test_AQuoteIgnoresTheListTheCapsAndTheHours() public {
        setAllowed(address(stock), false);
        setCaps(1, 1);
        vm.prank(owner);
        vault.quash();
        skip(8 days + 12 hours);
        quotesMatch(300);
    }

    // The market

    function wander(uint256 seed) private {
        for (uint256 i; i < 12; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            step(seed % 90, seed >> 128);
        }
        skip((seed >> 64) % 330);
        quotesMatch(Math.min(vm.getBlockTimestamp() - START, 300));
    }

    /// @dev Waits, and then moves to a tick that differs for each of 997 `choice`s in a row.
    function step(uint256 wait, uint256 choice) private {
        skip(wait);
        moveTo(home - 500 + ((choice % 997) * 389 % 997).toInt256().toInt24());
    }

    function moveTo(int24 tick) private {
        maker.moveTo(pool, TickMath.getSqrtPriceAtTick(tick) + 1);
        moves.push(Move({time: vm.getBlockTimestamp(), tick: tick}));
    }

    // The checks

    function isZero(address tokenIn, address tokenOut) private view {
        (uint256 out, uint256 floor, uint24 fee, uint32 window) =
            vault.quoteTwap(tokenIn, tokenOut, 1e18);
        vm.assertEq(abi.encode(out, floor, fee, window), abi.encode(0, 0, 0, 0));
    }

    function meanMatchesThePools(uint256 window) private view {
        uint32[] memory secondsAgos = new uint32[](2);
        secondsAgos[0] = window.toUint32();
        (int56[] memory sums,) = pool.observe(secondsAgos);
        (int24 mean, uint32 used) = TwapLib.meanTick(pool);
        vm.assertEq(used, window);
        vm.assertEq(mean, floorOf(sums[1] - sums[0], window));
    }

    function quotesMatch(uint256 window) private view {
        int256 tick = stockIsToken0() ? modelTick(window) : -modelTick(window);
        quoteMatches(address(stock), address(usdg), worth(1e24, tick), window);
        quoteMatches(address(usdg), address(stock), worth(1e24, -tick), window);
    }

    function quoteMatches(address tokenIn, address tokenOut, uint256 gross, uint256 window)
        private
        view
    {
        (uint256 expected, uint256 floor, uint24 fee, uint32 used) =
            vault.quoteTwap(tokenIn, tokenOut, 1e24);
        isClose(expected, gross * 997 / 1000);
        vm.assertEq(floor, expected * 99 / 100);
        vm.assertEq(fee, 3000);
        vm.assertEq(used, window);
    }

    function convertsRight(int24 tick, uint256 amount) private pure {
        isClose(TwapLib.convert(tick, amount, true), worth(amount, tick));
        isClose(TwapLib.convert(tick, amount, false), worth(amount, -tick));
    }

    /// @dev A unit of rounding, and a hundred-thousandth of a tick.
    function isClose(uint256 actual, uint256 model) private pure {
        vm.assertApproxEqAbs(actual, model, 1 + model / 1e9);
    }

    // The model

    function modelTick(uint256 window) private view returns (int256) {
        uint256 last = moves.length - 1;
        if (window == 0) return moves[last].tick;
        (int256 sum, uint256 time) = (0, vm.getBlockTimestamp());
        for (uint256 ago = 1; ago <= window; ++ago) {
            while (moves[last].time > time - ago) --last;
            sum += moves[last].tick;
        }
        return floorOf(sum, window);
    }

    /// @dev Divides above zero, where truncating is rounding down.
    function floorOf(int256 sum, uint256 window) private pure returns (int256) {
        return (sum + 1e6 * window.toInt256()) / window.toInt256() - 1e6;
    }

    function worth(uint256 amount, int256 tick) private pure returns (uint256) {
        (uint256 power, uint256 exponent) = (ONE, SignedMath.abs(tick));
        for (uint256 bit = 2 ** 19; bit > 0; bit /= 2) {
            power = Math.mulDiv(power, power, ONE);
            if (exponent & bit != 0) power = Math.mulDiv(power, 10_001, 10_000);
        }
        return tick < 0 ? Math.mulDiv(amount, ONE, power) : Math.mulDiv(amount, power, ONE);
    }
}

contract TwapFlippedTest is TwapTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
