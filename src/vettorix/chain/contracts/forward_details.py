"""The part of an exam's read model that only a forward exam has."""

from collections.abc import Iterator
from typing import Any, Final

from vettorix.chain.abi.contract import Transaction
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.exam import Awaiting, Exam
from vettorix.chain.contracts.forward_desk import SESSIONS_PER_GRADE
from vettorix.chain.contracts.forward_entry import ForwardEntry
from vettorix.chain.contracts.valuation import Valuation
from vettorix.infra.formats import format_bps, format_count, format_time, format_usdg
from vettorix.protocol.forward import Ending, ForwardResult

_ENDINGS: Final = {
    Ending.TARGET: "It reached its target",
    Ending.FLOOR: "It fell to its floor",
    Ending.TIME: "Its sessions ran out",
    Ending.RESIGNED: "Its payee resigned",
    Ending.VOID: "It was not graded in time",
}


def describe_forward(entry: ForwardEntry, standing: ForwardResult | None) -> dict[str, str]:
    """Put a forward exam's symbols, sessions and standing in words, each under a heading."""
    sessions = entry.offer.sessions
    rows = {
        "Symbols": ", ".join(entry.offer.symbols),
        "Sessions": (
            f"up to {len(sessions)}, from {sessions[0].day} to {sessions[-1].day}; "
            f"{entry.graded} graded"
        ),
    }
    if standing:
        floor, target = format_bps(-standing.terms.floor_bps), format_bps(standing.terms.target_bps)
        rows["Orders"] = (
            f"{len(standing.orders):,}, and {format_count(len(standing.fills), 'fill')}"
        )
        rows["Worth"] = (
            f"{format_bps(standing.score_bps)}; the floor is {floor}, the target {target}"
        )
        if standing.ending and not entry.ending:
            due = format_time(entry.deadline)
            rows["Outcome"] = f"{_ENDINGS[standing.ending]}. That counts if it is graded by {due}."
    return rows


def describe_forward_step(exam: Exam, now: int, worth: Valuation | None) -> str | None:
    """Say what comes next, if the exam is a forward one and that differs from a replay's."""
    if (entry := exam.forward) is None:
        return None
    deadline, step = format_time(entry.deadline), exam.awaits(now)
    if step is Awaiting.EXPIRY and worth and not worth.can_be_stopped:
        profit = format_usdg(max(worth.cash - worth.stake, 0))
        payout = f", and its payee can have {profit} shared out" * (worth.cash > worth.stake)
        sale = " Outside its buying hours, anyone can have its stock sold." * bool(worth.to_sell)
        return f"Its agent can trade until it expires{payout}.{sale}"
    if step is Awaiting.NOTHING and entry.ending and not exam.account:
        lapsed = ", but no one funded it within 30 days" * (entry.ending is Ending.TARGET)
        return f"{_ENDINGS[entry.ending]}{lapsed}. A new exam takes a new fee."
    return {
        Awaiting.CLOSE: "Its agent can post orders. Anyone can grade each session after its close.",
        Awaiting.GRADE: "Its agent can post orders, and anyone can grade its closed sessions.",
        Awaiting.VOIDING: f"It was not graded by {deadline}, so anyone can void it.",
        Awaiting.FUNDING: f"Its stake is reserved, and anyone can fund it until {deadline}.",
        Awaiting.LAPSE: f"It was not funded by {deadline}, so anyone can free its stake.",
    }.get(step)


def forward_calls(
    desk: Desk, exam: Exam, now: int, worth: Valuation | None
) -> Iterator[Transaction[Any]]:
    """Give the calls that would move a forward exam on, beside those that any account has."""
    if not (exam.forward and (contract := desk.forward_exams())):
        return
    match exam.awaits(now):
        case Awaiting.GRADE:
            yield contract.grade(exam.id, SESSIONS_PER_GRADE)
        case Awaiting.VOIDING:
            yield contract.void(exam.id)
        case Awaiting.FUNDING:
            yield desk.contract.fund(exam.id)
        case Awaiting.LAPSE:
            yield contract.lapse(exam.id)
        case Awaiting.EXPIRY if worth and worth.cash > worth.stake:
            yield desk.contract.pay_out(exam.id)
