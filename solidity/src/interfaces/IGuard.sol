// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice The terms that protect the two sides of a funded account from each other.
/// @param lossLimitBps How much of the stake an account may lose before anyone can stop it.
/// @param feedBandBps How far a trade may fall short of the feed's price, beside the pool's fee.
/// @param graceSeconds How long settlement waits for the stock of an ended account to be sold.
struct GuardTerms {
    uint16 lossLimitBps;
    uint16 feedBandBps;
    uint32 graceSeconds;
}

/// @notice A stock that an account may hold, and the feed that prices it.
struct PricedStock {
    address token;
    address feed;
}

/// @notice All that a guard knows. It is fixed when the account is funded.
/// @param floor The stake less the loss limit, in USDG units.
/// @param feedBandBps How far a trade may fall short of the feed's price, beside the pool's fee.
struct GuardConfig {
    address vault;
    address usdg;
    uint256 floor;
    uint256 feedBandBps;
    PricedStock[] stocks;
}

/// @notice Some stock that a vault holds.
/// @param amount In the token's raw units.
/// @param price Its feed's latest answer, or 0 if that is not positive.
/// @param value The amount at that price, in USDG units.
struct Holding {
    address token;
    uint256 amount;
    uint256 price;
    uint256 value;
}

/// @notice What a vault asks about each trade, once its owner has named one with `setGuard`.
interface ITradeGuard {
    /// @notice Judges a trade whose tokens have already moved. The vault undoes one that is refused.
    /// @param tokenIn What the vault paid.
    /// @param tokenOut What it received. Exactly one of the two is USDG.
    /// @param amountIn The raw units that the agent offered.
    /// @param amountOut The raw units that came back.
    /// @param fee The pool's tier, in millionths.
    /// @return code 0 to let it stand; or 3 outside hours, 9 off the feed, or 10 over the loss limit.
    function check(
        address tokenIn,
        address tokenOut,
        uint256 amountIn,
        uint256 amountOut,
        uint24 fee
    ) external view returns (uint8 code);
}

/// @notice Values one funded account at Chainlink's prices, judges its trades, and sells its stock.
/// @dev It has no storage and holds no money. No pool enters its figures, so no trade can move them
/// at will. A feed or a token that reverts makes it revert: a failed read is never a price.
///
/// `check` gives 9 to a trade that brings less than the feed's price would, less the pool's fee and
/// the band, rounded up; and to a buy whose answer is not positive, is over 25 hours old or has its
/// oracle paused. It gives 10 to a buy that leaves equity under the floor. Before either, it gives 3
/// to a buy unless `mayBuy`.
interface IGuard is ITradeGuard {
    /// @notice Only the Desk that owns the vault can have its stock sold.
    error NotDesk(address caller);

    /// @notice The account cannot hold this token, so it has no feed and no pool.
    error UnknownStock(address token);

    /// @notice The account holds a stock whose feed has no positive answer or whose oracle is paused, so its equity is not known.
    error Unpriced(address token);

    /// @notice The pool pays less for this much than the slippage guard or the feed band allows. Try a smaller part, or later.
    error SaleRefused(address token, uint256 amount, uint256 leastProceeds);

    /// @notice Sells some of a stock, for no less than both the writ's slippage guard and the band.
    /// @dev The vault's owner calls it, having made this contract the agent of an open writ.
    /// @param token The stock.
    /// @param amount Its raw units.
    /// @return proceeds The USDG units that the vault received.
    function sell(address token, uint256 amount) external returns (uint256 proceeds);

    /// @notice The same for the whole of each stock. A sale that fails is passed over.
    /// @dev Each sale gets a fixed allowance of gas, so no gas limit can make one fail.
    /// @return left What could not be sold.
    function sellAll() external returns (Holding[] memory left);

    /// @notice Its vault, floor, band and stocks.
    /// @return What it was set up with, which never changes.
    function config() external view returns (GuardConfig memory);

    /// @notice Whether the account may buy now, as far as its calendar goes.
    /// @dev A forward account buys only from a session's open until five minutes before its close.
    /// At any other time, anyone can have its stock sold.
    /// @return Always true for a replay exam's account, which has no calendar.
    function mayBuy() external view returns (bool);

    /// @notice Each of its stocks of which the vault holds any.
    /// @return Each one's token, raw units, price and worth.
    function holdings() external view returns (Holding[] memory);

    /// @notice The vault's USDG plus each stock at its feed's latest answer, beside the floor.
    /// @dev It reverts with `Unpriced` unless that is a figure to stop an account by.
    /// @return equity In USDG units.
    /// @return floor The stake less the loss limit.
    function health() external view returns (uint256 equity, uint256 floor);
}
