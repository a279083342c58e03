"""The read model of an exam: where it stands and what comes next, as every front shows it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any, Final, Self

from attrs import evolve, field, frozen

from vettorix.chain.abi.address import Address
from vettorix.chain.abi.contract import Transaction
from vettorix.chain.bindings.errors import OutsideCalendar
from vettorix.chain.bindings.types import Status
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.exam import Awaiting, Exam, Grade
from vettorix.chain.contracts.examiner import Examiner
from vettorix.chain.contracts.forward_details import (
    describe_forward,
    describe_forward_step,
    forward_calls,
)
from vettorix.chain.contracts.forward_grading import feeds_of, replay_forward
from vettorix.chain.contracts.grading import Grader, gradable_rules, sessions_of
from vettorix.chain.contracts.settling import describe_settling, describe_unsold, stock_to_sell
from vettorix.chain.contracts.valuation import Valuation
from vettorix.errors import ContractError, IncompleteRoundsError, InputError, UngradableError
from vettorix.infra.formats import format_bps, format_count, format_time, format_usdg
from vettorix.infra.serialization import HIDDEN, INLINE, BigInt, Serializable, json_key
from vettorix.infra.text import printable
from vettorix.protocol import Rules
from vettorix.protocol.forward import ForwardResult
from vettorix.protocol.hashing import to_hex

_AGREEMENT: Final = {
    None: "",
    True: ", as the Examiner finds",
    False: ", but THE EXAMINER DISAGREES",
}


@frozen
class Calldata:
    """An unsigned call of a contract, for any wallet to send. It carries no ether."""

    function: str
    to: Address
    data: str

    @classmethod
    def of(cls, call: Transaction[Any]) -> Self:
        """Encode a call that a binding returned."""
        return cls(call.name, call.contract.address, to_hex(call.data))


@frozen(kw_only=True)
class ExamDetails(Serializable):
    """An exam with all that its Desk says about it, at one block. Amounts are USDG units."""

    exam: Exam = field(metadata=INLINE)
    now: int = field(metadata=HIDDEN)
    """The block's Unix time."""
    rules: Rules | None
    """None unless they are revealed and can be graded."""
    revealed_text: str | None
    """What was revealed, if that cannot be graded. It may be any text."""
    abandoned: bool
    """Whether it has no grade and cannot get one as things stand. `next_step` says why."""
    next_step: str = field(metadata=json_key("next"))
    attempts: dict[str, int]
    """The commits and re-arms of its `sender`, `agent` and `payee`, each in that role."""
    grader: Grader = field(metadata=INLINE)
    examiner_agrees: bool | None
    """Whether the Examiner gets the posted grade, which an earlier grader may have posted."""
    days: tuple[date, ...]
    """The drawn days, by the Examiner's calendar if the Desk has one."""
    balances: dict[str, BigInt]
    """The vault's raw units by symbol, while it is funded."""
    valuation: Valuation | None
    """What the vault is worth at the feeds' prices, while it is funded."""
    owed: int
    """What its payee can claim from the Desk."""
    paid_out: int
    """The profit that a forward account's payouts have shared, which its settlement leaves out."""
    payee_bps: int = field(metadata=HIDDEN)
    """The payee's part of any profit."""
    free_seats: int
    treasury: int
    calls: tuple[Calldata, ...] = field(metadata=HIDDEN)
    """The calls that would move it on."""
    standing: ForwardResult | None = field(default=None, metadata=HIDDEN)
    """Where a forward exam's orders have taken it, graded or not. None if the feeds cannot say."""

    @property
    def is_over(self) -> bool:
        """Whether it has failed, lapsed or been settled, with nothing left to sell or to claim."""
        return (
            bool(self.exam.grade)
            and self.exam.awaits(self.now) is Awaiting.NOTHING
            and not self.calls
        )

    def to_dict(self) -> dict[str, Any]:
        """Return this as plain data, as `vettorix exam status --json` prints it."""
        return super().to_dict() | ({"standing": self.standing.to_dict()} if self.standing else {})

    def lines(self) -> list[str]:
        """Lay it out as lines of plain text."""
        exam, grade, account = self.exam, self.exam.grade, self.exam.account
        share = format_bps(self.payee_bps, signed=False)
        rows = {
            "Rules": not exam.forward and str(self.rules or to_hex(exam.rules_hash)),
            "Entered" if exam.forward else "Committed": format_time(exam.committed_at),
            **(describe_forward(exam.forward, self.standing) if exam.forward else {}),
            **{
                role.title(): f"{getattr(exam, role)}, {format_count(count, 'attempt')}"
                for role, count in self.attempts.items()
            },
            "Days": ", ".join(map(str, self.days)),
            "Score": grade and format_bps(grade.score_bps) + _AGREEMENT[self.examiner_agrees],
            "Grader": not exam.forward and f"now {self.grader}",
            "Vault": account and f"{account.vault}, until {format_time(account.expiry)}",
            **(self.valuation.describe() if self.valuation else {}),
            "Payouts": self.paid_out
            and f"{format_usdg(self.paid_out)} of profit, {share} of it to the payee",
            "Next": self.next_step,
        }
        state = "abandoned" if self.abandoned else exam.status.name.lower()
        if exam.forward:
            state = f"forward, {'under way' if exam.status is Status.DRAWN else state}"
        return [f"Exam {exam.id}: {state}", *(f"  {k:10}{v}" for k, v in rows.items() if v)]


