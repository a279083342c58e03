// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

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
    /// @notice A position's owed tokens were paid out.
    /// @param tokenId The position's id.
    /// @param recipient Who receives the tokens.
    /// @param amount0 Of the pool's token0, in raw units.
    /// @param amount1 Of its token1, in raw units.
    event Collect(uint256 indexed tokenId, address recipient, uint256 amount0, uint256 amount1);

    /// @notice Turn liquidity into tokens owed. Nothing is paid until `collect`.
    /// @param decrease The position, the liquidity to remove, the least amounts and a deadline.
    /// @return amount0 Of the pool's token0, in raw units.
    /// @return amount1 Of its token1, in raw units.
    function decreaseLiquidity(Decrease calldata decrease)
        external
        payable
        returns (uint256 amount0, uint256 amount1);

    /// @notice Pays out what a position is owed.
    /// @param collection The position, the recipient and the most to take.
    /// @return amount0 Of the pool's token0, in raw units.
    /// @return amount1 Of its token1, in raw units.
    function collect(Collection calldata collection)
        external
        payable
        returns (uint256 amount0, uint256 amount1);

    /// @notice A position's pool, range, liquidity and owed tokens.
    /// @dev Uniswap returns these fields one by one, which is encoded as the struct is.
    /// @param tokenId The position's id.
    /// @return The position.
    function positions(uint256 tokenId) external view returns (PositionRecord memory);

    /// @notice Who owns a position.
    /// @param tokenId The position's id.
    /// @return Its owner.
    function ownerOf(uint256 tokenId) external view returns (address);

    /// @notice How many positions an address owns.
    /// @param owner Any address.
    /// @return The count.
    function balanceOf(address owner) external view returns (uint256);

    /// @notice One of an address's positions.
    /// @param owner Any address.
    /// @param index From 0 to one under its `balanceOf`.
    /// @return The position's id.
    function tokenOfOwnerByIndex(address owner, uint256 index) external view returns (uint256);

    /// @notice The Uniswap v3 factory whose pools it uses.
    /// @return The factory's address.
    function factory() external view returns (address);
}
