"""Reports, on a real chain with the providers on loopback."""

import json
from decimal import Decimal

import pytest

from tests.support.chains import passed_exam
from tests.support.providers import FAILURES, ONE, OPEN, refuse_logs
from tests.support.stage import DAY
from vettorix.chain.contracts import multicall
from vettorix.errors import InputError
from vettorix.market import Figure, Market, catalogue, to_json, to_sheet
from vettorix.market.providers import update_reader
from vettorix.market.records import Authenticity

# A loop with no end, and a revert.
GAS_BOMB, REVERTS = "0x5b600056", "0x5f5ffd"


def verdicts(report):
    return {row.asset.address: row.asset.authenticity for row in report.rows}


def test_crwd_reads_minus_099_and_its_cap_counts_the_multiplier_once(scene):
    ticker = scene.market().ticker("$crwd ")
    source = "DexScreener + Robinhood + the chain"
    assert ticker.premium == Figure(Decimal("-0.009905"), source, scene.stage.world.now)
    assert "Premium: -0.99%" in str(to_sheet(ticker))
    assert scene.crwd.total_supply_ui().call() == 40 * ONE
    assert ticker.cap.value == Decimal("9900.95")
    assert json.loads(json.dumps(to_json(ticker)))["sharePrice"] == {
        "value": "250",
        "source": "Robinhood",
        "at": OPEN,
        "stale": False,
    }


@pytest.mark.parametrize(("depth", "has_premium"), [(9_999.99, False), (10_000, True)])
def test_the_floor_of_depth_holds_for_one_token_as_on_the_wall(scene, depth, has_premium):
    scene.price(scene.crwd.address, "990.095", depth)
    scene.providers.pools[scene.crwd.address] *= 2
    market = scene.market()
    assert bool(market.ticker("CRWD").premium) is has_premium
    assert ("CRWD" in [each.asset.symbol for each in market.wall().rows]) is has_premium


def test_a_price_with_no_pool_gives_no_premium(scene):
    token, providers = scene.crwd.address, scene.providers
    providers.pools[token], providers.totals[token] = [], ("980", "500000", "0")
    ticker = scene.market().ticker("CRWD")
    assert (ticker.price.value, ticker.volume.value, ticker.premium.why) == (
        980,
        0,
        "No pool is known.",
    )
    providers.totals, providers.indexed[token] = {}, ("CRWD", "970")
    ticker = scene.market().profile("CRWD").ticker
    assert (ticker.price.source, ticker.cap.value, bool(ticker.premium)) == (
        "Blockscout",
        9_700,
        False,
    )


@pytest.mark.parametrize(
    ("now", "is_stale"),
    [(DAY.open - 1, True), (DAY.open, False), (DAY.close - 1, False), (DAY.close, True)],
)
def test_a_closed_exchange_is_stale(scene, now, is_stale):
    scene.providers.now = now
    wall = scene.market().wall()
    assert {wall.rows[0].premium.stale, wall.mean.stale, not wall.is_open} == {is_stale}
    assert ("-0.99% stale" in str(to_sheet(wall))) is is_stale


def test_a_halt_is_stale_and_a_price_from_before_a_split_gives_no_premium(scene):
    scene.providers.halted.add("CRWD")
    assert scene.market().ticker("CRWD").premium.stale
    scene.providers.now = scene.stage.world.now - 1
    assert "multiplier has changed" in scene.market().ticker("CRWD").premium.why
    scene.price(scene.crwd.address, "990", depth=50)
    scene.providers.shares["CRWD"] = 1_000
    (holding,) = scene.market().exposure(scene.stage.payee).holdings
    assert "multiplier has changed" in holding.value.why


@pytest.mark.parametrize(
    ("multiplier", "before", "has_premium"),
    [
        (16, 0, False),
        (16, 16 * 3_600, False),
        (16, 16 * 3_600 + 1, True),
        (4.32, 1, False),
        (4.01, 1, True),
    ],
)
def test_a_share_that_may_be_ahead_of_the_chain_gives_no_premium(
    scene, multiplier, before, has_premium
):
    # The chain's clock stays behind the providers', as that of a node that lags.
    scene.crwd.update_multiplier(int(multiplier * ONE), OPEN + before).send(scene.stage.firm)
    assert bool(scene.market().ticker("CRWD").premium) is has_premium


