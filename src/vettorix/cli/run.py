"""`vettorix run`."""

import click

from vettorix.chain.contracts.exam import is_exam_id, parse_exam_id
from vettorix.cli.options import read_rules
from vettorix.cli.output import console, print_json, say
from vettorix.cli.service import polling_options, service
from vettorix.cli.target import Target, sends
from vettorix.cli.views import render_report
from vettorix.errors import InputError
from vettorix.infra.formats import format_time
from vettorix.protocol import Refusal
from vettorix.protocol.terms import DEFAULT_TERMS
from vettorix.roles import Report, Runner
from vettorix.roles.runner.runner import POLL_SECONDS

# A settled vault refuses as a quashed one does.
_WHY_IDLE: dict[Refusal | None, str] = {
    Refusal.QUASHED: "The account has ended: it was quashed or settled.",
    Refusal.EXPIRED: "The account has expired.",
    Refusal.OFF_HOURS: "The account is outside its trading hours.",
}


@click.command()
@click.argument("what", metavar="ID|RULES")
@click.option("--dry-run", is_flag=True, help="Trade on paper, with no key. Nothing is sent.")
@polling_options(POLL_SECONDS)
@sends
def run(target: Target, what: str, dry_run: bool, once: bool, seconds: float) -> None:
    """Trade the account of exam ID until it ends, and report each session. Logs are JSON lines.

    With --dry-run, a RULES file will do in place of an exam.
    """
    runner = _runner(target, what, dry_run)
    reports: list[Report] = []

    def show(report: Report) -> None:
        reports.append(report)
        if not target.as_json:
            console().print(render_report(report))

    with service() as stop:
        if once:
            for report in runner.poll():
                show(report)
        else:
            runner.run(stop, seconds=seconds, on_report=show)
    if target.as_json:
        print_json(
            {"at": runner.now, "over": runner.over, "reports": [r.to_dict() for r in reports]}
        )
    elif runner.now:
        idle = _WHY_IDLE.get(runner.refusal, "")
        say(f"It is {format_time(runner.now)} on the chain. {idle}".strip())


def _runner(target: Target, what: str, dry_run: bool) -> Runner:
    if not is_exam_id(what):
        if not dry_run:
            raise InputError("Give the ID of a funded exam, or add --dry-run to trade RULES.")
        return Runner.on_paper(read_rules(what), target.network, target.node, DEFAULT_TERMS)
    exam_id, desk = parse_exam_id(what), target.desk
    if dry_run:
        return Runner.on_paper(desk.rules(exam_id), target.network, target.node, desk.terms)
    vault = desk.vault(exam_id)
    key = target.key(vault.agent())
    runner = Runner.for_exam(desk.using(key), exam_id)
    target.confirm(key, f"trade the vault {vault.address}.\n  {runner.rules}")
    return runner
