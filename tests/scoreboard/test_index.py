"""However an index came to a block, it holds the same rows."""

import random
import shutil
import sqlite3
import threading
from contextlib import closing

import attrs
import pytest

from tests.support import gateway
from tests.support.indexes import dump, sync, sync_and_die
from tests.support.paths import ROOT
from vettorix.chain import Node
from vettorix.chain.contracts.pools import find_pool
from vettorix.errors import BusyError, InputError, LaggingError, StorageError, ThrottledError
from vettorix.sandbox.bindings.usdg import UsdgStandInContract
from vettorix.sandbox.market import deploy_pools
from vettorix.scoreboard.index import range_reader
from vettorix.scoreboard.index.indexer import Indexer
from vettorix.scoreboard.index.rows import SWAP
from vettorix.scoreboard.index.scope import IndexScope
from vettorix.scoreboard.index.view import IndexView
from vettorix.scoreboard.scores import Scoreboard
from vettorix.scoreboard.subjects import IndexedSubjects


@pytest.fixture
def path(tmp_path):
    return tmp_path / "index.sqlite"


def clean(season, folder):
    sync(season.network, folder / "clean.sqlite")
    return dump(folder / "clean.sqlite")


def fork(season, usdg, minutes):
    """A new agent with a past, a swap, a dividend and some time."""
    key = season.wallet(usdg)
    season.send(season.registry.register(f"fork {usdg}"), key)
    season.swap(key, "USDG", "NVDA", usdg * 10**5)
    world = season.stage.world
    season.stage.stock("TSLA").update_multiplier(10**18 + usdg, world.now + 60).send(key)
    world.travel_to(world.now + 60 * minutes)


@pytest.mark.campaign
def test_killed_throttled_and_reorganised_equals_clean(season, path, tmp_path):
    dice, before = random.Random(8056), season.stage.rpc("evm_snapshot")
    fork(season, 70, minutes=50)
    season.gate.shake(1, challenges=False)
    shaken = season.gate.choose
    # Limits of size have their own test: thrown at random, one would hit a single block.
    season.gate.choose = lambda r: None if (f := shaken(r)) == gateway.RANGE_IN_A_500 else f
    network = attrs.evolve(season.network, rpc=(season.gate.url,))

    def die_in(start, times, most):
        deaths = [sync_and_die(network, path, start, dice.randrange(most)) for _ in range(times)]
        assert deaths[0]

    def catch_up(range_blocks):
        """A node that lags gives a lower head, and a sync rightly stops there."""
        tips = (sync(network, path, range_blocks=range_blocks).number for _ in range(9))
        assert season.node.block().number in tips

    die_in("_migrate", 2, 30)
    die_in("add", 6, 110)
    die_in("add_past", 3, 30)
    catch_up(40)
    orphaned = dump(path)

    season.stage.rpc("evm_revert", before)
    fork(season, 90, minutes=5)
    season.stage.mine(4)
    die_in("rewind", 3, 30)
    catch_up(5)

    rows = dump(path)
    assert rows == clean(season, tmp_path)
    assert season.gate.faulted > 50
    for table in ("blocks", "events", "wallets", "transfers", "swaps", "receipts", "rounds"):
        assert set(orphaned[table]) - set(rows[table]), table


def test_a_reorg_below_everything_that_is_stored_starts_again(season, path, tmp_path):
    first, before = season.node.block().number + 1, season.stage.rpc("evm_snapshot")
    fork(season, 70, minutes=1)
    sync(season.network, path, first_block=first)
    season.stage.rpc("evm_revert", before)
    fork(season, 90, minutes=2)
    for each in (path, tmp_path / "clean.sqlite"):
        sync(season.network, each, first_block=first)
    assert dump(path) == dump(tmp_path / "clean.sqlite")
    assert [each.subject.uri for each in Scoreboard.read(path).scores] == ["fork 90"]


def population(path):
    with IndexView.open(path) as view:
        return IndexedSubjects(view)