def test_the_wall_is_ranked_by_size_and_summed_up(scene):
    tokens = {symbol: stock.token for symbol, stock in scene.network.symbols.items()}
    scene.price(tokens["AAPL"], "204")
    scene.price(tokens["TSLA"], "200", depth=100)
    wall = scene.market().wall()
    assert [each.asset.symbol for each in (*wall.rows, *wall.withheld)] == [
        "AAPL",
        "CRWD",
        "NVDA",
        "TSLA",
    ]
    assert (wall.above, wall.below, wall.median_size.value) == (2, 1, Decimal("0.009905"))
    assert wall.mean.value == (Decimal("0.025") - Decimal("0.009905")) / 3
    assert "TSLA: Its deepest pool holds under $10,000." in to_sheet(wall).footnotes()
    scene.providers.pools[scene.crwd.address] = []
    assert "Volume in 24 hours, of 3 tokens in 4: $3,000" in str(to_sheet(scene.market().wall()))


def test_a_distrusted_price_never_values_a_holding(scene):
    stage, providers, aapl = scene.stage, scene.providers, scene.stage.stock("AAPL")
    aapl.mint(stage.agent, 10 * ONE).send(stage.firm)
    scene.price(aapl.address, "600", depth=900)
    providers.shares["AAPL"] = 300
    assert scene.market().exposure(stage.agent).stocks_value.value == 3_000
    ticker = scene.market().ticker("AAPL")
    assert ticker.cap.why == "Its deepest pool holds under $10,000."
    assert "not to be relied on" in str(to_sheet(ticker))

    del providers.shares["AAPL"]
    exposure = scene.market().exposure(stage.agent)
    assert not exposure.stocks_value
    assert "under $10,000. Robinhood gives no price" in exposure.holdings[0].value.why

    crwd = scene.crwd.address
    providers.pools[crwd], providers.totals[crwd] = [], ("2000", "900", "0")
    del providers.shares["CRWD"]
    assert "No pool is known." in scene.market().exposure(stage.payee).holdings[0].value.why


def test_a_partial_ranking_names_no_widest_and_leaves_calls_for_one_token(scene):
    providers = scene.providers
    for n in range(182):
        scene.list(f"0x{1_000 + n:040d}", f"T{n:03d}", share=100, price=str(150 + n))
    market = scene.market()
    assert dict(to_sheet(market.wall()).facts)["Widest"].text == "T181 +120.67%"

    providers.faults["robinhood"] = FAILURES["down"]
    for _ in range(2):
        scene.wait(30)
        wall = market.wall()
    assert (len(wall.rows), providers.calls["yahoo"]) == (30, 30)
    assert "156 of 186 tokens could not be read" in wall.notes[0]
    labels = dict(to_sheet(wall).facts).keys()
    assert (labels & {"Widest", "Tightest"}, "Mean premium, of only 30 tokens" in labels) == (
        set(),
        True,
    )
    assert market.ticker("T181").share_price.source == "Yahoo"
    assert "Widest" not in dict(to_sheet(scene.market().wall()).facts)


def test_a_pool_that_could_not_be_read_makes_the_ranking_partial(scene):
    scene.providers.pools[scene.crwd.address] = []
    assert scene.market().wall().notes == ()
    scene.providers.faults["dexscreener"] = FAILURES["down"]
    assert "1 of 4 tokens could not be read" in scene.market().wall().notes[0]


