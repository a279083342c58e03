// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

import {Exam, IExams} from "./IExams.sol";
import {GuardTerms} from "./IGuard.sol";
import {IListings} from "./IListings.sol";
import {ITreasury} from "./ITreasury.sol";
import {Writ} from "./IWritCustody.sol";

/// @notice The account that a passed exam earned. All zeros until it is funded.
/// @param expiry When its vault stops trading, its seat comes free and anyone may settle it.
/// @param balance The USDG that its vault held at settlement, plus the proceeds of later sales.
/// @param share What the payee earned of that, whether it was paid or is owed.
struct Account {
    address vault;
    uint64 expiry;
    bool quashed;
    uint256 balance;
    uint256 share;
}

/// @notice Who values and sells an account's stock, and until when. All zeros until it is funded.
/// @param guard The account's own `IGuard`.
/// @param graceEndsAt The grace after its expiry or its quash, whichever came first.
/// @param recoverableAt When `recover` can take its stock. 0 unless it was settled after the grace,
/// or with dust left.
struct Closing {
    address guard;
    uint48 graceEndsAt;
    uint48 recoverableAt;
}

/// @notice Examines trading agents, stakes those that pass, and shares out what they make.
/// @dev The Desk owns every vault that it opens, and uses that power only to quash, close, pay
/// out, settle and recover. It changes a writ and an agent only for the length of a closing sale, and
/// before settlement takes out only the profit that a payee asks it to. It trusts the factory that
/// it was deployed with, which names its USDG and gives its vaults their code. Nothing that a stock,
/// a pool or a feed does can hold up a settlement's USDG for longer than the grace.
interface IDesk is ITreasury, IExams, IListings {
    /// @notice A passed exam got its vault and its stake.
    /// @param id The exam's id.
    /// @param vault The account's vault.
    /// @param agent The only address that can trade the vault.
    /// @param stake What the vault was given, in USDG units.
    /// @param expiry The Unix second from which it cannot trade.
    event Funded(
        uint256 indexed id,
        address indexed vault,
        address indexed agent,
        uint256 stake,
        uint256 expiry
    );

    /// @notice An account was stopped for good.
    /// @param id The exam's id.
    event Quashed(uint256 indexed id);

    /// @notice An account was shared out. Unless `paid`, its `share` is owed to the payee.
    /// @param id The exam's id.
    /// @param payee Who is paid the account's share of profit.
    /// @param balance The vault's final USDG units.
    /// @param share The payee's part of them.
    /// @param paid Whether the share reached the payee.
    event Settled(
        uint256 indexed id, address indexed payee, uint256 balance, uint256 share, bool paid
    );

    /// @notice A forward account's profit was shared, and it goes on. Unless `paid`, `share` is owed.
    /// @param id The exam's id.
    /// @param payee Who is paid the account's share of profit.
    /// @param profit The USDG units that left the vault.
    /// @param share The payee's part of them.
    /// @param paid Whether the share reached the payee.
    event PaidOut(
        uint256 indexed id, address indexed payee, uint256 profit, uint256 share, bool paid
    );

    /// @notice A settled account's stock was sold. The totals are new, and the share's rise is owed.
    /// @param id The exam's id.
    /// @param payee Who is paid the account's share of profit.
    /// @param balance The account's USDG units in all, this sale included.
    /// @param share The payee's part of them, in all.
    event Resettled(uint256 indexed id, address indexed payee, uint256 balance, uint256 share);

    /// @notice Settlement could not sell this stock. Unless `moved`, it waits for `recover`.
    /// @dev `moved` is always false: moving a stock could hold the USDG up.
    /// @param id The exam's id.
    /// @param token The stock.
    /// @param amount In the token's raw units.
    /// @param moved Whether it went to the Desk.
    event Unsold(uint256 indexed id, address indexed token, uint256 amount, bool moved);

    /// @notice What lay in a settled vault was moved to the Desk, as the firm's.
    /// @param id The exam's id.
    /// @param token The token's address.
    /// @param amount In the token's raw units.
    event Recovered(uint256 indexed id, address indexed token, uint256 amount);

    /// @notice The token that a payee must hold was set, or cleared.
    /// @param token The token, or zero for none.
    /// @param minimum How much of it, in raw units.
    event TokenSet(address indexed token, uint256 minimum);

