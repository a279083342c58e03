"""Where an exam stands, and what comes next."""

from datetime import date
from typing import Any

from attrs import frozen

from vettorix.chain import Desk, Exam, Examiner, Grade, Status, Valuation
from vettorix.chain.bindings.errors import OutsideCalendar
from vettorix.chain.contracts.grading import Grader, gradable_rules, sessions_of
from vettorix.errors import ContractError, IncompleteRoundsError, UngradableError
from vettorix.infra.formats import format_bps, format_time, format_usdg
from vettorix.protocol import Rules
from vettorix.protocol.hashing import to_hex
from vettorix.roles.accounts import describe_unsold, describe_valuation
from vettorix.roles.closing import describe_settling

_CONFIRMED = {None: "", True: ", as the Examiner finds", False: ", but THE EXAMINER DISAGREES"}


@frozen(kw_only=True)
class ExamStanding:
    """An exam with all that its Desk says around it, at one block."""

    exam: Exam
    rules: Rules | None
    """None unless they are revealed and can be graded."""
    abandoned: bool
    next_step: str
    attempts: tuple[int, int, int]
    """Of its sender, its agent and its payee, each in that role."""
    grader: Grader
    confirmed: bool | None
    """Whether the Examiner gets the posted grade, which an earlier grader may have posted."""
    days: tuple[date, ...]
    """Those drawn, by the calendar of record."""
    balances: dict[str, int] | None
    """The vault's raw units by symbol, while it is funded."""
    valuation: Valuation | None
    """What the vault is worth at the feeds' prices, while it is funded."""
    unsold: str | None
    """What a settled vault has left that could still be sold for its payee, in words."""
    owed: int

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as `vettorix exam status --json` prints it."""
        return self.exam.to_dict() | {
            "rules": self.rules and self.rules.to_dict(),
            "abandoned": self.abandoned,
            "next": self.next_step,
            "attempts": dict(zip(("sender", "agent", "payee"), self.attempts, strict=True)),
            **self.grader.to_dict(),
            "examinerAgrees": self.confirmed,
            "days": [day.isoformat() for day in self.days],
            "balances": {key: str(n) for key, n in (self.balances or {}).items()},
            "valuation": self.valuation and self.valuation.to_dict(),
            "owed": self.owed,
        }

    def lines(self) -> list[str]:
        """The same, for people."""
        exam, grade, account = self.exam, self.exam.grade, self.exam.account
        parties = zip(
            ("Sender", "Agent", "Payee"), (exam.sender, exam.agent, exam.payee), strict=True
        )
        rows = {
            "Rules": str(self.rules or to_hex(exam.rules_hash)),
            "Committed": format_time(exam.committed_at),
            **{
                role: f"{address}, {count} attempt{'s' * (count != 1)}"
                for (role, address), count in zip(parties, self.attempts, strict=True)
            },
            "Days": ", ".join(map(str, self.days)),
            "Score": grade and format_bps(grade.score_bps) + _CONFIRMED[self.confirmed],
            "Grader": f"now {self.grader}",
            "Vault": account and f"{account.vault}, until {format_time(account.expiry)}",
            **(describe_valuation(self.valuation) if self.valuation else {}),
            "Next": self.next_step,
        }
        state = "abandoned" if self.abandoned else exam.status.name.lower()
        return [f"Exam {exam.id}: {state}", *(f"  {k:10}{v}" for k, v in rows.items() if v)]


def describe_exam(desk: Desk, exam_id: int) -> ExamStanding:
    """Read an exam's standing."""
    with desk.node.pinned() as block:
        exam = desk.exam(exam_id)
        try:
            rules, fault = gradable_rules(desk, exam_id), ""
        except UngradableError as error:
            rules, fault = None, str(error)
        try:
            days = tuple(each.day for each in sessions_of(desk, exam.draw)) if exam.draw else ()
        except OutsideCalendar:
            days, fault = (), fault or "The Examiner's calendar does not hold its pool."
        if exam.status is Status.COMMITTED:
            fault = "It was not drawn in seven days." * (block.timestamp >= exam.draw_deadline)
        abandoned, owed = bool(fault) and not exam.grade, desk.owed(exam.payee)
        is_funded = exam.status is Status.FUNDED
        worth = desk.valuation(exam_id) if is_funded else None
        unsold = describe_unsold(desk, exam_id) if exam.status is Status.SETTLED else None
        step = fault if abandoned else _next_step(desk, exam, block.timestamp, owed, worth)
        return ExamStanding(
            exam=exam,
            rules=rules,
            abandoned=abandoned,
            next_step=f"{step} {unsold}" if unsold else step,
            attempts=(
                desk.attempts(exam.sender).as_sender,
                desk.attempts(exam.agent).as_agent,
                desk.attempts(exam.payee).as_payee,
            ),
            grader=Grader.of(desk),
            confirmed=_is_confirmed(desk, exam, rules),
            days=days,
            balances=desk.vault(exam_id).balances() if is_funded else None,
            valuation=worth,
            unsold=unsold,
            owed=owed,
        )


def _is_confirmed(desk: Desk, exam: Exam, rules: Rules | None) -> bool | None:
    if not (exam.grade and (examiner := Examiner.of(desk))):
        return None
    if rules is None:
        return False
    try:
        opinion = examiner.opinion(exam.id, rules)
    except (ContractError, IncompleteRoundsError):
        return None
    return exam.grade == Grade(
        opinion.verdict.passed, opinion.verdict.score_bps, opinion.result_hash
    )


def _next_step(desk: Desk, exam: Exam, now: int, owed: int, worth: Valuation | None) -> str:
    if account := exam.account:
        if account.balance is None or account.payee_share is None:
            if account.has_ended(now):
                return describe_settling(desk, exam.id)
            if worth and worth.can_be_stopped:
                return "It is under its floor, so anyone can stop it."
            return "Its agent can trade until it expires."
        balance, share = format_usdg(account.balance), format_usdg(account.payee_share)
        claim = f" It can claim {format_usdg(owed)}." * bool(owed)
        return f"It ended with {balance}, and its payee's share was {share}.{claim}"
    if exam.status is Status.PASSED:
        seats, treasury = desk.free_seats(), format_usdg(desk.treasury())
        return f"The firm may fund it. Free seats: {seats}; treasury: {treasury}."
    return {
        Status.COMMITTED: f"Anyone can draw it after block {exam.draw_block:,}.",
        Status.DRAWN: "It awaits its grade.",
        Status.FAILED: "Nothing. The rules can be sat again.",
    }[exam.status]
