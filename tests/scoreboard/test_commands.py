import json
import shlex
import signal
import subprocess
import sys

import attrs
import pytest
from attrs import evolve

from tests.support.indexes import dump
from vettorix.infra.network import Network
from vettorix.scoreboard.index.scope import IndexScope


@pytest.fixture
def board(run, season, tmp_path, monkeypatch):
    """`vettorix scoreboard …`, in a folder whose sandbox.json is the season's."""
    monkeypatch.chdir(tmp_path)
    network = attrs.evolve(season.network, rpc=(season.gate.url,))
    (tmp_path / "sandbox.json").write_text(network.to_json())
    monkeypatch.setenv("VETTORIX_NETWORK", "sandbox.json")
    return lambda *arguments: run("scoreboard", *arguments)


def test_sync_then_score_and_export_without_the_chain(board, season, tmp_path):
    synced = board("sync", "--json").json
    assert dump(synced["index"]) == dump(season.index)
    season.gate.requests.clear()

    scored, table = board("score", "--json").json, board("score").out
    assert scored["block"] == synced["block"] == season.node.block().number
    assert all(f"\n{key} " in table for key in season.keys.values())
    assert "agent-2 is unscoreable. It has shared a wallet with agent-3." in table
    assert "\N{HORIZONTAL ELLIPSIS}" not in table
    assert board("export", "site", "--json").json["files"] == 4 + 2 * len(season.keys)
    assert json.loads((tmp_path / "site" / "scores.json").read_text()) == scored
    assert season.gate.requests == []


def test_a_results_own_command_recomputes_it_after_the_chain_has_moved(
    board, run, season, tmp_path
):
    roster = {"GME": {"token": "0x" + "12" * 20}}
    (tmp_path / "more.json").write_text(json.dumps(roster))
    options = "--roster", "more.json", "--ether-price", "3,000.5", "--from-block", 3
    assert board("sync", *options).code == board("export", ".site").code == 0
    key = season.keys["trader"]
    published = board("score", key, "--json").json
    season.stage.world.travel_to(season.now + 7_200)
    (tmp_path / ".site" / "roster.json").rename("roster.json")

    command = published["scores"][0]["recompute"]
    first, second = (shlex.split(each)[1:] for each in command.split(" && "))
    assert run(*first).code == 0
    assert run(*second, "--json").json == published
    assert command in run(*second).out
    assert published["assumedEtherPrice"] == "300050000000"


def test_a_file_that_takes_a_built_in_name_is_still_named_as_a_file(run, season, tmp_path):
    file, index = tmp_path / "mine.json", ("--index", tmp_path / "mine.sqlite")
    file.write_text(evolve(season.network, name="robinhood").to_json())
    assert run("scoreboard", "sync", "--network", file, *index).code == 0
    (score,) = run("scoreboard", "score", season.keys["trader"], *index, "--json").json["scores"]
    assert "--network ./robinhood.json " in score["recompute"]

    robinhood = Network.load("robinhood")
    assert IndexScope.of(
        evolve(robinhood, desk=season.network.desk, rpc=season.network.rpc)
    ).built_in
    assert not IndexScope.of(evolve(robinhood, weth=None)).built_in


