"""The commands that read a chain."""

import json
import socket

import pytest

from tests.support.anvil import funded_key
from tests.support.gateway import CHALLENGE, gateway
from tests.support.markets import HOUR, SESSION, dollars, make_rules, phase_of
from tests.support.reports import without_depths
from vettorix.infra import Network
from vettorix.sandbox.bindings.pool_factory import PoolFactoryStandInContract
from vettorix.sandbox.bindings.stock import StockStandInContract
from vettorix.sandbox.market import feed_code, pool_reserve

ANSWERS_TRUE = "0x60015f5260205ff3"
RULES = "examples/rules.json"
ROBINHOOD = Network.load("robinhood")


@pytest.fixture
def gate(chainlink, simulated):
    """A node that passes for Robinhood Chain, just after the session of 20 October has settled."""
    code = chainlink.rpc("eth_getCode", chainlink.multicall, "latest")
    chainlink.rpc("anvil_setCode", ROBINHOOD.multicall, code)
    for symbol in simulated.symbols:
        code = "0x" + feed_code(simulated.history(symbol)).hex()
        chainlink.rpc("anvil_setCode", ROBINHOOD.feeds[symbol], code)
    open_pools(chainlink)
    chainlink.travel_to(SESSION.close + HOUR)
    with gateway(chainlink.url) as gate:
        yield gate


def open_pools(chainlink):
    """The sandbox's pools for the example's symbols, behind Robinhood Chain's addresses."""
    node, key = chainlink.node, funded_key(chainlink.node, 77)
    pools = PoolFactoryStandInContract(node, ROBINHOOD.uniswap_v3_factory)
    chainlink.rpc("anvil_setCode", pools.address, "0x" + pools.runtime_code().hex())
    for symbol in ("NVDA", "TSLA"):
        stock = ROBINHOOD.symbols[symbol]
        for token in (stock.token, ROBINHOOD.usdg):
            chainlink.rpc("anvil_setCode", token, ANSWERS_TRUE)
        reserve = pool_reserve(symbol)
        pools.create_pool(stock.token, ROBINHOOD.usdg, stock.fee, stock.feed, reserve).send(key)


def without_label(result):
    return without_depths(result) | {"simulated": None}


def test_practice_with_no_flags_replays_the_chains_last_session(run, gate, monkeypatch):
    monkeypatch.setenv("VETTORIX_RPC", gate.url)
    monkeypatch.setattr("time.time", lambda: SESSION.close + HOUR)
    found = run("practice", RULES, "--json").json
    offline = run("practice", RULES, "--simulated", "--days", "2026-10-20", "--json").json
    assert without_label(found) == without_label(offline)

    gate.requests.clear()
    assert "Prices from the feeds on robinhood" in run("practice", RULES).out
    assert run("practice", RULES, "--json").json == found
    assert gate.requests == []

    monkeypatch.setattr("time.time", lambda: SESSION.close + 2 * HOUR)
    assert found["net"]["costs"]["depths"]["NVDA"]["source"] == "pool"
    assert run("practice", RULES, "--json").json == found
    # The pools, their states and their bitmaps. These have no tick to ask about.
    assert gate.count("eth_call") == 3


def test_a_symbol_with_no_pool_is_replayed_and_never_bought_net(run, gate, chainlink, tmp_path):
    code = chainlink.rpc("eth_getCode", ROBINHOOD.feeds["NVDA"], "latest")
    chainlink.rpc("anvil_setCode", ROBINHOOD.feeds["AAPL"], code)
    (tmp_path / "rules.json").write_text(make_rules(universe=["AAPL"], entry_pct=0.5).canonical)
    shown = run("practice", tmp_path / "rules.json", "--rpc", gate.url)
    assert shown.code == 0
    assert "The pool of AAPL is empty, so net never buys it." in " ".join(shown.out.split())


