"""Each provider over HTTP: its shapes, its failures, its rate and its cache."""

import logging
import os
from decimal import Decimal

import attrs
import pytest

from tests.support.http import serve
from tests.support.paths import RECORDED_ROUNDS
from tests.support.providers import FAILURES, ONE, OPEN, FakePool
from tests.support.stage import DAY
from vettorix.errors import InputError, NodeError, ProviderError
from vettorix.infra import FakeClock, Network, api_client
from vettorix.market import Figure, Market, Missing, Span, to_json, to_sheet
from vettorix.market.measures import attempt
from vettorix.market.providers.sources import SERVICES
from vettorix.market.records import Asset, Authenticity, Pool

REPLIES = RECORDED_ROUNDS.parent / "replies"
NO = Missing("")


def sources(ticker):
    names = "price", "share_price", "premium"
    return [getattr(getattr(ticker, each), "source", None) for each in names]


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_an_outage_takes_down_only_its_own_figures(scene, failure):
    faults, token = scene.providers.faults, scene.crwd.address
    scene.providers.indexed[token] = ("CRWD",)
    market = scene.market()
    assert sources(market.ticker("CRWD"))[:2] == ["DexScreener", "Robinhood"]

    faults |= dict.fromkeys(["dexscreener", "robinhood"], failure)
    scene.wait(600)
    profile = market.profile("CRWD")
    assert sources(profile.ticker) == [
        "GeckoTerminal",
        "Yahoo",
        "GeckoTerminal + Yahoo + the chain",
    ]
    assert (profile.ticker.premium.value, profile.holders.value) == (Decimal("-0.009905"), 62)

    faults |= dict.fromkeys(SERVICES, failure)
    scene.wait(600)
    profile = market.profile("CRWD")
    ticker = profile.ticker
    for figure in (ticker.price, ticker.volume, ticker.cap, ticker.premium, profile.holders):
        assert to_json(figure)["value"] is None
    assert ("DexScreener" in ticker.price.why, "Yahoo" in ticker.share_price.why) == (True, True)
    assert (ticker.asset.authenticity, ticker.asset.multiplier.value) == (Authenticity.LISTED, 4)
    assert market.ticker("NVDA").price.source == "the chain"
    assert len(market.radar().rows) == len(market.explorer().rows) == 4
    assert len(market.agenda().notes) == 2

    faults.clear()
    scene.wait(600)
    assert sources(market.ticker("CRWD"))[:2] == ["DexScreener", "Robinhood"]


def test_with_the_chain_down_the_providers_figures_stand_and_the_node_is_not_named(scene):
    market = Market(
        attrs.evolve(scene.network, rpc=(scene.urls["nasdaq"] + "/secret",)),
        providers=scene.urls,
        now=lambda: OPEN,
    )
    scene.providers.faults["nasdaq"] = FAILURES["challenged"]
    ticker = market.ticker("CRWD")
    assert ticker.asset.multiplier == Figure(Decimal("1.5"), "Robinhood", OPEN)
    assert (ticker.price.value, ticker.cap) == (
        Decimal("990.095"),
        Missing("The chain could not be read."),
    )
    assert scene.providers.calls["nasdaq"] == 1
    with pytest.raises(NodeError, match=r"127\.0\.0\.1.*Try again in a few seconds"):
        market.exposure(scene.stage.payee)


def test_the_price_is_the_deepest_base_pools_and_totals_are_over_those(scene):
    token, coin = scene.crwd.address, "0x" + "12" * 20
    scene.providers.pools[token] = [
        FakePool(coin, "0.00002195", 9e6, quote=token),
        FakePool(token, "1200", 20_000, 5),
        FakePool(token, "1000", 30_000, 7, id="0x" + "cd" * 20),
        FakePool(token, None, 8e6),
        FakePool(token, "0", 8e6),
        FakePool(token, "5", None),
    ]
    for market in (scene.market(), scene.market(dexscreener=None)):
        ticker = market.ticker("crwd")
        figures = ticker.price, ticker.pool.depth, ticker.liquidity, ticker.volume, ticker.premium
        assert [each.value for each in figures] == [1_000, 30_000, 50_000, 12, 0]
        assert not ticker.change