def read_exam_details(desk: Desk, exam_id: int) -> ExamDetails:
    """Read an exam's details, all at the latest block. Raises `InputError` if there is none."""
    details = _read_details(desk, exam_id)
    if entry := details.exam.forward:
        feeds = feeds_of(desk, entry.offer, archived=True)
        # Months of rounds can take longer to read than a node keeps one block's state.
        with suppress(IncompleteRoundsError):
            return evolve(details, standing=replay_forward(desk, details.exam, details.now, feeds))
    return details


def _read_details(desk: Desk, exam_id: int) -> ExamDetails:
    with desk.node.pinned() as block:
        exam, now = desk.exam(exam_id), block.timestamp
        rules, revealed_text, days = None, None, tuple[date, ...]()
        try:
            rules = gradable_rules(desk, exam_id)
        except UngradableError:
            if exam.revealed:
                revealed = desk.contract.rules_of(exam_id).call()
                revealed_text = printable(revealed.decode(errors="replace"))
        with suppress(OutsideCalendar):
            days = tuple(each.day for each in sessions_of(desk, exam.draw)) if exam.draw else ()
        is_funded = exam.status is Status.FUNDED
        worth = desk.valuation(exam_id) if is_funded else None
        unsold = describe_unsold(desk, exam_id) if exam.status is Status.SETTLED else None
        abandoned, owed = why_abandoned(desk, exam, now), desk.owed(exam.payee)
        step = abandoned or _describe_next_step(desk, exam, now, owed, worth)
        return ExamDetails(
            exam=exam,
            now=now,
            rules=rules,
            revealed_text=revealed_text,
            abandoned=bool(abandoned),
            next_step=f"{step} {unsold}" if unsold else step,
            attempts={
                "sender": desk.attempts(exam.sender).as_sender,
                "agent": desk.attempts(exam.agent).as_agent,
                "payee": desk.attempts(exam.payee).as_payee,
            },
            grader=Grader.of(desk),
            examiner_agrees=_examiner_agrees(desk, exam, rules),
            days=days,
            balances=desk.vault(exam_id).balances() if is_funded else {},
            valuation=worth,
            owed=owed,
            paid_out=desk.paid_out(exam_id) if exam.forward and exam.account else 0,
            payee_bps=desk.terms.payee_bps,
            free_seats=desk.free_seats(),
            treasury=desk.treasury(),
            calls=tuple(map(Calldata.of, _next_calls(desk, exam, now, owed, worth, bool(unsold)))),
        )


