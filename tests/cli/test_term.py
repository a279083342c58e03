"""A whole term through the commands alone, each role in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.anvil import anvil
from tests.support.gateway import gateway
from tests.support.paths import ROOT
from tests.support.stage import ANY_RULES_PASS
from tests.support.term import RULES, stops
from vettorix.sandbox.keys import key_of

VETTORIX = [sys.executable, "-m", "vettorix"]
_ORACLE_PAUSED = "7706ba52"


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


class Polls:
    """Holds a runner at the end of each poll, where it checks the feeds and then its ether."""

    def __init__(self, gate):
        self._gate, self._ended, self._go = gate, threading.Semaphore(0), threading.Semaphore(0)
        gate.choose, self._is_ending = self._on_request, False

    def hold(self, runner):
        while not self._ended.acquire(timeout=0.1):
            assert runner.poll() is None

    def allow_one(self, runner):
        self._go.release()
        self.hold(runner)

    def let_go(self):
        self._gate.choose = lambda _: None
        self._go.release()

    def _on_request(self, request):
        self._is_ending |= _ORACLE_PAUSED in str(request["params"])
        if request["method"] == "eth_getBalance" and self._is_ending:
            self._is_ending = False
            self._ended.release()
            self._go.acquire(timeout=60)


@pytest.mark.campaign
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

            # An advance takes several blocks, and a runner that saw some would trade differently.
            polls = Polls(gate)
            with service("runner", "run", "1", "--rpc", gate.url, "--poll", "0.1") as runner:
                polls.hold(runner)
                for moment in (each for _, moments in stops(recorded) for each in moments):
                    assert run("sandbox", "advance", "--to", iso(moment)).code == 0
                    polls.allow_one(runner)
                assert run("sandbox", "advance", "--to", iso(expiry)).code == 0
                polls.let_go()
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
