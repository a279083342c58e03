// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {WritFactory} from "../../src/WritFactory.sol";
import {IListings, Listing} from "../../src/interfaces/IListings.sol";
import {DeskTest} from "../support/DeskTest.sol";

contract ListingsTest is DeskTest {
    address private feed = address(this);

    function setUp() public override {
        super.setUp();
        vm.startPrank(firm);
    }

    function test_ListsSymbolsInOrder() public {
        vm.expectEmit(address(desk));
        emit IListings.AllowSet("TSLA", feed, address(stock), FEE, true);
        desk.setAllow("TSLA", feed, address(stock), FEE, true);
        desk.setAllow("NVDA", feed, address(stock), FEE, false);

        Listing[] memory all = desk.listings();
        vm.assertEq(all.length, 2);
        vm.assertEq(all[0].symbol, "TSLA");
        vm.assertEq(all[1].symbol, "NVDA");
        vm.assertTrue(all[0].allowed);
        vm.assertEq(desk.feedOf("TSLA"), feed);
        vm.assertEq(desk.feedOf("AAPL"), address(0));
    }

    function test_ASymbolNoLongerOfferedKeepsItsFeed() public {
        desk.setAllow("NVDA", feed, address(stock), FEE, true);
        desk.setAllow("NVDA", feed, address(stock), FEE, false);
        vm.assertEq(desk.listings().length, 1);
        vm.assertFalse(desk.listings()[0].allowed);
        vm.assertEq(desk.feedOf("NVDA"), feed);

        bytes32 symbol = "NVDA";
        vm.expectRevert(abi.encodeWithSelector(IListings.FeedIsFixed.selector, symbol, feed));
        desk.setAllow("NVDA", address(desk), address(stock), FEE, true);
    }

    function test_ATokenKeepsItsFirstFeedUnderAnySymbol() public {
        desk.setAllow("NVDA", feed, address(stock), FEE, false);
        address reissued = address(newStock("NVDA"));
        newPool(reissued, FEE, 0);
        desk.setAllow("NVDA", feed, reissued, FEE, false);

        vm.expectRevert(abi.encodeWithSelector(IListings.TokenHasAnotherFeed.selector, stock, feed));
        desk.setAllow("NVDAX", address(desk), address(stock), FEE, true);
    }

    function test_OnlyOneSymbolOffersAToken() public {
        bytes32 symbol = "NVDA";
        desk.setAllow(symbol, feed, address(stock), FEE, true);
        desk.setAllow(symbol, feed, address(stock), FEE, true);
        vm.expectRevert(
            abi.encodeWithSelector(IListings.TokenAlreadyOffered.selector, stock, symbol)
        );
        desk.setAllow("TSLA", feed, address(stock), FEE, true);

        desk.setAllow(symbol, feed, address(stock), FEE, false);
        desk.setAllow("TSLA", feed, address(stock), FEE, true);
        vm.assertTrue(desk.listings()[1].allowed);
    }

    function test_ListsAtMostSixteen() public {
        for (uint256 i; i < 16; ++i) {
            desk.setAllow(bytes32((0x41 + i) << 248), feed, address(stock), FEE, false);
        }
        vm.expectRevert(IListings.TooManySymbols.selector);
        desk.setAllow("NVDA", feed, address(stock), FEE, true);

        desk.setAllow("A", feed, address(stock), FEE, true);
        vm.assertEq(desk.listings().length, 16);
    }

    function test_RevertWhen_TheSymbolIsNotOneToEightCapitals() public {
        bytes32[7] memory refused = [bytes32(0), "nvda", "BRK.B", "ABCDEFGHI", "A\x00B", "@", "["];
        for (uint256 i; i < refused.length; ++i) {
            vm.expectRevert(abi.encodeWithSelector(IListings.InvalidSymbol.selector, refused[i]));
            desk.setAllow(refused[i], feed, address(stock), FEE, true);
        }
    }

    function test_RevertWhen_TheFeedIsNotAContract() public {
        vm.expectRevert(abi.encodeWithSelector(IListings.NotAContract.selector, stranger));
        desk.setAllow("NVDA", stranger, address(stock), FEE, true);
    }

    function test_ASymbolCanMoveToAnotherTokenAndTier() public {
        desk.setAllow("NVDA", feed, address(stock), FEE, true);
        bytes32 symbol = "NVDA";
        address reissued = address(newStock("NVDA"));
        newPool(reissued, 3000, 0);
        vm.expectEmit(address(desk));
        emit IListings.AllowSet("NVDA", feed, reissued, 3000, false);
        desk.setAllow("NVDA", feed, reissued, 3000, false);
        vm.assertEq(abi.encode(desk.listings()[0]), abi.encode(symbol, feed, reissued, 3000, false));
    }

    function test_RevertWhen_TheTokenIsNotAStockToken() public {
        newPool(address(maker), FEE, 0);
        address[4] memory refused = [address(0), address(usdg), stranger, address(maker)];
        for (uint256 i; i < refused.length; ++i) {
            vm.expectRevert(abi.encodeWithSelector(IListings.NotStockToken.selector, refused[i]));
            desk.setAllow("NVDA", feed, refused[i], FEE, true);
        }
    }

    function test_RevertWhen_TheTierHasNoPool_InANewListingOrAChangedOne() public {
        _assertNoPool(address(stock), 3000);
        desk.setAllow("NVDA", feed, address(stock), FEE, true);
        _assertNoPool(address(stock), 3000);
    }

    /// @dev A vault reads a fee of 0 as leave to choose its own pool.
    function test_RevertWhen_TheFeeIsZero_EvenIfUniswapHasSuchAPool() public {
        vm.mockCall(
            address(uniswap),
            abi.encodeCall(uniswap.getPool, (address(stock), address(usdg), 0)),
            abi.encode(pool)
        );
        _assertNoPool(address(stock), 0);
    }

    function test_AFactoryThatTakesAnyCodeStillNeedsAPool() public {
        factory = new WritFactory(address(uniswap), address(usdg), 0);
        desk = deploy(defaultTerms());
        _assertNoPool(address(0), FEE);
        _assertNoPool(address(usdg), FEE);
        _assertNoPool(address(maker), FEE);

        newPool(address(maker), FEE, 0);
        desk.setAllow("NVDA", feed, address(maker), FEE, true);
        vm.assertEq(desk.listings()[0].token, address(maker));
    }

    function _assertNoPool(address token, uint24 fee) private {
        vm.expectRevert(abi.encodeWithSelector(IListings.NoPool.selector, token, fee));
        desk.setAllow("NVDA", feed, token, fee, true);
    }
}
