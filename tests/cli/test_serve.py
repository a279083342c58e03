import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from tests.support.model_server import RULES
from tests.support.reports import without_depths
from vettorix.web.server import listen


@contextmanager
def serve(*arguments):
    """The real command, in a process of its own. Gives a client, and what it said on starting."""
    command = [sys.executable, "-m", "vettorix", "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Serving")).split()[1]
            with httpx.Client(base_url=url, timeout=60) as client:
                yield client, process.stderr.readline()
        finally:
            process.send_signal(signal.SIGTERM)
            assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 0


@pytest.mark.campaign
def test_with_no_configuration_it_is_a_simulated_sandbox_on_loopback(run):
    with serve("--exams-per-client", "1") as (client, said):
        assert client.base_url.host == "127.0.0.1"
        assert "SANDBOX" in said
        assert client.get("/healthz").json() == {
            "ok": True,
            "sandbox": True,
            "simulated": True,
            "derived": False,
        }
        assert "<b>simulated</b>" in client.get("/").text
        practice = client.post("/api/practice", json={"rules": RULES, "days": ["2026-01-20"]})
        odds = client.post("/api/odds", json={"rules": RULES, "commitDay": "2026-03-02"})
        assert client.post("/api/exams", json={"rules": RULES}).json()["id"] == 1
        assert client.post("/api/exams", json={"rules": RULES, "after": 1}).status_code == 429

    given = json.dumps(RULES).encode()
    same = "-", "--simulated", "--json"
    for served, printed in (
        (practice, run("practice", *same, "--days", "2026-01-20", stdin=given)),
        (odds, run("odds", *same, "--commit-day", "2026-03-02", stdin=given)),
    ):
        assert without_depths(served.json()) == without_depths(printed.json)


@pytest.mark.campaign
def test_on_a_real_desk_with_no_key_it_reads_and_does_not_relay(on_stage, stage):
    with serve("--network", "real.json") as (client, said):
        assert stage.desk.address in said
        assert "Sandbox." not in client.get("/").text
        practice = client.post("/api/practice", json={"rules": RULES}).json()
        assert practice["days"] == ["2026-10-26"]
        assert client.get("/api/terms").json()["terms"] == stage.desk.terms.to_dict()
        assert client.post("/api/exams", json={"rules": RULES}).status_code == 403
        form = {"rules": json.dumps(RULES)}
        assert "address as the payee" in client.post("/exams/calldata", data=form).text


def test_it_asks_before_it_pays_for_strangers(on_stage, stage, monkeypatch):
    monkeypatch.setenv("VETTORIX_KEY", stage.stranger.key.hex())
    ran = on_stage("serve", "--port", 0, "--network", "real.json", "--daily-spend", "0.02")
    assert ran.code == 2
    assert "up to 0.02 ETH a day" in ran.err
    assert stage.stranger.key.hex() not in ran.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--proxy", "nginx"], "not an IP address"),
        (["--bot-name", "@my bot"], "not a Telegram username"),
        (["--daily-spend", "lots"], "not an amount of ETH"),
        (["--model-url", "ftp://x"], "must start with http"),
        (["--simulated", "--network", "x.json"], "its own prices"),
        (["--provider", "yahoo=off"], "--provider has a use only with --network"),
        (["--keystore", "key.json"], "--keystore has a use only with --network"),
        (["--yes"], "--yes has a use only with --network"),
        (["--simulated", "--rpc", "http://127.0.0.1:1"], "--rpc has a use only with --network"),
        (["--network", "x.json", "--timezone", "UTC"], "--timezone has a use only with --rounds"),
        (["--operator", "api:ann"], "--operator has a use only with missions"),
        (["--servers", "mcp.json"], "--servers has a use only with missions"),
        (["--always-ask"], "--always-ask has a use only with missions"),
        (["--allow-host", "example.com"], "--allow-host has a use only with"),
        (["--model", "any"], "--model has a use only with a model"),
        (["--sentences-per-client", "1"], "--sentences-per-client has a use only with a model"),
    ],
)
def test_bad_flags_are_named(run, arguments, cause):
    ran = run("serve", "--port", 0, *arguments)
    assert (ran.code, cause in ran.err) == (2, True)


def test_the_relays_limits_are_refused_where_there_is_no_relay(on_stage):
    ran = on_stage("serve", "--port", 0, "--network", "real.json", "--daily-spend", "0.02")
    assert (ran.code, "--daily-spend has a use only with a relay" in ran.err) == (2, True)


@pytest.mark.parametrize("tokens", ["a" * 16, "ann=short", f"ann={'a' * 16} ann={'b' * 16}"])
def test_bad_mission_tokens_are_refused_and_not_shown(run, monkeypatch, tokens):
    monkeypatch.setenv("VETTORIX_MISSION_TOKENS", tokens)
    ran = run("serve", "--port", 0)
    assert (ran.code, "token" in ran.err.lower(), "aaa" in ran.err) == (2, True, False)


def test_a_port_in_use_and_a_missing_extra_are_named(run, monkeypatch):
    with listen() as taken:
        ran = run("serve", "--port", taken.getsockname()[1])
    assert (ran.code, "already in use" in ran.err) == (1, True)
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "pip install '.[web]'" in run("serve").err
