"""One term of rules, and one of a strategy: undisturbed, through faults, and killed often."""

import os
import random
from collections import Counter
from contextlib import suppress

import pytest

from tests.support.anvil import anvil
from tests.support.stage import Stage
from tests.support.term import RULES, Breakout, poll_and_die, stops
from vettorix import Side
from vettorix.errors import NodeError
from vettorix.roles import Keeper, Runner, sit
from vettorix.sandbox.defaults import start_of_term

KILLS = 200 if os.environ.get("HYPOTHESIS_PROFILE") == "deep" else 20


@pytest.fixture(scope="module")
def term(recorded):
    with anvil() as url:
        start = int(start_of_term(recorded, RULES.universe).timestamp())
        yield Stage(url, recorded, start, RULES.universe)


@pytest.fixture(scope="module", params=[None, Breakout], ids=["rules", "strategy"])
def strategy(request):
    return request.param


def despite_faults(desk, step):
    """As a service would: what fails is done again at the next poll."""
    for _ in range(100):
        with suppress(NodeError):
            return step()
        desk.node.clock.sleep(20)
    raise AssertionError("it never got through")


def run_term(stage, recorded, strategy, make_poll):
    """From the commit to the payout. Returns the vault's trades and what the payee got."""
    candidate, grader = stage.connect(stage.candidate), stage.connect(stage.grader)
    keeper, parties = Keeper(grader), {"agent": stage.agent, "payee": stage.payee}

    def keep_until(status):
        for _ in range(100):
            despite_faults(grader, keeper.poll)
            if stage.desk.exam(1).status.name == status:
                return
            grader.node.clock.sleep(10)
        raise AssertionError(f"it is never {status}")

    mine = stage.world.mine
    despite_faults(candidate, lambda: sit(candidate, RULES, **parties, patience=0, on_wait=mine))
    keep_until("PASSED")
    vault = stage.desk.using(stage.firm).fund(1)
    poll = make_poll()
    for session, moments in stops(recorded, strategy):
        for moment in moments:
            stage.world.travel_to(moment)
            poll(moment)
        assert not any(vault.balances()[symbol] for symbol in RULES.universe), session.day
    stage.world.travel_to(vault.writ().expiry)
    keep_until("SETTLED")
    assert stage.desk.exam_count() == 1
    return vault.history(), stage.desk.usdg.balance_of(stage.payee)


def in_this_process(stage, strategy):
    desk = stage.connect(stage.agent)
    desk.node.reached(stage.node.block().number)
    runner = despite_faults(desk, lambda: Runner.for_exam(desk, 1, strategy=strategy))

    def poll(moment):
        # A node that is behind only costs a poll.
        while despite_faults(desk, runner.poll) is None or runner.now < moment:
            pass

    return poll


def facts(outcome):
    """Two symbols that trade at one moment may do so in either order."""
    trades, paid = sorted(outcome[0], key=lambda trade: trade.symbol), outcome[1]
    return [(t.side, t.symbol, t.amount_in, t.amount_out, t.reason) for t in trades], paid


@pytest.fixture(scope="module")
def undisturbed(term, recorded, strategy, tmp_path_factory):
    with term.fresh(), pytest.MonkeyPatch.context() as patch:
        patch.setenv("VETTORIX_HOME", str(tmp_path_factory.mktemp("home")))
        trades, paid = facts(
            run_term(term, recorded, strategy, lambda: in_this_process(term, strategy))
        )
    assert (len(trades), paid > 0) == (14, True)
    return trades, paid


@pytest.mark.campaign
def test_with_three_requests_in_ten_faulted_the_term_makes_the_same_trades(
    term, recorded, strategy, undisturbed, record_property
):
    with term.fresh():
        term.gate.shake(1)
        trades, paid = facts(
            run_term(term, recorded, strategy, lambda: in_this_process(term, strategy))
        )
    # Reasons are left out. A sale that is due both on the clock and on a missed round is put down
    # to the round, if a node that is behind gave the time.
    assert [each[:-1] for each in trades] == [each[:-1] for each in undisturbed[0]]
    assert paid == undisturbed[1]
    record_property("faulted", f"{term.gate.faulted} of {len(term.gate.requests)}")
    assert 0.27 < term.gate.faulted / len(term.gate.requests) < 0.33


@pytest.mark.campaign
def test_a_runner_that_is_killed_at_any_line_makes_the_same_trades(
    term, recorded, strategy, undisturbed, tmp_path, monkeypatch, record_property
):
    dice, deaths = random.Random(1), []
    # Most kills are aimed at a trade under way, which is a small part of all that a poll does.
    reach = {"poll": 400, "_send": 250, "_broadcast": 150, "_book": 80, "recover": 80}
    reach |= {"_tell": 150, "tell": 12, "told": 60} if strategy else {}
    # After three deaths in one hook, a runner rightly buys no more that day.
    in_a_row = 2 if strategy else 3

    def poll(moment):
        for _ in range(in_a_row * (len(deaths) < KILLS)):
            start = list(reach)[len(deaths) % len(reach)]
            where = poll_and_die(term.network, 1, strategy, dice.randrange(reach[start]), start)
            if not where:
                return
            deaths.append(where)
        Runner.for_exam(term.connect(term.agent), 1, strategy=strategy).poll()

    while len(deaths) < KILLS:
        monkeypatch.setenv("VETTORIX_HOME", str(tmp_path / str(len(deaths))))
        with term.fresh():
            outcome = run_term(term, recorded, strategy, lambda: poll)
            days = [term.node.block(t.log.block_number).timestamp // 86_400 for t in outcome[0]]
        buys = Counter(
            (d, t.symbol) for d, t in zip(days, outcome[0], strict=True) if t.side is Side.BUY
        )
        assert set(buys.values()) == {1}, deaths
        assert facts(outcome) == undisturbed, deaths
    record_property("kills", f"{len(deaths)} at {len(set(deaths))} different lines")
    assert any(where.startswith("Sender.") for where in deaths)
    assert any(where.startswith("LiveStrategy.") for where in deaths) == bool(strategy)
