"""The runner in scripted sessions, on real pools and behind real proxies."""

import logging
import shutil
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tests.support import gateway as faults
from tests.support.markets import HOUR, dollars, make_rules
from tests.support.paths import ROOT
from tests.support.stage import DAY
from vettorix import Filed, Session, Vault, Writ
from vettorix.errors import BusyError, InputError, NodeError, StorageError
from vettorix.infra.home import data_folder
from vettorix.infra.lock import lock
from vettorix.protocol.terms import DEFAULT_TERMS
from vettorix.roles import Runner
from vettorix.roles.runner.journal import Journal
from vettorix.roles.runner.schedule import flatten_at, is_last_chance
from vettorix.sandbox.bindings.maker import MarketMakerContract
from vettorix.sandbox.market import feed_address

FLATTEN, CLOSE = 375, 390
TWO = make_rules(universe=["NVDA", "TSLA"], size_pct=50)
DIP = [(1, 200), (10, 199), (20, 197.9)]
"""The third round buys."""


class Play:
    """Each poll is made by a new runner, as after a restart."""

    def __init__(self, stage, rules=None, writ=None, **prices):
        stage.script(**prices)
        self.stage, self.vault = stage, stage.open_vault(**writ or {})
        self.rules, self.reports = rules or make_rules(), []

    def runner(self):
        desk = self.stage.connect(self.stage.agent)
        return Runner.for_vault(
            Vault(desk.node, self.vault.address, desk.signer), self.rules, desk.feeds()
        )

    def poll(self, *minutes, day=DAY):
        for each in minutes:
            self.stage.at(each, day)
            self.reports += self.runner().poll()
        return [f"{each.reason} {each.symbol}" for each in self.vault.history() if each]

    def holds_stock(self):
        return any(n for symbol, n in self.vault.balances().items() if symbol != "USDG")

    def differences(self, symbol="NVDA"):
        return " ".join(next(e for e in self.reports[0].symbols if e.symbol == symbol).differences)


def test_it_buys_on_a_missed_round_sells_at_the_target_and_reports_once(stage):
    play = Play(stage, NVDA=[*DIP, (21, 198.2), (40, 199), (60, 200.3), (90, 201)])
    assert play.poll(-10, 22) == ["entry NVDA"]
    assert play.poll(41, 61, CLOSE, CLOSE + 1) == ["entry NVDA", "take_profit NVDA"]

    (report,) = play.reports
    cash = play.vault.balances()["USDG"]
    assert (report.profit, report.replay.score_bps) == (cash - 2_000_000, 121)
    assert (report.return_bps, report.fees) == (95, 2_010)
    assert report.gas_cost == 1_000 * 10**18 - stage.node.balance(stage.agent)
    assert play.differences() == "Bought at the pool's price, +0.15% from the replay's."


def test_a_gain_in_the_exam_is_a_loss_after_two_pool_fees(stage):
    rules = make_rules(universe=["TSLA"], take_profit_pct=0.5)
    play = Play(stage, rules, TSLA=[*DIP, (40, 198.9), (50, 199)])
    play.poll(21, 41, CLOSE)
    assert (play.reports[0].replay.score_bps, play.reports[0].return_bps) == (50, -10)


def test_the_two_differences_that_hindsight_makes_are_explained(stage):
    rules = make_rules(universe=["NVDA", "TSLA", "AAPL"], size_pct=30)
    play = Play(
        stage, rules, NVDA=DIP, TSLA=[*DIP, (380, 198.5)], AAPL=[(1, 200), (376, 197), (380, 198)]
    )
    assert len(play.poll(21, FLATTEN - 1)) == 2
    assert play.poll(FLATTEN, 377, CLOSE)[2:] == ["session_end NVDA", "session_end TSLA"]
    assert "did not buy: reached 198.0000 only on its last round" in play.differences("NVDA")
    assert "flattens on the clock, and the replay on the last round" in play.differences("TSLA")
    assert "the signal came after the time to flatten" in play.differences("AAPL")


