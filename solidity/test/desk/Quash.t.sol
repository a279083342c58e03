// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";

import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {IGuard} from "../../src/interfaces/IGuard.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {AccountTest} from "../support/AccountTest.sol";

contract QuashTest is AccountTest {
    function test_StopsThatVaultAlone_AndMovesNoMoney() public {
        (uint256 id, address vault) = funded();
        (, address other) = funded();
        vm.expectEmit(address(desk));
        emit IDesk.Quashed(id);
        quash(id);

        vm.assertEq(abi.encode(desk.accounts(id)), abi.encode(vault, EXPIRY, true, 0, 0));
        (uint8 code,) = tryBuy(vault, 1e6);
        vm.assertEq(uint256(code), Code.QUASHED);
        assertUnsettled(id, STAKE);
        vm.assertGt(buy(other, 1e6), 0);
    }

    function test_WorksWhileEveryTokenIsPaused() public {
        (uint256 id, address vault) = funded();
        usdg.setPaused(true);
        stock.setPaused(true);
        quash(id);
        vm.assertTrue(IWritVault(vault).writ().quashed);
    }

    function test_RevertWhen_QuashedTwice() public {
        (uint256 id,) = due(0);
        vm.expectRevert(abi.encodeWithSelector(IDesk.AlreadyQuashed.selector, id));
        quash(id);
    }

    function test_ThePayeeCanQuashAtAnyTime_ButNotTheAgent() public {
        (uint256 id,) = funded();
        address[4] memory others = [agent, sender, grader, stranger];
        for (uint256 i; i < others.length; ++i) {
            _expectNotUnderFloor(id, STAKE);
            vm.prank(others[i]);
            desk.quash(id);
        }
        vm.prank(payee);
        desk.quash(id);
        vm.assertTrue(desk.accounts(id).quashed);
    }

    function test_AnyoneStopsAnAccountFromOneUnitUnderItsFloor() public {
        (uint256 id, address vault) = _holdingAHundredthOfAShare();
        publish(190e8);
        _expectNotUnderFloor(id, FLOOR);
        desk.quash(id);

        publish(190e8 - 1);
        vm.prank(stranger);
        desk.quash(id);
        vm.assertTrue(IWritVault(vault).writ().quashed);
    }

    function test_NoPoolCanPushAnAccountUnderItsFloor_OrHoldItAbove() public {
        (uint256 id,) = _holdingAHundredthOfAShare();
        holdPool(100e8);
        _expectNotUnderFloor(id, STAKE);
        desk.quash(id);

        holdPool(300e8);
        publish(170e8);
        desk.quash(id);
    }

    function test_NoStrangerStopsAnAccountWhoseStockHasNoSoundPrice() public {
        (uint256 id,) = _holdingAHundredthOfAShare();
        bytes memory unpriced = abi.encodeWithSelector(IGuard.Unpriced.selector, stock);
        int192[2] memory answers = [int192(0), -170e8];
        for (uint256 i; i < answers.length; ++i) {
            feeds["NVDA"].publish(answers[i]);
            vm.expectRevert(unpriced);
            desk.quash(id);
        }
        publish(170e8);
        stock.setOraclePaused(true);
        vm.expectRevert(unpriced);
        desk.quash(id);
    }

    function test_AnOldAnswerStillStopsIt_AndAStockThatItDoesNotHoldIsNoObstacle() public {
        listNew("TSLA", 3000).setOraclePaused(true);
        (uint256 id,) = _holdingAHundredthOfAShare();
        feeds["TSLA"].publish(0);
        publish(170e8);
        feeds["NVDA"].stall();
        skip(3 days);
        desk.quash(id);
        vm.assertTrue(desk.accounts(id).quashed);
    }

    function test_QuashUnderFloorAsksTheFloorOfTheFirmToo() public {
        (uint256 id,) = _holdingAHundredthOfAShare();
        vm.startPrank(firm);
        _expectNotUnderFloor(id, STAKE);
        desk.quashUnderFloor(id);
        publish(170e8);
        desk.quashUnderFloor(id);
        vm.assertTrue(desk.accounts(id).quashed);
    }

    function test_TheGraceRunsFromTheQuashOrTheExpiry_WhicheverCameFirst() public {
        (uint256 early,) = funded();
        (uint256 late,) = funded();
        skip(1 days);
        quash(early);
        vm.warp(EXPIRY + 1 days);
        quash(late);
        vm.assertEq(uint256(desk.closingOf(early).graceEndsAt), START + 1 days + GRACE);
        vm.assertEq(uint256(desk.closingOf(late).graceEndsAt), EXPIRY + GRACE);
    }

    /// @dev The vault obeys its owner in everything, so the Desk must pass none of that on.
    function test_TheFirmHasNoOtherPowerOverAVault() public {
        (uint256 id, address vault) = due(0);
        IWritVault target = IWritVault(vault);
        bytes[10] memory calls = [
            abi.encodeCall(target.setGuard, address(0)),
            abi.encodeCall(target.unquash, ()),
            abi.encodeCall(target.withdraw, (address(usdg), firm, 1)),
            abi.encodeCall(target.withdrawAll, firm),
            abi.encodeCall(target.setWrit, desk.writOf()),
            abi.encodeCall(target.setAgent, firm),
            abi.encodeCall(target.setAllowed, (new address[](0), true)),
            abi.encodeCall(target.replaceAllowList, new address[](0)),
            abi.encodeCall(target.setPoolFee, (address(stock), FEE)),
            abi.encodeCall(Ownable.transferOwnership, firm)
        ];
        for (uint256 i; i < calls.length; ++i) {
            vm.prank(firm);
            (bool ok, bytes memory reason) = vault.call(calls[i]);
            vm.assertFalse(ok);
            vm.assertEq(
                reason, abi.encodeWithSelector(Ownable.OwnableUnauthorizedAccount.selector, firm)
            );
        }

        // These two call an address of the caller's choice.
        expectWrongStatus(id, Status.Funded);
        vm.prank(firm);
        desk.recover(id, address(usdg));
        vm.expectRevert(bytes(""));
        sweep(vault, firm, STAKE);
        assertUnsettled(id, STAKE);
    }

    /// @dev All in, with the fee made good, so that its equity is a hundredth of the price.
    function _holdingAHundredthOfAShare() private returns (uint256 id, address vault) {
        (id, vault) = funded();
        stock.mint(vault, 0.01e18 - buy(vault, STAKE));
    }

    function _expectNotUnderFloor(uint256 id, uint256 equity) private {
        vm.expectRevert(abi.encodeWithSelector(IDesk.NotUnderFloor.selector, id, equity, FLOOR));
    }
}
