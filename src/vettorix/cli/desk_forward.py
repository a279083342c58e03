"""The `vettorix desk` commands for forward exams: places, grading, deadlines and payouts."""

import click

from vettorix.chain import Desk, Exam, Status
from vettorix.chain.bindings.forward_exams import ForwardExamsContract
from vettorix.chain.contracts.exam_details import read_exam_details
from vettorix.chain.contracts.inspection import entry_obstacles
from vettorix.cli.batch_target import firm_sends
from vettorix.cli.desk_views import describe_forward_pass, describe_low_fee, describe_places
from vettorix.cli.target import Target, exam_argument, sends
from vettorix.errors import InputError
from vettorix.infra.formats import format_bps, format_count, format_time, format_usdg
from vettorix.protocol.settlement import split
from vettorix.protocol.units import UNIT, change
from vettorix.roles import grade as grade_exam


@click.command()
@click.argument("count", metavar="N", type=click.IntRange(0, 1_000_000))
@firm_sends
def places(target: Target, count: int) -> None:
    """Let N forward exams and their accounts be open at once, and say what entries still need."""
    desk = target.signing("firm")
    require_forward_exams(desk).set_places(count).call(sender=desk.signer)
    terms, before = desk.terms, desk.places()
    if count > before.total and (low_fee := describe_low_fee(terms)):
        target.confirm(desk.signer, low_fee)
    target.confirm(
        desk.signer,
        f"set the places for forward exams to {count}. For {format_usdg(terms.entry_fee)}, anyone "
        f"can take a free one and reserve {format_usdg(terms.stake)} of the treasury. You cannot "
        f"refuse or stop its account. The {before.taken} already taken will go on.",
    )
    desk.set_places(count)
    now, obstacles = desk.places(), entry_obstacles(desk) if count else []
    document = now.to_dict() | {"obstacles": obstacles}
    target.show(document, f"Places: {describe_places(now)}.", notes=obstacles)


@click.command()
@exam_argument
@sends
def grade(target: Target, exam_id: int) -> None:
    """Have a drawn exam graded, or each closed session of a forward one, as a keeper would."""
    desk = target.signing("grader")
    entry = desk.exam(exam_id).forward
    if entry and not entry.ending and not entry.ungraded(desk.node.block().timestamp):
        close = format_time(entry.offer.sessions[entry.graded].close)
        raise InputError(f"Exam {exam_id} has nothing to grade until its next close, at {close}.")
    target.confirm(desk.signer, f"pay the gas to grade exam {exam_id}.")
    exam = grade_exam(desk, exam_id)
    target.show(exam.to_dict(), _describe_grade(exam))


@click.command()
@exam_argument
@sends
def void(target: Target, exam_id: int) -> None:
    """Fail a forward exam that is ungraded 30 days after its last session, and free its stake."""
    desk = target.signing("firm")
    require_forward_exams(desk, exam_id).void(exam_id).call()
    target.confirm(desk.signer, f"void exam {exam_id}, which fails it for good.")
    target.show(desk.void(exam_id).to_dict(), f"Exam {exam_id} is void. {_freed(desk)}")


@click.command()
@exam_argument
@sends
def lapse(target: Target, exam_id: int) -> None:
    """Free the stake of a forward pass that no one funded within 30 days."""
    desk = target.signing("firm")
    require_forward_exams(desk, exam_id).lapse(exam_id).call()
    target.confirm(desk.signer, f"free the stake of exam {exam_id}, which was not funded in time.")
    target.show(desk.lapse(exam_id).to_dict(), f"Exam {exam_id} has lapsed. {_freed(desk)}")


@click.command()
@exam_argument
@sends
def payout(target: Target, exam_id: int) -> None:
    """Share out a forward account's USDG above its stake, as its payee. The account goes on."""
    require_forward_exams(target.desk, exam_id)
    exam = target.desk.exam(exam_id)
    if exam.status is not Status.FUNDED:
        step = read_exam_details(target.desk, exam_id).next_step
        raise InputError(f"Exam {exam_id} has no open account to pay from. {step}")
    desk = target.signing(exam.payee)
    desk.contract.pay_out(exam_id).call(sender=desk.signer)
    due = split(desk.valuation(exam_id).cash, desk.terms)
    target.confirm(
        desk.signer,
        f"take {format_usdg(due.profit)} of profit out of the account of exam {exam_id}, of which "
        f"{format_usdg(due.payee)} is yours. It will no longer stand between a loss and the floor.",
    )
    done = desk.pay_out(exam_id)
    target.show(
        done.to_dict(),
        f"The payee {'got' if done.paid else 'can claim'} {format_usdg(done.payee_share)}, and the "
        f"Desk keeps {format_usdg(done.firm_share)}.",
    )


def require_forward_exams(desk: Desk, exam_id: int | None = None) -> ForwardExamsContract:
    """Return the Desk's forward exams. It must offer them, and any `exam_id` must be one."""
    if (contract := desk.forward_exams()) is None:
        raise InputError(
            f"The Desk at {desk.address} offers no forward exam. `vettorix desk deploy` makes one "
            "that does."
        )
    if exam_id is not None and not desk.exam(exam_id).forward:
        raise InputError(f"Exam {exam_id} is a replay exam, and this is only for forward ones.")
    return contract


def _describe_grade(exam: Exam) -> str:
    if exam.grade and exam.grade.passed and exam.forward:
        return describe_forward_pass(exam)
    if exam.grade:
        verdict = "passed" if exam.grade.passed else "failed"
        return f"Exam {exam.id} {verdict} with {format_bps(exam.grade.score_bps)}."
    assert exam.forward is not None
    return (
        f"Exam {exam.id} stands at {format_bps(change(UNIT, exam.forward.worth))} after "
        f"{exam.forward.graded} of its {format_count(len(exam.forward.offer.sessions), 'session')}."
    )


def _freed(desk: Desk) -> str:
    return f"Its place and its {format_usdg(desk.terms.stake)} are free again."


COMMANDS = [places, grade, void, lapse, payout]
