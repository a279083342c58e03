import pytest
from hypothesis import given
from hypothesis import strategies as st
from web3 import Web3

from tests.support.markets import HOUR, SESSION, phase_of
from tests.support.paths import vectors
from vettorix import Round, Rounds
from vettorix.chain import Feeds, Node
from vettorix.errors import ContractError, IncompleteRoundsError, UnknownSymbolError
from vettorix.sandbox.evm import EmbeddedChain
from vettorix.sandbox.market import feed_address, feed_code

WEEK_LATER = SESSION.close + 7 * 24 * HOUR


def read_from_the_chain(rounds, session=SESSION, now=WEEK_LATER):
    """Through a node that knows nothing of the recording, as a real one would not."""
    code = {feed_address(symbol): feed_code(rounds.history(symbol)) for symbol in rounds.symbols}
    node = Node(Web3(EmbeddedChain(timestamp=now, seed=1, funded=[], code=code)))
    feeds = Feeds(node, {symbol: feed_address(symbol) for symbol in rounds.symbols})
    return [feeds.tape(symbol, session) for symbol in rounds.symbols]


@pytest.mark.parametrize("case", vectors("edges"), ids=lambda case: case["name"])
def test_the_edge_cases_read_from_the_chain_as_from_memory(case):
    rounds = Rounds({s: [Round(*map(int, r)) for r in rows] for s, rows in case["rounds"].items()})
    session = SESSION.on(*case["expect"]["days"])
    expected = [rounds.tape(symbol, session) for symbol in rounds.symbols]
    assert read_from_the_chain(rounds, session, session.close + 24 * HOUR) == expected


edges = [SESSION.close - 25 * HOUR, SESSION.open, SESSION.close]
times = st.builds(int.__add__, st.sampled_from(edges), st.sampled_from([-HOUR, -1, 0, 1, HOUR]))


@pytest.mark.campaign
@given(st.lists(st.lists(times, max_size=9).map(sorted), min_size=1, max_size=3), st.booleans())
def test_any_phases_read_the_same_at_the_close_and_a_week_later(phases, later):
    history = [
        each
        for phase, stamps in enumerate(phases, start=1)
        for each in phase_of(((at, 100 + phase) for at in stamps), phase)
    ]
    rounds = Rounds({"NVDA": history}, read_at=WEEK_LATER)
    now = WEEK_LATER if later else SESSION.close
    assert read_from_the_chain(rounds, now=now) == [rounds.tape("NVDA", SESSION)]


def test_a_session_that_has_not_closed_is_an_error(world):
    with pytest.raises(IncompleteRoundsError, match="it is at 2026-10-27 15:00:00 UTC"):
        world.desk.feeds().tape("NVDA", SESSION.on("2026-10-27"))


def test_a_feed_that_reverts_is_an_error_never_no_data(world):
    with pytest.raises(ContractError):
        Feeds(world.node, {"NVDA": world.desk}).tape("NVDA", SESSION)
    with pytest.raises(UnknownSymbolError):
        world.desk.feeds().tape("AAPL", SESSION)
