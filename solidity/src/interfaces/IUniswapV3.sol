// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice The part of Uniswap v3's factory that a vault uses.
interface IPoolFactory {
    /// @notice The pool of two tokens, in either order, at a fee tier; zero if there is none.
    /// @param tokenA One token.
    /// @param tokenB The other.
    /// @param fee In millionths.
    /// @return The pool's address.
    function getPool(address tokenA, address tokenB, uint24 fee) external view returns (address);
}

/// @notice The part of a Uniswap v3 pool that a vault uses, and what it logs.
interface IPool {
    /// @notice The positive amount went into the pool, and the other came out.
    /// @param sender Who called the pool.
    /// @param recipient Who receives the tokens.
    /// @param amount0 Of the pool's token0, in raw units.
    /// @param amount1 Of its token1, in raw units.
    /// @param sqrtPriceX96 The square root of token0's price in token1, times 2^96.
    /// @param liquidity What is in range afterwards.
    /// @param tick The price as a power of 1.0001.
    event Swap(
        address indexed sender,
        address indexed recipient,
        int256 amount0,
        int256 amount1,
        uint160 sqrtPriceX96,
        uint128 liquidity,
        int24 tick
    );

    /// @notice Swaps one of the pool's tokens for the other, and calls back for the payment.
    /// @param recipient Who receives the tokens.
    /// @param zeroForOne Whether token0 is paid in.
    /// @param amountSpecified Positive for an exact amount in, and negative for one out.
    /// @param sqrtPriceLimitX96 The price at which to stop.
    /// @param payload Passed to the callback.
    /// @return amount0 Of the pool's token0, in raw units.
    /// @return amount1 Of its token1, in raw units.
    function swap(
        address recipient,
        bool zeroForOne,
        int256 amountSpecified,
        uint160 sqrtPriceLimitX96,
        bytes calldata payload
    ) external returns (int256 amount0, int256 amount1);

    /// @notice The liquidity that is in range.
    /// @return Uniswap's measure of depth.
    function liquidity() external view returns (uint128);

    /// @notice The pool's price, and the state of its ring of observations.
    /// @return sqrtPriceX96 The square root of token0's price in token1, times 2^96.
    /// @return tick The price as a power of 1.0001.
    /// @return observationIndex Where the newest observation is.
    /// @return observationCardinality How many the ring holds.
    /// @return observationCardinalityNext How many it will grow to.
    /// @return feeProtocol Uniswap's share of the fee.
    /// @return unlocked False during a swap.
    function slot0()
        external
        view
        returns (
            uint160 sqrtPriceX96,
            int24 tick,
            uint16 observationIndex,
            uint16 observationCardinality,
            uint16 observationCardinalityNext,
            uint8 feeProtocol,
            bool unlocked
        );

    /// @notice One entry of the pool's ring of observations.
    /// @param index Its place in the ring.
    /// @return blockTimestamp When it was written, in Unix seconds.
    /// @return tickCumulative The sum of the tick over each second so far.
    /// @return secondsPerLiquidityCumulativeX128 The same of one over the liquidity, times 2^128.
    /// @return initialized Whether it has been written.
    function observations(uint256 index)
        external
        view
        returns (
            uint32 blockTimestamp,
            int56 tickCumulative,
            uint160 secondsPerLiquidityCumulativeX128,
            bool initialized
        );

    /// @notice The pool's running sums at some past moments.
    /// @param secondsAgos How long before now each moment is.
    /// @return tickCumulatives The sum of the tick over each second, up to each.
    /// @return secondsPerLiquidityCumulatives The same of one over the liquidity, times 2^128.
    function observe(uint32[] calldata secondsAgos)
        external
        view
        returns (int56[] memory tickCumulatives, uint160[] memory secondsPerLiquidityCumulatives);
}

/// @notice How a pool collects payment from whoever called `swap`.
interface ISwapCallback {
    /// @notice Called by a pool during a swap, for its payment.
    /// @dev The positive delta is owed to the pool. The other side has already been sent.
    /// @param amount0Delta The change in the pool's token0.
    /// @param amount1Delta The change in its token1.
    /// @param payload What `swap` was given.
    function uniswapV3SwapCallback(int256 amount0Delta, int256 amount1Delta, bytes calldata payload)
        external;
}
