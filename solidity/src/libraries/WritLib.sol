// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice The bounds within which an agent may trade a vault.
/// @param maxPerTrade The most USDG units that one buy may spend or one sale may bring.
/// @param maxPerDay The most USDG units spent plus received in a UTC day.
/// @param activeFrom The first UTC hour of trading. Above `activeTo`, the hours wrap past midnight.
/// @param activeTo The UTC hour at which trading stops. There is no weekday or holiday rule.
/// @param expiry The first second in which nothing can be traded, or 0 for never.
/// @param maxSlippageBps How far a trade may fall short of the pool's five-minute mean price.
/// @param quashed Whether the owner has stopped all trading.
struct Writ {
    uint256 maxPerTrade;
    uint256 maxPerDay;
    uint8 activeFrom;
    uint8 activeTo;
    uint64 expiry;
    uint16 maxSlippageBps;
    bool quashed;
}

/// @dev A pool's fee is in so many parts.
uint256 constant FEE_UNIT = 1_000_000;

/// @notice What `execute` returns: 0 for a fill, or why the trade was refused.
library Code {
    uint8 internal constant FILED = 0;
    uint8 internal constant QUASHED = 1;
    uint8 internal constant EXPIRED = 2;
    uint8 internal constant OFF_HOURS = 3;
    uint8 internal constant NOT_ALLOWED = 4;
    uint8 internal constant OVER_TRADE_CAP = 5;
    uint8 internal constant OVER_DAY_CAP = 6;
    uint8 internal constant NOT_QUOTE_PAIR = 7;
    uint8 internal constant SLIPPAGE = 8;
    uint8 internal constant OFF_FEED = 9;
    uint8 internal constant OVER_LOSS_LIMIT = 10;
}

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
