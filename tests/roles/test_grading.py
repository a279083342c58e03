import pytest

from tests.support.markets import make_rules
from vettorix import Engine, Status
from vettorix.errors import UngradableError
from vettorix.protocol.hashing import keccak256
from vettorix.roles import grade, verify

RULES = make_rules(entry_pct=0.5)


def drawn_with(world, text, *, reveal=True):
    """Commit any bytes at all, as someone without this library could."""
    contract, key = world.desk.contract, world.stranger
    contract.commit(keccak256(text), key.address, key.address).send(key)
    if reveal:
        contract.reveal(1, text).send(key)
    world.mine(3)
    return world.desk.draw(1)


def test_the_grade_from_the_chains_feeds_is_the_offline_replay_and_verifies(world):
    exam = drawn_with(world, RULES.canonical.encode())
    with pytest.raises(UngradableError, match="no grade to check"):
        verify(world.desk, exam.id)

    result = Engine(RULES).replay(world.rounds, exam.draw)
    assert result.trades
    assert grade(world.desk.using(world.grader), exam.id).grade.result_hash == result.result_hash
    verification = verify(world.desk, exam.id)
    assert (verification.ok, verification.result) == (True, result)


@pytest.mark.parametrize("lie", ["scoreBps", "passed", "resultHash"])
def test_a_false_grade_is_caught_and_the_field_named(world, lie):
    exam = drawn_with(world, RULES.canonical.encode())
    result = Engine(RULES).replay(world.rounds, exam.draw)
    true = {"scoreBps": result.score_bps, "passed": result.passed, "resultHash": result.result_hash}
    false = {"scoreBps": result.score_bps + 1, "passed": not result.passed, "resultHash": bytes(32)}
    world.desk.contract.grade(exam.id, *(true | {lie: false[lie]}).values()).send(world.grader)

    verification = verify(world.desk, exam.id)
    assert (verification.ok, [each.field for each in verification.mismatches]) == (False, [lie])


def test_a_seed_that_is_not_the_draw_blocks_is_caught(world, monkeypatch):
    exam = drawn_with(world, RULES.canonical.encode())
    grade(world.desk.using(world.grader), exam.id)
    block = world.node.block
    monkeypatch.setattr(world.node, "block", lambda number=None: block(number and number - 1))
    assert verify(world.desk, exam.id).mismatches[0].field == "seed"


@pytest.mark.parametrize(
    ("text", "reveal", "why"),
    [
        (RULES.canonical, False, "have not been revealed"),
        (RULES.canonical + " ", True, "in another spelling"),
        ("\0\1", True, "no valid rules"),
        (make_rules(universe=["GME"]).canonical, True, "names GME, which the Desk lacks"),
    ],
    ids=["hidden", "not canonical", "not rules", "unlisted"],
)
def test_an_exam_that_cannot_be_graded_stays_drawn(world, text, reveal, why):
    exam = drawn_with(world, text.encode(), reveal=reveal)
    with pytest.raises(UngradableError, match=why):
        grade(world.desk.using(world.grader), exam.id)
    assert world.desk.exam(exam.id).status is Status.DRAWN


def test_an_exam_must_be_drawn_first(world):
    with pytest.raises(UngradableError, match="has not been drawn"):
        grade(world.desk.using(world.grader), world.desk.commit(RULES).id)
