// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

import {SESSIONS_PER_EXAM} from "./IExams.sol";

/// @notice The move from a symbol's open that triggers a buy.
enum When {
    Drop,
    Rise
}

/// @notice When to buy, when to sell and how much.
/// @param universe 1 to 5 different symbols. Their order is part of the hash.
/// @param entryBps 50 to 1,000 in steps of 10, as are `takeProfitBps` and `stopBps`.
/// @param sizePct The share of equity that each buy spends, 10 to 100.
struct Rules {
    bytes32[] universe;
    When when;
    uint16 entryBps;
    uint16 takeProfitBps;
    uint16 stopBps;
    uint8 sizePct;
}

/// @notice A trading day.
/// @param day Counted from 1970-01-01.
/// @param open Its first second, in Unix time.
/// @param close The first second after it.
struct Session {
    uint256 day;
    uint256 open;
    uint256 close;
}

/// @notice The four figures of an exam, and whether they meet the terms.
/// @param scoreBps The return over all the sessions, rounded down.
/// @param drawdownBps The deepest fall from a peak, across the sessions, rounded up.
/// @param worstSessionBps The lowest return of any one session.
struct Verdict {
    int256 scoreBps;
    uint256 drawdownBps;
    uint256 trades;
    int256 worstSessionBps;
    bool passed;
}

/// @notice What the Examiner makes of an exam.
/// @param sessions The days that were drawn, in date order, with their hours in its calendar.
/// @param tapeHash The hash of every round that was replayed.
/// @param resultHash What a grade posts. It pins the rules, the seed and all that is here.
struct Opinion {
    Verdict verdict;
    Session[SESSIONS_PER_EXAM] sessions;
    bytes32 tapeHash;
    bytes32 resultHash;
}

/// @notice Replays a Desk's exams from the Chainlink feeds, so that no one need trust a grader.
/// @dev It takes no hints and catches no revert: whoever calls, with whatever gas, gets the one
/// result or none. It holds no money and has no owner. The firm, which is the Desk's owner of the
/// moment, keeps its calendar, and no change to it can move an exam that is already committed.
///
/// A feed is assumed to number each phase's rounds from 1 with no gap, to date them by the block
/// that they land in, to go on answering for them, and to give a time of zero, not a revert, for a
/// round that does not exist. A result is then final, with one exception: if no phase of a feed was
/// alive for a session, Chainlink could yet add one that was.
///
/// Days are counted from 1970-01-01. A day's code is the sum of its flags: 1 if it trades, 2 if it
/// closes early, 4 if New York is on winter time.
interface IExaminer {
    /// @notice Days were added to the calendar, a code for each from `firstDay` on.
    /// @param firstDay The day of the first code, counted from 1970-01-01.
    /// @param codes A byte a day: 1 if it trades, plus 2 for an early close, plus 4 in winter time.
    event CalendarExtended(uint256 firstDay, bytes codes);

    /// @notice A day that had not begun got a new code.
    /// @param day Counted from 1970-01-01.
    /// @param code 1 if it trades, plus 2 for an early close, plus 4 in winter time.
    event DayCorrected(uint256 indexed day, uint8 code);

    /// @notice Only the Desk's firm keeps the calendar.
    error NotFirm(address caller);

    /// @notice Days can be added only right after the calendar's last.
    error NotNextDay(uint256 day, uint256 nextDay);

    /// @notice At least one day must be added, and none past day 65,535.
    error InvalidDayCount(uint256 count);

    /// @notice A day cannot be corrected from its 00:00 UTC on.
    error DayHasBegun(uint256 day);

    /// @notice The calendar had run out when this exam was committed, so it can never be graded. Commit again once the firm has extended it.
    error CalendarLapsed(uint256 id);

    /// @notice The exam's rules name a symbol that the Desk does not list.
    error UnlistedSymbol(uint256 id, bytes32 symbol);

    /// @notice Grades a drawn exam on the Desk, revealing its rules if need be. Anyone may.
    /// @dev This contract must be the Desk's grader. It posts what `opinion` returns.
    /// @param id The exam's id.
    /// @param rules The committed rules. Their canonical JSON must have the exam's hash.
    /// @return The result that was posted.
    function grade(uint256 id, Rules calldata rules) external returns (Opinion memory);

    /// @notice Adds days to the end of the calendar, a code for each. Only the firm may.
    /// @dev They may be past days, if the calendar has run out. The firm would choose those with
    /// hindsight for the exams that were committed in the meantime, so those exams never use them.
    /// @param firstDay The day after the calendar's last, so that a repeated call adds nothing.
    /// @param codes A byte a day: 1 if it trades, plus 2 for an early close, plus 4 in winter time.
    function extend(uint16 firstDay, bytes calldata codes) external;

    /// @notice Gives a day of the calendar a new code, before its 00:00 UTC. Only the firm may.
    /// @param day Counted from 1970-01-01.
    /// @param code 1 if it trades, plus 2 for an early close, plus 4 in winter time.
    function correct(uint16 day, uint8 code) external;

    /// @notice The result of a drawn exam by this calendar, graded or not and by whomever.
    /// @dev It reverts if `rules` are not the committed ones or name an unlisted symbol, if the pool
    /// reaches outside the calendar as it was at the commit, or if a read of a feed fails. No answer
    /// of a feed can make it overflow.
    /// @param id The exam's id.
    /// @param rules The committed rules. Their canonical JSON must have the exam's hash.
    /// @return The verdict, the sessions and the two hashes.
    function opinion(uint256 id, Rules calldata rules) external view returns (Opinion memory);

    /// @notice The sessions that an exam committed on a UTC date is drawn from, oldest first.
    /// @param commitDay The UTC date, counted from 1970-01-01.
    /// @return As many sessions as the terms' `poolDays`.
    function pool(uint16 commitDay) external view returns (Session[] memory);

    /// @notice Whether the calendar lacked the day before an exam's commit when it was committed.
    /// @param id The exam's id.
    /// @return True if the exam can therefore never be graded.
    function lapsedAtCommit(uint256 id) external view returns (bool);

    /// @notice The whole calendar: its first day, and a code for each day from then on.
    /// @return firstDay The day of the first code, counted from 1970-01-01.
    /// @return codes A byte a day: 1 if it trades, plus 2 for an early close, plus 4 in winter time.
    function calendar() external view returns (uint16 firstDay, bytes memory codes);

    /// @notice The Desk whose exams it replays. It never changes.
    /// @return The Desk's address.
    function desk() external view returns (address);
}