def test_an_empty_reply_is_asked_for_again_and_a_good_one_is_not(scene):
    market, calls, token = (
        scene.market(geckoterminal=None),
        scene.providers.calls,
        scene.crwd.address,
    )
    scene.providers.pools[token] = []
    assert market.ticker("CRWD").price == Missing("No pool is known.")
    scene.price(token, "0")
    assert not market.ticker("CRWD").price
    scene.price(token, "990")
    assert [market.ticker("CRWD").price.value for _ in range(3)] == [990] * 3
    assert calls["dexscreener"] == 3

    roster, scene.providers.roster = scene.providers.roster, {}
    with pytest.raises(ProviderError, match="empty roster"):
        (fresh := scene.market()).ticker("CRWD")
    scene.providers.roster = roster
    assert fresh.ticker("CRWD").premium


def test_tokens_with_no_pool_are_asked_about_again_thirty_at_a_time(scene):
    tokens = [f"0x{n:040d}" for n in range(1_000, 1_040)]
    scene.providers.roster |= {each: f"T{n}" for n, each in enumerate(tokens)}
    market, calls = scene.market(), scene.providers.calls
    assert (len(market.wall().withheld), calls["dexscreener"]) == (40, 44)
    scene.price(tokens[35], "7")
    found = {each.asset.symbol: each.price for each in market.wall().withheld}
    assert (found["T35"].value, calls["dexscreener"]) == (7, 44 + 2 + 1)


def test_asking_again_for_what_was_empty_leaves_calls_for_the_rest():
    with serve(lambda asked: (200, [] if asked.url.path == "/empty" else [1])) as url:
        asker = api_client.ApiClient(SERVICES["geckoterminal"], url, None, FakeClock(), lambda: 0)
        answers = [attempt(lambda: asker.get("/empty", lambda r, _: r, 60)) for _ in range(30)]
        assert answers.count([]) == 5
        assert asker.get("/candles", lambda reply, _: reply, 60) == [1]


def test_a_slow_provider_holds_up_a_report_only_so_long(scene, monkeypatch):
    providers = scene.providers

    def slowly(answer):
        def answer_late(*request):
            scene.clock.sleep(api_client.REPORT_SECONDS + 1)
            return answer(*request)

        return answer_late

    monkeypatch.setattr("vettorix.market.measures._MAX_THREADS", 1)
    for name in ("blockscout", "dexscreener", "nasdaq"):
        monkeypatch.setattr(providers, name, slowly(getattr(providers, name)))
    providers.indexed |= {f"0x{n:040d}": ("COIN",) for n in range(1_000, 1_051)}
    market = scene.market()
    assert market.radar().notes == ("Blockscout is slow, so not all was read. Ask again for more.",)
    assert market.radar().notes == ()
    assert market.agenda().notes == ("Nasdaq is slow, so not all was read. Ask again for more.",)
    market.wall()
    assert providers.calls["dexscreener"] == 1


def test_a_quote_that_is_wide_or_old_is_no_fresh_price(scene):
    scene.providers.shares["CRWD"] = 0.05
    assert "too wide" in scene.market(yahoo=None).ticker("CRWD").share_price.why
    for age, is_stale in ((900, False), (901, True)):
        market = Market(scene.network, providers=scene.urls, now=lambda age=age: OPEN + age)
        assert market.ticker("NVDA").premium.stale is is_stale


def test_a_route_that_has_gone_is_an_outage_and_not_an_empty_list(scene, monkeypatch):
    monkeypatch.setenv("FINNHUB_API_KEY", "key")
    scene.providers.faults |= dict.fromkeys(SERVICES, (404, {}))
    market = scene.market()
    assert [each.split()[0] for each in market.agenda().notes] == ["Only", "Robinhood", "Nasdaq"]
    assert "Blockscout does not know" in market.radar().notes[0]
    assert "DexScreener does not know" in market.ticker(scene.crwd.address).price.why
    with pytest.raises(ProviderError, match="404"):
        market.news("NVDA")


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_no_stretch_of_time_holds_more_calls_than_the_limit(service):
    clock, times = FakeClock(), []
    with serve(lambda _: (times.append(clock.now), (200, []))[1]) as url:
        asker = api_client.ApiClient(attrs.evolve(service, calls=5), url, None, clock, lambda: 0)
        refused = 0
        for _ in range(30):
            clock.sleep(service.seconds / 20)
            try:
                asker.get("/", lambda reply, _: reply, 0)
            except ProviderError:
                refused += 1
    assert len(times) + refused == 30
    assert len(times) > 5
    assert all(b - a >= service.seconds - 1e-9 for a, b in zip(times, times[5:], strict=False))


