// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";

import {IDesk} from "../../src/interfaces/IDesk.sol";
import {ITreasury} from "../../src/interfaces/ITreasury.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {Trick} from "../support/Turncoat.sol";

contract SweepTest is AccountTest {
    uint256 private constant FREE = TREASURY + 100_000;

    function setUp() public override {
        super.setUp();
        owing(500_000);
    }

    function test_TakesAllTheUsdgThatIsNotOwed_AndThePayeeIsStillPaid() public {
        vm.assertEq(desk.treasury(), FREE);
        vm.expectEmit(address(desk));
        emit ITreasury.Swept(address(usdg), stranger, FREE);
        sweep(address(usdg), stranger, FREE);
        assertCash(stranger, FREE);
        vm.assertEq(desk.treasury(), 0);

        desk.claimFor(payee);
        assertCash(payee, 400_000);
    }

    function test_RevertWhen_ItWouldTakeOneUnitThatIsOwed() public {
        expectTreasuryTooLow(FREE, FREE + 1);
        sweep(address(usdg), firm, FREE + 1);
    }

    function test_TakesAnyOtherTokenWhole_WhateverIsOwed() public {
        stock.mint(address(desk), 1e18);
        sweep(address(stock), firm, 1e18);
        vm.assertEq(stock.balanceOf(firm), 1e18);
    }

    function test_AfterAWipeTheTreasuryIsEmpty_UntilTheDebtsAreCovered() public {
        usdg.setFrozen(address(desk), true);
        usdg.wipeFrozenAddress(address(desk));
        usdg.setFrozen(address(desk), false);
        usdg.mint(address(desk), 399_999);
        expectTreasuryTooLow(0, 1);
        sweep(address(usdg), firm, 1);

        usdg.mint(address(desk), 2);
        vm.assertEq(desk.treasury(), 1);
    }

    function test_RevertWhen_TheRecipientIsZeroOrTheDesk() public {
        address[2] memory refused = [address(0), address(desk)];
        for (uint256 i; i < refused.length; ++i) {
            expectInvalidAddress(refused[i]);
            sweep(address(usdg), refused[i], 1);
        }
    }

    function test_RevertWhen_TheTokenReturnsFalse() public {
        turn(address(stock)).play(ANYONE, TRANSFER, Trick.False);
        vm.expectRevert(abi.encodeWithSelector(SafeERC20.SafeERC20FailedOperation.selector, stock));
        sweep(address(stock), firm, 1);
    }
}
