// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Attempts, Exam, IExams, Status} from "../../src/interfaces/IExams.sol";
import {DeskTest} from "../support/DeskTest.sol";

contract CommitTest is DeskTest {
    function test_RecordsTheExam() public {
        vm.expectEmit(address(desk));
        emit IExams.Committed(1, agent, payee, sender, RULES_HASH, L2_BLOCK + 2);
        Exam memory exam = desk.exams(committed());

        assertStatus(1, Status.Committed);
        vm.assertEq(exam.sender, sender);
        vm.assertEq(exam.agent, agent);
        vm.assertEq(exam.payee, payee);
        vm.assertEq(exam.rulesHash, RULES_HASH);
        vm.assertEq(exam.committedAt, START);
        vm.assertEq(exam.seed, 0);
        vm.assertFalse(exam.revealed);
    }

    function test_CountsBlocksAsNodesDo_NotByBlockNumber() public {
        vm.assertEq(block.number, L1_BLOCK);
        vm.assertEq(desk.blockNumber(), L2_BLOCK);
        vm.assertEq(desk.exams(committed()).drawBlock, L2_BLOCK + 2);
    }

    function test_IdsCountFromOne() public {
        vm.assertEq(committed(), 1);
        vm.assertEq(committed(), 2);
        vm.assertEq(desk.examCount(), 2);
        assertStatus(0, Status.None);
        assertStatus(3, Status.None);
    }

    function test_CountsAnAttemptForEachRole() public {
        committed();
        committed();
        vm.prank(agent);
        desk.commit(RULES_HASH, agent, sender);

        vm.assertEq(abi.encode(desk.attemptsOf(sender)), _attempts(2, 0, 1));
        vm.assertEq(abi.encode(desk.attemptsOf(agent)), _attempts(1, 3, 0));
        vm.assertEq(abi.encode(desk.attemptsOf(payee)), _attempts(0, 0, 2));
    }

    function test_RevertWhen_TheHashIsZero() public {
        vm.expectRevert(IExams.ZeroRulesHash.selector);
        desk.commit(0, agent, payee);
    }

    function test_RevertWhen_TheAgentOrPayeeCouldNeverUseTheMoney() public {
        address[4] memory refused = [address(0), address(desk), address(usdg), address(factory)];
        for (uint256 i; i < refused.length; ++i) {
            expectInvalidAddress(refused[i]);
            desk.commit(RULES_HASH, refused[i], payee);
            expectInvalidAddress(refused[i]);
            desk.commit(RULES_HASH, agent, refused[i]);
        }
    }

    function _attempts(uint64 asSender, uint64 asAgent, uint64 asPayee)
        private
        pure
        returns (bytes memory)
    {
        return abi.encode(Attempts({asSender: asSender, asAgent: asAgent, asPayee: asPayee}));
    }
}
