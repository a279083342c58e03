// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

import {PricedStock} from "./IGuard.sol";
import {Listing} from "./IListings.sol";

/// @notice What a forward exam asks and costs. Its stake, share, writ and guard are the Desk's own.
/// @param sessions How many trading days it may last.
/// @param targetBps The gain that passes.
/// @param floorBps The loss that fails.
/// @param delaySeconds How old an order must be before a round can fill it.
/// @param entryFeeBps The fee, as a part of the stake.
/// @param accountSeconds How long a pass's account can trade.
struct ForwardTerms {
    uint8 sessions;
    uint16 targetBps;
    uint16 floorBps;
    uint16 delaySeconds;
    uint16 entryFeeBps;
    uint32 accountSeconds;
}

/// @notice All that an entry fixes, so that nothing the firm does later can change it.
/// @param stocks The exam's symbols as they were listed, in alphabetical order.
/// @param firstDay The day after the entry, counted from 1970-01-01.
/// @param lastDay The last session that the exam can have.
/// @param codes The calendar from `firstDay` on, as far as the account could last.
struct Offer {
    Listing[] stocks;
    uint16 firstDay;
    uint16 lastDay;
    bytes codes;
}

/// @notice Asks that a symbol be a share of equity, at the first round at or past `low` or `high`.
/// @param postedAt Its block's time.
/// @param rank Its symbol's place among the exam's, which are in alphabetical order.
struct ForwardOrder {
    uint40 postedAt;
    uint8 rank;
    uint16 weightBps;
    uint96 low;
    uint96 high;
}

/// @notice How a forward exam ended. Only `Target` is a pass.
enum Ending {
    None,
    Target,
    Floor,
    Time,
    Resigned,
    Void
}

/// @notice How far a forward exam has been graded.
/// @param worth The book after the last graded session, or at the ending. It began at 100,000,000.
/// @param nextDay The day after the last graded session, or at first the day after the entry.
/// @param gradedOrders How many orders the graded sessions had.
/// @param deadline Until it ends, when it can be voided. After a pass, when that lapses.
/// @param isReserved Whether the Desk still holds a stake for it.
/// @param resultHash A hash of each graded session's day, rounds and worth.
struct Progress {
    uint64 worth;
    uint16 nextDay;
    uint16 gradedOrders;
    uint40 deadline;
    Ending ending;
    bool isReserved;
    bytes32 resultHash;
}

/// @notice What the Desk needs to open the account of a pass.
/// @param calendar The first day in two bytes, and then a code for each day.
struct Funding {
    PricedStock[] stocks;
    uint24[] fees;
    uint64 expiry;
    bytes calendar;
}

/// @notice A Desk's forward exams: orders are posted here, and fill on rounds that are yet to come.
/// @dev It serves one Desk, which names it once. Exams have the Desk's ids, statuses and events,
/// and the Desk funds and pays them. This contract holds no money. Grading takes no hints and
/// catches no revert, so whoever calls, with whatever gas, gets the one result or none. It assumes
/// of a feed what `IExaminer` does.
interface IForwardExams {
    /// @notice The firm changed how many forward exams and accounts may be open at once.
    /// @param places The new number.
    event PlacesSet(uint256 places);

    /// @notice An exam was entered. The Desk has its fee, and reserves its stake.
    /// @param id The exam's id.
    /// @param fee In USDG units.
    /// @param symbols In alphabetical order.
    /// @param lastDay The last session that it can have, counted from 1970-01-01.
    event Entered(uint256 indexed id, uint256 fee, bytes32[] symbols, uint256 lastDay);

    /// @notice An agent posted an order, which its block's time dates.
    /// @param id The exam's id.
    /// @param symbol 1 to 8 letters A-Z, padded on the right.
    /// @param weightBps The share of equity that it asks for.
    /// @param low An answer at or under this sets it off.
    /// @param high An answer at or over this sets it off.
    event Ordered(uint256 indexed id, bytes32 symbol, uint16 weightBps, uint96 low, uint96 high);

