// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";

import {ITradeGuard} from "../../src/interfaces/IGuard.sol";
import {IWritCustody} from "../../src/interfaces/IWritCustody.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {VaultTest} from "./VaultTest.sol";

/// @dev The vault's side of a guard. This contract stands in for one.
contract GuardedVaultTest is VaultTest, ITradeGuard {
    uint8 private verdict;

    function check(address, address, uint256, uint256, uint24) external view returns (uint8) {
        return verdict;
    }

    function test_AGuardsRefusalIsLoggedLikeAnyOther_UntilTheOwnerTakesItAway() public {
        vm.assertEq(vault.guard(), address(0));
        _setGuard(address(this));
        verdict = vault.OFF_FEED();
        isRefused(sale(0.1e18), 9);
        verdict = vault.OVER_LOSS_LIMIT();
        isRefused(buy(2e6), 10);

        _setGuard(address(0));
        fills(buy(2e6));
    }

    function test_TheGuardIsToldWhatWasOfferedAndWhatCameBack() public {
        Order memory order = buy(2e6);
        bytes memory question =
            abi.encodeCall(this.check, (address(usdg), address(stock), 2e6, proceeds(order), FEE));
        _setGuard(address(this));
        vm.expectCall(address(this), question, 1);
        fills(order);
    }

    function test_WithNoGuard_ATokenCannotImitateOnesRefusal() public {
        bytes memory imitation = abi.encodeWithSelector(IWritVault.Refusal.selector, Code.OFF_FEED);
        vm.mockCallRevert(address(stock), abi.encodePacked(IERC20.transfer.selector), imitation);
        reverts(sale(0.1e18), imitation);
    }

    function _setGuard(address guard) private {
        vm.expectEmit(address(vault));
        emit IWritCustody.GuardSet(guard);
        vm.prank(owner);
        vault.setGuard(guard);
        vm.assertEq(vault.guard(), guard);
    }
}
