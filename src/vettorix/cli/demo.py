"""`vettorix demo`."""

import click

from vettorix.cli.options import (
    console,
    json_option,
    plain,
    print_json,
    read_rounds,
    read_rules,
    rounds_option,
    simulated_option,
)


@click.command()
@click.argument("rules", required=False)
@rounds_option
@simulated_option
@click.option(
    "--assume-complete", is_flag=True, help="Replay sessions that files may lack in part."
)
@click.option(
    "--chain-seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    default=1,
    help="Another number gives other draws.",
)
@click.option("--examiner", is_flag=True, help="Grade on chain, with no key to trust.")
@json_option
def demo(
    rules: str | None,
    rounds: str | None,
    simulated: bool,
    assume_complete: bool,
    chain_seed: int,
    examiner: bool,
    as_json: bool,
) -> None:
    """Sit the exam on an in-process chain, then trade and settle a funded account.

    RULES is a JSON file, or - for standard input. By default the demo brings its own rules and
    simulated prices.
    """
    given = None if rules is None else read_rules(rules)
    prices = read_rounds(rounds, simulated, assume_complete)

    # Imported late: the chain takes a second to load, and bad input need not wait for it.
    from vettorix.demo import DEFAULT_RULES, run_demo
    from vettorix.render import render_result
    from vettorix.render.terminal import price_warnings

    screen = console(stderr=as_json)
    screen.print(str(given or DEFAULT_RULES), style="bold")
    source = f"come from {prices.name}" if prices else "are SIMULATED"
    screen.print(plain(f"The chain is a real EVM in this process. Prices {source}.", screen))
    outcome = run_demo(
        given,
        prices,
        seed=chain_seed,
        examiner=examiner,
        on_step=screen.print,
        on_result=lambda result: screen.print(render_result(result, detailed=result.passed)),
    )
    if not outcome.sittings[-1].result.passed:
        screen.print(f"\nNo pass in {len(outcome.sittings)} sittings. Try other rules, or draws.")
    for warning in price_warnings(False, outcome.assumed_complete):
        screen.print(warning)
    if as_json:
        print_json(outcome.to_dict())
    if not outcome.verified:
        raise SystemExit(1)
