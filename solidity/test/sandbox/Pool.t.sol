// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {FeedStandIn} from "../../sandbox/FeedStandIn.sol";
import {IPoolTicks} from "../../sandbox/IPoolTicks.sol";
import {IRealPool} from "../../sandbox/MarketMaker.sol";
import {PoolFactoryStandIn} from "../../sandbox/PoolFactoryStandIn.sol";
import {PoolStandIn} from "../../sandbox/PoolStandIn.sol";
import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {WritFactory} from "../../src/WritFactory.sol";
import {WritVault} from "../../src/WritVault.sol";
import {IFeed} from "../../src/interfaces/IFeed.sol";
import {IPool} from "../../src/interfaces/IUniswapV3.sol";
import {Code} from "../../src/interfaces/IWritVault.sol";
import {VaultTest} from "../vault/VaultTest.sol";

/// @notice The sandbox's pool beside Uniswap's, with the same tokens and the same prices.
contract PoolStandInTest is VaultTest {
    using SafeCast for *;

    /// @dev So deep that $10,000 moves the price by under a billionth.
    uint128 private constant ENDLESS = 1e25;
    /// @dev As deep, at `PRICE`.
    uint256 private constant ENDLESS_RESERVE = 1.414e20;
    uint256 private constant JUMP = START + 1000;

    IFeed private feed = IFeed(named("feed"));
    PoolFactoryStandIn private pools;
    IPool private standIn;
    WritVault private realVault;
    WritVault private sandboxVault;
    bytes private rounds;
    uint256 private shortfall;

    function setUp() public override {
        super.setUp();
        maker.provide(pool, ENDLESS);
        publish(START - 1 hours, PRICE);
        pools = new PoolFactoryStandIn();
        standIn = IPool(pools.createPool(stock, usdg, FEE, feed, ENDLESS_RESERVE));

        realVault = vault;
        factory = new WritFactory(address(pools), address(usdg), address(stock).codehash);
        useVault(open(defaultWrit(), list(address(stock)), tiers(0)));
        sandboxVault = vault;
    }

    function testFuzz_ASwapGivesWhatUniswapsDoes(uint256 price, uint256 cash, bool buying) public {
        price = bound(price, 1e8, 5000e8);
        cash = bound(cash, 1e4, 10_000e6);
        jumpTo(price);
        swapsAlike(pool, standIn, buying, buying ? cash : cash * 1e20 / price);
    }

    function testFuzz_ASwapPaysTheImpactThatUniswapsDoes(
        uint256 price,
        uint256 reserve,
        uint256 cash,
        bool buying
    ) public {
        price = bound(price, 1e8, 5000e8);
        cash = bound(cash, 1e4, 1_000_000e6);
        jumpTo(price);
        IPool copy = IPool(pools.createPool(stock, usdg, 3000, feed, bound(reserve, 1e12, 1e14)));
        IRealPool real = uniswap.createPool(address(stock), address(usdg), 3000);
        real.initialize(rootAt(address(stock), price));
        maker.provide(real, copy.liquidity());
        swapsAlike(real, copy, buying, buying ? cash : cash * 1e20 / price);
    }

    function test_TenThousandInAMillionPaysOnePercentAndThePriceSpringsBack() public {
        IPool thin = IPool(pools.createPool(stock, usdg, 0, feed, 990_000e6));
        vm.assertEq(this.swap(thin, true, 10_000e6), 49.5e18);
        vm.assertEq(this.swap(thin, true, 10_000e6), 49.5e18);
        vm.assertEq(this.swap(thin, false, 50e18), 9900e6);
    }

    function test_EachTierChargesItsFeeAsUniswapsDoes() public {
        uniswap.enableFeeAmount(100, 1);
        uint24[3] memory fees = [uint24(100), 3000, 10_000];
        uint256[3] memory left = [uint256(199.98e6), 199.4e6, 198e6];
        for (uint256 i; i < fees.length; ++i) {
            IRealPool real = newPool(address(stock), fees[i], ENDLESS);
            IPool copy = IPool(pools.createPool(stock, usdg, fees[i], feed, ENDLESS_RESERVE));
            vm.assertApproxEqAbs(swapsAlike(real, copy, false, 1e18), left[i], 1);
            vm.assertApproxEqAbs(swapsAlike(real, copy, true, 200e6), left[i] * 5e9, 1e7);
            vm.assertEq(
                IPoolTicks(address(copy)).tickSpacing(), IPoolTicks(address(real)).tickSpacing()
            );
        }
    }

    function testFuzz_ThePriceAndTickAreExactlyUniswaps(uint256 price) public {
        jumpTo(bound(price, 1e8, 5000e8));
        (uint160 root, int24 tick,,,,, bool unlocked) = pool.slot0();
        (uint160 ourRoot, int24 ourTick,,,,, bool ourUnlocked) = standIn.slot0();
        vm.assertEq(abi.encode(ourRoot, ourTick, ourUnlocked), abi.encode(root, tick, unlocked));
    }

    function test_ItsTokensAndFeeAreUniswapsAndItIsFoundEitherWay() public view {
        PoolStandIn copy = PoolStandIn(address(standIn));
        vm.assertEq(
            abi.encode(copy.token0(), copy.token1(), copy.fee()),
            abi.encode(pool.token0(), pool.token1(), pool.fee())
        );
        vm.assertEq(pools.getPool(address(usdg), address(stock), FEE), address(standIn));
        vm.assertEq(pools.getPool(address(stock), address(usdg), FEE), address(standIn));
        vm.assertEq(pools.getPool(address(stock), address(usdg), 3000), address(0));
    }

    function test_RevertWhen_APoolIsCreatedTwice() public {
        vm.expectRevert(bytes(""));
        pools.createPool(stock, usdg, FEE, feed, ENDLESS_RESERVE);
    }

    function test_AVaultQuotesExactlyAlikeThroughTwoJumps() public {
        uint256 calm = sale(1e18).minOut;
        jumpTo(196e8);
        for (uint256 second; second <= 420; ++second) {
            vm.warp(JUMP + second);
            if (second == 100) {
                publish(JUMP + second, 207e8);
                movePrice(207e8);
            }
            quotesAlike(address(usdg), address(stock), 200e6);
            quotesAlike(address(stock), address(usdg), 1e18);
        }
        vm.assertApproxEqAbs(sale(1e18).minOut, calm * 207 / 200, calm / 5000);
    }

    function test_AFeedsFirstPriceStandsForTheTimeBeforeIt() public {
        delete rounds;
        publish(START - 10, PRICE);
        quotesAlike(address(stock), address(usdg), 1e18);
    }

    function test_AVaultRefusesAndThenFillsAlikeAfterAFall() public {
        jumpTo(196e8);
        for (uint256 i; i < 4; ++i) {
            vm.warp(i < 2 ? JUMP + 140 : JUMP + 160);
            vault = i % 2 == 0 ? realVault : sandboxVault;
            if (i < 2) isRefused(sale(0.1e18), Code.SLIPPAGE);
            else vm.assertApproxEqAbs(fills(sale(0.1e18)), 19.5902e6, 1);
        }
    }

    function test_ItFailsWithUniswapsErrors() public {
        failsAlike(0, "AS");
        shortfall = 1;
        failsAlike(2e6, "IIA");
        stock.setPaused(true);
        failsAlike(2e6, "TF");
    }

    function test_RevertWhen_TheFeedHasNoPrice() public {
        publish(START, 0);
        vm.assertEq(standIn.liquidity(), 0);
        vm.expectRevert(errorText("the feed has no price"));
        standIn.slot0();
    }

    function uniswapV3SwapCallback(int256 delta0, int256 delta1, bytes calldata) external {
        (address token, int256 owed) =
            delta0 > 0 ? (pool.token0(), delta0) : (pool.token1(), delta1);
        StockStandIn(token).mint(msg.sender, owed.toUint256() - shortfall);
    }

    /// @dev The tolerance is a unit of each token, for rounding, and a hundred-millionth.
    function swapsAlike(IPool real, IPool copy, bool buying, uint256 amountIn)
        private
        returns (uint256 out)
    {
        uint256 expected = this.swap(real, buying, amountIn);
        out = this.swap(copy, buying, amountIn);
        vm.assertApproxEqAbs(out, expected, 1 + expected / amountIn + expected / 1e8);
    }

    function swap(IPool venue, bool buying, uint256 amountIn) external returns (uint256 out) {
        bool zeroForOne = buying != stockIsToken0();
        StockStandIn tokenOut = buying ? stock : StockStandIn(address(usdg));
        uint256 held = tokenOut.balanceOf(stranger);
        (int256 paid, int256 received) = venue.swap(
            stranger, zeroForOne, amountIn.toInt256(), zeroForOne ? 2 ** 33 : 2 ** 159, ""
        );
        if (!zeroForOne) (paid, received) = (received, paid);
        out = tokenOut.balanceOf(stranger) - held;
        vm.assertEq(abi.encode(paid, -received), abi.encode(amountIn, out));
    }

    function failsAlike(uint256 amountIn, string memory text) private {
        vm.expectRevert(errorText(text));
        this.swap(pool, true, amountIn);
        vm.expectRevert(errorText(text));
        this.swap(standIn, true, amountIn);
    }

    function quotesAlike(address tokenIn, address tokenOut, uint256 amountIn) private view {
        vm.assertEq(
            quote(sandboxVault, tokenIn, tokenOut, amountIn),
            quote(realVault, tokenIn, tokenOut, amountIn)
        );
    }

    function quote(WritVault from, address tokenIn, address tokenOut, uint256 amountIn)
        private
        view
        returns (bytes memory)
    {
        (uint256 out, uint256 floor, uint24 fee, uint32 window) =
            from.quoteTwap(tokenIn, tokenOut, amountIn);
        return abi.encode(out, floor, fee, window);
    }

    function jumpTo(uint256 price) private {
        vm.warp(JUMP);
        publish(JUMP, price);
        movePrice(price);
    }

    function publish(uint256 time, uint256 price) private {
        uint256 count = rounds.length / 64 + 1;
        rounds = abi.encodePacked(rounds, ((2 ** 64 + count) << 64) | time, price);
        vm.etch(address(feed), abi.encodePacked(type(FeedStandIn).runtimeCode, rounds, count));
    }
}

contract PoolStandInFlippedTest is PoolStandInTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