def test_a_stale_entry_is_not_chased(stage):
    play = Play(stage, NVDA=[*DIP, (90, 199)])
    assert play.poll(25.1, CLOSE) == []
    assert (
        "Not bought: the runner first saw the signal over five minutes late" in play.differences()
    )


def test_nor_is_one_whose_move_is_over(stage):
    play = Play(stage, NVDA=[*DIP, (21, 199), (22, 199.9)])
    assert play.poll(23, CLOSE) == []
    assert "held back: the price had reached its exit" in play.differences()


def test_an_exit_that_the_guard_blocks_is_retried_until_the_mean_catches_up(stage):
    play = Play(stage, NVDA=[*DIP, (40, 193), (90, 193.1)])
    assert play.poll(21, 40.2) == ["entry NVDA"]
    assert play.poll(45, CLOSE) == ["entry NVDA", "stop NVDA"]
    assert "A sale was held back: the vault would refuse it (SLIPPAGE)" in play.differences()
    assert all(isinstance(each, Filed) for each in play.vault.history())


def test_a_buy_is_skipped_while_spot_is_over_five_percent_from_the_mean(stage):
    play = Play(stage, NVDA=[(1, 200), (20, 189), (90, 189.1)])
    assert play.poll(20.1) == []
    assert play.poll(22, CLOSE)[0] == "entry NVDA"
    assert "the pool is over 5% from its mean" in play.differences()


@pytest.mark.parametrize(
    ("expiry", "sold"), [(DAY.close + 2 * 24 * HOUR, False), (DAY.close, True)]
)
def test_only_the_last_flatten_before_expiry_ignores_that_check(stage, expiry, sold):
    play = Play(stage, make_rules(take_profit_pct=10), {"expiry": expiry}, NVDA=[*DIP, (375, 210)])
    play.poll(21, FLATTEN + 0.1)
    assert play.holds_stock() != sold


def test_it_flattens_before_an_expiry_in_the_middle_of_a_session_and_ends_with_its_report(stage):
    play = Play(stage, writ={"expiry": DAY.open + 2 * HOUR}, NVDA=[*DIP, (30, 198)])
    assert len(play.poll(21, 104)) == 1
    assert play.poll(105)[1] == "session_end NVDA"
    for minutes, is_over in ((121, False), (CLOSE, True)):
        stage.at(minutes)
        runner = play.runner()
        assert (len(runner.poll()), runner.over) == (is_over, is_over)


def test_a_buy_leaves_room_under_the_day_cap_for_every_exit(stage):
    rules = make_rules(universe=["NVDA", "TSLA"], size_pct=50, take_profit_pct=10)
    caps = {"max_per_trade": 2_000_000, "max_per_day": 3_000_000}
    play = Play(stage, rules, caps, NVDA=[*DIP, (40, 217)], TSLA=[*DIP, (40, 217)])
    play.poll(21, FLATTEN)
    assert [each.amount_in for each in play.vault.history()[:2]] == [1_000_000, 395_616]
    assert not play.holds_stock()


def test_a_buy_that_a_cap_cuts_is_logged_and_reported(stage, caplog):
    play = Play(stage, writ={"max_per_trade": 500_000}, NVDA=[*DIP, (90, 198)])
    play.poll(21, FLATTEN, CLOSE)
    cut = "the cap on one trade cut it from 2.00 USDG to 0.50 USDG"
    assert (cut in caplog.text, f"A buy was made smaller: {cut}." in play.differences()) == (
        True,
    ) * 2


def test_a_winner_over_the_trade_cap_is_sold_in_pieces(stage):
    play = Play(stage, writ={"max_per_trade": 2_000_000}, NVDA=[*DIP, (40, 200), (90, 200)])
    assert play.poll(21, 41, CLOSE) == ["entry NVDA", *["take_profit NVDA"] * 2]
    assert not play.holds_stock()
    assert "Sold in 2 pieces" in play.differences()


def test_dust_is_flat_and_a_real_gift_is_sold(stage):
    play = Play(stage, NVDA=[*DIP, (90, 198)])
    stage.stock("TSLA").mint(play.vault, 10**12).send(stage.stranger)
    stage.stock("AAPL").mint(play.vault, 10**15).send(stage.stranger)
    assert play.poll(21) == ["leftover AAPL", "entry NVDA"]

    held = play.vault.balances()["NVDA"]
    stage.stock("NVDA").admin_burn(play.vault, held - 5).send(stage.stranger)
    assert len(play.poll(FLATTEN, CLOSE)) == 2
    assert "only dust was left" in play.differences()


