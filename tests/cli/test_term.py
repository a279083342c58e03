"""A whole term through the commands alone, each role in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.anvil import anvil
from tests.support.gateway import gateway
from tests.support.paths import ROOT
from tests.support.stage import ANY_RULES_PASS
from tests.support.term import RULES, stops
from vettorix.sandbox.keys import key_of

VETTORIX = [sys.executable, "-m", "vettorix"]


def vettorix(*arguments):
    ran = subprocess.run([*VETTORIX, *map(str, arguments)], capture_output=True, check=False)
    assert ran.returncode == 0, ran.stderr.decode()
    return json.loads(ran.stdout) if "--json" in arguments else None


@contextmanager
def service(name, *arguments):
    command = [*VETTORIX, *arguments, "--json"]
    with (
        Path(f"{name}.out").open("w") as out,
        Path(f"{name}.log").open("w") as log,
        subprocess.Popen(command, stdout=out, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None or condition()
        time.sleep(0.02)


def test_from_deploy_to_payout(run, recorded, recorded_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.json").write_text(RULES.canonical)
    (tmp_path / "terms.json").write_text(json.dumps(ANY_RULES_PASS.to_dict()))
    agent, payee = key_of("agent").address, key_of("payee").address
    with anvil() as url, gateway(url) as gate:
        real = ["--rounds", recorded_folder, "--real-code", ROOT / "node_modules"]
        vettorix("sandbox", "up", "--rpc", url, *real, "--symbols", "NVDA,TSLA")
        assert run("sandbox", "give", "firm", "--usdg", "2").code == 0
        deploy = ["--network", "sandbox.json", "--terms", "terms.json"]
        vettorix("desk", "deploy", *deploy)
        monkeypatch.setenv("VETTORIX_NETWORK", "desk.json")
        vettorix("desk", "deposit", "2")

        with service("keeper", "desk", "keep", "--poll", "1") as keeper:
            sat = vettorix(
                "exam", "sit", "rules.json", "--agent", agent, "--payee", payee, "--json"
            )
            assert (sat["status"], sat["verified"], sat["simulated"]) == ("passed", True, False)
            assert sat["examiner"]["resultHash"] == sat["resultHash"]
            expiry = vettorix("desk", "fund", "1", "--json")["account"]["expiry"]

            with service("runner", "run", "1", "--rpc", gate.url, "--poll", "0.3") as runner:
                for moment in (each for _, moments in stops(recorded) for each in moments):
                    assert run("sandbox", "advance", "--to", iso(moment)).code == 0
                    # A poll ends by reading the agent's ether. The first may have begun too early.
                    polls = gate.count("eth_getBalance") + 2
                    wait_until(lambda polls=polls: gate.count("eth_getBalance") >= polls, runner)
                vettorix("sandbox", "advance", "--to", iso(expiry))
                assert runner.wait() == 0

            wait_until(lambda: '"settle"' in (tmp_path / "keeper.log").read_text(), keeper)
            os.kill(keeper.pid, signal.SIGTERM)
            assert keeper.wait() == 0
        status = vettorix("exam", "status", "1", "--json")

    reports = json.loads((tmp_path / "runner.out").read_text())["reports"]
    profit = sum(report["profit"] for report in reports)
    assert [report["day"] for report in reports] == [str(s.day) for s, _ in stops(recorded)]
    assert (status["status"], status["account"]["balance"]) == ("settled", 2_000_000 + profit)
    assert status["account"]["payeeShare"] == profit * 8 // 10 > 0
    for name in ("keeper", "runner"):
        lines = (tmp_path / f"{name}.log").read_text().splitlines()
        assert [line for line in lines if line.startswith("{") and '"error"' in line] == []


def iso(moment):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
