// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {StockStandIn} from "../../sandbox/StockStandIn.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {Tolerant} from "../../src/libraries/Tolerant.sol";
import {AccountTest} from "../support/AccountTest.sol";
import {Trick, Turncoat} from "../support/Turncoat.sol";

/// @dev Whoever sends the transaction picks its gas limit, and must not pick its outcome with it.
contract SettleGasTest is AccountTest {
    uint256 private constant AMPLE = 3_000_000;

    uint256 private id;
    address private vault;
    StockStandIn private last;

    function setUp() public override {
        super.setUp();
        last = listNew("TSLA", 3000);
        (id, vault) = funded();
        uint256 shares = buy(vault, STAKE);
        holdPrice(240e8);
        // Both are too little to wait for, so a sale that was starved of gas would be passed over.
        sell(vault, shares - 4e12);
        last.mint(vault, 4e12);
        vm.warp(EXPIRY);
    }

    function test_AtEveryGasLimit_SettleRevertsOrDoesEverything() public {
        _sweep(true);
        _assertComplete(true);
    }

    function test_AtEveryGasLimit_SettleToClaimRevertsOrDoesEverything() public {
        _sweep(false);
        _assertComplete(false);
    }

    function test_AtEveryGasLimit_TokensThatNeedMuchGasGetIt() public {
        _makeTokensFussy();
        _sweep(true);
        _assertComplete(true);
    }

    function test_AtEveryGasLimit_AStockThatBurnsGasDoesNotStarveTheNext() public {
        _makeTokensFussy();
        Turncoat(address(stock)).play(ANYONE, TRANSFER, Trick.BurnGas);
        _sweep(true);
        vm.assertGt(stock.balanceOf(vault), 0);
        vm.assertEq(last.balanceOf(vault), 0);
    }

    function testFuzz_AnyGasLimitRevertsOrDoesEverything(uint256 gas, bool pay, bool frozen)
        public
    {
        _makeTokensFussy();
        usdg.setFrozen(payee, frozen);
        _completesWith(bound(gas, 0, 1_800_000), pay, _withAmpleGas(pay));
    }

    function test_RevertWhen_TheGasIsTooLittle_AndSaysHowMuchIsNeeded() public {
        (bool ok, bytes memory reason) =
            address(desk).call{gas: 900_000}(abi.encodeCall(desk.settle, id));
        vm.assertFalse(ok);
        (uint256 left, uint256 needed) = this.decodeNotEnoughGas(reason);
        vm.assertLt(left, 900_000);
        vm.assertEq(needed, 1_025_873);
    }

    function decodeNotEnoughGas(bytes calldata reason) external pure returns (uint256, uint256) {
        vm.assertEq(reason[:4], abi.encodePacked(Tolerant.NotEnoughGas.selector));
        return abi.decode(reason[4:], (uint256, uint256));
    }

    /// @dev A token that runs dry usually takes the Desk down with it, which would hide a starved
    /// call. These fail cheaply, or log the gas that they were given.
    function _makeTokensFussy() private {
        turn(address(usdg)).play(address(desk), TRANSFER, Trick.ReportGas);
        address[2] memory stocks = [address(stock), address(last)];
        for (uint256 i; i < stocks.length; ++i) {
            turn(stocks[i]).play(ANYONE, TRANSFER, Trick.NeedGas);
        }
    }

    /// @dev Steps through the whole range, then finds the least limit that succeeds, as
    /// `eth_estimateGas` does, and settles with it.
    function _sweep(bool pay) private {
        bytes32 expected = _withAmpleGas(pay);
        (uint256 reverted, uint256 completed) = (0, AMPLE);
        for (uint256 gas; gas < AMPLE && gas < completed + 100_000; gas += 4999) {
            if (_completesWith(gas, pay, expected)) completed = Math.min(completed, gas);
            else reverted = gas;
        }
        vm.assertTrue(0 < reverted && reverted < completed, "some limits revert, all low ones");
        vm.assertTrue(completed < AMPLE, "some limits complete");

        while (completed - reverted > 1) {
            uint256 gas = (reverted + completed) / 2;
            if (_completesWith(gas, pay, expected)) completed = gas;
            else reverted = gas;
        }
        vm.assertEq(_settleWith(completed, pay), expected);
    }

    function _withAmpleGas(bool pay) private returns (bytes32 outcome) {
        uint256 start = vm.snapshotState();
        outcome = _settleWith(AMPLE, pay);
        assertStatus(id, Status.Settled);
        vm.revertToState(start);
    }

    function _completesWith(uint256 gas, bool pay, bytes32 expected) private returns (bool) {
        uint256 start = vm.snapshotState();
        bytes32 outcome = _settleWith(gas, pay);
        if (outcome != 0) vm.assertEq(outcome, expected);
        vm.revertToState(start);
        return outcome != 0;
    }

    /// @return A digest of every log, which covers every transfer, and of the books; 0 on a revert.
    function _settleWith(uint256 gas, bool pay) private returns (bytes32) {
        bytes memory data =
            pay ? abi.encodeCall(desk.settle, id) : abi.encodeCall(desk.settleToClaim, id);
        vm.recordLogs();
        vm.prank(payee);
        (bool ok,) = address(desk).call{gas: gas}(data);
        if (!ok) return 0;
        return keccak256(
            abi.encode(vm.getRecordedLogs(), desk.accounts(id), desk.owed(payee), desk.totalOwed())
        );
    }

    function _assertComplete(bool paid) private view {
        uint256 share = desk.accounts(id).share;
        vm.assertGt(share, 0);
        assertCash(payee, paid ? share : 0);
        assertOwed(paid ? 0 : share);
        vm.assertEq(usdg.balanceOf(vault) + stock.balanceOf(vault) + last.balanceOf(vault), 0);
    }
}
