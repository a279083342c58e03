"""The pure Python guard beside a funded account's compiled one, on real Uniswap pools."""

from collections import Counter

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.chains import passed_exam
from vettorix import Refusal
from vettorix.chain.bindings import errors
from vettorix.protocol import guard, twap
from vettorix.protocol.units import PRICE_SCALE

FEES = {"NVDA": 500, "TSLA": 3_000}
HOUR = 3_600


@attrs.frozen
class Case:
    """A trade of about 0.5 USDG by an account that holds some of both stocks, at $200 a pool."""

    symbol: str = "NVDA"
    buy: bool = True
    answer: int | tuple[str, int] = 200 * 10**8
    """A number; or `("edge", n)`, which is n from the last answer that lets the trade through."""
    age: int = 0
    paused: str | None = None
    other_price: int = 200
    room: int = 10**5
    """How far above the floor the account would be after a buy, or is before a sale."""


stocks, near = st.sampled_from(sorted(FEES)), st.integers(-1, 1)
cases = st.builds(
    Case,
    symbol=stocks,
    buy=st.sampled_from([True, True, False]),
    answer=st.one_of(
        st.just(200 * 10**8),
        st.tuples(st.just("edge"), near),
        st.integers(190 * 10**8, 210 * 10**8),
        st.sampled_from([0, -1, 1, 200 * 10**16]),
    ),
    age=st.sampled_from([0, 0, 0, 25 * HOUR, 25 * HOUR + 1]),
    paused=st.sampled_from([None] * 4 + sorted(FEES)),
    other_price=st.sampled_from([200, 150, 0, -1]),
    room=st.sampled_from([-1, 0, 1, -(10**5), 10**5]),
)


def edge(case, amount, out):
    """The answer at which the trade brings just enough, found without the code under test."""
    kept = (twap.FEE_UNIT - FEES[case.symbol]) * 9_900
    if case.buy:
        return -(-amount * kept * PRICE_SCALE // (twap.FEE_UNIT * 10_000 * out))
    return out * twap.FEE_UNIT * 10_000 * PRICE_SCALE // (amount * kept)


def both_answers(real, exam_id, vault, case):
    """Python's refusal and whether it would stop the account, and then the contracts'."""
    side = {"buy" if case.buy else "sell": case.symbol}
    quote = vault.quote(**side, units=500_000 if case.buy else 25 * 10**13)
    swap, out = attrs.evolve(quote.swap, min_out=quote.floor), quote.amount_out
    assert not quote.refusal

    answer = case.answer
    answer = answer if isinstance(answer, int) else edge(case, swap.amount_in, out) + answer[1]
    real.publish_answer(case.symbol, answer, case.age)
    real.publish(next(each for each in FEES if each != case.symbol), case.other_price)
    if case.paused:
        real.stocks[case.paused].set_oracle_paused(True).send(real.firm)

    state = vault.state().guard
    equity = state.equity_after_buy(swap.token_out, 500_000, out) if case.buy else state.equity
    # Cash is the one part of the equity that can be set to the unit.
    real.set_cash(vault, max(state.cash + state.floor + case.room - equity, 500_000))

    state = vault.state()
    expected = state.refusal(swap, floor=quote.floor, amount_out=out), state.guard.can_be_stopped
    assert real.desk.valuation(exam_id).can_be_stopped == state.guard.can_be_stopped
    try:
        stopped = real.desk.contract.quash(exam_id).call(sender=real.stranger) is None
    except (errors.NotUnderFloor, errors.Unpriced):
        stopped = False
    return expected, (getattr(vault.execute(swap), "refusal", None), stopped)


@pytest.fixture
def answers(real):
    exam_id = passed_exam(real)
    vault = real.desk.using(real.firm).fund(exam_id).using(real.agent)
    for symbol in FEES:
        assert vault.execute(vault.quote(buy=symbol, usdg="0.40"))

    def answers(case):
        start = real.rpc("evm_snapshot")
        try:
            return both_answers(real, exam_id, vault, case)
        finally:
            real.rpc("evm_revert", start)

    return answers


@pytest.mark.parametrize("share", [4, pytest.param(1, marks=pytest.mark.campaign)])
def test_any_trade_gets_the_same_code_and_any_account_the_same_stop(answers, share):
    seen = Counter()

    @settings(max_examples=settings().max_examples // share)
    @given(cases)
    def check(case):
        expected, found = answers(case)
        assert found == expected
        seen[found[0]] += 1

    check()
    assert len(seen) > 1


def test_each_edge_is_reached_on_both_sides(answers):
    off, over = Refusal.OFF_FEED, Refusal.OVER_LOSS_LIMIT
    for case, outcome in [
        (Case(answer=("edge", 0), age=guard.MAX_ANSWER_AGE, room=0), (None, False)),
        (Case(answer=("edge", -1), room=-1), (off, False)),
        (Case(age=25 * HOUR + 1), (off, False)),
        (Case(answer=0), (off, False)),
        (Case(paused="NVDA", room=-(10**5)), (off, False)),
        (Case(room=-1), (over, False)),
        (Case("TSLA", other_price=0, room=-(10**5)), (over, False)),
        (Case(buy=False, answer=("edge", 0), age=25 * HOUR + 1, room=-1), (None, True)),
        (Case(buy=False, answer=("edge", 1), room=0), (off, False)),
        (Case(buy=False, answer=-1, paused="NVDA", room=-1), (None, False)),
    ]:
        assert answers(case) == (outcome, outcome), case
