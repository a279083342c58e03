"""The runner and the keeper with damaged state, a held key, a rival and a refusing sequencer."""

import resource
import shutil
import signal
import threading
from contextlib import contextmanager

import pytest

from tests.roles.test_runner import CLOSE, DIP, FLATTEN, TWO, Play
from tests.support.chains import passed_exam
from tests.support.gateway import rpc_error
from tests.support.markets import make_rules
from tests.support.stage import DAY
from vettorix import Session
from vettorix.chain.tx import outbox
from vettorix.errors import StorageError
from vettorix.infra.home import data_folder
from vettorix.infra.lock import lock
from vettorix.roles import Action, Keeper

pytestmark = pytest.mark.campaign

SEND = "eth_sendRawTransaction"


class StopAfter(threading.Event):
    """Runs one of `steps` between polls, and stops the loop when they are used up."""

    def __init__(self, *steps):
        super().__init__()
        self.steps = list(steps)

    def wait(self, timeout=None):
        (self.steps.pop(0) if self.steps else self.set)()


def damage(name):
    data_folder().mkdir(parents=True, exist_ok=True)
    (data_folder() / name).write_bytes(b"not a database" * 100)


@contextmanager
def broken(what):
    if what.endswith(".sqlite"):
        damage(what)
        yield
    elif what == "folder":
        shutil.rmtree(data_folder())
        data_folder().write_text("")
        yield
    else:
        # No file of this process can be written to, as on a full disk.
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)


def key_lock(key):
    return lock(data_folder() / "locks" / f"key-31337-{key.address}")


@pytest.mark.parametrize("what", ["outbox.sqlite", "runner.sqlite", "folder", "disk"])
def test_without_its_state_it_sells_buys_nothing_and_raises(stage, what):
    play = Play(stage, TWO, NVDA=DIP, TSLA=[*DIP[:2], (30, 197.9)])
    play.poll(21)
    stage.at(31)
    runner, stop = play.runner(), StopAfter()
    with pytest.raises(StorageError), broken(what):
        runner.run(stop)
    assert (play.poll(), stop.is_set()) == (["entry NVDA", "leftover NVDA"], False)


def test_it_does_not_give_up_while_a_sale_is_held_back(stage):
    play = Play(stage, NVDA=DIP)
    play.poll(21)
    damage("runner.sqlite")
    stage.stock("NVDA").set_paused(True).send(stage.stranger)
    unpause = stage.stock("NVDA").set_paused(False)
    stop = StopAfter(lambda: None, lambda: unpause.send(stage.stranger))
    with pytest.raises(StorageError, match=r"runner\.sqlite"):
        play.runner().run(stop)
    assert (play.holds_stock(), stop.steps, stop.is_set()) == (False, [], False)


@pytest.mark.parametrize("is_recent", [True, False])
def test_a_position_sold_outside_the_journal_is_not_reported_as_lost(stage, monkeypatch, is_recent):
    play = Play(stage, NVDA=[*DIP, (90, 198)])
    play.poll(21)
    damage("outbox.sqlite")
    with pytest.raises(StorageError):
        play.poll(22)
    (data_folder() / "outbox.sqlite").unlink()
    if not is_recent:
        monkeypatch.setattr("vettorix.roles.runner.venue._RECENT_BLOCKS", 0)
        stage.world.give(stage.stranger.address, usdg_units=1)
    play.poll(FLATTEN, CLOSE)
    assert play.reports[0].profit == (play.vault.balances()["USDG"] - 2_000_000) * is_recent
    assert ("left out of the profit" in play.differences()) is not is_recent