def test_a_split_before_the_first_block_counts(season, path):
    world, tsla = season.stage.world, season.stage.stock("TSLA")
    tsla.update_multiplier(4 * 10**18, world.now + 60).send(season.wallet(1))
    world.travel_to(world.now + 120)
    season.stage.mine(1)
    sync(season.network, path, first_block=season.node.block().number, range_blocks=40)
    assert population(path).multipliers[tsla.address.lower()].at(world.now) == 4 * 10**18


def test_earlier_exams_count_as_attempts_and_earlier_accounts_are_left_out(season, path):
    accounts = [each for each in population(season.index).subjects if each.kind == "account"]
    last = accounts[-1]
    sync(season.network, path, first_block=last.since)
    found = [each for each in population(path).subjects if each.kind == "account"]
    assert accounts[0].since < last.since
    assert last.exam.attempts
    assert [(each.key, each.owner, each.exam) for each in found] == [
        (last.key, last.owner, last.exam)
    ]
    assert [each.flaw for each in Scoreboard.read(path, only=[last.key]).scores] == [
        each.flaw for each in Scoreboard.read(season.index, only=[last.key]).scores
    ]


@pytest.mark.parametrize("is_midway", [False, True])
def test_a_reorg_before_the_first_block_is_seen(season, path, tmp_path, is_midway):
    before, pending = season.stage.rpc("evm_snapshot"), [True]
    fork(season, 70, minutes=1)
    first = season.node.block().number

    def reorganise():
        pending.clear()
        season.stage.rpc("evm_revert", before)
        fork(season, 90, minutes=2)
        season.stage.mine(4)

    def choose(_):
        if is_midway and pending and season.gate.count("eth_getLogs") > 1:
            reorganise()

    season.gate.choose = choose
    sync(season.network, path, season.gate.url, first_block=first)
    if not is_midway:
        reorganise()
    assert not pending
    for each in (path, tmp_path / "clean.sqlite"):
        sync(season.network, each, first_block=first)
    assert dump(path) == dump(tmp_path / "clean.sqlite")


@pytest.mark.parametrize("code", [None, "0x00"], ids=["token", "silent"])
def test_a_contract_that_is_no_desk_is_refused(season, path, code):
    address = "0x" + "34" * 20 if code else season.network.usdg
    if code:
        season.stage.rpc("anvil_setCode", address, code)
    with pytest.raises(InputError, match="There is no Desk at"):
        sync(season.network, path, desk=address)


@pytest.mark.parametrize("method", ["eth_getLogs", "eth_getTransactionReceipt", "eth_call"])
def test_a_reorg_in_the_middle_of_a_range_is_seen(season, path, tmp_path, method):
    shutil.copy(season.index, path)
    before, pending = season.stage.rpc("evm_snapshot"), [method]
    fork(season, 70, minutes=1)

    def reorganise(request):
        if request["method"] in pending and season.gate.count("eth_getLogs") > 1:
            pending.clear()
            season.stage.rpc("evm_revert", before)
            fork(season, 90, minutes=2)

    season.gate.choose = reorganise
    sync(season.network, path, season.gate.url)
    assert not pending
    assert dump(path) == clean(season, tmp_path)


def test_limits_of_size_halve_the_range(season, path, monkeypatch):
    def limit(request):
        query = request["params"][0] if request["method"] == "eth_getLogs" else None
        is_wide = query and int(query["toBlock"], 16) - int(query["fromBlock"], 16) >= 50
        return gateway.RANGE_IN_A_500 if is_wide else None

    season.gate.choose = limit
    monkeypatch.setattr(range_reader, "MAX_LOGS", 20)
    sync(season.network, path, season.gate.url)
    assert season.gate.faulted
    assert dump(path) == dump(season.index)


def test_a_lasting_throttle_keeps_what_was_committed_and_splits_nothing(season, path):
    gate = season.gate
    gate.choose = lambda _: gateway.THROTTLE if gate.count("eth_getLogs") > 12 else None
    with pytest.raises(ThrottledError):
        sync(season.network, path, gate.url, range_blocks=20)
    queries = [each["params"][0] for each in gate.requests if each["method"] == "eth_getLogs"]
    # One block is asked for, to see whether size is to blame.
    assert {int(q["toBlock"], 16) - int(q["fromBlock"], 16) for q in queries} == {0, 19}
    assert dump(path)["tip"][0][0] in range(19, 180, 20)
    sync(season.network, path)
    assert dump(path) == dump(season.index)


