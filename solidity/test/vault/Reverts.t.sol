// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IToken} from "../../src/interfaces/IToken.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {VaultTest} from "./VaultTest.sol";

/// @notice When `execute` reverts, and so leaves no trace.
contract RevertsTest is VaultTest {
    function test_EachRevertBeatsTheLaterOnesAndEveryRefusal() public {
        vm.prank(owner);
        vault.quash();
        Order memory order = buy(0);
        string memory tooLong = string(new bytes(281));

        reverts(stranger, encoded(order, tooLong), hex"0d9ab13f");
        reverts(agent, encoded(order, tooLong), hex"1f2a2005");
        order.amountIn = CASH + 1;
        reverts(agent, encoded(order, tooLong), abi.encodeWithSelector(0x4763e825, 281));
        reverts(order, abi.encodeWithSelector(0xdb42144d, usdg, CASH, CASH + 1));
        vm.assertEq(vault.seq(), 0);
        order.amountIn = CASH;
        isRefused(order, Code.QUASHED);
    }

    function test_RevertWhen_TheOwnerOrAStrangerTrades() public {
        reverts(owner, encoded(buy(2e6), REASON), errorOf(IWritVault.NotAgent.selector));
        reverts(stranger, encoded(buy(2e6), REASON), errorOf(IWritVault.NotAgent.selector));
    }

    function test_AReasonMayHave280BytesWhateverItsCharacters() public {
        string memory reason;
        for (uint256 i; i < 140; ++i) {
            reason = string.concat(reason, unicode"é");
        }
        Order memory order = buy(2e6);
        reverts(
            agent,
            encoded(order, string.concat(reason, ".")),
            abi.encodeWithSelector(IWritVault.ReasonTooLong.selector, 281)
        );
        vm.prank(agent);
        (uint8 code,) = vault.execute(order.tokenIn, order.tokenOut, 2e6, order.minOut, FEE, reason);
        vm.assertEq(code, Code.FILED);
    }

    function test_RevertWhen_SellingOneUnitMoreThanIsHeld() public {
        reverts(sale(SHARES + 1), abi.encodeWithSelector(0xdb42144d, stock, SHARES, SHARES + 1));
    }

    function test_RevertWhen_TokenInIsNoToken() public {
        Order memory order = sale(1);
        order.tokenIn = stranger;
        reverts(order, "");
    }

    function test_APausedStockRevertsWithItsOwnErrorOrThePools() public {
        stock.setPaused(true);
        reverts(sale(0.01e18), errorOf(IToken.IsPaused.selector));
        reverts(buy(2e6), errorText("TF"));
    }

    function test_ABlockedVaultRevertsWithTheStocksErrorOrThePools() public {
        stock.setBlocked(address(vault), true);
        reverts(sale(0.01e18), abi.encodeWithSelector(IToken.Blocked.selector, vault));
        reverts(buy(2e6), errorText("TF"));
    }

    function test_AFrozenVaultRevertsWithUsdgsErrorOrThePools() public {
        usdg.setFrozen(address(vault), true);
        reverts(buy(2e6), errorOf(IToken.AddressFrozen.selector));
        reverts(sale(0.01e18), errorText("TF"));
    }

    function test_RevertWhen_ATokenSaysThatItDidNotPay() public {
        vm.mockCall(address(stock), errorOf(stock.transfer.selector), abi.encode(false));
        reverts(sale(0.01e18), abi.encodeWithSignature("SafeERC20FailedOperation(address)", stock));
    }

    function test_RevertWhen_TheSwapFailsWithNoReason() public {
        vm.mockCallRevert(address(stock), errorOf(stock.transfer.selector), "");
        reverts(sale(0.01e18), hex"3e3445ed");
    }

    function test_RevertWhen_TheAmountIsTooLargeToPrice() public {
        stock.mint(address(vault), 2 ** 128);
        Order memory order = sale(type(uint128).max);
        order.minOut = 1;
        isRefused(order, Code.SLIPPAGE);
        ++order.amountIn;
        reverts(order, errorOf(IWritVault.TwapAmountTooLarge.selector));
    }

    function test_APoolThatWasNeverGivenAPriceHasNoWindowAndCannotBeTraded() public {
        Order memory order = buy(2e6);
        order.fee = 3000;
        uniswap.createPool(address(stock), address(usdg), 3000);
        pin(3000);
        (,,, uint32 window) = vault.quoteTwap(address(usdg), address(stock), 2e6);
        vm.assertEq(uint256(window), 0);
        reverts(order, errorText("LOK"));
    }

    function testFuzz_AnyGasLimitGivesARevertOrTheWholeFill(uint256 limit, bool buying) public {
        Order memory order = buying ? buy(2e6) : sale(0.01e18);
        fillsWithin(order, bound(limit, 0, 400_000));
    }

    function test_RisingGasTurnsRevertsIntoFillsAndNeverIntoARefusal() public {
        for (uint256 side; side < 2; ++side) {
            Order memory order = side == 0 ? buy(2e6) : sale(0.01e18);
            uint256 limit = 0;
            while (!fillsWithin(order, limit)) limit += 250;
            vm.assertGt(limit, 50_000);
        }
    }

    function fillsWithin(Order memory order, uint256 limit) private returns (bool ok) {
        uint256 state = vm.snapshotState();
        uint256 amountOut = fills(order);
        (bytes memory filled, uint256 seq) = (books(), vault.seq());
        vm.revertToState(state);

        bytes memory result;
        vm.prank(agent);
        (ok, result) = address(vault).call{gas: limit}(encoded(order, REASON));
        vm.assertEq(vault.seq(), ok ? seq : seq - 1);
        if (ok) {
            vm.assertEq(result, abi.encode(Code.FILED, amountOut));
            vm.assertEq(books(), filled);
        }
    }
}

contract RevertsFlippedTest is RevertsTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
