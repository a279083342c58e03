// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice What Uniswap v3 records of a position.
/// @param tokensOwed0 Withdrawn but not collected, with the fees up to the position's last change.
struct PositionRecord {
    uint96 nonce;
    address operator;
    address token0;
    address token1;
    uint24 fee;
    int24 tickLower;
    int24 tickUpper;
    uint128 liquidity;
    uint256 feeGrowthInside0;
    uint256 feeGrowthInside1;
    uint128 tokensOwed0;
    uint128 tokensOwed1;
}

/// @notice How much liquidity to withdraw, and the least of each token that it must come to.
struct Decrease {
    uint256 tokenId;
    uint128 liquidity;
    uint256 amount0Min;
    uint256 amount1Min;
    uint256 deadline;
}

/// @notice Whom to pay what a position is owed, and the most of each token.
struct Collection {
    uint256 tokenId;
    address recipient;
    uint128 amount0Max;
    uint128 amount1Max;
}

/// @notice The part of Uniswap v3's NonfungiblePositionManager that reads and shrinks a position.
interface IPositionManager {
    event Collect(uint256 indexed tokenId, address recipient, uint256 amount0, uint256 amount1);

    /// @notice Turn liquidity into tokens owed. Nothing is paid until `collect`.
    function decreaseLiquidity(Decrease calldata decrease)
        external
        payable
        returns (uint256 amount0, uint256 amount1);

    function collect(Collection calldata collection)
        external
        payable
        returns (uint256 amount0, uint256 amount1);

    /// @dev Uniswap returns these fields one by one, which is encoded as the struct is.
    function positions(uint256 tokenId) external view returns (PositionRecord memory);

    function ownerOf(uint256 tokenId) external view returns (address);

    function balanceOf(address owner) external view returns (uint256);

    function tokenOfOwnerByIndex(address owner, uint256 index) external view returns (uint256);

    function factory() external view returns (address);
}
