"""The candidate's commands, the runner's and the sandbox's."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support.anvil import anvil
from tests.support.reports import without_depths
from tests.support.stage import DAY
from vettorix import Rules


def test_sitting_goes_on_from_where_it_stopped_and_checks_the_grade(on_stage, stage):
    run = on_stage
    waiting = run("exam", "sit", "rules.json", "--wait", 0, "--json")
    assert (waiting.code, json.loads(waiting.out)["status"]) == (1, "drawn")
    assert "It awaits its grade" in run("exam", "status", 1).out
    assert run("desk", "keep", "--once", "--json").json["actions"] == [
        {"id": 1, "job": "grade", "error": None}
    ]
    done = run("exam", "sit", "rules.json")
    assert (done.code, "Verified" in done.out, "SIMULATED" in done.out) == (0, True, True)

    status = run("exam", "status", 1, "--json").json
    assert (status["status"], status["attempts"]["sender"]) == ("passed", 1)
    assert status["resultHash"] == run("exam", "verify", 1, "--json").json["resultHash"]
    assert "There is no exam 2. The newest on this Desk is exam 1" in run("exam", "status", 2).err


def test_a_false_grade_exits_1_and_names_its_fields(on_stage, stage):
    on_stage("exam", "sit", "rules.json", "--wait", 0)
    stage.desk.contract.grade(1, 9_999, True, bytes(32)).send(stage.grader)
    ran = on_stage("exam", "verify", 1, "--json")
    assert ran.code == 1
    assert [each["field"] for each in json.loads(ran.out)["mismatches"]] == [
        "scoreBps",
        "resultHash",
    ]
    assert "MISMATCH: scoreBps is 9999 on chain" in on_stage("exam", "verify", 1).out


def test_one_poll_at_a_time_on_paper_and_in_the_vault(on_stage, stage, tmp_path):
    run = on_stage
    assert "the file alone, with --dry-run" in run("run", "rules.json").err
    run("exam", "sit", "rules.json", "--wait", 0, "--agent", stage.agent.address)
    run("desk", "keep", "--once")
    assert "not been funded. Its status is PASSED" in run("run", 1, "--once").err
    run("desk", "fund", 1)

    stage.script(NVDA=[(1, 200), (10, 199), (20, 197.9), (30, 198)])
    run("sandbox", "advance", "--to", "open")
    assert run("sandbox", "advance", "20m 30s", "--json").json["at"] == DAY.open + 1_230
    for flags in ([], ["--dry-run"]):
        lines = run("run", 1, "--once", *flags).err.splitlines()
        events = [json.loads(line)["event"] for line in lines if line.startswith("{")]
        assert events == ["session_begun", "filled"]
    run("sandbox", "advance", "--to", "close")
    shown = run("run", 1, "--once").out
    assert "Made -0.03% after 0.001 USDG of pool fees" in shown
    assert run("run", 1, "--dry-run", "--once", "--json").json["reports"][0]["paper"]


BOUNCE = """from vettorix import Strategy
class Bounce(Strategy):
    symbols = ["NVDA"]
    size = 0.4
    def on_round(self, symbol, price):
        print("saw", price)
        if self.weight(symbol):
            self.order(symbol, weight=0, below=price * 0.992, above=price * 1.004)
        elif price < self.history(symbol, 4)[0]:
            self.order(symbol, weight=self.size)
