// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice Asks an address a question that it may not know. It may be a key, or any contract.
library Probe {
    /// @param selector A view with no arguments that returns one word.
    /// @return answered Whether exactly one word came back.
    /// @return word That word, or 0.
    function ask(address target, bytes4 selector)
        internal
        view
        returns (bool answered, uint256 word)
    {
        // A typed call would revert on an empty reply, even inside `try`.
        // slither-disable-next-line low-level-calls
        (bool ok, bytes memory reply) = target.staticcall(abi.encodePacked(selector));
        answered = ok && reply.length == 32;
        if (answered) word = abi.decode(reply, (uint256));
    }
}
