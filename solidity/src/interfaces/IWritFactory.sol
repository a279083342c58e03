// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Writ} from "../libraries/WritLib.sol";

/// @notice Opens vaults. It has no owner and holds nothing.
/// @dev The factory that Writbound deployed on Robinhood Chain has this interface too, but for
/// `takesGuards`.
interface IWritFactory {
    /// @notice A vault was opened. Ids count from 0.
    event WritOpened(
        uint256 indexed id, address indexed owner, address indexed vault, address agent
    );

    /// @notice The address is zero.
    error ZeroAddress();

    /// @notice Opens an empty vault that the caller owns. A plain transfer funds it.
    /// @param allow The stocks that it may buy.
    /// @param fees Each stock's fee tier. A zero or missing one takes the pool with the most
    /// liquidity at this moment, which anyone can sway, so name them all.
    function open(
        address agent,
        Writ calldata writ,
        address[] calldata allow,
        uint24[] calldata fees
    ) external returns (address vault);

    /// @notice The cash token of every vault.
    function usdg() external view returns (address);

    /// @notice The Uniswap v3 factory whose pools the vaults trade in.
    function v3Factory() external view returns (address);

    /// @notice The code hash that a stock token must have, or zero if any will do.
    function stockCodehash() external view returns (bytes32);

    /// @notice True: its vaults have `setGuard`. A factory whose vaults do not lacks this function.
    function takesGuards() external view returns (bool);

    /// @notice How many vaults have been opened.
    function count() external view returns (uint256);

    /// @notice A vault by its id. It panics past the end.
    function vaultAt(uint256 id) external view returns (address);

    /// @notice Up to `n` vaults, starting at the id `from`.
    function vaults(uint256 from, uint256 n) external view returns (address[] memory out);

    /// @notice The vaults that an address opened, whoever owns them now.
    function vaultsOf(address owner) external view returns (address[] memory);

    /// @notice Whether this factory opened a vault. Anyone can open one, naming any agent.
    function isWrit(address vault) external view returns (bool);
}
