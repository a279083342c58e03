from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tests.support.markets import SESSION, make_rules
from vettorix import Engine, Round, Rounds
from vettorix.errors import IncompleteRoundsError
from vettorix.protocol.calendar import NEW_YORK, is_trading_day

MARKET = Rounds.simulated(7, symbols=["SPY", "TSLA", "OTHER"], until="2026-12-31")


def trading_day_of(timestamp):
    """The feeds' day runs from 20:00 to 20:00 New York time."""
    return (datetime.fromtimestamp(timestamp, NEW_YORK) + timedelta(hours=4)).date()


def follows_a_closure(before, after):
    first, last = trading_day_of(before.updated_at), trading_day_of(after.updated_at)
    return not all(is_trading_day(first + timedelta(n)) for n in range((last - first).days))


@pytest.mark.parametrize("symbol", MARKET.symbols)
def test_a_round_is_a_half_percent_move_a_heartbeat_or_a_reopening(symbol):
    kinds = set()
    for before, after in pairwise(MARKET.history(symbol)):
        assert after.id == before.id + 1
        assert is_trading_day(trading_day_of(after.updated_at))
        if follows_a_closure(before, after):
            kinds.add("reopening")
            clock = datetime.fromtimestamp(after.updated_at, NEW_YORK)
            assert clock.hour == 20
            assert 18 <= clock.minute * 60 + clock.second <= 69
        elif abs(after.answer - before.answer) * 200 >= before.answer:
            kinds.add("move")
            assert 0 < after.updated_at - before.updated_at <= 86_400
        else:
            kinds.add("heartbeat")
            assert after.updated_at - before.updated_at == 86_400
    assert kinds >= (
        {"reopening", "move", "heartbeat"} if symbol == "SPY" else {"reopening", "move"}
    )


def test_a_seed_fixes_a_symbols_rounds_whatever_else_is_asked_for():
    shorter = Rounds.simulated(7, symbols=["TSLA"], until="2026-03-02").history("TSLA")
    assert shorter == MARKET.history("TSLA")[: len(shorter)]
    assert shorter != Rounds.simulated(8, symbols=["TSLA"], until="2026-03-02").history("TSLA")
    assert MARKET.history("TSLA")[-1] == Round(18446744073709556550, 85108816289, 1798763855)


def test_sessions_are_about_as_busy_as_the_real_ones(recorded):
    simulated = Rounds.simulated(until="2026-11-11")
    for symbol in set(simulated.symbols) & set(recorded.symbols):
        real, made_up = (
            sum(len(source.tape(symbol, session).rounds) for session in recorded.sessions())
            for source in (recorded, simulated)
        )
        assert 0.7 < made_up / real < 1.4


def test_results_are_labelled_and_days_outside_it_are_errors():
    engine = Engine(make_rules(universe=["TSLA"]))
    assert engine.replay(MARKET, SESSION).to_dict()["simulated"]
    for day, gap in (("2025-12-31", "it begins on 2026-01-02"), ("2027-01-04", "before the close")):
        with pytest.raises(IncompleteRoundsError, match=gap):
            engine.replay(MARKET, day)
