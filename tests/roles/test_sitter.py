"""A strategy in a forward exam on anvil. Each poll is a new sitter's, as after a restart."""

import logging
import random
import shutil
from contextlib import suppress

import pytest
from attrs import astuple, evolve

from tests.roles.test_runner_faults import StopAfter
from tests.support.anvil import anvil
from tests.support.stage import Stage
from tests.support.term import Breakout, sit_and_die
from vettorix import Status, Strategy, Terms, backtest
from vettorix.errors import BusyError, InputError, NodeError
from vettorix.infra.home import data_folder
from vettorix.protocol import ForwardTerms
from vettorix.protocol.forward import NEVER
from vettorix.roles import Sitter, verify_forward
from vettorix.rounds import Rounds

ROUNDS = Rounds.simulated(symbols=["NVDA", "TSLA"], until="2026-10-30")
DAYS = ROUNDS.sessions()[-2:]
ASKED = ForwardTerms(sessions=len(DAYS), floor_bps=900)
TIMES = sorted(
    {each.updated_at for s in ROUNDS.symbols for day in DAYS for each in ROUNDS.tape(s, day).rounds}
    | {at for day in DAYS for at in (day.open, day.close)}
)
HEARD = []


@pytest.fixture(scope="module")
def _hall():
    with anvil() as url:
        start = DAYS[0].open - 86_400
        yield Stage(url, ROUNDS, start, terms=Terms(forward=ASKED), forward=True)


@pytest.fixture
def hall(_hall):
    """A stage on which the candidate has entered exam 1, as its agent."""
    HEARD.clear()
    with _hall.fresh():
        _hall.desk.enter(ROUNDS.symbols)
        yield _hall


def poll(hall, strategy, *times):
    desk = hall.connect(hall.candidate)
    for at in times:
        hall.world.travel_to(at)
        result = Sitter(desk, 1, strategy).poll()
    return result


def expected(strategy):
    return backtest(strategy, ROUNDS, DAYS[0].day, exam=ASKED, shuffles=0)


def wishes(hall):
    return [astuple(each)[1:] for each in hall.desk.orders(1)]


class Listener(Breakout):
    def on_round(self, symbol, price):
        HEARD.append((self.now, symbol, self.cash, self.positions, self.history(symbol, 99)))
        super().on_round(symbol, price)


@pytest.mark.campaign
def test_polled_at_each_round_it_sees_and_does_what_the_backtest_does(hall):
    ahead, in_backtest = expected(Listener), list(HEARD)
    HEARD.clear()
    result = poll(hall, Listener, *TIMES)
    assert in_backtest == HEARD
    assert (result.orders, result.fills) == (ahead.orders, ahead.fills)
    assert len(result.fills) > 3

    exam = hall.desk.exam(1)
    assert (exam.status, exam.grade.score_bps) == (Status.FAILED, ahead.score_bps)
    assert verify_forward(hall.desk, 1).ok
    assert poll(hall, Listener, TIMES[-1] + 60) == result


class Counter(Strategy):
    """Each order's weight says how many rounds it has seen."""

    symbols = ["NVDA"]
    seen = 0

    def on_round(self, symbol, price):
        self.seen += 1
        self.order(symbol, self.seen / 100)


def nvda_times(day):
    return [each.updated_at for each in ROUNDS.tape("NVDA", day).rounds]


def test_after_downtime_it_hears_every_round_and_posts_only_its_latest_wish(hall):
    first, second = map(nvda_times, DAYS)
    poll(hall, Counter, DAYS[1].open - 1)
    assert wishes(hall) == [], "the first session's orders must not go to the second"
    poll(hall, Counter, second[2])
    assert wishes(hall) == [("NVDA", 100 * (len(first) + 3), 0, 0)]


def test_with_its_data_folder_lost_it_repeats_no_order(hall):
    first = nvda_times(DAYS[0])
    poll(hall, Counter, first[0], first[1] + 5)
    shutil.rmtree(data_folder())
    poll(hall, Counter, first[1] + 9, first[2])
    assert [weight for _, weight, *_ in wishes(hall)] == [100, 200, 300]


