"""Following a Desk and a vault on anvil, through restarts, faults and reorganisations."""

import asyncio
import json
import logging
import random
import socket
import sys
import threading
from contextlib import suppress
from subprocess import PIPE, Popen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import gateway as faults
from tests.support.markets import make_rules
from tests.support.paths import ROOT
from vettorix import Desk, Filed, Refusal, Refused, Side, Vault
from vettorix.chain import Node, Reorg
from vettorix.chain.bindings import vault as binding
from vettorix.chain.bindings.desk import Committed, Drawn, Funded
from vettorix.chain.bindings.forward_exams import Entered, Ordered
from vettorix.chain.events.cursor import Cursor
from vettorix.errors import ChainError, InputError, LaggingError, NodeError
from vettorix.infra import FakeClock


def commit(stage, count=1, payee=None):
    for _ in range(count):
        stage.desk.commit(make_rules(), payee=payee or stage.payee)


def ids(stream):
    return [each if isinstance(each, Reorg) else each.id for each in stream.catch_up()]


def on_logs(stage, choose):
    stage.gate.choose = lambda request: request["method"] == "eth_getLogs" and choose(request)


def narrow_to(blocks):
    def choose(request):
        query = request["params"][0]
        is_wide = int(query["toBlock"], 16) - int(query["fromBlock"], 16) >= blocks
        return faults.RANGE_IN_A_500 if is_wide else None

    return choose


def test_a_desk_and_its_forward_exams_come_in_the_chains_order(forward_stage):
    stage = forward_stage
    first_block = stage.node.block().number + 1
    exam_id = stage.enter()
    stage.desk.post_order(exam_id, "NVDA", 5_000)
    found = list(stage.desk.events(first_block=first_block).catch_up())
    assert [type(each) for each in found] == [Committed, Drawn, Entered, Ordered]
    assert found[-1].log.block_hash == stage.node.block().hash
    assert [type(each) for each in stage.desk.events(Ordered, Drawn).catch_up()] == [Drawn, Ordered]


def test_a_new_stream_goes_on_after_any_event_even_within_a_block(forward_stage):
    stage = forward_stage
    stage.sit_and_pass(stage.enter())
    whole = [(each, each.log) for each in stage.desk.events().catch_up()]
    assert len(whole) > len({log.block_number for _, log in whole}) > 5

    cursor, found = stage.desk.events().cursor, []
    while event := next((stream := stage.desk.events(cursor=cursor)).catch_up(), None):
        cursor = stream.cursor
        found.append((event, event.log))
    assert found == whole


def test_an_event_waits_for_its_confirmations(stage):
    stream = stage.connect().events(Committed, confirmations=3)
    commit(stage)
    stage.mine(2)
    assert ids(stream) == []
    stage.mine(1)
    assert (ids(stream), ids(stream)) == ([1], [])


def test_confirmations_follow_the_sandboxs_ten_blocks_a_second(world):
    stream = world.desk.events(Committed, confirmations=25)
    receipt = world.desk.contract.commit(make_rules().hash, world.agent, world.payee).send(
        world.firm
    )
    world.advance(2)
    assert ids(stream) == []
    world.advance(1)
    assert ids(stream) == [1]
    before = world.snapshot()
    world.mine(40)
    world.advance(60)
    assert ids(stream) == []

    world.revert(before)
    world.advance(600)
    notice, *again = ids(stream)
    assert again == [1] * (notice.first_block <= receipt.block_number)


def test_it_waits_for_64_blocks_unless_the_chain_is_a_sandbox(stage, monkeypatch):
    commit(stage)
    desk = stage.connect()
    assert ids(desk.events(Committed)) == [1]
    monkeypatch.setattr(desk.node, "playback", None)
    monkeypatch.setattr(desk.node, "chain_id", 4_663)
    stage.mine(63)
    assert ids(desk.events(Committed)) == []
    stage.mine(1)
    assert ids(desk.events(Committed)) == [1]


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_reorganisation_is_noticed_before_the_new_forks_events(stage, is_restarted):
    commit(stage)
    fork, snapshot = stage.node.block().number, stage.rpc("evm_snapshot")
    commit(stage, 2)
    stream = stage.connect().events(Committed)
    assert ids(stream) == [1, 2, 3]

    stage.rpc("evm_revert", snapshot)
    commit(stage, payee=stage.agent)
    stage.mine(1)
    if is_restarted:
        stream = stage.connect().events(Committed, cursor=stream.cursor)
    notice, *again = stream.catch_up()
    assert notice.first_block <= fork + 1
    replayed = [(1, stage.payee.address)] * (notice.first_block <= fork)
    assert [(each.id, each.payee) for each in again] == [*replayed, (2, stage.agent.address)]


