"""The whole compiled Desk beside a model of its statuses, balances, debts and seats."""

from collections import Counter

import attrs
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support.markets import make_rules
from vettorix import Refusal, Status, Writ
from vettorix.chain.bindings import errors
from vettorix.errors import ContractError
from vettorix.protocol import split

RULES = make_rules()
WEEK = 7 * 86_400
picks, payees = st.integers(0, 3), st.sampled_from(["payee", "stranger"])


@attrs.define
class Model:
    id: int
    payee: str
    status: Status = Status.COMMITTED
    vault: object = None
    writ: Writ | None = None
    cash: int = 0
    stock: int = 0


class DeskMachine(RuleBasedStateMachine):
    """Each rule works out from the model alone whether the Desk must refuse, and with what."""

    def __init__(self, real, seen):
        super().__init__()
        real.reset()
        self.real, self.seen, self.terms, self.now = real, seen, real.TERMS, real.START
        self.firm = real.desk.using(real.firm)
        self.exams, self.frozen, self.paused = [], set(), False
        self.cash, self.stock = 2 * self.terms.stake, 0
        self.paid, self.owed = Counter(), Counter()

    def attempt(self, action, refusal):
        """Run an action, and say whether it went through."""
        if refusal:
            with pytest.raises(refusal):
                action()
            self.seen[refusal.__name__] += 1
        else:
            action()
        return not refusal

    def pick(self, index):
        return self.exams[index % len(self.exams)]

    def key(self, name):
        return getattr(self.real, name)

    def seated(self):
        return sum(e.status is Status.FUNDED and self.now < e.writ.expiry for e in self.exams)

    def free_cash(self):
        return self.cash - self.owed.total()

    @initialize(funded=st.booleans(), gift=st.sampled_from([500_000, 0]))
    def begin(self, funded, gift):
        """Start most runs part of the way, or few would get as far as a debt."""
        self.sit("payee", Status.PASSED)
        if funded:
            self.fund(0)
            self.donate(0, gift)

    @rule(payee=payees, until=st.sampled_from([Status.PASSED] * 3 + list(Status)[1:4]))
    def sit(self, payee, until):
        desk = self.real.desk
        exam = Model(
            desk.commit(RULES, agent=self.real.agent, payee=self.key(payee)).id, payee, until
        )
        self.exams.append(exam)
        if until >= Status.DRAWN:
            self.real.mine(3)
            desk.draw(exam.id)
        if until >= Status.FAILED:
            desk.reveal(exam.id, RULES)
            desk.contract.grade(exam.id, 1, until is Status.PASSED, RULES.hash).send(
                self.real.grader
            )

    @rule(index=picks)
    def fund(self, index):
        exam = self.pick(index)
        refusal = (
            (exam.status is not Status.PASSED and errors.WrongStatus)
            or (self.seated() == self.terms.seats and errors.NoFreeSeat)
            or (self.free_cash() < self.terms.stake and errors.TreasuryTooLow)
        )
        if self.attempt(lambda: self.firm.fund(exam.id), refusal):
            exam.status, exam.writ = Status.FUNDED, Writ.under(self.terms, self.now)
            exam.vault = self.firm.vault(exam.id).using(self.real.agent)
            exam.cash, self.cash = self.terms.stake, self.cash - self.terms.stake

    @rule(index=picks, buy=st.booleans())
    def trade(self, index, buy):
        exam = self.pick(index)
        if not (amount := min(exam.cash, 500_000) if buy else exam.stock):
            return
        side, inactive = {"buy" if buy else "sell": "NVDA"}, exam.writ.check_active(self.now)
        if self.paused and not inactive:
            self.attempt(lambda: exam.vault.quote(**side, units=amount), ContractError)
        elif outcome := exam.vault.execute(exam.vault.quote(**side, units=amount)):
            assert not inactive
            exam.cash += -amount if buy else outcome.amount_out
            exam.stock += outcome.amount_out if buy else -amount
            self.seen["filed"] += 1
        else:
            assert outcome.refusal is inactive or (
                not inactive and outcome.refusal >= Refusal.OVER_TRADE_CAP
            )

    @rule(index=picks)
    def quash(self, index):
        exam = self.pick(index)
        refusal = (exam.status is not Status.FUNDED and errors.WrongStatus) or (
            exam.writ.quashed and errors.AlreadyQuashed
        )
        if self.attempt(lambda: self.firm.quash(exam.id), refusal):
            exam.writ = attrs.evolve(exam.writ, quashed=True)

    @rule(
        index=picks, to_claim=st.booleans(), caller=st.sampled_from(["firm", "payee", "stranger"])
    )
    def settle(self, index, to_claim, caller):
        exam, desk = self.pick(index), self.firm.using(self.key(caller))
        refusal = (
            (to_claim and caller not in ("firm", exam.payee) and errors.NotFirmOrPayee)
            or (exam.status is not Status.FUNDED and errors.WrongStatus)
            or (not exam.writ.quashed and self.now < exam.writ.expiry and errors.NotDue)
        )
        settle = desk.settle_to_claim if to_claim else desk.settle
        if not self.attempt(lambda: settle(exam.id), refusal):
            return
        share, deferred = split(exam.cash, self.terms).payee, to_claim or exam.payee in self.frozen
        (self.owed if deferred else self.paid)[exam.payee] += share
        self.cash += exam.cash - (0 if deferred else share)
        exam.status, exam.cash = Status.SETTLED, 0
        if not self.paused:
            self.stock, exam.stock = self.stock + exam.stock, 0
        self.seen["owed" if deferred else "paid"] += share

    @rule(payee=payees)
    def claim(self, payee):
        refusal = (not self.owed[payee] and errors.NothingOwed) or (
            payee in self.frozen and errors.AddressFrozen
        )
        if self.attempt(lambda: self.real.desk.claim(self.key(payee)), refusal):
            self.paid[payee] += self.owed[payee]
            self.cash -= self.owed.pop(payee)

    @rule(index=picks, cash=st.booleans())
    def recover(self, index, cash):
        exam = self.pick(index)
        refusal = (
            (exam.status is not Status.SETTLED and errors.WrongStatus)
            or (not (exam.cash if cash else exam.stock) and errors.NothingToRecover)
            or (not cash and self.paused and errors.IsPaused)
        )
        if not self.attempt(
            lambda: self.real.desk.recover(exam.id, "USDG" if cash else "NVDA"), refusal
        ):
            return
        if cash:
            self.cash, exam.cash = self.cash + exam.cash, 0
        else:
            self.stock, exam.stock = self.stock + exam.stock, 0

    @rule(excess=st.sampled_from([1, 0, -2_000_000]))
    def sweep(self, excess):
        amount = max(self.free_cash() + excess, 0)
        refusal = excess > 0 and errors.TreasuryTooLow
        if self.attempt(lambda: self.firm.sweep("USDG", self.real.firm, units=amount), refusal):
            self.cash -= amount

    @rule(index=picks, amount=st.sampled_from([1, 7, 3_000_000]))
    def donate(self, index, amount):
        exam = self.pick(index)
        self.real.usdg.mint(exam.vault or self.firm, amount).send(self.real.firm)
        if exam.vault:
            exam.cash += amount
        else:
            self.cash += amount

    @rule(payee=payees)
    def toggle_freeze(self, payee):
        self.frozen ^= {payee}
        self.real.usdg.set_frozen(self.key(payee), payee in self.frozen).send(self.real.firm)

    @rule()
    def toggle_pause(self):
        self.paused = not self.paused
        self.real.stocks["NVDA"].set_paused(self.paused).send(self.real.firm)

    @rule(seconds=st.sampled_from([WEEK, WEEK - 1, 1, 86_400]))
    def wait(self, seconds):
        self.real.advance(seconds)
        self.now += seconds

    @invariant()
    def the_desk_equals_the_model(self):
        desk, usdg, nvda = self.firm, self.firm.usdg, self.real.stocks["NVDA"]
        assert [exam.status for exam in desk.exams()] == [exam.status for exam in self.exams]
        assert (usdg.balance_of(desk), nvda.balance_of(desk).call()) == (self.cash, self.stock)
        assert desk.total_owed() == self.owed.total() <= self.cash
        assert desk.free_seats() == self.terms.seats - self.seated() >= 0
        for payee in ("payee", "stranger"):
            found = usdg.balance_of(self.key(payee)), desk.owed(self.key(payee))
            assert found == (self.paid[payee], self.owed[payee])
        for exam in self.exams:
            self.seen[exam.status.name] += 1
            if exam.vault:
                found = usdg.balance_of(exam.vault), nvda.balance_of(exam.vault).call()
                assert found == (exam.cash, exam.stock)


