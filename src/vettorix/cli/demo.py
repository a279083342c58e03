"""`vettorix demo`."""

import sys

import click

from vettorix.cli.options import (
    assume_complete_option,
    json_option,
    number_option,
    only_with,
    read_rounds,
    read_rules,
    rounds_option,
    simulated_option,
)
from vettorix.cli.output import console, print_json
from vettorix.cli.strategy_options import prints_to_stderr, read_strategy
from vettorix.errors import InputError
from vettorix.infra.formats import format_count
from vettorix.infra.text import printable
from vettorix.rounds import Rounds
from vettorix.trading.strategy.loading import is_strategy_file


@click.command()
@click.argument("rules", metavar="[FILE]", required=False)
@click.option("--forward", is_flag=True, help="Sit the forward exam, from its fee to a payout.")
@rounds_option
@simulated_option
@assume_complete_option
@number_option(
    "--chain-seed", 1, "Seeds the chain's block hashes, and so the draws.", (0, 2**32 - 1)
)
@click.option(
    "--examiner", is_flag=True, help="Have the Examiner contract grade, in place of a key."
)
@json_option
def demo(
    rules: str | None,
    forward: bool,
    rounds: str | None,
    simulated: bool,
    assume_complete: bool,
    chain_seed: int,
    examiner: bool,
    as_json: bool,
) -> None:
    """Sit the exam on an in-process chain, then trade and settle a funded account.

    FILE is JSON with rules, or - for standard input; with --forward it may be a strategy. By
    default the demo brings its own, and simulated prices.
    """
    only_with("a replay exam", not forward, "chain_seed", "examiner", "assume_complete")
    if forward:
        _forward(rules, read_rounds(rounds, simulated), as_json)
        return
    if rules and is_strategy_file(rules):
        raise InputError("A replay exam takes rules. To sit with a strategy, add --forward.")
    given = None if rules is None else read_rules(rules)
    prices = read_rounds(rounds, simulated, assume_complete)

    # Imported late: the chain takes a second to load, and bad input need not wait for it.
    from vettorix.demo.journey import DEFAULT_RULES, run_demo
    from vettorix.render.terminal import price_warnings, render_result

    screen = console(stderr=as_json)
    screen.print(str(given or DEFAULT_RULES), style="bold")
    source = f"come from {prices.name}" if prices else "are SIMULATED"
    screen.print(printable(f"The chain is a real EVM in this process. Prices {source}."))
    outcome = run_demo(
        given,
        prices,
        seed=chain_seed,
        examiner=examiner,
        on_step=screen.print,
        on_result=lambda result: screen.print(render_result(result, detailed=result.passed)),
    )
    if not outcome.attempts[-1].result.passed:
        attempts = format_count(len(outcome.attempts), "attempt")
        screen.print(f"\nNo pass in {attempts}. Try other rules, or draws.")
    for warning in price_warnings(False, outcome.assumed_complete, False):
        screen.print(warning)
    if as_json:
        print_json(outcome.to_dict())
    if not outcome.verified:
        raise SystemExit(1)


def _forward(file: str | None, prices: Rounds | None, as_json: bool) -> None:
    from vettorix.demo.forward import run_forward_demo
    from vettorix.render.forward import render_standing

    screen = console(file=sys.stderr if as_json else sys.stdout)
    with prints_to_stderr():
        strategy = None if file is None else read_strategy(file)
        source = f"come from {prices.name}" if prices else "are SIMULATED"
        screen.print(printable(f"The chain is a real EVM in this process. Prices {source}."))
        if strategy is None:
            screen.print("The strategy holds NVDA all day. It has no edge: these are lucky days.")
        outcome = run_forward_demo(
            strategy,
            prices,
            say=screen.print,
            on_result=lambda result: screen.print(render_standing(result)),
        )
    if as_json:
        print_json(outcome.to_dict())
    if not outcome.verified:
        raise SystemExit(1)
