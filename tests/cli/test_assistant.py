import json

import pytest

from tests.support.model_server import RULES, answer, call, model_server
from tests.support.workshop import Workshop
from vettorix.assistant import Assistant
from vettorix.market import Watches

VALIDATE = call(("validate_rules", {"rules": RULES}))
CLOSE = call(("close", {"position": 1}))


@pytest.fixture
def shop(monkeypatch):
    with model_server() as server:
        monkeypatch.setenv("VETTORIX_MODEL_URL", server.url)
        monkeypatch.setenv("VETTORIX_RPC", server.url)
        monkeypatch.setenv("VETTORIX_PROVIDERS", "all=off")
        yield Workshop(server)


@pytest.fixture
def small_tools(shop, monkeypatch):
    monkeypatch.setattr("vettorix.cli.assistant_options.network_tools", lambda _: shop.tools())


def test_an_objective_alone_starts_a_mission(run, shop):
    shop.script(VALIDATE, answer("They are valid, and make 99%.\x1b[2J", "e1"))
    ran = run("mission", "--simulated", "Are my rules valid?")
    assert ran.out.splitlines()[:2] == [
        "Mission 1, completed: Are my rules valid?",
        "They are valid, and make [withheld].[[withheld]J",
    ]
    assert '"valid":true' in run("mission", "show", 1).out
    assert run("mission", "list", "--json").json["missions"][0]["citations"] == ["e1"]
    assert run("mission", "list", "--user", "you").out == "You have no missions.\n"


def test_chat_answers_each_line(run, shop):
    shop.script(VALIDATE, answer("Valid."), answer("Goodbye."), answer("Hello."))
    assert run("chat", "--simulated", stdin=b"Check them\n\nBye\n").out == "Valid.\nGoodbye.\n"
    assert run("chat", "--simulated", "--json", "Hi").json["text"] == "Hello."


@pytest.mark.usefixtures("small_tools")
def test_a_yes_on_a_pipe_approves_nothing_and_a_later_command_does(run, shop):
    shop.script(CLOSE, answer("Closed.", "e2"))
    waiting = run("mission", "Close my position", stdin=b"y\n")
    assert shop.log == []
    command = waiting.err.split("`")[1].split()[1:]
    assert run(*command, "--json").json["actions"][0]["outcome"] == "done"
    assert (run(*command).code, shop.log) == (2, ["close 1"])


@pytest.mark.usefixtures("small_tools")
def test_a_terminal_is_asked_and_an_unverified_action_exits_with_1(run, shop):
    shop.is_stuck = True
    shop.script(CLOSE, CLOSE)
    assert run("mission", "Close it now", stdin=b"\n", terminal=True).code == 0
    assert "cancelled" in run("mission", "decline", 1).out
    ran = run("mission", "Close it now", stdin=b"y\n", terminal=True)
    assert (ran.code, "UNVERIFIED" in ran.out, shop.log) == (1, True, ["close 1"])


@pytest.mark.usefixtures("small_tools")
def test_schedules_and_tracks_report_through_the_outbox(run, shop, monkeypatch):
    monkeypatch.setenv("VETTORIX_TRACK_HOSTS", f"127.0.0.1:{shop.server.server_port}")
    monkeypatch.setitem(Assistant.__init__.__kwdefaults__, "now", lambda: shop.now)
    shop.script(call(("get_price", {"symbol": "TSLA"})), answer("Fine.", "e1"), (200, "a"))
    assert run("mission", "every", "2h", "Follow TSLA").out.endswith("every 2h: Follow TSLA\n")
    assert run("mission", "track", shop.server.url, "--json").json["id"] == 2
    shop.now += 7_200
    shop.quotes["TSLA"] = {"price": 300}
    shop.script((200, "b"))
    alerts = map(json.loads, run("mission", "run", "--once", "--json").out.splitlines())
    assert [each["kind"] for each in alerts] == ["track", "schedule"]
    assert run("mission", "run", "--once").out == ""
    assert [run("mission", *each).code for each in (("unschedule", 1), ("untrack", 2))] == [0, 0]
    left = run("mission", "schedules", "--json").json | run("mission", "tracks", "--json").json
    assert left == {"schedules": [], "tracks": []}


@pytest.mark.parametrize("first", ["mission", "market watch"])
def test_each_service_delivers_only_its_own_messages(run, shop, first):
    mailbox = Watches(shop.watches.market).mailbox
    # More alerts than a cycle takes, so that a report behind them must not wait for its turn.
    for key, kind in enumerate(["move"] * 11 + ["track", "schedule"]):
        mailbox.post("local:me", str(key), kind, "text")
    expected = {"mission": ["track", "schedule"], "market watch": ["move"] * 10}
    for service in (first, *expected.keys() - {first}):
        lines = run(*service.split(), "run", "--once", "--json").out.splitlines()
        assert [json.loads(each)["kind"] for each in lines] == expected[service]
    assert run("mission", "run", "--once").out == ""
    assert mailbox.waiting("local:me") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("mission", "shedules"), "No such command"),
        (("mission", "cancel", 4), "You have no mission 4"),
        (("mission", "track", "a/b"), "Allowed: none"),
        (("mission", "tracks", "--allow-host", "https://a.example"), "is not a host"),
        (("chat", "--servers", "none.json", "Hi"), "no such file"),
        (("chat", "--simulated", "--network", "robinhood", "Hi"), "Give one"),
    ],
)
def test_bad_input_is_a_sentence(run, shop, arguments, cause):
    ran = run(*arguments)
    assert (ran.code, cause in ran.err, shop.server.requests) == (2, True, [])


def test_without_the_extra_only_mcp_is_missing(run, shop, monkeypatch):
    monkeypatch.setattr("vettorix.cli.options.find_spec", lambda _: None)
    for arguments in (("mcp",), ("chat", "--servers", "a.json", "Hi")):
        assert "pip install '.[mcp]'" in run(*arguments, "--simulated").err
    shop.script(answer("Hello."))
    assert run("chat", "--simulated", "Hi").out == "Hello.\n"