    /// @notice Grading filled an order, or sold a position at the close.
    /// @param id The exam's id.
    /// @param symbol 1 to 8 letters A-Z, padded on the right.
    /// @param roundId The round at whose answer it was filled.
    /// @param amount The cash spent, or if negative the value sold, on a book of 100,000,000.
    /// @param fee What the pool would have kept of it.
    event OrderFilled(
        uint256 indexed id, bytes32 symbol, uint256 roundId, int256 amount, uint256 fee
    );

    /// @notice One session was graded.
    /// @param id The exam's id.
    /// @param day Counted from 1970-01-01.
    /// @param worth The book at its close, or at the ending.
    event SessionGraded(uint256 indexed id, uint256 day, uint256 worth);

    /// @notice An exam ended. The Desk's `Graded` gives its score.
    /// @param id The exam's id.
    /// @param ending Why.
    event Ended(uint256 indexed id, Ending ending);

    /// @notice No one funded a pass for 30 days, so its stake and its place are free again.
    /// @param id The exam's id.
    event Lapsed(uint256 indexed id);

    /// @notice Only the Desk's firm can do this.
    error NotTheFirm(address caller);

    /// @notice Only the Desk can do this.
    error NotTheDesk(address caller);

    /// @notice Every place for a forward exam is taken, or the firm has opened none.
    error NoFreePlace();

    /// @notice The Desk's vaults take no guard, so it cannot offer a forward exam.
    error VaultsUnguarded();

    /// @notice The firm has not locked an Examiner in as the grader, so there is no calendar to fix.
    error NoLockedExaminer();

    /// @notice An exam names one to five symbols, each once and in alphabetical order.
    error InvalidSymbols();

    /// @notice The Desk does not offer this symbol.
    error SymbolNotOffered(bytes32 symbol);

    /// @notice The Examiner's calendar ends before the exam and its account could. The firm can extend it.
    error CalendarTooShort();

    /// @notice The exam and its account could last over 4,000 days, which is more than an entry can fix.
    error TooManyDays(uint256 dayCount);

    /// @notice The listings, the calendar or the day are no longer those that you checked. Check them again.
    error OfferChanged();

    /// @notice This is not a forward exam that is still being sat.
    error NotUnderWay(uint256 id);

    /// @notice Only the exam's agent can post its orders.
    error NotExamAgent(uint256 id, address caller);

    /// @notice Only the exam's payee can resign it.
    error NotExamPayee(uint256 id, address caller);

    /// @notice The exam does not name this symbol.
    error SymbolNotInExam(uint256 id, bytes32 symbol);

    /// @notice A weight is at most 10,000 basis points.
    error WeightTooHigh(uint256 weightBps);

    /// @notice The exam's last session has closed.
    error AfterLastClose(uint256 id);

    /// @notice The session has its 256 orders. The next takes orders once this one has closed.
    error SessionIsFull(uint256 id);

    /// @notice The exam's next session has not closed.
    error NothingToGrade(uint256 id);

    /// @notice Its 30 days have passed: an exam can only be voided, and a pass can only lapse.
    error DeadlinePassed(uint256 id, uint256 deadline);

    /// @notice Its 30 days have not passed.
    error DeadlineNotReached(uint256 id, uint256 deadline);

    /// @notice This is not a forward pass whose stake is still reserved.
    error NoReservedPass(uint256 id);

    /// @notice Pays the fee, and starts an exam on the trading days after today. Anyone may.
    /// @dev The caller must have let this contract spend `entryFee` of its USDG. The fee is the
    /// firm's however the exam ends. It needs a free place, a stake in the treasury, which it
    /// reserves, and the payee's minimum of the Desk's token, if one is set.
    /// @param symbols One to five that the Desk offers, in alphabetical order.
    /// @param agent The only address that can post orders, and trade the account.
    /// @param payee Who is paid the account's share of profit.
    /// @param offerHash From `offerFor`, so that the firm cannot change the offer just before this.
    /// @return id The exam's id on the Desk.
    function enter(bytes32[] calldata symbols, address agent, address payee, bytes32 offerHash)
        external
        returns (uint256 id);

