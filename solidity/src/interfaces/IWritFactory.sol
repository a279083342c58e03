// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

import {Writ} from "./IWritCustody.sol";

/// @notice Opens vaults. It has no owner and holds nothing.
/// @dev The factory that Writbound deployed on Robinhood Chain has this interface too, but for
/// `takesGuards`.
interface IWritFactory {
    /// @notice A vault was opened. Ids count from 0.
    /// @param id Its place among the factory's vaults.
    /// @param owner Who opened it.
    /// @param vault The new vault.
    /// @param agent The only address that can trade the vault.
    event WritOpened(
        uint256 indexed id, address indexed owner, address indexed vault, address agent
    );

    /// @notice The address is zero.
    error ZeroAddress();

    /// @notice Opens an empty vault that the caller owns. A plain transfer funds it.
    /// @param agent The only address that can trade the vault.
    /// @param writ The bounds on its trading.
    /// @param allow The stocks that it may buy.
    /// @param fees Each stock's fee tier. A zero or missing one takes the pool with the most
    /// liquidity at this moment, which anyone can sway, so name them all.
    /// @return vault The new vault.
    function open(
        address agent,
        Writ calldata writ,
        address[] calldata allow,
        uint24[] calldata fees
    ) external returns (address vault);

    /// @notice The cash token of every vault.
    /// @return USDG, which has 6 decimals.
    function usdg() external view returns (address);

    /// @notice The Uniswap v3 factory whose pools the vaults trade in.
    /// @return The factory's address.
    function v3Factory() external view returns (address);

    /// @notice The code hash that a stock token must have, or zero if any will do.
    /// @return As `extcodehash` gives it.
    function stockCodehash() external view returns (bytes32);

    /// @notice True: its vaults have `setGuard`. A factory whose vaults do not lacks this function.
    /// @return Always true.
    function takesGuards() external view returns (bool);

    /// @notice How many vaults have been opened.
    /// @return One more than the newest id.
    function count() external view returns (uint256);

    /// @notice A vault by its id. It panics past the end.
    /// @param id Its place among the factory's vaults, from 0.
    /// @return The vault.
    function vaultAt(uint256 id) external view returns (address);

    /// @notice Up to `n` vaults, starting at the id `from`.
    /// @param from The id to start at.
    /// @param n The most to return.
    /// @return out The vaults, oldest first.
    function vaults(uint256 from, uint256 n) external view returns (address[] memory out);

    /// @notice The vaults that an address opened, whoever owns them now.
    /// @param owner Who opened them.
    /// @return The vaults, oldest first.
    function vaultsOf(address owner) external view returns (address[] memory);

    /// @notice Whether this factory opened a vault. Anyone can open one, naming any agent.
    /// @param vault Any address.
    /// @return True if it is one of this factory's.
    function isWrit(address vault) external view returns (bool);
}
