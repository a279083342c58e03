// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

// `make proofs` and `make lint` write this copy of the library, in which nothing is private.
import {Ending, ForwardLib, ForwardOrder} from "../../build/proofs/ForwardLib.sol";
import {BPS} from "../src/libraries/TermsLib.sol";
import {Tick} from "../src/libraries/TickLib.sol";
import {FEE_UNIT} from "../src/libraries/WritLib.sol";
import {Test} from "../test/support/Test.sol";

/// @notice A book, as one symbol's position and the sum of all the others.
/// @param price The symbol's answer in its latest round.
/// @param otherNet What selling the other positions would leave.
/// @param otherFees What that would cost.
struct Given {
    uint16 targetBps;
    uint16 floorBps;
    uint24 tier;
    uint64 cash;
    uint64 cost;
    uint128 entry;
    uint64 value;
    uint128 price;
    uint64 otherNet;
    uint64 otherFees;
}

/// @notice Each step of a forward book takes a valid book to a valid one, and does not revert.
/// @dev Its figures are unsigned and checked, so one that went below zero would revert.
contract BookProofs is Test {
    /// @dev The one claim that a twin makes false.
    enum Lie {
        None,
        CashNeverFalls,
        CashNeverRises,
        NeverEnds
    }

    function proveRound(Given memory given, bool stands, ForwardOrder memory order) public pure {
        _round(given, stands, order, Lie.None);
    }

    function refuteRoundNeverBuys(uint16 weightBps) public pure {
        _round(_halfInvested(100e8), true, _orderFor(weightBps), Lie.CashNeverFalls);
    }

    function refuteRoundNeverSells(uint16 weightBps) public pure {
        _round(_halfInvested(100e8), true, _orderFor(weightBps), Lie.CashNeverRises);
    }

    function refuteRoundNeverEnds(uint128 price) public pure {
        _round(_halfInvested(price), false, _orderFor(0), Lie.NeverEnds);
    }

    function proveClosingSale(Given memory given) public pure {
        _closingSale(given, Lie.None);
    }

    function refuteClosingSaleBringsNothing(Given memory given) public pure {
        _closingSale(given, Lie.CashNeverRises);
    }

    function _round(Given memory given, bool stands, ForwardOrder memory order, Lie lie)
        private
        pure
    {
        // `order` takes no greater weight.
        vm.assume(order.weightBps <= BPS);
        ForwardOrder[] memory orders = new ForwardOrder[](1);
        orders[0] = order;
        ForwardLib.Book memory book = _bookOf(given);
        book.positions[0].standing = stands ? 1 : 0;

        ForwardLib._step(book, orders, _tickAt(given.price));

        _checkValid(given, book, lie);
    }

    function _closingSale(Given memory given, Lie lie) private pure {
        ForwardLib.Book memory book = _bookOf(given);
        ForwardLib.Position memory position = book.positions[0];
        position.latest = _tickAt(given.price);
        uint256 worth = book.worth;

        ForwardLib._sell(book, position, position.value);

        assert(position.value == 0 && book.worth == worth);
        _checkValid(given, book, lie);
    }

    /// @dev Any valid book. A session's first, which is all cash, is one.
    function _bookOf(Given memory given) private pure returns (ForwardLib.Book memory book) {
        // A tape with an answer of zero is no data.
        vm.assume(given.price > 0);
        vm.assume(given.floorBps < BPS);
        vm.assume(given.tier < FEE_UNIT);
        vm.assume(given.cost == 0 ? given.value == 0 : given.entry > 0);
        (book.terms.targetBps, book.terms.floorBps) = (given.targetBps, given.floorBps);
        book.positions = new ForwardLib.Position[](1);
        book.fills = new ForwardLib.Fill[](1);

        ForwardLib.Position memory position = book.positions[0];
        (position.tier, position.cost, position.entry) = (given.tier, given.cost, given.entry);
        (position.value, position.net) = (given.value, _netOf(position, given.value));
        book.cash = given.cash;
        book.equity = book.cash + position.value + given.otherNet + given.otherFees;
        book.worth = book.cash + position.net + given.otherNet;
    }

    /// @dev All that `_bookOf` assumes, so that the next step can start from this book.
    function _checkValid(Given memory given, ForwardLib.Book memory book, Lie lie) private pure {
        ForwardLib.Position memory position = book.positions[0];
        assert(book.equity == book.cash + position.value + given.otherNet + given.otherFees);
        assert(book.worth == book.cash + position.net + given.otherNet);
        assert(position.net == _netOf(position, position.value));
        assert(position.cost == 0 ? position.value == 0 : position.entry > 0);
        if (book.ending == Ending.None) {
            assert(book.cash < 1 << 64 && position.value < 1 << 64 && position.cost < 1 << 64);
        }

        if (lie == Lie.CashNeverFalls) assert(book.cash >= given.cash);
        if (lie == Lie.CashNeverRises) assert(book.cash <= given.cash);
        if (lie == Lie.NeverEnds) assert(book.ending == Ending.None);
    }

    /// @dev A twin needs only one case, and finds it sooner in one book.
    function _halfInvested(uint128 price) private pure returns (Given memory given) {
        (given.targetBps, given.floorBps, given.tier) = (800, 200, 500);
        (given.cash, given.cost, given.value) = (50e6, 50e6, 50e6);
        (given.entry, given.price) = (100e8, price);
    }

    function _orderFor(uint16 weightBps) private pure returns (ForwardOrder memory order) {
        order.weightBps = weightBps;
    }

    function _netOf(ForwardLib.Position memory position, uint256 value)
        private
        pure
        returns (uint256)
    {
        return value - ForwardLib._fee(position, value);
    }

    /// @dev The book reads only a tick's rank, which is 0 here, and its answer.
    function _tickAt(uint256 price) private pure returns (Tick) {
        return Tick.wrap(price << 1);
    }
}
