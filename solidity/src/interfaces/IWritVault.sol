// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

import {IWritCustody} from "./IWritCustody.sol";

/// @notice What `execute` returns: 0 for a fill, or why the trade was refused.
library Code {
    uint8 internal constant FILED = 0;
    uint8 internal constant QUASHED = 1;
    uint8 internal constant EXPIRED = 2;
    uint8 internal constant OFF_HOURS = 3;
    uint8 internal constant NOT_ALLOWED = 4;
    uint8 internal constant OVER_TRADE_CAP = 5;
    uint8 internal constant OVER_DAY_CAP = 6;
    uint8 internal constant NOT_QUOTE_PAIR = 7;
    uint8 internal constant SLIPPAGE = 8;
    uint8 internal constant OFF_FEED = 9;
    uint8 internal constant OVER_LOSS_LIMIT = 10;
}

/// @notice An account that its agent can trade only inside a writ, and cannot withdraw from.
/// @dev The vaults that Writbound deployed on Robinhood Chain have this interface too, but
/// take no guard.
///
/// Amounts are a token's raw units. Tokens are assumed not to rebase or take a fee on transfer;
/// they may be paused, and may refuse an address. The vault itself reads no feed: without a guard,
/// its only idea of a fair price is its pool's own recent mean.
interface IWritVault is IWritCustody {
    /// @notice A trade was made. `notional` is its USDG side, which `spentToday` includes.
    /// @param seq Its place among the vault's trades and refusals.
    /// @param tokenIn What the vault pays: USDG or a stock.
    /// @param tokenOut What it receives: the other of the two.
    /// @param amountIn In raw units of `tokenIn`.
    /// @param amountOut In raw units of `tokenOut`.
    /// @param notional The USDG units spent or received.
    /// @param spentToday The UTC day's total of those.
    /// @param maxPerTrade The cap on one trade, in USDG units.
    /// @param maxPerDay The cap on a UTC day's trades, in USDG units.
    /// @param reason The agent's note for the record, of up to 280 bytes.
    event Filed(
        uint256 indexed seq,
        address indexed tokenIn,
        address indexed tokenOut,
        uint256 amountIn,
        uint256 amountOut,
        uint256 notional,
        uint256 spentToday,
        uint256 maxPerTrade,
        uint256 maxPerDay,
        string reason
    );

    /// @notice A trade broke the writ, and nothing moved.
    /// @param seq Its place among the vault's trades and refusals.
    /// @param code Which limit it broke, from 1 to 10.
    /// @param tokenIn What the vault pays: USDG or a stock.
    /// @param tokenOut What it receives: the other of the two.
    /// @param amountIn In raw units of `tokenIn`.
    /// @param reason The agent's note for the record, of up to 280 bytes.
    event Refused(
        uint256 indexed seq,
        uint8 indexed code,
        address tokenIn,
        address tokenOut,
        uint256 amountIn,
        string reason
    );

    /// @notice Only the agent can trade.
    error NotAgent();

    /// @notice There is nothing to trade.
    error ZeroAmount();

    /// @notice The reason is longer than 280 bytes.
    error ReasonTooLong(uint256 length);

    /// @notice The vault holds less than the trade would spend.
    error InsufficientBalance(address token, uint256 have, uint256 need);

    /// @notice The swap failed and gave no reason, most likely for lack of gas.
    error SwapOutOfGas();

    /// @notice An amount over 2^128 - 1 cannot be priced.
    error TwapAmountTooLarge();

    /// @notice Undoes a swap whose result broke the writ. It is caught, and logged as `Refused`.
    error Refusal(uint8 code);

    /// @notice Buys a stock with USDG or sells one for it. A breach is logged and does not revert.
    /// @dev It reverts, in this order, with `NotAgent`, on re-entry, with `ZeroAmount`,
    /// `ReasonTooLong` and `InsufficientBalance`. Then `seq` rises, and the first match decides:
    ///
    ///   1  quashed
    ///   2  expired
    ///   3  outside the hours
    ///   4  the stock to sell was never allowed, or the one to buy is not allowed now
    ///   7  not one USDG side and one stock
    ///   5  a buy over the trade cap
    ///   6  a buy over the day cap
    ///   7  `fee` is not the stock's tier
    ///   8  `minOut` is 0 or under the floor of `quoteTwap`, or the swap gave less than `minOut`
    ///   5  a sale whose proceeds are over the trade cap
    ///   6  a sale whose proceeds are over the day cap
    ///   9  its guard finds the trade off the feed
    ///  10  its guard finds that a buy leaves equity under the floor
    ///
    /// Any other failure of the swap reverts with its own error. A buy counts `amountIn` against
    /// the caps even if the pool took less. There is no deadline and no check for a repeat.
    /// @param tokenIn What the vault pays: USDG or a stock.
    /// @param tokenOut What it receives: the other of the two.
    /// @param amountIn In raw units of `tokenIn`.
    /// @param minOut The least to accept, in raw units of `tokenOut`. `quoteTwap` gives its floor.
    /// @param fee The fee tier of the stock's USDG pool, in millionths.
    /// @param reason The agent's note for the record, of up to 280 bytes.
    /// @return code 0 for a fill, or the number above.
    /// @return amountOut How far the vault's balance of `tokenOut` rose; 0 for a refusal.
    function execute(
        address tokenIn,
        address tokenOut,
        uint256 amountIn,
        uint256 minOut,
        uint24 fee,
        string calldata reason
    ) external returns (uint8 code, uint256 amountOut);

    /// @notice What a trade should bring at the pool's mean price, and the least `minOut` allowed.
    /// @dev All zeros unless one side is USDG and the other has a pool. It ignores the rest of the
    /// writ. The conversion, the fee and the guard each round down, so the floor errs low, in the
    /// agent's favour, by under three units. The mean tick rounds down, by under one basis point.
    /// @param tokenIn What the vault pays: USDG or a stock.
    /// @param tokenOut What it receives: the other of the two.
    /// @param amountIn In raw units of `tokenIn`.
    /// @return expectedOut After the pool's fee.
    /// @return minOutFloor `expectedOut` less the writ's slippage guard.
    /// @return fee The stock's tier.
    /// @return windowUsed Under 300 seconds if the pool's history is that short. That is not
    /// refused, and at 0 the "mean" is the spot price, so the guard is no guard. An
    /// agent should decline to trade then, and an owner should pin only pools that keep more than
    /// 300 observations.
    function quoteTwap(address tokenIn, address tokenOut, uint256 amountIn)
        external
        view
        returns (uint256 expectedOut, uint256 minOutFloor, uint24 fee, uint32 windowUsed);

    /// @notice How many trades have been filed or refused.
    /// @return The `seq` of the latest, or 0 before the first.
    function seq() external view returns (uint256);

    /// @notice Whether the writ is unquashed, unexpired and within its hours.
    /// @return True if a trade would not be refused with code 1, 2 or 3.
    function isActive() external view returns (bool);

    /// @notice The UTC day, counted from 1970-01-01.
    /// @return The key of `spentOn` that trades count against now.
    function today() external view returns (uint256);

    /// @notice USDG spent plus USDG received on a day.
    /// @param day Counted from 1970-01-01.
    /// @return notional In USDG units.
    function spentOn(uint256 day) external view returns (uint256 notional);

    /// @notice USDG spent plus USDG received in this UTC day.
    /// @return In USDG units.
    function spentToday() external view returns (uint256);

    /// @notice The room under the day cap; never below 0.
    /// @return In USDG units.
    function leftToday() external view returns (uint256);
}
