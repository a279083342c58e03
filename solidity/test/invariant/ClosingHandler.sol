// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {IDesk} from "../../src/interfaces/IDesk.sol";
import {Status} from "../../src/interfaces/IExams.sol";
import {IWritVault} from "../../src/interfaces/IWritVault.sol";
import {TradeHandler} from "./TradeHandler.sol";

/// @notice How accounts are stopped, sold, settled and emptied.
abstract contract ClosingHandler is TradeHandler {
    uint256 private constant DUST = STAKE / 1000;

    /// @dev Mostly by someone who needs the account to be under its floor.
    function stop(uint256 seed) external seeded(seed) {
        uint256 id = pickExam(Status.Funded);
        Record storage record = records[id];
        address caller = [firm, record.payee, agent, stranger][roll(4)];
        bool plainly = caller == agent || oneIn(8);
        bool byRight = plainly && (caller == firm || caller == record.payee);
        bool open = record.status == Status.Funded && !record.quashed;
        bool under = equityOf(record) < TIGHT_FLOOR;
        bool priced =
            (sharesOf(record, 0) == 0 || isPriced(0)) && (sharesOf(record, 1) == 0 || isPriced(1));
        if (open && !byRight && under) {
            ++sights[priced ? Sight.StoppedUnderTheFloor : Sight.SparedForWantOfAPrice];
        }

        bytes memory data =
            plainly ? abi.encodeCall(desk.quash, id) : abi.encodeCall(desk.quashUnderFloor, id);
        if (!attempt(caller, data, open && (byRight || (under && priced)))) return;
        record.quashed = true;
        record.endsAt = Math.min(record.endsAt, vm.getBlockTimestamp());
    }

    /// @dev One closing sale, before settlement or after it.
    function sellOff(uint256 seed) external seeded(seed) {
        (uint256 id, uint256 which) = _pickHolding(oneIn(2) ? Status.Funded : Status.Settled);
        Record storage record = records[id];
        uint256 shares = held[address(stocks[which])][record.vault];
        uint256 amount = [shares, shares / 2, shares / 3, shares + 1][roll(4)];
        bool settled = record.recoverableAt != 0;
        bool open = settled ? canMove(address(usdg), record.vault, address(desk)) : _isDue(record);
        uint256 proceeds = open ? _proceedsOf(record, which, amount) : 0;
        if (open && proceeds == 0 && amount == shares && shares > 0) ++sights[Sight.SaleRefused];

        if (proceeds > 0 && settled) {
            uint256 balance = record.balance + proceeds;
            vm.expectEmit(address(desk));
            emit IDesk.Resettled(id, record.payee, balance, shareOf(balance));
        }
        bytes memory data = abi.encodeCall(desk.close, (id, address(stocks[which]), amount));
        if (!attempt(stranger, data, proceeds > 0)) return;

        record.promised += leastAtTheFeed(which, amount);
        if (!settled) record.soldFor += proceeds;
        _bookSale(record, which, amount, proceeds);
        if (amount < shares) ++sights[Sight.SoldInPart];
        if (settled && _bookSplit(record, proceeds, false) > 0) ++sights[Sight.ShareRoseLater];
    }

    function settle(uint256 seed) external seeded(seed) {
        uint256 id = pickExam(Status.Funded);
        if (_isDue(records[id]) && oneIn(3)) waitUntil(graceEndOf(records[id]));
        trySettle(id, !oneIn(4));

        // Debts are too rare for `manage` to meet one by chance.
        if (totalDebt() > 0) {
            attempt(firm, abi.encodeCall(desk.sweep, (address(usdg), firm, freeCash() + 1)), false);
        }
    }

    function collect(uint256 seed) external seeded(seed) {
        if (oneIn(3)) return tryClaim(payees[roll(3)]);

        (uint256 id, uint256 which) = _pickHolding(Status.Settled);
        Record storage record = records[id];
        if (oneIn(4)) waitUntil(record.recoverableAt);
        address token = oneIn(4) ? address(usdg) : address(stocks[which]);
        uint256 amount = held[token][record.vault];
        bool kept = token != address(usdg) && record.allowed[which] && record.recoverableAt != 0;
        bool early = kept && vm.getBlockTimestamp() < record.recoverableAt;
        bool movable = record.status == Status.Settled && amount > 0
            && canMove(token, record.vault, address(desk));
        if (movable && kept) {
            ++sights[early ? Sight.RecoveryTooEarly : Sight.RecoveredAfterTheDelay];
        }

        if (!attempt(stranger, abi.encodeCall(desk.recover, (id, token)), movable && !early)) {
            return;
        }
        book(token, record.vault, address(desk), amount);
        ++sights[Sight.Recovered];
    }

    // Steps that the wind-up shares

    function trySettle(uint256 id, bool pay) internal {
        Record storage record = records[id];
        bool late = vm.getBlockTimestamp() >= graceEndOf(record);
        uint256[2] memory proceeds;
        bool should = _isDue(record);
        if (should && !late) (proceeds, should) = _planSales(record);
        uint256 balance = held[address(usdg)][record.vault] + proceeds[0] + proceeds[1];
        should = should && (balance == 0 || canMove(address(usdg), record.vault, address(desk)));

        bytes memory data =
            pay ? abi.encodeCall(desk.settle, id) : abi.encodeCall(desk.settleToClaim, id);
        if (!attempt(pay ? stranger : firm, data, should)) return;

        record.status = Status.Settled;
        record.promised += held[address(usdg)][record.vault] - record.soldFor;
        if (late) {
            ++sights[Sight.SettledAfterTheGrace];
        } else {
            record.promised += _leastForItsStock(record);
            _bookSales(record, proceeds);
        }
        if (late || sharesOf(record, 0) + sharesOf(record, 1) > 0) {
            record.recoverableAt = vm.getBlockTimestamp() + 30 days;
        }
        _bookSplit(record, balance, pay);
    }

    function tryClaim(address who) internal {
        bool should = debt[who] > 0 && canMove(address(usdg), address(desk), who);
        bool ok = oneIn(2)
            ? attempt(who, abi.encodeCall(desk.claim, ()), should)
            : attempt(stranger, abi.encodeCall(desk.claimFor, who), should);
        if (ok) bookClaim(who);
    }

    // What should happen

    function _isDue(Record storage record) private view returns (bool) {
        return record.status == Status.Funded && vm.getBlockTimestamp() >= record.endsAt;
    }

    /// @dev What a closing sale would bring, or 0 if it should fail.
    function _proceedsOf(Record storage record, uint256 which, uint256 amount)
        private
        returns (uint256)
    {
        address token = address(stocks[which]);
        bool free = canMove(token, record.vault, address(0))
            && canMove(address(usdg), address(0), record.vault);
        if (!free || amount == 0 || amount > sharesOf(record, which)) return 0;
        (, uint256 least,,) = IWritVault(record.vault).quoteTwap(token, address(usdg), amount);
        least = Math.max(least, leastAtTheFeed(which, amount));
        uint256 proceeds = quote(which, false, amount);
        return least > 0 && proceeds >= least ? proceeds : 0;
    }

    function _planSales(Record storage record)
        private
        returns (uint256[2] memory proceeds, bool onlyDustIsLeft)
    {
        uint256 left;
        for (uint256 i; i < stocks.length; ++i) {
            uint256 shares = sharesOf(record, i);
            proceeds[i] = _proceedsOf(record, i, shares);
            if (shares > 0 && proceeds[i] == 0) {
                left += priceOf(i) > 0 ? valueOf(i, shares) : DUST + 1;
            }
        }
        onlyDustIsLeft = left <= DUST;
        if (!onlyDustIsLeft) ++sights[Sight.WaitedForStock];
    }

    /// @dev All of it at the feeds, less the band and the fee, and less any dust that stays behind.
    function _leastForItsStock(Record storage record) private view returns (uint256 least) {
        uint256 left;
        for (uint256 i; i < stocks.length; ++i) {
            least += leastAtTheFeed(i, sharesOf(record, i));
            left += leastAtTheFeed(i, stocks[i].balanceOf(record.vault));
        }
        return Math.saturatingSub(least, Math.min(left, DUST));
    }

    // The books

    function _bookSales(Record storage record, uint256[2] memory proceeds) private {
        for (uint256 i; i < stocks.length; ++i) {
            uint256 shares = sharesOf(record, i);
            if (shares > 0) ++sights[proceeds[i] > 0 ? Sight.SoldAtSettlement : Sight.DustLeft];
            if (proceeds[i] > 0) _bookSale(record, i, shares, proceeds[i]);
        }
    }

    function _bookSale(Record storage record, uint256 which, uint256 amount, uint256 proceeds)
        private
    {
        held[address(stocks[which])][record.vault] -= amount;
        held[address(usdg)][record.vault] += proceeds;
        cashIn += proceeds;
    }

    function _bookSplit(Record storage record, uint256 amount, bool pay)
        private
        returns (uint256 earned)
    {
        book(address(usdg), record.vault, address(desk), amount);
        earned = shareOf(record.balance + amount) - shareOf(record.balance);
        record.balance += amount;
        if (earned == 0) return 0;

        if (pay && !usdg.isFrozen(record.payee)) {
            book(address(usdg), address(desk), record.payee, earned);
            ++sights[Sight.PayeePaid];
        } else {
            debt[record.payee] += earned;
            if (pay) ++sights[Sight.FrozenPayeeOwed];
        }
    }

    /// @dev Usually an ended account in this status and a stock that its vault holds.
    function _pickHolding(Status status) private returns (uint256 id, uint256 which) {
        for (uint256 tries; tries < 6; ++tries) {
            (id, which) = (pickExam(status), roll(2));
            bool ended = vm.getBlockTimestamp() >= records[id].endsAt;
            if (ended && held[address(stocks[which])][records[id].vault] > 0) break;
        }
    }
}