def test_look_alikes_are_found_by_interface_and_flagged(scene):
    indexed, stage = scene.providers.indexed, scene.stage
    fake, quiet, emitter = scene.deploy("CRWD"), scene.deploy("NEW"), scene.deploy("OLD")
    emitter.update_multiplier(2 * ONE, stage.world.now).send(stage.firm)
    fake.mint(stage.payee, 5 * ONE).send(stage.firm)
    bomb, twin = "0x" + "0b" * 20, "0x" + "00" * 19 + "77"
    stage.rpc("anvil_setCode", bomb, GAS_BOMB)
    indexed |= {bomb: ("BOMB",), twin: ("NVD\u0410",), stage.network.usdg: ("USDG", "1")}
    indexed |= {f"0x{n:040d}": (f"COIN{n}",) for n in range(1_000, 1_050)}
    indexed[named := "0x" + "00" * 19 + "78"] = ("Apple \u2022 robinhood token",)
    indexed |= {fake.address: ("CRWD", "990"), quiet.address: ("NEW",)}
    scene.price(fake.address, "990", depth=1e9)

    market = scene.market()
    found = verdicts(market.radar())
    assert [*found.values()] == [Authenticity.LISTED] * 4 + [Authenticity.LOOKALIKE] * 3
    assert {fake.address, quiet.address, emitter.address} < found.keys()
    rows = {row.ticker.asset.address: row.ticker.asset for row in market.explorer(count=99).rows}
    assert (rows[twin].authenticity, rows[stage.network.usdg].authenticity) == (
        "lookalike",
        "other",
    )
    assert rows[named].authenticity is Authenticity.LOOKALIKE
    assert len(market.explorer("crwd").rows) == 2

    assert market.ticker("CRWD").asset.address == scene.crwd.address
    sheet = str(to_sheet(market.ticker(fake.address)))
    assert "CRWD (LOOK-ALIKE)" in sheet
    assert "Premium: - (It is a look-alike" in sheet
    exposure = market.exposure(stage.payee)
    assert [bool(each.value) for each in exposure.holdings] == [True, False]
    assert exposure.stocks_value.value == Decimal("9900.95")


def test_a_failed_call_loses_no_token_and_a_missing_roster_accuses_none(scene):
    fake, stage = scene.deploy("NEW"), scene.stage
    scene.providers.indexed |= {fake.address: ("NEW",)}
    market = scene.market()
    before = verdicts(market.radar())
    for token in (fake, scene.crwd):
        stage.rpc("anvil_setCode", token.address, REVERTS)
    scene.providers.faults |= dict.fromkeys(["robinhood", "blockscout"], FAILURES["challenged"])
    scene.wait(3_600)
    assert verdicts(market.radar()) == before
    (holding,) = market.exposure(stage.payee).holdings
    assert (holding.asset.symbol, bool(holding.balance)) == ("CRWD", False)
    assert not market.exposure(stage.payee).stocks_value

    other = scene.deploy("XYZ")
    assert scene.market().ticker(other.address).asset.authenticity is Authenticity.UNCHECKED


def test_with_no_roster_a_wallet_is_not_said_to_be_worth_nothing(scene):
    scene.providers.faults["robinhood"] = FAILURES["challenged"]
    assert "roster" in scene.market().exposure(scene.stage.agent).stocks_value.why


def test_a_node_that_refuses_logs_takes_down_only_the_history(scene):
    scene.stage.gate.choose = refuse_logs
    market = scene.market()
    exposure = market.exposure(scene.stage.payee)
    assert exposure.stocks_value.value == Decimal("9900.95")
    assert "not sought in the chain's logs" in exposure.notes[0]
    assert market.ticker("CRWD").asset.multiplier.value == 4


def test_a_history_that_lacks_events_says_so(scene):
    assert scene.market().history().notes == ()
    aapl = scene.stage.stock("AAPL")
    scene.stage.rpc("anvil_setStorageAt", aapl.address, "0x8", f"0x{2 * ONE:064x}")
    assert "Actions are missing for AAPL:" in str(to_sheet(scene.market().history("AAPL")))


def test_strangers_cost_only_so_much(scene, monkeypatch):
    stage, spammer = scene.stage, scene.deploy("SPAM")
    for times in (2, 3):
        for token in (spammer, scene.crwd):
            token.update_multiplier(times * ONE, stage.world.now).send(stage.firm)
    monkeypatch.setattr(update_reader, "MAX_UNLISTED_EVENTS", 1)
    monkeypatch.setattr(catalogue, "MAX_LOOKALIKES", 0)
    market = scene.market()
    assert (market.history().count, market.history(spammer.address).count) == (3, 1)
    assert market.radar().notes == ("Only 0 of 1 look-alikes were read.",)
    scene.providers.roster[spammer.address] = "SPAM"
    scene.wait(600)
    assert market.history("SPAM").count == 2

    monkeypatch.setattr(multicall, "MAX_SPLITS", 2)
    stage.rpc("anvil_setCode", bomb := "0x" + "00" * 19 + "77", "0xfe")
    before = stage.gate.count("eth_call")
    found = market._sources.tokens.states([scene.crwd.address, bomb], 0, with_names=True)
    assert (found[scene.crwd.address].multiplier, found[bomb].supply) == (3 * ONE, None)
    assert stage.gate.count("eth_call") - before == 5


