// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {AccountTest} from "../support/AccountTest.sol";

/// @dev From stake to payout through real swaps. Every test runs once in each token order.
abstract contract TradingTest is AccountTest {
    uint256 private id;
    address private vault;

    function setUp() public override {
        super.setUp();
        (id, vault) = funded();
    }

    function test_AWinnerIsSoldWhole_AndItsPayeeGetsFourFifthsOfTheProfit() public {
        vm.assertEq(pool.token0() == address(stock), stockIsToken0());
        uint256 shares = buy(vault, STAKE);
        holdPrice(220e8);
        uint256 balance = sell(vault, shares);
        // Ten percent up, less the pool's fee each way.
        vm.assertApproxEqAbs(balance, 2_197_800, 10);

        uint256 share = ((balance - STAKE) * 4) / 5;
        vm.warp(EXPIRY);
        expectSettled(id, balance, share, true);
        desk.settle(id);

        assertCash(payee, share);
        assertCash(vault, 0);
        assertCash(address(desk), TREASURY - STAKE + balance - share);
    }

    function test_ALossIsTheFirmsAlone() public {
        uint256 shares = buy(vault, STAKE);
        holdPrice(180e8);
        uint256 balance = sell(vault, shares);
        vm.assertApproxEqAbs(balance, 1_798_200, 10);

        vm.warp(EXPIRY);
        expectSettled(id, balance, 0, true);
        desk.settle(id);
        assertCash(address(desk), TREASURY - STAKE + balance);
        assertOwed(0);
    }

    function testFuzz_ARoundTripIsSplitToTheUnit(uint256 spent, uint256 price, bool later) public {
        spent = bound(spent, 10_000, STAKE);
        uint256 shares = buy(vault, spent);
        holdPrice(bound(price, 100e8, 390e8));
        uint256 balance = STAKE - spent + sell(vault, shares);
        uint256 share = balance > STAKE ? ((balance - STAKE) * 4) / 5 : 0;

        vm.warp(EXPIRY);
        expectSettled(id, balance, share, !later || share == 0);
        vm.prank(payee);
        if (later) desk.settleToClaim(id);
        else desk.settle(id);

        assertCash(payee, later ? 0 : share);
        assertOwed(later ? share : 0);
        vm.assertEq(desk.treasury(), TREASURY - STAKE + balance - share);
    }

    function test_TheDayCapHasRoomForFiveWinnersOfTheWholeStake() public {
        for (uint256 i = 1; i <= 5; ++i) {
            uint256 shares = buy(vault, STAKE);
            holdPrice(PRICE + i * 4e8);
            vm.assertGt(sell(vault, shares), STAKE);
        }
        vm.assertGt(IWritVault(vault).spentToday(), 10 * STAKE);
    }

    function test_TheHoursCoverTheSummerOpenAndTheWinterClose() public {
        uint256 midnight = START - 15 hours;
        vm.warp(midnight + 1 days + 13.5 hours);
        uint256 shares = buy(vault, STAKE);
        // Monday 2 November is the first day of winter time.
        vm.warp(midnight + 6 days + 21 hours - 1);
        sell(vault, shares / 2);
        skip(1);
        (uint8 code,) = trySell(vault, shares / 2);
        vm.assertEq(uint256(code), Code.OFF_HOURS);
    }

    function test_GivenStockThatIsSoldCountsAsProfit_SoTheGiverLosesAFifth() public {
        stock.mint(vault, 0.01e18);
        uint256 proceeds = sell(vault, 0.01e18);
        vm.warp(EXPIRY);
        desk.settle(id);
        assertCash(payee, (proceeds * 4) / 5);
        vm.assertGt(desk.treasury(), TREASURY);
    }

    function test_AnAccountThatIsAllStockSettlesAfterTheGraceWhileUsdgIsPaused() public {
        buy(vault, STAKE);
        usdg.setPaused(true);
        vm.warp(EXPIRY + GRACE);
        expectSettled(id, 0, 0, true);
        desk.settle(id);
    }

    function test_ASettledVaultNeverTradesAgain_EvenIfItIsRefilled() public {
        quash(id);
        desk.settle(id);
        usdg.mint(vault, STAKE);
        (uint8 code,) = tryBuy(vault, STAKE);
        vm.assertEq(uint256(code), Code.QUASHED);
    }
}

contract TradingWithStockFirstTest is TradingTest {}

contract TradingWithUsdgFirstTest is TradingTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
