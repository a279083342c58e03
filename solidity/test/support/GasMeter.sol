// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Code} from "../../src/interfaces/IWritVault.sol";
import {MarketTest} from "./MarketTest.sol";

/// @dev Keeps its balances where the stand-ins do, so it can take the place of either.
contract PlainToken is ERC20("", "") {}

/// @notice Measures transactions on a busy pool, and records them in a snapshot.
/// @dev A suite must set `isolate`. That makes each call a transaction of its own, so a figure is
/// what a receipt shows: the 21,000, calldata, cold storage and refunds.
abstract contract GasMeter is MarketTest {
    uint16 private constant RING = 1801;

    /// @dev How the names of the suite's two snapshots start.
    function snapshotName() internal pure virtual returns (string memory);

    function fillRing(uint256 gap) internal {
        this.tradeEvery(gap);
        (,, uint16 newest, uint16 cardinality,,,) = pool.slot0();
        (uint32 oldest,,,) = pool.observations((newest + 1) % RING);
        vm.assertEq(cardinality, RING);
        vm.assertEq(vm.getBlockTimestamp() - oldest, (RING - 1) * gap);
    }

    /// @dev External, so that all these swaps are one transaction.
    function tradeEvery(uint256 gap) external {
        pool.increaseObservationCardinalityNext(RING);
        for (uint256 i; i < RING + 99; ++i) {
            skip(gap);
            movePrice(i % 2 == 0 ? PRICE + 0.05e8 : PRICE);
        }
    }

    /// @dev The cost depends on where in the ring the window starts, so this tries each of the 299
    /// seconds for which the last move stays in the window.
    function worstFill(address agent, address vault, bytes memory trade)
        internal
        returns (uint256 worst)
    {
        uint256 start = vm.getBlockTimestamp();
        for (uint256 age = 1; age < 300; ++age) {
            vm.warp(start + age);
            worst = Math.max(worst, gasOfFill(agent, vault, trade));
        }
        vm.warp(start);
    }

    /// @dev The chain is then put back.
    function gasOfFill(address agent, address vault, bytes memory trade)
        internal
        returns (uint256 used)
    {
        uint256 state = vm.snapshotState();
        vm.prank(agent);
        (bool ok, bytes memory reply) = vault.call(trade);
        used = lastGas();
        vm.assertTrue(ok);
        vm.assertEq(abi.decode(reply, (uint256)), Code.FILED);
        vm.revertToState(state);
    }

    function lastGas() internal view returns (uint256) {
        return vm.lastCallGas().gasTotalUsed;
    }

    function record(string memory name, uint256 used) internal returns (uint256) {
        string memory order = stockIsToken0() ? "-stock-first" : "-usdg-first";
        vm.snapshotValue(string.concat(snapshotName(), order), name, used);
        return used;
    }
}
