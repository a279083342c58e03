// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Writ} from "../libraries/WritLib.sol";

/// @notice The owner's side of a vault: its money, its agent, its writ and its stocks.
/// @dev The owner is all-powerful, and all of this works after expiry and while quashed. Ownership
/// moves in two steps and cannot be renounced. It cannot be offered to the agent, but an heir who
/// is made the agent meanwhile can still accept. The vault takes no ether.
interface IWritCustody {
    /// @notice The agent was named or replaced.
    event AgentSet(address indexed agent);
    /// @notice The guard was named or replaced. Zero is none.
    event GuardSet(address indexed guard);
    /// @notice The writ was replaced.
    event WritSet(
        uint256 maxPerTrade,
        uint256 maxPerDay,
        uint8 activeFrom,
        uint8 activeTo,
        uint64 expiry,
        uint16 maxSlippageBps
    );
    /// @notice Trading was stopped or resumed.
    event Quashed(bool quashed);
    /// @notice A stock may, or may no longer, be bought.
    event Allowed(address indexed token, bool ok);
    /// @notice A stock is now priced and traded in this pool only.
    event PoolPinned(address indexed stock, address indexed pool, uint24 fee);
    /// @notice The owner took tokens out.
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
    function withdraw(address token, address to, uint256 amount) external;

    /// @notice Sends out all USDG, then all of each stock in `seenTokens`.
    /// @dev All or nothing, so one paused stock blocks it. `withdraw` takes tokens one at a time.
    function withdrawAll(address to) external;

    /// @notice Stops all trading, sales included.
    function quash() external;

    /// @notice Lets trading resume.
    function unquash() external;

    /// @notice Replaces every field of the writ, `quashed` included. The day's total stands.
    function setWrit(Writ calldata w) external;

    /// @notice Replaces the agent.
    function setAgent(address a) external;

    /// @notice Names an `ITradeGuard` that can refuse trades, or zero for none.
    function setGuard(address newGuard) external;

    /// @notice Lets stocks be bought, or no longer. One that was ever allowed can still be sold.
    /// @dev A stock with no pool yet is pinned to its deepest; a tie goes to the lower fee.
    function setAllowed(address[] calldata tokens, bool ok) external;

    /// @notice Removes every allowed stock, and then allows these.
    function replaceAllowList(address[] calldata tokens) external;

    /// @notice Pins a stock to its USDG pool at another fee tier.
    function setPoolFee(address stock, uint24 fee) external;

    /// @notice The only address that can trade.
    function agent() external view returns (address);

    /// @notice What judges each trade after the writ has, or zero.
    function guard() external view returns (address);

    /// @notice The bounds on its trading.
    function writ() external view returns (Writ memory);

    /// @notice The stocks that may be bought now, in the order in which they were first allowed.
    function allowList() external view returns (address[] memory);

    /// @notice Every stock that was ever allowed, in the order in which it first was.
    function seenTokens() external view returns (address[] memory);

    /// @notice Whether a stock may be bought.
    function allowed(address token) external view returns (bool);

    /// @notice Whether a stock may be sold.
    function everAllowed(address token) external view returns (bool);

    /// @notice A stock's pool, or zero.
    function pinnedPool(address stock) external view returns (address pool);

    /// @notice That pool's fee, in millionths.
    function poolFee(address stock) external view returns (uint24 fee);

    /// @notice The cash token.
    function usdg() external view returns (address);

    /// @notice The Uniswap v3 factory that pools are looked up in.
    function v3Factory() external view returns (address);

    /// @notice The code hash that a stock token must have, or zero if any will do.
    function stockCodehash() external view returns (bytes32);

    /// @notice The factory that opened this vault.
    function writFactory() external view returns (address);
}
