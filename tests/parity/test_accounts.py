"""The whole compiled Desk beside a model of its statuses, balances, debts, seats and closings."""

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

from tests.support.markets import dollars, make_rules
from vettorix import Status, Writ
from vettorix.chain.bindings import errors
from vettorix.errors import ContractError
from vettorix.protocol import Swap, VaultState, guard, split
from vettorix.protocol.guard import GuardState, Holding

RULES = make_rules()
DAY = 86_400
WEEK, GRACE, RECOVERY = 7 * DAY, 4 * DAY, 30 * DAY
FEE = 500
picks, payees = st.integers(0, 3), st.sampled_from(["payee", "stranger"])
callers, prices = st.sampled_from(["firm", "payee", "stranger"]), st.sampled_from([200, 220, 170])


@attrs.define
class Model:
    id: int
    payee: str
    status: Status = Status.COMMITTED
    vault: object = None
    writ: Writ | None = None
    cash: int = 0
    stock: int = 0
    grace_ends_at: int = 0
    recoverable_at: int = 0
    balance: int = 0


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
        self.pool = 200
        self.publish(200)

    def attempt(self, action, refusal):
        """Run an action, and return its result, or else True, if it went through."""
        if refusal:
            with pytest.raises(refusal):
                action()
            self.seen[refusal.__name__] += 1
            return False
        return action() or True

    def pick(self, index):
        return self.exams[index % len(self.exams)]

    def key(self, name):
        return getattr(self.real, name)

    def seated(self):
        return sum(e.status is Status.FUNDED and self.now < e.writ.expiry for e in self.exams)

    def free_cash(self):
        return self.cash - self.owed.total()

    def guard(self, exam):
        stocks = {"NVDA": Holding(exam.stock, dollars(self.feed), self.published_at)}
        return GuardState(floor=self.terms.floor, feed_band_bps=100, cash=exam.cash, stocks=stocks)

    def at_pool(self, amount, *, buy=False):
        """What a trade brings, but for its impact, which is too small to tell here."""
        net = amount * (10**6 - FEE) // 10**6
        return net * 10**20 // dollars(self.pool) if buy else net * dollars(self.pool) // 10**20

    def sale_fails(self, exam, amount):
        is_off = self.guard(exam).is_sale_off_feed("NVDA", amount, self.at_pool(amount), FEE)
        return self.paused or is_off

    def book(self, exam, sale):
        assert sale.proceeds == pytest.approx(self.at_pool(sale.amount), rel=1e-4, abs=2)
        exam.cash, exam.stock = exam.cash + sale.proceeds, exam.stock - sale.amount
        self.seen["sold"] += 1

    def collect(self, exam, amount, *, deferred):
        before = split(exam.balance, self.terms).payee
        exam.cash, exam.balance = exam.cash - amount, exam.balance + amount
        share = split(exam.balance, self.terms).payee - before
        (self.owed if deferred else self.paid)[exam.payee] += share
        self.cash += amount - (0 if deferred else share)
        self.seen["owed" if deferred else "paid"] += share

    def end_fault(self, exam):
        return (exam.status is not Status.FUNDED and errors.WrongStatus) or (
            not exam.writ.quashed and self.now < exam.writ.expiry and errors.NotDue
        )

    @initialize(steps=st.sampled_from([2, 1, 0]), gift=st.sampled_from([500_000, 0]))
    def begin(self, steps, gift):
        """Start most runs part of the way, or few would get as far as a debt."""
        self.sit("payee", Status.PASSED)
        if steps:
            self.fund(0)
            self.trade(0, buy=True)
            self.donate(0, gift)
        if steps == 2:
            self.quash(0, "firm")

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
            exam.grace_ends_at = exam.writ.expiry + GRACE
            exam.cash, self.cash = self.terms.stake, self.cash - self.terms.stake

    @rule(index=picks, buy=st.booleans())
    def trade(self, index, buy):
        exam = self.pick(index)
        if not (amount := min(exam.cash, 900_000) if buy else exam.stock):
            return
        out, pair = self.at_pool(amount, buy=buy), ("USDG", "NVDA") if buy else ("NVDA", "USDG")
        if min(amount, out) < 1_000:
            return
        refusal = VaultState(
            writ=exam.writ,
            now=self.now,
            usdg="USDG",
            fees={"NVDA": FEE},
            allowed=["NVDA"],
            spent_today=exam.vault.contract.spent_today().call(),
            guard=self.guard(exam),
        ).refusal(Swap(*pair, amount, 1, FEE), floor=0, amount_out=out)
        side = {"buy" if buy else "sell": "NVDA"}
        if self.paused and not exam.writ.check_active(self.now):
            self.attempt(lambda: exam.vault.quote(**side, units=amount), ContractError)
            return
        outcome = exam.vault.execute(exam.vault.quote(**side, units=amount))
        assert getattr(outcome, "refusal", None) is refusal
        self.seen[refusal.name if refusal else "filed"] += 1
        if outcome:
            exam.cash += -amount if buy else outcome.amount_out
            exam.stock += outcome.amount_out if buy else -amount

    @rule(index=picks, caller=callers)
    def quash(self, index, caller):
        exam = self.pick(index)
        may = caller in ("firm", exam.payee) or self.guard(exam).can_be_stopped
        refusal = (
            (exam.status is not Status.FUNDED and errors.WrongStatus)
            or (exam.writ.quashed and errors.AlreadyQuashed)
            or (not may and errors.NotUnderFloor)
        )
        if self.attempt(lambda: self.firm.using(self.key(caller)).quash(exam.id), refusal):
            exam.writ = attrs.evolve(exam.writ, quashed=True)
            exam.grace_ends_at = min(self.now, exam.writ.expiry) + GRACE
            self.seen["stopped"] += caller not in ("firm", exam.payee)

    @rule(index=picks, parts=st.sampled_from([1, 2]))
    def close(self, index, parts):
        exam = self.pick(index)
        if self.at_pool(amount := exam.stock // parts) < 1_000:
            return
        refusal = not exam.recoverable_at and self.end_fault(exam)
        refusal = refusal or (self.sale_fails(exam, amount) and ContractError)
        if sale := self.attempt(
            lambda: self.real.desk.close(exam.id, "NVDA", units=amount), refusal
        ):
            self.book(exam, sale)
            if exam.recoverable_at:
                self.collect(exam, sale.proceeds, deferred=True)
                self.seen["resettled"] += 1

    @rule(index=picks, to_claim=st.booleans(), caller=callers)
    def settle(self, index, to_claim, caller):
        exam, desk = self.pick(index), self.firm.using(self.key(caller))
        in_grace = self.now < exam.grace_ends_at
        sells = bool(in_grace and exam.stock and not self.sale_fails(exam, exam.stock))
        is_dust = self.guard(exam).stocks["NVDA"].value <= self.terms.stake // guard.DUST_PARTS
        refusal = (
            (to_claim and caller not in ("firm", exam.payee) and errors.NotFirmOrPayee)
            or self.end_fault(exam)
            or (in_grace and not sells and not is_dust and errors.StockLeft)
        )
        settle = desk.settle_to_claim if to_claim else desk.settle
        if not (done := self.attempt(lambda: settle(exam.id), refusal)):
            return
        assert [sale.amount for sale in done.sold] == [exam.stock] * sells
        for sale in done.sold:
            self.book(exam, sale)
        assert [each.amount for each in done.unsold] == [exam.stock] * bool(exam.stock)
        self.collect(exam, exam.cash, deferred=to_claim or exam.payee in self.frozen)
        exam.status = Status.SETTLED
        exam.recoverable_at = self.now + RECOVERY if exam.stock or not in_grace else 0

    @rule(price=prices)
    def publish(self, price):
        self.real.publish("NVDA", price)
        self.feed, self.published_at = price, self.now

    @rule(price=prices)
    def move_market(self, price):
        if not self.paused:
            self.real.move_price("NVDA", price)
            self.pool = price
            self.wait(300)
            self.publish(price)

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
            or (not cash and self.now < exam.recoverable_at and errors.NotRecoverableYet)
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

    @rule(seconds=st.sampled_from([WEEK, WEEK - 1, 1, DAY, GRACE, RECOVERY]))
    def wait(self, seconds):
        self.real.advance(seconds)
        self.now += seconds

    @invariant()
    def the_desk_equals_the_model(self):
        desk, usdg, nvda = self.firm, self.firm.usdg, self.real.stocks["NVDA"]
        assert [exam.status for exam in desk.exams()] == [exam.status for exam in self.exams]
        assert (usdg.balance_of(desk), nvda.balance_of(desk).call()) == (self.cash, self.stock)
        assert desk.total_owed() == self.owed.total() <= self.cash
        assert desk.free_seats() == self.terms.seats - self.seated()
        for payee in ("payee", "stranger"):
            found = usdg.balance_of(self.key(payee)), desk.owed(self.key(payee))
            assert found == (self.paid[payee], self.owed[payee])
        for exam in self.exams:
            self.seen[exam.status.name] += 1
            if exam.vault:
                found = usdg.balance_of(exam.vault), nvda.balance_of(exam.vault).call()
                assert found == (exam.cash, exam.stock)
                closing = desk.closing(exam.id)
                found = closing.grace_ends_at, closing.recoverable_at
                assert found == (exam.grace_ends_at, exam.recoverable_at)


@pytest.mark.parametrize("share", [16, pytest.param(4, marks=pytest.mark.campaign)])
def test_statuses_balances_debts_and_seats_follow_the_model(real, share):
    seen = Counter()
    run_state_machine_as_test(
        lambda: DeskMachine(real, seen),
        settings=settings(max_examples=settings().max_examples // share, stateful_step_count=25),
    )
    assert seen["FUNDED"]
    assert seen["SETTLED"] or share > 4


def test_a_fixed_walk_holds_the_model_to_every_status_and_refusal(real):
    """A short random campaign can miss a branch of the model. This cannot."""
    machine = DeskMachine(real, seen := Counter())
    walk = [
        *[("sit", "payee", Status.PASSED)] * 3,
        *[("sit", "stranger", status) for status in list(Status)[1:4]],
        *[("fund", 0), ("fund", 1), ("fund", 2), ("fund", 3), ("trade", 0, True)],
        *[("trade", 1, True), ("trade", 1, False), ("donate", 0, 3_000_000), ("close", 0, 1)],
        *[("donate", 1, 3_000_000), ("settle", 0, False, "firm"), ("quash", 0, "stranger")],
        *[("quash", 0, "payee"), ("quash", 0, "firm"), ("trade", 0, False), ("close", 0, 2)],
        *[("toggle_freeze", "payee"), ("toggle_pause",), ("trade", 1, True)],
        *[("settle", 0, True, "stranger"), ("settle", 0, False, "stranger"), ("wait", GRACE)],
        *[("settle", 0, False, "stranger"), ("claim", "payee"), ("recover", 0, False)],
        *[("sweep", 1), ("sweep", 0), ("fund", 2), ("toggle_pause",), ("close", 0, 2)],
        *[("trade", 1, True), ("publish", 200), ("trade", 1, True), ("wait", WEEK - GRACE)],
        *[("publish", 220), ("settle", 1, False, "payee"), ("toggle_freeze", "payee")],
        *[("move_market", 220), ("settle", 1, False, "payee"), ("wait", RECOVERY)],
        *[("toggle_pause",), ("recover", 0, False), ("toggle_pause",), ("recover", 0, False)],
        *[("recover", 0, True), ("donate", 0, 7), ("recover", 0, True), ("claim", "payee")],
        *[("claim", "payee"), ("fund", 2), ("publish", 220), ("trade", 2, True)],
        *[("move_market", 170), ("trade", 2, True), ("quash", 2, "stranger")],
        ("settle", 2, False, "stranger"),
    ]
    for name, *arguments in walk:
        getattr(machine, name)(*arguments)
        machine.the_desk_equals_the_model()
    assert set(+seen) == {
        *(status.name for status in list(Status)[1:]),
        *("filed", "owed", "paid", "sold", "resettled", "stopped"),
        *("QUASHED", "OFF_FEED", "OVER_LOSS_LIMIT"),
        *("WrongStatus", "NoFreeSeat", "TreasuryTooLow", "NotDue", "AlreadyQuashed"),
        *("NotFirmOrPayee", "NothingOwed", "NothingToRecover", "AddressFrozen", "IsPaused"),
        *("NotUnderFloor", "StockLeft", "NotRecoverableYet", "ContractError"),
    }
