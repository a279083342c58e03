// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Desk} from "../../src/Desk.sol";
import {ForwardExams} from "../../src/ForwardExams.sol";
import {Status, Terms} from "../../src/interfaces/IExams.sol";
import {ForwardTerms} from "../../src/interfaces/IForwardExams.sol";
import {Test} from "../../test/support/Test.sol";
import {ExaminerStub, FactoryStub, FeedStub, GuardStub, UsdgStub} from "./Stubs.sol";

/// @notice The real Desk and forward exams among stubs, and the calls that take an exam to a status.
abstract contract Stage is Test {
    address internal constant FIRM = address(0xF1F1);
    address internal constant AGENT = address(0xA6A6);
    address internal constant PAYEE = address(0xBEBE);
    uint96 internal constant STAKE = 2e6;
    uint16 internal constant PAYEE_BPS = 8000;
    bytes32 internal constant SYMBOL = "NVDA";
    bytes32 internal constant RULES = "rules";

    // Where the Desk keeps what a proof overwrites. Each write is read back through a getter.
    uint256 private constant TERMS_SLOT = 9;
    uint256 private constant TOTAL_OWED_SLOT = 13;
    uint256 private constant OWED_SLOT = 14;

    UsdgStub internal usdg;
    Desk internal desk;
    ForwardExams internal forward;
    address internal grader;
    address internal feed;

    function deploy() internal {
        usdg = new UsdgStub();
        desk = new Desk(FIRM, FIRM, _terms(), address(new FactoryStub(address(usdg))));
        vm.etch(desk.guardImplementation(), type(GuardStub).runtimeCode);
        grader = address(new ExaminerStub(address(desk)));
        forward = new ForwardExams(address(desk), _forwardTerms());
        feed = address(new FeedStub());

        vm.startPrank(FIRM);
        desk.setAllow(SYMBOL, feed, address(0x570C), 500, true);
        desk.setGrader(grader);
        desk.lockGrader();
        desk.setForwardExams(address(forward));
        forward.setPlaces(100);
        vm.stopPrank();
        usdg.setBalance(address(desk), 100 * STAKE);
        usdg.setBalance(address(this), 100 * STAKE);
    }

    /// @notice A new replay exam, taken as far as a status.
    function replayExam(Status status) internal returns (uint256 id) {
        id = desk.commit(keccak256(abi.encode(RULES)), AGENT, PAYEE);
        if (status == Status.Committed) return id;
        vm.roll(block.number + 3);
        desk.draw(id);
        desk.reveal(id, abi.encode(RULES));
        if (status == Status.Drawn) return id;
        vm.prank(grader);
        desk.grade(id, 0, status != Status.Failed, 0);
        if (status >= Status.Funded) fund(id);
    }

    /// @notice A new forward exam, whose two sessions are tomorrow's and the next.
    function forwardExam() internal returns (uint256) {
        (, bytes32 offerHash) = forward.offerFor(symbols());
        return forward.enter(symbols(), AGENT, PAYEE, offerHash);
    }

    /// @notice A new forward exam that buys at a price or above: 100 will pass, and 110 fail.
    function forwardExamBuyingAt(uint96 price) internal returns (uint256 id) {
        id = forwardExam();
        vm.prank(AGENT);
        forward.order(id, SYMBOL, 10_000, 0, price * 1e8);
    }

    function symbols() internal pure returns (bytes32[] memory listed) {
        listed = new bytes32[](1);
        listed[0] = SYMBOL;
    }

    function fund(uint256 id) internal {
        vm.prank(FIRM);
        desk.fund(id);
        holdStock(id, 0, 0);
    }

    function holdStock(uint256 id, uint256 proceeds, uint256 unsold) internal {
        GuardStub(desk.closingOf(id).guard).hold(usdg, desk.accounts(id).vault, proceeds, unsold);
    }

    function skip(uint256 time) internal {
        vm.warp(block.timestamp + time);
    }

    function setOwed(address payee, uint256 amount, uint256 total) internal {
        vm.store(address(desk), keccak256(abi.encode(payee, OWED_SLOT)), bytes32(amount));
        vm.store(address(desk), bytes32(TOTAL_OWED_SLOT), bytes32(total));
        assert(desk.owed(payee) == amount && desk.totalOwed() == total);
    }

    /// @dev It clears the terms that share their slot, which no settlement reads.
    function setSplit(uint96 stake, uint16 payeeBps) internal {
        uint256 packed = uint256(stake) << 112 | uint256(payeeBps) << 96;
        vm.store(address(desk), bytes32(TERMS_SLOT), bytes32(packed));
        Terms memory terms = desk.terms();
        assert(terms.stake == stake && terms.payeeBps == payeeBps);
    }

    function _terms() private pure returns (Terms memory terms) {
        (terms.poolDays, terms.seats, terms.termSeconds) = (20, 3, 7 days);
        (terms.stake, terms.payeeBps) = (STAKE, PAYEE_BPS);
        (terms.maxPerTrade, terms.maxPerDay, terms.maxSlippageBps) = (2 * STAKE, 12 * STAKE, 100);
        (terms.activeFrom, terms.activeTo) = (13, 21);
    }

    function _forwardTerms() private pure returns (ForwardTerms memory) {
        return ForwardTerms({
            sessions: 2,
            targetBps: 800,
            floorBps: 200,
            delaySeconds: 60,
            entryFeeBps: 232,
            accountSeconds: 7 days
        });
    }
}
