"""A user's own agent, reading and sitting a forward exam through the official client."""

import json
import os
import sys

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.cli.conftest import run
from tests.support.forward_stage import DAYS
from tests.support.markets import dollars, make_rules
from vettorix.assistant.mcp_client import attach, read_servers
from vettorix.assistant.tools import network_tools
from vettorix.infra.formats import format_usdg
from vettorix.market import Market, Watches
from vettorix.mcp import ExamOrders, create_server
from vettorix.protocol.forward import NEVER
from vettorix.web import serving

__all__ = ["run"]

POSTING = {"post_order", "cancel_order"}


@pytest.fixture
def stage(forward_stage):
    """Exams 1 and 2 are forward ones with the same agent, and 3 is a replay."""
    forward_stage.enter()
    forward_stage.enter()
    forward_stage.desk.commit(make_rules())
    return forward_stage


@pytest.fixture
def network_file(stage, tmp_path):
    (path := tmp_path / "sandbox.json").write_text(stage.network.to_json())
    return str(path)


@pytest.fixture
def server(stage):
    tools = network_tools(Watches(Market(stage.network, stage.node)))
    return create_server(tools, "local:me", orders=ExamOrders(stage.desk, 1))


@pytest.fixture
def call(server):
    """Gives a tool's result, or the sentence with which it refused."""

    async def drive(name, arguments):
        async with Client(server) as client:
            result = await client.call_tool(name, arguments)
        return result.content[0].text if result.is_error else result.structured_content

    return lambda name, **arguments: anyio.run(drive, name, arguments)


def command(stage, *arguments):
    env = {name: os.environ[name] for name in ("VETTORIX_HOME", "PYTHONPATH")}
    return StdioServerParameters(
        command=sys.executable,
        args=["-m", "vettorix", "mcp", *arguments],
        env=env | {"VETTORIX_KEY": stage.agent.key.hex()},
    )


def test_a_key_in_the_environment_lists_no_posting_tool(stage, network_file):
    async def drive():
        async with Client(command(stage, "--network", network_file)) as client:
            with pytest.raises(MCPError, match='no tool "post_order"'):
                await client.call_tool("post_order", {"symbol": "NVDA", "weight": 1})
            return (await client.list_tools()).tools

    tools = anyio.run(drive)
    assert "forward_exam" in {each.name for each in tools}
    assert [each.name for each in tools if not each.annotations.read_only_hint] == []
    assert stage.desk.orders(1) == ()


def test_the_flag_lets_the_client_post_to_that_exam_alone(stage, network_file):
    order = {"symbol": "nvda", "weight": 0.4, "below_usd": 187.53}

    async def drive():
        async with Client(
            command(stage, "--network", network_file, "--post-orders", "2")
        ) as client:
            posted = await client.call_tool("post_order", order)
            elsewhere = await client.call_tool("post_order", order | {"exam_id": 1})
            return (await client.list_tools()).tools, posted.structured_content, elsewhere

    tools, posted, elsewhere = anyio.run(drive)
    assert {each.name for each in tools if not each.annotations.read_only_hint} == POSTING
    assert (posted["exam"], posted["session"]["ordersLeft"], elsewhere.is_error) == (2, 255, True)
    (held,) = stage.desk.orders(2)
    assert (held.symbol, held.weight_bps) == ("NVDA", 4_000)
    assert (held.low, held.high, stage.desk.orders(1)) == (dollars(187.53), NEVER, ())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--post-orders", 3], "is a replay exam"),
        (["--post-orders", 2], "has ended"),
        (["--post-orders", 9], "There is no exam 9"),
        (["--post-orders", 1], "its agent, can post its orders"),
        (["--keystore", "agent.json"], "--post-orders ID"),
        (["--post-orders", 1, "--simulated"], "needs a Desk"),
    ],
)
def test_a_server_that_could_not_post_does_not_start(
    stage, network_file, run, monkeypatch, flags, cause
):
    stage.desk.resign(2)
    monkeypatch.setenv("VETTORIX_KEY", stage.stranger.key.hex())
    ran = run("mcp", "--network", network_file, *flags)
    assert (ran.code, ran.out) == (2, "")
    assert cause in " ".join(ran.err.split())