    /// @notice The loss limit, the feed band and the grace were set, before the first listing.
    /// @param lossLimitBps How much of the stake an account may lose.
    /// @param feedBandBps How far a trade may fall short of the feed's price.
    /// @param graceSeconds How long settlement waits for stock to be sold.
    event GuardTermsSet(uint256 lossLimitBps, uint256 feedBandBps, uint256 graceSeconds);

    /// @notice Every seat is taken. One comes free when an account is settled or expires.
    error NoFreeSeat(uint256 id);

    /// @notice The payee holds too little of the Desk's token.
    error BelowMinimum(uint256 id, uint256 held, uint256 minimum);

    /// @notice No stock is allowed, so a vault could trade nothing.
    error NoAllowedStock();

    /// @notice The terms are final once a symbol is listed.
    error TermsAreFixed();

    /// @notice The account is quashed already.
    error AlreadyQuashed(uint256 id);

    /// @notice The account is not under its floor, so only its payee can quash it or, after a replay exam, the firm.
    error NotUnderFloor(uint256 id, uint256 equity, uint256 floor);

    /// @notice The account has neither expired nor been quashed.
    error NotDue(uint256 id, uint256 expiry);

    /// @notice The account holds stock that cannot be sold now. Sell it in parts, or settle once the grace has ended.
    error StockLeft(uint256 id, uint256 graceEndsAt);

    /// @notice Only the firm or the payee can choose to leave the share owed.
    error NotFirmOrPayee(uint256 id, address caller);

    /// @notice Only the payee of a forward exam's account can have it paid out.
    error NotForwardPayee(uint256 id, address caller);

    /// @notice The vault's USDG is not above the stake. Stock does not count until it is sold.
    error NoProfit(uint256 id, uint256 balance);

    /// @notice Not all of the vault's USDG reached the Desk.
    error Shortfall(uint256 id, uint256 expected, uint256 received);

    /// @notice The vault holds none of this token.
    error NothingToRecover(uint256 id, address token);

    /// @notice The stock can still be sold for the account, so the firm cannot take it yet.
    error NotRecoverableYet(uint256 id, uint256 recoverableAt);

    /// @notice Records a forward exam, which is `Drawn` at once. Only `forwardExams` may.
    /// @dev Its `rulesHash` and `seed` are zero, and its `drawBlock` has no use. If a token is set,
    /// the payee must hold the minimum of it.
    /// @param sender Who paid its fee.
    /// @param agent The only address that can post its orders, and trade the vault.
    /// @param payee Who is paid the account's share of profit.
    /// @return id The exam's id.
    function admit(address sender, address agent, address payee) external returns (uint256 id);

    /// @notice Opens a guarded vault under `writOf` for a passed exam, and stakes it.
    /// @dev Only the firm may fund a replay exam. That needs a free seat, a stake in the treasury, an
    /// allowed stock and, if a token is set, the payee's minimum of it. Anyone may fund a forward
    /// exam, for 30 days: from its reserve, on its own symbols and for its own term.
    /// @param id The exam's id.
    /// @return vault The new vault, which the Desk owns.
    function fund(uint256 id) external returns (address vault);

    /// @notice Stops an account's trading for good, so that it can be closed and settled.
    /// @dev The payee may at any time, and so may the firm after a replay exam. For anyone else,
    /// this is `quashUnderFloor`.
    /// @param id The exam's id.
    function quash(uint256 id) external;

    /// @notice Quashes an account only if its equity is under its floor. Anyone may.
    /// @dev Every stock that it holds must have a positive answer and an oracle that is not paused.
    /// A keeper with the firm's key uses this, so that it never stops an account that has recovered.
    /// @param id The exam's id.
    function quashUnderFloor(uint256 id) external;

    /// @notice Sells some stock of an account that has expired or was quashed. Anyone may.
    /// @dev It also sells for a forward account outside its buying hours, which then goes on.
    ///
    /// The caps and the hours do not apply; the writ's slippage guard and the feed band do. It
    /// also works on an account that was settled after its grace or with dust. The split is then
    /// worked out again with the proceeds, and what the payee gains is owed to it.
    /// @param id The exam's id.
    /// @param token The stock.
    /// @param amount Its raw units.
    /// @return proceeds In USDG units.
    function close(uint256 id, address token, uint256 amount) external returns (uint256 proceeds);

