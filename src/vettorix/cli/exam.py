"""`vettorix exam`."""

from collections.abc import Callable

import click

from vettorix import roles
from vettorix.chain import Examiner, check_desk
from vettorix.chain.abi.address import to_address
from vettorix.chain.contracts.exam import parse_exam_id
from vettorix.chain.contracts.exam_details import read_exam_details
from vettorix.chain.contracts.forward_details import describe_forward
from vettorix.chain.contracts.grading import Grader
from vettorix.cli.desk_forward import require_forward_exams
from vettorix.cli.exam_forward import ForwardFlags, show_status, sit_forward, verify_forward
from vettorix.cli.options import only_with, read_rules
from vettorix.cli.output import console, print_json, say
from vettorix.cli.service import polling_options
from vettorix.cli.strategy_options import param_option
from vettorix.cli.target import Target, exam_argument, reads, sends
from vettorix.errors import InputError
from vettorix.protocol.forward import Ending
from vettorix.render.terminal import render_result
from vettorix.roles.runner.runner import POLL_SECONDS
from vettorix.sandbox.anvil import AnvilSandbox
from vettorix.trading.strategy.loading import is_strategy_file


@click.group()
def exam() -> None:
    """Sit an exam, follow it and check its grade."""


@exam.command()
@click.argument("rules", metavar="FILE")
@click.option("--forward", is_flag=True, help="Sit the forward exam, for a fee.")
@click.option("--agent", metavar="ADDRESS", help="Who will trade. By default, your own key.")
@click.option("--payee", metavar="ADDRESS", help="Who will be paid. By default, your own key.")
@click.option("--again", is_flag=True, help="Sit a new replay exam, though an earlier one is over.")
@click.option(
    "--after",
    metavar="ID",
    type=parse_exam_id,
    help="Pay for a forward exam after this one of yours, unless that has been done.",
)
@click.option(
    "--take-over",
    metavar="ID",
    type=parse_exam_id,
    help="Post the orders in this forward exam, which another strategy or machine began.",
)
@click.option(
    "--wait",
    metavar="SECONDS",
    type=click.IntRange(0, 86_400),
    default=600,
    show_default=True,
    help="How long to wait for the grade, if a key grades this Desk.",
)
@param_option
@click.option("--no-backtest", is_flag=True, help="Enter a forward exam without showing one.")
@polling_options(POLL_SECONDS)
@sends
def sit(
    target: Target,
    rules: str,
    forward: bool,
    agent: str | None,
    payee: str | None,
    again: bool,
    after: int | None,
    take_over: int | None,
    wait: int,
    params: tuple[str, ...],
    no_backtest: bool,
    once: bool,
    seconds: float,
) -> None:
    """Check the Desk, sit an exam to its grade, and check that. Run again, it goes on.

    For a replay exam, FILE is JSON with rules, or - for standard input: they are committed,
    revealed and drawn. With --forward it is a strategy: the fee is paid, and its orders are posted
    with your own key until the exam ends.
    """
    if is_strategy_file(rules) and not forward:
        raise InputError("A replay exam takes rules. To sit with a strategy, add --forward.")
    if again and forward:
        # Whatever restarts the command would pay anew after every ending.
        raise InputError("For a new fee, give --after ID, your last exam's, in place of --again.")
    only_with(
        "--forward", forward, "params", "no_backtest", "once", "seconds", "after", "take_over"
    )
    only_with("an entry, not --take-over", take_over is None, "after")
    only_with("a replay exam", not forward, "agent", "wait")
    if forward:
        flags = ForwardFlags(
            file=rules,
            params=params,
            payee=payee,
            after=after,
            take_over=take_over,
            skip_backtest=no_backtest,
            once=once,
            seconds=seconds,
        )
        sit_forward(target, flags)
        return
    parsed, desk = read_rules(rules), target.signing("candidate")
    assert desk.signer is not None
    agent, payee = (
        to_address(agent or desk.signer, "agent"),
        to_address(payee or desk.signer, "payee"),
    )
    findings = check_desk(desk, target.network)
    say(f"The Desk at {desk.address}:", *(f"  {each}" for each in findings))
    say(f"  Its grader is {Grader.of(desk)}.")
    doubt = "" if all(e.ok for e in findings) else "\n  THIS DESK FAILED A CHECK: do not trust it."
    target.confirm(
        desk.signer,
        "sit the exam, which makes these rules public. If interrupted, run it again.\n"
        f"  {parsed}\n"
        f"  Agent {agent}\n  Payee {payee}{doubt}",
    )
    sat = roles.sit(
        desk,
        parsed,
        agent=agent,
        payee=payee,
        again=again,
        patience=wait,
        on_wait=_miner(target),
        on_step=say,
    )
    if sat.grade:
        _verify(target, sat.id)
        return
    if target.as_json:
        print_json(sat.to_dict())
    say(f"Exam {sat.id} is not graded yet. Run this again to go on waiting for it.")
    raise SystemExit(1)


@exam.command()
@exam_argument
@reads
def status(target: Target, exam_id: int) -> None:
    """Show where an exam stands, and what comes next."""
    show_status(target, exam_id)


@exam.command()
@exam_argument
@click.option(
    "--examiner", metavar="ADDRESS", help="An Examiner to ask as well, if a key grades this Desk."
)
@reads
def verify(target: Target, exam_id: int, examiner: str | None) -> None:
    """Work a grade out again from the chain alone, and name any field that differs."""
    if target.desk.exam(exam_id).forward:
        only_with("a replay exam", False, "examiner")
        verify_forward(target, exam_id)
    else:
        _verify(target, exam_id, None if examiner is None else Examiner(target.node, examiner))


@exam.command()
@exam_argument
@sends
def resign(target: Target, exam_id: int) -> None:
    """Give a forward exam up, as its payee. It fails for good, and its fee is not refunded."""
    contract = require_forward_exams(target.desk, exam_id)
    details = read_exam_details(target.desk, exam_id)
    found, standing = details.exam, details.standing
    if found.grade:
        how = "passed" if found.grade.passed else "ended"
        raise InputError(f"Exam {exam_id} has already {how}. {details.next_step}")
    if standing and standing.ending is Ending.TARGET:
        raise InputError(
            f"Exam {exam_id} has reached its target, and resigning would fail it. Once that "
            f"session has closed, run `vettorix desk grade {exam_id}`."
        )
    desk = target.signing(found.payee)
    contract.resign(exam_id).call(sender=desk.signer)
    what = f"resign exam {exam_id}. It fails for good, and its fee is not refunded."
    assert found.forward is not None
    rows = describe_forward(found.forward, standing).items()
    target.confirm(desk.signer, "\n  ".join([what, *(f"{name}: {text}" for name, text in rows)]))
    target.show(desk.resign(exam_id).to_dict(), f"Exam {exam_id} is resigned.")


def _verify(target: Target, exam_id: int, examiner: Examiner | None = None) -> None:
    verification = roles.verify(target.desk, exam_id, examiner)
    if target.as_json:
        print_json(verification.to_dict())
    else:
        screen = console()
        screen.print(str(verification.result.rules), style="bold")
        screen.print(render_result(verification.result))
        for line in verification.lines():
            screen.print(line, style=None if verification.ok else "bold red", soft_wrap=True)
    if not verification.ok:
        raise SystemExit(1)


def _miner(target: Target) -> Callable[[], None]:
    """A sandbox makes no blocks of its own."""
    return (
        AnvilSandbox(target.network, target.node).mine if target.network.sandbox else lambda: None
    )
