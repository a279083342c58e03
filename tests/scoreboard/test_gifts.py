"""Nothing that a stranger sends, and no pool of an agent's own, improves or spoils a record."""

import itertools
import random

import pytest
from eth_abi import abi
from pytest import approx  # noqa: PT013

from tests.support.chains import passed_exam
from tests.support.indexes import sync
from tests.support.paper_index import AT, PaperIndex, units
from vettorix.chain.bindings.desk import Funded
from vettorix.chain.bindings.vault import Filed
from vettorix.scoreboard.scores import Scoreboard

DAY = 24 * 60
DOLLAR = 10**8


@pytest.fixture
def new_paper(tmp_path):
    numbers = itertools.count()

    def make():
        paper = PaperIndex(tmp_path / f"{next(numbers)}.sqlite")
        paper.transaction(0).move("USDG", 1_000)
        return paper

    return make


def result(score):
    assert score.flaw is None, score.reason
    record = score.record
    figures = record.net_return, record.gross_return, record.alpha, record.max_drawdown
    return *figures, record.time_in_market, record.profit / DOLLAR, len(record.fills)


def give(paper, minute=20):
    return paper.transaction(minute, gas=50_000, sender="other")


def break_feed(paper, symbol):
    paper.price(symbol, 15, 0)
    return paper


GIFTS = {
    "a speck of stock": lambda p: give(p).move("SPY", 0.000001),
    "a stock that it holds": lambda p: give(p).move("NVDA", 50),
    "a stock with no feed": lambda p: give(p).move("GME", 50),
    "a stock with a broken feed": lambda p: give(break_feed(p, "TSLA")).move("TSLA", 1),
    "ether": lambda p: give(p).move("WETH", 1),
    "a speck of USDG": lambda p: give(p).move("USDG", 0.000001),
    "a swap's output": lambda p: give(p).move("NVDA", 1, "pool").swap("NVDA", 1, 900),
    "among swaps": lambda p: give(p).move("NVDA", 1).swap("NVDA", 1, 9).swap("NVDA", 1, 8),
    "swept": lambda p: give(p).move("NVDA", 1).transaction(21, gas=50_000).move("NVDA", -1),
    "ether, swept": lambda p: give(p).move("WETH", 1).transaction(40).move("WETH", -1),
    "while its own feed is absurd": lambda p: (
        break_feed(p, "NVDA").price("NVDA", 25, 200),
        give(p).move("USDG", 5).move("SPY", 0),
    ),
}


@pytest.mark.parametrize("gift", GIFTS)
def test_a_gift_changes_no_result(new_paper, gift):
    def play(write):
        paper = new_paper()
        paper.transaction(1, gas=200_000).trade("NVDA", 2, 401)
        write(paper)
        for symbol, price in (("NVDA", 220), ("SPY", 710), ("WETH", 3_000)):
            paper.price(symbol, 30, price)
        paper.transaction(70).trade("NVDA", -2, -439)
        return result(paper.score(180))

    assert play(GIFTS[gift]) == play(lambda _: None)


@pytest.mark.parametrize("seed", range(25))
def test_any_run_of_gifts_sales_and_sweeps_leaves_the_profit_of_its_own_trades(new_paper, seed):
    choose, paper, price = random.Random(seed), new_paper(), 200
    bought = given = profit = 0
    for minute in range(1, 120, 2):
        change = choose.randint(-2, 2)
        paper.price("NVDA", minute - 1, price := price + change)
        profit += bought * change
        match choose.choice(["give", "give cash", "buy", "sell", "sweep"]):
            case "give":
                give(paper, minute).move("NVDA", 2)
                given += 2
            case "give cash":
                give(paper, minute).move(choose.choice(["USDG", "WETH"]), choose.choice([1e-6, 3]))
            case "buy" if bought < 3:
                paper.transaction(minute).trade("NVDA", 1, price)
                bought += 1
            case "sell" if bought + given:
                sold = choose.randint(1, bought + given)
                paper.transaction(minute).trade("NVDA", -sold, -sold * price)
                bought, given = max(bought - sold, 0), given - max(sold - bought, 0)
            case "sweep" if given:
                paper.transaction(minute).move("NVDA", -1)
                given -= 1
    record = paper.score(120).record
    held = {each.symbol: each.raw for each in record.holdings}
    assert (record.profit, held.get("NVDA", 0)) == (profit * DOLLAR, units("NVDA", bought + given))