def test_an_error_of_its_own_at_every_poll_ends_the_same_way(stage, monkeypatch):
    play = Play(stage, NVDA=DIP)
    play.poll(21)
    monkeypatch.setattr("vettorix.LiveEngine.on_clock", lambda *_: 1 // 0)
    with pytest.raises(ZeroDivisionError):
        play.runner().run(StopAfter(*[lambda: None] * 5))
    assert not play.holds_stock()


def test_it_trades_past_a_process_that_keeps_the_keys_lock(stage, caplog, monkeypatch):
    monkeypatch.setattr(outbox, "SHORT_WAIT_SECONDS", 0.01)
    play = Play(stage, NVDA=DIP)
    with key_lock(stage.agent):
        assert play.poll(21, FLATTEN) == ["entry NVDA", "session_end NVDA"]
    assert "key_busy" in caplog.text


@pytest.mark.parametrize("moment", ["eth_getBalance", "eth_estimateGas", SEND])
def test_of_two_runners_that_share_no_folder_only_one_buys(stage, tmp_path, monkeypatch, moment):
    play = Play(stage, make_rules(size_pct=50), NVDA=DIP)
    stage.at(21)
    first = play.runner()
    monkeypatch.setenv("VETTORIX_HOME", str(tmp_path / "other"))
    rivals = [play.runner()]

    def overtake(request):
        if request["method"] == moment and rivals:
            # Another fee, so that the two do not sign the very same bytes.
            stage.rpc("anvil_setNextBlockBaseFeePerGas", hex(10**8))
            stage.mine(1)
            rivals.pop().poll()

    stage.gate.choose = overtake
    first.poll()
    assert (rivals, play.poll(), play.vault.balances()["USDG"]) == ([], ["entry NVDA"], 1_000_000)
    first.poll()
    assert play.poll() == ["entry NVDA"], "the loser does not sell the winner's position"


def test_two_such_runners_make_each_trade_once_and_report_the_same(stage, tmp_path, monkeypatch):
    play = Play(stage, TWO, NVDA=[*DIP, (40, 200), (90, 200)], TSLA=[*DIP, (90, 198)])
    for minutes, homes in ((5, "ab"), (21, "ab"), (22, "ab"), (41, "ba"), (FLATTEN, "ab")):
        for home in homes:
            monkeypatch.setenv("VETTORIX_HOME", str(tmp_path / home))
            trades = play.poll(minutes)
    assert trades == ["entry NVDA", "entry TSLA", "take_profit NVDA", "session_end TSLA"]

    for home in "ab":
        monkeypatch.setenv("VETTORIX_HOME", str(tmp_path / home))
        play.poll(CLOSE)
    profit = play.vault.balances()["USDG"] - 2_000_000
    assert [each.profit for each in play.reports] == [profit] * 2


@pytest.mark.parametrize("polls", [(22, 31), (31,)], ids=["held back", "seen late"])
@pytest.mark.parametrize("later", [206, 202.5], ids=["above the exit", "back under it"])
def test_a_move_that_reached_its_exit_is_not_bought_at_a_later_round(stage, polls, later):
    rules = make_rules(when="rise", take_profit_pct=1)
    play = Play(stage, rules, NVDA=[(1, 200), (20, 202), (21, 204.5), (27, later), (90, later)])
    assert play.poll(*polls, CLOSE) == []
    assert "the price had reached its exit" in play.differences()


def test_a_sale_that_the_sequencer_refuses_is_sent_once_a_poll_and_stops_no_other(stage, caplog):
    play = Play(stage, TWO, NVDA=DIP, TSLA=DIP)
    play.poll(21)
    token = stage.stock("NVDA").address[2:].lower()
    policy = 200, rpc_error("Transaction rejected by chain policy")
    stage.gate.choose = lambda r: r["method"] == SEND and token in r["params"][0] and policy
    stage.gate.requests.clear()
    assert (play.poll(FLATTEN)[2:], stage.gate.count(SEND)) == (["session_end TSLA"], 2)
    assert "rejected by chain policy" in caplog.text
    stage.gate.choose = lambda request: None
    assert play.poll(FLATTEN + 1)[3:] == ["session_end NVDA"]


@pytest.mark.parametrize("what", ["outbox.sqlite", "folder", "disk", "lock"])
def test_the_keeper_settles_without_its_outbox_or_its_keys_lock(stage, what, caplog, monkeypatch):
    monkeypatch.setattr(outbox, "SHORT_WAIT_SECONDS", 0.01)
    firm = stage.connect(stage.firm)
    firm.fund(passed_exam(stage))
    firm.quash(1)
    keeper = Keeper(stage.connect(stage.stranger))
    with key_lock(stage.stranger) if what == "lock" else broken(what):
        actions = keeper.poll()
    assert actions == [Action(1, "settle")]
    assert ("key_busy" if what == "lock" else "storage_failed") in caplog.text


@pytest.mark.parametrize("day", [DAY, Session.on("2026-10-28")], ids=["that day", "the next"])
def test_a_position_that_the_desk_sold_is_no_total_loss(stage, day):
    play = Play(stage, NVDA=[*DIP, (90, 198)])
    firm = stage.desk.using(stage.firm)
    play.vault = firm.fund(passed_exam(stage))
    play.poll(21)
    stage.at(30)
    balance = firm.settle(firm.quash(1).id).balance
    play.poll(CLOSE, day=day)
    if day == DAY:
        assert play.reports[0].profit == balance - 2_000_000
        assert "the account had ended, so the Desk sold it" in play.differences()
    else:
        assert (play.reports[0].profit, "is not counted" in play.differences()) == (0, True)
