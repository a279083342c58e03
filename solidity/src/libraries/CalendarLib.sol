// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Session} from "../interfaces/IExaminer.sol";

/// @notice A table of consecutive days.
/// @param codes A byte a day: the sum of its flags. Any other bit means nothing.
struct Calendar {
    uint16 firstDay;
    bytes codes;
}

uint8 constant TRADING = 1;
uint8 constant EARLY_CLOSE = 2;
uint8 constant WINTER_TIME = 4;

/// @notice NYSE sessions: which days trade, and from when to when.
/// @dev Every session ends on its own UTC date, so a pool's sessions are over before the commit.
library CalendarLib {
    uint256 private constant SUMMER_OPEN = 13 hours + 30 minutes;
    uint256 private constant FULL_LENGTH = 6 hours + 30 minutes;
    uint256 private constant EARLY_LENGTH = 3 hours + 30 minutes;

    /// @notice The Examiner's calendar does not hold this day, counted from 1970-01-01.
    error OutsideCalendar(uint256 day);

    /// @notice The last `count` trading days before `day`, oldest first.
    function tradingDaysBefore(Calendar storage calendar, uint256 day, uint256 count)
        internal
        view
        returns (uint256[] memory found)
    {
        found = new uint256[](count);
        uint256 firstDay = calendar.firstDay;
        for (uint256 end = placeOf(calendar, day - 1) + 1; count > 0; --end) {
            if (end == 0) revert OutsideCalendar(firstDay - 1);
            if (uint8(calendar.codes[end - 1]) & TRADING != 0) found[--count] = firstDay + end - 1;
        }
    }

    /// @notice The session of a trading day.
    function sessionOn(Calendar storage calendar, uint256 day)
        internal
        view
        returns (Session memory)
    {
        return sessionOf(day, uint8(calendar.codes[placeOf(calendar, day)]));
    }

    /// @notice The session that a day with some code has, if it trades.
    function sessionOf(uint256 day, uint8 code) internal pure returns (Session memory) {
        uint256 close = closeOf(day, code);
        return Session({day: day, open: close - _lengthOf(code), close: close});
    }

    /// @notice That session's close alone.
    /// @dev Unchecked, since every day is a time divided by a day's length, or has 16 bits.
    function closeOf(uint256 day, uint8 code) internal pure returns (uint256) {
        unchecked {
            uint256 open = day * 1 days + SUMMER_OPEN + (code & WINTER_TIME == 0 ? 0 : 1 hours);
            return open + _lengthOf(code);
        }
    }

    /// @notice The first day past the table's end.
    function nextDay(Calendar storage calendar) internal view returns (uint256) {
        return calendar.firstDay + calendar.codes.length;
    }

    /// @notice Where a day's code is.
    function placeOf(Calendar storage calendar, uint256 day) internal view returns (uint256) {
        require(day >= calendar.firstDay && day < nextDay(calendar), OutsideCalendar(day));
        return day - calendar.firstDay;
    }

    function _lengthOf(uint8 code) private pure returns (uint256) {
        return code & EARLY_CLOSE == 0 ? FULL_LENGTH : EARLY_LENGTH;
    }
}
