// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {IFeed} from "./interfaces/IFeed.sol";
import {GuardConfig, Holding, IGuard, ITradeGuard, PricedStock} from "./interfaces/IGuard.sol";
import {IToken} from "./interfaces/IToken.sol";
import {Code, IWritVault} from "./interfaces/IWritVault.sol";
import {GuardLib} from "./libraries/GuardLib.sol";
import {Tolerant} from "./libraries/Tolerant.sol";

/// @notice Values one funded account at Chainlink's prices, judges its trades, and sells its stock.
/// @dev Each account has a clone with its `GuardConfig` in its code, where no one can change it. A
/// forward account's calendar follows that: its first day in two bytes, and a code for each day.
contract Guard is IGuard {
    /// @dev Three times a sale on Writbound's vault, to leave room for crossing ticks.
    uint256 private constant SALE_GAS = 1_000_000;
    // In bytes: a clone's own code, its config with no stock, and each stock.
    uint256 private constant CLONE_SIZE = 45;
    uint256 private constant CONFIG_SIZE = 6 * 32;
    uint256 private constant STOCK_SIZE = 2 * 32;

    // Trades

    /// @inheritdoc ITradeGuard
    function check(
        address tokenIn,
        address tokenOut,
        uint256 amountIn,
        uint256 amountOut,
        uint24 fee
    ) external view returns (uint8) {
        GuardConfig memory account = config();
        if (tokenOut == account.usdg) {
            uint256 least = _leastProceeds(account, tokenIn, amountIn, fee);
            return amountOut < least ? Code.OFF_FEED : Code.FILED;
        }

        if (!_mayBuy(account)) return Code.OFF_HOURS;
        (uint256 price, uint256 updatedAt) = _latest(_feedOf(account, tokenOut));
        if (
            !_isPriced(tokenOut, price) || block.timestamp > updatedAt + GuardLib.MAX_ANSWER_AGE
                || amountOut < GuardLib.leastBought(amountIn, price, fee, account.feedBandBps)
        ) return Code.OFF_FEED;
        return _reachesFloor(account, tokenOut, price) ? Code.FILED : Code.OVER_LOSS_LIMIT;
    }

    // Closing

    /// @inheritdoc IGuard
    function sell(address token, uint256 amount) external returns (uint256 proceeds) {
        GuardConfig memory account = config();
        if (msg.sender != address(this)) _requireDesk(account);

        IWritVault vault = IWritVault(account.vault);
        (, uint256 least, uint24 fee,) = vault.quoteTwap(token, account.usdg, amount);
        // Another factory's vault asks no guard, so the band goes into what the sale must bring.
        least = Math.max(least, _leastProceeds(account, token, amount, fee));
        uint8 code;
        (code, proceeds) = vault.execute(token, account.usdg, amount, least, fee, "closing sale");
        require(code == Code.FILED, SaleRefused(token, amount, least));
    }

    /// @inheritdoc IGuard
    function sellAll() external returns (Holding[] memory) {
        _requireDesk(config());
        Holding[] memory held = holdings();
        for (uint256 i; i < held.length; ++i) {
            // No sale can bring under one unit, so a stranger's crumb is not even moved.
            if (held[i].value == 0 && held[i].price > 0) continue;
            bytes memory sale = abi.encodeCall(this.sell, (held[i].token, held[i].amount));
            Tolerant.tryCall(address(this), sale, SALE_GAS);
        }
        return holdings();
    }

    // Views

    /// @inheritdoc IGuard
    function config() public view returns (GuardConfig memory account) {
        // Field by field, since a whole struct would take one more word of code for its offset.
        (account.vault, account.usdg, account.floor, account.feedBandBps, account.stocks) =
            abi.decode(
                Clones.fetchCloneArgs(address(this)),
                (address, address, uint256, uint256, PricedStock[])
            );
    }

    /// @inheritdoc IGuard
    function mayBuy() external view returns (bool) {
        return _mayBuy(config());
    }

    /// @inheritdoc IGuard
    function holdings() public view returns (Holding[] memory held) {
        GuardConfig memory account = config();
        Holding[] memory all = new Holding[](account.stocks.length);
        uint256 count = 0;
        for (uint256 i; i < all.length; ++i) {
            Holding memory holding = _holding(account.vault, account.stocks[i]);
            if (holding.amount > 0) all[count++] = holding;
        }
        held = new Holding[](count);
        for (uint256 i; i < count; ++i) {
            held[i] = all[i];
        }
    }

    /// @inheritdoc IGuard
    function health() external view returns (uint256 equity, uint256 floor) {
        GuardConfig memory account = config();
        (equity, floor) = (IERC20(account.usdg).balanceOf(account.vault), account.floor);
        Holding[] memory held = holdings();
        for (uint256 i; i < held.length; ++i) {
            require(_isPriced(held[i].token, held[i].price), Unpriced(held[i].token));
            equity += held[i].value;
        }
    }

    // Internals

    function _mayBuy(GuardConfig memory account) private view returns (bool) {
        uint256 start = CONFIG_SIZE + STOCK_SIZE * account.stocks.length;
        if (address(this).code.length == CLONE_SIZE + start) return true;

        bytes memory args = Clones.fetchCloneArgs(address(this));
        uint256 firstDay = uint256(uint8(args[start])) << 8 | uint8(args[start + 1]);
        uint256 place = start + 2 + block.timestamp / 1 days - firstDay;
        return place < args.length && GuardLib.isBuyingTime(block.timestamp, uint8(args[place]));
    }

    /// @dev No holding is worth less than nothing, so the rest go unread once the floor is reached.
    function _reachesFloor(GuardConfig memory account, address bought, uint256 price)
        private
        view
        returns (bool)
    {
        uint256 equity = IERC20(account.usdg).balanceOf(account.vault)
            + GuardLib.valueOf(IERC20(bought).balanceOf(account.vault), price);
        for (uint256 i; i < account.stocks.length && equity < account.floor; ++i) {
            PricedStock memory stock = account.stocks[i];
            if (stock.token != bought) equity += _holding(account.vault, stock).value;
        }
        return equity >= account.floor;
    }

    /// @dev The feed of a stock that is not held is not read.
    function _holding(address vault, PricedStock memory stock)
        private
        view
        returns (Holding memory holding)
    {
        (holding.token, holding.amount) = (stock.token, IERC20(stock.token).balanceOf(vault));
        if (holding.amount > 0) {
            (holding.price,) = _latest(stock.feed);
            holding.value = GuardLib.valueOf(holding.amount, holding.price);
        }
    }

    function _leastProceeds(GuardConfig memory account, address token, uint256 amount, uint24 fee)
        private
        view
        returns (uint256)
    {
        (uint256 price,) = _latest(_feedOf(account, token));
        return GuardLib.leastProceeds(amount, price, fee, account.feedBandBps);
    }

    function _latest(address feed) private view returns (uint256 price, uint256 updatedAt) {
        int256 answer;
        (, answer,, updatedAt,) = IFeed(feed).latestRoundData();
        price = GuardLib.priceOf(answer);
    }

    function _isPriced(address token, uint256 price) private view returns (bool) {
        return price > 0 && !IToken(token).oraclePaused();
    }

    function _requireDesk(GuardConfig memory account) private view {
        require(msg.sender == Ownable(account.vault).owner(), NotDesk(msg.sender));
    }

    function _feedOf(GuardConfig memory account, address token) private pure returns (address) {
        for (uint256 i; i < account.stocks.length; ++i) {
            if (account.stocks[i].token == token) return account.stocks[i].feed;
        }
        revert UnknownStock(token);
    }
}
