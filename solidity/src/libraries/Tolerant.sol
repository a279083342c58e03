// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice Calls whose failure is tolerated, made so that the caller's gas limit cannot cause it.
/// @dev A plain `try` passes on what gas is left, so whoever picks the limit picks the branch.
/// Here the callee always gets exactly its allowance, or the whole transaction reverts.
library Tolerant {
    /// @notice The gas limit is too low to give a call its fixed allowance. Send more.
    error NotEnoughGas(uint256 left, uint256 needed);

    /// @return ok Whether the call did not revert.
    /// @return size The length of its reply, in bytes.
    /// @return word The reply's first word, or 0 if it is shorter than one.
    function tryCall(address target, bytes memory data, uint256 allowance)
        internal
        returns (bool ok, uint256 size, uint256 word)
    {
        // A call keeps back a 64th of the gas, after its own cost of at most 5,200.
        (uint256 left, uint256 needed) = (gasleft(), (allowance * 64) / 63 + 10_000);
        require(left >= needed, NotEnoughGas(left, needed));

        // Assembly, because Solidity would copy a reply of any length at our expense.
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            ok := call(allowance, target, 0, add(data, 32), mload(data), 0, 32)
            size := returndatasize()
            if gt(size, 31) { word := mload(0) }
        }
    }
}
