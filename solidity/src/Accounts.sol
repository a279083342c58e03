// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";
import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Guard} from "./Guard.sol";
import {Treasury} from "./Treasury.sol";
import {Account, Closing, IDesk} from "./interfaces/IDesk.sol";
import {Exam, Status, Terms} from "./interfaces/IExams.sol";
import {IForwardExams} from "./interfaces/IForwardExams.sol";
import {GuardTerms, Holding, IGuard, PricedStock} from "./interfaces/IGuard.sol";
import {IWritCustody, Writ} from "./interfaces/IWritCustody.sol";
import {IWritFactory} from "./interfaces/IWritFactory.sol";
import {GuardLib} from "./libraries/GuardLib.sol";
import {Probe} from "./libraries/Probe.sol";
import {TermsLib} from "./libraries/TermsLib.sol";
import {WritLib} from "./libraries/WritLib.sol";

/// @notice A funded account's life: it is opened, paid out, quashed, closed, settled and emptied.
/// @dev Every call that the Desk makes to a vault is in this file.
abstract contract Accounts is IDesk, Treasury {
    using SafeCast for uint256;
    using SafeERC20 for IERC20;
    using TermsLib for Terms;

    /// @dev Stock worth up to one part in so many of the stake does not hold up settlement.
    uint256 private constant DUST_PARTS = 1000;
    uint256 private constant RECOVERY_DELAY = 30 days;

    // forge-lint: disable-start(screaming-snake-case-immutable)
    address public immutable guardImplementation = address(new Guard());
    bool public immutable guardsTrades;
    // forge-lint: disable-end(screaming-snake-case-immutable)

    mapping(uint256 id => uint256) public paidOut;

    GuardTerms internal _guardTerms = GuardLib.defaults();
    mapping(uint256 id => Account) internal _accounts;
    mapping(uint256 id => Closing) private _closings;

    constructor() {
        (, uint256 takesGuards) = Probe.ask(factory, IWritFactory.takesGuards.selector);
        guardsTrades = takesGuards == 1;
    }

    // Stopping

    /// @inheritdoc IDesk
    function quash(uint256 id) external nonReentrant {
        bool mayQuash = _isForward(id) ? _isPayee(id) : _isFirmOrPayee(id);
        _quash(id, !mayQuash);
    }

    /// @inheritdoc IDesk
    function quashUnderFloor(uint256 id) external nonReentrant {
        _quash(id, true);
    }

    // Closing and settling

    /// @inheritdoc IDesk
    // The proceeds are known only after the sale, and every function that moves money holds the lock.
    // slither-disable-next-line reentrancy-no-eth,reentrancy-benign
    function close(uint256 id, address token, uint256 amount)
        external
        nonReentrant
        returns (uint256 proceeds)
    {
        bool settledWithStock = _closings[id].recoverableAt != 0;
        if (!settledWithStock) {
            _examIn(id, Status.Funded);
            if (IGuard(_closings[id].guard).mayBuy()) _requireEnded(id);
        }

        Writ memory writ = _handToGuard(id);
        proceeds = IGuard(_closings[id].guard).sell(token, amount);
        _handBack(id, writ);

        if (settledWithStock) {
            // Owed and not paid, since paying a screened payee would get the sale dropped too.
            address payee = _exams[id].payee;
            _owe(payee, _collect(id, proceeds));
            emit Resettled(id, payee, _accounts[id].balance, _accounts[id].share);
        }
    }

    /// @inheritdoc IDesk
    // The debt is written after the payment that failed, under the lock that `claim` needs too.
    // slither-disable-next-line reentrancy-benign
    function payOut(uint256 id) external nonReentrant {
        _examIn(id, Status.Funded);
        require(_isForward(id) && _isPayee(id), NotForwardPayee(id, msg.sender));
        uint256 balance = _balanceOf(usdg, _accounts[id].vault);
        require(balance > _terms.stake, NoProfit(id, balance));

        (uint256 profit, uint256 share) = (balance - _terms.stake, terms().payeeShare(balance));
        paidOut[id] += profit;
        _withdraw(id, profit);
        emit PaidOut(id, msg.sender, profit, share, _payOrOwe(msg.sender, share, true));
    }

    /// @inheritdoc IDesk
    function settle(uint256 id) external nonReentrant {
        _settle(id, true);
    }

    /// @inheritdoc IDesk
    function settleToClaim(uint256 id) external nonReentrant {
        require(_isFirmOrPayee(id), NotFirmOrPayee(id, msg.sender));
        _settle(id, false);
    }

    /// @inheritdoc IDesk
    function recover(uint256 id, address token) external nonReentrant {
        _examIn(id, Status.Settled);
        IWritCustody vault = _vaultOf(id);
        uint256 from = _closings[id].recoverableAt;
        require(block.timestamp >= from || !vault.everAllowed(token), NotRecoverableYet(id, from));
        uint256 amount = _balanceOf(token, address(vault));
        require(amount > 0, NothingToRecover(id, token));

        emit Recovered(id, token, amount);
        vault.withdraw(token, address(this), amount);
    }

    // Views

    /// @inheritdoc IDesk
    function accounts(uint256 id) public view returns (Account memory) {
        return _accounts[id];
    }

    /// @inheritdoc IDesk
    function closingOf(uint256 id) external view returns (Closing memory) {
        return _closings[id];
    }

    // Internals

    /// @dev Opens an exam's vault with a guard of its own, and stakes it.
    // The addresses are known only once they are made, and the caller holds the lock.
    // slither-disable-next-line reentrancy-no-eth,reentrancy-benign,reentrancy-events
    function _open(
        uint256 id,
        Writ memory writ,
        PricedStock[] memory stocks,
        uint24[] memory fees,
        bytes memory calendar
    ) internal returns (address vault) {
        Exam storage exam = _exams[id];
        exam.status = Status.Funded;
        address[] memory tokens = new address[](stocks.length);
        for (uint256 i; i < tokens.length; ++i) {
            tokens[i] = stocks[i].token;
        }
        vault = IWritFactory(factory).open(exam.agent, writ, tokens, fees);

        address guard = _cloneGuard(vault, stocks, calendar);
        (_accounts[id].vault, _accounts[id].expiry) = (vault, writ.expiry);
        (_closings[id].guard, _closings[id].graceEndsAt) = (guard, _graceFrom(writ.expiry));
        if (guardsTrades) IWritCustody(vault).setGuard(guard);

        emit Funded(id, vault, exam.agent, _terms.stake, writ.expiry);
        IERC20(usdg).safeTransfer(vault, _terms.stake);
    }

    function _cloneGuard(address vault, PricedStock[] memory stocks, bytes memory calendar)
        private
        returns (address)
    {
        uint256 floor = GuardLib.floorOf(_terms.stake, _guardTerms.lossLimitBps);
        bytes memory config = abi.encode(vault, usdg, floor, _guardTerms.feedBandBps, stocks);
        return Clones.cloneWithImmutableArgs(guardImplementation, bytes.concat(config, calendar));
    }

    function _quash(uint256 id, bool onlyUnderFloor) private {
        _examIn(id, Status.Funded);
        Account storage account = _accounts[id];
        require(!account.quashed, AlreadyQuashed(id));
        if (onlyUnderFloor) {
            (uint256 equity, uint256 floor) = IGuard(_closings[id].guard).health();
            require(equity < floor, NotUnderFloor(id, equity, floor));
        }

        account.quashed = true;
        _closings[id].graceEndsAt = _graceFrom(Math.min(block.timestamp, account.expiry));
        emit Quashed(id);
        _vaultOf(id).quash();
    }

    // The sales decide the figures, and the debt is written after the payment that failed. All of
    // it is under the lock that `claim` needs too.
    // slither-disable-next-line reentrancy-no-eth,reentrancy-benign
    function _settle(uint256 id, bool pay) private {
        _requireEnded(id);
        Exam storage exam = _exams[id];
        exam.status = Status.Settled;
        // Dust stays on sale too, since one wrong answer can make a whole position look like dust.
        bool isEmpty = block.timestamp < _closings[id].graceEndsAt && _sellAll(id);
        if (!isEmpty) _closings[id].recoverableAt = (block.timestamp + RECOVERY_DELAY).toUint48();

        uint256 balance = _balanceOf(usdg, _accounts[id].vault);
        // Even a transfer of nothing reverts while USDG is paused or an address is frozen.
        uint256 share = balance > 0 ? _collect(id, balance) : 0;
        if (_isForward(id)) IForwardExams(forwardExams).freePlace();
        emit Settled(id, exam.payee, balance, share, _payOrOwe(exam.payee, share, pay));
    }

    function _payOrOwe(address payee, uint256 share, bool pay) private returns (bool paid) {
        paid = share == 0 || (pay && _tryPay(payee, share));
        if (!paid) _owe(payee, share);
    }

    /// @return isEmpty False if dust is left. With more than that left, it reverts.
    function _sellAll(uint256 id) private returns (bool isEmpty) {
        IGuard guard = IGuard(_closings[id].guard);
        if (guard.holdings().length == 0) return true;
        Writ memory writ = _handToGuard(id);
        Holding[] memory left = guard.sellAll();
        _handBack(id, writ);

        uint256 worth = 0;
        for (uint256 i; i < left.length; ++i) {
            worth += left[i].value;
            // Stock with no price may be the payee's whole profit.
            bool isDust = left[i].price > 0 && worth <= _terms.stake / DUST_PARTS;
            require(isDust, StockLeft(id, _closings[id].graceEndsAt));
            emit Unsold(id, left[i].token, left[i].amount, false);
        }
        return left.length == 0;
    }

    /// @dev An owner cannot trade its vault, so for a sale the guard is the agent of an open writ.
    /// @return writ The account's own, to hand back in the same transaction.
    function _handToGuard(uint256 id) private returns (Writ memory writ) {
        writ = _vaultOf(id).writ();
        _authorize(id, _closings[id].guard, WritLib.unbounded(writ.maxSlippageBps));
    }

    function _handBack(uint256 id, Writ memory writ) private {
        _authorize(id, _exams[id].agent, writ);
    }

    function _authorize(uint256 id, address agent, Writ memory writ) private {
        _vaultOf(id).setAgent(agent);
        _vaultOf(id).setWrit(writ);
    }

    /// @dev Moves USDG from the vault to the Desk, and adds it to the account's split.
    /// @return earned How far the payee's share rose.
    function _collect(uint256 id, uint256 amount) private returns (uint256 earned) {
        Account storage account = _accounts[id];
        account.balance += amount;
        earned = terms().payeeShare(account.balance) - account.share;
        account.share += earned;
        _withdraw(id, amount);
    }

    // Measuring the balance across the call is the point, and every caller holds the lock.
    // slither-disable-next-line reentrancy-balance
    function _withdraw(uint256 id, uint256 amount) private {
        uint256 before = _balanceOf(usdg, address(this));
        _vaultOf(id).withdraw(usdg, address(this), amount);
        uint256 received = _balanceOf(usdg, address(this)) - before;
        require(received >= amount, Shortfall(id, amount, received));
    }

    function _requireEnded(uint256 id) private view {
        _examIn(id, Status.Funded);
        Account storage account = _accounts[id];
        require(account.quashed || block.timestamp >= account.expiry, NotDue(id, account.expiry));
    }

    function _isFirmOrPayee(uint256 id) private view returns (bool) {
        return msg.sender == owner() || _isPayee(id);
    }

    function _isPayee(uint256 id) private view returns (bool) {
        return msg.sender == _exams[id].payee;
    }

    function _graceFrom(uint256 end) private view returns (uint48) {
        return (end + _guardTerms.graceSeconds).toUint48();
    }

    function _vaultOf(uint256 id) private view returns (IWritCustody) {
        return IWritCustody(_accounts[id].vault);
    }
}
