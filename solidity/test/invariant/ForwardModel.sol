// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Bytes} from "@openzeppelin/contracts/utils/Bytes.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Status} from "../../src/interfaces/IExams.sol";
import {Ending, ForwardTerms} from "../../src/interfaces/IForwardExams.sol";
import {Listing} from "../../src/interfaces/IListings.sol";
import {ForwardTest} from "../forward/ForwardTest.sol";

/// @notice The handler's own books of forward exams, which are told nothing of what the firm does.
/// @dev Every exam names both symbols, and every order is a market order. A symbol is 0 or 1.
abstract contract ForwardModel is ForwardTest {
    struct Posted {
        uint256 time;
        uint256 symbol;
        uint256 weightBps;
    }

    struct Published {
        uint256 time;
        uint256 symbol;
        uint256 price;
    }

    /// @param fixedHash Of the stocks and the days, as they were at the entry.
    /// @param day The first that is not graded.
    struct Sat {
        uint256 id;
        Status status;
        Ending ending;
        bool isReserved;
        bytes32 fixedHash;
        address[2] tokens;
        uint24[2] tiers;
        uint256 firstDay;
        uint256 lastDay;
        bytes codes;
        Posted[] orders;
        uint256 day;
        uint256 worth;
        uint256 deadline;
        address vault;
        uint256 expiry;
        bool quashed;
    }

    struct Purse {
        uint256 cash;
        uint256[2] cost;
        uint256[2] entry;
        uint256[2] value;
        uint256[2] seen;
    }

    uint256 internal constant SESSIONS = 3;
    uint256 internal constant ACCOUNT_DAYS = 10;

    Sat[] internal sat;
    mapping(uint256 day => Published[]) internal published;

    function forwardTerms() internal pure override returns (ForwardTerms memory terms) {
        terms = super.forwardTerms();
        (terms.sessions, terms.accountSeconds) = (3, 10 days);
    }

    function today() internal view returns (uint256) {
        return vm.getBlockTimestamp() / 1 days;
    }

    /// @dev Notes an entry from the Desk and its Examiner, without asking the forward exams.
    function noteEntry(uint256 id) internal {
        Sat storage exam = sat.push();
        (exam.id, exam.status, exam.isReserved, exam.worth) = (id, Status.Drawn, true, 100e6);
        exam.day = exam.firstDay = today() + 1;
        (uint256 start, bytes memory table) = examiner.calendar();
        uint256 day = today();
        for (uint256 count; count < SESSIONS;) {
            count += uint8(table[++day - start]) & 1;
        }
        exam.lastDay = day;
        exam.codes = Bytes.slice(table, exam.firstDay - start, day + 61 + ACCOUNT_DAYS - start);
        (, uint256 close) = hoursOf(exam, day);
        exam.deadline = close + 30 days;

        Listing[] memory stocks = desk.listings();
        (exam.tokens, exam.tiers) =
        ([stocks[0].token, stocks[1].token], [stocks[0].fee, stocks[1].fee]);
        exam.fixedHash = keccak256(abi.encode(stocks, exam.firstDay, day, exam.codes));
    }

    function noteEnding(Sat storage exam, Ending ending) internal {
        (exam.ending, exam.isReserved) = (ending, ending == Ending.Target);
        exam.status = exam.isReserved ? Status.Passed : Status.Failed;
        exam.deadline = vm.getBlockTimestamp() + 30 days;
    }

    /// @return any Whether a session had closed.
    function noteGrading(Sat storage exam, uint256 most) internal returns (bool any) {
        for (; most > 0 && exam.ending == Ending.None; ++exam.day) {
            (uint256 open, uint256 close) = hoursOf(exam, exam.day);
            if (close == 0) continue;
            if (close > vm.getBlockTimestamp()) break;
            (any, most) = (true, most - 1);
            Ending ending = _play(exam, open, close);
            if (ending == Ending.None && exam.day == exam.lastDay) ending = Ending.Time;
            if (ending != Ending.None) noteEnding(exam, ending);
        }
    }

    /// @dev Zeros on a day that does not trade.
    function hoursOf(Sat storage exam, uint256 day) internal view returns (uint256, uint256) {
        uint256 place = day - exam.firstDay;
        uint8 code = place < exam.codes.length ? uint8(exam.codes[place]) : 0;
        if (code & 1 == 0) return (0, 0);
        uint256 open = openOf(day) + (code & 4 == 0 ? 0 : 1 hours);
        return (open, open + (code & 2 == 0 ? 6.5 hours : 3.5 hours));
    }

    function isInWindow(Sat storage exam) internal view returns (bool) {
        (uint256 open, uint256 close) = hoursOf(exam, today());
        return vm.getBlockTimestamp() >= open && vm.getBlockTimestamp() + 5 minutes < close;
    }

    function hasEnded(Sat storage exam) internal view returns (bool) {
        return exam.quashed || vm.getBlockTimestamp() >= exam.expiry;
    }

    function _play(Sat storage exam, uint256 open, uint256 close) private returns (Ending) {
        Purse memory purse;
        purse.cash = exam.worth;
        Published[] storage rounds = published[exam.day];
        for (uint256 n; n < rounds.length; ++n) {
            Published memory round = rounds[n];
            if (round.time < open || round.time >= close) continue;
            uint256 s = round.symbol;
            if (purse.cost[s] > 0) purse.value[s] = purse.cost[s] * round.price / purse.entry[s];
            if (_mark(exam, purse) == Ending.None) _trade(exam, purse, round);
            if (_mark(exam, purse) != Ending.None) return _mark(exam, purse);
        }
        return Ending.None;
    }

    function _trade(Sat storage exam, Purse memory purse, Published memory round) private view {
        (uint256 s, uint256 since, uint256 last) = (round.symbol, _closeBefore(exam), 0);
        for (uint256 n = purse.seen[s]; n < exam.orders.length; ++n) {
            Posted storage each = exam.orders[n];
            if (each.symbol == s && each.time >= since && each.time + 60 <= round.time) {
                last = n + 1;
            }
        }
        if (last == 0) return;
        purse.seen[s] = last;

        uint256 equity = purse.cash + purse.value[0] + purse.value[1];
        uint256 wanted = equity * exam.orders[last - 1].weightBps / 10_000;
        wanted = Math.min(wanted, purse.value[s] + purse.cash);
        if (wanted == purse.value[s]) return;
        if (wanted > purse.value[s]) {
            purse.cash -= wanted - purse.value[s];
            purse.value[s] += _net(wanted - purse.value[s], exam.tiers[s]);
        } else {
            purse.cash += _net(purse.value[s] - wanted, exam.tiers[s]);
            purse.value[s] = wanted;
        }
        (purse.cost[s], purse.entry[s]) = (purse.value[s], round.price);
    }

    function _mark(Sat storage exam, Purse memory purse) private returns (Ending) {
        exam.worth =
            purse.cash + _net(purse.value[0], exam.tiers[0]) + _net(purse.value[1], exam.tiers[1]);
        if (exam.worth >= 108e6) return Ending.Target;
        return exam.worth <= 98e6 ? Ending.Floor : Ending.None;
    }

    function _closeBefore(Sat storage exam) private view returns (uint256 close) {
        for (uint256 day = exam.day - 1; day >= exam.firstDay && close == 0; --day) {
            (, close) = hoursOf(exam, day);
        }
    }

    function _net(uint256 amount, uint256 tier) private pure returns (uint256) {
        return amount * (1e6 - tier) / 1e6;
    }
}
