// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {IFeed} from "../../src/interfaces/IFeed.sol";
import {GuardTerms, IGuard} from "../../src/interfaces/IGuard.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {AccountTest} from "../support/AccountTest.sol";

/// @dev Codes 9 and 10, which only a guarded vault has. Every test runs once in each token order.
abstract contract GuardRefusalsTest is AccountTest {
    uint256 private id;
    address private vault;
    StockStandIn private other;

    function setUp() public override {
        super.setUp();
        other = listNew("TSLA", 3000);
        (id, vault) = funded();
    }

    // Off the feed

    function test_ABuyOrASaleOverTheBandIsRefused_ThoughThePoolsMeanAgrees() public {
        uint256 shares = buy(vault, 1e6);
        holdPool(202.1e8);
        _assertRefused(address(usdg), address(stock), 0.5e6, Code.OFF_FEED);
        holdPool(202e8);
        buy(vault, 0.5e6);

        holdPool(197.9e8);
        _assertRefused(address(stock), address(usdg), shares, Code.OFF_FEED);
        holdPool(198.1e8);
        sell(vault, shares);
    }

    function test_ATradeThatBeatsTheFeedIsNotRefused() public {
        holdPool(150e8);
        uint256 shares = buy(vault, 1e6);
        holdPool(250e8);
        vm.assertGt(sell(vault, shares), 1.6e6);
    }

    function test_TheLeastThatATradeMustBringRoundsUp() public view {
        // At $200, less 0.05% and 1%, a hundredth of a share must bring 1,979,010 exactly.
        _assertLeast(address(stock), address(usdg), 0.01e18, 1_979_010);
        _assertLeast(address(stock), address(usdg), 0.01e18 + 1, 1_979_011);
        _assertLeast(address(stock), address(usdg), 1, 1);
        _assertLeast(address(usdg), address(stock), 1, 4_947_525_000);
    }

    function test_TheLeastThatABuyMustBringRoundsUpToo() public {
        publish(7e8);
        _assertLeast(address(usdg), address(stock), 1, 141_357_857_143);
    }

    function test_ABuyNeedsAnAnswerOfAtMostTwentyFiveHours_AndASaleDoesNot() public {
        feeds["NVDA"].stall();
        skip(25 hours);
        uint256 shares = buy(vault, 1e6);
        skip(1);
        _assertOnlySells(shares);
    }

    function test_ABuyNeedsAnOracleThatIsNotPaused_AndASaleDoesNot() public {
        uint256 shares = buy(vault, 1e6);
        stock.setOraclePaused(true);
        _assertOnlySells(shares);
    }

    function test_ABuyNeedsAPositiveAnswer_AndASaleDoesNot() public {
        uint256 shares = buy(vault, 1e6);
        feeds["NVDA"].publish(0);
        _assertOnlySells(shares / 2);
        feeds["NVDA"].publish(-200e8);
        _assertOnlySells(shares / 2);
    }

    function test_RevertWhen_TheFeedCannotBeRead() public {
        uint256 shares = buy(vault, 1e6);
        vm.mockCallRevert(address(feeds["NVDA"]), abi.encodeCall(IFeed.latestRoundData, ()), "down");
        vm.expectRevert(bytes("down"));
        vm.prank(agent);
        IWritVault(vault).execute(address(stock), address(usdg), shares, 0.99e6, FEE, "");
    }

    // Over the loss limit

    function test_ABuyMayLeaveEquityAtTheFloor_AndNoLower() public {
        buy(vault, 1e6);
        holdPrice(170e8);
        uint256 start = vm.snapshotState();
        usdg.mint(vault, 1e6);
        buy(vault, 0.5e6);
        uint256 missing = FLOOR + 1e6 - worthAt(vault, 170e8);
        vm.revertToState(start);

        usdg.mint(vault, missing - 1);
        _assertRefused(address(usdg), address(stock), 0.5e6, Code.OVER_LOSS_LIMIT);
        usdg.mint(vault, 1);
        buy(vault, 0.5e6);
        vm.assertEq(worthAt(vault, 170e8), FLOOR);
    }

    function test_ASaleIsNeverRefusedForTheLossLimit() public {
        uint256 shares = buy(vault, STAKE);
        holdPrice(100e8);
        vm.assertLt(sell(vault, shares), FLOOR);
    }

    function test_EveryStockCountsAtItsOwnFeed_AndForNothingWithNoAnswer() public {
        (uint8 code,) = tryTrade(vault, address(usdg), address(other), 1e6);
        vm.assertEq(uint256(code), Code.FILED);
        buy(vault, 0.1e6);

        feeds["TSLA"].publish(170e8);
        _assertRefused(address(usdg), address(stock), 0.1e6, Code.OVER_LOSS_LIMIT);
        feeds["TSLA"].publish(-200e8);
        _assertRefused(address(usdg), address(stock), 0.1e6, Code.OVER_LOSS_LIMIT);
        stock.mint(vault, 0.005e18);
        buy(vault, 0.1e6);
    }

    function test_AStockIsCountedOnce() public {
        buy(vault, 1e6);
        holdPrice(170e8);
        _assertRefused(address(usdg), address(stock), 0.5e6, Code.OVER_LOSS_LIMIT);
    }

    // The order, and the terms

    function test_TheWritsCodesComeFirst_AndOffTheFeedBeforeTheLossLimit() public {
        buy(vault, 1e6);
        stock.mint(vault, 1e18);
        publish(300e8);
        _assertRefused(address(stock), address(usdg), 1e18, Code.OVER_TRADE_CAP);
        stock.adminBurn(vault, 1e18);

        publish(100e8);
        _assertRefused(address(usdg), address(stock), 0.5e6, Code.OFF_FEED);
        movePrice(205e8);
        _assertRefused(address(usdg), address(stock), 0.5e6, Code.SLIPPAGE);
    }

    function test_AnAccountFollowsItsDesksGuardTerms() public {
        desk = deploy(defaultTerms());
        vm.prank(firm);
        desk.setGuardTerms(GuardTerms({lossLimitBps: 33, feedBandBps: 500, graceSeconds: 1}));
        openForBusiness();
        (id, vault) = funded();

        holdPool(208e8);
        _assertRefused(address(usdg), address(stock), 0.2e6, Code.OVER_LOSS_LIMIT);
        buy(vault, 0.1e6);
        vm.assertEq(guardOf(id).config().floor, 1_993_400);
        vm.assertEq(uint256(desk.closingOf(id).graceEndsAt), EXPIRY + 1);
    }

    function _assertLeast(address tokenIn, address tokenOut, uint256 amount, uint256 least)
        private
        view
    {
        IGuard guard = guardOf(id);
        vm.assertEq(uint256(guard.check(tokenIn, tokenOut, amount, least, FEE)), Code.FILED);
        vm.assertEq(uint256(guard.check(tokenIn, tokenOut, amount, least - 1, FEE)), Code.OFF_FEED);
    }

    function _assertOnlySells(uint256 shares) private {
        _assertRefused(address(usdg), address(stock), 0.5e6, Code.OFF_FEED);
        sell(vault, shares);
    }

    function _assertRefused(address tokenIn, address tokenOut, uint256 amount, uint8 expected)
        private
    {
        uint256 paid = IERC20(tokenIn).balanceOf(vault);
        uint256 got = IERC20(tokenOut).balanceOf(vault);
        (uint8 code,) = tryTrade(vault, tokenIn, tokenOut, amount);
        vm.assertEq(uint256(code), expected);
        vm.assertEq(IERC20(tokenIn).balanceOf(vault), paid);
        vm.assertEq(IERC20(tokenOut).balanceOf(vault), got);
    }
}

contract GuardRefusalsWithStockFirstTest is GuardRefusalsTest {}

contract GuardRefusalsWithUsdgFirstTest is GuardRefusalsTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
