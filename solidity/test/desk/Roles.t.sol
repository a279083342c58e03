// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";

import {Examiner} from "../../src/Examiner.sol";
import {Owned} from "../../src/Owned.sol";
import {WritFactory} from "../../src/WritFactory.sol";
import {IDesk} from "../../src/interfaces/IDesk.sol";
import {IExams, Terms} from "../../src/interfaces/IExams.sol";
import {GuardTerms} from "../../src/interfaces/IGuard.sol";
import {IListings} from "../../src/interfaces/IListings.sol";
import {DeskTest} from "../support/DeskTest.sol";

contract RolesTest is DeskTest {
    function test_DeploymentPublishesTheTermsAndRoles() public view {
        vm.assertEq(abi.encode(desk.terms()), abi.encode(defaultTerms()));
        vm.assertEq(desk.owner(), firm);
        vm.assertEq(desk.grader(), grader);
        vm.assertFalse(desk.graderLocked());
    }

    function test_RevertWhen_DeployedWithInvalidTerms() public {
        Terms[5] memory all;
        for (uint256 i; i < all.length; ++i) {
            all[i] = defaultTerms();
        }
        all[0].poolDays = 2;
        all[1].payeeBps = 10_001;
        all[2].stake = 0;
        all[3].termSeconds = 0;
        all[4].maxPerTrade = all[4].maxPerDay + 1;
        for (uint256 i; i < all.length; ++i) {
            vm.expectRevert(IExams.InvalidTerms.selector);
            this.deployWith(all[i]);
        }
    }

    function test_RevertWhen_DeployedOnAFactoryThatIsNotAContract() public {
        factory = WritFactory(stranger);
        vm.expectRevert(abi.encodeWithSelector(IListings.NotAContract.selector, stranger));
        this.deployWith(defaultTerms());
    }

    function deployWith(Terms memory terms) external {
        deploy(terms);
    }

    function test_ANewGraderReplacesTheOld() public {
        uint256 id = drawn();
        desk.reveal(id, RULES);
        vm.expectEmit(address(desk));
        emit IExams.GraderSet(stranger);
        vm.prank(firm);
        desk.setGrader(stranger);

        vm.expectRevert(abi.encodeWithSelector(IExams.NotGrader.selector, grader));
        vm.prank(grader);
        desk.grade(id, 1, false, RESULT_HASH);
        vm.prank(stranger);
        desk.grade(id, 1, false, RESULT_HASH);
    }

    function test_RevertWhen_TheGraderWouldBeZeroOrTheDesk() public {
        vm.startPrank(firm);
        expectInvalidAddress(address(0));
        desk.setGrader(address(0));
        expectInvalidAddress(address(desk));
        desk.setGrader(address(desk));
    }

    function test_TheGradersLockIsForGood() public {
        vm.startPrank(firm);
        vm.expectEmit(address(desk));
        emit IExams.GraderLocked(grader);
        desk.lockGrader();
        vm.assertTrue(desk.graderLocked());

        vm.expectRevert(IExams.GraderIsLocked.selector);
        desk.setGrader(stranger);
        vm.expectRevert(IExams.GraderIsLocked.selector);
        desk.lockGrader();
    }

    function test_RevertWhen_TheGraderToLockIsAnotherDesksExaminer() public {
        address foreign = address(new Examiner(address(deploy(defaultTerms())), 0, hex"01"));
        vm.startPrank(firm);
        desk.setGrader(foreign);
        vm.expectRevert(abi.encodeWithSelector(IExams.ForeignExaminer.selector, foreign));
        desk.lockGrader();
    }

    function test_AContractThatIsNoExaminerCanBeLocked() public {
        vm.startPrank(firm);
        desk.setGrader(address(maker));
        desk.lockGrader();
        vm.assertTrue(desk.graderLocked());
    }

    function test_TheGuardTermsCanBeSetUntilTheFirstListing() public {
        vm.assertEq(abi.encode(desk.guardTerms()), abi.encode(500, 100, 4 days));
        GuardTerms memory widest =
            GuardTerms({lossLimitBps: 10_000, feedBandBps: 1000, graceSeconds: 30 days});
        vm.startPrank(firm);
        vm.expectEmit(address(desk));
        emit IDesk.GuardTermsSet(10_000, 1000, 30 days);
        desk.setGuardTerms(widest);
        vm.assertEq(abi.encode(desk.guardTerms()), abi.encode(widest));

        desk.setAllow("NVDA", address(this), address(stock), FEE, false);
        vm.expectRevert(IDesk.TermsAreFixed.selector);
        desk.setGuardTerms(widest);
    }

    function test_RevertWhen_AGuardTermIsOutOfRange() public {
        GuardTerms[6] memory all;
        for (uint256 i; i < all.length; ++i) {
            all[i] = desk.guardTerms();
        }
        (all[0].lossLimitBps, all[1].lossLimitBps) = (0, 10_001);
        (all[2].feedBandBps, all[3].feedBandBps) = (0, 1001);
        (all[4].graceSeconds, all[5].graceSeconds) = (0, 30 days + 1);
        vm.startPrank(firm);
        for (uint256 i; i < all.length; ++i) {
            vm.expectRevert(IExams.InvalidTerms.selector);
            desk.setGuardTerms(all[i]);
        }
    }

    function test_TheFirmMovesInTwoSteps() public {
        vm.prank(firm);
        desk.transferOwnership(stranger);
        vm.assertEq(desk.owner(), firm);
        vm.prank(stranger);
        desk.acceptOwnership();
        vm.assertEq(desk.owner(), stranger);
    }

    function test_RevertWhen_TheFirmRenounces() public {
        vm.expectRevert(Owned.RenounceDisabled.selector);
        vm.prank(firm);
        desk.renounceOwnership();
    }

    function testFuzz_OnlyTheFirmMakesTheFirmsCalls(address caller) public {
        vm.assume(caller != firm);
        bytes[9] memory calls = [
            abi.encodeCall(desk.fund, 1),
            abi.encodeCall(desk.setForwardExams, stranger),
            abi.encodeCall(desk.setGuardTerms, desk.guardTerms()),
            abi.encodeCall(desk.sweep, (address(usdg), stranger, 0)),
            abi.encodeCall(desk.setToken, (address(stock), 1)),
            abi.encodeCall(desk.setGrader, stranger),
            abi.encodeCall(desk.lockGrader, ()),
            abi.encodeCall(desk.setAllow, ("NVDA", address(this), address(stock), FEE, true)),
            abi.encodeCall(desk.transferOwnership, stranger)
        ];
        for (uint256 i; i < calls.length; ++i) {
            vm.prank(caller);
            (bool ok, bytes memory reason) = address(desk).call(calls[i]);
            vm.assertFalse(ok);
            vm.assertEq(
                reason, abi.encodeWithSelector(Ownable.OwnableUnauthorizedAccount.selector, caller)
            );
        }
    }
}
