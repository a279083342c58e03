// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice A symbol that rules may name.
/// @param feed The Chainlink proxy that exams read and accounts are valued at. It never changes.
/// @param token The stock token that vaults trade.
/// @param fee The tier of its USDG pool, in millionths.
/// @param allowed Whether vaults opened from now on may trade it.
struct Listing {
    bytes32 symbol;
    address feed;
    address token;
    uint24 fee;
    bool allowed;
}

/// @notice A Desk's symbols: the feed that each is examined on, and the pool that it trades in.
interface IListings {
    /// @notice A symbol was listed, or its listing changed.
    /// @param symbol 1 to 8 letters A-Z, padded on the right.
    /// @param feed The symbol's Chainlink proxy, with 8 decimals.
    /// @param token The stock token.
    /// @param fee The fee tier of the stock's USDG pool, in millionths.
    /// @param allowed Whether vaults opened from now on may trade it.
    event AllowSet(bytes32 indexed symbol, address feed, address token, uint24 fee, bool allowed);

    /// @notice A symbol is 1 to 8 letters A-Z, padded on the right.
    error InvalidSymbol(bytes32 symbol);

    /// @notice There is no contract at the address.
    error NotAContract(address account);

    /// @notice A symbol keeps its first feed, so that past grades stay checkable.
    error FeedIsFixed(bytes32 symbol, address feed);

    /// @notice A token keeps its first feed under any symbol, so that the firm cannot set its price.
    error TokenHasAnotherFeed(address token, address feed);

    /// @notice A Desk lists at most 16 symbols.
    error TooManySymbols();

    /// @notice The token does not have a stock token's code.
    error NotStockToken(address token);

    /// @notice Another symbol offers this token. Stop offering that one first.
    error TokenAlreadyOffered(address token, bytes32 symbol);

    /// @notice The stock has no USDG pool at this fee tier.
    error NoPool(address stock, uint24 fee);

    /// @notice Lists a symbol or changes its listing, for vaults opened later. Only the firm may.
    /// @dev A listing is never removed and its feed never changes. The pool must exist. The firm
    /// must see that it keeps over 300 observations, or a vault's slippage guard can be undone, and
    /// that the feed has 8 decimals and the token 18.
    /// @param symbol 1 to 8 letters A-Z, padded on the right.
    /// @param feed The symbol's Chainlink proxy, with 8 decimals.
    /// @param token The stock token.
    /// @param fee The fee tier of the stock's USDG pool, in millionths.
    /// @param allowed Whether vaults opened from now on may trade it.
    function setAllow(bytes32 symbol, address feed, address token, uint24 fee, bool allowed)
        external;

    /// @notice The factory that opens the vaults.
    /// @return An `IWritFactory`, fixed at deployment.
    function factory() external view returns (address);

    /// @notice The cash token.
    /// @return USDG, which has 6 decimals.
    function usdg() external view returns (address);

    /// @notice Every listing, oldest first.
    /// @return Each symbol with its feed, token, fee tier and whether it is offered.
    function listings() external view returns (Listing[] memory);

    /// @notice A symbol's feed, or zero if it is not listed.
    /// @param symbol 1 to 8 letters A-Z, padded on the right.
    /// @return The Chainlink proxy.
    function feedOf(bytes32 symbol) external view returns (address);
}