def test_a_paused_stock_is_warned_of_blocks_no_other_and_is_sold_the_next_day(stage, caplog):
    play = Play(stage, TWO, NVDA=DIP, TSLA=DIP)
    play.poll(21)
    stage.stock("NVDA").set_paused(True).send(stage.stranger)
    stage.stock("TSLA").set_oracle_paused(True).send(stage.stranger)
    assert play.poll(FLATTEN, CLOSE)[2:] == ["session_end TSLA"]
    assert "NVDA is paused" in caplog.text
    assert "The oracle of TSLA is paused" in caplog.text
    assert not play.reports, "the vault's hours outlast the session"
    play.poll(CLOSE + 60)
    assert "NOT SOLD" in play.differences()
    buy, sale = (each for each in play.vault.history() if each.symbol == "TSLA")
    assert play.reports[0].profit == sale.amount_out - buy.amount_in

    stage.stock("NVDA").set_paused(False).send(stage.stranger)
    assert play.poll(-30, day=Session.on("2026-10-28"))[3:] == ["leftover NVDA"]


def test_low_gas_is_warned_of_once(stage, caplog):
    runner = Play(stage).runner()
    stage.rpc("anvil_setBalance", stage.agent.address, hex(10**6))
    stage.mine(1)
    runner.poll(), runner.poll()
    (record,) = caplog.records
    assert (record.levelno, record.event) == (logging.WARNING, "trouble")
    assert "the gas for only 0 trades" in record.fields["why"]


def test_a_feed_that_reverts_stops_neither_another_symbol_nor_the_flatten(stage):
    play = Play(
        stage,
        TWO,
        NVDA=DIP,
        TSLA=[*DIP[:2], (30, 197)],
    )
    play.poll(21)
    stage.at(31)
    stage.rpc("anvil_setCode", feed_address("NVDA"), "0x5f5ffd")
    stage.mine(1)
    play.runner().poll()
    stage.rpc("evm_mine", DAY.close)
    (report,) = play.runner().poll()
    assert (len(play.vault.history()), play.holds_stock(), report.replay) == (4, False, None)


def test_a_stock_whose_trades_the_sequencer_drops_does_not_hold_up_the_others(stage):
    play = Play(stage, TWO, NVDA=DIP, TSLA=DIP)
    play.poll(21)
    token = stage.stock("NVDA").address[2:].lower()
    stage.gate.choose = lambda r: "Raw" in r["method"] and token in r["params"][0] and faults.DROP
    assert play.poll(FLATTEN)[2:] == ["session_end TSLA"]
    stage.gate.choose = lambda request: None
    assert play.poll(FLATTEN + 1)[3:] == ["session_end NVDA"]


def test_a_node_that_fails_for_one_stock_does_not_either(stage):
    play = Play(stage, TWO, NVDA=DIP, TSLA=DIP)
    play.poll(21)
    token, refusal = stage.stock("NVDA").address[2:].lower(), (200, faults.rpc_error("screened"))
    stage.gate.choose = lambda r: "estimate" in r["method"] and token in str(r) and refusal
    with pytest.raises(NodeError, match="screened"):
        play.poll(FLATTEN)
    assert play.poll()[2:] == ["session_end TSLA"]


def test_a_sale_that_is_mined_after_the_runner_gave_up_on_it_is_still_booked(stage):
    play = Play(stage, NVDA=[*DIP, (40, 200), (90, 200)])
    play.poll(21)
    stage.gate.choose = lambda request: "Raw" in request["method"] and faults.DROP
    assert play.poll(41) == ["entry NVDA"]
    stage.gate.choose = lambda request: None
    raw = [each for each in stage.gate.requests if "Raw" in each["method"]][-1]["params"][0]
    stage.node.web3.eth.wait_for_transaction_receipt(stage.rpc("eth_sendRawTransaction", raw))
    assert len(play.poll(42, CLOSE)) == 2
    assert play.reports[0].profit == play.vault.balances()["USDG"] - 2_000_000 > 0