def test_an_error_withdraws_its_buys_and_lets_its_sales_through(hall):
    class Faulty(Strategy):
        symbols = ["NVDA", "TSLA"]

        def on_open(self):
            self.order("NVDA", 0.5)
            self.order("TSLA", 0.5, below=1)

        def on_fill(self, fill):
            self.order("NVDA", 0, below=2)
            if fill.side == "buy":
                raise ValueError("oops")

        def on_round(self, symbol, price):
            if self.weight("NVDA") and symbol == "NVDA":
                self.order("NVDA", 1)

    fill_time = next(at for at in nvda_times(DAYS[0]) if at >= DAYS[0].open + 60)
    poll(hall, Faulty, DAYS[0].open, fill_time)
    assert wishes(hall)[2:] == [("NVDA", 0, 2 * 10**8, NEVER), ("TSLA", 0, 0, NEVER)]
    poll(hall, Faulty, DAYS[1].open)
    assert ("NVDA", 5_000, 0, 0) in wishes(hall)[4:]


def test_an_order_that_a_full_session_refuses_is_dropped_with_a_warning(hall, caplog):
    contract = hall.desk.forward_exams()
    call = {"from": hall.candidate.address, "to": contract.address}
    call["data"] = "0x" + contract.order(1, b"NVDA".ljust(32, b"\0"), 0, 0, NEVER).data.hex()
    hall.rpc("anvil_impersonateAccount", hall.candidate.address)
    for _ in range(256):
        hall.rpc("eth_sendTransactionSync", call | {"gas": hex(100_000)})
    with caplog.at_level(logging.WARNING):
        poll(hall, Counter, nvda_times(DAYS[0])[0])
    assert "order_dropped" in caplog.text
    poll(hall, Counter, nvda_times(DAYS[1])[0])
    assert len(wishes(hall)) == 257


def test_it_runs_until_the_grade_and_alone(hall):
    def rival():
        with pytest.raises(BusyError, match="being sat already"):
            poll(hall, Counter, DAYS[1].close)

    stop, sitter = StopAfter(rival, lambda: None), Sitter(hall.connect(hall.candidate), 1, Counter)
    sitter.run(stop)
    assert (sitter.exam.status, len(stop.steps)) == (Status.FAILED, 1)


def test_it_needs_the_agents_key_and_the_exams_symbols(hall):
    with pytest.raises(InputError, match="its agent, can post its orders"):
        Sitter(hall.desk.using(hall.stranger), 1, Counter)
    with pytest.raises(InputError, match="AAPL is not among the symbols of exam 1"):
        Sitter(hall.desk, 1, type("Other", (Counter,), {"symbols": ["AAPL"]}))


def test_a_wrong_grade_is_named(hall, monkeypatch):
    poll(hall, Counter, nvda_times(DAYS[0])[0], DAYS[1].close)
    orders = hall.desk.orders(1)
    monkeypatch.setattr(hall.desk, "orders", lambda _: [evolve(orders[0], weight_bps=9_000)])
    fields = [each.field for each in verify_forward(hall.desk, 1).mismatches]
    assert fields == ["worth", "scoreBps", "resultHash"]


@pytest.mark.campaign
def test_with_three_requests_in_ten_faulted_it_posts_the_same_orders(hall):
    desk = hall.connect(hall.candidate)
    sitter = Sitter(desk, 1, Breakout)
    hall.gate.shake(1)
    for at in TIMES:
        hall.world.travel_to(at)
        desk.node.reached(hall.node.block().number)
        for _ in range(100):
            with suppress(NodeError):
                sitter.poll()
                break
            desk.node.clock.sleep(20)
    assert hall.desk.orders(1) == expected(Breakout).orders
    assert verify_forward(hall.desk, 1).ok


@pytest.mark.campaign
def test_killed_at_any_line_it_posts_each_order_once(hall):
    dice, deaths, orders = random.Random(1), [], expected(Breakout).orders
    sitter = Sitter(hall.connect(hall.candidate), 1, Breakout)
    reach = {"_tell_news": 600, "_post": 200, "_broadcast": 150, "tell_notice": 150}
    for at in TIMES:
        hall.world.travel_to(at)
        for start in reach if at in {each.at for each in orders} else ():
            lines = dice.randrange(reach[start])
            deaths += filter(None, [sit_and_die(hall.network, 1, Breakout, lines, start)])
        sitter.poll()
    assert hall.desk.orders(1) == orders, deaths
    assert len(deaths) > 10
    assert any(where.startswith("Sender.") for where in deaths)
