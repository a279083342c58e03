import pytest

from tests.support.chains import passed_exam
from tests.support.markets import SESSION, dollars, make_rules
from vettorix import Desk, Engine, Refusal, Side, Terms
from vettorix.roles import send_order
from vettorix.roles.runner.venue import VaultVenue

DAY = SESSION.on("2026-10-27")


def wanting_tsla(real, cash=2_000_000):
    vault = real.desk.using(real.firm).fund(passed_exam(real)).using(real.agent)
    live = Engine(make_rules(universe=["TSLA"], take_profit_pct=0.5)).live(DAY, cash=cash)
    live.on_round("TSLA", dollars(203), DAY.open)
    return vault, live, *live.on_round("TSLA", dollars(200), real.START)


def test_a_take_profit_that_the_exam_scores_as_a_gain_loses_after_two_pool_fees(real):
    vault, live, buy = wanting_tsla(real)
    fill = send_order(vault, buy)
    assert (fill.fee, fill.price // 10**6) == (6_000, 20_000)
    live.filled(buy, fill)

    real.move_price("TSLA", 201.01)
    (sale,) = live.on_round("TSLA", dollars(201.01), real.START + 1)
    live.filled(sale, send_order(vault, sale))
    assert live.trades[0].return_bps == -10
    assert abs(live.cash - vault.balances()["USDG"]) <= 1
    assert [each.reason for each in vault.history()] == ["entry", "take_profit"]


def test_a_buy_spends_no_more_than_the_vault_holds(real):
    vault, _, buy = wanting_tsla(real, cash=2_000_001)
    assert send_order(vault, buy).size == 2_000_000


def test_a_buy_that_a_cap_cuts_is_logged(real, caplog):
    vault, _, buy = wanting_tsla(real, cash=9_000_000)
    real.usdg.mint(vault, 7_000_000).send(real.firm)
    assert send_order(vault, buy).size == 4_000_000
    assert "the cap on one trade cut it from 9.00 USDG to 4.00 USDG" in caplog.text


@pytest.mark.parametrize(
    ("feed", "cash", "why"),
    [
        (197, 2_000_000, "(OFF_FEED): the pool is too far from the feed"),
        (200, 1_900_000, "(OVER_LOSS_LIMIT): it would leave the account under its floor"),
    ],
)
def test_a_buy_that_the_guard_would_refuse_is_held_back_with_the_reason(real, feed, cash, why):
    vault, _, buy = wanting_tsla(real)
    real.publish("TSLA", feed)
    real.set_cash(vault, cash)
    held = []
    assert (send_order(vault, buy, on_held=held.append), vault.history()) == (None, ())
    assert why in held[0]


def test_a_sale_too_large_for_the_feed_band_goes_in_pieces(real):
    terms, held = Terms(stake=10_000 * 10**6), 50 * 10**18
    desk = Desk.deploy(
        real.node, real.firm, grader=real.grader, factory=real.desk.factory(), terms=terms
    )
    listing = real.desk.listings()[0]
    desk.set_allow("NVDA", feed=listing.feed, token=listing.token, fee=500, trust_pool=True)
    real.usdg.mint(desk, terms.stake).send(real.firm)
    vault = desk.fund(passed_exam(real, desk=desk)).using(real.agent)
    real.stocks["NVDA"].mint(vault, held).send(real.stranger)
    # The whole sale moves the pool by 0.7%, which only the band finds too much.
    real.publish("NVDA", 201)
    assert vault.quote(sell="NVDA").refusal is Refusal.OFF_FEED
    venue = VaultVenue(vault)
    assert venue.trade("NVDA", Side.SELL, held, "stop", venue.holdings(())).stock == held // 2


def test_what_the_vault_would_refuse_is_not_sent(real):
    vault, _, buy = wanting_tsla(real)
    real.move_price("TSLA", 205)
    held = []
    assert (send_order(vault, buy, on_held=held.append), vault.history()) == (None, ())
    assert [why.partition(" (")[0] for why in held] == ["the vault would refuse it"]


def test_a_pool_with_too_little_history_is_skipped_though_the_vault_would_trade(real):
    vault, _, buy = wanting_tsla(real)
    for second in range(50):
        real.advance(1)
        real.move_price("TSLA", 200 + second % 2 / 10 + 0.1)
    quote = vault.quote(buy="TSLA", usdg="2")
    assert (quote.refusal, quote.window) == (None, 49)
    held = []
    assert (send_order(vault, buy, on_held=held.append), vault.history()) == (None, ())
    assert held == ["the pool's mean covers under 300 seconds"]


def test_a_gift_that_lifts_a_position_over_the_trade_cap_is_sold_in_pieces(real):
    vault, live, buy = wanting_tsla(real)
    live.filled(buy, send_order(vault, buy))
    real.stocks["TSLA"].mint(vault, 4 * 10**16).send(real.stranger)
    while orders := live.on_clock(DAY.close):
        live.filled(*orders, send_order(vault, *orders))
    assert (vault.balances()["TSLA"], len(live.trades)) == (0, 3)
