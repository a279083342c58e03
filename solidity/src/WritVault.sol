// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {LowLevelCall} from "@openzeppelin/contracts/utils/LowLevelCall.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {TickMath} from "@uniswap/v4-core/src/libraries/TickMath.sol";

import {WritCustody} from "./WritCustody.sol";
import {ITradeGuard} from "./interfaces/IGuard.sol";
import {IPool, ISwapCallback} from "./interfaces/IUniswapV3.sol";
import {Writ} from "./interfaces/IWritCustody.sol";
import {Code, IWritVault} from "./interfaces/IWritVault.sol";
import {BPS} from "./libraries/TermsLib.sol";
import {TwapLib} from "./libraries/TwapLib.sol";
import {FEE_UNIT, WritLib} from "./libraries/WritLib.sol";

/// @notice An account that its agent can trade only inside a writ, and cannot withdraw from.
contract WritVault is IWritVault, ISwapCallback, WritCustody {
    using SafeCast for *;
    using SafeERC20 for IERC20;
    using WritLib for Writ;

    /// @dev A trade on its way through the pool and back to the callback.
    struct Swap {
        address tokenIn;
        address tokenOut;
        uint256 amountIn;
        uint256 minOut;
        uint256 balanceBefore;
    }

    uint8 public constant QUASHED = Code.QUASHED;
    uint8 public constant EXPIRED = Code.EXPIRED;
    uint8 public constant OFF_HOURS = Code.OFF_HOURS;
    uint8 public constant NOT_ALLOWED = Code.NOT_ALLOWED;
    uint8 public constant OVER_TRADE_CAP = Code.OVER_TRADE_CAP;
    uint8 public constant OVER_DAY_CAP = Code.OVER_DAY_CAP;
    uint8 public constant NOT_QUOTE_PAIR = Code.NOT_QUOTE_PAIR;
    uint8 public constant SLIPPAGE = Code.SLIPPAGE;
    uint8 public constant OFF_FEED = Code.OFF_FEED;
    uint8 public constant OVER_LOSS_LIMIT = Code.OVER_LOSS_LIMIT;

    uint32 public constant TWAP_WINDOW = TwapLib.WINDOW;
    uint256 public constant MAX_REASON = 280;
    uint16 public constant MAX_SLIPPAGE_LIMIT = WritLib.MAX_SLIPPAGE_BPS;

    uint88 private _seq;
    mapping(uint256 day => uint256 notional) public spentOn;

    /// @dev The pool that may be paid, once, in the swap under way.
    IPool private transient _payable;
    /// @dev What the callback measured as received.
    uint256 private transient _received;

    /// @notice Only the pool that the vault is swapping in can ask for payment, up to `amountIn`.
    error UnexpectedCallback();

    constructor(address poolFactory, address cash, bytes32 codehash)
        WritCustody(poolFactory, cash, codehash)
    {}

    modifier onlyAgent() {
        require(msg.sender == agent, NotAgent());
        _;
    }

    /// @inheritdoc IWritVault
    // The total is written after the swap, which decides it, and under the lock.
    // slither-disable-next-line reentrancy-no-eth
    function execute(
        address tokenIn,
        address tokenOut,
        uint256 amountIn,
        uint256 minOut,
        uint24 fee,
        string calldata reason
    ) external onlyAgent nonReentrant returns (uint8 code, uint256 amountOut) {
        require(amountIn > 0, ZeroAmount());
        require(bytes(reason).length <= MAX_REASON, ReasonTooLong(bytes(reason).length));
        _requireBalance(tokenIn, amountIn);

        ++_seq;
        Swap memory swap = Swap({
            tokenIn: tokenIn,
            tokenOut: tokenOut,
            amountIn: amountIn,
            minOut: minOut,
            balanceBefore: 0
        });
        code = _checkBeforeSwap(swap, fee);
        if (code == Code.FILED) (code, amountOut) = _trySwap(swap);

        if (code == Code.FILED) _file(swap, amountOut, reason);
        else emit Refused(_seq, code, swap.tokenIn, swap.tokenOut, swap.amountIn, reason);
    }

    /// @notice Pays the pool, then checks what came back. Reverting here undoes the swap.
    /// @dev The pool is Uniswap's own, so it hands `payload` back unchanged.
    function uniswapV3SwapCallback(int256 amount0Delta, int256 amount1Delta, bytes calldata payload)
        external
    {
        require(msg.sender == address(_payable), UnexpectedCallback());
        _payable = IPool(address(0));
        Swap memory swap = abi.decode(payload, (Swap));
        uint256 owed = (swap.tokenIn < swap.tokenOut ? amount0Delta : amount1Delta).toUint256();
        require(owed <= swap.amountIn, UnexpectedCallback());

        IERC20(swap.tokenIn).safeTransfer(msg.sender, owed);

        uint256 received = _balance(swap.tokenOut) - swap.balanceBefore;
        require(received >= swap.minOut, Refusal(Code.SLIPPAGE));
        if (swap.tokenOut == usdg) {
            uint8 code = _writ.checkCaps(received, spentToday());
            require(code == Code.FILED, Refusal(code));
        }
        if (_guarded) _askGuard(swap, received);
        // `execute` logs it.
        // slither-disable-next-line events-maths
        _received = received;
    }

    // Views

    /// @inheritdoc IWritVault
    // The deployed vault rounds after the fee and again after the guard, so this does too.
    // slither-disable-next-line divide-before-multiply
    function quoteTwap(address tokenIn, address tokenOut, uint256 amountIn)
        public
        view
        returns (uint256 expectedOut, uint256 minOutFloor, uint24 fee, uint32 windowUsed)
    {
        Stock storage stock = _stockOf(tokenIn, tokenOut);
        if (!_isPair(tokenIn, tokenOut) || address(stock.pool) == address(0)) return (0, 0, 0, 0);
        require(amountIn <= type(uint128).max, TwapAmountTooLarge());

        int24 tick;
        (tick, windowUsed) = TwapLib.meanTick(stock.pool);
        fee = stock.fee;
        expectedOut = TwapLib.convert(tick, amountIn, tokenIn < tokenOut);
        expectedOut = (expectedOut * (FEE_UNIT - fee)) / FEE_UNIT;
        minOutFloor = (expectedOut * (BPS - _writ.maxSlippageBps)) / BPS;
    }

    /// @inheritdoc IWritVault
    function seq() external view returns (uint256) {
        return _seq;
    }

    /// @inheritdoc IWritVault
    function isActive() external view returns (bool) {
        return _writ.checkActive() == Code.FILED;
    }

    /// @inheritdoc IWritVault
    function today() public view returns (uint256) {
        return block.timestamp / 1 days;
    }

    /// @inheritdoc IWritVault
    function spentToday() public view returns (uint256) {
        return spentOn[today()];
    }

    /// @inheritdoc IWritVault
    function leftToday() external view returns (uint256) {
        uint256 spent = spentToday();
        return spent < _writ.maxPerDay ? _writ.maxPerDay - spent : 0;
    }

    // Internals

    function _requireBalance(address token, uint256 need) private view {
        uint256 have = _balance(token);
        require(have >= need, InsufficientBalance(token, have, need));
    }

    function _checkBeforeSwap(Swap memory swap, uint24 fee) private view returns (uint8 code) {
        (address tokenIn, address tokenOut) = (swap.tokenIn, swap.tokenOut);
        code = _writ.checkActive();
        if (code != Code.FILED) return code;

        if (tokenIn != usdg && !_stocks[tokenIn].everAllowed) return Code.NOT_ALLOWED;
        if (tokenOut != usdg && !_stocks[tokenOut].allowed) return Code.NOT_ALLOWED;

        if (!_isPair(tokenIn, tokenOut)) return Code.NOT_QUOTE_PAIR;

        if (tokenIn == usdg) code = _writ.checkCaps(swap.amountIn, spentToday());
        if (code != Code.FILED) return code;
        if (fee != _stockOf(tokenIn, tokenOut).fee) return Code.NOT_QUOTE_PAIR;

        (, uint256 floor,,) = quoteTwap(tokenIn, tokenOut, swap.amountIn);
        if (swap.minOut == 0 || swap.minOut < floor) return Code.SLIPPAGE;
    }

    // The pool must re-enter, through the callback, and no one else can.
    // slither-disable-next-line reentrancy-benign
    function _trySwap(Swap memory swap) private returns (uint8 code, uint256 amountOut) {
        IPool pool = _stockOf(swap.tokenIn, swap.tokenOut).pool;
        bool zeroForOne = swap.tokenIn < swap.tokenOut;
        // No price limit: `minOut` is the guard.
        uint160 limit = zeroForOne ? TickMath.MIN_SQRT_PRICE + 1 : TickMath.MAX_SQRT_PRICE - 1;
        swap.balanceBefore = _balance(swap.tokenOut);

        _payable = pool;
        try pool.swap(
            address(this), zeroForOne, swap.amountIn.toInt256(), limit, abi.encode(swap)
        ) {
            return (Code.FILED, _received);
        } catch (bytes memory failure) {
            _payable = IPool(address(0));
            return (_refusalIn(failure), 0);
        }
    }

    function _askGuard(Swap memory swap, uint256 received) private view {
        uint24 fee = _stockOf(swap.tokenIn, swap.tokenOut).fee;
        uint8 code =
            ITradeGuard(guard).check(swap.tokenIn, swap.tokenOut, swap.amountIn, received, fee);
        require(code == Code.FILED, Refusal(code));
    }

    /// @dev Only a refusal is swallowed, so too little gas can never be logged as one.
    function _refusalIn(bytes memory failure) private view returns (uint8) {
        require(failure.length > 0, SwapOutOfGas());
        uint8 code = uint8(failure[failure.length - 1]);
        bool ours = code == Code.SLIPPAGE || code == Code.OVER_TRADE_CAP
            || code == Code.OVER_DAY_CAP
            || (_guarded
                && (code == Code.OFF_HOURS
                    || code == Code.OFF_FEED
                    || code == Code.OVER_LOSS_LIMIT));
        // A token could imitate the error, so only the callback's own codes are believed.
        if (
            !ours || keccak256(failure) != keccak256(abi.encodeWithSelector(Refusal.selector, code))
        ) {
            LowLevelCall.bubbleRevert(failure);
        }
        return code;
    }

    function _file(Swap memory swap, uint256 amountOut, string calldata reason) private {
        uint256 notional = swap.tokenIn == usdg ? swap.amountIn : amountOut;
        uint256 spent = spentOn[today()] += notional;
        emit Filed(
            _seq,
            swap.tokenIn,
            swap.tokenOut,
            swap.amountIn,
            amountOut,
            notional,
            spent,
            _writ.maxPerTrade,
            _writ.maxPerDay,
            reason
        );
    }

    function _isPair(address tokenIn, address tokenOut) private view returns (bool) {
        return (tokenIn == usdg) != (tokenOut == usdg);
    }

    function _stockOf(address tokenIn, address tokenOut) private view returns (Stock storage) {
        return _stocks[tokenIn == usdg ? tokenOut : tokenIn];
    }
}
