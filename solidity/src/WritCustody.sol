// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";

import {Owned} from "./Owned.sol";
import {IPool, IPoolFactory} from "./interfaces/IUniswapV3.sol";
import {IWritCustody, Writ} from "./interfaces/IWritCustody.sol";
import {WritLib} from "./libraries/WritLib.sol";

/// @notice The owner's side of a vault. `WritVault` adds the agent's.
abstract contract WritCustody is IWritCustody, Owned, ReentrancyGuardTransient {
    using SafeERC20 for IERC20;

    /// @dev One slot, so that a trade reads all that it needs of a stock at once.
    struct Stock {
        IPool pool;
        uint24 fee;
        bool allowed;
        bool everAllowed;
    }

    // Every clone runs this contract's code, so they all share these.
    // forge-lint: disable-start(screaming-snake-case-immutable)
    address public immutable writFactory = msg.sender;
    address public immutable usdg;
    address public immutable v3Factory;
    bytes32 public immutable stockCodehash;
    // forge-lint: disable-end(screaming-snake-case-immutable)

    Writ internal _writ;
    mapping(address token => Stock) internal _stocks;
    address[] private _seen;
    address public guard;
    /// @dev These two come last, to share a slot with `WritVault`'s counter. A trade in a vault
    /// with no guard then reads nothing more to learn that.
    address public agent;
    bool internal _guarded;

    /// @notice Only the factory sets a vault up, and only once.
    error CannotInitialize();

    constructor(address poolFactory, address cash, bytes32 codehash) Ownable(msg.sender) {
        (v3Factory, usdg, stockCodehash) = (poolFactory, cash, codehash);
    }

    /// @notice Sets up a new clone. The factory calls it in the transaction that creates the clone.
    function initialize(
        address firstOwner,
        address firstAgent,
        Writ calldata firstWrit,
        address[] calldata allow,
        uint24[] calldata fees
    ) external {
        require(msg.sender == writFactory && owner() == address(0), CannotInitialize());

        _transferOwnership(firstOwner);
        _setAgent(firstAgent);
        _setWrit(firstWrit);
        for (uint256 i; i < allow.length; ++i) {
            if (i < fees.length && fees[i] != 0) _pin(allow[i], fees[i]);
            _setAllowed(allow[i], true);
        }
    }

    // The owner

    /// @inheritdoc IWritCustody
    function withdraw(address token, address to, uint256 amount) external onlyOwner nonReentrant {
        require(to != address(0), ZeroAddress());
        _send(token, to, amount);
    }

    /// @inheritdoc IWritCustody
    function withdrawAll(address to) external onlyOwner nonReentrant {
        require(to != address(0), ZeroAddress());
        _sendAll(usdg, to);
        address[] memory seen = _seen;
        for (uint256 i; i < seen.length; ++i) {
            _sendAll(seen[i], to);
        }
    }

    /// @inheritdoc IWritCustody
    function quash() external onlyOwner {
        _writ.quashed = true;
        emit Quashed(true);
    }

    /// @inheritdoc IWritCustody
    function unquash() external onlyOwner {
        _writ.quashed = false;
        emit Quashed(false);
    }

    /// @inheritdoc IWritCustody
    function setWrit(Writ calldata w) external onlyOwner {
        _setWrit(w);
    }

    /// @inheritdoc IWritCustody
    function setAgent(address a) external onlyOwner {
        _setAgent(a);
    }

    /// @inheritdoc IWritCustody
    // Zero takes the guard away.
    // slither-disable-next-line missing-zero-check
    function setGuard(address newGuard) external onlyOwner {
        (guard, _guarded) = (newGuard, newGuard != address(0));
        emit GuardSet(newGuard);
    }

    /// @inheritdoc IWritCustody
    function setAllowed(address[] calldata tokens, bool ok) external onlyOwner {
        _setEachAllowed(tokens, ok);
    }

    /// @inheritdoc IWritCustody
    function replaceAllowList(address[] calldata tokens) external onlyOwner {
        _setEachAllowed(allowList(), false);
        _setEachAllowed(tokens, true);
    }

    /// @inheritdoc IWritCustody
    function setPoolFee(address stock, uint24 fee) external onlyOwner {
        _requireStockSide(stock);
        _pin(stock, fee);
    }

    /// @notice Offers the vault to a new owner, who may not be its agent.
    function transferOwnership(address newOwner) public override onlyOwner {
        require(newOwner != agent, RoleClash());
        super.transferOwnership(newOwner);
    }

    // Views

    /// @inheritdoc IWritCustody
    function writ() external view returns (Writ memory) {
        return _writ;
    }

    /// @inheritdoc IWritCustody
    /// @dev Derived, because keeping a second list would add a fifth to the cost of opening.
    function allowList() public view returns (address[] memory list) {
        list = _seen;
        uint256 length = 0;
        for (uint256 i; i < list.length; ++i) {
            if (_stocks[list[i]].allowed) list[length++] = list[i];
        }
        // Solidity has no other way to shorten an array in memory.
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            mstore(list, length)
        }
    }

    /// @inheritdoc IWritCustody
    function seenTokens() external view returns (address[] memory) {
        return _seen;
    }

    /// @inheritdoc IWritCustody
    function allowed(address token) external view returns (bool) {
        return _stocks[token].allowed;
    }

    /// @inheritdoc IWritCustody
    function everAllowed(address token) external view returns (bool) {
        return _stocks[token].everAllowed;
    }

    /// @inheritdoc IWritCustody
    function pinnedPool(address stock) external view returns (address pool) {
        return address(_stocks[stock].pool);
    }

    /// @inheritdoc IWritCustody
    function poolFee(address stock) external view returns (uint24 fee) {
        return _stocks[stock].fee;
    }

    // Internals

    function _balance(address token) internal view returns (uint256) {
        return IERC20(token).balanceOf(address(this));
    }

    function _sendAll(address token, address to) private {
        uint256 amount = _balance(token);
        if (amount > 0) _send(token, to, amount);
    }

    function _send(address token, address to, uint256 amount) private {
        IERC20(token).safeTransfer(to, amount);
        emit Withdrawn(token, to, amount);
    }

    function _setAgent(address a) private {
        require(a != address(0), ZeroAddress());
        require(a != owner(), RoleClash());
        agent = a;
        emit AgentSet(a);
    }

    function _setWrit(Writ calldata w) private {
        require(WritLib.isValid(w), BadWrit());
        bool wasQuashed = _writ.quashed;
        _writ = w;
        emit WritSet(
            w.maxPerTrade, w.maxPerDay, w.activeFrom, w.activeTo, w.expiry, w.maxSlippageBps
        );
        if (w.quashed != wasQuashed) emit Quashed(w.quashed);
    }

    function _setEachAllowed(address[] memory tokens, bool ok) private {
        for (uint256 i; i < tokens.length; ++i) {
            _setAllowed(tokens[i], ok);
        }
    }

    function _setAllowed(address token, bool ok) private {
        _requireStockSide(token);
        Stock storage stock = _stocks[token];
        if (ok) {
            require(stockCodehash == 0 || token.codehash == stockCodehash, NotStockToken(token));
            if (address(stock.pool) == address(0)) _pin(token, _deepestTier(token));
            if (!stock.everAllowed) _seen.push(token);
            stock.everAllowed = true;
        }
        stock.allowed = ok;
        emit Allowed(token, ok);
    }

    function _requireStockSide(address token) private view {
        require(token != address(0) && token != usdg, BadToken(token));
    }

    function _pin(address token, uint24 fee) private {
        address pool = IPoolFactory(v3Factory).getPool(token, usdg, fee);
        require(pool != address(0), NoPool(token, fee));
        Stock storage stock = _stocks[token];
        (stock.pool, stock.fee) = (IPool(pool), fee);
        emit PoolPinned(token, pool, fee);
    }

    /// @dev Zero, which is no tier, if the token has no pool at all.
    function _deepestTier(address token) private view returns (uint24 deepest) {
        uint24[4] memory tiers = [uint24(100), 500, 3000, 10_000];
        uint128 most = 0;
        for (uint256 i; i < tiers.length; ++i) {
            address pool = IPoolFactory(v3Factory).getPool(token, usdg, tiers[i]);
            if (pool == address(0)) continue;
            uint128 liquidity = IPool(pool).liquidity();
            if (deepest == 0 || liquidity > most) (deepest, most) = (tiers[i], liquidity);
        }
    }
}
