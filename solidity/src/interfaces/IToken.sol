// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20Metadata} from "@openzeppelin/contracts/token/ERC20/extensions/IERC20Metadata.sol";

/// @notice An ERC-20 token, with the errors by which USDG and the stock tokens refuse a transfer.
interface IToken is IERC20Metadata {
    /// @notice USDG is paused.
    error ContractPaused();

    /// @notice USDG's issuer has frozen the sender, the recipient or the spender.
    error AddressFrozen();

    /// @notice The sender holds too little USDG.
    error InsufficientFunds();

    /// @notice The stock token is paused.
    error IsPaused();

    /// @notice The stock token's issuer has blocked the address.
    error Blocked(address account);

    /// @notice Whether the issuer has stopped all transfers.
    /// @return True while no transfer can be made.
    function paused() external view returns (bool);

    /// @notice Whether a stock's feed has been told to stop publishing. USDG reverts.
    /// @return True while its price is not to be relied on.
    function oraclePaused() external view returns (bool);
}
