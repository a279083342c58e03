// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Bytes} from "@openzeppelin/contracts/utils/Bytes.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {IDesk} from "./interfaces/IDesk.sol";
import {IExaminer, Session} from "./interfaces/IExaminer.sol";
import {IExams} from "./interfaces/IExams.sol";
import {IFeed} from "./interfaces/IFeed.sol";
import {ForwardTerms, IForwardExams, Offer, Progress} from "./interfaces/IForwardExams.sol";
import {IListings, Listing} from "./interfaces/IListings.sol";
import {ITreasury} from "./interfaces/ITreasury.sol";
import {CalendarLib, TRADING} from "./libraries/CalendarLib.sol";
import {ForwardTermsLib} from "./libraries/ForwardTermsLib.sol";
import {PackedOrder} from "./libraries/OrderLib.sol";
import {Probe} from "./libraries/Probe.sol";
import {BPS} from "./libraries/TermsLib.sol";
import {UNIT} from "./libraries/UnitsLib.sol";

/// @notice Entering a forward exam: its terms, its place, its reserve, and all that it fixes.
abstract contract ForwardEntries is IForwardExams {
    using SafeCast for uint256;
    using SafeERC20 for IERC20;

    /// @dev One slot, which is all that an order changes beside its own.
    /// @param agent Zero once the exam has ended.
    /// @param closesAt The close of the session that the last order went to.
    struct Sitting {
        address agent;
        uint32 closesAt;
        uint16 orderCount;
        uint16 sessionOrders;
        uint16 firstDay;
        uint16 lastDay;
    }

    /// @param reached The id of a round before the next session, from which to look for that.
    struct Stock {
        address token;
        uint24 fee;
        bytes8 symbol;
        IFeed feed;
        uint80 reached;
    }

    /// @param places Each symbol's rank, plus 1.
    /// @param codes The calendar, 32 days to a word, with a new word every `STRIDE` days.
    struct Entry {
        Sitting sitting;
        Progress progress;
        Stock[] stocks;
        mapping(bytes32 symbol => uint256) places;
        uint256 dayCount;
        mapping(uint256 word => bytes32) codes;
        mapping(uint256 number => PackedOrder) orders;
    }

    uint256 private constant MAX_SYMBOLS = 5;
    /// @dev An account's calendar goes into its guard's code, so too long a one could not be funded.
    uint256 private constant MAX_DAYS = 4000;
    /// @dev The calendar's words overlap by a long weekend, so that one read finds the next session.
    uint256 private constant STRIDE = 28;
    /// @dev How long an exam waits for its grade, and then a pass for its funding.
    uint256 internal constant PATIENCE = 30 days;

    // forge-lint: disable-next-line(screaming-snake-case-immutable)
    address public immutable desk;

    uint256 public places;
    uint256 public placesTaken;
    uint256 public totalReserved;

    ForwardTerms private _terms;
    mapping(uint256 id => Entry) internal _entries;

    constructor(address examDesk, ForwardTerms memory examTerms) {
        require(ForwardTermsLib.isValid(examTerms), IExams.InvalidTerms());
        require(examDesk.code.length > 0, IListings.NotAContract(examDesk));
        (desk, _terms) = (examDesk, examTerms);
    }

    // Entering

    /// @inheritdoc IForwardExams
    // The Desk gives the id and calls nothing. USDG is called last.
    // slither-disable-next-line reentrancy-benign,reentrancy-events
    function enter(bytes32[] calldata symbols, address agent, address payee, bytes32 offerHash)
        external
        returns (uint256 id)
    {
        require(placesTaken < places, NoFreePlace());
        (Offer memory offer, bytes32 present) = offerFor(symbols);
        require(offerHash == present, OfferChanged());
        (uint256 free, uint256 stake) = (IDesk(desk).treasury(), _stake());
        require(free >= stake, ITreasury.TreasuryTooLow(free, stake));
        ++placesTaken;
        totalReserved += stake;

        id = IDesk(desk).admit(msg.sender, agent, payee);
        _fix(_entries[id], offer, agent);

        uint256 fee = entryFee();
        emit Entered(id, fee, symbols, offer.lastDay);
        IERC20(IDesk(desk).usdg()).safeTransferFrom(msg.sender, desk, fee);
    }

    // The firm

    /// @inheritdoc IForwardExams
    function setPlaces(uint256 newPlaces) external {
        require(msg.sender == Ownable(desk).owner(), NotTheFirm(msg.sender));
        places = newPlaces;
        emit PlacesSet(newPlaces);
    }

    // Views

    /// @inheritdoc IForwardExams
    function terms() public view returns (ForwardTerms memory) {
        return _terms;
    }

    /// @inheritdoc IForwardExams
    function entryFee() public view returns (uint256) {
        return Math.ceilDiv(_stake() * terms().entryFeeBps, BPS);
    }

    /// @inheritdoc IForwardExams
    function offerFor(bytes32[] calldata symbols)
        public
        view
        returns (Offer memory offer, bytes32 offerHash)
    {
        require(IDesk(desk).guardsTrades(), VaultsUnguarded());
        _offerDays(offer);
        offer.stocks = _offerStocks(symbols);
        offerHash = keccak256(abi.encode(offer));
    }

    /// @inheritdoc IForwardExams
    function offerOf(uint256 id) public view returns (Offer memory offer) {
        Entry storage entry = _entries[id];
        (offer.firstDay, offer.lastDay) = (entry.sitting.firstDay, entry.sitting.lastDay);
        offer.stocks = new Listing[](entry.stocks.length);
        for (uint256 i; i < offer.stocks.length; ++i) {
            (Stock storage stock, Listing memory listing) = (entry.stocks[i], offer.stocks[i]);
            (listing.symbol, listing.feed) = (stock.symbol, address(stock.feed));
            (listing.token, listing.fee, listing.allowed) = (stock.token, stock.fee, true);
        }
        for (uint256 n; n < entry.dayCount; n += STRIDE) {
            offer.codes = bytes.concat(Bytes.slice(offer.codes, 0, n), entry.codes[n / STRIDE]);
        }
        offer.codes = Bytes.slice(offer.codes, 0, entry.dayCount);
    }

    // Internals

    /// @dev The exam's first session on or after a day, which must not be after its last.
    function _sessionFrom(Entry storage entry, uint256 day) internal view returns (Session memory) {
        (uint256 found, uint8 code) = _dayClosingAfter(entry, day * 1 days);
        return CalendarLib.sessionOf(found, code);
    }

    /// @dev The exam's first trading day that closes after a time, or else a day past its last.
    /// A session's first order pays for this, so it is unchecked. It only counts days.
    function _dayClosingAfter(Entry storage entry, uint256 time)
        internal
        view
        returns (uint256 day, uint8 code)
    {
        (uint256 firstDay, uint256 lastDay) = (entry.sitting.firstDay, entry.sitting.lastDay);
        uint256 ahead = 0;
        unchecked {
            day = time / 1 days;
            for (day = day < firstDay ? firstDay : day; day <= lastDay; ++day) {
                if (ahead == 0) {
                    uint256 place = day - firstDay;
                    ahead = uint256(entry.codes[place / STRIDE]) << (8 * (place % STRIDE));
                }
                // forge-lint: disable-next-line(unsafe-typecast)
                code = uint8(ahead >> 248);
                if (code & TRADING != 0 && CalendarLib.closeOf(day, code) > time) break;
                ahead <<= 8;
            }
        }
    }

    function _releaseStake(Progress storage progress) internal {
        progress.isReserved = false;
        totalReserved -= _stake();
    }

    function _fix(Entry storage entry, Offer memory offer, address agent) private {
        Sitting storage sitting = entry.sitting;
        (sitting.agent, sitting.firstDay, sitting.lastDay) = (agent, offer.firstDay, offer.lastDay);

        for (uint256 i; i < offer.stocks.length; ++i) {
            (Listing memory listing, Stock storage stock) = (offer.stocks[i], entry.stocks.push());
            (stock.token, stock.fee, stock.feed) = (listing.token, listing.fee, IFeed(listing.feed));
            // A symbol has at most eight letters.
            // forge-lint: disable-next-line(unsafe-typecast)
            stock.symbol = bytes8(listing.symbol);
            (stock.reached,,,,) = stock.feed.latestRoundData();
            entry.places[listing.symbol] = i + 1;
        }

        entry.dayCount = offer.codes.length;
        for (uint256 n; n < offer.codes.length; n += STRIDE) {
            entry.codes[n / STRIDE] = bytes32(Bytes.slice(offer.codes, n, n + 32));
        }

        Progress storage progress = entry.progress;
        (progress.worth, progress.nextDay, progress.isReserved) =
        (UNIT.toUint64(), offer.firstDay, true);
        progress.deadline = (_sessionFrom(entry, offer.lastDay).close + PATIENCE).toUint40();
    }

    /// @dev The days run on for as long as an account could, if it were graded and funded late.
    function _offerDays(Offer memory offer) private view {
        address grader = IDesk(desk).grader();
        (, uint256 itsDesk) = Probe.ask(grader, IExaminer.desk.selector);
        require(IDesk(desk).graderLocked() && itsDesk == uint160(desk), NoLockedExaminer());
        (uint256 tableStart, bytes memory table) = IExaminer(grader).calendar();

        (ForwardTerms memory asked, uint256 firstDay) = (terms(), block.timestamp / 1 days + 1);
        require(firstDay >= tableStart, CalendarLib.OutsideCalendar(firstDay));
        (uint256 start, uint256 length) = (firstDay - tableStart, 0);
        for (uint256 left = asked.sessions; left > 0; ++length) {
            require(start + length < table.length, CalendarTooShort());
            if (uint8(table[start + length]) & TRADING != 0) --left;
        }
        (offer.firstDay, offer.lastDay) = (firstDay.toUint16(), (firstDay + length - 1).toUint16());

        length += Math.ceilDiv(2 * PATIENCE + asked.accountSeconds, 1 days);
        require(length <= MAX_DAYS, TooManyDays(length));
        require(start + length <= table.length, CalendarTooShort());
        offer.codes = Bytes.slice(table, start, start + length);
    }

    function _offerStocks(bytes32[] calldata symbols)
        private
        view
        returns (Listing[] memory stocks)
    {
        require(symbols.length > 0 && symbols.length <= MAX_SYMBOLS, InvalidSymbols());
        Listing[] memory listed = IDesk(desk).listings();
        stocks = new Listing[](symbols.length);
        for (uint256 i; i < symbols.length; ++i) {
            require(i == 0 || symbols[i - 1] < symbols[i], InvalidSymbols());
            for (uint256 j; j < listed.length; ++j) {
                if (listed[j].symbol == symbols[i]) stocks[i] = listed[j];
            }
            require(stocks[i].allowed, SymbolNotOffered(symbols[i]));
        }
    }

    /// @dev Asked each time and not kept, so that this contract's code alone shows it to be right.
    function _stake() private view returns (uint256) {
        return IDesk(desk).terms().stake;
    }
}