def test_it_only_reads_and_needs_no_old_state(season, path):
    tip = sync(season.network, path, season.gate.url, range_blocks=60)
    requests = season.gate.requests
    assert {each["method"] for each in requests} == {
        "eth_call",
        "eth_chainId",
        "eth_getBlockByNumber",
        "eth_getCode",
        "eth_getLogs",
        "eth_getTransactionReceipt",
    }
    states = {each["params"][1] for each in requests if each["method"] == "eth_call"}
    assert states <= {"latest", hex(tip.number)}


def test_rounds_come_from_the_archive_once_it_has_them(season, path, tmp_path, monkeypatch):
    monkeypatch.setattr("vettorix.rounds.archive.LOCAL_CHAIN_ID", 0)
    network, calls = attrs.evolve(season.network, multicall=None), []
    for each in (tmp_path / "first.sqlite", path):
        sync(network, each, season.gate.url)
        calls.append(season.gate.count("eth_call") - sum(calls))
    # Of each feed's ten rounds, the last is too young for the archive.
    assert calls[0] - calls[1] == 4 * 9
    assert dump(path) == dump(season.index)


def test_a_later_index_gives_an_earlier_blocks_scores(season, path):
    block = dump(season.index)["blocks"][-8][0]
    sync(season.network, path, to_block=block)
    then, now = (Scoreboard.read(each, block=block) for each in (path, season.index))
    assert then.to_dict(detail=True) == now.to_dict(detail=True)
    assert then.to_dict()["scores"] != Scoreboard.read(season.index).to_dict()["scores"]


def test_no_one_is_scored_on_a_past_that_is_half_read(season, path):
    class OneRange(threading.Event):
        def is_set(self):
            return bool(dump(path)["tip"])

    node = Node.of(season.network)
    with Indexer.open(node, IndexScope.of(season.network), path) as indexer:
        indexer.sync(confirmations=0, stop=OneRange())
    assert {each.flaw for each in Scoreboard.read(path).scores} == {"syncing"}


def test_a_swap_counts_only_in_one_of_uniswaps_own_pools(season, path):
    key, network, nvda = season.wallet(100), season.network, season.stage.stock("NVDA")
    usdg = UsdgStandInContract(season.node, network.usdg)
    others = deploy_pools(season.node, key, usdg, {"NVDA": nvda}, network.feeds)
    pool = find_pool(season.node, others, nvda, usdg, 500).address
    season.send(season.registry.register("look-alike"), key)
    receipt = season.send(season.router.swap(pool, usdg.address, nvda.address, 10**7), key)
    assert "0x" + receipt.logs[-1].topics[0].hex() == SWAP
    sync(network, path)
    assert Scoreboard.read(path, only=["agent-5"]).scores[0].flaw == "unattributed"


def test_a_node_that_is_behind_undoes_nothing(season, path):
    shutil.copy(season.index, path)
    season.gate.choose = lambda _: 100
    with pytest.raises(LaggingError, match="it has no block"):
        sync(season.network, path, season.gate.url)
    assert dump(path) == dump(season.index)


def test_an_index_refuses_another_scope_a_second_writer_and_going_back(season, path):
    shutil.copy(season.index, path)
    with pytest.raises(InputError, match="another first block"):
        sync(season.network, path, first_block=5)
    with pytest.raises(InputError, match="already at block"):
        sync(season.network, path, to_block=5)
    with (
        Indexer.open(season.node, IndexScope.of(season.network), path),
        pytest.raises(BusyError, match="Another process"),
    ):
        sync(season.network, path)
    assert dump(path) == dump(season.index)


def test_a_file_that_is_no_index_is_left_alone(season, path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE recipes (name TEXT)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="not an index"):
        sync(season.network, path)
    assert path.read_bytes() == before


def test_the_first_stored_format_still_opens(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "scoreboard-v1.sql").read_text())
    (score,) = Scoreboard.read(path).scores
    assert (score.subject.key, score.record.nav, len(score.record.fills)) == (
        "agent-0",
        104_975_000_000,
        1,
    )