def test_our_limits_are_within_the_documented_ones():
    documented = {"robinhood": 60 * 60, "dexscreener": 300, "geckoterminal": 10, "finnhub": 60}
    documented["blockscout"] = 5_000 / (24 * 60)
    for name, a_minute in documented.items():
        assert SERVICES[name].calls * 60 / SERVICES[name].seconds <= a_minute


@pytest.mark.parametrize(
    ("fault", "tries", "rest"),
    [
        ((429, "", ("Retry-After", "7")), 1, 7),
        (FAILURES["throttled in a 200"], 1, 60),
        (FAILURES["challenged"], 1, 300),
        (FAILURES["down"], 3, 30),
    ],
)
def test_a_failing_provider_is_left_alone_for_a_while(fault, tries, rest):
    clock, asked = FakeClock(), []
    with serve(lambda each: (asked.append(each), fault)[1]) as url:
        asker = api_client.ApiClient(SERVICES["yahoo"], url, None, clock, lambda: 0)
        for wait in (0, 0, 0, 0, rest - 1, 1):
            assert len(asked) <= tries
            clock.sleep(wait)
            with pytest.raises(ProviderError, match="Yahoo"):
                asker.get("/", lambda reply, _: reply, 0)
    assert len(asked) == tries + 1


@pytest.mark.parametrize(
    ("key", "words", "rest"),
    [("k3y", "credits for the day are spent", 3_600), ("", "valid key", 300)],
)
def test_blockscouts_402_blames_no_key_that_was_given(scene, monkeypatch, key, words, rest):
    monkeypatch.setenv("VETTORIX_EXPLORER_KEY", key)
    scene.providers.faults["blockscout"] = 402, {}
    market = scene.market()
    for wait, calls in ((0, 1), (rest - 1, 1), (1, 2)):
        scene.wait(wait)
        assert words in market.profile("CRWD").holders.why
        assert scene.providers.calls["blockscout"] == calls


def test_a_huge_reply_is_refused(monkeypatch):
    monkeypatch.setattr(api_client, "MAX_REPLY_BYTES", 1_000)
    with serve(lambda _: (200, ["x" * 2_000])) as url:
        asker = api_client.ApiClient(SERVICES["yahoo"], url, None, FakeClock(), lambda: 0)
        with pytest.raises(ProviderError, match="too large"):
            asker.get("/", lambda reply, _: reply, 0)


def test_news_needs_a_key_which_goes_in_no_url_and_no_log(scene, monkeypatch, caplog):
    with pytest.raises(ProviderError, match="needs a Finnhub key, and FINNHUB_API_KEY is not set"):
        scene.market().news("CRWD")
    monkeypatch.setenv("FINNHUB_API_KEY", "k3y-of-finnhub")
    caplog.set_level(logging.DEBUG)
    market = scene.market()
    assert [each.url for each in market.news("CRWD").headlines] == ["https://news.example/a", None]
    assert "October 2026\n\nStrong buy: 9" in str(to_sheet(market.advice("CRWD")))
    keys = {
        (each.url.path.split("/")[1], each.headers["X-Finnhub-Token"])
        for each in scene.providers.asked
    }
    assert keys == {("finnhub", "k3y-of-finnhub"), ("robinhood", None)}
    assert "k3y" not in caplog.text + "".join(str(each.url) for each in scene.providers.asked)


