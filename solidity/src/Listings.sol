// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Owned} from "./Owned.sol";
import {PricedStock} from "./interfaces/IGuard.sol";
import {IListings, Listing} from "./interfaces/IListings.sol";
import {IPoolFactory} from "./interfaces/IUniswapV3.sol";
import {IWritFactory} from "./interfaces/IWritFactory.sol";
import {SymbolLib} from "./libraries/SymbolLib.sol";

/// @notice The Desk's symbols. Whatever is listed here, the factory will open a vault for.
abstract contract Listings is IListings, Owned {
    uint256 private constant MAX_SYMBOLS = 16;

    // forge-lint: disable-start(screaming-snake-case-immutable)
    address public immutable factory;
    address public immutable usdg;
    // forge-lint: disable-end(screaming-snake-case-immutable)

    bytes32[] private _symbols;
    mapping(bytes32 symbol => Listing) private _listings;
    mapping(address token => address feed) private _pricedBy;

    constructor(address writFactory) {
        _requireCode(writFactory);
        factory = writFactory;
        usdg = IWritFactory(writFactory).usdg();
    }

    /// @inheritdoc IListings
    function setAllow(bytes32 symbol, address feed, address token, uint24 fee, bool allowed)
        external
        onlyOwner
    {
        address fixedFeed = _listings[symbol].feed;
        if (fixedFeed == address(0)) {
            require(SymbolLib.isValid(symbol), InvalidSymbol(symbol));
            _requireCode(feed);
            require(_symbols.length < MAX_SYMBOLS, TooManySymbols());
            _symbols.push(symbol);
        } else {
            require(feed == fixedFeed, FeedIsFixed(symbol, fixedFeed));
        }
        _requireTradable(token, fee);
        _fixFeedOf(token, feed);
        if (allowed) _requireSoleOffer(symbol, token);

        _listings[symbol] =
            Listing({symbol: symbol, feed: feed, token: token, fee: fee, allowed: allowed});
        emit AllowSet(symbol, feed, token, fee, allowed);
    }

    /// @inheritdoc IListings
    function listings() public view returns (Listing[] memory all) {
        all = new Listing[](_symbols.length);
        for (uint256 i; i < all.length; ++i) {
            all[i] = _listings[_symbols[i]];
        }
    }

    /// @inheritdoc IListings
    function feedOf(bytes32 symbol) external view returns (address) {
        return _listings[symbol].feed;
    }

    function _allowedStocks()
        internal
        view
        returns (PricedStock[] memory stocks, uint24[] memory fees)
    {
        Listing[] memory all = listings();
        uint256 count = 0;
        for (uint256 i; i < all.length; ++i) {
            if (all[i].allowed) all[count++] = all[i];
        }
        (stocks, fees) = (new PricedStock[](count), new uint24[](count));
        for (uint256 i; i < count; ++i) {
            (stocks[i].token, stocks[i].feed, fees[i]) = (all[i].token, all[i].feed, all[i].fee);
        }
    }

    function _hasListed() internal view returns (bool) {
        return _symbols.length > 0;
    }

    function _requireCode(address account) internal view {
        require(account.code.length > 0, NotAContract(account));
    }

    /// @dev Or the firm could list a stock again with a feed of its own, just before it funds.
    function _fixFeedOf(address token, address feed) private {
        address first = _pricedBy[token];
        require(first == address(0) || first == feed, TokenHasAnotherFeed(token, first));
        _pricedBy[token] = feed;
    }

    /// @dev An account with one token under two symbols would count it twice in its equity.
    function _requireSoleOffer(bytes32 symbol, address token) private view {
        // At most 16 warm reads, in a call that the firm seldom makes.
        // slither-disable-next-line cache-array-length
        for (uint256 i; i < _symbols.length; ++i) {
            bytes32 other = _symbols[i];
            bool offers = _listings[other].allowed && _listings[other].token == token;
            require(other == symbol || !offers, TokenAlreadyOffered(token, other));
        }
    }

    /// @dev The vault's own checks, made now so that they cannot fail in `fund`. A vault would take
    /// a fee of 0 as leave to choose the pool. No pool pairs USDG with zero or with itself.
    function _requireTradable(address token, uint24 fee) private view {
        bytes32 codehash = IWritFactory(factory).stockCodehash();
        require(codehash == 0 || token.codehash == codehash, NotStockToken(token));
        IPoolFactory pools = IPoolFactory(IWritFactory(factory).v3Factory());
        require(fee != 0 && pools.getPool(token, usdg, fee) != address(0), NoPool(token, fee));
    }
}