    /// @notice Shares out a forward account's USDG above the stake. Only its payee may.
    /// @dev The split is that of `settle`, and the account goes on.
    /// @param id The exam's id.
    function payOut(uint256 id) external;

    /// @notice Sells the stock of an account that has ended, and pays its payee. Anyone may.
    /// @dev Until the grace has passed, it reverts if stock worth over a thousandth of the stake is
    /// left, or any whose worth cannot be read. From then on it calls no stock, pool or feed, and
    /// leaves the stock to `close`.
    ///
    /// Profit is the vault's USDG above the stake, wherever it came from. The payee's share of it
    /// rounds down, so the firm gains under one unit; a loss is the firm's alone. If the payee cannot
    /// receive USDG the share is owed. At any gas limit this does all of that or reverts.
    /// @param id The exam's id.
    function settle(uint256 id) external;

    /// @notice Settles as `settle` does, but only records the share as owed. The firm or the payee may.
    /// @dev A sequencer can drop a whole transaction that pays a screened address.
    /// @param id The exam's id.
    function settleToClaim(uint256 id) external;

    /// @notice Moves a settled vault's whole balance of a token to the Desk. Anyone may.
    /// @dev Stock that settlement may have left unsold stays for 30 days.
    /// @param id The exam's id.
    /// @param token The token's address.
    function recover(uint256 id, address token) external;

    /// @notice Names a token that a payee must hold to be funded, or to enter; zero for none. Only the firm may.
    /// @param token The token, or zero for none.
    /// @param minimum How much of it, in raw units.
    function setToken(address token, uint256 minimum) external;

    /// @notice Replaces the default guard terms. Only the firm may, and only before the first listing.
    /// @dev No account can exist until then, so each has the terms that were published at its funding.
    /// @param newTerms The loss limit, the feed band and the grace.
    function setGuardTerms(GuardTerms calldata newTerms) external;

    /// @notice The loss limit, the feed band and the grace.
    /// @return The terms that every account's guard is given.
    function guardTerms() external view returns (GuardTerms memory);

    /// @notice Whether its factory's vaults ask their guard about each trade, and so have codes 9 and 10.
    /// @return False on a factory whose vaults take no guard.
    function guardsTrades() external view returns (bool);

    /// @notice The code that every account's guard runs.
    /// @return The `Guard` that is cloned for each account.
    function guardImplementation() external view returns (address);

    /// @notice An exam's account.
    /// @param id The exam's id.
    /// @return All zeros until the exam is funded.
    function accounts(uint256 id) external view returns (Account memory);

    /// @notice The profit that a forward account's payouts have shared, apart from its settlement.
    /// @param id The exam's id.
    /// @return In USDG units: the payee's part and the firm's together.
    function paidOut(uint256 id) external view returns (uint256);

    /// @notice An account's guard, and the deadlines of its closing.
    /// @param id The exam's id.
    /// @return All zeros until the exam is funded.
    function closingOf(uint256 id) external view returns (Closing memory);

    /// @notice Up to `count` exams from the id `first` on, and their accounts.
    /// @dev The page ends with the last exam. A `first` of 0 is taken as 1.
    /// @param first The id to start at.
    /// @param count The most to return.
    /// @return examPage The exams, in order of id.
    /// @return accountPage Their accounts, in the same order.
    function page(uint256 first, uint256 count)
        external
        view
        returns (Exam[] memory examPage, Account[] memory accountPage);

    /// @notice The writ that an account funded now would get.
    /// @return The terms' caps and hours, with an expiry one term from now.
    function writOf() external view returns (Writ memory);

    /// @notice How many more accounts could be active now.
    /// @return The terms' seats, less the accounts that are neither settled nor expired.
    function freeSeats() external view returns (uint256);

    /// @notice The token that a payee must hold, or zero, and how much of it.
    /// @return token The token, or zero if there is no gate.
    /// @return minimum How much of it, in raw units.
    function gate() external view returns (address token, uint256 minimum);
}
