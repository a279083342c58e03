// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {WritVault} from "../../src/WritVault.sol";
import {IPoolFactory, ISwapCallback} from "../../src/interfaces/IUniswapV3.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {VaultTest} from "./VaultTest.sol";

/// @dev Makes one call in the middle of its next transfer, and keeps the error.
contract CallingStock is StockStandIn("") {
    address private _target;
    bytes private _call;
    bytes public failure;

    function arm(address target, bytes calldata data) external {
        (_target, _call, failure) = (target, data, "");
    }

    function _update(address from, address to, uint256 value) internal override {
        super._update(from, to, value);
        address target = _target;
        if (target == address(0)) return;
        _target = address(0);
        (bool ok, bytes memory result) = target.call(_call);
        if (!ok) failure = result;
    }
}

/// @dev Trades one for one, but asks for `extra` on top, and asks `times` times.
contract GreedyPool {
    StockStandIn private immutable STOCK;
    int256 private immutable EXTRA;
    uint256 private immutable TIMES;

    constructor(StockStandIn stock, int256 extra, uint256 times) {
        (STOCK, EXTRA, TIMES) = (stock, extra, times);
    }

    function slot0() external pure returns (uint256[7] memory words) {
        words[3] = 1;
    }

    function observations(uint256) external view returns (uint256, int56, uint160, bool) {
        return (block.timestamp, 0, 0, true);
    }

    function swap(address to, bool, int256 amount, uint160, bytes calldata payload)
        external
        returns (int256, int256)
    {
        STOCK.mint(to, SafeCast.toUint256(amount));
        for (uint256 i; i < TIMES; ++i) {
            ISwapCallback(to).uniswapV3SwapCallback(amount + EXTRA, amount + EXTRA, payload);
        }
        return (0, 0);
    }
}

/// @notice Tokens, pools and strangers that misbehave.
contract HostileTest is VaultTest {
    bytes private constant REENTERED = hex"3ee5aeb5";
    bytes private unexpected = errorOf(WritVault.UnexpectedCallback.selector);

    function test_ReentryComesAfterTheCallersCheckAndBeforeTheRest() public {
        bytes memory empty = encoded(buy(0), REASON);
        vm.assertEq(failureInside(buy(2e6), empty), errorOf(IWritVault.NotAgent.selector));

        agent = address(stock);
        vm.prank(owner);
        vault.setAgent(agent);
        vm.assertEq(failureInside(buy(2e6), empty), REENTERED);
        vm.assertEq(failureInside(sale(0.01e18), encoded(buy(2e6), REASON)), REENTERED);
        vm.assertEq(vault.seq(), 3);
    }

    function test_NotEvenTheOwnerCanWithdrawDuringASwap() public {
        vm.prank(owner);
        vault.transferOwnership(address(stock));
        vm.prank(address(stock));
        vault.acceptOwnership();

        bytes memory one = abi.encodeCall(vault.withdraw, (address(usdg), stranger, 1));
        vm.assertEq(failureInside(buy(2e6), one), REENTERED);
        vm.assertEq(failureInside(buy(2e6), abi.encodeCall(vault.withdrawAll, stranger)), REENTERED);
    }

    function test_NobodyIsPaidOutsideASwap() public {
        reverts(stranger, demand(), unexpected);
        reverts(agent, demand(), unexpected);
        reverts(address(pool), demand(), unexpected);
    }

    function test_ThePoolIsNotPaidAgainLaterInTheSameTransaction() public {
        fills(buy(2e6));
        reverts(address(pool), demand(), unexpected);
        isRefused(sale(1e18), Code.OVER_TRADE_CAP);
        reverts(address(pool), demand(), unexpected);
    }

    function test_OnlyThePoolIsPaidDuringASwap() public {
        vm.assertEq(failureInside(buy(2e6), demand()), unexpected);
        vm.assertEq(failureInside(sale(0.01e18), demand()), unexpected);
    }

    function test_APoolIsPaidOnceAndNoMoreThanTheOrder() public {
        usePool(new GreedyPool(stock, 1, 1));
        reverts(buy(2e6), unexpected);
        usePool(new GreedyPool(stock, 0, 2));
        reverts(buy(2e6), unexpected);
        usePool(new GreedyPool(stock, 0, 1));
        fills(buy(2e6));
    }

    /// @dev A token that can fail a swap can at most have that logged as one of the swap's own
    /// three refusals. It can never pass it off as a fill.
    function test_ATokenThatImitatesARefusalMovesNothing() public {
        Order memory order = sale(0.01e18);
        for (uint8 code; code <= 9; ++code) {
            bytes memory imitation = abi.encodeWithSelector(IWritVault.Refusal.selector, code);
            failTransfersWith(imitation);
            if (code == 5 || code == 6 || code == 8) isRefused(order, code);
            else reverts(order, imitation);
            reverts(buy(2e6), errorText("TF"));
        }
    }

    function test_ErrorsThatOnlyResembleARefusalArePassedUp() public {
        bytes[4] memory errors = [
            bytes(hex"08"),
            abi.encodeWithSignature("Other(uint8)", 8),
            abi.encodeWithSelector(IWritVault.Refusal.selector, 256 + 8),
            abi.encodeWithSelector(IWritVault.Refusal.selector, 8, 8)
        ];
        for (uint256 i; i < errors.length; ++i) {
            failTransfersWith(errors[i]);
            reverts(sale(0.01e18), errors[i]);
        }
    }

    /// @dev The order must fill while the stock makes `data` its call to the vault.
    function failureInside(Order memory order, bytes memory data) private returns (bytes memory) {
        vm.etch(address(stock), type(CallingStock).runtimeCode);
        CallingStock(address(stock)).arm(address(vault), data);
        fills(order);
        return CallingStock(address(stock)).failure();
    }

    /// @dev A callback that would pay its caller if it were believed.
    function demand() private view returns (bytes memory) {
        bytes memory payload = abi.encode(usdg, stock, 1e6, 0, 0);
        return abi.encodeCall(ISwapCallback.uniswapV3SwapCallback, (1e6, 1e6, payload));
    }

    function usePool(GreedyPool greedy) private {
        vm.mockCall(address(uniswap), errorOf(IPoolFactory.getPool.selector), abi.encode(greedy));
        pin(FEE);
    }

    function failTransfersWith(bytes memory failure) private {
        vm.mockCallRevert(address(stock), errorOf(stock.transfer.selector), failure);
    }
}

contract HostileFlippedTest is HostileTest {
    function stockIsToken0() internal pure override returns (bool) {
        return false;
    }
}
