from contextlib import suppress

import pytest

from tests.support import gateway as faults
from tests.support.markets import HOUR, make_rules
from vettorix import Status
from vettorix.chain.contracts.exam_details import read_exam_details
from vettorix.errors import NodeError
from vettorix.roles import Keeper, grade, sit

RULES = make_rules(entry_pct=0.5)


def test_it_waits_for_the_draw_block_on_the_desks_clock_and_then_for_the_grade(world):
    steps, waits = [], []
    exam = sit(
        world.desk,
        RULES,
        patience=5,
        on_step=steps.append,
        on_wait=lambda: waits.append(world.mine(1)),
    )
    assert (exam.status, len(waits), len(steps)) == (Status.DRAWN, 2, 3)
    grade(world.desk.using(world.grader), exam.id)
    assert sit(world.desk, RULES).grade == world.desk.exam(1).grade
    assert world.desk.exam_count() == 1


@pytest.mark.campaign
@pytest.mark.parametrize("send", [1, 2, 3], ids=["commit", "reveal", "draw"])
@pytest.mark.parametrize("fault", [faults.LOSE, faults.DROP])
def test_cut_off_at_any_step_it_goes_on_with_the_same_exam(stage, send, fault):
    gate = stage.gate
    gate.choose = lambda request: gate.transactions >= send and fault
    with suppress(NodeError):
        sit(stage.connect(stage.candidate), RULES, patience=0, on_wait=stage.world.mine)
        pytest.fail("it was not cut off")

    gate.choose = lambda request: None
    desk = stage.connect(stage.candidate)
    assert sit(desk, RULES, patience=0, on_wait=stage.world.mine).status is Status.DRAWN
    assert desk.attempts(stage.candidate).as_sender == 1

    grade(stage.desk.using(stage.grader), 1)
    assert [sit(desk, RULES, again=True, patience=0).id for _ in range(2)] == [2, 2]


def test_a_keeper_that_draws_first_is_no_error(stage):
    def keep():
        stage.mine(3)
        Keeper(stage.desk.using(stage.grader)).poll()

    assert sit(stage.connect(stage.candidate), RULES, on_wait=keep).status is Status.PASSED


def test_other_parties_or_a_week_later_make_a_new_exam(stage):
    assert sit(stage.connect(stage.candidate), RULES, patience=0).id == 1
    assert sit(stage.connect(stage.candidate), RULES, payee=stage.payee, patience=0).id == 2
    stage.world.travel_to(stage.world.now + 7 * 24 * HOUR)
    assert sit(stage.connect(stage.candidate), RULES, patience=0).id == 3
    standing = read_exam_details(stage.desk, 1)
    assert (standing.abandoned, standing.next_step) == (True, "It was not drawn in seven days.")
    assert standing.attempts == {"sender": 3, "agent": 3, "payee": 2}


def test_it_says_what_it_gave_up_waiting_for(world):
    steps = []
    sit(world.desk, RULES, on_step=steps.append)
    assert steps[-1] == "Exam 1 is still waiting for blocks to be mined."
    sit(world.desk, RULES, on_step=steps.append, on_wait=world.mine)
    assert steps[-1] == "Exam 1 is still waiting for the grader's key to grade it."