def test_the_radar_and_the_history_follow_the_one_slot(scene):
    stage, now = scene.stage, scene.stage.world.now
    aapl, nvda, tsla = map(stage.stock, ("AAPL", "NVDA", "TSLA"))
    dividend = 1_000_566_080_061_092_436
    aapl.update_multiplier(dividend, now + 580).send(stage.firm)
    nvda.update_multiplier(3 * ONE, now + 9_000).send(stage.firm)
    tsla.update_multiplier(2 * ONE, now + 9_000).send(stage.firm)
    stage.world.travel_to(now + 100)
    aapl.update_multiplier(dividend, now + 580).send(stage.firm)
    nvda.update_multiplier(10 * ONE, now + 9_000).send(stage.firm)
    tsla.update_multiplier(ONE, now + 9_000).send(stage.firm)
    stage.world.travel_to(now + 600)
    scene.providers.now = now + 600

    market = scene.market()
    assert [(row.asset.symbol, row.drift, row.error.value) for row in market.radar().rows] == [
        ("NVDA", "scheduled", 0),
        ("CRWD", "drifted", 3),
        ("AAPL", "drifted", Decimal("0.000566080061092436")),
        ("TSLA", "clear", 0),
    ]
    told = [
        (a.asset.symbol, a.progress, round(a.new, 4), a.notice) for a in market.history().actions
    ]
    assert told == [
        ("NVDA", "scheduled", 10, 8_900),
        ("TSLA", "cleared", 2, 9_000),
        ("NVDA", "cleared", 3, 9_000),
        ("AAPL", "applied", Decimal("1.0006"), 580),
        ("CRWD", "applied", 4, 0),
    ]
    tsla.update_multiplier(5 * ONE, now + 9_000).send(stage.firm)
    scene.wait(60)
    assert (market.history(count=1).count, market.history("TSLA").count) == (6, 2)
    assert "notice 9 minutes 40 seconds" in str(to_sheet(market.history("AAPL")))


def test_exposure_agrees_with_balance_of_ui_and_counts_the_multiplier_once(scene):
    stage, aapl = scene.stage, scene.stage.stock("AAPL")
    aapl.update_multiplier(1_000_566_080_061_092_436, stage.world.now).send(stage.firm)
    aapl.mint(stage.payee, 123_456_789_123_456_789_123_456_789_123_457).send(stage.firm)
    first, second = scene.market().exposure(stage.payee.address.lower()).holdings
    shares = to_json(first.shares)["value"]
    assert int(shares.replace(".", "").ljust(33, "0")) == aapl.balance_of_ui(stage.payee).call()
    figures = second.balance, second.shares, second.value
    assert [each.value for each in figures] == [10, 40, Decimal("9900.95")]

    scene.price(scene.crwd.address, "5000", depth=50)
    assert scene.market().exposure(stage.payee).holdings[1].value.value == 40 * 250


def test_a_sandbox_needs_no_provider_and_reads_real_pools(stage):
    stage.at(30)
    exam = passed_exam(stage)
    vault = stage.desk.using(stage.firm).fund(exam).using(stage.agent)
    filed = vault.execute(vault.quote(buy="NVDA", usdg="1.50"))
    market = Market(stage.network, stage.node)
    ticker, (swap,) = market.ticker("NVDA"), market.flow("NVDA", 1).swaps
    assert abs(ticker.premium.value) < Decimal("1e-4")
    assert (ticker.premium.source, ticker.premium.stale) == ("the SIMULATED sandbox", False)
    assert (swap.is_buy, swap.dollars, swap.tokens * ONE) == (
        True,
        Decimal("1.5"),
        filed.amount_out,
    )
    exposure = market.exposure(exam)
    assert (exposure.usdg.value, round(exposure.stocks_value.value, 2)) == (
        Decimal("0.5"),
        Decimal("1.5"),
    )
    chart = market.chart(ticker, "day")
    assert chart.pool.candles[-1].close == ticker.price.value
    assert chart.share.candles[-1].close == ticker.share_price.value


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("CRDW", "Is it CRWD"),
        ("", "give its address"),
        ("0x123", "not an address"),
        ("0x" + "11" * 20, "no token at"),
        ("f" * 64, "has 64 characters"),
    ],
)
def test_what_is_no_token_is_refused(scene, token, words):
    with pytest.raises(InputError, match=words):
        scene.market().ticker(token)
