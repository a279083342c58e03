// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Writ} from "../interfaces/IWritCustody.sol";
import {Code} from "../interfaces/IWritVault.sol";

/// @dev A pool's fee is in so many parts.
uint256 constant FEE_UNIT = 1_000_000;

/// @notice The checks that need nothing but the writ.
library WritLib {
    uint16 internal constant MAX_SLIPPAGE_BPS = 1000;

    function isValid(Writ memory writ) internal pure returns (bool) {
        bool caps = writ.maxPerTrade > 0 && writ.maxPerTrade <= writ.maxPerDay;
        bool window =
            writ.activeFrom <= 23 && writ.activeTo <= 24 && writ.activeFrom != writ.activeTo;
        return caps && window && writ.maxSlippageBps <= MAX_SLIPPAGE_BPS;
    }

    /// @notice A writ with no caps, hours or expiry. Only its slippage guard binds.
    function unbounded(uint16 maxSlippageBps) internal pure returns (Writ memory writ) {
        (writ.maxPerTrade, writ.maxPerDay) = (type(uint256).max, type(uint256).max);
        (writ.activeTo, writ.maxSlippageBps) = (24, maxSlippageBps);
    }

    /// @notice Why nothing at all can be traded now, or `FILED` if something can.
    function checkActive(Writ storage writ) internal view returns (uint8) {
        if (writ.quashed) return Code.QUASHED;
        if (writ.expiry != 0 && block.timestamp >= writ.expiry) return Code.EXPIRED;

        uint256 hour = (block.timestamp % 1 days) / 1 hours;
        (uint256 from, uint256 to) = (writ.activeFrom, writ.activeTo);
        bool inHours = from < to ? hour >= from && hour < to : hour >= from || hour < to;
        return inHours ? Code.FILED : Code.OFF_HOURS;
    }

    /// @notice Which cap a trade of `notional` USDG would break, or `FILED`. Reaching one is fine.
    function checkCaps(Writ storage writ, uint256 notional, uint256 spentToday)
        internal
        view
        returns (uint8)
    {
        if (notional > writ.maxPerTrade) return Code.OVER_TRADE_CAP;
        return spentToday + notional > writ.maxPerDay ? Code.OVER_DAY_CAP : Code.FILED;
    }
}
