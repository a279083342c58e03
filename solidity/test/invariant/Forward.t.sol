// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";

import {Status} from "../../src/interfaces/IExams.sol";
import {Ending, Offer} from "../../src/interfaces/IForwardExams.sol";
import {IWritVault} from "../../src/interfaces/IWritVault.sol";
import {ForwardHandler} from "./ForwardHandler.sol";

contract ForwardInvariantTest is ForwardHandler {
    function invariant_TheDesksUsdgCoversWhatIsOwedAndReserved() public view {
        uint256 reserved = 0;
        for (uint256 i; i < sat.length; ++i) {
            if (sat[i].isReserved) reserved += STAKE;
        }
        vm.assertEq(forward.totalReserved(), reserved);
        vm.assertGe(usdg.balanceOf(address(desk)), earned - usdg.balanceOf(payee) + reserved);
    }

    function invariant_EveryEntryPaysItsFee_AndTakesAPlace() public view {
        assertCash(address(desk), deskCash);
        vm.assertEq(forward.placesTaken(), openCount());
        vm.assertEq(wrongEntries, 0);
    }

    function invariant_TheFirmChangesNothingThatAnEntryFixed() public view {
        vm.assertEq(desk.forwardExams(), address(forward));
        vm.assertEq(abi.encode(forward.terms()), abi.encode(forwardTerms()));
        vm.assertEq(abi.encode(desk.guardTerms()), abi.encode(500, 100, GRACE));
        for (uint256 i; i < sat.length; ++i) {
            Sat storage exam = sat[i];
            if (!exam.isReserved && exam.status != Status.Funded) continue;
            Offer memory offer = forward.offerOf(exam.id);
            bytes memory found =
                abi.encode(offer.stocks, offer.firstDay, offer.lastDay, offer.codes);
            vm.assertEq(keccak256(found), exam.fixedHash);
            if (exam.status != Status.Funded) continue;
            for (uint256 s; s < 2; ++s) {
                vm.assertEq(uint256(IWritVault(exam.vault).poolFee(exam.tokens[s])), exam.tiers[s]);
            }
        }
    }

    function invariant_AForwardGradeFollowsFromItsOrdersAndRoundsAlone() public view {
        vm.assertEq(wrongSittings, 0);
        for (uint256 i; i < sat.length; ++i) {
            assertProgress(sat[i].id, sat[i].worth, sat[i].ending);
            assertStatus(sat[i].id, sat[i].status);
        }
    }

    function invariant_TheFirmKeepsNoPassFromItsAccountOrItsPayouts() public view {
        vm.assertEq(wrongAccounts, 0);
        vm.assertEq(usdg.balanceOf(payee) + desk.owed(payee), earned);
    }

    function invariant_AnAccountBuysOnlyInItsWindow_AndIsSoldOnlyOutsideIt() public view {
        vm.assertEq(wrongHours, 0);
    }

    /// @dev Whatever a run did, each exam can be ended and each pass paid, and then nothing is held.
    function afterInvariant() public {
        skip(14 days);
        for (uint256 i; i < sat.length; ++i) {
            tryGrade(sat[i], SESSIONS);
            tryFund(sat[i]);
            tryEnd(sat[i]);
        }
        skip(ACCOUNT_DAYS * 1 days);
        for (uint256 i; i < sat.length; ++i) {
            trySettle(sat[i]);
        }
        _checkEveryInvariant();
        assertHeld(0, 0);
        if (desk.owed(payee) > 0) desk.claimFor(payee);
        assertCash(payee, earned);
    }

    /// @dev A campaign forgets each run, so this walk on dice of its own shows what the actions reach.
    function test_TheActionsReachEveryEnding_WithEveryInvariantHolding() public {
        for (uint256 step; step < 1200; ++step) {
            this.takeStep(step);
        }
        bool[6] memory endings;
        for (uint256 i; i < sat.length; ++i) {
            endings[uint256(sat[i].ending)] = true;
        }
        for (uint256 n = 1; n <= uint256(type(Ending).max); ++n) {
            vm.assertTrue(endings[n], string.concat("never ended in ", Strings.toString(n)));
        }
        for (uint256 n; n <= uint256(type(Met).max); ++n) {
            vm.assertTrue(met[Met(n)], string.concat("never met ", Strings.toString(n)));
        }
        afterInvariant();
    }

    /// @dev External, so that each step starts with empty memory.
    function takeStep(uint256 step) external {
        act(step);
        if (step % 40 == 0) _checkEveryInvariant();
    }

    function _checkEveryInvariant() private view {
        invariant_TheDesksUsdgCoversWhatIsOwedAndReserved();
        invariant_EveryEntryPaysItsFee_AndTakesAPlace();
        invariant_TheFirmChangesNothingThatAnEntryFixed();
        invariant_AForwardGradeFollowsFromItsOrdersAndRoundsAlone();
        invariant_TheFirmKeepsNoPassFromItsAccountOrItsPayouts();
        invariant_AnAccountBuysOnlyInItsWindow_AndIsSoldOnlyOutsideIt();
    }
}
