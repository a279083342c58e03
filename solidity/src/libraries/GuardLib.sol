// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Session} from "../interfaces/IExaminer.sol";
import {GuardTerms} from "../interfaces/IGuard.sol";
import {CalendarLib, TRADING} from "./CalendarLib.sol";
import {BPS} from "./TermsLib.sol";
import {FEE_UNIT} from "./WritLib.sol";

/// @notice An account's arithmetic at the feeds' prices. Every rounding is against the trader.
/// @dev Stock has 18 decimals, a feed's answer 8 and USDG 6.
library GuardLib {
    uint256 internal constant MAX_FEED_BAND_BPS = 1000;
    uint256 internal constant MAX_GRACE = 30 days;
    /// @dev A live feed publishes once a day at least.
    uint256 internal constant MAX_ANSWER_AGE = 25 hours;
    /// @dev So long before each close, a forward account stops buying.
    uint256 internal constant BUYING_ENDS_EARLY = 5 minutes;
    uint256 private constant PRICE_SCALE = 1e20;

    function defaults() internal pure returns (GuardTerms memory) {
        return GuardTerms({lossLimitBps: 500, feedBandBps: 100, graceSeconds: 4 days});
    }

    /// @notice Whether an account could trade, be closed and be settled under these terms.
    function isValid(GuardTerms memory terms) internal pure returns (bool) {
        return terms.lossLimitBps > 0 && terms.lossLimitBps <= BPS && terms.feedBandBps > 0
            && terms.feedBandBps <= MAX_FEED_BAND_BPS && terms.graceSeconds > 0
            && terms.graceSeconds <= MAX_GRACE;
    }

    /// @notice The stake less the loss limit. The limit rounds down, so the floor rounds up.
    function floorOf(uint256 stake, uint256 lossLimitBps) internal pure returns (uint256) {
        return stake - (stake * lossLimitBps) / BPS;
    }

    /// @notice Whether a forward account may buy at a time, on a day with some calendar code.
    function isBuyingTime(uint256 time, uint8 code) internal pure returns (bool) {
        Session memory session = CalendarLib.sessionOf(time / 1 days, code);
        return
            code & TRADING != 0 && time >= session.open && time + BUYING_ENDS_EARLY < session.close;
    }

    /// @notice A feed's answer as a price: 0 if it is not positive.
    function priceOf(int256 answer) internal pure returns (uint256) {
        return answer > 0 ? SafeCast.toUint256(answer) : 0;
    }

    /// @notice What an amount of stock is worth in USDG units, rounded down.
    function valueOf(uint256 amount, uint256 price) internal pure returns (uint256) {
        return Math.mulDiv(amount, price, PRICE_SCALE);
    }

    /// @notice The least stock that a buy must bring for its USDG, rounded up.
    /// @param price Must not be 0.
    function leastBought(uint256 cash, uint256 price, uint256 fee, uint256 bandBps)
        internal
        pure
        returns (uint256)
    {
        uint256 kept = (FEE_UNIT - fee) * (BPS - bandBps);
        return Math.mulDiv(cash, kept * PRICE_SCALE, FEE_UNIT * BPS * price, Math.Rounding.Ceil);
    }

    /// @notice The least USDG that a sale must bring for its stock, rounded up.
    function leastProceeds(uint256 amount, uint256 price, uint256 fee, uint256 bandBps)
        internal
        pure
        returns (uint256)
    {
        uint256 kept = (FEE_UNIT - fee) * (BPS - bandBps);
        return Math.mulDiv(amount, kept * price, FEE_UNIT * BPS * PRICE_SCALE, Math.Rounding.Ceil);
    }
}
