import csv
from datetime import UTC, date, datetime, timedelta

import pytest
from eth_account import Account
from web3.exceptions import Web3Exception

from tests.support.markets import HOUR, SESSION, make_rules, phase_of
from vettorix import Desk, Rounds, Sandbox
from vettorix.chain.bindings.desk import Committed
from vettorix.chain.bindings.feed import FeedContract
from vettorix.errors import ContractError, IncompleteRoundsError, InputError
from vettorix.protocol.tape import round_id
from vettorix.protocol.terms import DEFAULT_SYMBOLS
from vettorix.sandbox.bindings.arb_sys import ArbSysStandInContract
from vettorix.sandbox.bindings.errors import InvalidBlockNumber
from vettorix.sandbox.market import pool_fee

HISTORY = "0x0000F90827F1C53a10cb7A02335B175320002935"


def test_one_line_gives_a_desk_feeds_and_funded_keys():
    with Sandbox() as world:
        feeds = world.desk.feeds()
        assert feeds.symbols == ("AAPL", "AMZN", "GOOGL", "META", "MSFT", "NVDA", "TSLA")
        assert 0 <= world.now.timestamp() - feeds.latest("NVDA").updated_at < 5 * 24 * HOUR
        assert world.desk.using(world.stranger).commit(make_rules()).id == 1


def test_it_starts_after_the_last_whole_session_and_leaves_the_benchmark_out(recorded):
    world = Sandbox(recorded)
    assert world.now == datetime(2026, 11, 12, tzinfo=UTC)
    assert set(recorded.symbols) - set(world.desk.feeds().symbols) == {"SPY"}


def test_a_feed_shows_only_rounds_up_to_the_clock(world):
    feeds, feed = world.desk.feeds(), FeedContract(world.node, world.desk.listings()[0].feed)
    history = world.rounds.history("NVDA")
    coming = next(each for each in history if each.updated_at > world.now.timestamp())

    world.travel_to(coming.updated_at - 1)
    assert feeds.latest("NVDA") == history[coming.number - 2]
    assert feed.get_round_data(coming.id).call() == (1 << 64, 0, 0, 0, 1 << 64)
    world.advance(1)
    assert feeds.latest("NVDA") == coming
    assert feed.decimals().call() == 8


def test_a_phase_does_not_exist_until_its_first_round():
    history = phase_of([(SESSION.open, 5)]) + phase_of([(SESSION.close, 6)], phase=2)
    world = Sandbox(Rounds({"A": history}), start=SESSION.close - 1)
    feed = FeedContract(world.node, world.desk.listings()[0].feed)
    for unknown in (1, round_id(2, 1)):
        with pytest.raises(ContractError, match="gave no reason"):
            feed.get_round_data(unknown).call()
    world.advance(1)
    assert (feed.phase_id().call(), world.desk.feeds().latest("A")) == (2, history[1])


@pytest.mark.parametrize("day", ["2026-10-19", "2026-10-21", "2026-10-23"])
def test_where_the_recording_ends_or_has_a_hole_is_never_no_data(day):
    whole = phase_of([(SESSION.open - 1, 5), (SESSION.open, 5), (SESSION.close, 5)], first=40)
    after_a_hole = phase_of([(SESSION.close + 30 * HOUR, 5)], first=60)
    rounds = Rounds({"A": whole + after_a_hole}, assume_complete=True)
    world = Sandbox(rounds, start="2026-10-30T00:00Z")
    feeds = Desk(world.node, world.desk).feeds()
    assert feeds.tape("A", SESSION).rounds == (whole[1],)
    with pytest.raises(IncompleteRoundsError, match="What the sandbox was given"):
        feeds.tape("A", SESSION.on(day))


def test_time_passes_at_ten_blocks_a_second_and_only_when_told(world):
    before = world.node.block()
    world.desk.commit(make_rules())
    world.mine(5)
    world.advance(timedelta(days=30))
    after = world.node.block()
    assert after.number - before.number == 1 + 5 + 30 * 864_000
    assert (after.timestamp - before.timestamp, world.now.date()) == (
        30 * 86_400,
        date(2026, 11, 26),
    )
    with pytest.raises(InputError, match="cannot go back"):
        world.advance(-1)