def test_a_gift_that_is_still_held_is_paid_in_at_what_it_is_worth(new_paper):
    paper = new_paper()
    give(break_feed(paper, "TSLA")).move("NVDA", 1).move("TSLA", 1)
    paper.price("NVDA", 30, 220)
    record = paper.score().record
    assert (record.nav, record.totals.paid_in, record.profit) == (1_220 * DOLLAR, 1_220 * DOLLAR, 0)
    assert [(each.symbol, each.value) for each in record.holdings] == [
        ("NVDA", 220 * DOLLAR),
        ("TSLA", None),
        ("USDG", 1_000 * DOLLAR),
    ]


@pytest.mark.parametrize("stock", ["NVDA", "GME", "TSLA"])
@pytest.mark.parametrize("on_v3", [True, False])
def test_what_a_gift_is_sold_for_is_paid_in(new_paper, stock, on_v3):
    paper = new_paper()
    give(break_feed(paper, "TSLA")).move(stock, 10)
    paper.transaction(30).move(stock, -10, "pool").move("USDG", 5_000, "pool")
    if on_v3:
        paper.swap(stock, -10, -5_000)
    record = paper.score().record
    assert (record.net_return, record.profit, record.fills) == (0, 0, [])
    assert (record.nav, record.totals.paid_in) == (6_000 * DOLLAR, 6_000 * DOLLAR)


def test_a_sale_of_everything_counts_only_the_part_that_was_bought(new_paper):
    paper = new_paper()
    paper.transaction(1).trade("NVDA", 5, 1_000)
    give(paper).move("NVDA", 15)
    paper.price("NVDA", 30, 220)
    paper.transaction(40).trade("NVDA", -20, -4_400)
    record = paper.score().record
    assert (record.net_return, record.profit) == (approx(0.1), 100 * DOLLAR)
    assert record.fills[1].cash == 1_100 * DOLLAR


def test_a_gift_is_no_cover_for_sending_bought_stock_away(new_paper):
    paper = new_paper()
    paper.transaction(1).trade("NVDA", 5, 1_000)
    give(paper).move("NVDA", 1)
    paper.transaction(30).move("NVDA", -2)
    assert paper.score().flaw == "unattributed"


def test_ether_from_another_key_is_capital_once_it_is_traded(new_paper):
    paper = new_paper()
    give(paper).move("WETH", 1)
    paper.transaction(21).trade("NVDA", 6, 0.5, "WETH")
    paper.price("WETH", 30, 2_600)
    record = paper.score().record
    assert (record.net_return, record.profit) == (approx(100 / 3_400), 100 * DOLLAR)


@pytest.mark.parametrize(
    "write",
    [
        lambda p: p.move("NVDA", 3).trade("NVDA", 1, 200),
        lambda p: p.move("NVDA", 1).trade("NVDA", 1, 200),
        lambda p: (
            p.trade("NVDA", 1, 200).move("USDG", -500).move("SPY", 0.000001).move("GME", 1, "pool")
        ),
        # A router hands on whatever was left in it, with the swap's output or as its input.
        lambda p: p.move("NVDA", 2).move("USDG", -200).swap("NVDA", 1, 200),
        lambda p: p.move("NVDA", 1).move("USDG", -200).swap("NVDA", 1, 200.000001),
    ],
)
def test_a_gift_inside_its_own_trade_is_told_from_the_trade(new_paper, write):
    paper = new_paper()
    write(paper.transaction(1))
    paper.price("NVDA", 30, 220)
    record = paper.score().record
    assert ([each.cash for each in record.fills], record.profit) == ([200 * DOLLAR], 20 * DOLLAR)


def test_a_gift_from_before_the_binding_is_still_a_gift(new_paper):
    paper = new_paper()
    paper.transaction(1).bind(b"")
    give(break_feed(paper, "TSLA")).move("TSLA", 1).move("NVDA", 2)
    paper.transaction(21).trade("NVDA", 1, 200)
    paper.transaction(22).bind(bytes.fromhex(AT["wallet"][2:]))
    paper.transaction(23).move("NVDA", -1)
    paper.price("NVDA", 30, 220)
    record = paper.score().record
    assert (record.net_return, record.profit) == (approx(0.02), 20 * DOLLAR)


@pytest.mark.parametrize(("symbol", "amount"), [("NVDA", 0.001), ("WETH", 0.001), ("USDG", 2)])
def test_small_change_does_not_restart_an_emptied_wallets_record(new_paper, symbol, amount):
    def play(gift):
        paper = new_paper()
        paper.transaction(10).move("USDG", -1_000)
        give(paper).move(symbol, gift)
        for each, price in (("NVDA", 100), ("WETH", 1_200), ("SPY", 770)):
            paper.price(each, 30, price)
        return result(paper.score(DAY))

    assert play(amount) == play(0)