def test_following_picks_up_new_blocks_and_stops_on_a_signal(board, season):
    command = [sys.executable, "-m", "vettorix", "scoreboard", "sync", "--follow", "--poll", "0.05"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--json"], **pipes) as child:
        try:
            events = map(json.loads, child.stderr)
            next(each for each in events if each["event"] == "read_past")
            season.stage.mine(2)
            head = season.node.block().number
            next(each for each in events if each.get("last") == head)
        finally:
            child.send_signal(signal.SIGTERM)
        assert (json.load(child.stdout)["block"], child.wait()) == (head, 0)


def test_confirmations_keep_the_index_under_the_head(board, season):
    block = board("sync", "--confirmations", 64, "--json").json["block"]
    assert block == season.node.block().number - 64


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["score"], "There is no index"),
        (["score", "agent-9", "--index", "INDEX"], '"agent-9" is not a subject at block'),
        (["score", "--block", 10**9, "--index", "INDEX"], "--to-block 1000000000"),
        (["export", "sandbox.json", "--index", "INDEX"], "is a file, not a folder"),
        (["sync", "--follow", "--to-block", 5], "Give only one"),
        (["sync", "--from-block", 10**9], "lower --from-block"),
        (["sync", "--to-block", 10**9], "The chain is at block"),
        (["sync", "--ether-price", "0"], "above 0"),
        (["sync", "--desk", "0x12"], "not an address"),
        (["sync", "--desk", "0x" + "34" * 20], "There is no Desk at"),
        (["sync", "--roster", "sandbox.json"], '"name" must be an object'),
        (["survey", "floor", "--needed", 17], "the most allowed is 16"),
        (["survey", "floor", "--window-seconds", "nan"], "A window must last"),
        (["survey", "cadence"], "shorter --lookback"),
        (["survey", "funnel", "--recording", "."], "no such file"),
        (["survey", "snapshot", "sandbox.json"], "exists already"),
        (["survey", "diff", "sandbox.json", "sandbox.json"], "not a snapshot"),
        (["survey", "census", "c.sqlite", "--explorer", "nowhere"], "must start with http"),
    ],
)
def test_bad_input_is_named(board, season, arguments, words):
    ran = board(*(season.index if each == "INDEX" else each for each in arguments))
    assert (ran.code, ran.out) == (2, "")
    assert words in ran.err


@pytest.mark.parametrize(
    ("roster", "words"),
    [
        ([], "must be an object"),
        ({"NVDA": {"token": "0x" + "12" * 20}}, "disagrees"),
        ({"A": {"token": "0x" + "12" * 20}, "B": {"token": "0x" + "12" * 20}}, "disagrees"),
        ({"A\n": {"token": "0x" + "12" * 20}}, "not a symbol"),
        ({"A": {"token": 5}}, "not an address"),
    ],
)
def test_a_bad_roster_is_named(board, tmp_path, roster, words):
    (tmp_path / "roster.json").write_text(json.dumps(roster))
    ran = board("sync", "--roster", "roster.json")
    assert (ran.code, words in ran.err) == (2, True)


def test_the_funnel_of_an_index(board, season):
    found = board("survey", "funnel", "--index", season.index, "--json").json
    stages = [found[key] for key in ("registrations", "owners", "moved", "benchmarkable", "strict")]
    assert stages == [5, 4, 2, 2, 2]
    # The depositor's trade from before it registered is left out.
    assert [each["movements"] for each in found["movers"]] == [2, 2]


def test_snapshots_their_diff_and_the_fleet_of_vaults(board, season):
    head = season.node.block().number
    sampling = "--windows", 4, "--window-blocks", 30, "--lookback", 120, "--needed", 1
    before = board("survey", "snapshot", "before.json", *sampling, "--json").json
    transfer = season.tokens["NVDA"].contract.transfer(season.stage.payee, 0)
    topic = transfer.send(season.stage.stranger).logs[0].topics[0]
    logs = [
        log
        for stock in season.network.symbols.values()
        for log in season.node.logs(stock.token, [topic], 0, head)
    ]
    assert before["stockTokenMovements"]["sampledEventsInSpan"] == len(logs)
    seen = before["agentLikeAddresses"]
    assert seen["sampledEvents"] == sum(log.block_number > head - 120 for log in logs)
    assert seen["venuePoolsExcluded"] == 3

    assert "Wrote after.json" in board("survey", "snapshot", "after.json", *sampling).out
    refused = board("survey", "diff", "before.json", "after.json")
    assert (refused.code, f"densitySpanBlocks was {head}" in refused.err) == (2, True)
    assert "+0.00%" in board("survey", "diff", "after.json", "after.json").out

    (fleet,) = board("survey", "cadence", *sampling, "--json").json["fleets"].values()
    vaults = {season.books[name].wallet.lower() for name in ("trader", "quashed")}
    assert vaults <= set(fleet)
