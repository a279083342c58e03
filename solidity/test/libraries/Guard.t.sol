// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {GuardTerms} from "../../src/interfaces/IGuard.sol";
import {GuardLib} from "../../src/libraries/GuardLib.sol";
import {Test} from "../support/Test.sol";

/// @dev Each rounding is checked by multiplying back, which needs no division of its own.
contract GuardLibTest is Test {
    /// @dev Ten million dollars a share.
    uint256 private constant MAX_PRICE = 1e15;

    function test_TheDefaultsAreFivePercentOnePercentAndFourDays() public pure {
        vm.assertEq(abi.encode(GuardLib.defaults()), abi.encode(500, 100, 4 days));
    }

    function test_EachTermIsValidUpToItsBoundsAndNoFurther() public pure {
        vm.assertTrue(_isValid(1, 1, 1));
        vm.assertTrue(_isValid(10_000, 1000, 30 days));
        vm.assertFalse(_isValid(0, 1, 1));
        vm.assertFalse(_isValid(1, 0, 1));
        vm.assertFalse(_isValid(1, 1, 0));
        vm.assertFalse(_isValid(10_001, 1000, 30 days));
        vm.assertFalse(_isValid(10_000, 1001, 30 days));
        vm.assertFalse(_isValid(10_000, 1000, 30 days + 1));
    }

    function test_TheFloorIsTheStakeLessTheLossLimit() public pure {
        vm.assertEq(GuardLib.floorOf(2e6, 500), 1.9e6);
        vm.assertEq(GuardLib.floorOf(19, 500), 19);
        vm.assertEq(GuardLib.floorOf(20, 500), 19);
        vm.assertEq(GuardLib.floorOf(type(uint96).max, 10_000), 0);
    }

    function testFuzz_TheFloorRoundsUp(uint96 stake, uint256 limitBps) public pure {
        limitBps = bound(limitBps, 1, 10_000);
        _assertRoundsUp(GuardLib.floorOf(stake, limitBps), stake * (10_000 - limitBps), 10_000);
    }

    function test_OnlyAPositiveAnswerIsAPrice() public pure {
        vm.assertEq(GuardLib.priceOf(type(int256).min), 0);
        vm.assertEq(GuardLib.priceOf(-1), 0);
        vm.assertEq(GuardLib.priceOf(0), 0);
        vm.assertEq(GuardLib.priceOf(1), 1);
        vm.assertEq(GuardLib.priceOf(type(int256).max), 2 ** 255 - 1);
    }

    function test_AShareAtTwoHundredDollarsIsWorthThatManyUsdg() public pure {
        vm.assertEq(GuardLib.valueOf(1e18, 200e8), 200e6);
        vm.assertEq(GuardLib.valueOf(5e9 - 1, 200e8), 0);
        // No gift is so large that valuing it overflows.
        vm.assertEq(GuardLib.valueOf(type(uint256).max, 200e8), type(uint256).max / 5e9);
    }

    function testFuzz_AValueRoundsDown(uint128 amount, uint64 price) public pure {
        uint256 exact = uint256(amount) * price;
        uint256 value = GuardLib.valueOf(amount, price);
        vm.assertLe(value * 1e20, exact);
        vm.assertGt((value + 1) * 1e20, exact);
    }

    function test_ATradeMayFallShortByTheFeeAndThenTheBand() public pure {
        // 0.997 of 0.99 is 0.98703.
        vm.assertEq(GuardLib.leastBought(200e6, 200e8, 3000, 100), 0.98703e18);
        vm.assertEq(GuardLib.leastProceeds(1e18, 200e8, 3000, 100), 197.406e6);
        vm.assertEq(GuardLib.leastProceeds(1e18, 0, 3000, 100), 0);
    }

    function testFuzz_TheLeastBoughtRoundsUp(uint96 cash, uint256 price, uint256 fee, uint256 band)
        public
        pure
    {
        (price, fee, band) = _inRange(price, fee, band);
        uint256 least = GuardLib.leastBought(cash, price, fee, band);
        _assertRoundsUp(least, cash * (1e6 - fee) * (10_000 - band) * 1e10, price);
    }

    function testFuzz_TheLeastProceedsRoundUp(
        uint128 amount,
        uint256 price,
        uint256 fee,
        uint256 band
    ) public pure {
        (price, fee, band) = _inRange(price, fee, band);
        uint256 least = GuardLib.leastProceeds(amount, price, fee, band);
        _assertRoundsUp(least, amount * price * (1e6 - fee) * (10_000 - band), 1e30);
    }

    function _inRange(uint256 price, uint256 fee, uint256 band)
        private
        pure
        returns (uint256, uint256, uint256)
    {
        return (bound(price, 1, MAX_PRICE), bound(fee, 0, 999_999), bound(band, 1, 1000));
    }

    function _assertRoundsUp(uint256 result, uint256 dividend, uint256 divisor) private pure {
        vm.assertGe(result * divisor, dividend);
        vm.assertLt(result * divisor, dividend + divisor);
    }

    function _isValid(uint16 limit, uint16 band, uint32 grace) private pure returns (bool) {
        return
            GuardLib.isValid(
                GuardTerms({lossLimitBps: limit, feedBandBps: band, graceSeconds: grace})
            );
    }
}
