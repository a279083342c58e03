"""`exam sit --forward`, `exam status`, `exam verify` and `demo --forward`."""

import json

import attrs
import pytest

from tests.cli.test_exam import BOUNCE
from vettorix import Desk, Examiner, backtest, load_strategy
from vettorix.chain import Node
from vettorix.chain.bindings.errors import OfferChanged
from vettorix.errors import BusyError, ChainError, InputError
from vettorix.infra.clock import FakeClock
from vettorix.lab.backtest.orders import read_orders
from vettorix.protocol import ForwardTerms
from vettorix.roles.entrant import Entrant, check_offer
from vettorix.trading.strategy.memory import LiveStrategy

HOLD = """from vettorix import Strategy
class Hold(Strategy):
    symbols = ["NVDA"]
    def on_open(self):
        self.order("NVDA", 1)
    on_close = on_open
"""
OTHER = "0x" + "12" * 20
SIT = "exam", "sit", "hold.py", "--forward", "--once"


@pytest.fixture
def hall(run, forward_stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sandbox.json").write_text(forward_stage.network.to_json())
    (tmp_path / "hold.py").write_text(HOLD)
    monkeypatch.setenv("VETTORIX_NETWORK", "sandbox.json")
    return forward_stage


def paid(hall):
    terms = hall.desk.terms
    return terms.seats - hall.desk.usdg.balance_of(hall.candidate) // terms.entry_fee


def test_from_the_fee_to_the_account_with_a_restart_at_every_step(run, hall):
    said = " ".join(run(*SIT).err.split())
    for words in (
        "Desk's code genuine",
        "The backtest: There is none. No whole session up to 2026-10-23",
        "pay 23.20 USDG, which is never refunded",
        "Reach +8.00% before -2.00%, in 60 sessions from 2026-10-27",
        "chance of a pass is at most 27.3%",
        "Entered exam 1.",
    ):
        assert words in said

    for minutes in (0, 390):
        hall.at(0, minutes)
        assert "Its fee is paid" in run(*SIT).err
        run(*SIT)
    hall.at(1, 389)
    shown = run("exam", "status", 1).out
    assert "It reached its target. That counts if it is graded by 2027-02-21" in shown
    assert shown.count("┤......") == 2
    assert "no grade to check yet" in run("exam", "verify", 1).err

    hall.at(1)
    found = run(*SIT, "--json").json
    assert (found["verified"], found["status"], len(found["orders"])) == (True, "passed", 2)
    assert "Verified" in run(*SIT).out
    assert "anyone can fund it until" in run("exam", "status", 1, "--json").json["next"]
    assert (paid(hall), hall.desk.exam_count()) == (1, 1)

    assert "Exam 1 has already passed" in run("exam", "resign", 1).err
    assert "no open account to pay from. Its stake is reserved" in run("desk", "payout", 1).err
    hall.anyone.fund(1)
    assert "has orders and no rules" in run("run", 1, "--once").err
    hall.at(2, 4)
    assert '"filled"' in run("run", 1, "--strategy", "hold.py", "--once").err


def test_only_after_costs_a_second_fee_and_only_once(run, hall, tmp_path):
    run(*SIT, "--no-backtest", "--payee", hall.payee.address)
    assert run(*SIT, "--json").json["payee"] == hall.payee.address
    assert "give --after ID" in run(*SIT, "--again").err
    assert "There is no exam 9" in run(*SIT, "--after", 9).err
    (tmp_path / "hold.py").write_text(HOLD.replace("NVDA", "TSLA"))
    assert "Your exam 1 is under way, on NVDA" in run(*SIT).err
    assert paid(hall) == 1

    again = *SIT, "--after", 1, "--no-backtest", "--json"
    assert [run(*again).json["id"] for _ in "12"] == [2, 2]
    assert run("exam", "resign", 2).out == "Exam 2 is resigned.\n"
    found = run(*again).json
    assert (found["id"], found["status"], paid(hall)) == (2, "failed", 2)

    strangers = hall.desk.using(hall.firm)
    hall.world.give(hall.firm, usdg_units=hall.desk.terms.entry_fee)
    assert "not a forward exam of yours" in run(*SIT, "--after", strangers.enter(["NVDA"]).id).err


def test_another_file_posts_no_order_unless_it_is_told_to_take_over(run, hall, tmp_path):
    (tmp_path / "other.py").write_text(HOLD)
    other = "exam", "sit", "other.py", "--forward", "--once", "--no-backtest"
    run(*SIT, "--no-backtest")
    hall.at(0, 1)
    refused = run(*other)
    assert (refused.code, "--take-over 1" in refused.err, hall.desk.orders(1)) == (2, True, ())

    assert run(*other, "--after", 1, "--json").json["id"] == 2
    assert run(*SIT, "--json").json["id"] == 1
    assert "It goes on with --after 1." in " ".join(run(*other).err.split())
    taken = run(*other, "--take-over", 1, "--json")
    assert (taken.json["id"], "strategy_changed" in taken.err) == (1, True)
    assert (run(*SIT).code, paid(hall)) == (2, 2)


def test_a_command_keeps_to_the_exam_that_it_paid_for(run, hall, tmp_path):
    (tmp_path / "hold.py").write_text(HOLD.replace(", 1)", ", self.share)") + "    share = 1.0\n")
    first = *SIT, "--no-backtest", "--json", "--param", "share=0.2"
    second = *SIT, "--no-backtest", "--json", "--param", "share=0.9", "--after", 1
    run(*first)
    run(*second)
    hall.at(0, 1)
    assert [run(*each).json["id"] for each in (first, second)] == [1, 2]
    assert [[each.weight_bps for each in hall.desk.orders(n)] for n in (1, 2)] == [[2000], [9000]]

    run("exam", "resign", 1)
    ended = run(*first)
    assert (ended.code, ended.json["id"], ended.json["status"]) == (0, 1, "failed")
    assert "Your exam 2 is under way, and this command posts no order" in ended.err
    assert (len(hall.desk.orders(2)), paid(hall)) == (1, 2)


def test_a_payee_that_could_not_be_paid_is_refused_before_anything_is_sent(run, hall):
    height = hall.node.block().number
    for payee in ("0x" + "00" * 20, hall.desk.address):
        assert "a payout to it would be lost" in run(*SIT, "--payee", payee).err
    assert hall.node.block().number == height


def test_after_an_ending_no_edit_or_other_payee_costs_a_fee(run, hall, tmp_path):
    run(*SIT, "--no-backtest")
    run("exam", "resign", 1)
    assert "has ended. To pay for another exam, give --after 1" in run(*SIT, "--payee", OTHER).err
    run(*SIT, "--no-backtest", "--after", 1)
    run("exam", "resign", 2)
    (tmp_path / "hold.py").write_text(HOLD.replace("NVDA", "TSLA"))
    for flags in ((), ("--after", 1)):
        assert "give --after 2" in run(*SIT, *flags).err
    assert paid(hall) == 2


def test_an_exam_that_this_data_folder_does_not_know_must_be_taken_over(run, hall):
    hall.world.give(hall.firm, usdg_units=hall.desk.terms.entry_fee)
    hall.desk.using(hall.firm).enter(["NVDA"], agent=hall.candidate, payee=hall.payee)
    hall.at(0, 1)
    assert "give --take-over 1" in run(*SIT).err
    assert "cannot be changed" in run(*SIT, "--take-over", 1, "--payee", OTHER).err
    assert hall.desk.orders(1) == ()
    run(*SIT, "--take-over", 1, "--payee", hall.payee.address)
    assert (len(hall.desk.orders(1)), run(*SIT).code, paid(hall)) == (1, 0, 0)


def entrant(hall, file):
    return Entrant(hall.desk.using(hall.candidate), LiveStrategy(load_strategy(file), {}), None)


def test_of_two_that_start_together_one_pays_and_the_exam_is_its_own(hall, tmp_path):
    (tmp_path / "other.py").write_text(HOLD)
    first, second = entrant(hall, "hold.py"), entrant(hall, "other.py")
    assert first.find(None) is second.find(None) is None
    offer = hall.desk.forward_offer(["NVDA"])
    first.enter(offer)
    with pytest.raises(BusyError, match="has just got exam 1"):
        second.enter(offer)
    assert paid(hall) == 1

    # Nothing has sat it yet, as after a crash while the fee was on its way.
    assert entrant(hall, "hold.py").find(None).id == 1
    with pytest.raises(InputError, match=r"It is sat by hold\.py:Hold\."):
        entrant(hall, "other.py").find(None)


def test_an_entry_that_loses_its_nonce_has_no_claim_on_the_winners_exam(hall):
    class Overtaken:
        address = hall.candidate.address

        def sign_transaction(self, fields):
            hall.desk.using(hall.candidate).enter(["NVDA"], payee=hall.payee)
            return hall.candidate.sign_transaction(fields)

    node = Node.of(hall.network, clock=FakeClock(), remember=False)
    desk, live = (
        Desk(node, hall.desk.address, Overtaken()),
        LiveStrategy(load_strategy("hold.py"), {}),
    )
    with pytest.raises(BusyError, match="has just got exam 1"):
        Entrant(desk, live, None).enter(desk.forward_offer(["NVDA"]))
    with pytest.raises(InputError, match="does not say what sits it"):
        Entrant(desk, live, None).find(None)


def test_resigning_shows_the_exam_and_spares_one_that_is_won(run, hall):
    run(*SIT, "--no-backtest")
    for minutes in (0, 390):
        hall.at(0, minutes)
        run(*SIT)
    hall.at(1, 389)
    assert "has reached its target, and resigning would fail it" in run("exam", "resign", 1).err
    assert hall.desk.exam(1).grade is None

    assert "Your exam 1 is under way, and" in run(*SIT, "--no-backtest", "--after", 1).err
    assert "Symbols: NVDA" in run("exam", "resign", 2).err
    assert "Exam 2 has already ended. Its payee resigned" in run("exam", "resign", 2).err
    assert "It ended with no round graded." in run("exam", "status", 2).out


def test_the_log_says_each_order_fill_and_close_in_words(run, hall):
    run(*SIT, "--no-backtest")
    hall.at(0, 1)
    assert '"what": "hold 100.00%, at the next round"' in run(*SIT).err
    hall.at(0)
    log = [json.loads(line) for line in run(*SIT).err.splitlines() if line.startswith("{")]
    assert [each["side"] for each in log if each["event"] == "order_filled"] == ["buy", "sell"]
    (close,) = (each for each in log if each["event"] == "session_closed")
    assert (close["at"], close["scoreBps"]) == ("2026-10-27 20:00:00 UTC", 88)


def test_paper_trading_has_the_desks_stake(run, hall):
    hall.at(1, 5)
    said = run("run", "hold.py", "--dry-run", "--once").err
    assert ('"cash": 1000000000' in said, "on paper, with 1000.00 USDG" in said) == (True, True)


def test_a_key_with_no_ether_is_told_so(run, hall):
    run(*SIT, "--no-backtest", "--payee", hall.payee.address)
    hall.rpc("anvil_setBalance", hall.payee.address, "0x0")
    assert f"{hall.payee.address} has too little ether" in run("exam", "resign", 1).err


def test_the_backtest_comes_first_and_a_strategy_that_fails_it_pays_nothing(run, hall, tmp_path):
    hall.at(1)
    (tmp_path / "hold.py").write_text(HOLD.replace(", 1)", ", 40)"))
    ran = run(*SIT)
    assert (ran.code, "hold.py, line 5" in ran.err, paid(hall)) == (2, True, 0)

    (tmp_path / "hold.py").write_text(HOLD)
    assert "NVDA, on 3 sessions from 2026-10-26 to 2026-10-28" in run(*SIT).err


def test_a_feed_or_a_pool_that_is_not_the_networks_is_refused(run, hall, tmp_path):
    stocks = hall.network.symbols
    feed = attrs.evolve(stocks["NVDA"], feed=stocks["TSLA"].feed)
    pool = attrs.evolve(stocks["NVDA"], fee=10_000)
    for symbols in ({**stocks, "NVDA": feed}, {**stocks, "NVDA": pool}, {"TSLA": stocks["TSLA"]}):
        (tmp_path / "sandbox.json").write_text(
            attrs.evolve(hall.network, symbols=symbols).to_json()
        )
        ran = run(*SIT, "--yes")
        assert (ran.code, "No fee was paid" in ran.err, paid(hall)) == (1, True, 0)


def test_an_offer_is_checked_though_the_listings_are_right_again(hall):
    offer = hall.desk.forward_offer(["NVDA"])
    stocks = (attrs.evolve(offer.stocks[0], fee=10_000),)
    with pytest.raises(ChainError, match="NVDA's fee tier is 10000, not"):
        check_offer(hall.desk, attrs.evolve(offer, stocks=stocks), hall.network)


@pytest.mark.parametrize("which", ["desk", "forward"])
def test_code_that_is_not_genuine_is_refused(run, hall, which):
    address = (hall.desk if which == "desk" else hall.desk.forward_exams()).address
    hall.rpc("anvil_setCode", address, "0x" + hall.node.code(address).hex() + "00")
    ran = run(*SIT, "--yes")
    assert (ran.code != 0, paid(hall)) == (True, 0)
    assert "not the code of any release" in ran.err or "no genuine forward exam" in ran.err


def test_a_calendar_that_the_firm_has_emptied_is_refused(run, hall):
    examiner = Examiner.of(hall.desk.using(hall.firm))
    offer = hall.desk.forward_offer(["NVDA"])
    for day in offer.sessions[10:14]:
        examiner.contract.correct(day.open // 86_400, 0).send(hall.firm)
    assert "its calendar is wrong on 4 days" in run(*SIT).err
    checked = run("network", "check")
    assert (checked.code, "it differs on 4 days" in checked.out) == (1, True)
    with pytest.raises(OfferChanged):
        hall.desk.using(hall.candidate).enter(offer)


def test_with_no_place_or_no_usdg_nothing_is_sent(run, hall):
    with pytest.raises(InputError, match=r"The entry fee is 23\.20 USDG, and .* has 0\.00 USDG"):
        hall.anyone.enter(["NVDA"])
    hall.desk.using(hall.firm).set_places(0)
    assert "no free place for a forward exam: 0 of 0" in run(*SIT).err


def test_a_desk_whose_forward_exams_are_false_still_serves_replay_exams(hall):
    address = hall.desk.forward_exams().address
    hall.rpc("anvil_setCode", address, "0x" + hall.node.code(address).hex() + "00")
    desk = Desk(hall.node, hall.desk.address)
    assert (desk.terms, desk.places().total) == (attrs.evolve(hall.desk.terms, forward=None), 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("exam", "sit", "hold.py"), "add --forward"),
        (("demo", "hold.py"), "add --forward"),
        (("exam", "sit", "rules.json", "--once"), "--once has a use only with --forward"),
        ((*SIT, "--agent", "0x" + "11" * 20), "--agent has a use only with a replay exam"),
        (("demo", "--forward", "--examiner"), "--examiner has a use only with a replay exam"),
    ],
)
def test_a_flag_of_the_other_exam_is_refused(run, hall, arguments, words):
    ran = run(*arguments)
    assert (ran.code, words in ran.err) == (2, True)