"""


def fund_for_bounce(run, stage, folder):
    (folder / "bounce.py").write_text(BOUNCE)
    run("exam", "sit", "rules.json", "--wait", 0, "--agent", stage.agent.address)
    run("desk", "keep", "--once")
    run("desk", "fund", 1)
    stage.script(NVDA=[(1, 200), (10, 199), (20, 199.2), (30, 200.1)])


def test_one_strategy_file_trades_on_paper_and_in_the_vault(on_stage, stage, tmp_path):
    fund_for_bounce(on_stage, stage, tmp_path)
    in_vault = "run", 1, "--strategy", "bounce.py", "--param", "size=0.5", "--once"
    on_paper = "run", "bounce.py", "--dry-run", "--stake", "10000", "--once", "--json"
    for minutes in (11, 21, 31):
        stage.at(minutes)
        assert on_stage(*in_vault).err.count("saw") == (2 if minutes == 11 else 1)
        assert on_stage(*on_paper).json["failure"] is None
    stage.at(390)
    rows = [line.split() for line in on_stage(*in_vault).out.splitlines()]
    assert [row[-6:-3] for row in rows if len(row) in (6, 7) and ":" in row[-5]] == [
        ["vault", "13:41", "buy"],
        ["backtest", "13:50", "buy"],
        ["vault", "14:01", "sell"],
        ["backtest", "14:00", "sell"],
    ]
    (report,) = on_stage(*on_paper).json["reports"]
    buy, sale = report["symbols"][0]["orders"]
    assert buy["trades"][0]["usdg"] == buy["backtest"]["usdg"] == 4_000_000_000
    assert sale["backtest"]["price"] == "20010000000"


def test_a_file_that_no_longer_loads_does_not_leave_its_position_unsold(on_stage, stage, tmp_path):
    fund_for_bounce(on_stage, stage, tmp_path)
    command = "run", 1, "--strategy", "bounce.py", "--once"
    stage.at(11)
    on_stage(*command)
    assert "no such file" in on_stage("run", 1, "--strategy", "typo.py").err
    assert stage.desk.vault(1).balances()["NVDA"]

    (tmp_path / "bounce.py").write_text(BOUNCE.replace("size = ", "size = = "))
    ran = on_stage(*command)
    assert (ran.code, "bounce.py, line 4: SyntaxError" in ran.err) == (2, True)
    assert not stage.desk.vault(1).balances()["NVDA"]


def test_sigterm_stops_a_runner_cleanly_in_the_middle_of_its_wait(on_stage, stage):
    stage.at(5)
    command = [sys.executable, "-m", "vettorix", "run", "rules.json", "--dry-run", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--poll", "3600"], **pipes) as runner:
        try:
            assert json.loads(runner.stderr.readline())["event"] == "session_begun"
            assert "Another runner is trading" in on_stage(*command[3:], "--once").err
        finally:
            runner.send_signal(signal.SIGTERM)
        out, _ = runner.communicate()
    assert (runner.returncode, json.loads(out)["at"]) == (0, DAY.open + 300)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["soon"], "is not a duration"),
        (["1h", "--to", "open"], "but not both"),
        (["--to", "2026-01-05T00:00Z"], "cannot go back"),
        (["--to", "2026-12-01"], "has no time zone"),
        (["--network", "real.json"], "is not a sandbox"),
        (["1m", "--speed", "nan"], "not a number"),
    ],
)
def test_advancing_wrongly_says_why(on_stage, arguments, words):
    ran = on_stage("sandbox", "advance", *arguments)
    assert (ran.code, words in ran.err) == (2, True)


def test_a_sandbox_with_stand_ins_passes_its_check_and_knows_where_its_prices_end(
    run, tmp_path, monkeypatch
):
    rules = Rules.load("examples/rules.json")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.json").write_text(rules.canonical)
    with anvil() as url:
        up = [
            "sandbox",
            "up",
            "--rpc",
            url,
            "--symbols",
            "NVDA,TSLA",
            "--start",
            "2026-10-27T12:00Z",
        ]
        assert "SIMULATED" in run(*up).out
        assert "There is a sandbox on the node at 127.0.0.1:" in run(*up).err
        monkeypatch.setenv("VETTORIX_NETWORK", "sandbox.json")
        assert run("network", "check", "--json").json["ok"]
        assert without_depths(run("practice", "rules.json", "--json").json) == without_depths(
            run("practice", "rules.json", "--simulated", "--days", "2026-10-26", "--json").json
        )
        run("sandbox", "advance", "70d")
        assert "What the sandbox was given does not cover" in run("practice", "rules.json").err
