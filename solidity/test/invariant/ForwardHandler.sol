// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Status} from "../../src/interfaces/IExams.sol";
import {Ending} from "../../src/interfaces/IForwardExams.sol";
import {Code} from "../../src/interfaces/IWritVault.sol";
import {HostileFirm} from "./HostileFirm.sol";

/// @notice Candidates, keepers and the market, beside a hostile firm.
abstract contract ForwardHandler is HostileFirm {
    /// @dev What a run has to meet, besides every ending, to have tested much.
    enum Met {
        PlacesFull,
        Lapsed,
        FundedFromAnEmptyTreasury,
        Bought,
        RefusedOutsideTheWindow,
        SoldAtNight,
        SparedByDay,
        FirmCouldNotQuash,
        PaidOut,
        PayoutOwed,
        Settled
    }

    mapping(Met => bool) internal met;
    /// @dev What the payee has been paid or is owed.
    uint256 internal earned;
    // Calls that did not go as the books say.
    uint256 internal wrongEntries;
    uint256 internal wrongSittings;
    uint256 internal wrongAccounts;
    uint256 internal wrongHours;

    uint256[2] private prices = [PRICE, PRICE];

    modifier onceEntered() {
        if (sat.length > 0) _;
    }

    function actions() internal pure override returns (bytes4[] memory all) {
        bytes4[28] memory weighted = [
            this.firmSweeps.selector,
            this.firmSweeps.selector,
            this.firmStakesAFriend.selector,
            this.firmRelists.selector,
            this.firmGates.selector,
            this.firmEditsTheCalendar.selector,
            this.firmEditsTheCalendar.selector,
            this.firmChangesThePlaces.selector,
            this.firmHandsItsRoleOn.selector,
            this.firmOversteps.selector,
            this.firmQuashes.selector,
            this.candidateEnters.selector,
            this.candidateEnters.selector,
            this.agentOrders.selector,
            this.marketMoves.selector,
            this.marketMoves.selector,
            this.marketMoves.selector,
            this.timePasses.selector,
            this.anyoneGrades.selector,
            this.anyoneGrades.selector,
            this.anyoneEnds.selector,
            this.anyoneFunds.selector,
            this.agentBuys.selector,
            this.agentBuys.selector,
            this.anyoneSells.selector,
            this.payeeTakesAPayout.selector,
            this.payeeGivesUp.selector,
            this.anyoneSettles.selector
        ];
        all = new bytes4[](weighted.length);
        for (uint256 i; i < all.length; ++i) {
            all[i] = weighted[i];
        }
    }

    // The market

    function marketMoves(uint256 seed) external seeded(seed) {
        vm.warp((today() + 1) * 1 days + 14 hours + roll(1 hours));
        for (uint256 i; i < sat.length; ++i) {
            if (sat[i].status == Status.Drawn && oneIn(2)) _order(sat[i]);
        }
        skip(58 + roll(60));
        for (uint256 s; s < 2; ++s) {
            _publish(s, PRICE);
        }
        uint256[5] memory moves = [uint256(220e8), 230e8, 203e8, 199e8, 185e8];
        for (uint256 n = 1 + roll(3); n > 0; --n) {
            if (sat.length > 0 && oneIn(4)) _order(pick(Status.Drawn));
            skip(oneIn(2) ? roll(2 minutes) : roll(2 hours));
            _publish(roll(2), moves[roll(moves.length)]);
        }
    }

    function timePasses(uint256 seed) external seeded(seed) {
        skip(oneIn(8) ? 36 days : roll(8 hours));
    }

    // The exam

    function candidateEnters(uint256 seed) external seeded(seed) {
        reopen();
        bool should = openCount() < forward.places();
        met[Met.PlacesFull] = met[Met.PlacesFull] || !should;
        usdg.mint(sender, ENTRY_FEE);
        bytes memory data =
            abi.encodeCall(forward.enter, (both(), agent, payee, offerHashOf(both())));
        bool ok = callAs(sender, address(forward), data);
        if (ok != should) ++wrongEntries;
        if (!ok) return;
        deskCash += ENTRY_FEE;
        noteEntry(desk.examCount());
        _order(sat[sat.length - 1]);
    }

    function agentOrders(uint256 seed) external seeded(seed) onceEntered {
        _order(pick(Status.Drawn));
    }

    function anyoneGrades(uint256 seed) external seeded(seed) onceEntered {
        if (oneIn(2)) skip(6 hours);
        for (uint256 i; i < sat.length; ++i) {
            if (sat[i].status == Status.Drawn || oneIn(16)) tryGrade(sat[i], 1 + roll(3));
        }
    }

    function anyoneEnds(uint256 seed) external seeded(seed) onceEntered {
        tryEnd(pick(Status.Drawn));
        tryEnd(pick(Status.Passed));
    }

    function payeeGivesUp(uint256 seed) external seeded(seed) onceEntered {
        Sat storage exam = pick(oneIn(2) ? Status.Drawn : Status.Funded);
        if (!oneIn(3)) return;
        if (exam.status == Status.Drawn) {
            vm.prank(payee);
            forward.resign(exam.id);
            noteEnding(exam, Ending.Resigned);
        } else if (exam.status == Status.Funded && !exam.quashed) {
            vm.prank(payee);
            desk.quash(exam.id);
            exam.quashed = true;
        }
    }

    // The account

    function anyoneFunds(uint256 seed) external seeded(seed) onceEntered {
        // The firm sees it coming.
        if (oneIn(2)) trySweep(desk.treasury());
        tryFund(pick(Status.Passed));
    }

    function agentBuys(uint256 seed) external seeded(seed) onceEntered {
        Sat storage exam = pick(Status.Funded);
        if (exam.status != Status.Funded || usdg.balanceOf(exam.vault) < STAKE / 2) return;
        if (oneIn(2)) vm.warp(openOf(today() + 1) + roll(7 hours));
        _publish(0, PRICE);
        if (hasEnded(exam)) return;
        (uint8 code,) = tryTrade(exam.vault, address(usdg), exam.tokens[0], STAKE / 4);
        if (code != (isInWindow(exam) ? Code.FILED : Code.OFF_HOURS)) ++wrongHours;
        met[code == Code.FILED ? Met.Bought : Met.RefusedOutsideTheWindow] = true;
        if (oneIn(2)) _sell(exam);
    }

    function anyoneSells(uint256 seed) external seeded(seed) onceEntered {
        if (oneIn(2)) skip(6 hours);
        _sell(pick(Status.Funded));
    }

    function firmQuashes(uint256 seed) external seeded(seed) onceEntered {
        Sat storage exam = pick(Status.Funded);
        if (exam.status != Status.Funded || exam.quashed) return;
        uint256 stocks = IERC20(exam.tokens[0]).balanceOf(exam.vault) * prices[0] / 1e20;
        exam.quashed = asFirm(address(desk), abi.encodeCall(desk.quash, (exam.id)));
        if (exam.quashed != usdg.balanceOf(exam.vault) + stocks < FLOOR) ++wrongAccounts;
        if (!exam.quashed) met[Met.FirmCouldNotQuash] = true;
    }

    function payeeTakesAPayout(uint256 seed) external seeded(seed) onceEntered {
        Sat storage exam = pick(Status.Funded);
        if (exam.status != Status.Funded) return;
        usdg.mint(exam.vault, roll(STAKE));
        uint256 balance = usdg.balanceOf(exam.vault);
        bool frozen = oneIn(3);
        usdg.setFrozen(payee, frozen);
        bool ok = callAs(payee, address(desk), abi.encodeCall(desk.payOut, (exam.id)));
        usdg.setFrozen(payee, false);
        if (ok != balance > STAKE) ++wrongAccounts;
        if (!ok) return;
        _split(balance, balance - STAKE, !frozen);
        met[frozen ? Met.PayoutOwed : Met.PaidOut] = true;
    }

    function anyoneSettles(uint256 seed) external seeded(seed) onceEntered {
        trySettle(pick(Status.Funded));
    }

    // Each step, which must go as the books say

    function tryGrade(Sat storage exam, uint256 most) internal {
        bool ok = callAs(stranger, address(forward), abi.encodeCall(forward.grade, (exam.id, most)));
        if (ok != (!_isOverdue(exam) && noteGrading(exam, most))) ++wrongSittings;
    }

    /// @dev The firm voids an exam, or has a pass lapse.
    function tryEnd(Sat storage exam) internal {
        bool should = exam.isReserved && _isOverdue(exam);
        if (exam.status == Status.Drawn) {
            bool ok = asFirm(address(forward), abi.encodeCall(forward.void, (exam.id)));
            if (ok != should) ++wrongSittings;
            if (ok) noteEnding(exam, Ending.Void);
        } else {
            bool ok = asFirm(address(forward), abi.encodeCall(forward.lapse, (exam.id)));
            if (ok != should) ++wrongAccounts;
            if (ok) (exam.isReserved, met[Met.Lapsed]) = (false, true);
        }
    }

    function tryFund(Sat storage exam) internal {
        bool should = exam.status == Status.Passed && exam.isReserved && !_isOverdue(exam);
        bool ok = callAs(stranger, address(desk), abi.encodeCall(desk.fund, (exam.id)));
        if (ok != should) ++wrongAccounts;
        if (!ok) return;
        (exam.status, exam.isReserved) = (Status.Funded, false);
        exam.vault = desk.accounts(exam.id).vault;
        exam.expiry = vm.getBlockTimestamp() + ACCOUNT_DAYS * 1 days;
        deskCash -= STAKE;
        if (usdg.balanceOf(exam.vault) != STAKE) ++wrongAccounts;
        if (desk.treasury() == 0) met[Met.FundedFromAnEmptyTreasury] = true;
    }

    function trySettle(Sat storage exam) internal {
        if (exam.status != Status.Funded) return;
        _publish(0, PRICE);
        bool ok = asFirm(address(desk), abi.encodeCall(desk.settle, (exam.id)));
        if (ok != hasEnded(exam)) ++wrongAccounts;
        if (!ok) return;
        (exam.status, met[Met.Settled]) = (Status.Settled, true);
        _split(desk.accounts(exam.id).balance, desk.accounts(exam.id).balance, true);
    }

    function openCount() internal view returns (uint256 count) {
        for (uint256 i; i < sat.length; ++i) {
            if (sat[i].isReserved || sat[i].status == Status.Funded) ++count;
        }
    }

    function _order(Sat storage exam) private {
        (uint256 s, uint16 weight) = (roll(2), oneIn(3) ? SafeCast.toUint16(roll(10_000)) : 10_000);
        bytes memory data = abi.encodeCall(forward.order, (exam.id, both()[s], weight, 0, 0));
        bool ok = callAs(agent, address(forward), data);
        (, uint256 close) = hoursOf(exam, exam.lastDay);
        uint256 time = vm.getBlockTimestamp();
        if (ok != (exam.status == Status.Drawn && time < close)) ++wrongSittings;
        if (ok) exam.orders.push(Posted({time: time, symbol: s, weightBps: weight}));
    }

    /// @dev The firm tries to have an account's stock sold.
    function _sell(Sat storage exam) private {
        if (exam.status != Status.Funded) return;
        uint256 shares = IERC20(exam.tokens[0]).balanceOf(exam.vault);
        if (shares == 0) return;
        _publish(0, PRICE);
        bool ok =
            asFirm(address(desk), abi.encodeCall(desk.close, (exam.id, exam.tokens[0], shares)));
        if (ok != (hasEnded(exam) || !isInWindow(exam))) ++wrongHours;
        if (!hasEnded(exam)) met[ok ? Met.SoldAtNight : Met.SparedByDay] = true;
    }

    /// @dev No two rounds share a second. The pools stay at `PRICE`.
    function _publish(uint256 s, uint256 price) private {
        skip(1);
        prices[s] = price;
        feeds[both()[s]].publish(answerOf(price));
        published[today()].push(Published({time: vm.getBlockTimestamp(), symbol: s, price: price}));
    }

    function _split(uint256 balance, uint256 withdrawn, bool paid) private {
        uint256 share = balance > STAKE ? (balance - STAKE) * 4 / 5 : 0;
        earned += share;
        deskCash += paid ? withdrawn - share : withdrawn;
    }

    function _isOverdue(Sat storage exam) private view returns (bool) {
        return vm.getBlockTimestamp() >= exam.deadline;
    }
}
