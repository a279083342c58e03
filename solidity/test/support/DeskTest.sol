// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ArbSysStandIn} from "../../sandbox/ArbSysStandIn.sol";
import {HistoryStandIn} from "../../sandbox/HistoryStandIn.sol";
import {Desk} from "../../src/Desk.sol";
import {IExams, Status, Terms} from "../../src/interfaces/IExams.sol";
import {ARB_SYS, HISTORY} from "../../src/libraries/BlockClock.sol";
import {TRADING} from "../../src/libraries/CalendarLib.sol";
import {MarketTest} from "./MarketTest.sol";

/// @notice A Desk on a chain whose two block clocks are as far apart as Robinhood Chain's.
abstract contract DeskTest is MarketTest {
    uint256 internal constant L1_BLOCK = 26_105_440;
    uint256 internal constant L2_BLOCK = 78_327_113;

    bytes internal constant RULES = '{"entry":{"pct":1,"when":"drop"},"exit":{"stopPct":1,'
        '"takeProfitPct":1.5},"sizePct":50,"universe":["NVDA","TSLA"]}';
    bytes32 internal constant RULES_HASH = keccak256(RULES);
    bytes32 internal constant RESULT_HASH = keccak256("result");

    address internal firm = named("firm");
    address internal grader = named("grader");
    address internal sender = named("sender");
    address internal agent = named("agent");
    address internal payee = named("payee");
    address internal stranger = named("stranger");

    Desk internal desk;

    function setUp() public virtual override {
        super.setUp();
        vm.roll(L1_BLOCK);
        installClock();
        desk = deploy(defaultTerms());
    }

    function installClock() internal virtual {
        vm.etch(address(ARB_SYS), type(ArbSysStandIn).runtimeCode);
        vm.etch(HISTORY, type(HistoryStandIn).runtimeCode);
        goToBlock(L2_BLOCK);
    }

    /// @dev Moves only the L2 clock: on Robinhood Chain some 120 blocks share a `block.number`.
    function goToBlock(uint256 number) internal virtual {
        vm.store(address(ARB_SYS), 0, bytes32(number - vm.getBlockNumber()));
    }

    function setHash(uint256 number, bytes32 hash) internal virtual {
        vm.store(HISTORY, keccak256(abi.encode(number, 0)), hash);
    }

    function deploy(Terms memory terms) internal returns (Desk) {
        return new Desk(firm, grader, terms, address(factory));
    }

    function defaultTerms() internal pure returns (Terms memory) {
        return Terms({
            poolDays: 20,
            minReturnBps: 100,
            maxDrawdownBps: 300,
            minTrades: 2,
            worstSessionBps: -200,
            payeeBps: 8000,
            stake: 2e6,
            seats: 5,
            termSeconds: 7 days,
            maxPerTrade: 4e6,
            maxPerDay: 24e6,
            activeFrom: 13,
            activeTo: 21,
            maxSlippageBps: 100
        });
    }

    function weekdays(uint256 first, uint256 last) internal pure returns (bytes memory codes) {
        codes = new bytes(last + 1 - first);
        for (uint256 day = first; day <= last; ++day) {
            // Day 0 was a Thursday.
            if ((day + 3) % 7 < 5) codes[day - first] = bytes1(TRADING);
        }
    }

    function committed() internal returns (uint256 id) {
        vm.prank(sender);
        return desk.commit(RULES_HASH, agent, payee);
    }

    /// @dev Goes to `age` blocks past the exam's draw block, and returns that block's hash.
    function passDrawBlock(uint256 id, uint256 age) internal returns (bytes32 hash) {
        uint256 drawBlock = desk.exams(id).drawBlock;
        hash = keccak256(abi.encode("block", drawBlock));
        goToBlock(drawBlock + age);
        setHash(drawBlock, hash);
    }

    function drawn() internal returns (uint256 id) {
        id = committed();
        passDrawBlock(id, 1);
        desk.draw(id);
    }

    function graded(bool passed) internal returns (uint256 id) {
        id = drawn();
        desk.reveal(id, RULES);
        vm.prank(grader);
        desk.grade(id, passed ? int256(150) : -40, passed, RESULT_HASH);
    }

    function assertStatus(uint256 id, Status status) internal view {
        vm.assertEq(uint256(desk.exams(id).status), uint256(status));
    }

    function expectWrongStatus(uint256 id, Status status) internal {
        vm.expectRevert(abi.encodeWithSelector(IExams.WrongStatus.selector, id, status));
    }

    function expectInvalidAddress(address account) internal {
        vm.expectRevert(abi.encodeWithSelector(IExams.InvalidAddress.selector, account));
    }
}