def test_fetched_rounds_are_listed_and_their_export_replays_alike(run, gate, tmp_path):
    fetch = [
        "rounds",
        "fetch",
        "nvda,TSLA",
        "--rpc",
        gate.url,
        "--export",
        tmp_path / "out",
        "--json",
    ]
    assert run(*fetch).json["days"] == ["2026-09-23", "2026-10-20"]
    shown = run("rounds", "show", "--json").json["symbols"]
    assert (shown["NVDA"], shown["AAPL"]) == ([["2026-09-23", "2026-10-20"]], [])

    export, first = tmp_path / "out" / "NVDA.csv", (tmp_path / "out" / "NVDA.csv").read_text()
    gate.requests.clear()
    assert run(*fetch, "--to", "2026-10-20").json["sessions"] == 20
    assert (export.read_text(), gate.requests) == (first, [])

    practice = ["practice", RULES, "--days", "2026-09-23,2026-10-20", "--json"]
    exported, read = run(*practice, "--rounds", tmp_path / "out"), run(*practice, "--rpc", gate.url)
    assert without_label(exported.json) == without_label(read.json)
    export.write_text("\n".join(first.splitlines()[:-1]))
    assert "is before the close" in run(*practice, "--rounds", tmp_path / "out").err

    export.write_text("my own notes")
    assert "it is not an export, so it was not replaced" in run(*fetch).err
    assert export.read_text() == "my own notes"


def test_a_node_that_fails_exits_1_with_a_sentence_and_stores_nothing(run, gate):
    gate.faults += [None, None, None, None, CHALLENGE]
    failed = run("practice", RULES, "--rpc", gate.url)
    assert (failed.code, failed.out) == (1, "")
    assert "HTTP 403 with a web page" in failed.err
    assert run("rounds", "show", "--json").json["symbols"]["NVDA"] == []


def test_a_dead_endpoint_gives_way_to_the_next(run, gate):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert run("practice", RULES, "--rpc", dead, "--rpc", gate.url, "--json").json["days"]


def test_network_check_passes_a_true_file_and_names_each_wrong_claim(run, real, tmp_path):
    symbols = {}
    for listing in real.desk.listings():
        code = feed_code(phase_of([(real.START - 60, dollars(200))]))
        real.rpc("anvil_setCode", listing.feed, "0x" + code.hex())
        real.run(real.pools[listing.symbol].increaseObservationCardinalityNext(301))
        real.move_price(listing.symbol, 201)
        symbols[listing.symbol] = {"feed": listing.feed, "token": listing.token, "fee": listing.fee}
    true = {"name": "local", "chainId": 31_337, "rpc": [real.url], "symbols": symbols}
    true |= {"usdg": real.usdg.address, "uniswapV3Factory": real.uniswap.address}
    true |= {"writFactory": real.desk.factory(), "desk": real.desk.address}

    def check(**changes):
        (tmp_path / "n.json").write_text(json.dumps(true | changes))
        return run("network", "check", "--network", tmp_path / "n.json", "--json")

    def wrong(**changes):
        ran = check(**changes)
        assert ran.code == 1
        return {f["subject"]: f["detail"] for f in json.loads(ran.out)["findings"] if not f["ok"]}

    assert len(check().json["findings"]) == 15
    assert "is on chain 31337, not on 4663" in check(chainId=4_663).err
    assert set(wrong(multicall=real.stranger.address)) == {"Multicall3"}
    assert wrong(
        symbols=symbols | {"NVDA": symbols["NVDA"] | {"token": symbols["TSLA"]["token"]}}
    ) == {
        "NVDA token": "it calls itself 'TSLA'",
        "NVDA pool": "there is none at the fee tier 500",
        "Desk": "it lists NVDA otherwise",
        "Desk's stocks": f"NVDA's token is {symbols['NVDA']['token']}, "
        f"not local's own {symbols['TSLA']['token']}",
    }
    registry, dollar, ether = "0x" + "11" * 20, "0x" + "22" * 20, symbols["NVDA"]["feed"]
    real.rpc("anvil_setCode", registry, ANSWERS_TRUE)
    real.rpc("anvil_setCode", dollar, "0x" + feed_code(phase_of([(real.START, dollars(1))])).hex())
    weth = StockStandInContract.deploy(real.node, real.firm, "WETH").address
    more = {"identityRegistry": registry, "weth": weth, "ethFeed": ether, "usdgFeed": dollar}
    assert len(check(**more).json["findings"]) == 19
    swapped = {"identityRegistry": weth, "weth": real.usdg.address, "usdgFeed": ether}
    assert wrong(**swapped) == {
        "registry": "it is not an ERC-721, as an ERC-8004 registry must be",
        "WETH": "it calls itself 'USDG'",
        "USDG feed": "its price, 200.0000, is 10% off a dollar",
    }
    assert len(wrong(**dict.fromkeys(more, real.stranger.address))) == 4
    real.move_price("TSLA", 230)
    assert wrong() == {"TSLA pool": "its price, 230.0000, is 10% or more from the feed's 200.0000"}
    real.advance(5 * 24 * HOUR)
    assert "silent since" in wrong()["NVDA feed"]
