// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {IExaminer, Opinion, Rules, Session} from "./interfaces/IExaminer.sol";
import {Exam, IExams, SESSIONS_PER_EXAM, Status, Terms} from "./interfaces/IExams.sol";
import {IFeed} from "./interfaces/IFeed.sol";
import {IListings} from "./interfaces/IListings.sol";
import {Calendar, CalendarLib} from "./libraries/CalendarLib.sol";
import {DrawLib} from "./libraries/DrawLib.sol";
import {ReplayLib} from "./libraries/ReplayLib.sol";
import {RulesLib} from "./libraries/RulesLib.sol";
import {Source, TapeLib} from "./libraries/TapeLib.sol";
import {Tick} from "./libraries/TickLib.sol";
import {Outcome, VerdictLib} from "./libraries/VerdictLib.sol";

/// @notice Replays a Desk's exams from the Chainlink feeds, so that no one need trust a grader.
contract Examiner is IExaminer {
    using CalendarLib for Calendar;

    /// @dev Days from `firstDay` on were added after it had ended, when there were `examCount` exams.
    struct Lapse {
        uint16 firstDay;
        uint240 examCount;
    }

    uint256 private constant PROTOCOL_VERSION = 1;
    uint256 private constant DAY_LIMIT = 2 ** 16;

    // In storage, so that every Examiner has the same code and can be told from a look-alike.
    // slither-disable-next-line immutable-states
    address public desk;
    Calendar public calendar;
    Lapse[] private _lapses;

    constructor(address examDesk, uint16 firstDay, bytes memory codes) {
        require(examDesk.code.length > 0, IListings.NotAContract(examDesk));
        desk = examDesk;
        calendar.firstDay = firstDay;
        _extend(firstDay, codes);
    }

    // Exams

    /// @inheritdoc IExaminer
    function grade(uint256 id, Rules memory rules) external returns (Opinion memory result) {
        Exam memory exam = IExams(desk).exams(id);
        // The Desk would refuse too, but only after the loser of a race had paid for the replay.
        require(exam.status == Status.Drawn, IExams.WrongStatus(id, exam.status));
        bytes memory canonical = _canonical(id, exam, rules);
        result = _examine(id, exam, rules);

        if (!exam.revealed) IExams(desk).reveal(id, canonical);
        IExams(desk).grade(id, result.verdict.scoreBps, result.verdict.passed, result.resultHash);
    }

    /// @inheritdoc IExaminer
    function opinion(uint256 id, Rules memory rules) external view returns (Opinion memory) {
        Exam memory exam = IExams(desk).exams(id);
        require(exam.status >= Status.Drawn, IExams.WrongStatus(id, exam.status));
        _canonical(id, exam, rules);
        return _examine(id, exam, rules);
    }

    // The calendar

    /// @inheritdoc IExaminer
    function extend(uint16 firstDay, bytes calldata codes) external {
        _requireFirm();
        _extend(firstDay, codes);
        // By id and not by time, since a commit, its draw and this call can share one second.
        if (firstDay < block.timestamp / 1 days) {
            uint240 examCount = SafeCast.toUint240(IExams(desk).examCount());
            _lapses.push(Lapse({firstDay: firstDay, examCount: examCount}));
        }
    }

    /// @inheritdoc IExaminer
    function correct(uint16 day, uint8 code) external {
        _requireFirm();
        require(block.timestamp / 1 days < day, DayHasBegun(day));
        calendar.codes[calendar.placeOf(day)] = bytes1(code);
        emit DayCorrected(day, code);
    }

    /// @inheritdoc IExaminer
    function pool(uint16 commitDay) external view returns (Session[] memory sessions) {
        uint256 count = IExams(desk).terms().poolDays;
        uint256[] memory poolDays = calendar.tradingDaysBefore(commitDay, count);
        sessions = new Session[](count);
        for (uint256 i; i < count; ++i) {
            sessions[i] = calendar.sessionOn(poolDays[i]);
        }
    }

    /// @inheritdoc IExaminer
    function lapsedAtCommit(uint256 id) external view returns (bool) {
        return _lapsedAtCommit(id, IExams(desk).exams(id));
    }

    // Internals

    function _lapsedAtCommit(uint256 id, Exam memory exam) private view returns (bool) {
        // The calendar ended where the first late extension since the commit began, if there is one.
        uint256 nextDay = calendar.nextDay();
        for (uint256 i = _lapses.length; i > 0 && _lapses[i - 1].examCount >= id; --i) {
            nextDay = _lapses[i - 1].firstDay;
        }
        return nextDay < exam.committedAt / 1 days;
    }

    function _extend(uint256 firstDay, bytes memory codes) private {
        uint256 count = codes.length;
        require(firstDay == calendar.nextDay(), NotNextDay(firstDay, calendar.nextDay()));
        require(count > 0 && firstDay + count <= DAY_LIMIT, InvalidDayCount(count));
        calendar.codes = bytes.concat(calendar.codes, codes);
        emit CalendarExtended(firstDay, codes);
    }

    function _requireFirm() private view {
        require(msg.sender == Ownable(desk).owner(), NotFirm(msg.sender));
    }

    function _examine(uint256 id, Exam memory exam, Rules memory rules)
        private
        view
        returns (Opinion memory result)
    {
        require(!_lapsedAtCommit(id, exam), CalendarLapsed(id));
        Terms memory terms = IExams(desk).terms();
        result.sessions = _draw(exam, terms.poolDays);
        Source[] memory sources = _sources(id, rules.universe);

        Outcome[] memory outcomes = new Outcome[](SESSIONS_PER_EXAM);
        Tick[][] memory ticks = new Tick[][](SESSIONS_PER_EXAM);
        for (uint256 i; i < SESSIONS_PER_EXAM; ++i) {
            ticks[i] = TapeLib.merge(sources, result.sessions[i], ReplayLib.LEAST_ROUNDS);
            outcomes[i] = ReplayLib.replaySession(rules, ticks[i]);
        }

        result.verdict = VerdictLib.judge(outcomes, terms);
        result.tapeHash = TapeLib.tapeHash(sources, ticks);
        result.resultHash = _resultHash(exam, result);
    }

    function _draw(Exam memory exam, uint256 count)
        private
        view
        returns (Session[SESSIONS_PER_EXAM] memory sessions)
    {
        uint256[] memory poolDays = calendar.tradingDaysBefore(exam.committedAt / 1 days, count);
        uint256[SESSIONS_PER_EXAM] memory places = DrawLib.pick(exam.seed, count);
        for (uint256 i; i < SESSIONS_PER_EXAM; ++i) {
            sessions[i] = calendar.sessionOn(poolDays[places[i]]);
        }
    }

    function _sources(uint256 id, bytes32[] memory universe)
        private
        view
        returns (Source[] memory)
    {
        IFeed[] memory feeds = new IFeed[](universe.length);
        for (uint256 i; i < universe.length; ++i) {
            feeds[i] = IFeed(IListings(desk).feedOf(universe[i]));
            require(address(feeds[i]) != address(0), UnlistedSymbol(id, universe[i]));
        }
        return TapeLib.sourcesOf(universe, feeds);
    }

    /// @dev The text of `rules`, which must be the ones that the exam locked.
    function _canonical(uint256 id, Exam memory exam, Rules memory rules)
        private
        pure
        returns (bytes memory text)
    {
        text = RulesLib.canonical(rules);
        bytes32 given = keccak256(text);
        require(given == exam.rulesHash, IExams.RulesMismatch(id, exam.rulesHash, given));
    }

    function _resultHash(Exam memory exam, Opinion memory result) private pure returns (bytes32) {
        Session[SESSIONS_PER_EXAM] memory sessions = result.sessions;
        uint256[SESSIONS_PER_EXAM] memory drawn =
            [sessions[0].day, sessions[1].day, sessions[2].day];
        // A fixed array or struct is encoded as its members, a word each.
        return keccak256(
            abi.encode(
                PROTOCOL_VERSION, exam.rulesHash, exam.seed, drawn, result.tapeHash, result.verdict
            )
        );
    }
}
