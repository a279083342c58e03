// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice The bounds within which an agent may trade a vault.
/// @param maxPerTrade The most USDG units that one buy may spend or one sale may bring.
/// @param maxPerDay The most USDG units spent plus received in a UTC day.
/// @param activeFrom The first UTC hour of trading. Above `activeTo`, the hours wrap past midnight.
/// @param activeTo The UTC hour at which trading stops. There is no weekday or holiday rule.
/// @param expiry The first second in which nothing can be traded, or 0 for never.
/// @param maxSlippageBps How far a trade may fall short of the pool's five-minute mean price.
/// @param quashed Whether the owner has stopped all trading.
struct Writ {
    uint256 maxPerTrade;
    uint256 maxPerDay;
    uint8 activeFrom;
    uint8 activeTo;
    uint64 expiry;
    uint16 maxSlippageBps;
    bool quashed;
}

/// @notice The owner's side of a vault: its money, its agent, its writ and its stocks.
/// @dev The owner is all-powerful, and all of this works after expiry and while quashed. Ownership
/// moves in two steps and cannot be renounced. It cannot be offered to the agent, but an heir who
/// is made the agent meanwhile can still accept. The vault takes no ether.
interface IWritCustody {
    /// @notice The agent was named or replaced.
    /// @param agent The only address that can trade the vault.
    event AgentSet(address indexed agent);

    /// @notice The guard was named or replaced. Zero is none.
    /// @param guard An `ITradeGuard`, or zero.
    event GuardSet(address indexed guard);

    /// @notice The writ was replaced.
    /// @param maxPerTrade The cap on one trade, in USDG units.
    /// @param maxPerDay The cap on a UTC day's trades, in USDG units.
    /// @param activeFrom The UTC hour from which it trades.
    /// @param activeTo The UTC hour from which it does not.
    /// @param expiry The Unix second from which it cannot trade, or 0 for never.
    /// @param maxSlippageBps How far a trade may fall short of the pool's mean price.
    event WritSet(
        uint256 maxPerTrade,
        uint256 maxPerDay,
        uint8 activeFrom,
        uint8 activeTo,
        uint64 expiry,
        uint16 maxSlippageBps
    );

    /// @notice Trading was stopped or resumed.
    /// @param quashed True if it was stopped.
    event Quashed(bool quashed);

    /// @notice A stock may, or may no longer, be bought.
    /// @param token The stock token.
    /// @param ok Whether it may be bought.
    event Allowed(address indexed token, bool ok);

    /// @notice A stock is now priced and traded in this pool only.
    /// @param stock The stock token.
    /// @param pool Its USDG pool.
    /// @param fee The fee tier of the stock's USDG pool, in millionths.
    event PoolPinned(address indexed stock, address indexed pool, uint24 fee);

    /// @notice The owner took tokens out.
    /// @param token The token's address.
    /// @param to Who receives it.
    /// @param amount In the token's raw units.
    event Withdrawn(address indexed token, address indexed to, uint256 amount);

    /// @notice The address is zero.
    error ZeroAddress();

    /// @notice The agent and the owner must be different addresses.
    error RoleClash();

    /// @notice The caps, the hours or the slippage guard are out of range.
    error BadWrit();

    /// @notice Neither zero nor USDG can be a stock.
    error BadToken(address token);

    /// @notice The token does not have a stock token's code.
    error NotStockToken(address token);

    /// @notice The stock has no USDG pool at this fee tier.
    error NoPool(address stock, uint24 fee);

    /// @notice Sends any token out. If the token refuses, its error is passed up.
    /// @param token The token's address.
    /// @param to Who receives it.
    /// @param amount In the token's raw units.
    function withdraw(address token, address to, uint256 amount) external;

    /// @notice Sends out all USDG, then all of each stock in `seenTokens`.
    /// @dev All or nothing, so one paused stock blocks it. `withdraw` takes tokens one at a time.
    /// @param to Who receives it.
    function withdrawAll(address to) external;

    /// @notice Stops all trading, sales included.
    function quash() external;

    /// @notice Lets trading resume.
    function unquash() external;

    /// @notice Replaces every field of the writ, `quashed` included. The day's total stands.
    /// @param w The new caps, hours, expiry and slippage guard.
    function setWrit(Writ calldata w) external;

    /// @notice Replaces the agent.
    /// @param a The only address that can trade from now on.
    function setAgent(address a) external;

    /// @notice Names an `ITradeGuard` that can refuse trades, or zero for none.
    /// @param newGuard The guard, or zero.
    function setGuard(address newGuard) external;

    /// @notice Lets stocks be bought, or no longer. One that was ever allowed can still be sold.
    /// @dev A stock with no pool yet is pinned to its deepest; a tie goes to the lower fee.
    /// @param tokens The stock tokens.
    /// @param ok Whether they may be bought.
    function setAllowed(address[] calldata tokens, bool ok) external;

    /// @notice Removes every allowed stock, and then allows these.
    /// @param tokens The stock tokens that may be bought from now on.
    function replaceAllowList(address[] calldata tokens) external;

    /// @notice Pins a stock to its USDG pool at another fee tier.
    /// @param stock The stock token.
    /// @param fee The fee tier of the stock's USDG pool, in millionths.
    function setPoolFee(address stock, uint24 fee) external;

    /// @notice The only address that can trade.
    /// @return The agent's address.
    function agent() external view returns (address);

    /// @notice What judges each trade after the writ has, or zero.
    /// @return An `ITradeGuard`, or zero for none.
    function guard() external view returns (address);

    /// @notice The bounds on its trading.
    /// @return Its caps, hours, expiry and slippage guard, and whether it is quashed.
    function writ() external view returns (Writ memory);

    /// @notice The stocks that may be bought now, in the order in which they were first allowed.
    /// @return The stock tokens.
    function allowList() external view returns (address[] memory);

    /// @notice Every stock that was ever allowed, in the order in which it first was.
    /// @return The stock tokens.
    function seenTokens() external view returns (address[] memory);

    /// @notice Whether a stock may be bought.
    /// @param token The stock token.
    /// @return True if it is allowed now.
    function allowed(address token) external view returns (bool);

    /// @notice Whether a stock may be sold.
    /// @param token The stock token.
    /// @return True if it was ever allowed.
    function everAllowed(address token) external view returns (bool);

    /// @notice A stock's pool, or zero.
    /// @param stock The stock token.
    /// @return pool The Uniswap v3 pool that it is priced and traded in.
    function pinnedPool(address stock) external view returns (address pool);

    /// @notice That pool's fee, in millionths.
    /// @param stock The stock token.
    /// @return fee The fee tier of the stock's USDG pool, in millionths.
    function poolFee(address stock) external view returns (uint24 fee);

    /// @notice The cash token.
    /// @return USDG, which has 6 decimals.
    function usdg() external view returns (address);

    /// @notice The Uniswap v3 factory that pools are looked up in.
    /// @return The factory's address.
    function v3Factory() external view returns (address);

    /// @notice The code hash that a stock token must have, or zero if any will do.
    /// @return As `extcodehash` gives it.
    function stockCodehash() external view returns (bytes32);

    /// @notice The factory that opened this vault.
    /// @return An `IWritFactory`.
    function writFactory() external view returns (address);
}
