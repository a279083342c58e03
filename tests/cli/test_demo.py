import json

import attrs
import pytest

from tests.support.markets import make_rules
from vettorix import Desk, Draw, Engine, Rounds, Rules, Session
from vettorix.demo import journey
from vettorix.protocol.calendar import trading_days


@pytest.mark.campaign
def test_on_the_recorded_rounds_each_grade_is_the_offline_replay(run, recorded, recorded_folder):
    found = run("demo", "--rounds", recorded_folder, "--json").json
    assert (found["verified"], found["simulated"]) == (True, False)
    assert found["account"]["days"] == [f"2026-11-{day:02}" for day in (5, 6, 9, 10, 11)]
    for exam in found["exams"]:
        draw = Draw(exam["seed"], exam["commitDay"])
        offline = Engine(Rules.parse(exam["rules"])).replay(recorded, draw).to_dict()
        assert {key: exam[key] for key in offline} == offline
        assert exam["status"] == ("passed" if offline["passed"] else "failed")


@pytest.mark.campaign
def test_the_default_run_is_labelled_and_reaches_a_settled_account(run):
    shown = run("demo", "--json")
    story, account = shown.err, shown.json["account"]
    assert "Prices are SIMULATED" in story
    assert story.count("the Desk now says: PASSED") == 1
    assert story.count("locked the rules") == story.count("Verified:") == account["id"]

    assert (account["stake"], len(account["days"]), account["refusals"]) == (
        2_000_000,
        5,
        ["off_hours"],
    )
    assert account["fills"] == story.count("  fee ") > 0
    assert account["payeeShare"] == (account["balance"] - 2_000_000) * 8 // 10 > 0
    assert account["payeeShare"] + account["firmShare"] == account["balance"]
    assert account["returnBps"] < account["replayBps"]
    assert f"The payee got 0.{account['payeeShare']:06}".rstrip("0") in story


def test_with_the_examiner_a_stranger_gets_the_grade_that_python_works_out(run, monkeypatch):
    monkeypatch.setattr(journey, "MAX_SITTINGS", 1)
    shown = run(
        "demo", "-", "--examiner", "--json", stdin=make_rules(entry_pct=2).canonical.encode()
    )
    (exam,) = shown.json["exams"]
    assert (exam["verified"], exam["examiner"]["resultHash"]) == (True, exam["resultHash"])
    assert "A stranger had the Examiner replay it" in shown.err


def test_hopeless_rules_fail_every_sitting_on_different_draws(run, monkeypatch):
    monkeypatch.setattr(journey, "MAX_SITTINGS", 3)
    shown = run("demo", "-", "--json", stdin=make_rules(entry_pct=10).canonical.encode())
    assert [exam["status"] for exam in shown.json["exams"]] == ["failed"] * 3
    assert len({exam["seed"] for exam in shown.json["exams"]}) == 3
    assert "account" not in shown.json
    assert "No pass in 3 attempts" in shown.err


def test_a_false_grade_is_shown_as_posted_and_exits_1(run, monkeypatch):
    honest = Desk.grade

    def inflate(desk, exam_id, result):
        verdict = attrs.evolve(result.verdict, score_bps=9_999)
        return honest(desk, exam_id, attrs.evolve(result, verdict=verdict))

    monkeypatch.setattr(Desk, "grade", inflate)
    monkeypatch.setattr(journey, "MAX_SITTINGS", 1)
    shown = run("demo", "--json")
    assert (shown.code, json.loads(shown.out)["exams"][0]["scoreBps"]) == (1, 9_999)
    assert "MISMATCH: scoreBps is 9999 on chain" in shown.err


def test_rounds_with_holes_are_graded_only_if_assumed_complete_and_then_marked(
    run, tmp_path, monkeypatch
):
    monkeypatch.setattr(journey, "MAX_SITTINGS", 1)
    days = map(Session.on, trading_days("2026-10-01", "2026-11-06"))
    rows = [
        f"{10 * number + step + 1},{price},{day.open + 3_600 * step}"
        for number, day in enumerate(days)
        for step, price in enumerate([100.5, 100, 98.5, 97])
    ]
    (tmp_path / "NVDA.csv").write_text("\n".join(["round,price,time", *rows]))
    rules = make_rules(universe=["NVDA"])
    command, stdin = ["demo", "-", "--rounds", tmp_path, "--json"], rules.canonical.encode()
    assert run(*command, stdin=stdin).code == 2

    shown = run(*command, "--assume-complete", stdin=stdin)
    (exam,) = shown.json["exams"]
    rounds = Rounds.from_files(tmp_path, assume_complete=True)
    offline = Engine(rules).replay(rounds, Draw(exam["seed"], exam["commitDay"]))
    assert exam["scoreBps"] == offline.score_bps < 0
    assert shown.json["assumedComplete"] is exam["assumedComplete"] is True
    assert "ASSUMED COMPLETE" in shown.err


def test_what_cannot_be_examined_is_refused(run, tmp_path):
    (tmp_path / "NVDA.csv").write_text("round,answer,time\n1,10000000000,1792495800\n")
    for universe, message in (("NVDA", "20 trading days in a row"), ("SPY", "the benchmark")):
        stdin = make_rules(universe=[universe]).canonical.encode()
        refused = run("demo", "-", "--rounds", tmp_path, stdin=stdin)
        assert refused.code == 2
        assert message in refused.err
