// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {IDesk} from "../../src/interfaces/IDesk.sol";
import {IGuard} from "../../src/interfaces/IGuard.sol";
import {IWritVault} from "../../src/interfaces/IWritVault.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {Trick, Turncoat} from "../support/Turncoat.sol";

/// @dev The vault holds a profit, a stock that turns hostile and, after that one, a healthy stock.
contract HostileTokensTest is AccountTest {
    /// @dev Worth 1,000 units, which is too little to wait for.
    uint256 private constant DUST = 5e12;
    /// @dev What 0.01 of the healthy stock brings.
    uint256 private constant PROCEEDS = 1_993_997;

    uint256 private id;
    address private vault;
    StockStandIn private healthy;

    function setUp() public override {
        super.setUp();
        healthy = listNew("TSLA", 3000);
        (id, vault) = due(500_000);
        stock.mint(vault, DUST);
        healthy.mint(vault, 0.01e18);
    }

    function test_APausedStockStaysBehind_AndNeverBlocksTheUsdg() public {
        stock.setPaused(true);
        _assertSettlesWithoutTheDust();
    }

    function test_AStockWhoseTransferFailsInAnyWayStaysBehind() public {
        Trick[5] memory tricks =
            [Trick.Revert, Trick.BurnGas, Trick.HugeRevert, Trick.ShortReply, Trick.False];
        Turncoat token = turn(address(stock));
        uint256 start = vm.snapshotState();
        for (uint256 i; i < tricks.length; ++i) {
            token.play(vault, TRANSFER, tricks[i]);
            _assertSettlesWithoutTheDust();
            vm.revertToState(start);
        }
    }

    function test_DustIsAddedUpOverAllStocks() public {
        healthy.adminBurn(vault, 0.01e18 - DUST - 5e9);
        stock.setPaused(true);
        healthy.setPaused(true);
        expectStockLeft(id, START + GRACE);
        desk.settle(id);
    }

    /// @dev A sequencer that screens a stock drops every transaction that moves it.
    function test_AGiftOfOneUnitIsNotMoved_AndSettlementDoesNotWait() public {
        stock.adminBurn(vault, DUST - 1);
        vm.expectCall(address(stock), abi.encodePacked(TRANSFER), 0);
        vm.expectCall(address(pool), "", 0);
        expectUnsold(id, address(stock), 1);
        desk.settle(id);
        vm.assertGt(usdg.balanceOf(payee), 400_000);
    }

    /// @dev And it may drop every transaction that so much as calls it.
    function test_AfterTheGraceSettlementCallsNoStockPoolOrFeed() public {
        address[4] memory untouched =
            [address(stock), address(pool), address(feeds["NVDA"]), address(healthy)];
        for (uint256 i; i < untouched.length; ++i) {
            vm.expectCall(untouched[i], "", 0);
        }
        skip(GRACE);
        desk.settle(id);
        assertCash(payee, 400_000);
    }

    /// @dev What cannot be read may be the payee's whole profit.
    function test_AStockThatWillNotTellItsBalanceIsWaitedFor_AndTheOthersAreSoldLater() public {
        turn(address(stock)).play(ANYONE, BALANCE_OF, Trick.Revert);
        vm.expectRevert(Turncoat.Refuses.selector);
        desk.settle(id);

        skip(GRACE);
        desk.settle(id);
        desk.close(id, address(healthy), 0.01e18);
        vm.assertEq(desk.accounts(id).balance, 2_500_000 + PROCEEDS);
    }

    function test_SixteenStocksThatBurnAllTheirGasCannotPriceSettlementOut() public {
        for (uint256 i; i < 14; ++i) {
            listNew(bytes32((0x41 + i) << 248), FEE);
        }
        (id, vault) = due(500_000);
        address[] memory tokens = IWritVault(vault).seenTokens();
        vm.assertEq(tokens.length, 16);
        for (uint256 i; i < tokens.length; ++i) {
            StockStandIn(tokens[i]).mint(vault, DUST / 10);
            turn(tokens[i]).play(ANYONE, TRANSFER, Trick.BurnGas);
        }
        // Two thirds of what one transaction may use on Arbitrum.
        desk.settle{gas: 21_000_000}(id);
        assertCash(payee, 400_000);
    }

    // Re-entry

    function test_NoTokenCanReenterAnyFunctionThatMovesMoney() public {
        (uint256 closed, address closedVault) = owing(500_000);
        stock.mint(closedVault, 1);
        uint256 passed = graded(true);
        (uint256 open,) = funded();
        // As the firm, the token gets past every check but the lock.
        vm.prank(firm);
        desk.transferOwnership(address(stock));
        vm.prank(address(stock));
        desk.acceptOwnership();
        Turncoat token = turn(address(stock));
        token.play(ANYONE, TRANSFER, Trick.Reenter);

        bytes[11] memory calls = [
            abi.encodeCall(desk.payOut, open),
            abi.encodeCall(desk.quashUnderFloor, open),
            abi.encodeCall(desk.close, (id, address(healthy), 1e15)),
            abi.encodeCall(desk.fund, passed),
            abi.encodeCall(desk.quash, open),
            abi.encodeCall(desk.settle, id),
            abi.encodeCall(desk.settleToClaim, id),
            abi.encodeCall(desk.claim, ()),
            abi.encodeCall(desk.claimFor, payee),
            abi.encodeCall(desk.recover, (closed, address(stock))),
            abi.encodeCall(desk.sweep, (address(usdg), stranger, 1))
        ];
        uint256 start = vm.snapshotState();
        for (uint256 i; i < calls.length; ++i) {
            token.aim(address(desk), calls[i]);
            desk.settle(id);
            _assertLockedOut(token);
            vm.revertToState(start);
        }
    }

    function test_NoTokenCanUseTheGuardWhileItIsTheAgent() public {
        Turncoat token = turn(address(stock));
        token.play(ANYONE, TRANSFER, Trick.Reenter);
        token.aim(address(guardOf(id)), abi.encodeCall(IGuard.sell, (address(healthy), 1e15)));
        desk.settle(id);
        vm.assertEq(token.reply(), abi.encodeWithSelector(IGuard.NotDesk.selector, token));
    }

    function test_UsdgCannotReenterAClaimToBePaidTwice() public {
        owing(500_000);
        Turncoat cash = turn(address(usdg));
        cash.play(address(desk), TRANSFER, Trick.Reenter);
        cash.aim(address(desk), abi.encodeCall(desk.claimFor, payee));
        desk.claimFor(payee);
        _assertLockedOut(cash);
        assertCash(payee, 400_000);
    }

    function test_AStockCannotSettleAnAccountInTheMiddleOfItsTrade() public {
        (uint256 open, address trading) = funded();
        Turncoat token = turn(address(stock));
        token.play(ANYONE, TRANSFER, Trick.Reenter);
        token.aim(address(desk), abi.encodeCall(desk.settle, open));
        buy(trading, 1e6);
        vm.assertEq(token.reply(), abi.encodeWithSelector(IDesk.NotDue.selector, open, EXPIRY));
    }

    function _assertSettlesWithoutTheDust() private {
        uint256 share = (500_000 + PROCEEDS) * 4 / 5;
        expectUnsold(id, address(stock), DUST);
        expectSettled(id, 2_500_000 + PROCEEDS, share, true);
        desk.settle(id);
        assertCash(payee, share);
        vm.assertEq(stock.balanceOf(vault), DUST);
    }

    function _assertLockedOut(Turncoat token) private view {
        vm.assertEq(
            token.reply(),
            abi.encodePacked(ReentrancyGuardTransient.ReentrancyGuardReentrantCall.selector)
        );
    }
}