def why_abandoned(desk: Desk, exam: Exam, now: int) -> str | None:
    """Say why an exam with no grade cannot get one as things stand, if that is so."""
    step = exam.awaits(now)
    if step is Awaiting.NOTHING and not exam.grade:
        return "It was not drawn in seven days."
    if step is Awaiting.GRADE and exam.draw:
        try:
            gradable_rules(desk, exam.id)
            sessions_of(desk, exam.draw)
        except UngradableError as error:
            return str(error)
        except OutsideCalendar:
            return "The Examiner's calendar does not cover the days that it is drawn from."
    return None


def calls_to_sit(
    desk: Desk, rules: Rules, agent: Address, payee: Address, exam_id: int | None
) -> tuple[Calldata, ...]:
    """Return the call that commits rules; or, given that commit's id, the reveal and the draw."""
    contract = desk.contract
    if exam_id is None:
        desk.require_payable(payee)
        return (Calldata.of(contract.commit(rules.hash, agent, payee)),)
    if desk.exam(exam_id).rules_hash != rules.hash:
        raise InputError(f"Exam {exam_id} was committed with other rules.")
    reveal = contract.reveal(exam_id, rules.canonical.encode())
    return Calldata.of(reveal), Calldata.of(contract.draw(exam_id))


def _examiner_agrees(desk: Desk, exam: Exam, rules: Rules | None) -> bool | None:
    if exam.forward or not (exam.grade and (examiner := Examiner.of(desk))):
        return None
    if rules is None:
        return False
    try:
        opinion = examiner.opinion(exam.id, rules)
    except (ContractError, IncompleteRoundsError):
        return None
    verdict = opinion.verdict
    return exam.grade == Grade(verdict.passed, verdict.score_bps, opinion.result_hash)


def _describe_next_step(
    desk: Desk, exam: Exam, now: int, owed: int, worth: Valuation | None
) -> str:
    if step := describe_forward_step(exam, now, worth):
        return step
    match exam.awaits(now):
        case Awaiting.DRAW:
            return f"Anyone can draw it after block {exam.draw_block:,}."
        case Awaiting.GRADE:
            return "It awaits its grade."
        case Awaiting.FUNDING:
            seats, treasury = desk.free_seats(), format_usdg(desk.treasury())
            return f"The firm may fund it. Free seats: {seats}; treasury: {treasury}."
        case Awaiting.EXPIRY if worth and worth.can_be_stopped:
            return "It is under its floor, so anyone can stop it."
        case Awaiting.EXPIRY:
            return "Its agent can trade until it expires."
        case Awaiting.SETTLEMENT:
            return describe_settling(desk, exam.id)
    if not (account := exam.account):
        return "It failed, so it cannot be funded. The rules can be sat again."
    balance, share = format_usdg(account.balance or 0), format_usdg(account.payee_share or 0)
    claim = f" It can claim {format_usdg(owed)}." if owed else ""
    whose = "its payee's last share" if exam.forward else "its payee's share"
    return f"It ended with {balance}, and {whose} was {share}.{claim}"


def _next_calls(
    desk: Desk, exam: Exam, now: int, owed: int, worth: Valuation | None, has_unsold: bool
) -> Iterator[Transaction[Any]]:
    contract = desk.contract
    yield from forward_calls(desk, exam, now, worth)
    if exam.awaits(now) is Awaiting.DRAW:
        yield contract.draw(exam.id)
    if exam.account and worth:
        if worth.can_be_stopped and not exam.account.quashed:
            yield contract.quash_under_floor(exam.id)
        yield from (contract.settle(exam.id), contract.settle_to_claim(exam.id))
    for stock in stock_to_sell(desk, exam.id) if has_unsold else ():
        yield contract.close(exam.id, stock.token, stock.amount)
    if owed and (exam.status is Status.SETTLED or (exam.forward and exam.account)):
        yield contract.claim_for(exam.payee)