def test_a_shorter_chain_is_lag_until_one_of_its_blocks_differs(stage):
    snapshot, first_block = stage.rpc("evm_snapshot"), stage.node.block().number + 1
    commit(stage)
    stage.mine(20)
    stream = stage.desk.events(Committed, first_block=first_block)
    assert ids(stream) == [1]
    cursor = stream.cursor

    stage.rpc("evm_revert", snapshot)
    with pytest.raises(LaggingError):
        ids(behind := stage.connect().events(Committed, cursor=cursor))
    assert behind.cursor == cursor
    commit(stage, payee=stage.agent)
    assert ids(behind) == [Reorg(first_block), 1]


def test_a_reorganisation_during_a_read_gives_no_event_of_the_old_fork(stage):
    snapshot = stage.rpc("evm_snapshot")
    commit(stage)
    stream, gate = stage.connect().events(Committed), stage.gate

    def fork_after_the_logs(_):
        if gate.count("eth_getLogs") and gate.requests[-1]["method"] != "eth_getLogs":
            gate.choose = lambda _: None
            stage.rpc("evm_revert", snapshot)
            commit(stage, payee=stage.agent)

    gate.choose = fork_after_the_logs
    assert [each.payee for each in stream.catch_up()] == [stage.agent.address]


def test_logs_from_a_node_on_another_fork_are_not_believed(stage):
    snapshot = stage.rpc("evm_snapshot")
    commit(stage)
    query = {"address": stage.desk.address, "fromBlock": "0x0"}
    stale = stage.node.web3.provider.make_request("eth_getLogs", [query])["result"]
    stage.rpc("evm_revert", snapshot)
    stage.mine(3)

    forward = stage.gate._forward
    stage.gate._forward = lambda request: (
        forward(request) | ({"result": stale} if request["method"] == "eth_getLogs" else {})
    )
    with pytest.raises(NodeError, match="different forks"):
        ids(stream := stage.connect().events(Committed))
    stage.gate._forward = forward
    assert ids(stream) == []


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.campaign) for n in (2, 3))]
)
def test_a_consumer_ends_with_the_chains_events_through_forks_restarts_and_faults(stage, seed):
    dice, snapshots, kept, cursor, notices = random.Random(seed), [], [], None, 0
    desk = stage.connect()
    stage.gate.shake(seed, challenges=False)

    def consume(most):
        nonlocal kept, cursor, notices
        stream = desk.events(Committed, cursor=cursor)
        for _, item in zip(range(most), stream.catch_up(), strict=False):
            if isinstance(item, Reorg):
                notices += 1
                kept = [each for each in kept if each.log.block_number < item.first_block]
            else:
                kept.append(item)
            cursor = stream.cursor

    for step in range(12):
        if step % 3 == 2:
            height, place = stage.node.block().number, dice.randrange(len(snapshots))
            stage.rpc("evm_revert", snapshots[place])
            del snapshots[place:]
            commit(stage, payee=f"0x{step:040x}")
            stage.mine(height + 1 - stage.node.block().number or 1)
        snapshots.append(stage.rpc("evm_snapshot"))
        commit(stage, dice.randint(1, 2), payee=f"0x{step + 100:040x}")
        stage.mine(dice.randint(1, 9))
        with suppress(NodeError):
            consume(dice.randint(1, 5))
    stage.gate.choose = lambda _: None
    consume(1_000)

    wanted = stage.desk.contract.history_of(Committed)
    assert [(each, each.log.block_hash) for each in kept] == [(e, e.log.block_hash) for e in wanted]
    assert notices
    assert stage.gate.faulted