@pytest.mark.campaign
def test_statuses_balances_debts_and_seats_follow_the_model(real):
    seen = Counter()
    run_state_machine_as_test(
        lambda: DeskMachine(real, seen),
        settings=settings(max_examples=settings().max_examples // 4, stateful_step_count=25),
    )
    assert seen["FUNDED"]
    assert seen["SETTLED"]


def test_a_fixed_walk_holds_the_model_to_every_status_and_refusal(real):
    """A short random campaign can miss a branch of the model. This cannot."""
    machine = DeskMachine(real, seen := Counter())
    walk = [
        *[("sit", "payee", Status.PASSED)] * 3,
        *[("sit", "stranger", status) for status in list(Status)[1:4]],
        *[("fund", 0), ("fund", 1), ("fund", 2), ("fund", 3), ("trade", 0, True)],
        *[
            ("trade", 1, True),
            ("trade", 1, False),
            ("donate", 0, 3_000_000),
            ("donate", 1, 3_000_000),
        ],
        *[("settle", 0, False, "firm"), ("quash", 0), ("quash", 0), ("trade", 0, False)],
        *[("toggle_freeze", "payee"), ("toggle_pause",), ("trade", 1, True)],
        *[("settle", 0, True, "stranger"), ("settle", 0, False, "stranger"), ("claim", "payee")],
        *[("sweep", 1), ("sweep", 0), ("fund", 2), ("recover", 0, False), ("toggle_pause",)],
        *[("recover", 0, False), ("recover", 0, True), ("donate", 0, 7), ("recover", 0, True)],
        *[("toggle_freeze", "payee"), ("claim", "payee"), ("claim", "payee"), ("wait", WEEK)],
        *[("settle", 1, False, "payee"), ("fund", 2)],
    ]
    for name, *arguments in walk:
        getattr(machine, name)(*arguments)
        machine.the_desk_equals_the_model()
    assert set(+seen) == {
        *(status.name for status in list(Status)[1:]),
        *("filed", "owed", "paid", "WrongStatus", "NoFreeSeat", "TreasuryTooLow", "NotDue"),
        *("AlreadyQuashed", "NotFirmOrPayee", "NothingOwed", "NothingToRecover", "AddressFrozen"),
        *("IsPaused", "ContractError"),
    }