def test_candles_and_swaps(scene):
    market = scene.market()
    chart, flow = market.chart("CRWD", "week"), market.flow("CRWD", 2)
    assert [each.close for each in chart.pool.candles][-2:] == [990, 991]
    assert [each.close for each in chart.share.candles] == [248, 250]
    assert [(each.is_buy, each.tokens, each.price) for each in flow.swaps] == [
        (False, Decimal("0.5"), 990),
        (True, Decimal("0.5"), 990),
    ]
    (asked,) = (each.url for each in scene.providers.asked if "ohlcv" in each.url.path)
    assert dict(asked.params) == {
        "aggregate": "1",
        "limit": "168",
        "token": scene.crwd.address.lower(),
    }

    scene.providers.faults["geckoterminal"] = FAILURES["down"]
    chart = scene.market().chart("CRWD")
    assert (chart.pool, bool(chart.share)) == (Missing("GeckoTerminal is down (HTTP 502)."), True)
    with pytest.raises(InputError, match="day, week, month, year"):
        market.chart("CRWD", "decade")


def test_announced_splits_are_matched_to_tokens_and_cost_a_pool_nothing(scene):
    def action(symbol, day, status, **details):
        when = {"processDate": {"year": 2026, "month": 11, "day": day}} if day else {}
        return {"id": "0x01", "tokenSymbol": symbol, "status": status, "details": details} | when

    paid, coming = "CORPORATE_ACTION_STATUS_COMPLETED", "CORPORATE_ACTION_STATUS_IN_PROGRESS"
    scene.providers.actions = [
        action("AAPL", 3, coming, cashDividend={"rate": "0.27"}),
        action("AAPL", None, coming, cashDividend={"rate": "0.28"}),
        action("AAPL", 1, paid, cashDividend={"rate": "0.26"}),
        action("NVDA", 5, coming, forwardSplit={"oldRate": "1", "newRate": "3"}),
        action("TSLA", 9, coming, merger={}),
    ]
    scene.providers.splits = [
        ("NVDA", "3:1", "11/05/2026"),
        ("CRWD", "1 : 4", "11/09/2026"),
        ("TSLA", "5%", "11/10/2026"),
        ("AAPL", "2:1", "10/01/2026"),
        ("OTHER", "2:1", "11/10/2026"),
        ("AAPL", "n/a", None),
    ]
    agenda = scene.market().agenda()
    assert [
        (e.asset.symbol, e.announcement.source, e.multiplier_after.value) for e in agenda.splits
    ] == [
        ("NVDA", "Robinhood", 3),
        ("CRWD", "Nasdaq", 1),
        ("TSLA", "Nasdaq", Decimal("1.05")),
    ]
    assert [str(each.announcement.dividend) for each in agenda.dividends] == ["0.27", "0.28"]
    assert "costs a pool nothing" in str(to_sheet(agenda))
    assert scene.providers.calls["nasdaq"] == 7


def test_no_kind_of_announced_action_vanishes(scene):
    def action(symbol, kind, month=11, **details):
        return {
            "tokenSymbol": symbol,
            "type": f"CORPORATE_ACTION_TYPE_{kind}",
            "status": "CORPORATE_ACTION_STATUS_IN_PROGRESS",
            "processDate": {"year": 2026, "month": month, "day": 9},
        } | ({"details": details} if details else {})

    scene.providers.actions = [
        action("CRWD", "STOCK_DIVIDEND", stockDividend={"rate": "0.08"}),
        action("AAPL", "CASH_DIVIDEND", cashDividend={"rate": "0.27"}),
        action("AAPL", "CASH_DIVIDEND", cashDividend={"rate": "5"}),
        action("NVDA", "FORWARD_SPLIT", 10, forwardSplit={"oldRate": "1", "newRate": "3"}),
        action("NVDA", "SPIN_OFF", spinOff={"sourceRate": "4", "newRate": "1"}),
        action("TSLA", "NEVER_SEEN"),
        action("TSLA", "REVERSE_SPLIT", 0, reverseSplit={"oldRate": "0", "newRate": "1"}),
        None,
    ]
    scene.providers.splits = [("CRWD", "8%", "11/09/2026"), ("AAPL", "3 for 2", "11/20/2026")]
    sheet = to_sheet(scene.market().agenda())
    assert [[cell.text for cell in row] for row in sheet.rows] == [
        ["NVDA", "2026-10-09", "split 3:1", "3"],
        ["CRWD", "2026-11-09", "stock dividend of 8%", "4.32"],
        ["NVDA", "2026-11-09", "spin off", "-"],
        ["TSLA", "2026-11-09", "never seen", "-"],
        ["AAPL", "2026-11-20", "split", "-"],
        ["TSLA", "undated", "split", "-"],
        ["AAPL", "2026-11-09", "dividend of $0.2700 a share", ""],
        ["AAPL", "2026-11-09", "dividend of $5.00 a share", ""],
    ]
    assert "Robinhood does not say which stock 1 of its actions are for." in sheet.notes