def test_a_buy_whose_block_is_replaced_stops_no_sale(stage):
    play = Play(stage, TWO, NVDA=DIP, TSLA=[*DIP[:2], (30, 197.9)])
    play.poll(21)
    stage.at(31)
    snapshot = stage.rpc("evm_snapshot")
    assert len(play.poll(31)) == 2
    stage.rpc("evm_revert", snapshot)
    assert play.poll(FLATTEN) == ["entry NVDA", "session_end NVDA"]


def test_a_position_that_is_large_for_its_pool_is_sold_as_far_as_the_guard_allows(stage):
    play = Play(stage, writ={"max_per_trade": 10**12, "max_per_day": 10**12})
    stage.stock("NVDA").mint(play.vault, 100 * 10**18).send(stage.firm)
    assert play.vault.quote(sell="NVDA").refusal
    stage.at(5)
    assert play.poll(5)
    assert play.vault.balances()["NVDA"] <= 50 * 10**18


def test_it_does_not_buy_what_it_may_lack_the_gas_to_sell(stage):
    play = Play(stage, NVDA=[*DIP, (90, 198)])
    stage.rpc("anvil_setBalance", stage.agent.address, hex(2 * 10**15))
    assert play.poll(21, CLOSE) == []
    assert "too little ether to be sure of every exit" in play.differences()


def test_three_positions_are_flattened_through_a_node_that_is_mostly_a_block_behind(stage):
    rules = make_rules(universe=["NVDA", "TSLA", "AAPL"], size_pct=30)
    play = Play(stage, rules, NVDA=DIP, TSLA=DIP, AAPL=DIP)
    play.poll(21)
    stage.at(FLATTEN)
    stage.mine(1)
    stage.gate.choose = lambda request: len(stage.gate.requests) % 3 and stage.gate.height() - 1
    assert (len(play.poll(FLATTEN)), play.holds_stock()) == (6, False)


def test_with_its_journal_lost_it_sells_what_is_held_and_buys_no_more_that_day(stage):
    play = Play(stage, TWO, NVDA=DIP, TSLA=[*DIP[:2], (27, 197.9), (90, 198)])
    play.poll(21)
    shutil.rmtree(data_folder())
    assert play.poll(26, 28, CLOSE) == ["entry NVDA", "leftover NVDA"]
    assert "trades today that this journal does not hold" in play.differences("TSLA")


@pytest.mark.parametrize("size", [30, 80])
def test_with_its_journal_lost_just_after_a_buy_it_takes_the_position_up(stage, size):
    play = Play(stage, make_rules(size_pct=size), NVDA=[*DIP, (40, 200.3), (90, 201)])
    play.poll(21)
    shutil.rmtree(data_folder())
    assert play.poll(22, 41, CLOSE) == ["entry NVDA", "take_profit NVDA"]
    assert play.reports[0].profit == play.vault.balances()["USDG"] - 2_000_000


def test_a_pool_whose_mean_is_too_short_is_skipped_in_a_vault_and_on_paper(stage):
    play = Play(stage, NVDA=[*DIP, (90, 198)])
    stage.at(20.5)
    maker = MarketMakerContract(stage.node, stage.network.sandbox.maker)
    pool = play.vault.contract.pinned_pool(stage.stock("NVDA")).call()
    # Uniswap's slot 0 holds the ring's place and sizes above the price and the tick.
    slot = int.from_bytes(stage.node.web3.eth.get_storage_at(pool, 0))
    ring = (1 << 16 | 1 << 32) << 184
    stage.rpc("anvil_setStorageAt", pool, "0x0", f"0x{slot & ~((1 << 48) - 1 << 184) | ring:064x}")
    stage.rpc("evm_mine", DAY.open + 21 * 60)
    maker.provide(pool, 1).send(stage.stranger)

    paper = Runner.on_paper(play.rules, stage.network, stage.connect().node)
    paper.poll()
    assert play.poll(21, CLOSE) == []
    assert "the pool's mean covers under 300 seconds" in play.differences()
    assert "covers under 300 seconds" in " ".join(paper.poll()[0].symbols[0].differences)


