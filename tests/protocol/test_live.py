import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.markets import SESSION, busy_sessions, dollars, make_rules
from tests.support.paths import ROOT
from vettorix import Engine, Fill, LiveEngine, Side
from vettorix.errors import InputError
from vettorix.protocol import Reason
from vettorix.protocol.tape import merge
from vettorix.protocol.units import UNIT

FLATTEN = SESSION.close - 900


def start(**changes):
    return Engine(make_rules(**changes)).live(SESSION, flatten_at=FLATTEN)


def tick(live, price, minute, symbol="NVDA", **extra):
    return live.on_round(symbol, dollars(price), SESSION.open + 60 * minute, **extra)


def wanting_to_buy(**changes):
    live = start(**changes)
    tick(live, 101.5, 0)
    (order,) = tick(live, 100, 1)
    return live, order


def holding(**changes):
    live, order = wanting_to_buy(**changes)
    live.filled(order, order.price)
    return live


@given(busy_sessions(), st.booleans())
def test_told_the_last_rounds_and_filled_at_their_prices_it_makes_the_replays_trades(case, restart):
    rules, rounds = case
    (replayed,) = Engine(rules).replay(rounds, SESSION).sessions
    live, curve = Engine(rules).live(SESSION), []
    for at, symbol, round_id, price, last, _ in merge(replayed.tapes):
        orders = live.on_round(symbol, price, at, round_id=round_id, last=last) + live.on_clock(at)
        live = LiveEngine.restore(live.save()) if restart else live
        for order in orders:
            live.filled(order, Fill(order.price))
        curve.append(live.equity)

    assert live.on_clock(SESSION.close) == []
    assert (live.trades, live.cash, live.done) == (replayed.trades, replayed.outcome.end, True)
    assert curve == [mark.equity for mark in replayed.marks]