def test_a_sale_in_the_night_does_not_stop_the_next_days_buying(run, hall):
    exam_id = hall.sit_and_pass(hall.enter())
    vault = hall.anyone.fund(exam_id).using(hall.agent)
    hall.at(2, 10)
    vault.execute(vault.quote(buy="NVDA", usdg="100"))
    hall.at(3, -20)
    assert vault.quote(buy="NVDA", usdg="100").refusal.name == "OFF_HOURS"
    hall.anyone.close(exam_id, "NVDA")
    command = "run", exam_id, "--strategy", "hold.py", "--once"
    run(*command)
    hall.at(3, 1)
    assert '"side": "buy"' in run(*command).err
    assert vault.balances()["NVDA"]


@pytest.mark.campaign
def test_the_demo_goes_from_the_fee_to_a_payout(run):
    found = run("demo", "--forward", "--json").json
    (exam,), payout = found["exams"], found["account"]["payout"]
    assert (exam["passed"], found["verified"], found["entryFee"]) == (True, True, 232_000_000)
    assert payout["payeeShare"] == payout["profit"] * 8 // 10 > 0
    assert found["account"]["balance"] == found["account"]["stake"]


@pytest.mark.campaign
def test_the_demos_grades_are_those_of_its_orders(run, recorded, recorded_folder, tmp_path):
    (tmp_path / "bounce.py").write_text(BOUNCE)
    found = run("demo", tmp_path / "bounce.py", "--forward", "--rounds", recorded_folder, "--json")
    for exam in found.json["exams"]:
        terms = ForwardTerms(sessions=exam["terms"]["sessions"])
        again = backtest(read_orders(exam["orders"], "demo"), recorded, exam["start"], exam=terms)
        assert (again.passed, again.score_bps) == (exam["passed"], exam["scoreBps"])
        assert (str(again.sessions[-1].day), len(exam["orders"]) > 9) == (exam["lastDay"], True)
