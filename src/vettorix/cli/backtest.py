"""`vettorix backtest`."""

import sys
from typing import Final

import click
from attrs import evolve
from rich.table import Table
from rich.text import Text

from vettorix.cli.lab_options import LabOptions, lab_options
from vettorix.cli.options import number_option, only_with
from vettorix.cli.output import console, print_json
from vettorix.cli.strategy_options import param_option, prints_to_stderr, read_grid, read_params
from vettorix.cli.work import processes, progress, span_options, window_options
from vettorix.infra.formats import format_time
from vettorix.infra.json_input import parse_json
from vettorix.infra.text import printable, read_stream, read_text
from vettorix.lab import backtest as lab
from vettorix.lab.backtest.orders import MAX_ORDERS_BYTES, read_orders
from vettorix.lab.backtest.report import (
    backtest_page,
    describe_backtest,
    describe_params,
    describe_span,
)
from vettorix.lab.shuffle import MAX_SHUFFLES
from vettorix.protocol import Rules
from vettorix.protocol.forward import ForwardOrder
from vettorix.render.curve import Curve
from vettorix.render.terminal import make_table, price_warnings, signed
from vettorix.trading.strategy import Strategy, load_strategy
from vettorix.trading.strategy.loading import is_strategy_file

_MAX_TRADES_SHOWN: Final = 10


@click.command()
@click.argument("strategy", metavar="FILE")
@span_options
@param_option
@click.option(
    "--grid",
    metavar="NAME=A,B,...",
    multiple=True,
    help="Values to try for a parameter, walking forward. Repeat it for others.",
)
@window_options
@click.option("--exam", is_flag=True, help="Run it exactly as a forward exam.")
@click.option(
    "--target-bps",
    metavar="N",
    type=int,
    help="The gain that passes --exam. By default the terms'.",
)
@click.option(
    "--floor-bps", metavar="N", type=int, help="The loss that fails --exam. By default the terms'."
)
@click.option(
    "--shuffles",
    metavar="N",
    type=click.IntRange(0, MAX_SHUFFLES),
    help="How many random markets to trade too. By default 100, or none if the strategy is slow.",
)
@number_option("--jobs", 1, "How many processes to run the grid and the shuffles in.", (1, 256))
@lab_options
def backtest(
    flags: LabOptions,
    strategy: str,
    first: str | None,
    last: str | None,
    params: tuple[str, ...],
    grid: tuple[str, ...],
    train: int,
    test: int,
    exam: bool,
    target_bps: int | None,
    floor_bps: int | None,
    shuffles: int | None,
    jobs: int,
) -> None:
    """Trade a strategy on past prices, net of costs, beside holding and beside luck.

    FILE is a strategy in Python (FILE.py, or FILE.py:CLASS), or JSON with rules or a list of
    orders. Prices come from the chain unless --rounds or --simulated is given.
    """
    only_with("--exam", exam, "target_bps", "floor_bps")
    only_with("--grid", bool(grid), "train", "test")
    advice = "Fewer --shuffles, a smaller --grid or more --jobs would be quicker."
    with prints_to_stderr():
        traded = _read(strategy)
        fixed, tuned = read_params(traded, params), read_grid(traded, grid)
        backtester = flags.backtester()
        given = {"target_bps": target_bps, "floor_bps": floor_bps}
        changes = {name: value for name, value in given.items() if value is not None}
        with progress("Backtesting", advice) as on_progress, processes(jobs) as executor:
            result = lab.backtest(
                traded,
                backtester,
                first,
                last,
                params=fixed,
                exam=exam and evolve(backtester.forward_terms, **changes),
                shuffles=shuffles,
                grid=tuned or None,
                train=train,
                test=test,
                executor=executor,
                on_progress=on_progress,
            )
    flags.report(lambda: backtest_page(result, backtester.source_name))
    if flags.as_json:
        print_json(result.to_dict())
    else:
        _show(result, backtester.source_name)


def _read(file: str) -> type[Strategy] | Rules | list[ForwardOrder]:
    if is_strategy_file(file):
        return load_strategy(file)
    if file == "-":
        file, text = "standard input", read_stream(sys.stdin.buffer, file, MAX_ORDERS_BYTES)
    else:
        text = read_text(file, MAX_ORDERS_BYTES)
    if text.lstrip().startswith("["):
        return read_orders(parse_json(text, file, unique=True), file)
    return Rules.parse(text, source=file)


def _show(result: lab.Backtest, source: str) -> None:
    screen = console()
    params = f" ({describe_params(result.params)})" * bool(result.params)
    screen.print(printable(f"{result.name}{params}"), style="bold")
    screen.print(describe_span(result))
    screen.print(printable(f"Prices from {source}"), style="dim", soft_wrap=True)
    if result.windows:
        screen.print("", _windows(result))
    if result.trades:
        screen.print("", _trades(result))
    first, last = (format_time(at)[:10] for at in (result.times[0], result.times[-1]))
    screen.print("\n Worth at each round, from 100", style="bold")
    screen.print(Curve(result.curve, first, last), "", _figures(result), "")
    for line in result.findings():
        screen.print(line)
    for warning in price_warnings(result.simulated, result.assumed_complete, result.derived):
        screen.print(warning)
    screen.print(describe_backtest(result), style="dim")


def _figures(result: lab.Backtest) -> Table:
    table = Table(box=None, show_header=False)
    figures = {name: Text(text) for name, text in result.summary().items()}
    for name, text in (figures | {"Return": signed(result.score_bps)}).items():
        table.add_row(name, text)
    return table


def _windows(result: lab.Backtest) -> Table:
    table = make_table("From", "To", "Choice", "When chosen", "Unseen")
    for each in result.windows:
        choice = printable(describe_params(each.params))
        days = str(each.first_day), str(each.last_day)
        table.add_row(*days, choice, signed(each.train_bps), signed(each.test_bps))
    return table


def _trades(result: lab.Backtest) -> Table:
    table = make_table("Symbol", "Time (UTC)", "Bought", "Until", "Sold", "By", "Return")
    if (count := len(result.trades)) > _MAX_TRADES_SHOWN:
        table.caption = f"The last {_MAX_TRADES_SHOWN} of {count:,} trades. --report has more."
    for each in result.trades[-_MAX_TRADES_SHOWN:]:
        table.add_row(
            each.symbol,
            f"{each.entry_time:%Y-%m-%d %H:%M}",
            f"{each.entry_price:.4f}",
            f"{each.exit_time:%H:%M}",
            f"{each.exit_price:.4f}",
            "close" if each.at_close else "order",
            signed(each.return_bps),
        )
    return table
