"""What a watch tells only of a forward exam: its entry, sessions, ending, payouts and lapse."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final, Self

from attrs import frozen

from vettorix.chain import Desk, Exam, Status
from vettorix.chain.bindings.desk import PaidOut
from vettorix.chain.bindings.forward_exams import SessionGraded
from vettorix.chain.contracts.exam import Awaiting
from vettorix.chain.contracts.forward_entry import ForwardOffer
from vettorix.infra.formats import format_bps, format_count, format_time, format_usdg
from vettorix.market.measures import attempt
from vettorix.protocol.calendar_table import day_from_number
from vettorix.protocol.forward import Ending
from vettorix.protocol.terms import ForwardTerms, Terms
from vettorix.protocol.units import UNIT, change

_ENDINGS: Final = {
    Ending.TARGET: "It reached its target, and passed",
    Ending.FLOOR: "It fell to its floor, and failed",
    Ending.TIME: "Its last session closed short of its target, so it failed",
    Ending.RESIGNED: "Its payee resigned, so it failed",
    Ending.VOID: "It was voided, since no one graded it in time, and failed",
}


@frozen
class ForwardProgress:
    """A forward exam's sessions and payouts at one block. Their logs may lag behind the totals."""

    graded: int
    sessions: Mapping[int, str]
    """In words, by their numbers from 1."""
    paid_out: int
    payouts: Sequence[PaidOut]

    @classmethod
    def read(cls, desk: Desk, exam: Exam, states: Sequence[Mapping[str, Any]]) -> Self:
        """Read an exam's totals, and the events that any of these watches has yet to tell."""
        entry, contract, terms = exam.forward, desk.forward_exams(), desk.terms.forward
        assert entry is not None
        assert contract is not None
        assert terms is not None
        paid_out = desk.paid_out(exam.id) if exam.account else 0
        last = desk.node.block().number
        grades: Sequence[SessionGraded] = ()
        payouts: Sequence[PaidOut] = ()
        if behind := [each["block"] for each in states if each.get("sessions", 0) < entry.graded]:
            read_grades = partial(contract.history_of, SessionGraded, last_block=last, id=exam.id)
            grades = attempt(partial(read_grades, first_block=min(behind))) or ()
        if behind := [each["block"] for each in states if each.get("paidOut", 0) < paid_out]:
            read_payouts = partial(desk.contract.history_of, PaidOut, last_block=last, id=exam.id)
            payouts = attempt(partial(read_payouts, first_block=min(behind))) or ()
        sessions = dict(_describe_session(each, entry.offer, terms) for each in grades)
        return cls(entry.graded, sessions, paid_out, payouts)

    def first_state(self, block: int) -> dict[str, int]:
        """Return its part of the state of a watch that begins at `block`."""
        return {"sessions": self.graded, "paidOut": self.paid_out, "payoutBlock": block}

    def find_news(
        self, state: Mapping[str, Any]
    ) -> tuple[dict[str, int], list[str], list[PaidOut]]:
        """Return its part of a watch's next `state`, and the sessions and payouts to tell."""
        told, since = state.get("sessions", 0), state.get("payoutBlock", 0)
        sessions = {number: text for number, text in self.sessions.items() if number > told}
        payouts = [each for each in self.payouts if each.log.block_number > since]
        following = {
            "sessions": max(sessions, default=told),
            "paidOut": state.get("paidOut", 0) + sum(each.profit for each in payouts),
            "payoutBlock": max((e.log.block_number for e in payouts), default=since),
        }
        return following, list(sessions.values()), payouts

    def is_told(self, state: Mapping[str, int]) -> bool:
        """Return whether a watch with this `state` has told every session and payout."""
        return state["sessions"] >= self.graded and state["paidOut"] >= self.paid_out


def has_lapsed(exam: Exam, now: int) -> bool:
    """Return whether it is a pass that can no longer be funded, with its stake freed or not."""
    return exam.status is Status.PASSED and exam.awaits(now) is not Awaiting.FUNDING


def forward_milestones(exam: Exam, terms: Terms, now: int) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of a forward exam's entry, ending and lapse, so far."""
    entry = exam.forward
    assert entry is not None
    assert terms.forward is not None
    offer, (floor, target) = entry.offer, _bounds(terms.forward)
    entered = (
        f"It entered the forward exam on {', '.join(offer.symbols)}, for a fee of "
        f"{format_usdg(terms.entry_fee)}. It passes at {target} and fails at {floor}, in at most "
        f"{format_count(len(offer.sessions), 'session')}, from {offer.sessions[0].day} "
        f"to {offer.last_day}."
    )
    yield "entered", entered
    if exam.grade and entry.ending:
        text = f"{_ENDINGS[entry.ending]} with {format_bps(exam.grade.score_bps)}."
        if exam.awaits(now) is Awaiting.FUNDING:
            text += f" Anyone can fund it until {format_time(entry.deadline)}."
        yield "graded", text
    if has_lapsed(exam, now):
        yield "lapsed", f"Its pass lapsed: no one funded it by {format_time(entry.deadline)}."


def describe_payout(payout: PaidOut) -> str:
    """Say what a payout shared, and whether the payee has its part."""
    profit, share = format_usdg(payout.profit), format_usdg(payout.share)
    fate = "was paid" if payout.paid else "could not be sent, and can be claimed from the Desk"
    return f"It paid out {profit} of profit. The payee's share of {share} {fate}."


def _describe_session(
    graded: SessionGraded, offer: ForwardOffer, terms: ForwardTerms
) -> tuple[int, str]:
    day, (floor, target) = day_from_number(graded.day), _bounds(terms)
    number = sum(each.day <= day for each in offer.sessions)
    worth = format_bps(change(UNIT, graded.worth))
    return number, (
        f"Session {number} of {len(offer.sessions)}, {day}, was graded. It stands at {worth}, "
        f"with its floor at {floor} and its target at {target}."
    )


def _bounds(terms: ForwardTerms) -> tuple[str, str]:
    return format_bps(-terms.floor_bps), format_bps(terms.target_bps)
