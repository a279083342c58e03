"""The pure Python writ beside the compiled vault, on real Uniswap pools."""

from collections import Counter

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vettorix import Refusal, Vault, Writ
from vettorix.chain.bindings import types
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.protocol import Swap, twap

FEES = {"NVDA": 500, "TSLA": 3_000}
ALWAYS = Writ(2**255, 2**255, 0, 24, 0, 1_000)


@attrs.frozen
class Case:
    """A trade of about 2 USDG, after one of 1 USDG. Limits are set near what they are held to."""

    pair: tuple[str, str] = ("USDG", "NVDA")
    price: float = 200
    wait: int = 0
    quashed: bool = False
    expires_in: int | None = None
    hours: tuple[int, int] = (0, 24)
    removed: str | None = None
    trade_room: int = 10**6
    day_room: int = 10**6
    slippage: int = 100
    other_fee: bool = False
    min_out: tuple[str, int] = ("floor", 0)


def rarely(usual, unusual):
    return st.integers(0, 5).flatmap(lambda roll: st.just(usual) if roll < 5 else unusual)


near, stocks = st.integers(-1, 1), st.sampled_from(sorted(FEES))
tokens = st.sampled_from(["USDG", "NVDA", "TSLA", "OTHER"])
cases = st.builds(
    Case,
    pair=st.one_of(
        st.tuples(st.just("USDG"), stocks),
        st.tuples(stocks, st.just("USDG")),
        st.tuples(tokens, tokens),
    ),
    price=st.sampled_from([200, 199.5, 201, 197, 203]),
    wait=st.sampled_from([0, 1, 150, 300, 9 * 3_600 - 1, 9 * 3_600]),
    quashed=rarely(False, st.just(True)),
    expires_in=rarely(None, near),
    hours=rarely(
        (0, 24), st.tuples(st.integers(0, 23), st.integers(0, 24)).filter(lambda h: h[0] != h[1])
    ),
    removed=rarely(None, stocks),
    trade_room=st.just(10**6) | near,
    day_room=st.just(10**6) | near,
    slippage=st.sampled_from([100, 0, 1_000]),
    other_fee=rarely(False, st.just(True)),
    min_out=st.tuples(st.sampled_from(["floor", "floor", "out", "zero"]), near),
)


def open_vault(real):
    """A vault that holds everything, and has spent 1 USDG today."""
    factory, stocks = WritFactoryContract(real.node, real.desk.factory()), real.stocks
    opening = factory.open(real.agent, struct(ALWAYS), list(stocks.values()), list(FEES.values()))
    vault = Vault(real.node, opening.call(sender=real.firm), real.agent)
    opening.send(real.firm)
    other = type(stocks["NVDA"]).deploy(real.node, real.firm, "OTHER")
    named = {"USDG": real.usdg, "OTHER": other, **stocks}
    for token in named.values():
        token.mint(vault, 10**18).send(real.firm)
    vault.execute(vault.quote(buy="NVDA", usdg="1"))
    return vault, {name: token.address for name, token in named.items()}


def struct(writ):
    return types.Writ(**attrs.asdict(writ))


def floor_in_python(real, symbol, swap, slippage):
    before, after = real.pools[symbol].observe([300, 0]).call()[0]
    zero_for_one = int(swap.token_in, 16) < int(swap.token_out, 16)
    worth = twap.convert(
        twap.mean_tick(after - before, 300), swap.amount_in, zero_for_one=zero_for_one
    )
    return twap.expected_and_floor(worth, FEES[symbol], slippage)[1]


def both_answers(real, vault, address, case):
    """Set a case up, and return Python's refusal and the contract's."""
    symbol = next((name for name in case.pair if name in FEES), "NVDA")
    real.move_price(symbol, case.price)
    real.advance(case.wait)
    amount = 2_000_000 if case.pair[0] == "USDG" else 10**16
    swap = Swap(*(address[name] for name in case.pair), amount, 0, FEES[symbol])

    # What the pool would pay is the one thing that Python takes from the chain.
    floor = out = 0
    if sorted(case.pair) == [symbol, "USDG"]:
        floor = floor_in_python(real, symbol, swap, case.slippage)
        loosest = attrs.evolve(swap, min_out=floor_in_python(real, symbol, swap, 1_000))
        code, out = vault.contract.execute(*attrs.astuple(loosest), "").call(sender=real.agent)
        assert code == 0

    now, notional = real.node.block().timestamp, amount if case.pair[0] == "USDG" else out
    day_cap = max(vault.contract.spent_today().call() + notional + case.day_room, 1)
    trade_cap = min(max(notional + case.trade_room, 1), day_cap)
    expiry = 0 if case.expires_in is None else now + case.expires_in
    writ = Writ(trade_cap, day_cap, *case.hours, expiry, case.slippage, case.quashed)
    vault.contract.set_writ(struct(writ)).send(real.firm)
    if case.removed:
        vault.contract.set_allowed([address[case.removed]], False).send(real.firm)
    min_out = max({"floor": floor, "out": out, "zero": 0}[case.min_out[0]] + case.min_out[1], 0)
    swap = attrs.evolve(swap, min_out=min_out, fee=100 if case.other_fee else swap.fee)

    expected = vault.state().refusal(swap, floor=floor, amount_out=out)
    return expected, getattr(vault.execute(swap), "refusal", None)


@pytest.fixture
def answers(real):
    vault, address = open_vault(real)

    def answers(case):
        start = real.rpc("evm_snapshot")
        try:
            return both_answers(real, vault, address, case)
        finally:
            real.rpc("evm_revert", start)

    return answers


@pytest.mark.parametrize("share", [4, pytest.param(1, marks=pytest.mark.campaign)])
def test_any_trade_gets_the_same_code(answers, share):
    seen = Counter()

    @settings(max_examples=settings().max_examples // share)
    @given(cases)
    def check(case):
        expected, found = answers(case)
        assert found is expected
        seen[found] += 1

    check()
    assert len(seen) >= (5 if share == 1 else 3)


def test_each_code_is_reached_on_both_sides(answers):
    sale = ("TSLA", "USDG")
    for case, refusal in [
        (Case(trade_room=0, day_room=0, expires_in=1, hours=(15, 2)), None),
        (Case(sale, removed="TSLA", trade_room=0, day_room=0, min_out=("out", 0)), None),
        (Case(quashed=True, expires_in=0), Refusal.QUASHED),
        (Case(expires_in=0, hours=(16, 15)), Refusal.EXPIRED),
        (Case(hours=(16, 15), removed="NVDA"), Refusal.OFF_HOURS),
        (Case(removed="NVDA", trade_room=-1), Refusal.NOT_ALLOWED),
        (Case(("USDG", "USDG"), trade_room=-1), Refusal.NOT_QUOTE_PAIR),
        (Case(trade_room=-1, day_room=-1), Refusal.OVER_TRADE_CAP),
        (Case(day_room=-1, other_fee=True), Refusal.OVER_DAY_CAP),
        (Case(other_fee=True, min_out=("zero", 0)), Refusal.NOT_QUOTE_PAIR),
        (Case(min_out=("floor", -1)), Refusal.SLIPPAGE),
        (Case(sale, min_out=("out", 1), trade_room=-1), Refusal.SLIPPAGE),
        (Case(sale, trade_room=-1, day_room=-1), Refusal.OVER_TRADE_CAP),
        (Case(sale, day_room=-1), Refusal.OVER_DAY_CAP),
    ]:
        assert answers(case) == (refusal, refusal), case