def test_an_agent_reads_its_book_as_the_session_goes(stage, call):
    call("post_order", symbol="NVDA", weight=1)
    call("post_order", symbol="NVDA", weight=0.5)
    stage.at(0, -10)
    before = call("forward_exam", exam_id=1)
    assert [each["weight"] for each in before["waitingOrders"]] == [0.5]
    assert (before["session"]["isOpen"], before["session"]["ordersLeft"]) == (False, 254)
    assert (before["cash"], before["positions"]) == ({"weight": 1, "usd": "1000"}, {})

    stage.at(0, 70)
    call("post_order", symbol="NVDA", weight=0, below_usd=190, above_usd=230.25)
    during = call("forward_exam", exam_id=1)
    # $500 less its fee of $0.25 bought at $200, and the price is now $202.
    assert during["positions"] == {"NVDA": {"weight": 0.5024, "usd": "504.7475"}}
    assert (during["cash"]["usd"], during["worth"], during["passed"]) == ("500", "+0.44%", None)
    assert during["prices"]["NVDA"] == {"usd": "202", "at": "2026-10-27 14:30:00 UTC"}
    at = {"at": "2026-10-27 14:40:00 UTC", "symbol": "NVDA"}
    assert during["waitingOrders"] == [at | {"weight": 0, "belowUsd": "190", "aboveUsd": "230.25"}]

    assert call("cancel_order", symbol="NVDA")["posted"] == at | {"cancel": True}
    stage.at(0, 72)
    assert call("forward_exam", exam_id=1)["waitingOrders"] == []
    stage.world.travel_to(DAYS[0].close - 30)
    assert "will do nothing" in call("post_order", symbol="TSLA", weight=1)["warning"]

    stage.at(0)
    call("post_order", symbol="TSLA", weight=0.1)
    after = call("forward_exam", exam_id=1, day="2026-10-27")
    assert [(e["side"], e["priceUsd"], e["usd"], e["atTheClose"]) for e in after["fills"]] == [
        ("buy", "200", "500", False),
        ("sell", "204", "509.745", True),
    ]
    assert (len(after["orders"]), after["orderCount"], after["positions"]) == (5, 6, {})
    assert (after["session"]["number"], after["session"]["ordersLeft"]) == (2, 255)
    assert [each["weight"] for each in after["waitingOrders"]] == [0.1]
    assert after["cash"]["usd"] == str(stage.anyone.grade_forward(1).forward.worth / 100_000)


def test_an_ending_is_shown_before_and_after_its_grade(stage, call):
    stage.hold(1, 0, "TSLA")
    read = call("forward_exam", exam_id=1)
    assert [read[key] for key in ("ending", "passed", "session", "gradePosted")] == [
        "floor",
        False,
        None,
        False,
    ]
    stage.anyone.grade_forward(1)
    assert call("forward_exam", exam_id=1)["gradePosted"] is True
    assert call("exam_status", exam_id=1)["summary"][0] == "Exam 1: forward, failed"
    assert "still being sat" in call("post_order", symbol="NVDA", weight=1)


def test_bad_input_is_refused_with_its_cause_and_nothing_is_sent(stage, call):
    causes = {
        "less than or equal to 1": {"weight": 4_000},
        "least weight is 0.0001": {"weight": 0.00001},
        "Give it in dollars": {"below_usd": dollars(190)},
        "within 10 times": {"above_usd": 2.1},
        "must be under above_usd": {"below_usd": 210, "above_usd": 190},
        "NVDA, TSLA": {"symbol": "AAPL"},
    }
    for cause, change in causes.items():
        assert cause in call("post_order", **{"symbol": "NVDA", "weight": 0.5} | change)
    assert stage.desk.orders(1) == ()
    assert "is a replay exam" in call("forward_exam", exam_id=3)
    assert "no session of this exam" in call("forward_exam", exam_id=1, day="2026-10-31")


def test_the_assistant_gains_no_posting_tool_from_an_attached_server(server, tmp_path):
    with serving(server.streamable_http_app()) as base:
        config = {"url": f"{base.rstrip('/')}/mcp", "reads": ["post_order"]}
        (path := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"own": config}}))
        names = {each.name.removeprefix("own__") for each in attach(read_servers(path))}
    assert ("forward_exam" in names, names & POSTING) == (True, set())


def test_the_status_of_a_settled_account_does_not_hide_its_payouts(stage, call):
    stage.anyone.fund(stage.sit_and_pass(1))
    stage.trade(1, 2)
    profit = stage.desk.pay_out(1).profit
    stage.desk.quash(1)
    stage.anyone.settle(1)
    status = call("exam_status", exam_id=1)
    payouts = f"Payouts {format_usdg(profit)} of profit, 80.00% of it to the payee"
    assert payouts in status["summary"]
    assert (status["paidOut"], status["account"]["payeeShare"]) == (profit, 0)
