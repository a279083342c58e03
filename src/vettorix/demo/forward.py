"""A forward exam from its entry to a payout."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, Final

from attrs import frozen

from vettorix.chain import Payout, Settlement
from vettorix.infra.formats import (
    format_bps,
    format_count,
    format_percent,
    format_price,
    format_usdg,
)
from vettorix.lab.backtest import backtest
from vettorix.protocol import ForwardTerms, Session, Terms, trading_days
from vettorix.protocol.forward import ForwardResult
from vettorix.protocol.symbols import require_symbols
from vettorix.protocol.units import CASH_DECIMALS
from vettorix.roles import ForwardVerification, Runner, grade, verify_forward, wind_up
from vettorix.roles.runner.schedule import flatten_at
from vettorix.rounds import Rounds
from vettorix.sandbox import Sandbox
from vettorix.trading.strategy import Strategy
from vettorix.trading.strategy.loading import StrategyLike, as_strategy, build_strategy

MAX_ENTRIES: Final = 3

_ACCOUNT_SESSIONS: Final = 3
# Picked with hindsight, so that the default run passes soon and has a profit to pay out.
_SIMULATED_FROM: Final = date(2026, 3, 11)
_SIMULATED_UNTIL: Final = date(2026, 11, 11)


class HoldAllDay(Strategy):
    """It has no edge. The demo's days are lucky ones."""

    symbols = ("NVDA",)

    def on_open(self) -> None:
        """Buy with everything."""
        self.order("NVDA", weight=1)


