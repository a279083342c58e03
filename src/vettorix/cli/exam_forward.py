"""`vettorix exam sit --forward`: what it costs, the checks, the entry, and then the orders."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from vettorix import roles
from vettorix.chain import Desk, Exam, ForwardOffer
from vettorix.chain.abi.address import to_address
from vettorix.chain.bindings.errors import NoLockedExaminer
from vettorix.chain.contracts.exam_details import read_exam_details
from vettorix.cli.output import console, print_json, say
from vettorix.cli.service import service
from vettorix.cli.strategy_options import prints_to_stderr, read_params, read_strategy
from vettorix.cli.target import Target
from vettorix.cli.work import progress
from vettorix.errors import InputError, StrategyError, VettorixError
from vettorix.infra.formats import (
    format_bps,
    format_count,
    format_duration,
    format_percent,
    format_usdg,
)
from vettorix.lab import Backtester, Costs
from vettorix.lab.backtest import backtest
from vettorix.lab.backtest.report import describe_span
from vettorix.render.forward import render_standing
from vettorix.roles.entrant import Entrant, check_offer
from vettorix.trading.strategy.loading import StrategyLike
from vettorix.trading.strategy.memory import LiveStrategy


@frozen(kw_only=True)
class ForwardFlags:
    """The flags of `exam sit` that a forward exam takes."""

    file: str
    params: tuple[str, ...]
    payee: str | None
    after: int | None
    take_over: int | None
    skip_backtest: bool
    once: bool
    seconds: float


def sit_forward(target: Target, flags: ForwardFlags) -> None:
    """Enter a forward exam unless that has been done, and post the strategy's orders."""
    with prints_to_stderr():
        strategy = read_strategy(flags.file)
        params = read_params(strategy, flags.params)
        live = LiveStrategy(strategy, params)
        desk = target.signing("candidate")
        entrant = Entrant(desk, live, flags.payee)
        if flags.take_over is None:
            exam = entrant.find(flags.after)
        else:
            exam = _to_take_over(desk.exam(flags.take_over), flags.payee)
        is_new = exam is None
        if exam is None:
            payee = to_address(flags.payee or desk._signer, "payee")
            desk.require_payable(payee)
            offer = _read_offer(target, desk, live.symbols)
            say(f"The Desk at {desk.address}:", *_indent(check_offer(desk, offer, target.network)))
            if not flags.skip_backtest:
                say("The backtest:", *_indent(_backtest(target, desk, offer, strategy, params)))
            target.confirm(desk.signer, _describe_entry(desk, offer, payee))
            exam = entrant.enter(offer)
            say(f"Entered exam {exam.id}.")

        sitter = roles.Sitter(desk, exam.id, strategy, params=params)
        others = entrant.describe_others(exam)
        if others and not exam.grade:
            say(*others)
        if not (is_new or exam.grade):
            what = f"go on posting the orders of {flags.file} in exam {exam.id}. Its fee is paid."
            target.confirm(desk.signer, what)
        with service() as stop:
            if flags.once:
                sitter.poll()
            else:
                sitter.run(stop, seconds=flags.seconds)
    if sitter.failure:
        say(f"The strategy failed, so it buys nothing more in that session. {sitter.failure}")
    if sitter.exam.grade:
        verify_forward(target, exam.id)
        say(*(others if exam.grade else ()), entrant.to_pay())
    else:
        show_status(target, exam.id)


def show_status(target: Target, exam_id: int) -> None:
    """Show where any exam stands, and for a forward one its curve."""
    details = read_exam_details(target.desk, exam_id)
    target.show(details.to_dict(), *details.lines())
    if details.standing and not target.as_json:
        console().print(render_standing(details.standing))


def verify_forward(target: Target, exam_id: int) -> None:
    """Work a forward exam's grade out again and show it. Exit with 1 if it differs."""
    verification = roles.verify_forward(target.desk, exam_id)
    if target.as_json:
        print_json(verification.to_dict())
    else:
        show_status(target, exam_id)
        for line in verification.lines():
            console().print(line, style=None if verification.ok else "bold red", soft_wrap=True)
    if not verification.ok:
        raise SystemExit(1)


def _to_take_over(exam: Exam, payee: str | None) -> Exam:
    if payee and to_address(payee, "payee") != exam.payee:
        raise InputError(f"The payee of exam {exam.id} is {exam.payee}, and cannot be changed.")
    return exam


def _read_offer(target: Target, desk: Desk, symbols: tuple[str, ...]) -> ForwardOffer:
    """Refuse early, before the backtest and the question, what the entry would refuse."""
    hint = " A sandbox needs `sandbox up --forward`." * bool(target.network.sandbox)
    try:
        offer = desk.forward_offer(symbols)
    except NoLockedExaminer:
        raise VettorixError(
            f"This Desk takes no forward exam until its firm locks an Examiner in.{hint}"
        ) from None
    if not (places := desk.places()).free:
        raise VettorixError(
            f"This Desk has no free place for a forward exam: {places.taken} of {places.total} "
            "are taken. Try later, or ask its firm to open more."
        )
    return offer


def _backtest(
    target: Target,
    desk: Desk,
    offer: ForwardOffer,
    strategy: StrategyLike,
    params: Mapping[str, Any],
) -> list[str]:
    """The latest sessions, as this very exam would grade them."""
    terms, now = desk.terms, desk.node.block().timestamp
    assert terms.forward is not None
    prices = Backtester.on_network(target.network, target.node).rounds
    backtester = Backtester(prices, terms=terms, costs=Costs(fees=offer.fees), now=now)
    try:
        first = backtester.sessions(offer.symbols)[-terms.forward.sessions :][0].day
        with progress("Backtesting", "--no-backtest skips this.") as on_progress:
            result = backtest(
                strategy,
                backtester,
                first,
                params=params,
                exam=terms.forward,
                on_progress=on_progress,
            )
    except StrategyError:
        raise
    except InputError as error:
        return [f"There is none. {error}"]
    trades = format_count(len(result.trades), "trade")
    summary = f"{describe_span(result)}: {format_bps(result.score_bps)} in {trades}."
    once = f"That is one attempt, begun on {first}. Another first day can give another result."
    return [summary, *result.findings(), once]


def _describe_entry(desk: Desk, offer: ForwardOffer, payee: str) -> str:
    terms, sessions = desk.terms, offer.sessions
    forward = terms.forward
    assert forward is not None
    fees = ", ".join(f"{symbol} {fee / 10_000:g}%" for symbol, fee in offer.fees.items())
    target, floor = format_bps(forward.target_bps), format_bps(-forward.floor_bps)
    luck = format_percent(forward.luck_bound, 1, signed=False)
    term = format_duration(forward.account_seconds)
    length = format_count(len(sessions), "session")
    lines = [
        f"Reach {target} before {floor}, in {length} from {sessions[0].day}.",
        f"Each trade pays its pool's fee: {fees}. Your orders are public.",
        f"With no edge, the chance of a pass is at most {luck}.",
        f"A pass gets {format_usdg(terms.stake)} to trade for {term}.",
        f"{format_bps(terms.payee_bps, signed=False)} of its profit goes to {payee}.",
        "Keep this running. If it is interrupted, run it again.",
    ]
    fee = f"pay {format_usdg(terms.entry_fee)}, which is never refunded, for a forward exam."
    return "\n".join([fee, *_indent(lines)])


def _indent(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
