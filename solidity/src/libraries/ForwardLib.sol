// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Ending, ForwardOrder, ForwardTerms} from "../interfaces/IForwardExams.sol";
import {BPS} from "./TermsLib.sol";
import {Tick} from "./TickLib.sol";
import {UNIT} from "./UnitsLib.sol";
import {FEE_UNIT} from "./WritLib.sol";

/// @notice The book of a forward exam, for one session: orders in, fills out.
/// @dev Nothing can overflow. A price is under 2^128 and moves at most tenfold in a session, and
/// the exam ends before the book has grown eightfold.
library ForwardLib {
    using SafeCast for uint256;

    /// @param amount The cash spent, or if negative the value sold.
    struct Fill {
        Tick tick;
        int256 amount;
        uint256 fee;
    }

    /// @param cost Zero unless the symbol is held.
    /// @param net What selling it would leave.
    /// @param standing The place of its standing order among the session's, from 1; or 0.
    struct Position {
        uint256 tier;
        Tick latest;
        uint256 cost;
        uint256 entry;
        uint256 value;
        uint256 net;
        uint256 standing;
    }

    /// @param fills It has room for more than `fillCount`.
    struct Book {
        ForwardTerms terms;
        uint256 cash;
        uint256 equity;
        uint256 worth;
        Ending ending;
        Position[] positions;
        uint256 fillCount;
        Fill[] fills;
    }

    /// @notice Fills a session's orders on its merged tapes, and sells all unless the exam ends.
    /// @param tiers Each symbol's fee tier, in order of rank.
    /// @param orders In the order in which they were posted.
    function playSession(
        ForwardTerms memory terms,
        uint256 cash,
        uint256[] memory tiers,
        ForwardOrder[] memory orders,
        Tick[] memory ticks
    ) internal pure returns (Book memory book) {
        (book.terms, book.cash, book.equity, book.worth) = (terms, cash, cash, cash);
        book.positions = new Position[](tiers.length);
        book.fills = new Fill[](orders.length + tiers.length);
        for (uint256 i; i < tiers.length; ++i) {
            book.positions[i].tier = tiers[i];
        }

        uint256 ripe = 0;
        for (uint256 n; n < ticks.length; ++n) {
            // Any symbol's round can ripen an order, since the order's own next round is no earlier.
            uint256 time = ticks[n].updatedAt();
            while (ripe < orders.length && orders[ripe].postedAt + terms.delaySeconds <= time) {
                book.positions[orders[ripe].rank].standing = ripe + 1;
                ++ripe;
            }
            _step(book, orders, ticks[n]);
            if (book.ending != Ending.None) return book;
        }

        for (uint256 i; i < tiers.length; ++i) {
            Position memory position = book.positions[i];
            if (position.cost > 0) _sell(book, position, position.value);
        }
    }

    function _step(Book memory book, ForwardOrder[] memory orders, Tick tick) private pure {
        (Position memory position, uint256 price) = (book.positions[tick.rank()], tick.answer());
        position.latest = tick;
        if (position.cost > 0) _revalue(book, position, position.cost * price / position.entry);
        if (book.ending != Ending.None || position.standing == 0) return;

        ForwardOrder memory order = orders[position.standing - 1];
        if (price > order.low && price < order.high) return;
        position.standing = 0;
        uint256 wanted = book.equity * order.weightBps / BPS;
        if (wanted < position.value) {
            _sell(book, position, position.value - wanted);
        } else if (wanted > position.value && book.cash > 0) {
            _buy(book, position, Math.min(book.cash, wanted - position.value));
        }
    }

    function _buy(Book memory book, Position memory position, uint256 amount) private pure {
        uint256 fee = _fee(position, amount);
        book.cash -= amount;
        book.equity -= amount;
        book.worth -= amount;
        _fill(book, position, position.value + amount - fee, amount.toInt256(), fee);
    }

    function _sell(Book memory book, Position memory position, uint256 amount) private pure {
        uint256 fee = _fee(position, amount);
        book.cash += amount - fee;
        book.equity += amount - fee;
        book.worth += amount - fee;
        _fill(book, position, position.value - amount, -amount.toInt256(), fee);
    }

    function _fill(
        Book memory book,
        Position memory position,
        uint256 value,
        int256 amount,
        uint256 fee
    ) private pure {
        (position.cost, position.entry) = (value, position.latest.answer());
        _revalue(book, position, value);
        book.fills[book.fillCount++] = Fill({tick: position.latest, amount: amount, fee: fee});
    }

    function _revalue(Book memory book, Position memory position, uint256 value) private pure {
        uint256 net = value - _fee(position, value);
        book.equity = book.equity + value - position.value;
        book.worth = book.worth + net - position.net;
        (position.value, position.net) = (value, net);

        uint256 scaled = book.worth * BPS;
        if (scaled >= UNIT * (BPS + book.terms.targetBps)) book.ending = Ending.Target;
        else if (scaled <= UNIT * (BPS - book.terms.floorBps)) book.ending = Ending.Floor;
    }

    function _fee(Position memory position, uint256 amount) private pure returns (uint256) {
        return Math.ceilDiv(amount * position.tier, FEE_UNIT);
    }
}
