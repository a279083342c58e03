// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {ForwardEntries} from "./ForwardEntries.sol";
import {IDesk} from "./interfaces/IDesk.sol";
import {Session} from "./interfaces/IExaminer.sol";
import {
    Ending,
    ForwardOrder,
    ForwardTerms,
    Funding,
    IForwardExams,
    Offer,
    Progress
} from "./interfaces/IForwardExams.sol";
import {PricedStock} from "./interfaces/IGuard.sol";
import {CalendarLib} from "./libraries/CalendarLib.sol";
import {ForwardLib} from "./libraries/ForwardLib.sol";
import {OrderLib} from "./libraries/OrderLib.sol";
import {Source, TapeLib} from "./libraries/TapeLib.sol";
import {BPS} from "./libraries/TermsLib.sol";
import {Tick} from "./libraries/TickLib.sol";
import {UNIT, UnitsLib} from "./libraries/UnitsLib.sol";

/// @notice A Desk's forward exams: orders are posted here, and fill on rounds that are yet to come.
/// @dev `ForwardEntries` starts an exam. This file takes its orders, grades it and ends it.
contract ForwardExams is ForwardEntries {
    using SafeCast for uint256;

    /// @dev What stays the same for every session that one call grades.
    struct Grading {
        uint256 id;
        ForwardTerms terms;
        Source[] sources;
        uint256[] tiers;
    }

    uint256 private constant MAX_ORDERS_PER_SESSION = 256;

    constructor(address examDesk, ForwardTerms memory examTerms)
        ForwardEntries(examDesk, examTerms)
    {}

    // Sitting

    /// @inheritdoc IForwardExams
    function order(uint256 id, bytes32 symbol, uint16 weightBps, uint96 low, uint96 high) external {
        Entry storage entry = _underWay(id);
        Sitting storage sitting = entry.sitting;
        require(msg.sender == sitting.agent, NotExamAgent(id, msg.sender));
        uint256 place = entry.places[symbol];
        require(place > 0, SymbolNotInExam(id, symbol));
        require(weightBps <= BPS, WeightTooHigh(weightBps));

        (uint32 closesAt, uint16 number, uint16 sessionOrders) =
            (sitting.closesAt, sitting.orderCount, sitting.sessionOrders);
        if (block.timestamp >= closesAt) {
            (closesAt, sessionOrders) = (_nextClose(id, entry).toUint32(), 0);
        }
        require(sessionOrders < MAX_ORDERS_PER_SESSION, SessionIsFull(id));

        // 255 sessions of 256 orders fit in 16 bits.
        unchecked {
            (sitting.closesAt, sitting.orderCount, sitting.sessionOrders) =
            (closesAt, number + 1, sessionOrders + 1);
            entry.orders[number] = OrderLib.pack(block.timestamp, place - 1, weightBps, low, high);
        }
        emit Ordered(id, symbol, weightBps, low, high);
    }

    /// @inheritdoc IForwardExams
    function grade(uint256 id, uint256 sessions) external {
        Entry storage entry = _underWay(id);
        Progress storage progress = entry.progress;
        _requireInTime(id, progress);
        Session memory session = _sessionFrom(entry, progress.nextDay);
        require(sessions > 0 && session.close <= block.timestamp, NothingToGrade(id));

        Grading memory grading = _prepare(id, entry);
        Ending ending = Ending.None;
        do {
            ending = _gradeSession(grading, entry, session);
            if (ending == Ending.None && session.day == entry.sitting.lastDay) {
                ending = Ending.Time;
            }
            if (ending != Ending.None) break;
            session = _sessionFrom(entry, session.day + 1);
        } while (--sessions > 0 && session.close <= block.timestamp);
        if (ending != Ending.None) return _end(id, entry, ending);

        for (uint256 i; i < grading.sources.length; ++i) {
            entry.stocks[i].reached = TapeLib.furthest(grading.sources[i]).toUint80();
        }
    }

    /// @inheritdoc IForwardExams
    function resign(uint256 id) external {
        Entry storage entry = _underWay(id);
        require(msg.sender == IDesk(desk).exams(id).payee, NotExamPayee(id, msg.sender));
        _end(id, entry, Ending.Resigned);
    }

    /// @inheritdoc IForwardExams
    function void(uint256 id) external {
        Entry storage entry = _underWay(id);
        _requireOverdue(id, entry.progress);
        _end(id, entry, Ending.Void);
    }

    // A pass

    /// @inheritdoc IForwardExams
    function lapse(uint256 id) external {
        Progress storage progress = _reservedPass(id);
        _requireOverdue(id, progress);
        --placesTaken;
        _releaseStake(progress);
        emit Lapsed(id);
    }

    /// @inheritdoc IForwardExams
    function takeReserve(uint256 id) external returns (Funding memory funding) {
        _requireDesk();
        Progress storage progress = _reservedPass(id);
        _requireInTime(id, progress);
        _releaseStake(progress);

        Offer memory offer = offerOf(id);
        uint256 count = offer.stocks.length;
        (funding.stocks, funding.fees) = (new PricedStock[](count), new uint24[](count));
        for (uint256 i; i < count; ++i) {
            (funding.stocks[i].token, funding.stocks[i].feed, funding.fees[i]) =
            (offer.stocks[i].token, offer.stocks[i].feed, offer.stocks[i].fee);
        }
        funding.expiry = (block.timestamp + terms().accountSeconds).toUint64();
        funding.calendar = abi.encodePacked(offer.firstDay, offer.codes);
    }

    /// @inheritdoc IForwardExams
    function freePlace() external {
        _requireDesk();
        --placesTaken;
    }

    // Views

    /// @inheritdoc IForwardExams
    function progressOf(uint256 id) external view returns (Progress memory) {
        return _entries[id].progress;
    }

    /// @inheritdoc IForwardExams
    function ordersOf(uint256 id, uint256 first, uint256 count)
        public
        view
        returns (ForwardOrder[] memory orders)
    {
        Entry storage entry = _entries[id];
        count = Math.min(count, Math.saturatingSub(entry.sitting.orderCount, first));
        orders = new ForwardOrder[](count);
        for (uint256 i; i < count; ++i) {
            orders[i] = entry.orders[first + i].unpack();
        }
    }

    // Internals

    function _gradeSession(Grading memory grading, Entry storage entry, Session memory session)
        private
        returns (Ending)
    {
        Tick[][] memory ticks = new Tick[][](1);
        ticks[0] = TapeLib.merge(grading.sources, session, 1);
        Progress storage progress = entry.progress;
        ForwardOrder[] memory orders = _takeOrders(grading.id, entry, session.close);
        ForwardLib.Book memory book =
            ForwardLib.playSession(grading.terms, progress.worth, grading.tiers, orders, ticks[0]);

        (progress.worth, progress.nextDay) = (book.worth.toUint64(), (session.day + 1).toUint16());
        bytes32 tapeHash = TapeLib.tapeHash(grading.sources, ticks);
        progress.resultHash =
            keccak256(abi.encode(progress.resultHash, session.day, tapeHash, book.worth));

        for (uint256 i; i < book.fillCount; ++i) {
            ForwardLib.Fill memory fill = book.fills[i];
            bytes32 symbol = grading.sources[fill.tick.rank()].symbol;
            emit OrderFilled(grading.id, symbol, fill.tick.id(), fill.amount, fill.fee);
        }
        emit SessionGraded(grading.id, session.day, book.worth);
        return book.ending;
    }

    /// @dev The orders that no graded session had, and that were posted before a close.
    function _takeOrders(uint256 id, Entry storage entry, uint256 close)
        private
        returns (ForwardOrder[] memory)
    {
        (uint16 first, uint16 count) = (entry.progress.gradedOrders, entry.sitting.orderCount);
        uint16 end = first;
        while (end < count && entry.orders[end].postedAt() < close) ++end;
        entry.progress.gradedOrders = end;
        return ordersOf(id, first, end - first);
    }

    function _end(uint256 id, Entry storage entry, Ending ending) private {
        Progress storage progress = entry.progress;
        (entry.sitting.agent, progress.ending) = (address(0), ending);
        bool passed = ending == Ending.Target;
        if (passed) {
            progress.deadline = (block.timestamp + PATIENCE).toUint40();
        } else {
            --placesTaken;
            _releaseStake(progress);
        }

        emit Ended(id, ending);
        IDesk(desk).grade(id, UnitsLib.change(UNIT, progress.worth), passed, progress.resultHash);
    }

    function _prepare(uint256 id, Entry storage entry)
        private
        view
        returns (Grading memory grading)
    {
        uint256 count = entry.stocks.length;
        (grading.id, grading.terms, grading.tiers) = (id, terms(), new uint256[](count));
        grading.sources = new Source[](count);
        for (uint256 i; i < count; ++i) {
            Stock storage stock = entry.stocks[i];
            grading.tiers[i] = stock.fee;
            grading.sources[i] = TapeLib.sourceOf(stock.symbol, i, stock.feed, stock.reached);
        }
    }

    /// @dev The close of the exam's first session that has not closed.
    function _nextClose(uint256 id, Entry storage entry) private view returns (uint256) {
        (uint256 day, uint8 code) = _dayClosingAfter(entry, block.timestamp);
        require(day <= entry.sitting.lastDay, AfterLastClose(id));
        return CalendarLib.closeOf(day, code);
    }

    function _underWay(uint256 id) private view returns (Entry storage entry) {
        entry = _entries[id];
        require(entry.sitting.agent != address(0), NotUnderWay(id));
    }

    function _reservedPass(uint256 id) private view returns (Progress storage progress) {
        progress = _entries[id].progress;
        require(progress.ending == Ending.Target && progress.isReserved, NoReservedPass(id));
    }

    function _requireInTime(uint256 id, Progress storage progress) private view {
        require(block.timestamp < progress.deadline, DeadlinePassed(id, progress.deadline));
    }

    function _requireOverdue(uint256 id, Progress storage progress) private view {
        require(block.timestamp >= progress.deadline, DeadlineNotReached(id, progress.deadline));
    }

    function _requireDesk() private view {
        require(msg.sender == desk, NotTheDesk(msg.sender));
    }
}
