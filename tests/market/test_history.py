"""Multipliers' history on a chain as long as mainnet, behind the public node's limits."""

import json
import sqlite3
from contextlib import closing

import attrs
import httpx
import pytest

from tests.support.gateway import rpc_error
from tests.support.http import serve
from tests.support.paths import ROOT
from tests.support.providers import ONE
from vettorix.chain import Node
from vettorix.errors import InputError, ProviderError
from vettorix.infra.home import data_folder
from vettorix.market import Market
from vettorix.market.providers import update_reader
from vettorix.market.providers.scan_store import ScanStore

CHAIN_ID, HEIGHT = 4_663, 76_000_000


class LongChain:
    """The scene's chain with its blocks spread over `HEIGHT`. Later ones follow one by one."""

    def __init__(self, scene, client):
        self.scene, self.client, self.url = scene, client, None
        self.length = scene.stage.gate.height()
        self.most, self.has_logs, self.seconds = 10_000_000, True, 0
        self.served = []
        """The address and the first block of each query for logs that was answered."""
        scene.providers.chain_id = CHAIN_ID

    def market(self):
        """As a new process makes it."""
        scene = self.scene
        network = attrs.evolve(scene.network, chain_id=CHAIN_ID, rpc=(self.url,))
        self.served.clear()
        node = Node.of(network, clock=scene.clock)
        return Market(network, node, providers=scene.urls, clock=scene.clock, now=self.now)

    def now(self):
        return self.scene.providers.now

    def answer(self, asked):
        body = json.loads(asked.body)
        return 200, [*map(self._reply, body)] if isinstance(body, list) else self._reply(body)

    def _reply(self, request):
        method, params = request["method"], request["params"]
        head = {"jsonrpc": "2.0", "id": request["id"]}
        if method == "eth_getLogs":
            return self._logs(params[0]) | head
        if method == "eth_chainId":
            result = hex(CHAIN_ID)
        elif method == "eth_blockNumber":
            result = hex(self._spread(self.scene.stage.gate.height()))
        elif method == "eth_getBlockByNumber":
            real = {hex(self._spread(n)): hex(n) for n in range(self.length + 99)}
            result = self._ask(method, real.get(params[0], params[0]), False)
            result["number"] = hex(self._spread(int(result["number"], 16)))
        else:
            result = self._ask(method, params[0], "latest")
        return head | {"result": result}

    def _logs(self, query):
        first, last = int(query["fromBlock"], 16), int(query["toBlock"], 16)
        addresses = query.get("address") or []
        addresses = [addresses] if isinstance(addresses, str) else addresses
        most = {0: 30_000, 1: self.most}.get(len(addresses), 100_000)
        if last - first >= most:
            cause = f"only {most} are allowed for this request; narrow the block range"
            return json.loads(rpc_error(f"query spans {last - first + 1} blocks, but {cause}"))
        self.served.append((next(iter(addresses), None), first))
        self.scene.clock.sleep(self.seconds)
        logs = self._ask("eth_getLogs", query | {"fromBlock": "0x0", "toBlock": "latest"})
        spread = [(self._spread(int(each["blockNumber"], 16)), each) for each in logs]
        found = [each | {"blockNumber": hex(n)} for n, each in spread if first <= n <= last]
        return {"result": found if self.has_logs else []}

    def _spread(self, number):
        past = number - self.length
        return HEIGHT - 1 + past if past >= 0 else number * HEIGHT // self.length

    def _ask(self, method, *params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.client.post(self.scene.stage.gate.upstream, json=request).json()["result"]


@pytest.fixture
def chain(scene):
    """CRWD has split 4:1 and NVDA 10:1. AAPL and TSLA have never been updated."""
    stage = scene.stage
    stage.stock("NVDA").update_multiplier(10 * ONE, stage.world.now).send(stage.firm)
    stage.rpc("anvil_mine", "0x5")
    with httpx.Client(verify=False) as client:
        chain = LongChain(scene, client)
        with serve(chain.answer) as chain.url:
            yield chain


def told(history):
    return [(each.asset.symbol, each.new) for each in history.actions]


def test_a_split_is_found_in_eight_queries_and_the_next_run_needs_none(chain):
    history = chain.market().history("NVDA")
    assert (told(history), history.notes) == ([("NVDA", 10)], ())
    assert len(chain.served) <= 8
    assert (chain.market().history("NVDA").actions, chain.served) == (history.actions, [])


def test_only_tokens_that_were_updated_are_scanned_and_only_from_where_they_were_left(chain, scene):
    stage, nvda = scene.stage, scene.stage.stock("NVDA")
    assert told(chain.market().history()) == [("NVDA", 10), ("CRWD", 4)]
    assert {address for address, _ in chain.served} == {nvda.address, scene.crwd.address}
    nvda.update_multiplier(20 * ONE, stage.world.now).send(stage.firm)
    assert told(chain.market().history()) == [("NVDA", 20), ("NVDA", 10), ("CRWD", 4)]
    assert chain.served == [(nvda.address, HEIGHT - 601)]


def test_the_radar_takes_one_query_and_still_sees_a_new_look_alike(chain, scene):
    fake = scene.deploy("NEW")
    fake.update_multiplier(2 * ONE, scene.stage.world.now).send(scene.stage.firm)
    radar = chain.market().radar()
    assert [row.asset.symbol for row in radar.rows] == ["NVDA", "CRWD", "AAPL", "TSLA", "NEW"]
    assert (radar.notes, len(chain.served)) == ((), 1)
    assert told(chain.market().history(fake.address)) == [("NEW", 2)]


def test_a_scan_that_is_cut_short_says_so_and_the_next_run_goes_on(chain, monkeypatch):
    monkeypatch.setattr(update_reader, "_MAX_RANGES", 5)
    with pytest.raises(ProviderError, match="NVDA is not read to the end"):
        chain.market().history("NVDA")
    reached = chain.served[-1][1]
    assert told(chain.market().history("NVDA")) == [("NVDA", 10)]
    assert chain.served[0][1] > reached


def test_a_report_with_a_time_limit_names_the_tokens_that_it_lacks(chain):
    chain.market().history("NVDA")
    chain.seconds = 11
    history = chain.market().history(seconds=20)
    assert (told(history), len(chain.served)) == ([("NVDA", 10)], 2)
    assert [each.split(".")[0] for each in history.notes] == [
        "The history of CRWD is not read to the end"
    ]
    with pytest.raises(InputError, match="seconds"):
        chain.market().history(seconds="soon")


def test_what_a_node_with_no_old_logs_said_is_not_kept(chain):
    chain.has_logs = False
    assert "Actions are missing for NVDA" in chain.market().history("NVDA").notes[0]
    chain.has_logs = True
    assert told(chain.market().history("NVDA")) == [("NVDA", 10)]


def test_a_damaged_file_costs_only_the_progress(chain, caplog):
    data_folder().mkdir(parents=True, exist_ok=True)
    (path := data_folder() / "market.sqlite").write_text("damaged" * 100)
    assert told(chain.market().history()) == [("NVDA", 10), ("CRWD", 4)]
    assert (caplog.text.count("history_not_kept"), path.read_text()) == (1, "damaged" * 100)


def test_the_first_version_of_the_file_opens(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "market.sqlite")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "market-v1.sql").read_text())
    token = "0x" + "11" * 20
    scan = ScanStore(CHAIN_ID, path).load(token)
    (log,) = scan.logs
    assert (scan.next_block, log.block_number, log.index) == (HEIGHT, 978_630, 2)
    assert int.from_bytes(log.data[32:64]) == 4 * ONE
    assert ScanStore(1, path).load(token).logs == ()
