// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Accounts} from "./Accounts.sol";
import {Exams} from "./Exams.sol";
import {Listings} from "./Listings.sol";
import {Account, IDesk} from "./interfaces/IDesk.sol";
import {Exam, Status, Terms} from "./interfaces/IExams.sol";
import {Funding, IForwardExams} from "./interfaces/IForwardExams.sol";
import {GuardTerms, PricedStock} from "./interfaces/IGuard.sol";
import {Writ} from "./interfaces/IWritCustody.sol";
import {GuardLib} from "./libraries/GuardLib.sol";
import {TermsLib} from "./libraries/TermsLib.sol";

/// @notice Examines trading agents, stakes those that pass, and shares out what they make.
/// @dev It is built up from `Listings`, `Exams`, `Treasury` and `Accounts`, in that order. This file
/// decides which passes get an account, and on what terms.
contract Desk is Accounts {
    using TermsLib for Terms;

    struct Gate {
        address token;
        uint256 minimum;
    }

    Gate public gate;

    /// @dev The exam that each seat was last given to. An expiry frees it with no transaction.
    mapping(uint256 seat => uint256 id) private _seated;

    constructor(address firm, address firstGrader, Terms memory deskTerms, address writFactory)
        Ownable(firm)
        Listings(writFactory)
        Exams(firstGrader, deskTerms)
    {}

    // Getting an account

    /// @inheritdoc IDesk
    function admit(address sender, address agent, address payee) external returns (uint256 id) {
        require(msg.sender == forwardExams, NotGrader(msg.sender));
        id = _commit(0, sender, agent, payee);
        _requireGate(id);

        _exams[id].status = Status.Drawn;
        emit Drawn(id, _exams[id].drawBlock, 0);
    }

    /// @inheritdoc IDesk
    // The forward exams are the Desk's own code, and this holds the lock.
    // slither-disable-next-line reentrancy-no-eth,reentrancy-benign
    function fund(uint256 id) external nonReentrant returns (address vault) {
        bool isForward = _isForward(id);
        if (!isForward) _checkOwner();
        _examIn(id, Status.Passed);
        Writ memory writ = writOf();
        if (!isForward) return _fundSeat(id, writ);

        Funding memory funding = IForwardExams(forwardExams).takeReserve(id);
        _requireTreasury(_terms.stake);
        writ.expiry = funding.expiry;
        return _open(id, writ, funding.stocks, funding.fees, funding.calendar);
    }

    // The firm

    /// @inheritdoc IDesk
    function setToken(address token, uint256 minimum) external onlyOwner {
        if (token != address(0)) _requireCode(token);
        gate = Gate({token: token, minimum: minimum});
        emit TokenSet(token, minimum);
    }

    /// @inheritdoc IDesk
    function setGuardTerms(GuardTerms memory newTerms) external onlyOwner {
        require(!_hasListed(), TermsAreFixed());
        require(GuardLib.isValid(newTerms), InvalidTerms());
        _guardTerms = newTerms;
        emit GuardTermsSet(newTerms.lossLimitBps, newTerms.feedBandBps, newTerms.graceSeconds);
    }

    // Views

    /// @inheritdoc IDesk
    function guardTerms() external view returns (GuardTerms memory) {
        return _guardTerms;
    }

    /// @inheritdoc IDesk
    function page(uint256 first, uint256 count)
        external
        view
        returns (Exam[] memory examPage, Account[] memory accountPage)
    {
        first = Math.max(first, 1);
        count = Math.min(count, Math.saturatingSub(examCount + 1, first));
        (examPage, accountPage) = (new Exam[](count), new Account[](count));
        for (uint256 i; i < count; ++i) {
            (examPage[i], accountPage[i]) = (exams(first + i), accounts(first + i));
        }
    }

    /// @inheritdoc IDesk
    function writOf() public view returns (Writ memory) {
        return terms().writ(SafeCast.toUint64(block.timestamp));
    }

    /// @inheritdoc IDesk
    function freeSeats() external view returns (uint256 free) {
        (free,) = _findSeats();
    }

    // Internals

    function _fundSeat(uint256 id, Writ memory writ) private returns (address vault) {
        (uint256 free, uint256 seat) = _findSeats();
        require(free > 0, NoFreeSeat(id));
        _requireTreasury(_terms.stake);
        _requireGate(id);
        (PricedStock[] memory stocks, uint24[] memory fees) = _allowedStocks();
        require(stocks.length > 0, NoAllowedStock());

        _seated[seat] = id;
        return _open(id, writ, stocks, fees, "");
    }

    function _requireGate(uint256 id) private view {
        if (gate.token == address(0)) return;
        uint256 held = _balanceOf(gate.token, _exams[id].payee);
        require(held >= gate.minimum, BelowMinimum(id, held, gate.minimum));
    }

    /// @dev How many seats are free and, if any is, one of them.
    function _findSeats() private view returns (uint256 free, uint256 one) {
        uint256 seats = _terms.seats;
        for (uint256 seat; seat < seats; ++seat) {
            uint256 id = _seated[seat];
            if (_exams[id].status != Status.Funded || block.timestamp >= _accounts[id].expiry) {
                (free, one) = (free + 1, seat);
            }
        }
    }
}
