"""The commands on a Desk that an Examiner grades."""

import json
from datetime import date

import pytest

from tests.support.chains import passed_exam
from tests.support.markets import HOUR, make_rules
from vettorix import Desk, Examiner
from vettorix.chain.bindings.examiner import ExaminerContract
from vettorix.protocol.calendar_table import CalendarTable, day_number


def install(stage, through, closed=(), first="2026-09-01"):
    """An Examiner whose table has some trading days closed."""
    table = CalendarTable.between(first, through)
    codes = bytearray(table.codes)
    for day in closed:
        codes[(date.fromisoformat(day) - table.first_day).days] = 0
    first = day_number(table.first_day)
    examiner = ExaminerContract.deploy(stage.node, stage.firm, stage.desk, first, bytes(codes))
    stage.desk.using(stage.firm).set_grader(examiner)


def warnings(ran):
    events = [json.loads(line) for line in ran.err.splitlines() if line.startswith("{")]
    return [each["why"] for each in events if each["event"] == "calendar"]


def test_a_candidate_grades_its_own_exam_and_status_says_whether_that_is_final(on_stage):
    run = on_stage
    assert "not an Examiner" in run("desk", "extend-calendar").err
    assert run("desk", "set-grader", "examiner", "--json").json["graderKind"] == "examiner"
    sat = run("exam", "sit", "rules.json", "--wait", 0)
    assert (sat.code, "The Examiner's own replay, on chain, agrees" in sat.out) == (0, True)
    assert "the Examiner, which the firm can replace" in run("exam", "status", 1).out
    run("desk", "lock-grader")
    assert "the Examiner, locked" in run("exam", "status", 1).out
    assert "GraderIsLocked" in run("desk", "set-grader", "examiner").err


def test_locking_a_key_says_that_it_is_one(on_stage):
    assert "It is a KEY, not an Examiner" in on_stage("desk", "lock-grader").err


def test_any_keeper_grades_through_it_and_warns_before_its_calendar_ends(
    on_stage, stage, monkeypatch
):
    install(stage, "2027-01-20")
    stage.desk.reveal(stage.desk.commit(make_rules()).id, make_rules())
    stage.mine(3)
    with monkeypatch.context() as patch:
        patch.setenv("VETTORIX_KEY", stage.stranger.key.hex())
        kept = on_stage("desk", "keep", "--once", "--json")
    assert [each["job"] for each in kept.json["actions"]] == ["draw", "grade"]
    assert "calendar ends on 2027-01-20" in warnings(kept)[0]
    assert on_stage("desk", "extend-calendar", "--json").json == {"lastDay": "2029-10-26"}
    assert warnings(on_stage("desk", "keep", "--once")) == []


def test_no_exam_is_committed_once_the_calendar_has_run_out(on_stage, stage):
    install(stage, "2026-10-27")
    assert on_stage("exam", "sit", "rules.json").code == 0
    stage.world.travel_to(stage.world.now + 48 * HOUR)
    refused = on_stage("exam", "sit", "rules.json", "--again")
    assert (refused.code, "calendar ended on 2026-10-27" in refused.err) == (1, True)

    exam = stage.desk.commit(make_rules())
    stage.desk.reveal(exam.id, make_rules())
    stage.mine(3)
    assert '"event": "abandoned"' in on_stage("desk", "keep", "--once").err
    assert on_stage("desk", "extend-calendar").code == 0
    assert on_stage("desk", "keep", "--once", "--json").json == {"actions": []}
    status = on_stage("exam", "status", exam.id).out
    assert (f"Exam {exam.id}: abandoned" in status, "can never be graded" in status) == (True, True)
    assert on_stage("exam", "sit", "rules.json", "--again").code == 0


def test_verify_replays_the_tables_days_and_names_where_the_calendars_disagree(on_stage, stage):
    install(stage, "2027-12-31", closed=["2026-10-26", "2026-11-04"])
    sat = on_stage("exam", "sit", "rules.json", "--json")
    found = json.loads(sat.out)
    assert (sat.code, found["mismatches"], len(found["calendar"])) == (1, [], 1)
    assert "2026-10-26" in found["calendar"][0]
    assert "Warning:" in sat.err
    assert found["days"] == found["examiner"]["days"] != stage.desk.exam(1).to_dict()["days"]
    assert on_stage("exam", "status", 1, "--json").json["days"] == found["days"]

    assert len(warnings(on_stage("desk", "keep", "--once"))) == 2
    assert on_stage("desk", "correct-calendar", "2026-11-04", "--json").json["changed"]
    assert "DayHasBegun" in on_stage("desk", "correct-calendar", "2026-10-26").err
    assert len(warnings(on_stage("desk", "keep", "--once"))) == 1


@pytest.mark.parametrize("honest", [True, False])
def test_an_examiner_that_is_not_the_grader_checks_a_keys_grade(on_stage, stage, honest):
    on_stage("exam", "sit", "rules.json", "--wait", 0)
    if honest:
        on_stage("desk", "keep", "--once")
    else:
        stage.desk.contract.grade(1, 9_999, True, bytes(32)).send(stage.grader)
    examiner = Examiner.deploy(stage.desk)
    ran = on_stage("exam", "verify", 1, "--examiner", examiner.address, "--json")
    found = json.loads(ran.out)
    assert (found["verified"], found["examiner"]["scoreBps"] == found["scoreBps"]) == (
        honest,
        honest,
    )
    assert (
        "is not an Examiner" in on_stage("exam", "verify", 1, "--examiner", stage.desk.address).err
    )


def test_a_calendar_that_starts_too_late_is_neither_sat_under_nor_locked(on_stage, stage):
    install(stage, "2027-12-31", first="2026-09-30")
    for command in (["exam", "sit", "rules.json"], ["desk", "lock-grader"]):
        assert "starts on 2026-09-30, too late" in on_stage(*command).err
    assert (stage.desk.exam_count(), stage.desk.grader_locked()) == (0, False)
    install(stage, "2027-12-31", first="2026-09-29")
    assert on_stage("exam", "sit", "rules.json").code == 0


def test_a_keys_false_grade_does_not_pass_for_a_later_examiners(on_stage, stage):
    passed_exam(stage)
    install(stage, "2027-12-31")
    assert "+1.50%, but THE EXAMINER DISAGREES" in on_stage("exam", "status", 1).out


def test_another_desks_examiner_is_not_taken_for_a_key(on_stage, stage):
    other = Desk.deploy(stage.node, stage.firm, grader=stage.firm, factory=stage.desk.factory())
    examiner = Examiner.deploy(other)
    refused = on_stage("desk", "set-grader", examiner.address)
    assert (refused.code, "another Desk's Examiner" in refused.err) == (2, True)
    stage.desk.using(stage.firm).set_grader(examiner)
    assert "ANOTHER DESK'S EXAMINER" in on_stage("desk", "status").out
    before, refused = stage.desk.exam_count(), on_stage("exam", "sit", "rules.json")
    assert (refused.code, "Nothing was committed" in refused.err) == (1, True)
    assert stage.desk.exam_count() == before