@frozen
class ForwardDemo:
    """What a run of the forward demo did. Amounts are USDG units."""

    exams: tuple[ForwardVerification, ...]
    terms: Terms
    payout: Payout | None
    """None unless a pass's account made a profit."""
    settlement: Settlement | None
    """None unless an exam was passed."""

    @property
    def verified(self) -> bool:
        """Whether every grade survived its check."""
        return all(each.ok for each in self.exams)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as `vettorix demo --forward --json` prints it."""
        account = {}
        if self.settlement:
            payout = self.payout and self.payout.to_dict()
            account = {"stake": self.terms.stake, "payout": payout, **self.settlement.to_dict()}
        return {
            "simulated": any(each.result.simulated for each in self.exams),
            "derived": any(each.result.derived for each in self.exams),
            "verified": self.verified,
            "entryFee": self.terms.entry_fee,
            "exams": [each.to_dict() for each in self.exams],
            **({"account": account} if account else {}),
        }


def run_forward_demo(
    strategy: StrategyLike | None,
    rounds: Rounds | None,
    *,
    say: Callable[[str], None],
    on_result: Callable[[ForwardResult], None],
) -> ForwardDemo:
    """Enter until a pass, a few times at most, and trade its account until it can pay out."""
    traded = HoldAllDay if strategy is None else as_strategy(strategy)
    symbols = require_symbols(build_strategy(traded, {}).symbols)
    prices = rounds or Rounds.simulated(symbols=symbols, until=_SIMULATED_UNTIL)
    days = _last_run(prices, symbols)
    days = days if rounds else [each for each in days if each.day >= _SIMULATED_FROM]
    asked = ForwardTerms(sessions=min(ForwardTerms().sessions, max(len(days) * 2 // 3, 1)))
    terms = Terms(stake=10_000 * 10**CASH_DECIMALS, forward=asked)
    eve = days[0].open // 86_400 * 86_400 - 1
    world = Sandbox(prices, symbols=symbols, start=eve, terms=terms, forward=True)
    target, floor = format_bps(asked.target_bps), format_bps(-asked.floor_bps)
    luck = format_percent(asked.luck_bound, 1, signed=False)
    say(f"Deployed a Desk at {world.desk.address}.")
    say(f"Its exam asks for {target} before {floor}, in {format_count(asked.sessions, 'session')}.")
    say(f"Luck passes at most {luck} of the time, and the fee covers that.")

    exams: list[ForwardVerification] = []
    while len(exams) < MAX_ENTRIES and len(days) >= asked.sessions:
        exams.append(checked := _sit(world, traded, symbols, days[: asked.sessions], say))
        on_result(checked.result)
        for line in checked.lines():
            say(line)
        days = days[len(checked.result.sessions) :]
        if checked.result.passed and checked.ok:
            account = _run_account(world, checked.exam.id, traded, days[:_ACCOUNT_SESSIONS], say)
            return ForwardDemo(tuple(exams), terms, *account)
    say(f"\nNo pass. The firm keeps {format_usdg(terms.entry_fee * len(exams))} in fees.")
    return ForwardDemo(tuple(exams), terms, None, None)


def _last_run(rounds: Rounds, symbols: Sequence[str]) -> list[Session]:
    """The last whole sessions in a row. An exam skips no day."""
    rounds.last_session(symbols)
    days = list(rounds.sessions(symbols))
    while len(trading_days(days[0].day, days[-1].day)) > len(days):
        del days[0]
    return days


def _sit(
    world: Sandbox,
    strategy: StrategyLike,
    symbols: Sequence[str],
    days: Sequence[Session],
    say: Callable[[str], None],
) -> ForwardVerification:
    desk, terms = world.desk, world.desk.terms
    assert terms.forward is not None
    exam = desk.enter(symbols, agent=world.agent, payee=world.payee)
    say(f"\nExam {exam.id}: paid {format_usdg(terms.entry_fee)}, and its stake is reserved.")
    # A strategy sees only the past, so it gives these same orders live. The chain is slow to
    # poll, and this way it is moved only when there is one to post.
    first, last, stake = days[0].day, days[-1].day, format_usdg(terms.stake)
    ahead = backtest(
        strategy, world.rounds, first, last, stake=stake, exam=terms.forward, shuffles=0
    )
    agent = desk.using(world.agent)
    for each in ahead.orders:
        world.travel_to(each.at)
        agent.post_order(exam.id, each.symbol, each.weight_bps, low=each.low, high=each.high)
    world.travel_to(ahead.sessions[-1].close)
    orders = format_count(len(ahead.orders), "order")
    say(f"Its agent posted {orders}, from {first} to {ahead.sessions[-1].day}.")

    graded = grade(desk.using(world.stranger), exam.id)
    assert graded.grade is not None
    score = format_bps(graded.grade.score_bps)
    say(f"A stranger had the contract grade them: {graded.status.name}, at {score}.")
    return verify_forward(desk, exam.id)


def _run_account(
    world: Sandbox,
    exam_id: int,
    strategy: StrategyLike,
    days: Sequence[Session],
    say: Callable[[str], None],
) -> tuple[Payout | None, Settlement]:
    stranger, payee = world.desk.using(world.stranger), world.desk.using(world.payee)
    vault, stake = stranger.fund(exam_id), world.desk.terms.stake
    say(f"\nA stranger funded it with {format_usdg(stake)}. The firm had no say.")
    runner = Runner.for_exam(world.desk.using(world.agent), exam_id, strategy=strategy)
    payout = None
    for session in days:
        _trade(world, runner, strategy, session, flatten_at(session, vault.writ()), say)
        if vault.usdg.balance_of(vault) > stake:
            payout = payee.pay_out(exam_id)
            say(f"The payee had the profit of {format_usdg(payout.profit)} shared out.")
            say(f"  The payee got {format_usdg(payout.payee_share)}")
            say(f"  The firm got  {format_usdg(payout.firm_share)}")
            break
    else:
        say("The account has no profit to pay out.")
    payee.quash(exam_id)
    settlement = wind_up(stranger, exam_id)
    back = format_usdg(settlement.firm_share)
    say(f"It could trade on. Here the payee ends it, and {back} go back to the firm.")
    return payout, settlement


def _trade(
    world: Sandbox,
    runner: Runner,
    strategy: StrategyLike,
    session: Session,
    flatten: int,
    say: Callable[[str], None],
) -> None:
    symbols = build_strategy(strategy, {}).symbols
    times = {each.updated_at for s in symbols for each in world.rounds.tape(s, session).rounds}
    for moment in sorted({session.open, *times, flatten, session.close}):
        world.travel_to(moment)
        for report in runner.poll():
            say(f"{report.day}: {format_bps(report.return_bps)}")
            for done in (e.done for each in report.symbols for e in each.entries):
                say(f"  {done.side:4} {done.symbol:5} at {format_price(done.price):>9}")
