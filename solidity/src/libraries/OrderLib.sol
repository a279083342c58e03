// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ForwardOrder} from "../interfaces/IForwardExams.sol";

/// @notice A `ForwardOrder` in one word. The compiler would store the struct a field at a time.
/// @dev From the top: its time (40 bits), rank (8), weight (16), `low` (96) and `high` (96).
type PackedOrder is uint256;

using OrderLib for PackedOrder global;

library OrderLib {
    function pack(uint256 time, uint256 rank, uint16 weightBps, uint96 low, uint96 high)
        internal
        pure
        returns (PackedOrder)
    {
        return PackedOrder.wrap(
            time << 216 | rank << 208 | uint256(weightBps) << 192 | uint256(low) << 96 | high
        );
    }

    // Each cast is meant to drop the fields above its own.
    // forge-lint: disable-start(unsafe-typecast)
    function postedAt(PackedOrder order) internal pure returns (uint40) {
        return uint40(PackedOrder.unwrap(order) >> 216);
    }

    function unpack(PackedOrder order) internal pure returns (ForwardOrder memory) {
        uint256 word = PackedOrder.unwrap(order);
        return ForwardOrder({
            postedAt: postedAt(order),
            rank: uint8(word >> 208),
            weightBps: uint16(word >> 192),
            low: uint96(word >> 96),
            high: uint96(word)
        });
    }
    // forge-lint: disable-end(unsafe-typecast)
}