def test_on_paper_it_makes_the_vaults_trades_and_sends_nothing(stage):
    play = Play(stage, NVDA=[*DIP, (40, 193), (90, 193.1)])
    for minutes in (21, 40.2, 45, CLOSE):
        stage.at(minutes)
        stage.gate.requests.clear()
        reports = Runner.on_paper(play.rules, stage.network, stage.connect().node).poll()
        assert stage.gate.count("eth_sendRawTransaction") == 0
        play.poll(minutes)
    (paper,), (real,) = reports, play.reports
    assert (paper.paper, paper.gas_cost, real.paper) == (True, 0, False)
    assert abs(paper.profit - real.profit) < 10
    times = [[entry.intent.at for entry in each.symbols[0].entries] for each in (paper, real)]
    assert times[0] == times[1]


def test_on_paper_a_buy_is_held_back_where_a_guarded_vault_would_refuse_it(stage):
    stage.script(NVDA=[*DIP, (90, 198)])
    stage.stock("NVDA").set_oracle_paused(True).send(stage.firm)
    for minutes in (21, CLOSE):
        stage.at(minutes)
        reports = Runner.on_paper(make_rules(), stage.network, stage.connect().node).poll()
    (nvda,) = reports[0].symbols
    assert (nvda.entries, "(OFF_FEED)" in " ".join(nvda.differences)) == ((), True)


def test_only_one_runs_for_a_vault_and_only_with_its_agents_key(stage):
    play = Play(stage)
    with lock(Journal(f"31337-{play.vault.address}", data_folder() / "j").lock_path):
        with pytest.raises(BusyError, match=play.vault.address):
            play.runner().poll()
        with pytest.raises(BusyError):
            play.runner().run()
    with pytest.raises(InputError, match=f"Only the key of {stage.agent.address}"):
        Runner.for_vault(play.vault.using(stage.payee), play.rules, stage.desk.feeds())


@pytest.mark.parametrize(
    ("day", "writ", "time"),
    [
        ("2026-10-27", {}, "19:45"),
        ("2026-11-27", {}, "17:45"),
        ("2026-11-03", {}, "20:45"),
        ("2026-11-03", {"active_to": 20}, "19:45"),
        ("2026-10-27", {"expiry": DAY.open + 60}, "13:30"),
    ],
)
def test_the_time_to_flatten(day, writ, time):
    session = Session.on(day)
    fields = {"active_from": 13, "active_to": 21, "expiry": 0} | writ
    at = flatten_at(session, Writ(1, 1, max_slippage_bps=0, **fields))
    assert f"{at % 86_400 // HOUR}:{at % HOUR // 60}" == time


def test_a_friday_is_the_last_chance_of_an_account_that_expires_as_monday_opens():
    friday, monday = Session.on("2026-10-30"), Session.on("2026-11-02")
    for expiry, is_last in ((monday.open + 900, True), (monday.open + 901, False)):
        writ = Writ.under(DEFAULT_TERMS, expiry - DEFAULT_TERMS.term_seconds)
        assert is_last_chance(friday.close - 15 * 60, writ) == is_last
        assert not is_last_chance(friday.close - 15 * 60 - 1, writ)


def test_a_journal_of_format_1_still_opens_and_a_damaged_one_says_what_to_do(tmp_path):
    with closing(sqlite3.connect(tmp_path / "j")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "runner-v1.sql").read_text())
        (record,) = Journal("1-0xA", tmp_path / "j").open_days(date(2026, 10, 27))
        (intent,) = record.intents.values()
        assert (record.live.positions, intent.reason) == ({"NVDA": 1_999_000}, "stop")
        assert record.entries[0].done.price // 10**6 == dollars(197.9) // 10**6

        db.executescript("UPDATE days SET record = replace(record, '1999000', '1999001')")
        with pytest.raises(StorageError, match=r"holds a damaged day\. Move the file away"):
            Journal("1-0xA", tmp_path / "j").open_days(date(2026, 10, 27))
