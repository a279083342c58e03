"""Reading sessions from Chainlink's real proxy, over HTTP, through faults."""

import attrs
import pytest
from eth_abi import decode

from tests.support.gateway import gateway, rpc_error
from tests.support.markets import HOUR, SESSION, phase_of
from vettorix import Draw, Rounds
from vettorix.chain import Feeds, Node
from vettorix.chain.bindings.feed import FeedContract
from vettorix.chain.contracts.feeds import feed_fault
from vettorix.errors import ContractError, IncompleteRoundsError, NodeError
from vettorix.infra import FakeClock
from vettorix.rounds.archive import Archive

POOL = Draw(bytes(32), "2026-11-05").pool
MARKET = Rounds.simulated(until="2026-11-11")
WEEK_LATER = SESSION.close + 7 * 24 * HOUR


@pytest.fixture
def gate(chainlink):
    with gateway(chainlink.url) as gate:
        yield gate


@pytest.fixture
def reader(chainlink, gate, tmp_path):
    def reader(addresses, *, archive=False):
        node = Node.connect(
            gate.url, chain_id=4_663, multicall=chainlink.multicall, clock=FakeClock()
        )
        return Feeds(
            node, addresses, archive=Archive(4_663, tmp_path / "a.sqlite") if archive else None
        )

    return reader


def tapes(source, symbols, days):
    return [source.tape(symbol, day).rounds for symbol in symbols for day in days]


def reads_in(request):
    data = bytes.fromhex(request["params"][0]["data"][10:]) if request["params"] else None
    return len(decode(["(address,bool,bytes)[]"], data)[0]) if data else 1


@pytest.mark.parametrize("earlier_rounds", [0, 4_000_000_000])
def test_twenty_sessions_of_seven_symbols_take_few_requests_however_long_the_history(
    chainlink, gate, reader, earlier_rounds, record_property
):
    def shifted(symbol):
        return [attrs.evolve(each, id=each.id + earlier_rounds) for each in MARKET.history(symbol)]

    history = {symbol: shifted(symbol) for symbol in MARKET.symbols}
    feeds = reader({symbol: chainlink.feed(rounds) for symbol, rounds in history.items()})
    chainlink.travel_to(SESSION.on("2026-11-11").close)
    feeds.load(MARKET.symbols, POOL)

    assert tapes(feeds, MARKET.symbols, POOL) == tapes(Rounds(history), MARKET.symbols, POOL)
    record_property("requests", len(gate.requests))
    assert len(gate.requests) <= 40
    assert max(map(reads_in, gate.requests)) == 250


def two_phases():
    """The old aggregator goes on reporting for a while after the new one has begun."""
    at = [SESSION.open + minutes * 60 for minutes in (-60, 30, 90, 210)]
    old = phase_of((time, 100) for time in at)
    return old + phase_of(((time, 200) for time in (at[2] + 5, at[2] + HOUR, at[3] + HOUR)), 2)


def test_overlapping_phases_give_the_older_ones_tape_at_the_close_and_a_week_later(
    chainlink, reader
):
    addresses = {"NVDA": chainlink.feed(two_phases())}
    for now in (SESSION.close, WEEK_LATER):
        chainlink.travel_to(now)
        assert reader(addresses).tape("NVDA", SESSION).rounds == tuple(two_phases()[1:4])


def test_an_aggregator_that_reverts_is_an_error_and_nothing_is_stored(chainlink, reader, tmp_path):
    proxy = chainlink.feed(two_phases())
    chainlink.travel_to(WEEK_LATER)
    chainlink.rpc("anvil_setCode", chainlink.aggregators[proxy][0], "0x5f5ffd")
    with pytest.raises(ContractError):
        reader({"NVDA": proxy}, archive=True).tape("NVDA", SESSION)
    assert Archive(4_663, tmp_path / "a.sqlite").spans(proxy) == []


def test_a_lagging_nodes_zeros_are_not_taken_for_the_end_of_a_tape(chainlink, gate, reader):
    feeds = reader({"NVDA": chainlink.feed(MARKET.history("NVDA"))}, archive=True)
    chainlink.travel_to(SESSION.open + HOUR)
    behind = chainlink.node.block().number
    with pytest.raises(IncompleteRoundsError, match=r"is at 2026-10-20 14:30.*before the close"):
        feeds.tape("NVDA", SESSION)

    chainlink.travel_to(WEEK_LATER)
    gate.faults.append(None)
    gate.choose = lambda request: behind
    with pytest.raises(NodeError, match="is behind, at 2026-10-20 14:30"):
        feeds.tape("NVDA", SESSION)
    gate.choose = lambda request: len(gate.requests) % 2 and behind
    assert feeds.tape("NVDA", SESSION).rounds == MARKET.tape("NVDA", SESSION).rounds


@pytest.mark.parametrize("seed", range(3))
def test_with_three_requests_in_ten_faulted_the_tapes_are_the_same(chainlink, gate, reader, seed):
    symbols = "NVDA", "TSLA"
    feeds = reader({symbol: chainlink.feed(MARKET.history(symbol)) for symbol in symbols})
    chainlink.rpc("anvil_mine", hex(4))
    chainlink.travel_to(SESSION.on("2026-11-11").close)
    gate.shake(seed, challenges=False)
    assert tapes(feeds, symbols, POOL[:5]) == tapes(MARKET, symbols, POOL[:5])


def test_a_batch_that_is_too_large_is_split(chainlink, gate, reader):
    feeds = reader({"NVDA": chainlink.feed(MARKET.history("NVDA"))})
    chainlink.travel_to(WEEK_LATER)
    gate.choose = lambda request: reads_in(request) > 100 and (200, rpc_error("request too large"))
    assert feeds.tape("NVDA", SESSION).rounds == MARKET.tape("NVDA", SESSION).rounds


def test_the_archive_answers_a_second_reader_but_not_for_a_session_that_just_closed(
    chainlink, gate, reader
):
    addresses, days = {"NVDA": chainlink.feed(MARKET.history("NVDA"))}, ["2026-10-19", "2026-10-20"]
    chainlink.travel_to(SESSION.close + 60)
    reader(addresses, archive=True).load(["NVDA"], days)
    gate.requests.clear()

    again = reader(addresses, archive=True)
    assert (tapes(again, ["NVDA"], days[:1]), gate.requests) == (
        tapes(MARKET, ["NVDA"], days[:1]),
        [],
    )
    assert tapes(again, ["NVDA"], days) == tapes(MARKET, ["NVDA"], days)
    assert gate.requests


def test_a_feed_with_a_phase_that_reverts_is_found_before_it_is_listed(chainlink):
    feed = FeedContract(chainlink.node, chainlink.feed(two_phases()))
    assert feed_fault(feed) is None
    chainlink.rpc("anvil_setCode", chainlink.aggregators[feed.address][0], "0x5f5ffd")
    chainlink.rpc("anvil_mine", "0x1")
    assert "reverts when its phase 1 is searched" in feed_fault(feed)
