// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

import {Listings} from "./Listings.sol";
import {IExaminer} from "./interfaces/IExaminer.sol";
import {Attempts, Exam, IExams, Status, Terms} from "./interfaces/IExams.sol";
import {IForwardExams} from "./interfaces/IForwardExams.sol";
import {BlockClock, Clock} from "./libraries/BlockClock.sol";
import {DrawLib} from "./libraries/DrawLib.sol";
import {Probe} from "./libraries/Probe.sol";
import {TermsLib} from "./libraries/TermsLib.sol";

/// @notice The Desk's exams: it locks rules, draws their days and records the grade.
abstract contract Exams is IExams, Listings {
    using BlockClock for Clock;
    using SafeCast for uint256;

    uint256 private constant DRAW_DELAY_BLOCKS = 2;
    uint256 private constant DRAW_DEADLINE = 7 days;
    uint256 private constant MAX_RULES_BYTES = 1024;

    Clock private immutable CLOCK = BlockClock.detect();

    address public grader;
    bool public graderLocked;
    address public forwardExams;
    uint256 public examCount;
    mapping(uint256 id => bytes) public rulesOf;

    Terms internal _terms;
    mapping(uint256 id => Exam) internal _exams;
    mapping(address account => Attempts) private _attempts;

    constructor(address firstGrader, Terms memory deskTerms) {
        require(TermsLib.isValid(deskTerms), InvalidTerms());
        _terms = deskTerms;
        _setGrader(firstGrader);
    }

    // The exam

    /// @inheritdoc IExams
    function commit(bytes32 rulesHash, address agent, address payee) external returns (uint256 id) {
        require(rulesHash != 0, ZeroRulesHash());
        return _commit(rulesHash, msg.sender, agent, payee);
    }

    /// @inheritdoc IExams
    function reveal(uint256 id, bytes calldata rules) external {
        Exam storage exam = _exams[id];
        require(exam.status != Status.None, WrongStatus(id, Status.None));
        require(!exam.revealed, AlreadyRevealed(id));
        require(rules.length <= MAX_RULES_BYTES, RulesTooLong(id, rules.length));
        bytes32 given = keccak256(rules);
        require(given == exam.rulesHash, RulesMismatch(id, exam.rulesHash, given));

        exam.revealed = true;
        rulesOf[id] = rules;

        emit Revealed(id, rules);
    }

    /// @inheritdoc IExams
    function draw(uint256 id) external {
        Exam storage exam = _examIn(id, Status.Committed);
        uint256 deadline = exam.committedAt + DRAW_DEADLINE;
        require(block.timestamp < deadline, DrawExpired(id, deadline));
        (uint256 drawBlock, uint256 current) = (exam.drawBlock, CLOCK.number());
        require(current > drawBlock, DrawNotReady(id, drawBlock, current));

        if (current - drawBlock > CLOCK.reach()) {
            ++exam.rearms;
            _arm(exam);
            emit Rearmed(id, exam.drawBlock, exam.rearms);
            return;
        }

        bytes32 blockHash = CLOCK.hashOf(drawBlock);
        require(blockHash != 0, HashUnavailable(id, drawBlock));
        exam.status = Status.Drawn;
        exam.seed = DrawLib.seedOf(blockHash, id);

        emit Drawn(id, drawBlock, exam.seed);
    }

    /// @inheritdoc IExams
    function grade(uint256 id, int256 scoreBps, bool passed, bytes32 resultHash) external {
        bool isForward = _isForward(id);
        require(msg.sender == (isForward ? forwardExams : grader), NotGrader(msg.sender));
        Exam storage exam = _examIn(id, Status.Drawn);
        require(isForward || exam.revealed, NotRevealed(id));

        exam.status = passed ? Status.Passed : Status.Failed;
        exam.scoreBps = scoreBps;
        exam.resultHash = resultHash;

        emit Graded(id, msg.sender, scoreBps, passed, resultHash);
    }

    // The roles

    /// @inheritdoc IExams
    function setGrader(address newGrader) external onlyOwner {
        require(!graderLocked, GraderIsLocked());
        _setGrader(newGrader);
    }

    /// @inheritdoc IExams
    function lockGrader() external onlyOwner {
        require(!graderLocked, GraderIsLocked());
        (bool isExaminer, uint256 itsDesk) = Probe.ask(grader, IExaminer.desk.selector);
        require(!isExaminer || itsDesk == uint160(address(this)), ForeignExaminer(grader));

        graderLocked = true;
        emit GraderLocked(grader);
    }

    /// @inheritdoc IExams
    // Zero answers neither question.
    // slither-disable-next-line missing-zero-check
    function setForwardExams(address newForwardExams) external onlyOwner {
        require(forwardExams == address(0), ForwardExamsAreSet());
        // The treasury asks it for its reserves, so a wrong address would lock that up for good.
        (bool hasReserves,) = Probe.ask(newForwardExams, IForwardExams.totalReserved.selector);
        (, uint256 itsDesk) = Probe.ask(newForwardExams, IForwardExams.desk.selector);
        require(hasReserves && itsDesk == uint160(address(this)), ForeignForwardExams());

        forwardExams = newForwardExams;
        emit ForwardExamsSet(newForwardExams);
    }

    // Views

    /// @inheritdoc IExams
    function terms() public view returns (Terms memory) {
        return _terms;
    }

    /// @inheritdoc IExams
    function exams(uint256 id) public view returns (Exam memory) {
        return _exams[id];
    }

    /// @inheritdoc IExams
    function attemptsOf(address account) external view returns (Attempts memory) {
        return _attempts[account];
    }

    /// @inheritdoc IExams
    function blockNumber() external view returns (uint256) {
        return CLOCK.number();
    }

    // Internals

    function _commit(bytes32 rulesHash, address sender, address agent, address payee)
        internal
        returns (uint256 id)
    {
        _requireRecipient(agent);
        _requireRecipient(payee);

        id = ++examCount;
        Exam storage exam = _exams[id];
        exam.status = Status.Committed;
        exam.committedAt = block.timestamp.toUint40();
        exam.sender = sender;
        exam.agent = agent;
        exam.payee = payee;
        exam.rulesHash = rulesHash;
        _arm(exam);

        emit Committed(id, agent, payee, sender, rulesHash, exam.drawBlock);
    }

    /// @dev A forward exam has no rules, and `commit` takes no hash of zero.
    function _isForward(uint256 id) internal view returns (bool) {
        return _exams[id].rulesHash == 0 && _exams[id].status != Status.None;
    }

    /// @dev Every new draw block is a new chance, so each one counts as an attempt.
    function _arm(Exam storage exam) private {
        exam.drawBlock = (CLOCK.number() + DRAW_DELAY_BLOCKS).toUint64();
        ++_attempts[exam.sender].asSender;
        ++_attempts[exam.agent].asAgent;
        ++_attempts[exam.payee].asPayee;
    }

    function _setGrader(address newGrader) private {
        _requireOutsider(newGrader);
        grader = newGrader;
        emit GraderSet(newGrader);
    }

    function _examIn(uint256 id, Status status) internal view returns (Exam storage exam) {
        exam = _exams[id];
        require(exam.status == status, WrongStatus(id, exam.status));
    }

    /// @dev What is sent to USDG's contract, the factory or the forward exams can never come out again.
    function _requireRecipient(address account) internal view {
        _requireOutsider(account);
        require(
            account != usdg && account != factory && account != forwardExams,
            InvalidAddress(account)
        );
    }

    function _requireOutsider(address account) private view {
        require(account != address(0) && account != address(this), InvalidAddress(account));
    }
}
