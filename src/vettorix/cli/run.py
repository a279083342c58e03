"""`vettorix run`."""

import sys

import click

from vettorix.chain.contracts.exam import is_exam_id, parse_exam_id
from vettorix.cli.options import stake_option, with_stake
from vettorix.cli.output import console, print_json, say
from vettorix.cli.service import polling_options, service
from vettorix.cli.strategy_options import param_option, prints_to_stderr, read_params, read_strategy
from vettorix.cli.target import Target, sends
from vettorix.cli.views import render_report
from vettorix.errors import InputError, StrategyError
from vettorix.infra.formats import format_time, format_usdg
from vettorix.protocol import Refusal
from vettorix.protocol.terms import DEFAULT_TERMS
from vettorix.roles import Report, Runner
from vettorix.roles.runner.runner import POLL_SECONDS
from vettorix.roles.runner.sell_out import sell_out
from vettorix.trading.strategy.loading import StrategyLike, as_strategy

# A settled vault refuses as a quashed one does.
_WHY_IDLE: dict[Refusal | None, str] = {
    Refusal.QUASHED: "The account has ended: it was quashed or settled.",
    Refusal.EXPIRED: "The account has expired.",
    Refusal.OFF_HOURS: "The account is outside its trading hours.",
}


@click.command()
@click.argument("what", metavar="ID|FILE")
@click.option("--strategy", metavar="FILE.py", help="Trade this in place of the exam's rules.")
@param_option
@click.option("--dry-run", is_flag=True, help="Trade on paper, with no key. Nothing is sent.")
@stake_option
@polling_options(POLL_SECONDS)
@sends
def run(
    target: Target,
    what: str,
    strategy: str | None,
    params: tuple[str, ...],
    dry_run: bool,
    stake: int | None,
    once: bool,
    seconds: float,
) -> None:
    """Trade the account of exam ID until it ends, and report each session. Logs are JSON lines.

    With --dry-run, a FILE with a strategy or rules will do in place of an exam.
    """
    if not is_exam_id(what) and (strategy or not dry_run):
        raise InputError(
            "Give the ID of a funded exam, with any file as --strategy. Or give the file alone, "
            "with --dry-run."
        )
    if stake is not None and not dry_run:
        raise InputError("--stake has a use only with --dry-run. A vault trades what it holds.")
    screen, reports = console(file=sys.stdout), list[Report]()

    def show(report: Report) -> None:
        reports.append(report)
        if not target.as_json:
            screen.print(render_report(report))

    with prints_to_stderr():
        if dry_run:
            runner = _on_paper(target, what, strategy, params, stake)
        else:
            runner = _in_vault(target, parse_exam_id(what), strategy, params, seconds)
        with service() as stop:
            if once:
                for report in runner.poll():
                    show(report)
            else:
                runner.run(stop, seconds=seconds, on_report=show)
    _conclude(runner, reports, target.as_json)


def _conclude(runner: Runner, reports: list[Report], as_json: bool) -> None:
    if as_json:
        state = {"at": runner.now, "over": runner.over, "failure": runner.failure}
        print_json(state | {"reports": [each.to_dict() for each in reports]})
    elif runner.now:
        idle = _WHY_IDLE.get(runner.refusal, "")
        say(f"It is {format_time(runner.now)} on the chain. {idle}".strip())
        if runner.failure:
            say(f"The strategy failed, so nothing more is bought today. {runner.failure}")


def _on_paper(
    target: Target, what: str, file: str | None, params: tuple[str, ...], stake: int | None
) -> Runner:
    traded: StrategyLike
    if not is_exam_id(what):
        traded, terms = read_strategy(what), target.desk.terms if target.has_desk else DEFAULT_TERMS
    elif file is None:
        traded, terms = target.desk.rules(parse_exam_id(what)), target.desk.terms
    else:
        traded, terms = as_strategy(read_strategy(file)), target.desk.terms
    terms, values = with_stake(terms, stake), read_params(traded, params)
    runner = Runner.on_paper(traded, target.network, target.node, terms, params=values)
    if not target.as_json:
        say(f"Trading on paper, with {format_usdg(terms.stake)} each day. Nothing is sent.")
    return runner


def _in_vault(
    target: Target, exam_id: int, file: str | None, params: tuple[str, ...], seconds: float
) -> Runner:
    vault = target.desk.vault(exam_id)
    key = target.key(vault.agent())
    desk = target.desk.using(key)
    try:
        strategy = None if file is None else read_strategy(file)
        runner = Runner.for_exam(
            desk, exam_id, strategy=strategy, params=read_params(strategy, params)
        )
    except StrategyError as error:
        # An edit that broke the file must not leave a position with no one to sell it.
        if key.address == vault.agent() and any(map(vault.balances().get, vault.stocks())):
            say(str(error))
            target.confirm(key, f"sell all that {vault.address} holds, since the strategy fails.")
            with service() as stop:
                sell_out(desk.vault(exam_id), stop, seconds)
        raise
    target.confirm(key, f"trade the vault {vault.address}.\n  {runner.rules or file}")
    return runner
