// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {Status} from "../../src/interfaces/IExams.sol";
import {Code, IWritVault} from "../../src/interfaces/IWritVault.sol";
import {BPS} from "../../src/libraries/TermsLib.sol";
import {MarketHandler} from "./MarketHandler.sol";

/// @notice What an agent does with its vault, careless or hostile.
abstract contract TradeHandler is MarketHandler {
    struct Order {
        uint256 which;
        bool buying;
        address tokenIn;
        address tokenOut;
        uint256 amount;
        uint256 minOut;
        uint24 fee;
    }

    mapping(uint256 code => uint256) internal codesSeen;

    /// @dev Mostly an order that could fill, and now and then one with a fault.
    function trade(uint256 seed) external seeded(seed) {
        Record storage record = _pickTrader();
        if (record.vault == address(0)) return;
        Order memory order = _side(record.vault);
        uint256 balance = held[order.tokenIn][record.vault];
        _size(order, record.vault, oneIn(5) ? balance : roll(balance / 2 + 1));

        uint256 fault = roll(20);
        if (fault == 0) order.minOut = 1;
        else if (fault == 1) order.fee = 10_000;
        else if (fault == 2) order.tokenOut = order.tokenIn;
        else if (fault == 3) order.tokenOut = stranger;
        _send(record, order);
    }

    /// @dev Trades again and again against the vault, in a pool whose mean it holds off the market.
    function bleed(uint256 seed) external seeded(seed) {
        Record storage record = _pickTrader();
        if (record.vault == address(0)) return;
        for (uint256 i; i < 3; ++i) {
            _bleedOnce(record);
        }
    }

    function _bleedOnce(Record storage record) private {
        Order memory order = _side(record.vault);
        uint256 price = prices[order.which];
        // Just inside the band, just outside it, or anywhere.
        uint256 off = (price * [uint256(95), 98, 104, 150, roll(4000)][roll(5)]) / BPS;
        movePool(order.which, order.buying ? price + off : price - off);
        skip(5 minutes);

        uint256 most = order.buying ? 1e6 : 1e26 / price;
        _size(order, record.vault, Math.min(held[order.tokenIn][record.vault], most));
        _send(record, order);
        movePool(order.which, price);
        skip(5 minutes);
    }

    /// @dev It usually waits for the next opening, if the hours or the day's cap are against it.
    function _pickTrader() private returns (Record storage record) {
        record = records[pickExam(Status.Funded)];
        uint256 time = vm.getBlockTimestamp();
        if (time >= record.endsAt) record = records[pickExam(Status.Funded)];
        bool done = !isTradingTime(record) || record.turnover[time / 1 days] > DAY_CAP - 0.5e6;
        if (time < record.endsAt && done && !oneIn(3)) {
            waitUntil(time + 1 days - ((time - 13 hours) % 1 days));
        }
    }

    function _side(address vault) private returns (Order memory order) {
        order.which = roll(2);
        address token = address(stocks[order.which]);
        order.buying = held[token][vault] == 0 || oneIn(3);
        (order.tokenIn, order.tokenOut) =
            order.buying ? (address(usdg), token) : (token, address(usdg));
    }

    function _size(Order memory order, address vault, uint256 amount) private view {
        order.amount = amount;
        (, order.minOut, order.fee,) =
            IWritVault(vault).quoteTwap(order.tokenIn, order.tokenOut, amount);
    }

    function _send(Record storage record, Order memory order) private {
        if (order.amount == 0) return;
        uint8 verdict = _guardsVerdict(record, order);
        uint256[9] memory before = _balances(record.vault);
        vm.prank(agent);
        try IWritVault(record.vault)
            .execute(
                order.tokenIn, order.tokenOut, order.amount, order.minOut, order.fee, ""
            ) returns (
            uint8 code, uint256
        ) {
            ++codesSeen[code];
            if ((code == Code.FILED || code > Code.SLIPPAGE) && code != verdict) ++wrongVerdicts;
            if (code == Code.FILED) _bookFill(record, order, before);
            else if (_digest(before) != _digest(_balances(record.vault))) ++refusalsThatMovedTokens;
        } catch {
            bool free = canMove(order.tokenIn, record.vault, address(0))
                && canMove(order.tokenOut, address(0), record.vault);
            vm.assertTrue(!free, "a trade reverted with no token in its way");
        }
    }

    /// @dev What the guard should say, if the order gets as far.
    function _guardsVerdict(Record storage record, Order memory order) private returns (uint8) {
        (uint256 which, uint256 amount) = (order.which, order.amount);
        uint256 got = quote(which, order.buying, amount);
        if (!order.buying) return got < leastAtTheFeed(which, amount) ? Code.OFF_FEED : Code.FILED;

        uint256 price = priceOf(which);
        bool tooDear = got * price < amount * keptOf(which) * 1e10;
        if (!isPriced(which) || isStale(which) || tooDear) return Code.OFF_FEED;
        uint256 shares = sharesOf(record, which);
        uint256 gain = valueOf(which, shares + got) - valueOf(which, shares);
        return equityOf(record) + gain < TIGHT_FLOOR + amount ? Code.OVER_LOSS_LIMIT : Code.FILED;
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
            && got >= leastAtTheMean(order.which, order.buying, paid);
        if (!inside) ++fillsOutsideTheWrit;

        if (equityOf(record) >= TIGHT_FLOOR) record.wasAtTheFloor = true;
        else if (record.wasAtTheFloor) ++sights[Sight.TradedUnderTheFloor];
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
}
