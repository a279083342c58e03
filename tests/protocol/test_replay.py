from datetime import date

import pytest
from hypothesis import given

from tests.support.markets import SESSION, busy_sessions, dollars, make_rules, market, phase_of
from vettorix import Draw, Engine, Rounds, Terms
from vettorix.errors import InputError
from vettorix.protocol import Condition, EntryOutcome, NoData, Outcome, Reason
from vettorix.protocol.units import UNIT


def replay(rounds, **changes):
    return Engine(make_rules(**changes)).replay(rounds, SESSION)


def by_the_letter(rules, tapes):
    """Section 4 of the protocol, word for word, with none of the engine's short cuts."""
    merged = sorted(
        (each.updated_at, tape.symbol, each.id, each.answer, each is tape.rounds[-1])
        for tape in tapes
        if not tape.no_data
        for each in tape.rounds
    )
    cash = high = low = UNIT
    drawdown, trades, curve, opens, latest, held, entered = 0, [], [], {}, {}, {}, set()

    def equity():
        return cash + sum(cost * latest[name] // entry for name, (cost, entry) in held.items())

    for _, symbol, round_id, price, is_last in merged:
        latest[symbol] = price
        opens.setdefault(symbol, price)
        if symbol in held:
            cost, entry = held[symbol]
            reasons = {
                "take_profit": price * 10_000 >= entry * (10_000 + rules.take_profit_bps),
                "stop": price * 10_000 <= entry * (10_000 - rules.stop_bps),
                "session_end": is_last,
            }
            if any(reasons.values()):
                cash += cost * price // entry
                del held[symbol]
                trades.append((symbol, round_id, next(filter(reasons.get, reasons))))
        dropped = price * 10_000 <= opens[symbol] * (10_000 - rules.entry_bps)
        rose = price * 10_000 >= opens[symbol] * (10_000 + rules.entry_bps)
        wanted = (
            symbol not in entered and not is_last and (dropped if rules.when == "drop" else rose)
        )
        if wanted and (cost := min(cash, equity() * rules.size_pct // 100)):
            cash -= cost
            held[symbol] = cost, price
            entered.add(symbol)
        curve.append(equity())
        high, low = max(high, curve[-1]), min(low, curve[-1])
        drawdown = max(drawdown, -((curve[-1] - high) * 10_000 // high))
    return Outcome(cash, high, low, drawdown, len(trades)), trades, curve


@given(busy_sessions())
def test_the_engine_follows_the_protocol_to_the_letter(case):
    rules, rounds = case
    (session,) = Engine(rules).replay(rounds, SESSION).sessions
    trades = [(each.symbol, each.exit_round.id, each.reason) for each in session.trades]
    curve = [mark.equity for mark in session.marks]
    assert (session.outcome, trades, curve) == by_the_letter(rules, session.tapes)


def test_a_trade_tells_its_rounds_threshold_fill_and_reason():
    (trade,) = replay(market(NVDA=[100, 98, 98.5, 96, 99]), size_pct=50).trades
    assert (trade.entry_round.number, trade.exit_round.number, trade.reason) == (2, 4, Reason.STOP)
    assert (trade.entry_threshold, trade.entry_price) == (dollars(99), dollars(98))
    assert (trade.exit_threshold, trade.exit_price) == (dollars(97.02), dollars(96))
    assert (trade.cost, trade.proceeds, trade.return_bps) == (50_000_000, 48_979_591, -205)


def test_each_condition_has_its_margin():
    result = replay(market(NVDA=[100, 98, 97.5, 100]))
    assert [(c.condition, c.value, c.limit, c.margin, c.passed) for c in result.checks] == [
        (Condition.RETURN, 204, 100, 104, True),
        (Condition.DRAWDOWN, 52, 300, 248, True),
        (Condition.TRADES, 1, 2, -1, False),
        (Condition.WORST_SESSION, 204, -200, 404, True),
    ]
    assert not result.passed


@pytest.mark.parametrize(
    ("prices", "entry", "no_data", "why"),
    [
        (
            [100],
            EntryOutcome.NO_DATA,
            NoData.TOO_FEW_ROUNDS,
            "no data: one round, and a tape needs two",
        ),
        ([100, -1], EntryOutcome.NO_DATA, NoData.BAD_ANSWER, "round 2 answers -100000000"),
        ([100, 9.99], EntryOutcome.NO_DATA, NoData.SCALE_FAULT, "from 9.9900 to 100.0000"),
        ([100, 99.0001, 101], EntryOutcome.NOT_REACHED, None, "99.0000: its widest drop was 0.99%"),
        ([100, 100, 90], EntryOutcome.LAST_ROUND, None, "only on its last round"),
        ([100, 100, 90, 90], EntryOutcome.NO_CASH, None, "all the cash was in other symbols"),
    ],
)
def test_a_symbol_that_did_not_trade_says_why(prices, entry, no_data, why):
    rounds = market(AAPL=[100, 99, 99, 99, 99], NVDA=prices)
    aapl, nvda = replay(rounds, universe=["AAPL", "NVDA"]).sessions[0].symbols
    assert (aapl.entry, aapl.rounds) == (EntryOutcome.TRADED, 5)
    assert (nvda.entry, nvda.no_data, nvda.rounds) == (entry, no_data, len(prices))
    assert why in nvda.why


def test_launch_rounds_at_the_wrong_scale_are_no_data():
    """SPY's rounds 7 and 8 as published: a drop rule would see a fall of 99.999999%, and buy."""
    answers = [7_349_800_000_000_000_000, 73_683_695_000, 74_700_000_000]
    rounds = Rounds({"SPY": phase_of(enumerate(answers, SESSION.open))}, read_at=SESSION.close)
    result = replay(rounds, universe=["SPY"])
    assert (result.trades, result.sessions[0].symbols[0].no_data) == ((), NoData.SCALE_FAULT)


def test_equity_carries_over_from_session_to_session(simulated):
    result = Engine(make_rules(entry_pct=0.5)).replay(simulated, Draw(bytes(32), "2026-10-27"))
    assert len(result.trades) >= 2
    assert len(result.marks) == sum(each.symbols[0].rounds for each in result.sessions)
    assert (result.marks[-1].equity - UNIT) * 10_000 // UNIT == result.score_bps


def test_days_are_replayed_in_date_order_and_once(simulated):
    engine = Engine(make_rules())
    result = engine.replay(simulated, ["2026-10-22", date(2026, 10, 20)])
    assert (result.days, result.result_hash) == ((date(2026, 10, 20), date(2026, 10, 22)), None)
    with pytest.raises(InputError, match="2026-10-20 is given twice"):
        engine.replay(simulated, ["2026-10-20", SESSION])
    with pytest.raises(InputError, match="at least one session"):
        engine.replay(simulated, [])


def test_a_draw_is_judged_by_its_own_terms(simulated):
    easy = Terms(min_return_bps=-10_000, min_trades=0, worst_session_bps=-10_000)
    draw, rules = Draw(bytes(32), "2026-10-27", easy), make_rules(entry_pct=10)
    assert Engine(rules).replay(simulated, draw).passed
    assert Engine(rules, terms=easy).replay(simulated, draw.days).passed
    assert not Engine(rules).replay(simulated, draw.days).passed
    with pytest.raises(InputError, match="other terms"):
        Engine(rules, terms=Terms()).replay(simulated, draw)