def test_providers_are_on_by_default_only_for_their_own_chain(scene):
    real = Market(Network.load("robinhood"), providers={"yahoo": None})._sources
    assert [type(each).__name__ for each in (*real.pools, *real.shares)] == [
        *("DexScreener", "GeckoTerminal", "Uniswap", "Robinhood")
    ]
    for market in (
        Market(scene.network),
        Market(Network.load("robinhood"), providers={"all": None}),
    ):
        assert [type(e).__name__ for e in (*market._sources.pools, *market._sources.shares)] == [
            *("Uniswap", "FeedPrices")
        ]
    for urls in ({"yahooo": None}, {"all": "http://127.0.0.1"}, {"yahoo": "ftp://x"}):
        with pytest.raises(InputError):
            Market(scene.network, providers=urls)


def test_the_recorded_replies_are_read():
    if not REPLIES.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the recorded replies are absent")
    files = {
        "/assets": "rhj-assets.excerpt",
        "/prices": "rhj-prices-AAPL",
        "/corporate": "rhj-corporate-actions.excerpt",
        "/token-pairs/v1/robinhood/0xd06": "dexscreener-token-pairs-NVDA.excerpt",
        "/token-pairs": "dexscreener-tokens-batch.excerpt",
        "/ohlcv": "geckoterminal-ohlcv.excerpt",
        "/chart/AAPL": "yahoo-chart-AAPL",
        "/chart": "yahoo-chart-404",
        "/splits": "nasdaq-splits",
        "/tokens/": "blockscout-token-AAPL",
    }

    def answer(asked):
        name = next(name for part, name in files.items() if part in asked.url.path)
        return 404 if "404" in name else 200, (REPLIES / f"{name}.json").read_text()

    def asset(symbol, address):
        fields = {
            "authenticity": Authenticity.LISTED,
            "decimals": 18,
            "supply": NO,
            "multiplier": NO,
        }
        return Asset(address=address, symbol=symbol, name="", **fields)

    network = Network.load("robinhood")
    aapl, nvda = (asset(each, network.symbols[each].token) for each in ("AAPL", "NVDA"))
    crwd = asset("CRWD", "0xea72Ecca2d0f6bFA1394DBBCff85b52CD4233931")
    quoted = asset("P", "0x1Cdad396DB64BDa184d5182A97Dd9B3C62100b7D")
    with serve(answer) as url:
        read = Market(network, providers=dict.fromkeys(SERVICES, url))._sources
        assert [each.symbol for each in read.issuer.roster().values()] == ["PFE"]
        assert read.issuer.share_prices([aapl], 0) == {
            aapl.address: Figure(Decimal("327.775"), "Robinhood", 1_788_464_634)
        }
        pools = read.pools[0].pools([nvda, crwd, quoted], 0)
        assert [[str(pool.price.value) for pool in each] for each in pools.values()] == [
            ["217.33", "217.022"],
            ["990.095"],
            [],
        ]
        pool = pools[crwd.address][0]
        assert isinstance(pool, Pool)
        assert len(read.pool_histories[0].pool_candles(crwd, pool, Span.DAY).candles) == 2
        prices = read.shares[1].share_prices([aapl, crwd], 0)
        assert (prices[aapl.address].value, bool(prices[crwd.address])) == (
            Decimal("220.69"),
            False,
        )
        told = [each.announcements(today=DAY.day) for each in read.calendars]
        assert [each.symbol for each in told[0]] == ["BND", "BND", "AAPL"]
        assert [each.ratio for each in told[1]] == [Decimal("0.25"), 3, Decimal(1) / 9]
        assert (
            read.explorer.token(aapl.address).supply.value * ONE == 16_871_853_100_370_000_000_000
        )