    /// @notice Asks that a symbol be a share of equity. Only the agent may, 256 times a session.
    /// @dev The order belongs to the first session that has not closed, and lapses at its close.
    /// After the delay it replaces the symbol's earlier one. With `low` and `high` at 0 it is a
    /// market order, and with `low` at 0 and `high` at its largest it only cancels.
    /// @param id The exam's id.
    /// @param symbol 1 to 8 letters A-Z, padded on the right.
    /// @param weightBps From 0 to 10,000.
    /// @param low An answer at or under this sets it off.
    /// @param high An answer at or over this sets it off.
    function order(uint256 id, bytes32 symbol, uint16 weightBps, uint96 low, uint96 high) external;

    /// @notice Grades the next closed sessions, and posts the grade if the exam ends. Anyone may.
    /// @dev How the sessions are split among calls changes nothing. From 30 days after the last
    /// possible close, the exam can only be voided.
    /// @param id The exam's id.
    /// @param sessions The most to grade. At least one must have closed.
    function grade(uint256 id, uint256 sessions) external;

    /// @notice Ends an exam as a fail. Only its payee may.
    /// @dev Its score is that of the sessions graded so far, even if a later one reached the target.
    /// @param id The exam's id.
    function resign(uint256 id) external;

    /// @notice Fails an exam that is ungraded 30 days after its last possible close. Anyone may.
    /// @param id The exam's id.
    function void(uint256 id) external;

    /// @notice Frees the stake and the place of a pass that is unfunded after 30 days. Anyone may.
    /// @dev Its status stays `Passed`, and it can never be funded.
    /// @param id The exam's id.
    function lapse(uint256 id) external;

    /// @notice Sets how many forward exams and accounts may be open at once. Only the firm may.
    /// @dev Those that are open go on, whatever the number.
    /// @param newPlaces At first there are none.
    function setPlaces(uint256 newPlaces) external;

    /// @notice Ends the reserve of a pass that the Desk is funding. Only the Desk may.
    /// @param id The exam's id.
    /// @return funding The account's stocks, expiry and calendar.
    function takeReserve(uint256 id) external returns (Funding memory funding);

    /// @notice Frees the place of an account that the Desk is settling. Only the Desk may.
    function freePlace() external;

    /// @notice The Desk that it serves.
    /// @return An `IDesk`.
    function desk() external view returns (address);

    /// @notice The terms, fixed at deployment.
    /// @return What an exam asks and costs.
    function terms() external view returns (ForwardTerms memory);

    /// @notice What an entry costs.
    /// @return In USDG units, rounded up.
    function entryFee() external view returns (uint256);

    /// @notice How many forward exams and accounts may be open at once.
    /// @return 0 until the firm opens some.
    function places() external view returns (uint256);

    /// @notice How many are open: being sat, passed and reserved, or funded and not settled.
    /// @return It can be over `places`, if the firm has lowered that.
    function placesTaken() external view returns (uint256);

    /// @notice The Desk's USDG that is set aside as the stakes of exams and passes.
    /// @return In USDG units.
    function totalReserved() external view returns (uint256);

    /// @notice What an entry on some symbols would fix today.
    /// @param symbols One to five that the Desk offers, in alphabetical order.
    /// @return offer The listings and the calendar.
    /// @return offerHash What `enter` takes.
    function offerFor(bytes32[] calldata symbols)
        external
        view
        returns (Offer memory offer, bytes32 offerHash);

    /// @notice What an exam's entry fixed.
    /// @param id The exam's id.
    /// @return offer It has no stocks unless this is a forward exam.
    function offerOf(uint256 id) external view returns (Offer memory offer);

    /// @notice How far an exam has been graded.
    /// @param id The exam's id.
    /// @return All zeros unless this is a forward exam.
    function progressOf(uint256 id) external view returns (Progress memory);

    /// @notice Some of an exam's orders, oldest first.
    /// @param id The exam's id.
    /// @param first How many to skip.
    /// @param count The most to return.
    /// @return orders Fewer than `count` only at the end.
    function ordersOf(uint256 id, uint256 first, uint256 count)
        external
        view
        returns (ForwardOrder[] memory orders);
}