def test_the_block_hash_sources_reach_as_far_as_arbitrums(world):
    arb_sys, block = ArbSysStandInContract(world.node, "0x" + "00" * 19 + "64"), world.node.block()
    number = block.number.to_bytes(32)
    with pytest.raises(InvalidBlockNumber):
        arb_sys.arb_block_hash(block.number).call()
    world.mine(256)
    assert arb_sys.arb_block_hash(block.number).call() == block.hash
    world.mine()
    with pytest.raises(InvalidBlockNumber):
        arb_sys.arb_block_hash(block.number).call()

    world.mine(393_168 - 257)
    assert world.node.call(HISTORY, number) == block.hash
    world.mine()
    with pytest.raises(ContractError, match="gave no reason"):
        world.node.call(HISTORY, number)


def test_web3_sees_l2_numbers_everywhere(world):
    eth, desk = world.node.web3.eth, world.desk.contract
    world.mine(1_000)
    skipped = eth.block_number - 500
    receipt = desk.commit(b"1" * 32, world.agent.address, world.agent.address).send(world.agent)
    mined = receipt.block_number
    world.mine(1_000)

    assert eth.get_transaction(receipt.transaction_hash)["blockNumber"] == mined == skipped + 501
    assert eth.get_block(mined)["number"] == mined
    assert [desk.exam_count().call(block=at) for at in (skipped, mined, mined + 500)] == [0, 1, 1]
    ranges = [(0, 5), (0, mined - 1), (mined, mined), (skipped, mined + 500), (mined + 1, 10**9)]
    found = [len(desk.history_of(Committed, first_block=a, last_block=b)) for a, b in ranges]
    assert found == [0, 0, 1, 1, 0]
    with pytest.raises(Web3Exception):
        eth.get_block(skipped)


def test_a_seed_fixes_the_chain(simulated):
    hashes = [Sandbox(simulated, symbols=[], seed=seed).node.block().hash for seed in (1, 1, 2)]
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_key_of_your_own_can_be_funded(world):
    key = Account.from_key(b"7" * 32)
    world.give(key, ether="0.5", usdg="12.25")
    assert world.node.web3.eth.get_balance(key.address) == 5 * 10**17
    assert world.desk.usdg.balance_of(key) == 12_250_000
    assert world.desk.using(key).commit(make_rules()).sender == key.address


def test_pools_have_the_real_fee_tiers(recorded_folder):
    with (recorded_folder.parent / "chain" / "uniswap-v3-usdg-pools.csv").open() as file:
        # A stock's first row is its deep pool.
        real = {row["symbol"]: int(row["fee"]) for row in reversed(list(csv.DictReader(file)))}
    assert {each: pool_fee(each) for each in DEFAULT_SYMBOLS} == {
        s: real[s] for s in DEFAULT_SYMBOLS
    }


def test_a_call_leaves_nothing_behind_for_the_next(world):
    holder, block = world.payee, world.node.block().number
    world.usdg.mint(holder, 5).call(sender=world.firm)
    with pytest.raises(ContractError):
        world.desk.contract.draw(99).call()
    commits = [world.desk.contract.commit(bytes([n] * 32), holder, holder) for n in (1, 2)]
    assert [each.call(sender=holder) for each in commits] == [1, 1]
    world.usdg.mint(holder, 6).call(sender=world.firm)
    assert world.usdg.balance_of(holder).call(block=block) == 0


def test_a_read_is_never_answered_from_another_branch(world):
    start, balance, hashes = world.snapshot(), world.usdg.balance_of(world.payee), set()
    for units in (1, 2, 1):
        world.revert(start)
        assert balance.call() == 0
        block = world.usdg.mint(world.payee, units).send(world.firm).block_number
        assert balance.call() == balance.call(block=block) == units
        hashes.add(world.node.block(block).hash)
    assert len(hashes) == 2