def test_a_poll_of_a_desk_takes_six_requests(forward_stage):
    with faults.gateway(forward_stage.network.rpc[0]) as gate:
        desk = Desk(Node.connect(gate.url), forward_stage.desk.address)
        stream = desk.events(confirmations=1)
        assert list(stream.catch_up())
        forward_stage.world.mine(5)
        list(stream.catch_up())
        forward_stage.world.mine(5)
        gate.requests.clear()
        assert list(stream.catch_up()) == []
        assert len(gate.requests) == 6


def test_no_logs_from_a_node_on_another_fork_are_not_believed_either(stage):
    snapshot = stage.rpc("evm_snapshot")
    stage.mine(1)
    other = stage.node.web3.provider.make_request("eth_getBlockByNumber", ["latest", False])
    stage.rpc("evm_revert", snapshot)
    commit(stage)

    answer, forks = stage.gate.answer, [other["result"]] * 2

    def answer_from_the_other_fork(body):
        if not (isinstance(body, list) and body[-1]["method"] == "eth_getLogs" and forks):
            return answer(body)
        results = {"eth_getBlockByNumber": (block := forks.pop()), "eth_getLogs": []}
        results["eth_blockNumber"] = block["number"]
        return 200, json.dumps([{"id": e["id"], "result": results[e["method"]]} for e in body])

    stage.gate.answer = answer_from_the_other_fork
    assert (ids(stage.connect().events(Committed)), forks) == ([1], [])


@pytest.mark.parametrize(
    ("method", "wrong"),
    [
        ("eth_getCode", json.dumps({"id": 1, "result": "0x"})),
        ("eth_call", faults.rpc_error("execution reverted", 3)),
    ],
)
def test_one_wrong_answer_does_not_hide_the_forward_exams(forward_stage, method, wrong):
    exam_id, answers = forward_stage.enter(), [(200, wrong)]
    with faults.gateway(forward_stage.network.rpc[0]) as gate:
        gate.choose = lambda request: request["method"] == method and answers and answers.pop()
        desk = Desk(Node.connect(gate.url, clock=FakeClock()), forward_stage.desk.address)
        stream = desk.events(Entered)
        with pytest.raises(NodeError):
            ids(stream)
        assert ids(stream) == [exam_id]