@given(busy_sessions(), st.randoms(use_true_random=False))
def test_whatever_the_broker_does_cash_adds_up_and_it_ends_flat(case, random):
    rules, rounds = case
    live = Engine(rules).live(SESSION)
    for at, symbol, round_id, price, *_ in merge(rounds.tape(s, SESSION) for s in rules.universe):
        live.on_round(symbol, price, at, round_id=round_id)
        for order in live.pending:
            size = random.randint(1, order.size)
            if (choice := random.randint(0, 2)) == 0:
                live.rejected(order)
            elif choice == 1:
                price = order.price + random.randint(-9, 9)
                live.filled(order, Fill(price, fee=size // 300, size=size))
        assert sum(order.size for order in live.pending if order.side is Side.BUY) <= live.cash
        assert LiveEngine.restore(live.save()).save() == live.save()

    for _ in range(2):
        live.on_clock(SESSION.close)
        for order in live.pending:
            live.filled(order, order.price)
    assert live.done
    assert live.equity == live.cash == UNIT + sum(t.proceeds - t.cost for t in live.trades)


def test_it_flattens_on_the_clock_with_no_new_price():
    live = holding()
    assert live.on_clock(FLATTEN - 1) == []
    (order,) = live.on_clock(datetime.fromtimestamp(FLATTEN, UTC))
    assert (order.side, order.reason, order.price) == (Side.SELL, Reason.SESSION_END, dollars(100))
    assert (live.on_clock(FLATTEN + 1), live.done) == ([], False)
    live.filled(order, dollars(100.5))
    assert (live.cash, live.positions, live.done) == (100_500_000, {}, True)


def test_nothing_is_bought_once_it_is_time_to_flatten():
    live = start()
    tick(live, 100, 0)
    assert live.on_round("NVDA", dollars(95), FLATTEN) == []


def test_a_buy_that_fills_late_is_sold_at_the_next_tick():
    live, order = wanting_to_buy()
    assert live.on_clock(FLATTEN) == []
    live.filled(order, order.price)
    assert [each.reason for each in live.on_clock(FLATTEN)] == [Reason.SESSION_END]


def test_a_stop_passed_while_the_buy_was_open_is_not_missed():
    live, order = wanting_to_buy()
    assert tick(live, 98, 2) == []
    live.filled(order, order.price)
    assert [each.reason for each in live.on_clock(SESSION.open + 130)] == [Reason.STOP]


def test_a_rejected_buy_waits_for_another_round():
    live, order = wanting_to_buy()
    live.rejected(order)
    assert live.on_clock(SESSION.open + 70) + tick(live, 100, 1) + tick(live, 101, 2) == []
    assert [(each.id, each.size) for each in tick(live, 99, 3)] == [(2, UNIT)]


def test_a_rejected_sale_is_retried_even_if_the_price_recovers():
    live = holding()
    live.rejected(*tick(live, 99, 2))
    live.rejected(*live.on_clock(SESSION.open + 140))
    (order,) = tick(live, 100, 3)
    assert (order.reason, order.threshold, order.price) == (Reason.STOP, dollars(99), dollars(100))


def test_an_open_buy_keeps_its_cash():
    live, first = wanting_to_buy(universe=["NVDA", "TSLA"], size_pct=60)
    tick(live, 200, 1, "TSLA")
    (second,) = tick(live, 190, 2, " tsla")
    assert (first.size, second.size) == (60_000_000, 40_000_000)


def test_exits_hang_on_the_fill_and_fees_come_out_of_the_result():
    live, order = wanting_to_buy()
    live.filled(order, Fill(dollars(100.5), fee=300_000))
    assert tick(live, 101.5, 2) == []
    (order,) = tick(live, 101.505, 3)
    live.filled(order, Fill(order.price, fee=300_000))
    (trade,) = live.trades
    assert (trade.cost, trade.proceeds, live.cash) == (UNIT, 100_397_000, 100_397_000)


def test_a_position_can_be_sold_in_pieces():
    live = holding()
    live.filled(*tick(live, 102, 2), Fill(dollars(102), size=UNIT // 4))
    (rest,) = live.on_clock(SESSION.open + 130)
    assert (rest.size, live.equity) == (75_000_000, 102_000_000)
    live.filled(rest, dollars(101))
    assert [trade.proceeds for trade in live.trades] == [25_500_000, 75_750_000]


def test_whatever_a_poll_returns_is_safe_to_pass():
    live = start()
    assert (
        live.on_round("NVDA", dollars(200), SESSION.open - 1) + tick(live, 100, 5, round_id=7) == []
    )
    stale = tick(live, 90, 4) + tick(live, 90, 5, round_id=6) + tick(live, 90, 6, "AAPL")
    assert stale == []
    assert [order.threshold for order in tick(live, 99, 5, round_id=8)] == [dollars(99)]


@pytest.mark.parametrize("price", [0, -1, 9.99, 2_000])
def test_a_faulty_answer_ends_a_symbols_session_and_is_never_a_price(price):
    live = holding()
    (order,) = tick(live, price, 2)
    assert (order.reason, order.price, live.equity) == (Reason.BAD_FEED, dollars(100), UNIT)

    fresh = start()
    assert tick(fresh, 101, 0) + tick(fresh, price, 1) + tick(fresh, 99, 2) == []


def test_catching_up_on_old_rounds_sets_the_open_but_buys_nothing():
    live = start()
    live.on_clock(SESSION.open + 3_600)
    assert tick(live, 100, 0) + tick(live, 98, 54) == []
    assert [order.threshold for order in tick(live, 98.5, 55)] == [dollars(99)]


def test_another_symbols_round_does_not_move_the_clock():
    live = holding()
    assert live.on_round("BTC", 1, SESSION.close + 1) + live.on_clock(SESSION.open + 99.5) == []


def test_rounds_in_one_second_with_no_ids_are_each_taken_once():
    live = start()
    tick(live, 100, 0)
    for price in (99, 98):
        live.rejected(*tick(live, price, 1))
    assert tick(live, 99, 1) + tick(live, 98, 1) == []


def test_a_round_of_another_phase_does_not_hide_later_ones():
    live = holding()
    assert tick(live, 100, 2, round_id=2 << 64 | 1) == []
    assert [order.reason for order in tick(live, 90, 3, round_id=1 << 64 | 9)] == [Reason.STOP]


def test_it_says_where_each_symbol_stands():
    live, stages = start(universe=["NVDA", "TSLA", "AAPL"]), []

    def after(orders):
        stages.append(live.symbols[0].stage)
        return orders

    after(tick(live, 0, 0, "TSLA") + tick(live, 1, 0, "AAPL"))
    after(tick(live, 101.5, 0))
    after(live.filled(*after(tick(live, 100, 1)), dollars(100)))
    nvda = live.symbols[0]
    assert (nvda.threshold, nvda.take_profit, nvda.stop) == tuple(map(dollars, (100.485, 101, 99)))
    after(live.filled(*after(live.on_clock(FLATTEN)), dollars(100)))
    assert stages == ["no_rounds", "waiting", "buying", "holding", "selling", "traded"]
    assert "NVDA traded, TSLA bad_feed, AAPL too_late; equity 100000000" in repr(live)


def test_misuse_is_refused_and_changes_nothing():
    live, order = wanting_to_buy()
    before = live.save()
    refused = {
        "181.25 is 18_125_000_000": lambda: live.on_round("NVDA", 99.5, SESSION.open + 99),
        "milliseconds": lambda: live.on_clock(SESSION.open * 1_000),
        "size is 100000001": lambda: live.filled(order, Fill(order.price, size=UNIT + 1)),
        "price is 100; .* eight decimals": lambda: live.filled(order, 100),
        "has no time zone": lambda: live.on_clock("2026-10-20"),
        "fee is -1": lambda: live.filled(order, Fill(order.price, fee=-1)),
        "outside the session": lambda: Engine(live.rules).live(SESSION, flatten_at=0),
    }
    for message, misuse in refused.items():
        with pytest.raises(InputError, match=message):
            misuse()
    assert live.save() == before

    live.filled(order, order.price)
    with pytest.raises(InputError, match=r"Order 1 \(buy NVDA\) is not open"):
        live.filled(order, order.price)


def test_a_state_saved_in_format_1_still_opens():
    live = LiveEngine.restore((ROOT / "tests" / "fixtures" / "live-v1.json").read_bytes())
    (order,) = live.pending
    assert (order.id, order.symbol, order.reason) == (4, "TSLA", Reason.STOP)
    live.filled(order, order.price)
    assert [(t.symbol, t.return_bps) for t in live.trades] == [("NVDA", 200), ("TSLA", -500)]
    assert live.cash == 98_500_000


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-9], "not valid JSON"),
        (lambda text: "[]", "not a saved engine"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "newer Vettorix"),
        (lambda text: text.replace('"cash": 0', '"cash": 9'), "checksum does not match"),
    ],
)
def test_a_damaged_state_is_refused(damage, message):
    with pytest.raises(InputError, match=message):
        LiveEngine.restore(damage(holding().save()))
