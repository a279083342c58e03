// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Examiner} from "../../src/Examiner.sol";
import {IExaminer, Opinion, Rules, Session} from "../../src/interfaces/IExaminer.sol";
import {IExams, Status} from "../../src/interfaces/IExams.sol";
import {DrawLib} from "../../src/libraries/DrawLib.sol";
import {RulesLib} from "../../src/libraries/RulesLib.sol";
import {ExaminerTest} from "./ExaminerTest.sol";
import {ScriptedFeed} from "./ScriptedFeed.sol";

contract ExaminerGradeTest is ExaminerTest {
    uint256 private id;

    function setUp() public override {
        super.setUp();
        id = drawn();
    }

    function test_TheOpinionIsTheProtocolsResult() public view {
        bytes32 seed = desk.exams(id).seed;
        Session[] memory pooled = examiner.pool(TODAY);
        uint256[3] memory picked = DrawLib.pick(seed, 20);
        bytes memory rounds;
        for (uint256 i; i < 3; ++i) {
            picked[i] = pooled[picked[i]].day;
            rounds = bytes.concat(rounds, roundsOn(picked[i]));
        }
        // Half the book gains 1.5 on 99 in each session: 0.7575%, and 2.2899% over three.
        bytes memory figures = abi.encode(228, 0, 3, 75, true);
        bytes memory words = abi.encode(1, RULES_HASH, seed, picked, keccak256(rounds));

        Opinion memory opinion = examiner.opinion(id, rules());

        vm.assertEq(abi.encode(opinion.verdict), figures);
        vm.assertEq(opinion.tapeHash, keccak256(rounds));
        vm.assertEq(opinion.resultHash, keccak256(bytes.concat(words, figures)));
    }

    function testFuzz_AnyoneCanGrade_AndGetsTheTrueResultPosted(address caller) public {
        Opinion memory opinion = examiner.opinion(id, rules());

        vm.expectEmit(address(desk));
        emit IExams.Graded(id, address(examiner), 228, true, opinion.resultHash);
        vm.prank(caller);
        Opinion memory posted = examiner.grade(id, rules());

        assertStatus(id, Status.Passed);
        vm.assertEq(desk.rulesOf(id), RULES);
        vm.assertEq(abi.encode(posted), abi.encode(opinion));
        vm.assertEq(resultHashOf(id), opinion.resultHash);
    }

    function test_RulesThatArePublicAreGradedAsTheyStand_AndCanFail() public {
        Rules memory idle = rules();
        idle.entryBps = 110;
        id = drawnWith(RulesLib.hash(idle));
        desk.reveal(id, RulesLib.canonical(idle));

        vm.assertEq(examiner.grade(id, idle).verdict.trades, 0);
        assertStatus(id, Status.Failed);
    }

    function test_OnceTheExaminerIsLockedTheFirmCannotGrade() public {
        desk.reveal(id, RULES);
        vm.startPrank(firm);
        vm.expectRevert(abi.encodeWithSelector(IExams.NotGrader.selector, firm));
        desk.grade(id, -40, false, RESULT_HASH);
        vm.expectRevert(IExams.GraderIsLocked.selector);
        desk.setGrader(firm);
    }

    function test_AnExaminerThatIsNotTheGraderOnlyGivesOpinions() public {
        Examiner other = new Examiner(address(desk), FIRST_DAY, weekdays(FIRST_DAY, TODAY));
        vm.assertEq(other.opinion(id, rules()).resultHash, resultHashOf(id));

        vm.expectRevert(abi.encodeWithSelector(IExams.NotGrader.selector, other));
        other.grade(id, rules());
        vm.assertFalse(desk.exams(id).revealed);
    }

    function test_RevertWhen_TheExamIsNotDrawn_OrHasItsGrade() public {
        uint256 waiting = committed();
        expectWrongStatus(99, Status.None);
        examiner.opinion(99, rules());
        expectWrongStatus(waiting, Status.Committed);
        examiner.opinion(waiting, rules());
        expectWrongStatus(waiting, Status.Committed);
        examiner.grade(waiting, rules());

        examiner.grade(id, rules());
        expectWrongStatus(id, Status.Passed);
        examiner.grade(id, rules());
    }

    function test_RevertWhen_TheRulesAreNotTheCommittedOnes() public {
        desk.reveal(id, RULES);
        Rules memory other = rules();
        other.sizePct = 100;
        bytes memory mismatch = abi.encodeWithSelector(
            IExams.RulesMismatch.selector, id, RULES_HASH, RulesLib.hash(other)
        );
        vm.expectRevert(mismatch);
        examiner.opinion(id, other);
        vm.expectRevert(mismatch);
        examiner.grade(id, other);

        other.sizePct = 101;
        vm.expectRevert(RulesLib.InvalidRules.selector);
        examiner.grade(id, other);
    }

    function test_RevertWhen_ASymbolIsNotListed() public {
        Rules memory other = rules();
        other.universe[1] = "AAPL";
        id = drawnWith(RulesLib.hash(other));

        vm.expectRevert(
            abi.encodeWithSelector(IExaminer.UnlistedSymbol.selector, id, other.universe[1])
        );
        examiner.grade(id, other);
    }

    function testFuzz_NoLaterTimeRoundOrPhaseChangesAResult(uint32 wait, uint8 rounds) public {
        bytes32 expected = resultHashOf(id);
        for (uint256 i; i < rounds; ++i) {
            nvda.publish(50e8, START + i);
        }
        tsla.newPhase();
        for (uint256 time = uint256(FIRST_DAY) * 1 days; time < START; time += 3 hours) {
            tsla.publish(300e8, time);
        }
        skip(uint256(wait) + rounds);

        vm.assertEq(examiner.grade(id, rules()).resultHash, expected);
    }

    function testFuzz_AnyGasLimitPostsTheTrueResultOrNothing(uint256 limit) public {
        uint256 start = gasleft();
        bytes32 expected = resultHashOf(id);
        // The opinion is most of a grade, so some limits are enough and some are not.
        gradeWith(bound(limit, 0, 2 * (start - gasleft())), expected);
    }

    function test_RisingGasLimitsPostNothing_UntilOnePostsTheTrueResult() public {
        bytes32 expected = resultHashOf(id);
        uint256 refusals = 0;
        while (!gradeWith(refusals * 4999, expected)) ++refusals;
        vm.assertGt(refusals, 50);
    }

    function testFuzz_AFeedThatStartsToRevertGivesTheTrueResultOrNone(uint256 number) public {
        Opinion memory expected = examiner.opinion(id, rules());
        uint256 round = PHASE_ONE | bound(number, 1, 3 * 28 + 1);
        nvda.withhold(round);

        try examiner.grade(id, rules()) returns (Opinion memory posted) {
            vm.assertEq(posted.resultHash, expected.resultHash);
            for (uint256 i; i < 3; ++i) {
                // Neither a round of the tape nor one of its two ends may go unread.
                uint256 before = PHASE_ONE | 3 * (expected.sessions[i].day - FIRST_DAY);
                vm.assertTrue(round < before || round > before + 4);
            }
        } catch (bytes memory reason) {
            vm.assertEq(reason, abi.encodeWithSelector(ScriptedFeed.RoundWithheld.selector, round));
        }
    }

    function gradeWith(uint256 limit, bytes32 expected) private returns (bool posted) {
        bytes memory data = abi.encodeCall(examiner.grade, (id, rules()));
        (posted,) = address(examiner).call{gas: limit}(data);
        vm.assertEq(desk.exams(id).resultHash, posted ? expected : bytes32(0));
        vm.assertEq(desk.exams(id).revealed, posted);
    }

    function drawnWith(bytes32 rulesHash) private returns (uint256 other) {
        other = desk.commit(rulesHash, agent, payee);
        passDrawBlock(other, 1);
        desk.draw(other);
    }

    /// @dev A day's five rounds in merged order. At an hour past the open, NVDA wins the tie.
    function roundsOn(uint256 day) private pure returns (bytes memory) {
        uint256 open = day * 1 days + OPEN;
        uint256 nvdaId = PHASE_ONE | 3 * (day - FIRST_DAY);
        uint256 tslaId = PHASE_ONE | 2 * (day - FIRST_DAY);
        return bytes.concat(
            encoded("NVDA", nvdaId + 1, 100e8, open),
            encoded("NVDA", nvdaId + 2, 99e8, open + 1 hours),
            encoded("TSLA", tslaId + 1, 200e8, open + 1 hours),
            encoded("NVDA", nvdaId + 3, 100.5e8, open + 2 hours),
            encoded("TSLA", tslaId + 2, 200e8, open + 3 hours)
        );
    }

    function encoded(bytes32 symbol, uint256 round, uint256 answer, uint256 time)
        private
        pure
        returns (bytes memory)
    {
        return abi.encode(symbol, round, answer, time);
    }
}
