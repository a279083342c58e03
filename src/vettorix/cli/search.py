"""`vettorix search`."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from vettorix.cli.lab_options import LabOptions, lab_options
from vettorix.cli.options import F, commit_day_option, number_option, read_symbols
from vettorix.cli.output import console, print_json
from vettorix.cli.work import (
    default_workers,
    processes,
    progress,
    span_options,
    threads,
    window_options,
)
from vettorix.errors import InputError
from vettorix.infra.environment import to_path
from vettorix.infra.files import require_replaceable, write_file
from vettorix.infra.formats import format_bps, format_count, format_share
from vettorix.infra.text import printable
from vettorix.lab.shuffle import MAX_SHUFFLES, SHUFFLES
from vettorix.lab.summaries import describe_costs
from vettorix.protocol.rules_parser import to_size
from vettorix.render.curve import Curve
from vettorix.render.terminal import make_table, price_warnings, signed

if TYPE_CHECKING:
    from vettorix.lab import search as lab

_MAX_SHOWN = 50
_ONLY_WALKING = ("train", "test", "first", "last")
_NEVER_WALKING = ("commit_day", "top", "shuffles")
# Fewer shuffled markets than this are searched before a process has started.
_SHUFFLES_WORTH_PROCESSES = 50


def _range_option(flag: str, what: str) -> Callable[[F], F]:
    return click.option(flag, metavar="LOW:HIGH", help=f"{what}, in percent; 0.5:10 by default.")


@click.command()
@click.option(
    "--universe",
    metavar="A,B",
    multiple=True,
    required=True,
    help="Symbols that are traded together. Repeat it for more universes.",
)
@click.option(
    "--size",
    metavar="N,N",
    multiple=True,
    required=True,
    help="The percent of equity that each buy spends. Give several to try each.",
)
@commit_day_option
@click.option(
    "--when",
    type=click.Choice(["drop", "rise"], case_sensitive=False),
    help="Only this kind of entry; by default, both.",
)
@_range_option("--entry", "The move that buys")
@_range_option("--take-profit", "The gain that sells")
@_range_option("--stop", "The loss that sells")
@click.option(
    "--rank",
    type=click.Choice(["odds", "net"]),
    default="odds",
    show_default=True,
    help="Rank by the chance of passing, or by the return net of costs.",
)
@number_option("--top", 10, "How many rows to keep; 0 for all.", (0, 10**9))
@number_option(
    "--shuffles",
    SHUFFLES,
    "How many random markets to search too, to measure luck.",
    (0, MAX_SHUFFLES),
)
@click.option(
    "--walk-forward",
    is_flag=True,
    help="Pick the best rule on one window, trade it on the next, and show only that part.",
)
@window_options
@span_options
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 256),
    help="How many processes to search in. By default, up to four cores are used.",
)
@click.option("--csv", metavar="FILE", help="Also write the rows to a file.")
@lab_options
def search(
    flags: LabOptions,
    universe: tuple[str, ...],
    size: tuple[str, ...],
    commit_day: str | None,
    rank: str,
    top: int,
    shuffles: int,
    walk_forward: bool,
    train: int,
    test: int,
    first: str | None,
    last: str | None,
    jobs: int | None,
    csv: str | None,
    **ranges: str | None,
) -> None:
    """Rank every rule on the days that an exam draws from, and test the best for luck."""
    _refuse_unused_flags(walk_forward=walk_forward)
    # No matrix is multiplied here, and starting BLAS's threads takes a sixth of a short search.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from vettorix.lab import search as lab

    space = lab.Space.of(
        when=ranges["when"],
        entry_pct=ranges["entry"],
        take_profit_pct=ranges["take_profit"],
        stop_pct=ranges["stop"],
    )
    universes, sizes = [read_symbols([each]) for each in universe], _sizes(size)
    for each in universes:
        space.middle(each, sizes[0])
    if csv is not None:
        mark = "firstDay,lastDay,universe" if walk_forward else "rank,universe,sizePct"
        require_replaceable(
            to_path(csv), mark, "a walk's rows" if walk_forward else "a search's rows"
        )
        if flags.report_path and to_path(csv).resolve() == flags.report_path.resolve():
            raise InputError("--csv and --report name the same file.")
    backtester = flags.backtester()

    fewer = "days" if walk_forward else "--shuffles"
    advice = f"Fewer {fewer}, narrower ranges or more --jobs would be quicker."
    is_mostly_python = rank == "net" and not walk_forward and shuffles >= _SHUFFLES_WORTH_PROCESSES
    workers = _workers(jobs, is_mostly_python=is_mostly_python)
    with progress("Searching", advice) as on_progress, workers as executor:
        how = {"space": space, "rank": rank, "executor": executor, "on_progress": on_progress}
        found = (
            backtester.walk_forward(universes, sizes, first, last, train=train, test=test, **how)
            if walk_forward
            else backtester.search(
                universes, sizes, commit_day, top=top or None, shuffles=shuffles, **how
            )
        )
    if csv is not None:
        write_file(to_path(csv), found.to_csv())
    flags.report(lambda: _page(found, backtester.source_name))
    if flags.as_json:
        print_json(found.to_dict())
        return
    if isinstance(found, lab.Search):
        _show(found, backtester.source_name)
    else:
        _show_walk(found, backtester.source_name)
    screen, labels = (
        console(),
        price_warnings(found.simulated, found.assumed_complete, found.derived),
    )
    for line in (*found.findings(), *labels):
        screen.print(line)
    screen.print(describe_costs(found.costs, found.symbols, found.terms), style="dim")


def _refuse_unused_flags(*, walk_forward: bool) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        is_unused = option.name in (_NEVER_WALKING if walk_forward else _ONLY_WALKING)
        source = context.get_parameter_source(option.name or "")
        if is_unused and source is ParameterSource.COMMANDLINE:
            how = "has no use with" if walk_forward else "goes only with"
            raise InputError(f"{option.opts[0]} {how} --walk-forward.")


def _workers(
    jobs: int | None, *, is_mostly_python: bool
) -> AbstractContextManager[Executor | None]:
    """Threads start at once and share NumPy's work. Python's own needs processes."""
    if jobs or is_mostly_python:
        return processes(jobs or default_workers())
    return threads(default_workers())


def _page(found: "lab.Search | lab.SearchWalk", source: str) -> str:
    # Imported here because most runs need no templates.
    from vettorix.lab.search import Search
    from vettorix.lab.search.report import search_page, walk_page

    return search_page(found, source) if isinstance(found, Search) else walk_page(found, source)


def _sizes(values: Sequence[str]) -> list[int]:
    sizes = [to_size(each) for each in ",".join(values).replace(",", " ").split() or [""]]
    if None in sizes:
        raise InputError("Each --size is a whole number from 10 to 100.")
    return list(filter(None, sizes))


def _show(found: "lab.Search", source: str) -> None:
    screen, best = console(), found.top[0]
    screen.print(
        f"{format_count(found.rules, 'rule')} make {found.classes:,} different sets of trades "
        f"from {found.days[0]} to {found.days[-1]}.",
        style="bold",
    )
    screen.print(printable(f"Prices from {source}"), style="dim", soft_wrap=True)
    table = make_table("Rule", "", "Passes", "Return", *["Held out"] * bool(best.held_out))
    for row in found.top[:_MAX_SHOWN]:
        pool, out = row.pool, row.held_out
        gross = pool.passes, pool.return_bps, *([out.return_bps] if out else [])
        net = pool.net_passes, pool.net_bps, *([out.net_bps] if out else [])
        for text, kind, (passes, *returns) in zip(
            _describe(row), ("exam", "net"), (gross, net), strict=True
        ):
            table.add_row(text, kind, format_share(passes, pool.draws), *map(signed, returns))
        table.add_section()
    screen.print("", table, "", sep="\n")
    if len(found.top) > _MAX_SHOWN:
        screen.print(f"These are {_MAX_SHOWN} of the rows. --csv and --json have them all.")
    if best.pool.trades:
        screen.print(f"First: {best.rules}")
        screen.print(best.rules.canonical, soft_wrap=True)


def _show_walk(found: "lab.SearchWalk", source: str) -> None:
    screen, days = console(), found.days
    screen.print(
        f"The best of {format_count(found.rules, 'rule')} on "
        f"{format_count(len(found.windows[0].train_days), 'session')}, "
        f"walked forward from {days[0]} to {days[-1]}.",
        style="bold",
    )
    screen.print(printable(f"Prices from {source}"), style="dim", soft_wrap=True)
    table = make_table("From", "Rule", "Trades", "Net")
    for step in found.windows:
        rules, verdict = step.rules, step.net.verdict
        rule = (
            f"{' '.join(rules.universe)} at {rules.size_pct}%: {rules.when} {rules.entry_pct}%, "
            f"profit {rules.take_profit_pct}%, stop {rules.stop_pct}%"
        )
        table.add_row(str(step.days[0]), rule, str(verdict.trades), signed(verdict.score_bps))
    screen.print("", table, "", Curve(found.curve(), str(days[0]), str(days[-1])), "", sep="\n")


def _describe(row: "lab.Row") -> tuple[str, str]:
    rules, fee = row.rules, row.break_even_bps
    entry, take_profit, stop = (
        f"{low:g}" + f"-{high:g}" * (high > low) for low, high in row.ranges.percentages().values()
    )
    cost = "loses with no fee" if fee is None else f"break-even fee {format_bps(fee, signed=False)}"
    return (
        f"{rules.when} {entry}%, profit {take_profit}%, stop {stop}%",
        f"{' '.join(rules.universe)} at {rules.size_pct}%; {cost}",
    )
