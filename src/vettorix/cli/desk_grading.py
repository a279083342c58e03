"""The `vettorix desk` commands that decide how exams are graded."""

import click

from vettorix.chain import Desk, Examiner
from vettorix.chain.abi.address import to_address
from vettorix.chain.contracts.examiner import TABLE_AHEAD
from vettorix.chain.contracts.grading import Grader
from vettorix.chain.contracts.inspection import grading_faults
from vettorix.cli.batch_target import firm_sends
from vettorix.cli.target import Target, sends
from vettorix.errors import InputError
from vettorix.protocol.calendar import LAST_DAY, to_day, utc_day


@click.command()
@click.argument("grader", metavar="ADDRESS|examiner")
@firm_sends
def set_grader(target: Target, grader: str) -> None:
    """Replace the grader with an ADDRESS, or with a new Examiner."""
    desk, is_new = target.signing("firm"), grader.lower() == "examiner"
    # Tried first, so that no Examiner is deployed for a Desk that cannot take it.
    desk.contract.set_grader(desk.grader()).call(sender=desk.signer)
    if is_new and target.batch:
        raise InputError(
            "A Safe's batch cannot deploy a contract. Run `vettorix desk deploy-examiner` with any "
            "key, and give its address here."
        )
    what = "a new Examiner" if is_new else to_address(grader, "grader")
    if not is_new and Grader.of(desk, what).is_misplaced:
        raise InputError(f"{what} is another Desk's Examiner. Give `examiner` to deploy a new one.")
    target.confirm(desk.signer, f"make {what} the grader.")
    desk.set_grader(Examiner.deploy(desk) if is_new else grader)
    _show_grader(target, desk)


@click.command()
@sends
def deploy_examiner(target: Target) -> None:
    """Deploy a new Examiner with any key, for a Safe to name with `desk set-grader`."""
    desk = target.signing("firm")
    if desk.grader_locked():
        raise InputError("This Desk's grader is locked, so it could never take a new Examiner.")
    target.confirm(
        desk.signer, "pay the gas to deploy an Examiner. Your key gets no power over it."
    )
    address = Examiner.deploy(desk).address
    target.show(
        {"examiner": address},
        f"The Examiner is {address}. It grades once the firm has run "
        f"`vettorix desk set-grader {address}`.",
    )


@click.command()
@firm_sends
def lock_grader(target: Target) -> None:
    """Make the present grader final. This cannot be undone."""
    desk = target.signing("firm")
    desk.contract.lock_grader().call(sender=desk.signer)
    if faults := grading_faults(desk):
        raise InputError("\n  - ".join(["The grader was not locked:", *faults]))
    grader = Grader.of(desk)
    risk = (
        "If a feed's old aggregator ever fails, only a new Desk can grade that symbol."
        if grader.is_examiner
        else "It is a KEY, not an Examiner: if it is lost or stolen, only a new Desk will help."
    )
    target.confirm(desk.signer, f"make {grader.address} the grader for good. {risk}")
    desk.lock_grader()
    _show_grader(target, desk)


@click.command()
@click.option("--to", metavar="D", help="The last day. By default, three years from now.")
@firm_sends
def extend_calendar(target: Target, to: str | None) -> None:
    """Add days to the Examiner's calendar, from this library's."""
    examiner, today = _examiner(target), utc_day(target.node.block().timestamp)
    last = min(today + TABLE_AHEAD, LAST_DAY) if to is None else to_day(to)
    target.confirm(examiner.signer, f"extend the Examiner's calendar to {last}.")
    examiner.extend(last)
    last = examiner.last_day()
    target.show({"lastDay": last.isoformat()}, f"The Examiner's calendar runs to {last}.")


@click.command()
@click.argument("day")
@firm_sends
def correct_calendar(target: Target, day: str) -> None:
    """Set a DAY that has not begun to what this library's calendar says of it."""
    examiner, wanted = _examiner(target), to_day(day)
    examiner.table().session(wanted)
    differences = examiner.disagreements(wanted, wanted)
    for each in differences:
        target.confirm(examiner.signer, f"correct the Examiner's calendar. {each}.")
        examiner.correct(wanted)
    target.show(
        {"day": wanted.isoformat(), "changed": bool(differences)},
        f"The calendars agree on {wanted}.",
    )


def _examiner(target: Target) -> Examiner:
    if (examiner := Examiner.of(target.signing("firm"))) is None:
        raise InputError("This Desk's grader is a key and not an Examiner, so it has no calendar.")
    return examiner


def _show_grader(target: Target, desk: Desk) -> None:
    grader = Grader.of(desk)
    target.show(grader.to_dict(), f"The grader is {grader}.")


COMMANDS = [set_grader, deploy_examiner, lock_grader, extend_calendar, correct_calendar]
