"""The compiled Desk beside a model of the protocol's status transitions."""

from collections import Counter

import attrs
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support.markets import make_rules
from vettorix import Draw, Status
from vettorix.chain.bindings import errors

RULES = make_rules()
REACH, WEEK = 393_168, 7 * 86_400
ids = st.sampled_from([1, 1, 1, 2, 2, 3])


@attrs.define
class Model:
    status: Status = Status.NONE
    revealed: bool = False
    rearms: int = 0
    committed_at: int = 0
    draw_block: int = 0
    seed: bytes = bytes(32)
    score_bps: int = 0


class DeskMachine(RuleBasedStateMachine):
    def __init__(self, world, seen):
        super().__init__()
        self.world, self.desk, self.seen = world, world.desk.contract, seen
        self.exams = {}

    def send(self, transaction, refusal, key=None):
        """Send a transaction that the model says is refused with `refusal`, or not at all."""
        key = key or self.world.stranger
        if refusal:
            with pytest.raises(refusal):
                transaction.send(key)
            self.seen[refusal.__name__] += 1
            return None
        return transaction.send(key)

    @initialize(revealed=st.booleans(), drawn=st.booleans())
    def begin(self, revealed, drawn):
        """Start some runs part of the way, or few would get as far as a grade."""
        self.commit()
        if revealed:
            self.reveal(1, honest=True)
        if drawn:
            self.draw(1, wait=3)

    @rule()
    def commit(self):
        receipt = self.send(self.desk.commit(RULES.hash, *[self.world.agent.address] * 2), None)
        self.exams[len(self.exams) + 1] = Model(
            Status.COMMITTED,
            committed_at=int(self.world.now.timestamp()),
            draw_block=receipt.block_number + 2,
        )

    @rule(id_=ids, honest=st.sampled_from([True, True, False]))
    def reveal(self, id_, honest):
        exam = self.exams.get(id_, Model())
        refusal = (
            (exam.status is Status.NONE and errors.WrongStatus)
            or (exam.revealed and errors.AlreadyRevealed)
            or (not honest and errors.RulesMismatch)
        )
        if self.send(self.desk.reveal(id_, RULES.canonical.encode() if honest else b"{}"), refusal):
            exam.revealed = True

    @rule(id_=ids, wait=st.sampled_from([0, 1, 3, 300, REACH - 1, REACH + 3]))
    def draw(self, id_, wait):
        if wait:
            self.world.mine(wait)
        exam, head = self.exams.get(id_, Model()), self.world.node.block()
        refusal = (
            (exam.status is not Status.COMMITTED and errors.WrongStatus)
            or (head.timestamp >= exam.committed_at + WEEK and errors.DrawExpired)
            or (head.number <= exam.draw_block and errors.DrawNotReady)
        )
        if not (receipt := self.send(self.desk.draw(id_), refusal)):
            return
        if receipt.block_number - exam.draw_block > REACH:
            exam.rearms, exam.draw_block = exam.rearms + 1, receipt.block_number + 2
            self.seen["re-armed"] += 1
        else:
            block = self.world.node.block(exam.draw_block)
            exam.status, exam.seed = (
                Status.DRAWN,
                Draw.from_block(block.hash, id_, "2026-10-27").seed,
            )

    @rule(
        id_=ids,
        score=st.integers(-(2**255), 2**255 - 1),
        passed=st.booleans(),
        who=st.integers(0, 4),
    )
    def grade(self, id_, score, passed, who):
        exam, key = self.exams.get(id_, Model()), self.world.firm if who == 4 else self.world.grader
        refusal = (
            (key is not self.world.grader and errors.NotGrader)
            or (exam.status is not Status.DRAWN and errors.WrongStatus)
            or (not exam.revealed and errors.NotRevealed)
        )
        if self.send(self.desk.grade(id_, score, passed, RULES.hash), refusal, key):
            exam.status, exam.score_bps = Status.PASSED if passed else Status.FAILED, score

    @rule(seconds=st.sampled_from([1, 30, 600, WEEK - 1]))
    def wait(self, seconds):
        self.world.advance(seconds)

    @invariant()
    def the_desk_equals_the_model(self):
        for id_ in (1, 2, 3):
            model, record = self.exams.get(id_, Model()), self.desk.exams(id_).call()
            assert Model(*(getattr(record, field.name) for field in attrs.fields(Model))) == model
            self.seen[model.status.name] += 1
        attempts = sum(1 + exam.rearms for exam in self.exams.values())
        assert self.world.desk.attempts(self.world.agent).as_payee == attempts


@pytest.mark.parametrize("percent", [8, pytest.param(40, marks=pytest.mark.campaign)])
def test_statuses_move_only_as_the_protocol_says(world, percent):
    start, seen = world.snapshot(), Counter()

    def machine():
        world.revert(start)
        return DeskMachine(world, seen)

    examples = settings().max_examples * percent // 100
    run_state_machine_as_test(
        machine, settings=settings(max_examples=examples, stateful_step_count=12)
    )
    assert seen["DRAWN"]
    assert seen["FAILED"] + seen["PASSED"]


def test_a_fixed_walk_holds_the_model_to_every_move_and_refusal(world):
    """A short random campaign can miss a branch of the model. This cannot."""
    machine = DeskMachine(world, seen := Counter())
    walk = [
        *[("commit",), ("draw", 1, 0), ("draw", 1, REACH + 3), ("draw", 1, 3), ("draw", 1, 0)],
        *[("grade", 1, 5, True, 0), ("reveal", 1, False), ("reveal", 1, True), ("reveal", 1, True)],
        *[("grade", 1, 5, True, 4), ("grade", 1, 5, True, 0), ("commit",), ("draw", 2, 3)],
        *[("reveal", 2, True), ("grade", 2, -5, False, 0), ("commit",), ("wait", WEEK)],
        ("draw", 3, 0),
    ]
    for name, *arguments in walk:
        getattr(machine, name)(*arguments)
        machine.the_desk_equals_the_model()
    assert set(seen) == {
        *("NONE", "COMMITTED", "DRAWN", "FAILED", "PASSED", "re-armed", "WrongStatus", "NotGrader"),
        *("AlreadyRevealed", "RulesMismatch", "DrawExpired", "DrawNotReady", "NotRevealed"),
    }
