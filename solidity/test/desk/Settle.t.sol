// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";

import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Status, Terms} from "../../src/interfaces/IExams.sol";
import {IToken} from "../../src/interfaces/IToken.sol";
import {ITreasury} from "../../src/interfaces/ITreasury.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {Trick, Turncoat} from "../support/Turncoat.sol";
import {Vm} from "../support/Vm.sol";

contract SettleTest is AccountTest {
    function test_AnyoneSettlesFromTheSecondOfExpiry_AndNoOneBefore() public {
        (uint256 id, address vault) = funded();
        usdg.mint(vault, 500_000);
        bytes memory notDue = abi.encodeWithSelector(IDesk.NotDue.selector, id, EXPIRY);
        vm.warp(EXPIRY - 1);
        vm.startPrank(firm);
        vm.expectRevert(notDue);
        desk.settle(id);
        vm.expectRevert(notDue);
        desk.settleToClaim(id);

        vm.warp(EXPIRY);
        vm.startPrank(stranger);
        expectSettled(id, 2_500_000, 400_000, true);
        desk.settle(id);

        assertStatus(id, Status.Settled);
        vm.assertEq(
            abi.encode(desk.accounts(id)), abi.encode(vault, EXPIRY, false, 2_500_000, 400_000)
        );
        assertCash(payee, 400_000);
        assertCash(vault, 0);
        assertCash(address(desk), TREASURY + 100_000);
        assertOwed(0);
    }

    function test_TheShareRoundsDown() public {
        uint8[6] memory shares = [0, 0, 1, 2, 3, 4];
        for (uint256 profit; profit < shares.length; ++profit) {
            (uint256 id,) = due(profit);
            expectSettled(id, STAKE + profit, shares[profit], true);
            desk.settle(id);
        }
        assertCash(payee, 10);
    }

    function testFuzz_TheShareFollowsTheTerms(uint16 payeeBps, uint128 profit) public {
        Terms memory terms = defaultTerms();
        terms.payeeBps = payeeBps % 10_001;
        desk = deploy(terms);
        openForBusiness();
        (uint256 id,) = due(profit);
        desk.settle(id);

        uint256 share = (uint256(profit) * terms.payeeBps) / 10_000;
        assertCash(payee, share);
        assertCash(address(desk), TREASURY + profit - share);
    }

    function test_AGiftLooksLikeProfit_ButTakesNothingFromTheFirm() public {
        (uint256 id, address vault) = due(0);
        usdg.mint(payee, 10e6);
        vm.prank(payee);
        vm.assertTrue(usdg.transfer(vault, 10e6));

        expectSettled(id, 12e6, 8e6, true);
        desk.settle(id);
        assertCash(payee, 8e6);
        assertCash(address(desk), TREASURY + 2e6);
    }

    function test_WithNoProfitAndNoStock_OnlyTheStakeMoves() public {
        (uint256 id,) = due(0);
        usdg.setFrozen(payee, true);
        vm.recordLogs();
        desk.settle(id);

        // USDG's `Transfer`, the vault's `Withdrawn`, and this.
        Vm.Log[] memory logs = vm.getRecordedLogs();
        vm.assertEq(logs.length, 3);
        vm.assertEq(logs[2].topics[0], IDesk.Settled.selector);
        vm.assertEq(logs[2].data, abi.encode(STAKE, 0, true));
    }

    // Leaving the share owed

    function test_TheFirmOrThePayeeSettlesToClaim_AndNothingIsSentToThePayee() public {
        address[2] memory callers = [firm, payee];
        for (uint256 i; i < callers.length; ++i) {
            (uint256 id,) = due(500_000);
            expectSettled(id, 2_500_000, 400_000, false);
            vm.prank(callers[i]);
            desk.settleToClaim(id);
            assertStatus(id, Status.Settled);
        }
        assertOwed(800_000);
        assertCash(payee, 0);
        assertCash(address(desk), TREASURY + 1e6);
    }

    function test_RevertWhen_AnyoneElseSettlesToClaim() public {
        (uint256 id,) = due(500_000);
        address[4] memory callers = [agent, sender, grader, stranger];
        for (uint256 i; i < callers.length; ++i) {
            vm.expectRevert(abi.encodeWithSelector(IDesk.NotFirmOrPayee.selector, id, callers[i]));
            vm.prank(callers[i]);
            desk.settleToClaim(id);
        }
    }

    // USDG that does not move

    function test_AFrozenPayeeIsOwed_AndPaidOnceWhenThawed() public {
        (uint256 id,) = due(500_000);
        usdg.setFrozen(payee, true);
        expectSettled(id, 2_500_000, 400_000, false);
        desk.settle(id);
        assertOwed(400_000);
        vm.expectRevert(IToken.AddressFrozen.selector);
        desk.claimFor(payee);

        usdg.setFrozen(payee, false);
        desk.claimFor(payee);
        vm.expectRevert(abi.encodeWithSelector(ITreasury.NothingOwed.selector, payee));
        desk.claimFor(payee);
        assertCash(payee, 400_000);
    }

    function test_APaymentThatFailsInAnyWayIsOwed() public {
        Turncoat cash = turn(address(usdg));
        Trick[5] memory tricks =
            [Trick.Revert, Trick.BurnGas, Trick.HugeRevert, Trick.False, Trick.ShortReply];
        for (uint256 i; i < tricks.length; ++i) {
            (uint256 id,) = due(500_000);
            cash.play(address(desk), TRANSFER, tricks[i]);
            expectSettled(id, 2_500_000, 400_000, false);
            desk.settle(id);
            cash.play(address(desk), TRANSFER, Trick.None);
        }
        assertOwed(5 * 400_000);
        assertCash(payee, 0);
    }

    function test_APaymentWithNoReplyOrALongOneIsNotOwedAsWell() public {
        Turncoat cash = turn(address(usdg));
        Trick[2] memory tricks = [Trick.NoReply, Trick.HugeReply];
        for (uint256 i; i < tricks.length; ++i) {
            (uint256 id,) = due(500_000);
            cash.play(address(desk), TRANSFER, tricks[i]);
            desk.settle(id);
        }
        assertOwed(0);
        assertCash(payee, 2 * 400_000);
    }

    function test_WaitsWhileUsdgIsPaused_OrTheVaultOrTheDeskIsFrozen() public {
        (uint256 id, address vault) = due(500_000);
        usdg.setPaused(true);
        _assertNeitherSettles(id, abi.encodePacked(IToken.ContractPaused.selector));
        usdg.setPaused(false);

        address[2] memory ends = [vault, address(desk)];
        for (uint256 i; i < ends.length; ++i) {
            usdg.setFrozen(ends[i], true);
            _assertNeitherSettles(id, abi.encodePacked(IToken.AddressFrozen.selector));
            usdg.setFrozen(ends[i], false);
        }
        desk.settle(id);
        assertCash(payee, 400_000);
    }

    function test_AFrozenVaultThatWasWipedCanBeClosed() public {
        (uint256 id, address vault) = due(500_000);
        usdg.setFrozen(vault, true);
        usdg.wipeFrozenAddress(vault);
        expectSettled(id, 0, 0, true);
        desk.settle(id);
    }

    function test_RevertWhen_NotAllOfTheVaultsUsdgArrives() public {
        (uint256 id, address vault) = due(500_000);
        Turncoat cash = turn(address(usdg));
        cash.play(vault, TRANSFER, Trick.DeliverShort);
        _assertNeitherSettles(
            id, abi.encodeWithSelector(IDesk.Shortfall.selector, id, 2_500_000, 2_499_999)
        );
        cash.play(vault, TRANSFER, Trick.False);
        _assertNeitherSettles(
            id, abi.encodeWithSelector(SafeERC20.SafeERC20FailedOperation.selector, usdg)
        );
    }

    function _assertNeitherSettles(uint256 id, bytes memory reason) private {
        vm.expectRevert(reason);
        desk.settle(id);
        vm.expectRevert(reason);
        vm.prank(firm);
        desk.settleToClaim(id);
    }
}
