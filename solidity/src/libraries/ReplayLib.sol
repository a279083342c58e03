// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Rules, When} from "../interfaces/IExaminer.sol";
import {BPS} from "./TermsLib.sol";
import {Tick} from "./TickLib.sol";
import {UNIT, UnitsLib} from "./UnitsLib.sol";
import {Outcome} from "./VerdictLib.sol";

/// @notice One session, replayed with hindsight of which round is each symbol's last.
/// @dev Nothing can overflow. A price is under 2^128, and each of five symbols can at most multiply
/// the book by ten, so no amount reaches 2^44.
library ReplayLib {
    /// @dev A tape needs an open, and a later round to trade on.
    uint256 internal constant LEAST_ROUNDS = 2;

    /// @param held The sum of the positions' values.
    struct Book {
        Rules rules;
        uint256 cash;
        uint256 held;
        Outcome outcome;
    }

    /// @param entry The price paid. It stays once the position is closed: there is one a session.
    /// @param cost Zero unless the position is open.
    struct Position {
        uint256 open;
        uint256 entry;
        uint256 cost;
        uint256 value;
    }

    /// @notice Trades the merged tapes: for each round an exit, else an entry, then the mark.
    function replaySession(Rules memory rules, Tick[] memory ticks)
        internal
        pure
        returns (Outcome memory outcome)
    {
        (outcome.high, outcome.low) = (UNIT, UNIT);
        Book memory book = Book({rules: rules, cash: UNIT, held: 0, outcome: outcome});
        Position[] memory positions = new Position[](rules.universe.length);
        for (uint256 n; n < ticks.length; ++n) {
            Tick tick = ticks[n];
            Position memory position = positions[tick.rank()];
            (uint256 price, bool isLast) = (tick.answer(), tick.isLast());

            if (position.cost > 0) {
                _revalue(book, position, price);
                if (isLast || _wantsExit(rules, position.entry, price)) _sell(book, position);
                // Only a held symbol's round can move equity: a buy swaps cash for equal value.
                _mark(book);
            } else if (position.open == 0) {
                position.open = price;
            } else if (position.entry == 0 && !isLast && _wantsEntry(rules, position.open, price)) {
                _buy(book, position, price);
            }
        }
        outcome.end = book.cash;
    }

    function _buy(Book memory book, Position memory position, uint256 price) private pure {
        uint256 cost = Math.min(book.cash, (book.cash + book.held) * book.rules.sizePct / 100);
        if (cost == 0) return;
        book.cash -= cost;
        book.held += cost;
        (position.entry, position.cost, position.value) = (price, cost, cost);
    }

    function _revalue(Book memory book, Position memory position, uint256 price) private pure {
        unchecked {
            uint256 value = position.cost * price / position.entry;
            book.held = book.held + value - position.value;
            position.value = value;
        }
    }

    function _sell(Book memory book, Position memory position) private pure {
        book.cash += position.value;
        book.held -= position.value;
        position.cost = 0;
        ++book.outcome.trades;
    }

    function _mark(Book memory book) private pure {
        (Outcome memory outcome, uint256 equity) = (book.outcome, book.cash + book.held);
        if (equity > outcome.high) outcome.high = equity;
        if (equity < outcome.low) outcome.low = equity;
        uint256 fall = UnitsLib.fall(outcome.high, equity);
        if (fall > outcome.drawdown) outcome.drawdown = fall;
    }

    function _wantsEntry(Rules memory rules, uint256 open, uint256 price)
        private
        pure
        returns (bool)
    {
        return rules.when == When.Drop
            ? _isBelow(price, open, rules.entryBps)
            : _isAbove(price, open, rules.entryBps);
    }

    function _wantsExit(Rules memory rules, uint256 entry, uint256 price)
        private
        pure
        returns (bool)
    {
        return _isAbove(price, entry, rules.takeProfitBps) || _isBelow(price, entry, rules.stopBps);
    }

    function _isAbove(uint256 price, uint256 base, uint256 bps) private pure returns (bool) {
        unchecked {
            return price * BPS >= base * (BPS + bps);
        }
    }

    function _isBelow(uint256 price, uint256 base, uint256 bps) private pure returns (bool) {
        unchecked {
            return price * BPS <= base * (BPS - bps);
        }
    }
}
