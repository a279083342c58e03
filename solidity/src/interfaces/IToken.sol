// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// @notice An ERC-20 token, with the errors by which USDG and the stock tokens refuse a transfer.
/// @dev It spells ERC-20 out, so that a project can import it with no other library.
interface IToken {
    /// @notice Tokens moved.
    /// @param from Who held them, or zero if they were minted.
    /// @param to Who holds them now, or zero if they were burnt.
    /// @param value In raw units.
    event Transfer(address indexed from, address indexed to, uint256 value);

    /// @notice An allowance was set.
    /// @param owner Whose tokens may be spent.
    /// @param spender Who may spend them.
    /// @param value In raw units.
    event Approval(address indexed owner, address indexed spender, uint256 value);

    /// @notice USDG is paused.
    error ContractPaused();

    /// @notice USDG's issuer has frozen the sender, the recipient or the spender.
    error AddressFrozen();

    /// @notice The sender holds too little USDG.
    error InsufficientFunds();

    /// @notice The spender has not been approved for this much USDG.
    error InsufficientAllowance();

    /// @notice The address is zero.
    error ZeroAddress();

    /// @notice The stock token is paused.
    error IsPaused();

    /// @notice The stock token's issuer has blocked the address.
    error Blocked(address account);

    // The standard errors of ERC-6093.

    /// @notice The sender holds too little of the token.
    error ERC20InsufficientBalance(address sender, uint256 balance, uint256 needed);

    /// @notice The spender has not been approved for this much of the token.
    error ERC20InsufficientAllowance(address spender, uint256 allowance, uint256 needed);

    /// @notice The token cannot be sent from this address.
    error ERC20InvalidSender(address sender);

    /// @notice The token cannot be sent to this address.
    error ERC20InvalidReceiver(address receiver);

    /// @notice This address cannot give an allowance.
    error ERC20InvalidApprover(address approver);

    /// @notice This address cannot be given an allowance.
    error ERC20InvalidSpender(address spender);

    /// @notice Sends some of the caller's tokens.
    /// @param to Who receives them.
    /// @param value In raw units.
    /// @return True. USDG and the stock tokens revert if they refuse.
    function transfer(address to, uint256 value) external returns (bool);

    /// @notice Sends another's tokens, out of the caller's allowance.
    /// @param from Who holds them.
    /// @param to Who receives them.
    /// @param value In raw units.
    /// @return True. USDG and the stock tokens revert if they refuse.
    function transferFrom(address from, address to, uint256 value) external returns (bool);

    /// @notice Replaces an address's allowance over the caller's tokens.
    /// @param spender Who may spend them.
    /// @param value In raw units.
    /// @return True. USDG and the stock tokens revert if they refuse.
    function approve(address spender, uint256 value) external returns (bool);

    /// @notice How much of one address's tokens another may still spend.
    /// @param owner Who holds them.
    /// @param spender Who may spend them.
    /// @return In raw units.
    function allowance(address owner, address spender) external view returns (uint256);

    /// @notice What an address holds.
    /// @param account Any address.
    /// @return In raw units.
    function balanceOf(address account) external view returns (uint256);

    /// @notice What all addresses hold together.
    /// @return In raw units.
    function totalSupply() external view returns (uint256);

    /// @notice The token's full name.
    /// @return Such as "Global Dollar".
    function name() external view returns (string memory);

    /// @notice The token's ticker.
    /// @return Such as "USDG".
    function symbol() external view returns (string memory);

    /// @notice How many digits of a raw amount come after the point.
    /// @return 6 for USDG, and 18 for a stock.
    function decimals() external view returns (uint8);

    /// @notice Whether the issuer has stopped all transfers.
    /// @return True while no transfer can be made.
    function paused() external view returns (bool);

    /// @notice Whether a stock's feed has been told to stop publishing. USDG reverts.
    /// @return True while its price is not to be relied on.
    function oraclePaused() external view returns (bool);
}