@pytest.mark.parametrize("when", ["before the binding", "as cash", "as stock"])
def test_the_gas_of_sweeping_a_cent_does_not_ruin_a_record_before_it_begins(tmp_path, when):
    paper = PaperIndex(tmp_path / "index.sqlite")
    if when == "before the binding":
        paper.transaction(1).bind(b"")
    if when == "as stock":
        give(paper).move("NVDA", 0.0001)
        paper.transaction(21, gas=500_000).trade("NVDA", -0.0001, -0.02)
    else:
        give(paper).move("USDG", 0.02)
    paper.transaction(22).bind(bytes.fromhex(AT["wallet"][2:]))
    paper.transaction(23, gas=500_000).move("USDG", -0.02)
    paper.transaction(24).move("USDG", 1_000).trade("NVDA", 5, 1_000)
    paper.price("NVDA", 30, 220)
    assert paper.score().record.net_return == approx(0.1)


def test_ether_that_comes_with_a_deposit_is_still_a_gift(new_paper):
    paper = new_paper()
    give(paper).move("USDG", 5).move("WETH", 1)
    paper.price("WETH", 30, 1_200)
    assert paper.score().record.profit == 0


def test_a_vault_may_sell_a_gift_that_is_off_the_roster(new_paper):
    paper = new_paper()
    topics = ["0x" + Funded.topics()[0].hex(), 7, AT["wallet"], AT["other"]]
    paper.transaction(0).event("desk", topics, abi.encode(["uint256"] * 2, [1, 2**40]))
    topics = ["0x" + Filed.topics()[0].hex(), 1, AT["other"], AT["USDG"]]
    data = abi.encode(["uint256"] * 6 + ["string"], [1] * 6 + [""])
    paper.transaction(1).move("USDG", 500, "pool").event("wallet", topics, data)
    (account,) = (each for each in paper.board(60).scores if each.subject.key == "account-7")
    assert (account.record.profit, account.record.nav) == (0, 1_500 * DOLLAR)


def test_an_account_that_sells_a_gift_on_a_real_pool_has_made_nothing(stage, tmp_path):
    stage.at(30)
    vault = stage.desk.using(stage.firm).fund(passed_exam(stage)).using(stage.agent)
    stage.stock("NVDA").mint(vault.address, 10**16).send(stage.stranger)
    stage.at(40)
    vault.execute(vault.quote(sell="NVDA"))
    stage.stock("NVDA").mint(vault.address, 1).send(stage.stranger)

    sync(stage.network, tmp_path / "index.sqlite")
    record = Scoreboard.read(tmp_path / "index.sqlite").scores[0].record
    assert (record.net_return, record.profit, record.fills) == (0, 0, [])
    assert record.nav == record.totals.paid_in > 3 * DOLLAR


@pytest.mark.parametrize(("bought_for", "sold_for"), [(1, 200), (200, 900), (199.5, 200.5)])
def test_gains_over_the_feed_are_paid_in_however_small_and_often(new_paper, bought_for, sold_for):
    paper = new_paper()
    for minute in range(1, 41):
        paper.transaction(minute).trade("NVDA", 1, bought_for)
        paper.transaction(minute).trade("NVDA", -1, -sold_for)
    record = paper.score().record
    assert (record.net_return, record.gross_return, record.profit, record.slippage) == (0, 0, 0, 0)
    assert record.totals.over_feed == 40 * (sold_for - bought_for) * DOLLAR


@pytest.mark.parametrize("price", [199.4, 200.6])
def test_a_lagging_feed_costs_a_round_trip_only_what_it_lost(new_paper, price):
    paper = new_paper()
    paper.transaction(1).trade("NVDA", 1, price + 0.1)
    paper.transaction(2).trade("NVDA", -1, -(price - 0.1))
    record = paper.score().record
    assert (record.profit, record.totals.over_feed) == (-0.2 * DOLLAR, 0)
    assert record.net_return == approx(-0.2 / 1_000, rel=1e-2)


@pytest.mark.parametrize("prices", [(300, 100), (100, 300)])
def test_a_large_gain_over_the_feed_hides_no_large_loss(new_paper, prices):
    paper = new_paper()
    for price in prices:
        paper.transaction(1).trade("NVDA", 1, price)
    assert paper.score().record.profit == -98 * DOLLAR


def test_what_was_lost_on_much_capital_cannot_be_won_back_on_little(new_paper):
    paper = new_paper()
    paper.transaction(1).trade("NVDA", 4, 808)
    paper.transaction(2).trade("NVDA", -4, -800).move("USDG", -982)
    for _ in range(50):
        paper.transaction(3).trade("NVDA", 0.04, 7.92).trade("NVDA", -0.04, -8.08)
    assert paper.score().record.net_return == approx(0, abs=1e-3)
