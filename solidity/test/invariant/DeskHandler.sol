// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Status} from "../../src/interfaces/IExams.sol";
import {IWritVault} from "../../src/interfaces/IWritVault.sol";
import {ARB_SYS} from "../../src/libraries/BlockClock.sol";
import {Code} from "../../src/libraries/WritLib.sol";
import {Trick, Turncoat} from "../support/Turncoat.sol";
import {DeskModel} from "./DeskModel.sol";

/// @notice Everything that the firm, agents, payees, issuers and the market can do to a Desk.
/// @dev Each call to the Desk is made whether or not it should work, and must go as the books say.
abstract contract DeskHandler is DeskModel {
    /// @dev What a run has to meet, besides every status and code, to have tested much.
    enum Sight {
        PayeePaid,
        FrozenPayeeOwed,
        DebtClaimed,
        StockLeftBehind,
        Recovered,
        SeatsFull,
        TreasuryShort,
        ReenteredTheDesk,
        ReenteredASwap
    }

    struct Order {
        uint256 which;
        bool buying;
        address tokenIn;
        address tokenOut;
        uint256 amount;
        uint256 minOut;
        uint24 fee;
    }

    mapping(Sight => uint256) internal sights;
    mapping(uint256 code => uint256) internal codesSeen;

    uint256 private _dice;
    bool private _insideDesk;

    /// @dev The fuzzer favours special numbers, so its choice only seeds the action's own dice.
    modifier seeded(uint256 seed) {
        _dice = uint256(keccak256(abi.encode(_dice, seed)));
        _;
    }

    /// @dev An action is listed as often as it should be picked.
    function actions() internal pure returns (bytes4[20] memory) {
        return [
            this.sit.selector,
            this.sit.selector,
            this.sit.selector,
            this.stake.selector,
            this.stake.selector,
            this.trade.selector,
            this.trade.selector,
            this.trade.selector,
            this.trade.selector,
            this.trade.selector,
            this.close.selector,
            this.close.selector,
            this.collect.selector,
            this.manage.selector,
            this.donate.selector,
            this.donate.selector,
            this.interfere.selector,
            this.shiftPrice.selector,
            this.wait.selector,
            this.wait.selector
        ];
    }

    // Actions

    function sit(uint256 seed) external seeded(seed) {
        Status latest = records[examCount].status;
        if (_oneIn(8)) _commit();
        else if (latest == Status.Committed) _draw(_pickExam(Status.Committed));
        else if (latest == Status.Drawn) _grade(_pickExam(Status.Drawn));
        else _commit();
    }

    function stake(uint256 seed) external seeded(seed) {
        uint256 id = _pickExam(Status.Passed);
        Record storage record = records[id];
        bool passed = record.status == Status.Passed;
        bool seated = seatsTaken() < SEATS;
        bool covered = freeCash() >= STAKE;
        if (passed && !seated) ++sights[Sight.SeatsFull];
        if (passed && !covered) ++sights[Sight.TreasuryShort];

        bool should = passed && seated && covered && (offered[0] || offered[1])
            && canMove(address(usdg), address(desk), address(0));
        if (!_call(firm, abi.encodeCall(desk.fund, id), should)) return;

        record.status = Status.Funded;
        record.vault = desk.accounts(id).vault;
        record.expiry = vm.getBlockTimestamp() + TERM;
        record.allowed = offered;
        fundedIds.push(id);
        book(address(usdg), address(desk), record.vault, STAKE);
    }

    function trade(uint256 seed) external seeded(seed) {
        Record storage record = records[_pickExam(Status.Funded)];
        if (!isTradingTime(record)) record = records[_pickExam(Status.Funded)];
        if (record.vault == address(0)) return;
        Order memory order = _order(record.vault);
        if (order.amount == 0) return;

        uint256[9] memory before = _balances(record.vault);
        vm.prank(agent);
        try IWritVault(record.vault)
            .execute(
                order.tokenIn, order.tokenOut, order.amount, order.minOut, order.fee, ""
            ) returns (
            uint8 code, uint256
        ) {
            ++codesSeen[code];
            if (code == Code.FILED) _bookFill(record, order, before);
            else if (_digest(before) != _digest(_balances(record.vault))) ++refusalsThatMovedTokens;
        } catch {
            bool free = canMove(order.tokenIn, record.vault, address(0))
                && canMove(order.tokenOut, address(0), record.vault);
            vm.assertTrue(!free, "a trade reverted with no token in its way");
        }
    }

    function close(uint256 seed) external seeded(seed) {
        uint256 id = _pickExam(Status.Funded);
        if (_oneIn(16)) tryQuash(id);
        else trySettle(id, !_oneIn(4));

        // Debts are too rare for `manage` to meet one by chance.
        if (totalDebt() > 0) {
            _call(firm, abi.encodeCall(desk.sweep, (address(usdg), firm, freeCash() + 1)), false);
        }
    }

    function collect(uint256 seed) external seeded(seed) {
        if (_oneIn(2)) return tryClaim(payees[_roll(3)]);

        uint256 id = _pickExam(Status.Settled);
        (address token, address vault) = (tokens()[_roll(3)], records[id].vault);
        uint256 amount = held[token][vault];
        bool should = records[id].status == Status.Settled && amount > 0
            && canMove(token, vault, address(desk));
        if (!_call(stranger, abi.encodeCall(desk.recover, (id, token)), should)) return;
        book(token, vault, address(desk), amount);
        ++sights[Sight.Recovered];
    }

    function manage(uint256 seed) external seeded(seed) {
        if (_oneIn(3)) return offer(_roll(2), !_oneIn(4));

        address token = _oneIn(2) ? address(usdg) : address(stocks[_roll(2)]);
        uint256 free = token == address(usdg) ? freeCash() : held[token][address(desk)];
        uint256 amount = [free + 1, free, free / 4][_roll(3)];
        bool should = amount <= free && canMove(token, address(desk), firm);
        if (_call(firm, abi.encodeCall(desk.sweep, (token, firm, amount)), should)) {
            book(token, address(desk), firm, amount);
        }
    }

    function donate(uint256 seed) external seeded(seed) {
        address to = records[_pickExam(_oneIn(4) ? Status.Settled : Status.Funded)].vault;
        if (to == address(0) || _oneIn(4)) give(address(usdg), address(desk), _roll(2 * STAKE));
        else if (_oneIn(2)) give(address(usdg), to, _roll(STAKE));
        else give(address(stocks[_roll(2)]), to, _oneIn(4) ? 1 : _roll(0.005e18));
    }

    /// @dev Sets every switch anew, so that no obstacle lasts for long.
    function interfere(uint256 seed) external seeded(seed) {
        thaw();
        usdg.setPaused(_oneIn(12));
        usdg.setFrozen(address(desk), _oneIn(16));
        for (uint256 i; i < payees.length; ++i) {
            usdg.setFrozen(payees[i], _oneIn(2));
        }
        address vault = records[_pickExam(Status.Funded)].vault;
        if (vault != address(0)) usdg.setFrozen(vault, _oneIn(8));

        for (uint256 i; i < stocks.length; ++i) {
            stocks[i].setPaused(_oneIn(5));
            Turncoat token = Turncoat(address(stocks[i]));
            token.aim(address(this), abi.encodeCall(this.reenter, ()));
            token.play(ANYONE, TRANSFER, _oneIn(2) ? Trick.Reenter : Trick.None);
        }
    }

    function shiftPrice(uint256 seed) external seeded(seed) {
        uint256 which = _roll(2);
        if (usdg.paused() || stocks[which].paused()) return;
        maker.moveTo(pools[which], rootAt(address(stocks[which]), 180e8 + _roll(40e8)));
        if (!_oneIn(3)) skip(5 minutes);
    }

    /// @dev Never by under a minute, so that a pool's ring always covers five.
    function wait(uint256 seed) external seeded(seed) {
        uint256 time = vm.getBlockTimestamp() + 1 minutes;
        uint256 midnight = time - (time % 1 days);
        uint256 target = time + _roll(1 hours);
        if (_oneIn(12)) target = records[_pickExam(Status.Funded)].expiry;
        else if (_oneIn(12)) target = midnight + 21 hours;
        else if (time < midnight + 13 hours) target = midnight + 13 hours;
        else if (time >= midnight + 21 hours) target = midnight + 1 days + 13 hours;
        // On a boundary, or in the second before it.
        vm.warp(Math.max(time, Math.saturatingSub(target, _roll(2))));
    }

    /// @notice What a re-entrant stock calls in the middle of a transfer.
    function reenter() external {
        for (uint256 i; i < payees.length; ++i) {
            // Inside the Desk this must fail, so it is not booked and a success unbalances the books.
            (bool ok,) = address(desk).call(abi.encodeCall(desk.claimFor, payees[i]));
            if (ok && !_insideDesk) _bookClaim(payees[i]);
        }
        ++sights[_insideDesk ? Sight.ReenteredTheDesk : Sight.ReenteredASwap];
    }

    // Steps that the wind-up shares

    function thaw() internal {
        usdg.setPaused(false);
        usdg.setFrozen(address(desk), false);
        for (uint256 i; i < payees.length; ++i) {
            usdg.setFrozen(payees[i], false);
        }
        for (uint256 i; i < fundedIds.length; ++i) {
            usdg.setFrozen(records[fundedIds[i]].vault, false);
        }
    }

    function tryQuash(uint256 id) internal {
        bool should = records[id].status == Status.Funded && !records[id].quashed;
        if (_call(firm, abi.encodeCall(desk.quash, id), should)) records[id].quashed = true;
    }

    function trySettle(uint256 id, bool pay) internal {
        Record storage record = records[id];
        uint256 balance = held[address(usdg)][record.vault];
        bool should = record.status == Status.Funded
            && (record.quashed || vm.getBlockTimestamp() >= record.expiry)
            && (balance == 0 || canMove(address(usdg), record.vault, address(desk)));
        bytes memory data =
            pay ? abi.encodeCall(desk.settle, id) : abi.encodeCall(desk.settleToClaim, id);
        if (!_call(pay ? stranger : firm, data, should)) return;

        record.status = Status.Settled;
        book(address(usdg), record.vault, address(desk), balance);
        if (balance > STAKE) _bookShare(record.payee, ((balance - STAKE) * 4) / 5, pay);
        for (uint256 i; i < stocks.length; ++i) {
            address token = address(stocks[i]);
            uint256 unsold = record.allowed[i] ? held[token][record.vault] : 0;
            if (!stocks[i].paused()) book(token, record.vault, address(desk), unsold);
            else if (unsold > 0) ++sights[Sight.StockLeftBehind];
        }
    }

    function tryClaim(address who) internal {
        bool should = debt[who] > 0 && canMove(address(usdg), address(desk), who);
        bool ok = _oneIn(2)
            ? _call(who, abi.encodeCall(desk.claim, ()), should)
            : _call(stranger, abi.encodeCall(desk.claimFor, who), should);
        if (ok) _bookClaim(who);
    }

    // Exams

    function _commit() private {
        Record storage record = records[++examCount];
        record.status = Status.Committed;
        record.payee = payees[_roll(3)];
        record.committedAt = vm.getBlockTimestamp();
        record.drawBlock = ARB_SYS.arbBlockNumber() + 2;
        _call(sender, abi.encodeCall(desk.commit, (RULES_HASH, agent, record.payee)), true);
        desk.reveal(examCount, RULES);
    }

    function _draw(uint256 id) private {
        Record storage record = records[id];
        goToBlock(ARB_SYS.arbBlockNumber() + 3);
        setHash(record.drawBlock, keccak256(abi.encode(record.drawBlock)));
        bool should = record.status == Status.Committed
            && vm.getBlockTimestamp() < record.committedAt + 7 days;
        if (_call(stranger, abi.encodeCall(desk.draw, id), should)) record.status = Status.Drawn;
    }

    function _grade(uint256 id) private {
        bool passed = !_oneIn(4);
        bytes memory data = abi.encodeCall(desk.grade, (id, 150, passed, RESULT_HASH));
        if (_call(grader, data, records[id].status == Status.Drawn)) {
            records[id].status = passed ? Status.Passed : Status.Failed;
        }
    }

    // Trades

    /// @dev Mostly one that could fill, and now and then one with a fault.
    function _order(address vault) private returns (Order memory order) {
        order.which = _roll(2);
        address token = address(stocks[order.which]);
        order.buying = held[token][vault] == 0 || _oneIn(3);
        (order.tokenIn, order.tokenOut) =
            order.buying ? (address(usdg), token) : (token, address(usdg));
        uint256 balance = held[order.tokenIn][vault];
        order.amount = _oneIn(5) ? balance : _roll(balance / 2 + 1);
        (, order.minOut, order.fee,) =
            IWritVault(vault).quoteTwap(order.tokenIn, order.tokenOut, order.amount);

        uint256 fault = _roll(20);
        if (fault == 0) order.minOut = 1;
        else if (fault == 1) order.fee = 10_000;
        else if (fault == 2) order.tokenOut = order.tokenIn;
        else if (fault == 3) order.tokenOut = stranger;
    }

    /// @dev Books what the pool gained and lost, so money that went anywhere else goes missing.
    function _bookFill(Record storage record, Order memory order, uint256[9] memory before)
        private
    {
        (uint256 paid, uint256 got) = _poolsSide(order, before, _balances(record.vault));
        held[order.tokenIn][record.vault] -= paid;
        held[order.tokenOut][record.vault] += got;
        if (order.buying) cashOut += paid;
        else cashIn += got;

        uint256 notional = order.buying ? paid : got;
        uint256 today = record.turnover[vm.getBlockTimestamp() / 1 days] += notional;
        bool inside = record.status == Status.Funded && isTradingTime(record)
            && record.allowed[order.which] && notional <= TRADE_CAP && today <= DAY_CAP
            && got >= floorOf(order.which, order.buying, paid);
        if (!inside) ++fillsOutsideTheWrit;
    }

    function _poolsSide(Order memory order, uint256[9] memory before, uint256[9] memory current)
        private
        pure
        returns (uint256 gained, uint256 lost)
    {
        uint256 cash = 3 * order.which;
        uint256 shares = cash + 1 + order.which;
        (uint256 up, uint256 down) = order.buying ? (cash, shares) : (shares, cash);
        return (current[up] - before[up], before[down] - current[down]);
    }

    /// @dev Each of the three tokens in the first pool, then in the second, then in the vault.
    function _balances(address vault) private view returns (uint256[9] memory all) {
        address[3] memory holders = [address(pools[0]), address(pools[1]), vault];
        for (uint256 i; i < all.length; ++i) {
            all[i] = IERC20(tokens()[i % 3]).balanceOf(holders[i / 3]);
        }
    }

    function _digest(uint256[9] memory balances) private pure returns (bytes32) {
        return keccak256(abi.encode(balances));
    }

    // Payees

    function _bookShare(address who, uint256 share, bool pay) private {
        if (pay && !usdg.isFrozen(who)) {
            book(address(usdg), address(desk), who, share);
            ++sights[Sight.PayeePaid];
        } else {
            debt[who] += share;
            if (pay) ++sights[Sight.FrozenPayeeOwed];
        }
    }

    function _bookClaim(address who) private {
        book(address(usdg), address(desk), who, debt[who]);
        debt[who] = 0;
        ++sights[Sight.DebtClaimed];
    }

    // Calls and dice

    function _call(address caller, bytes memory data, bool should) private returns (bool ok) {
        _insideDesk = true;
        vm.prank(caller);
        (ok,) = address(desk).call(data);
        _insideDesk = false;
        vm.assertTrue(ok == should, ok ? "a forbidden call worked" : "a proper call reverted");
    }

    /// @dev Usually an exam in this status, and sometimes any id at all.
    function _pickExam(Status status) private returns (uint256) {
        uint256 start = _roll(examCount + 2);
        if (_oneIn(8)) return start;
        for (uint256 i; i < examCount; ++i) {
            uint256 id = ((start + i) % examCount) + 1;
            if (records[id].status == status) return id;
        }
        return start;
    }

    function _oneIn(uint256 odds) private returns (bool) {
        return _roll(odds) == 0;
    }

    function _roll(uint256 sides) private returns (uint256) {
        _dice = uint256(keccak256(abi.encode(_dice)));
        return _dice % sides;
    }
}
