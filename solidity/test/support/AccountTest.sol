// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {WritFactory} from "../../src/WritFactory.sol";
import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {IGuard} from "../../src/interfaces/IGuard.sol";
import {ITreasury} from "../../src/interfaces/ITreasury.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {DeskTest} from "./DeskTest.sol";
import {LiveFeed} from "./LiveFeed.sol";
import {Turncoat} from "./Turncoat.sol";

/// @notice A Desk that has a treasury and lists one stock, so that it can fund accounts.
abstract contract AccountTest is DeskTest {
    uint256 internal constant TREASURY = 100e6;
    uint256 internal constant STAKE = 2e6;
    uint256 internal constant EXPIRY = START + 7 days;
    uint256 internal constant FLOOR = 1.9e6;
    uint256 internal constant GRACE = 4 days;

    address internal constant ANYONE = address(0);
    bytes4 internal constant TRANSFER = IERC20.transfer.selector;
    bytes4 internal constant BALANCE_OF = IERC20.balanceOf.selector;

    /// @dev Each starts at `PRICE`, as its pool does.
    mapping(bytes32 symbol => LiveFeed) internal feeds;

    function setUp() public virtual override {
        super.setUp();
        openForBusiness();
    }

    function openForBusiness() internal {
        usdg.mint(address(desk), TREASURY);
        list("NVDA", address(stock), FEE, true);
    }

    /// @dev A new Desk on the first release's factory. As on Writbound's, its vaults take no guard.
    function useFactoryWithoutGuards() internal {
        bytes memory arguments = abi.encode(uniswap, usdg, address(stock).codehash);
        factory =
            WritFactory(vm.deployCode("tests/fixtures/released/0.1.0/WritFactory.json", arguments));
        desk = deploy(defaultTerms());
        openForBusiness();
    }

    function list(bytes32 symbol, address token, uint24 fee, bool allowed) internal {
        if (address(feeds[symbol]) == address(0)) feeds[symbol] = new LiveFeed(answerOf(PRICE));
        vm.prank(firm);
        desk.setAllow(symbol, address(feeds[symbol]), token, fee, allowed);
    }

    function listNew(bytes32 symbol, uint24 fee) internal returns (StockStandIn token) {
        token = newStock("STOCK");
        newPool(address(token), fee, DEPTH).increaseObservationCardinalityNext(16);
        list(symbol, address(token), fee, true);
    }

    function turn(address token) internal returns (Turncoat turncoat) {
        address honest = address(bytes20(keccak256(abi.encode("honest", token))));
        vm.etch(honest, token.code);
        vm.etch(token, type(Turncoat).runtimeCode);
        turncoat = Turncoat(token);
        turncoat.wrap(honest);
    }

    // An account's life

    function fund(uint256 id) internal returns (address vault) {
        vm.prank(firm);
        return desk.fund(id);
    }

    function funded() internal returns (uint256 id, address vault) {
        id = graded(true);
        vault = fund(id);
    }

    function quash(uint256 id) internal {
        vm.prank(firm);
        desk.quash(id);
    }

    /// @dev An account that can be settled, with `profit` above its stake.
    function due(uint256 profit) internal returns (uint256 id, address vault) {
        (id, vault) = funded();
        usdg.mint(vault, profit);
        quash(id);
    }

    /// @dev A settled account whose payee is owed four fifths of `profit`.
    function owing(uint256 profit) internal returns (uint256 id, address vault) {
        (id, vault) = due(profit);
        vm.prank(payee);
        desk.settleToClaim(id);
    }

    function guardOf(uint256 id) internal view returns (IGuard) {
        return IGuard(desk.closingOf(id).guard);
    }

    function sweep(address token, address to, uint256 amount) internal {
        vm.prank(firm);
        desk.sweep(token, to, amount);
    }

    // Trades, each asking for the least that the vault allows

    function tryBuy(address vault, uint256 cash) internal returns (uint8 code, uint256 shares) {
        return tryTrade(vault, address(usdg), address(stock), cash);
    }

    function trySell(address vault, uint256 shares) internal returns (uint8 code, uint256 cash) {
        return tryTrade(vault, address(stock), address(usdg), shares);
    }

    function buy(address vault, uint256 cash) internal returns (uint256) {
        (uint8 code, uint256 shares) = tryBuy(vault, cash);
        vm.assertEq(uint256(code), Code.FILED);
        return shares;
    }

    function sell(address vault, uint256 shares) internal returns (uint256) {
        (uint8 code, uint256 cash) = trySell(vault, shares);
        vm.assertEq(uint256(code), Code.FILED);
        return cash;
    }

    function tryTrade(address vault, address tokenIn, address tokenOut, uint256 amount)
        internal
        returns (uint8, uint256)
    {
        (, uint256 floor, uint24 fee,) = IWritVault(vault).quoteTwap(tokenIn, tokenOut, amount);
        vm.prank(agent);
        return IWritVault(vault).execute(tokenIn, tokenOut, amount, floor, fee, "");
    }

    // NVDA's price

    /// @dev The whole market moves: the feed, the pool and its mean.
    function holdPrice(uint256 price) internal {
        publish(price);
        holdPool(price);
    }

    /// @dev The pool moves alone, and stays until its mean has followed.
    function holdPool(uint256 price) internal {
        movePrice(price);
        skip(5 minutes);
    }

    /// @dev The feed moves alone.
    function publish(uint256 price) internal {
        feeds["NVDA"].publish(answerOf(price));
    }

    function answerOf(uint256 price) internal pure returns (int192) {
        return SafeCast.toInt192(SafeCast.toInt256(price));
    }

    /// @dev USDG plus NVDA at a price, worked out without the guard.
    function worthAt(address holder, uint256 price) internal view returns (uint256) {
        return usdg.balanceOf(holder) + (stock.balanceOf(holder) * price) / 1e20;
    }

    // Checks

    function assertCash(address holder, uint256 amount) internal view {
        vm.assertEq(usdg.balanceOf(holder), amount);
    }

    function assertOwed(uint256 amount) internal view {
        vm.assertEq(desk.owed(payee), amount);
        vm.assertEq(desk.totalOwed(), amount);
    }

    function assertUnsettled(uint256 id, uint256 balance) internal view {
        assertStatus(id, Status.Funded);
        assertCash(desk.accounts(id).vault, balance);
    }

    function expectSettled(uint256 id, uint256 balance, uint256 share, bool paid) internal {
        vm.expectEmit(address(desk));
        emit IDesk.Settled(id, payee, balance, share, paid);
    }

    function expectUnsold(uint256 id, address token, uint256 amount) internal {
        vm.expectEmit(address(desk));
        emit IDesk.Unsold(id, token, amount, false);
    }

    function expectStockLeft(uint256 id, uint256 graceEndsAt) internal {
        vm.expectRevert(abi.encodeWithSelector(IDesk.StockLeft.selector, id, graceEndsAt));
    }

    function expectTreasuryTooLow(uint256 free, uint256 needed) internal {
        vm.expectRevert(abi.encodeWithSelector(ITreasury.TreasuryTooLow.selector, free, needed));
    }
}
