// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Status} from "../src/interfaces/IExams.sol";
import {Ending} from "../src/interfaces/IForwardExams.sol";
import {AnyCall, Call, Standing} from "./support/AnyCall.sol";

/// @notice No call makes an illegal move of status, or touches what is owed or reserved.
/// @dev One proof holds both claims, since nearly all of its time goes on following the calls.
contract CallProofs is AnyCall {
    /// @dev The one claim that a twin makes false.
    enum Lie {
        None,
        NoStatusMoves,
        OneUnitIsSpare,
        NoDebtFalls,
        NoReserveIsFreed
    }

    struct Creditor {
        uint256 owed;
        uint256 wallet;
    }

    function proveAnyCall(Call memory call) public {
        _anyCall(call, Lie.None);
    }

    function refuteAnyCallNeverCommits(Call memory call) public {
        _anyCall(aim(call, false, desk.commit.selector, 1), Lie.NoStatusMoves);
    }

    function refuteAnyCallNeverDraws(Call memory call) public {
        _anyCall(aim(call, false, desk.draw.selector, COMMITTED), Lie.NoStatusMoves);
    }

    function refuteAnyCallNeverGrades(Call memory call) public {
        call.caller = grader;
        _anyCall(aim(call, false, desk.grade.selector, DRAWN), Lie.NoStatusMoves);
    }

    function refuteAnyCallNeverFunds(Call memory call) public {
        _anyCall(aim(call, false, desk.fund.selector, PASSED), Lie.NoStatusMoves);
    }

    function refuteAnyCallNeverSettles(Call memory call) public {
        _anyCall(aim(call, false, desk.settle.selector, FORWARD_FUNDED), Lie.NoStatusMoves);
    }

    function refuteAnyCallNeverEnters(Call memory call) public {
        (, bytes32 offerHash) = forward.offerFor(symbols());
        (call.caller, call.words[3]) = (address(this), uint256(offerHash));
        _anyCall(aim(call, true, forward.enter.selector, 0), Lie.NoStatusMoves);
    }

    function refuteAnyCallNeverPasses(Call memory call) public {
        _anyCall(aim(call, true, forward.grade.selector, WINNING), Lie.NoStatusMoves);
    }

    function refuteAnyCallLeavesAUnitToSweep(Call memory call) public {
        _anyCall(aim(call, false, desk.sweep.selector, uint160(address(usdg))), Lie.OneUnitIsSpare);
    }

    function refuteAnyCallNeverClaims(Call memory call) public {
        _anyCall(aim(call, false, desk.claimFor.selector, uint160(CREDITOR)), Lie.NoDebtFalls);
    }

    function refuteAnyCallNeverLapses(Call memory call) public {
        _anyCall(aim(call, true, forward.lapse.selector, FORWARD_PASSED), Lie.NoReserveIsFreed);
    }

    function _anyCall(Call memory call, Lie lie) private {
        prepare(call);
        uint256 reserved = forward.totalReserved();
        (Creditor memory payee, Creditor memory other) = (_creditor(PAYEE), _creditor(CREDITOR));

        make(call);

        for (uint256 id; id < staged.length; ++id) {
            uint256 word = wordOf(id);
            if (word == staged[id]) continue;
            // Only the next id can start an exam.
            assert(id > 0 && id <= NEXT);
            (Standing memory before, Standing memory present) =
                (standingOf(staged[id]), standingOf(word));
            bool isForward = id == NEXT ? call.toForward : id <= IDLE;
            _checkStatus(before, present, isForward, lie);
            if (isForward) _checkEntry(before, present, lie);
            if (present.isReserved) reserved += STAKE;
            if (before.isReserved) reserved -= STAKE;
        }

        uint256 owed = _checkDebt(PAYEE, payee, lie) + _checkDebt(CREDITOR, other, lie);
        assert(desk.totalOwed() == owed && forward.totalReserved() == reserved);
        uint256 spare = lie == Lie.OneUnitIsSpare && call.free > 0 ? 1 : 0;
        assert(usdg.balanceOf(address(desk)) >= owed + reserved + spare);
    }

    function _checkStatus(Standing memory from, Standing memory to, bool isForward, Lie lie)
        private
        pure
    {
        if (to.status == from.status) return;
        assert(lie != Lie.NoStatusMoves);
        if (from.status == Status.None) {
            assert(to.status == (isForward ? Status.Drawn : Status.Committed));
        } else if (from.status == Status.Committed) {
            assert(to.status == Status.Drawn);
        } else if (from.status == Status.Drawn) {
            assert(to.status == Status.Passed || to.status == Status.Failed);
        } else if (from.status == Status.Passed) {
            // A forward pass that has lapsed is never funded.
            assert(to.status == Status.Funded && from.isReserved == isForward);
        } else {
            assert(from.status == Status.Funded && to.status == Status.Settled);
        }
    }

    /// @dev An ending is final and decides the status. A stake is reserved from the entry until the
    /// exam fails, is funded or is overdue.
    function _checkEntry(Standing memory from, Standing memory to, Lie lie) private view {
        assert(from.ending == Ending.None || to.ending == from.ending);
        assert(to.deadline == from.deadline || to.status != from.status);
        if (to.ending == Ending.None) {
            assert(to.status == (to.isReserved ? Status.Drawn : Status.None));
        } else if (to.ending == Ending.Target) {
            assert(to.isReserved ? to.status == Status.Passed : to.status >= Status.Passed);
        } else {
            assert(to.status == Status.Failed && !to.isReserved);
        }

        if (to.isReserved == from.isReserved) return;
        assert(lie != Lie.NoReserveIsFreed);
        if (to.isReserved) assert(from.status == Status.None);
        else if (to.status == Status.Passed) assert(block.timestamp >= from.deadline);
        else assert(to.status == Status.Failed || to.status == Status.Funded);
    }

    /// @dev A debt falls only by being paid in full to its creditor.
    function _checkDebt(address who, Creditor memory before, Lie lie)
        private
        view
        returns (uint256)
    {
        Creditor memory present = _creditor(who);
        if (present.owed < before.owed) {
            assert(lie != Lie.NoDebtFalls);
            assert(present.owed == 0 && present.wallet == before.wallet + before.owed);
        }
        return present.owed;
    }

    function _creditor(address who) private view returns (Creditor memory) {
        return Creditor({owed: desk.owed(who), wallet: usdg.balanceOf(who)});
    }
}
