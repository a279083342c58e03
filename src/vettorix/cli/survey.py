"""`vettorix scoreboard survey`."""

import functools
import json
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from vettorix.cli.options import (
    Number,
    TypedPath,
    connect,
    json_option,
    network_options,
    number_option,
)
from vettorix.cli.output import show
from vettorix.cli.scoreboard_options import reads_index, roster_option
from vettorix.cli.service import logging_to
from vettorix.infra.environment import to_path
from vettorix.infra.events import JsonFormatter
from vettorix.infra.files import require_new, write_file
from vettorix.infra.formats import format_number
from vettorix.market.providers.blockscout import Blockscout
from vettorix.scoreboard.index.bulk_reader import BulkReader
from vettorix.scoreboard.index.scope import RosterStock, read_roster
from vettorix.scoreboard.index.view import IndexView
from vettorix.scoreboard.surveys import activity
from vettorix.scoreboard.surveys.census import Census
from vettorix.scoreboard.surveys.detection import DetectionModel
from vettorix.scoreboard.surveys.funnel import Funnel
from vettorix.scoreboard.surveys.sample import Sampling, measure_cadence

_Command = Callable[..., None]
_DEFAULT = Sampling()
_FILE = TypedPath(dir_okay=False)

_windows = number_option(
    "--windows", _DEFAULT.windows, "How many short windows of blocks to sample."
)
_needed = number_option(
    "--needed", _DEFAULT.needed, "In how many windows an address must trade to count."
)


def _reads_chain(command: _Command) -> _Command:
    """Add the options that name a chain and its stocks, and pass `source` and `roster`."""

    @functools.wraps(command)
    def wrapped(network: str | None, rpc: tuple[str, ...], roster: str | None, **own: Any) -> None:
        chosen, node = connect(network, rpc)
        with logging_to(JsonFormatter(), logging.INFO):
            command(source=BulkReader(node), roster=read_roster(chosen, roster), **own)

    return roster_option(network_options(json_option(wrapped)))


def _samples(command: _Command) -> _Command:
    """Add the options that place the windows, and pass `sampling`."""

    @functools.wraps(command)
    def wrapped(windows: int, window_blocks: int, lookback: int, needed: int, **own: Any) -> None:
        command(sampling=Sampling(windows, window_blocks, lookback, needed), **own)

    blocks = number_option("--window-blocks", _DEFAULT.window_blocks, "The blocks in each window.")
    lookback = number_option(
        "--lookback",
        _DEFAULT.lookback_blocks,
        "How many of the latest blocks the windows are spread over.",
    )
    return _windows(blocks(lookback(_needed(wrapped))))


def _explorer_option(*, required: bool) -> Callable[[_Command], _Command]:
    text = "A Blockscout explorer's URL. Any key goes in VETTORIX_EXPLORER_KEY."
    return click.option("--explorer", metavar="URL", required=required, help=text)


def _depth_option(default: int | None) -> Callable[[_Command], _Command]:
    kind, text = click.IntRange(1, 10**9), "Read only this many of each token's largest holders."
    return click.option(
        "--depth", metavar="N", type=kind, default=default, show_default=True, help=text
    )


@click.group()
def survey() -> None:
    """Measure activity and holders across the whole chain. None of it affects a score."""


@survey.command()
@click.option(
    "--recording",
    metavar="FOLDER",
    help="Read the files that Assay published, in place of an index.",
)
@reads_index
@json_option
def funnel(index: Path, recording: str | None, as_json: bool) -> None:
    """Count how many ERC-8004 agents' owners trade stock tokens in a way that can be scored."""
    if recording is None:
        with IndexView.open(index) as view:
            found, block = Funnel.from_index(view), view.at.number
    else:
        found, block = Funnel.from_recording(to_path(recording)), None
    labels = (
        "registrations",
        "owners",
        "moved a stock token after registering",
        "of those, mostly in stocks with a feed",
        "of those, with most movements priced by a swap",
        "with every movement priced, as a score requires",
    )
    lines = (f"{n:6} {label}" for n, label in zip(found.stages.values(), labels, strict=True))
    show(as_json, {"block": block, **found.to_dict()}, *lines)