def test_a_program_exits_while_its_node_hangs():
    program = """if True:
        import asyncio, sys
        from vettorix.chain import Desk, Node
        stream = Desk(Node.connect(sys.argv[1]), "0x" + "11" * 20).events()
        async def main():
            reading = asyncio.ensure_future(anext(stream))
            await asyncio.to_thread(sys.stdin.readline)
            print("still reading:", not reading.done())
        asyncio.run(main())
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [sys.executable, "-c", program, f"http://127.0.0.1:{server.getsockname()[1]}"]
        with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process, server.accept()[0]:
            assert process.communicate("\n")[0] == "still reading: True\n"
        # Had it waited for the read, that would have tried again.
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_backlog_is_read_a_range_at_a_time_and_a_quiet_stretch_moves_the_cursor(stage):
    for _ in range(3):
        commit(stage)
        stage.mine(39)
    on_logs(stage, narrow_to(30))
    stream = stage.connect().events(Committed)
    assert next(stream).id == 1
    assert Cursor.from_text(stream.cursor).next_block < stage.gate.height() - 40
    assert ids(stream) == [2, 3]
    assert Cursor.from_text(stream.cursor).next_block == stage.gate.height() + 1


def test_a_loop_waits_for_events_and_sits_out_an_outage_until_it_is_closed(stage, caplog):
    commit(stage)
    stream, found = stage.connect().events(Committed, poll_seconds=0.01), []

    def down_until_it_is_logged(_):
        return None if "events_delayed" in caplog.text else faults.BAD_GATEWAY

    with caplog.at_level(logging.WARNING):
        for event in stream:
            found.append(event.id)
            if event.id == 1:
                stage.gate.choose = down_until_it_is_logged
                commit(stage)
            else:
                threading.Timer(0.05, stream.close).start()
    assert found == [1, 2]
    assert "events_delayed" in caplog.text


def test_the_first_read_raises_what_is_wrong(stage):
    for wrong in (Desk(stage.node, stage.stranger), Vault(stage.node, stage.stranger)):
        with pytest.raises(ChainError, match="Check the address"):
            next(wrong.events())
    stream = stage.connect().events()
    stage.gate.choose = lambda _: faults.BAD_GATEWAY
    with pytest.raises(NodeError):
        next(stream)


def test_the_loop_runs_on_while_the_node_hangs_and_a_cancelled_wait_loses_nothing(stage):
    commit(stage, 2)
    stream = stage.connect().events(Committed, poll_seconds=0.01)
    asked, released = threading.Event(), threading.Event()

    def hang(_):
        asked.set()
        released.wait(60)

    async def main():
        on_logs(stage, hang)
        waiting = asyncio.ensure_future(anext(stream))
        await asyncio.to_thread(asked.wait, 60)
        assert not waiting.done()
        waiting.cancel()
        released.set()
        found = []
        async for event in stream:
            found.append(event.id)
            if event.id == 2:
                await asyncio.to_thread(commit, stage)
            elif event.id == 3:
                stream.close()
        return found

    assert asyncio.run(main()) == [1, 2, 3]


def test_a_vault_gives_its_trades_as_its_history_does(stage):
    vault = stage.open_vault()
    stage.at(30)
    vault.execute(vault.quote(buy="NVDA", usdg="1.00"), reason="a dip")
    vault.execute(vault.quote(buy="NVDA", usdg="0.50", min_out_units=1))
    vault.contract.quash().send(stage.firm)

    *_, filed, refused, quashed = vault.events().catch_up()
    assert (filed, refused) == tuple(vault.history())
    assert (filed.side, filed.symbol, filed.reason) == (Side.BUY, "NVDA", "a dip")
    assert isinstance(refused.refusal, Refusal)
    assert isinstance(quashed, binding.Quashed)
    assert list(vault.events(Refused).catch_up()) == [refused]
    assert next(vault.events(Refused)) == refused


def test_a_cursor_that_a_release_stored_is_read():
    stored = (ROOT / "tests" / "fixtures" / "event-cursor-v1.json").read_text()
    cursor = Cursor.from_text(stored)
    assert (cursor.next_block, cursor.log_index, len(cursor.checkpoints)) == (1_200, 3, 3)
    assert json.loads(cursor.to_text()) == json.loads(stored)


def test_bad_arguments_get_a_sentence(stage):
    desk, vault = stage.desk, stage.open_vault()
    list((stream := desk.events()).catch_up())
    for make, words in [
        (lambda: desk.events(cursor=stream.cursor[:100]), "not the whole text"),
        (lambda: desk.events(cursor=""), "not the whole text"),
        (lambda: desk.events(cursor=stream.cursor.replace(":1,", ":2,", 1)), "newer version"),
        (lambda: desk.events(cursor=7), "`cursor` must be text or None"),
        (lambda: next(vault.events(cursor=stream.cursor)), "a cursor for each contract"),
        (lambda: desk.events(confirmations=-1), "least allowed is 0"),
        (lambda: desk.events(first_block="latest"), "not an integer"),
        (lambda: desk.events(poll_seconds=0), "more than 0"),
        (lambda: desk.events(poll_seconds=float("nan")), "more than 0"),
        (lambda: desk.events("Funded"), "A str is not one of .* They are AllowSet, "),
        (lambda: desk.events([Funded]), "A list is not one of"),
        (lambda: desk.events(Funded, Reorg), "always comes"),
        (lambda: desk.events(Filed), "Filed is not one of"),
        (lambda: vault.events(binding.Filed), "Use vettorix.chain.contracts.trades.Filed"),
    ]:
        with pytest.raises(InputError, match=words):
            make()


@given(st.lists(st.integers(1, 10**7) | st.integers(1, 30), min_size=1, max_size=200))
def test_a_cursor_stays_small_and_a_rewind_stays_near_the_fork(steps):
    cursor, read = Cursor.at_start("0x" + "ab" * 20, 0), [0]
    for step in steps:
        read.append(read[-1] + step)
        cursor = cursor.moved_to(read[-1], bytes(32))
    kept = [number for number, _ in cursor.checkpoints]
    assert kept == sorted(set(kept), reverse=True)
    assert len(cursor.to_text()) < 1_500
    for fork in read[1:]:
        back_to = max(number for number in kept if number <= fork)
        assert read[-1] - back_to <= 3 * (read[-1] - fork)
