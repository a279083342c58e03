// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Writ} from "../libraries/WritLib.sol";
import {Exam, IExams} from "./IExams.sol";
import {IListings} from "./IListings.sol";

/// @notice The account that a passed exam earned. All zeros until it is funded.
/// @param expiry When its vault stops trading, its seat comes free and anyone may settle it.
/// @param balance The USDG that its vault held at settlement.
/// @param share What the payee earned of that, whether it was paid or is owed.
struct Account {
    address vault;
    uint64 expiry;
    bool quashed;
    uint256 balance;
    uint256 share;
}

/// @notice Examines trading agents, stakes those that pass, and shares out what they make.
/// @dev The Desk owns every vault that it opens, and uses that power only to quash, settle and
/// recover. It cannot change a writ or an agent, or take money out before settlement. It trusts the
/// factory that it was deployed with, which names its USDG and gives its vaults their code.
///
/// Amounts are a token's raw units; USDG has six decimals. USDG is assumed to have one address, to
/// take no fee and not to rebase. It may be paused, and may freeze any address. Its issuer can also
/// burn a frozen balance, and no promise here survives that. Nothing that a stock token's code
/// does can hold up a settlement's USDG, though a sequencer that dropped its transfers could.
interface IDesk is IExams, IListings {
    /// @notice A passed exam got its vault and its stake.
    event Funded(
        uint256 indexed id,
        address indexed vault,
        address indexed agent,
        uint256 stake,
        uint256 expiry
    );
    /// @notice The firm stopped an account for good.
    event Quashed(uint256 indexed id);
    /// @notice An account was closed. Unless `paid`, its `share` is owed to the payee.
    event Settled(
        uint256 indexed id, address indexed payee, uint256 balance, uint256 share, bool paid
    );
    /// @notice A settled vault held stock. Unless `moved` to the Desk, it waits for `recover`.
    /// @dev `amount` is 0 if the token would not tell.
    event Unsold(uint256 indexed id, address indexed token, uint256 amount, bool moved);
    /// @notice A payee was paid all that it was owed.
    event Claimed(address indexed payee, uint256 amount);
    /// @notice What lay in a settled vault was moved to the Desk, as the firm's.
    event Recovered(uint256 indexed id, address indexed token, uint256 amount);
    /// @notice The firm took tokens out of the Desk.
    event Swept(address indexed token, address indexed to, uint256 amount);
    /// @notice The token that a payee must hold was set, or cleared.
    event TokenSet(address indexed token, uint256 minimum);

    /// @notice Every seat is taken. One comes free when an account is settled or expires.
    error NoFreeSeat(uint256 id);
    /// @notice The Desk has too little USDG that it does not owe.
    error TreasuryTooLow(uint256 free, uint256 needed);
    /// @notice The payee holds too little of the Desk's token.
    error BelowMinimum(uint256 id, uint256 held, uint256 minimum);
    /// @notice No stock is allowed, so a vault could trade nothing.
    error NoAllowedStock();
    /// @notice The account is quashed already.
    error AlreadyQuashed(uint256 id);
    /// @notice The account has neither expired nor been quashed.
    error NotDue(uint256 id, uint256 expiry);
    /// @notice Only the firm or the payee can choose to leave the share owed.
    error NotFirmOrPayee(uint256 id, address caller);
    /// @notice Not all of the vault's USDG reached the Desk.
    error Shortfall(uint256 id, uint256 expected, uint256 received);
    /// @notice The Desk owes this address nothing.
    error NothingOwed(address payee);
    /// @notice The vault holds none of this token.
    error NothingToRecover(uint256 id, address token);

    /// @notice Opens a vault under `writOf` for a passed exam, and stakes it. Only the firm may.
    /// @dev It needs a free seat, a stake that is not owed to anyone, an allowed stock and, if a
    /// token is set, the payee's minimum of it. A pass is no right to be funded.
    function fund(uint256 id) external returns (address vault);

    /// @notice Stops an account's trading for good, so that it can be settled. Only the firm may.
    /// @dev Stock that is held then can never be sold, and counts for nothing to the payee.
    function quash(uint256 id) external;

    /// @notice Closes an account that has expired or was quashed, and pays its payee. Anyone may.
    /// @dev Profit is the vault's USDG above the stake, wherever it came from. The payee's share of
    /// it rounds down, so the firm gains under one unit; a loss is the firm's alone. Unsold stock
    /// goes to the firm uncounted. If the payee cannot receive USDG the share is owed, and a stock
    /// that cannot move stays behind. At any gas limit this does all of that or reverts.
    function settle(uint256 id) external;

    /// @notice The same, but the share is only recorded as owed. The firm or the payee may.
    /// @dev A sequencer can drop a whole transaction that pays a screened address. This still calls
    /// every stock of the vault, so it is no way round one of those being screened.
    function settleToClaim(uint256 id) external;

    /// @notice Pays the caller all that it is owed.
    function claim() external;

    /// @notice Pays a payee all that it is owed. Anyone may.
    function claimFor(address payee) external;

    /// @notice Moves a settled vault's whole balance of a token to the Desk. Anyone may.
    function recover(uint256 id, address token) external;

    /// @notice Sends tokens out of the Desk, but never USDG that is owed. Only the firm may.
    function sweep(address token, address to, uint256 amount) external;

    /// @notice Names a token that a payee must hold to be funded; zero for none. Only the firm may.
    function setToken(address token, uint256 minimum) external;

    /// @notice An exam's account.
    function accounts(uint256 id) external view returns (Account memory);

    /// @notice Up to `count` exams from the id `first` on, and their accounts.
    /// @dev The page ends with the last exam. A `first` of 0 is taken as 1.
    function page(uint256 first, uint256 count)
        external
        view
        returns (Exam[] memory examPage, Account[] memory accountPage);

    /// @notice The writ that an account funded now would get.
    function writOf() external view returns (Writ memory);

    /// @notice How many more accounts could be active now.
    function freeSeats() external view returns (uint256);

    /// @notice The Desk's USDG less what it owes: what can be staked or swept.
    function treasury() external view returns (uint256);

    /// @notice The USDG that a payee can claim.
    function owed(address payee) external view returns (uint256);

    /// @notice The USDG that all payees can claim.
    function totalOwed() external view returns (uint256);

    /// @notice The token that a payee must hold, or zero, and how much of it.
    function gate() external view returns (address token, uint256 minimum);
}
