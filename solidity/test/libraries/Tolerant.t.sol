// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Tolerant} from "../../src/libraries/Tolerant.sol";
import {Test} from "../support/Test.sol";

contract TolerantTest is Test {
    uint256 private constant ALLOWANCE = 1_000_000;

    function test_AtEveryGasLimit_TheCalleeGetsItsWholeAllowanceOrNothingRuns() public {
        uint256 whole = this.tryReportGas{gas: 2 * ALLOWANCE}();
        uint256 completed;
        for (uint256 limit = ALLOWANCE; limit < ALLOWANCE + 40_000; limit += 250) {
            try this.tryReportGas{gas: limit}() returns (uint256 seen) {
                vm.assertEq(seen, whole);
                ++completed;
            } catch (bytes memory reason) {
                // forge-lint: disable-next-line(unsafe-typecast)
                vm.assertTrue(bytes4(reason) == Tolerant.NotEnoughGas.selector);
            }
        }
        vm.assertGt(completed, 0);
    }

    function tryReportGas() external returns (uint256 seen) {
        (,, seen) = Tolerant.tryCall(address(this), abi.encodeCall(this.reportGas, ()), ALLOWANCE);
    }

    function reportGas() external view returns (uint256) {
        return gasleft();
    }
}