@survey.command()
@_windows
@click.option(
    "--window-seconds",
    metavar="SECONDS",
    default=40.0,
    show_default=True,
    help="How long each window lasts.",
)
@_needed
@click.option("--poisson", is_flag=True, help="Assume that trades come at random, and not evenly.")
@click.option(
    "--trades",
    metavar="N",
    type=Number(0, 1e9),
    help="Also give the chance of noticing this many trades a day.",
)
@json_option
def floor(
    windows: int,
    window_seconds: float,
    needed: int,
    poisson: bool,
    trades: float | None,
    as_json: bool,
) -> None:
    """Work out how often an address must trade for `cadence` or `snapshot` to notice it."""
    found = DetectionModel(windows, window_seconds, needed, poisson).report(trades)
    rates = found.trades_a_day.items()
    lines = [f"{odds:4.0%} chance at {format_number(rate)} trades a day" for odds, rate in rates]
    if found.chance is not None:
        lines.append(f"At {trades:g} a day, the chance is {found.chance:.4g}.")
    show(as_json, found.to_dict(), *lines)


@survey.command()
@_samples
@_reads_chain
def cadence(
    source: BulkReader, roster: Mapping[str, RosterStock], sampling: Sampling, as_json: bool
) -> None:
    """Show how regularly the busiest addresses trade, and which of them share their code."""
    found = measure_cadence(source, sorted(roster), sampling)
    lines = [
        f"Sustained addresses: {found.sustained}. Measurable: {len(found.cadences)}.",
        f"Regular, with a cadence under 1: {found.regular}.",
        *(f"{value:6.2f} {address}" for address, value in found.cadences.items()),
        *(f"Same code, {code[:10]}: {', '.join(fleet)}" for code, fleet in found.fleets.items()),
    ]
    show(as_json, found.to_dict(), *lines)


@survey.command()
@click.argument("file", type=_FILE)
@_explorer_option(required=False)
@_depth_option(200)
@_samples
@_reads_chain
def snapshot(
    source: BulkReader,
    roster: Mapping[str, RosterStock],
    sampling: Sampling,
    file: Path,
    explorer: str | None,
    depth: int,
    as_json: bool,
) -> None:
    """Measure the chain's activity into a new JSON FILE. With --explorer, its top holders too."""
    require_new(file)
    blockscout = None if explorer is None else Blockscout.at(explorer)
    document, gaps = activity.take_snapshot(source, roster, sampling, blockscout, depth)
    write_file(file, json.dumps(document, indent=2) + "\n")
    lines = [f"{name:42}{_figure(each):>18}" for name, each in activity.measures(document).items()]
    show(as_json, document, *lines, *gaps, f"Wrote {file}.")
    if gaps:
        raise SystemExit(1)


@survey.command()
@click.argument("before")
@click.argument("after")
@json_option
def diff(before: str, after: str, as_json: bool) -> None:
    """Compare two snapshots that were sampled alike. Exits 1 if either is incomplete."""
    found = activity.diff(activity.read_snapshot(before), activity.read_snapshot(after))
    lines = [
        f"{name:40}{_figure(each['before']):>15}{_figure(each['after']):>15}"
        + ("" if each["changePct"] is None else f"{each['changePct']:+9.2f}%")
        for name, each in found["changes"].items()
    ]
    lines += (f"{name} fell by over {-activity.COLLAPSE_PCT}%." for name in found["collapsed"])
    lines += (
        f"{file} is INCOMPLETE: its holders were not all read, so they are not compared."
        for side, file in (("before", before), ("after", after))
        if side in found["incomplete"]
    )
    show(as_json, found, *lines)
    if found["incomplete"]:
        raise SystemExit(1)


@survey.command()
@click.argument("file", type=_FILE)
@_explorer_option(required=True)
@_depth_option(None)
@_reads_chain
def census(
    source: BulkReader,
    roster: Mapping[str, RosterStock],
    file: Path,
    explorer: str,
    depth: int | None,
    as_json: bool,
) -> None:
    """Count and value the holders of stock tokens, keeping progress in FILE.

    It exits with 1 until all are read. Run it again to resume.
    """
    found = Census(file, source, roster, depth=depth or 0).run(Blockscout.at(explorer))
    knows_none = len(found["missing"]) == found["tokens"]
    if totals := found["totals"]:
        among = f", among each token's largest {depth}" if depth else ""
        lines = [
            f"{totals['positions']:,} positions{among}, at block {found['priceBlock']}'s prices."
        ]
        lines += (
            f"{name:10}{group['addresses']:>10,} addresses, ${format_number(group['valueUsd'])}"
            for name in ("customers", "vaults", "venues")
            for group in [totals[name]]
        )
    else:
        advice = "" if knows_none else " Run it again to resume."
        lines = [f"INCOMPLETE, so there are no totals.{advice}", *found["gaps"]]
    if found["missing"] and not knows_none:
        lines.append(f"Missing from the explorer: {', '.join(found['missing'])}.")
    show(as_json, found, *lines)
    if not totals:
        raise SystemExit(1)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,}"
