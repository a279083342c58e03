// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";

import {IDesk} from "../../src/interfaces/IDesk.sol";
import {IToken} from "../../src/interfaces/IToken.sol";
import {ITreasury} from "../../src/interfaces/ITreasury.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {Trick} from "../support/Turncoat.sol";

contract ClaimTest is AccountTest {
    function setUp() public override {
        super.setUp();
        owing(500_000);
        owing(250_000);
    }

    function test_PaysTheCallerAllOfItsDebts() public {
        _expectClaimed();
        vm.prank(payee);
        desk.claim();
        assertCash(payee, 600_000);
        assertOwed(0);
    }

    function test_AnyoneClaimsForAPayee_AndOnlyThatDebtIsPaid() public {
        address first = payee;
        payee = named("another payee");
        owing(100_000);
        payee = first;
        uint256 treasury = desk.treasury();

        _expectClaimed();
        vm.prank(stranger);
        desk.claimFor(payee);

        assertCash(payee, 600_000);
        vm.assertEq(desk.owed(named("another payee")), 80_000);
        vm.assertEq(desk.totalOwed(), 80_000);
        vm.assertEq(desk.treasury(), treasury);
    }

    function test_ALaterPaymentLeavesAnOldDebtStanding() public {
        (uint256 id,) = due(100_000);
        desk.settle(id);
        assertCash(payee, 80_000);
        assertOwed(600_000);
    }

    function test_RevertWhen_NothingIsOwed() public {
        vm.expectRevert(abi.encodeWithSelector(ITreasury.NothingOwed.selector, agent));
        vm.prank(agent);
        desk.claim();
    }

    function test_RevertWhen_UsdgIsPausedOrReturnsFalse() public {
        usdg.setPaused(true);
        vm.expectRevert(IToken.ContractPaused.selector);
        desk.claimFor(payee);

        turn(address(usdg)).play(ANYONE, TRANSFER, Trick.False);
        vm.expectRevert(abi.encodeWithSelector(SafeERC20.SafeERC20FailedOperation.selector, usdg));
        desk.claimFor(payee);
    }

    function _expectClaimed() private {
        vm.expectEmit(address(desk));
        emit ITreasury.Claimed(payee, 600_000);
    }
}
