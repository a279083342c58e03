// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Test} from "../test/support/Test.sol";

/// @notice Runs what halmos gave as a counterexample on a real EVM. `make proofs` says which.
contract CounterexampleTest is Test {
    function test_ItBreaksItsClaim() public {
        address proof = vm.deployCode(vm.envString("PROOF"));
        // A contract with no `setUp` reverts with no reason.
        (bool ok, bytes memory reply) = proof.call(abi.encodeWithSignature("setUp()"));
        vm.assertEq(reply, "");

        (ok, reply) = proof.call(vm.envBytes("PROOF_CALL"));
        vm.assertFalse(ok);
        // forge-lint: disable-next-line(unsafe-typecast)
        vm.assertEq(bytes4(reply), bytes4(keccak256("Panic(uint256)")));
    }
}
