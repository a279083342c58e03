// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice The part of Uniswap v3's factory that a vault uses.
interface IPoolFactory {
    /// @notice The pool of two tokens, in either order, at a fee tier; zero if there is none.
    function getPool(address tokenA, address tokenB, uint24 fee) external view returns (address);
}

/// @notice The part of a Uniswap v3 pool that a vault uses, and what it logs.
interface IPool {
    /// @notice The positive amount went into the pool, and the other came out.
    event Swap(
        address indexed sender,
        address indexed recipient,
        int256 amount0,
        int256 amount1,
        uint160 sqrtPriceX96,
        uint128 liquidity,
        int24 tick
    );

    function swap(
        address recipient,
        bool zeroForOne,
        int256 amountSpecified,
        uint160 sqrtPriceLimitX96,
        bytes calldata payload
    ) external returns (int256 amount0, int256 amount1);

    function liquidity() external view returns (uint128);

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

    function observations(uint256 index)
        external
        view
        returns (
            uint32 blockTimestamp,
            int56 tickCumulative,
            uint160 secondsPerLiquidityCumulativeX128,
            bool initialized
        );

    function observe(uint32[] calldata secondsAgos)
        external
        view
        returns (int56[] memory tickCumulatives, uint160[] memory secondsPerLiquidityCumulatives);
}

/// @notice How a pool collects payment from whoever called `swap`.
interface ISwapCallback {
    /// @dev The positive delta is owed to the pool. The other side has already been sent.
    function uniswapV3SwapCallback(int256 amount0Delta, int256 amount1Delta, bytes calldata payload)
        external;
}
