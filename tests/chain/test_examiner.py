"""The `Examiner` class, on the sandbox."""

from datetime import date, timedelta

import attrs
import pytest

from tests.support.chains import bare_desk
from tests.support.examiner import assert_agrees
from tests.support.markets import make_rules
from vettorix import Draw, Engine, Session, Status, Terms
from vettorix.chain.bindings import errors
from vettorix.chain.bindings.examiner import ExaminerContract
from vettorix.chain.contracts.examiner import Examiner
from vettorix.errors import IncompleteRoundsError, InputError, UngradableError
from vettorix.protocol.calendar_table import CalendarTable, day_number

RULES = make_rules(entry_pct=0.5)


@pytest.fixture
def firm(world):
    return world.desk.using(world.firm)


@pytest.fixture
def examiner(firm):
    """The Desk's grader, with the firm signing. Its table ends a week on."""
    deployed = Examiner.deploy(firm, through="2026-11-03")
    firm.set_grader(deployed)
    return deployed


def drawn(world):
    exam = world.desk.commit(RULES)
    world.mine(3)
    return world.desk.draw(exam.id)


def another_build(world):
    """An Examiner of the world's Desk with the same behaviour, and one more byte of code."""
    code = ExaminerContract.runtime_code() + b"\0"
    size, desk = len(code).to_bytes(2).hex(), world.desk.address[2:]
    creation = bytes.fromhex(f"73{desk}5f5561{size}806100225f395ff3") + code
    return world.node.send(world.firm, None, creation).contract_address


def test_a_stranger_grades_and_reveals_in_one_transaction(world, examiner):
    exam = drawn(world)
    result = Engine(RULES).replay(world.rounds, exam.draw)
    with pytest.raises(UngradableError, match="have not been revealed"):
        examiner.opinion(exam.id)
    with pytest.raises(errors.RulesMismatch):
        examiner.grade(exam.id, make_rules())

    graded = examiner.using(world.stranger).grade(exam.id, RULES)

    assert attrs.astuple(graded.grade) == (result.passed, result.score_bps, result.result_hash)
    assert world.desk.rules(exam.id) == RULES
    opinion = Examiner(world.node, examiner.address).opinion(exam.id)
    assert_agrees(opinion, result)
    assert opinion.days == exam.draw.days
    with pytest.raises(errors.WrongStatus):
        examiner.grade(exam.id)


def test_an_exam_that_is_not_drawn_has_no_opinion(world, examiner):
    with pytest.raises(errors.WrongStatus) as caught:
        examiner.opinion(world.desk.commit(RULES).id, RULES)
    assert caught.value.status is Status.COMMITTED


def test_the_end_of_a_sandboxs_recording_is_not_taken_for_a_silent_feed(world, examiner):
    examiner.extend("2027-02-01")
    world.travel_to("2027-02-01T12:00:00Z")
    with pytest.raises(IncompleteRoundsError, match="What the sandbox was given"):
        examiner.grade(drawn(world).id, RULES)


def test_a_new_table_covers_the_largest_pool_of_the_first_exam_and_three_years(world, firm):
    commit_day = world.desk.commit(RULES).commit_day
    world.advance(timedelta(days=30))

    examiner = Examiner.deploy(firm)

    oldest = Draw(bytes(32), commit_day, Terms(pool_days=255)).pool[0]
    assert examiner.table() == CalendarTable.between(oldest, "2029-11-25")
    assert examiner.last_day() == date(2029, 11, 25)
    assert firm.grader() != examiner.address
    with pytest.raises(InputError, match="has no signer"):
        Examiner.deploy(firm.using(None))


def test_only_a_genuine_examiner_of_that_very_desk_is_believed(world, firm, examiner):
    found = Examiner.of(world.desk)
    assert (found.address, found.signer) == (examiner.address, world.candidate)

    look_alike = another_build(world)
    assert ExaminerContract(world.node, look_alike).desk().call() == firm.address

    of_another_desk = Examiner.deploy(bare_desk(world.node, world.firm), through="2026-11-03")
    for grader in (world.grader, look_alike, of_another_desk):
        firm.set_grader(grader)
        assert Examiner.of(world.desk) is None
    assert examiner.serves(world.desk)


def test_extending_adds_the_calendars_days_once(world, examiner):
    with pytest.raises(errors.OutsideCalendar) as caught:
        examiner.pool("2026-12-01")
    assert caught.value.day == day_number(date(2026, 11, 30))
    with pytest.raises(errors.NotFirm):
        examiner.using(world.stranger).extend("2026-11-30")

    for through in ("2026-11-30", "2026-11-30", "2026-11-10"):
        examiner.extend(through)

    assert examiner.last_day() == date(2026, 11, 30)
    pool = Draw(bytes(32), "2026-12-01").pool
    assert examiner.pool("2026-12-01") == tuple(map(Session.on, pool))


def test_a_wrong_day_is_named_and_can_be_corrected_until_it_begins(world, examiner):
    wrong = [date(2026, 10, 28), date(2026, 10, 30)]
    for day in wrong:
        examiner.contract.correct(day_number(day), 0).send(world.firm)
    assert [each.day for each in examiner.disagreements("2026-01-01", "2027-01-01")] == wrong

    world.travel_to("2026-10-28T00:00:00Z")
    examiner.correct(wrong[1])
    with pytest.raises(errors.DayHasBegun):
        examiner.correct(wrong[0])

    assert [each.day for each in examiner.disagreements("2026-01-01", "2027-01-01")] == wrong[:1]


def test_the_table_is_the_calendar_of_record(world, examiner):
    examiner.contract.correct(day_number(date(2026, 10, 28)), 0).send(world.firm)
    world.travel_to("2026-10-29T12:00:00Z")
    exam = drawn(world)

    sessions = examiner.sessions(exam.draw)
    result = attrs.evolve(Engine(RULES).replay(world.rounds, sessions), draw=exam.draw)

    assert result.days != exam.draw.days
    assert_agrees(examiner.opinion(exam.id, RULES), result)
