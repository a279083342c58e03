import json
import os
import subprocess
import sys

import pytest

from tests.support.markets import SESSION, make_rules
from tests.support.paths import ROOT, vectors
from vettorix import Rules

RULES = "examples/rules.json"
NVDA = make_rules().canonical.encode()
SEED = "0x" + "ab" * 32


@pytest.fixture
def in_session_only(tmp_path):
    rows = [f"{50 + n},{p},{SESSION.open + 600 * n}" for n, p in enumerate([100.5, 99, 98.5, 101])]
    (path := tmp_path / "[red]" / "NVDA.csv").parent.mkdir()
    path.write_text("\n".join(["round,price,time", *rows]))
    return path


def test_hash_prints_the_hash_alone(run):
    expected = vectors("hash")[0]["rulesHash"] + "\n"
    assert run("hash", RULES).out == expected
    assert run("hash", "-", stdin=(ROOT / RULES).read_text().encode("utf-16")).out == expected


def test_schema_prints_the_schema(run):
    assert run("schema").json == Rules.json_schema()


def test_a_draw_gives_its_vector(run, recorded_folder):
    case = vectors("exam")[0]
    draw = ["--seed", case["seed"], "--commit-day", case["commitDay"]]
    stdin = json.dumps(case["rules"]).encode()
    found = run("practice", "-", "--rounds", recorded_folder, *draw, "--json", stdin=stdin).json
    assert {key: found[key] for key in case["expect"]} == case["expect"]


def test_by_default_it_replays_the_last_full_session(run, recorded_folder):
    found = run("practice", RULES, "--rounds", recorded_folder, "--json").json
    assert (found["days"], found["simulated"]) == (["2026-11-11"], False)
    assert not {"tapeHash", "resultHash"} & set(found)


def test_days_may_be_listed_loosely_and_simulated_prices_are_labelled(run):
    days = ["--days", "2029-03-02, 2026-10-20,", "--days", "2026-10-21"]
    found = run("practice", RULES, "--simulated", *days, "--json").json
    assert (found["days"], found["simulated"]) == (["2026-10-20", "2026-10-21", "2029-03-02"], True)
    assert "SIMULATED" in run("practice", RULES, "--simulated").out


def test_json_holds_no_integer_that_javascript_would_round(run):
    text = run(
        "practice", RULES, "--simulated", "--seed", SEED, "--commit-day", "2026-11-02", "--json"
    )
    numbers = []
    assert json.loads(text.out, parse_int=lambda digits: numbers.append(int(digits)))["tradeLog"]
    assert max(map(abs, numbers)) < 2**53


def test_an_uncovered_session_is_refused_unless_assumed_and_then_marked(run, in_session_only):
    command = ["practice", "-", "--rounds", in_session_only]
    refused = run(*command, stdin=NVDA)
    assert (refused.code, refused.out) == (2, "")
    assert f"{in_session_only} does not cover NVDA's session of 2026-10-20" in refused.err

    assert run(*command, "--assume-complete", "--json", stdin=NVDA).json["assumedComplete"]
    shown = run(*command, "--assume-complete", stdin=NVDA).out
    assert "ASSUMED COMPLETE" in shown
    assert str(in_session_only) in shown


def test_its_own_output_may_lie_beside_the_rounds(run, in_session_only):
    command = ["practice", "-", "--rounds", in_session_only.parent, "--assume-complete", "--json"]
    first = run(*command, stdin=NVDA)
    in_session_only.with_name("out.json").write_text(first.out)
    assert run(*command, stdin=NVDA).json == first.json


def test_prices_in_an_unlikely_unit_are_flagged(run, tmp_path):
    rows = f"round,answer,time\n1,225,{SESSION.open}\n2,226,{SESSION.open}\n3,1,{SESSION.close}"
    (tmp_path / "NVDA.csv").write_text(rows)
    assert "NVDA: under a cent" in run("practice", "-", "--rounds", tmp_path, stdin=NVDA).out


def test_the_tables_tell_the_story_and_a_fail_is_a_result(run, in_session_only):
    shown = run("practice", "-", "--rounds", in_session_only, "--assume-complete", stdin=NVDA)
    lines = [" ".join(line.split()) for line in shown.out.splitlines()]
    assert shown.code == 0
    assert {
        "2026-10-20 +2.02% +1.91% 0.51% 1 NVDA 4",
        "10-20 13:40 NVDA buy 51 99.4950 99.0000",
        "14:00 take profit 53 99.9900 101.0000 +2.02%",
        "return +2.02% at least +1.00% +1.02% met +1.91%",
        "trades 1 at least 2 -1 missed 1",
        "FAIL: +2.02% over 1 session, before fees. An exam is 3 drawn sessions.",
    } <= set(lines)
    assert any(line.startswith("102.02 ┤") for line in lines)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.json", "--simulated"], "nothing.json: there is no such file"),
        (["-", "--simulated"], "standard input: it is empty"),
        ([RULES, "--simulated", "--network", "robinhood"], "Give one"),
        ([RULES, "--network", "nowhere"], "nowhere: there is no such file"),
        ([RULES, "--rpc", "127.0.0.1:1"], "must start with http"),
        ([RULES, "--simulated", "--rounds", "."], "Give one"),
        ([RULES, "--rounds", "a", "--rounds", "b"], "--rounds is given twice"),
        ([RULES, "--rounds", ""], "after --rounds is empty"),
        ([RULES, "--rounds", "nowhere"], "nowhere"),
        ([RULES, "--simulated", "--days", "2026-12-25"], "(Christmas Day)"),
        ([RULES, "--simulated", "--days", ","], '"," is not a date'),
        ([RULES, "--simulated", "--seed", SEED], "needs both --seed and --commit-day"),
        ([RULES, "--simulated", "--seed", "0x1", "--commit-day", "2026-11-02"], "32 bytes"),
        ([RULES, "--simulated", "--seed", SEED, "--days", "2026-11-02"], "not both"),
        ([RULES, "--fast"], "No such option"),
    ],
)
def test_bad_input_exits_2_with_a_sentence(run, arguments, message):
    refused = run("practice", *arguments, "--json")
    assert (refused.code, refused.out) == (2, "")
    assert message in refused.err


def test_an_ascii_terminal_gets_ascii():
    command = [sys.executable, "-m", "vettorix", "practice", RULES, "--simulated"]
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    shown = subprocess.check_output([*command, "--days", "2026-10-20"], cwd=ROOT, env=env)
    assert shown.isascii()
    assert b"Equity at each round" in shown
