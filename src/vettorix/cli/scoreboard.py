"""`vettorix scoreboard`."""

from collections.abc import Iterator
from pathlib import Path

import click

from vettorix.chain.events.reader import CONFIRMATIONS
from vettorix.cli.options import TypedPath, connect, desk_option, json_option, network_options
from vettorix.cli.output import console, print_json, show
from vettorix.cli.scoreboard_options import (
    index_option,
    reads_index,
    roster_option,
)
from vettorix.cli.service import poll_option, service
from vettorix.cli.survey import survey
from vettorix.errors import InputError
from vettorix.infra.formats import (
    NO_VALUE,
    format_bps,
    format_count,
    format_number,
    format_percent,
    format_time,
    format_usd,
)
from vettorix.infra.loops import repeat
from vettorix.infra.text import printable
from vettorix.protocol.amounts import to_units
from vettorix.protocol.units import PRICE_DECIMALS
from vettorix.scoreboard import default_index, pages
from vettorix.scoreboard.index.indexer import (
    RANGE_BLOCKS,
    Indexer,
    default_confirmations,
)
from vettorix.scoreboard.index.rows import BlockRow
from vettorix.scoreboard.index.scope import DOLLAR, IndexScope
from vettorix.scoreboard.scores import Scoreboard, TrackRecord
from vettorix.scoreboard.subjects import Subject

_BLOCK = click.IntRange(0, 2**62)

block_option = click.option(
    "--block",
    metavar="N",
    type=_BLOCK,
    help="Score as of this block. By default, the index's last.",
)


@click.group(commands=[survey])
def scoreboard() -> None:
    """Track records of funded accounts and ERC-8004 agents. It sends no transaction."""


@scoreboard.command()
@click.option("--follow", is_flag=True, help="Keep following the chain until stopped.")
@poll_option(15)
@click.option(
    "--from-block",
    metavar="N",
    type=_BLOCK,
    default=0,
    help="Leave out accounts and agents from before this block.",
)
@click.option("--to-block", metavar="N", type=_BLOCK, help="Stop at exactly this block.")
@click.option(
    "--confirmations",
    metavar="N",
    type=_BLOCK,
    help=f"Blocks to stay behind the latest: {CONFIRMATIONS} by default, and 0 on a sandbox.",
)
@click.option(
    "--range",
    "range_blocks",
    metavar="BLOCKS",
    type=click.IntRange(1, 2**62),
    default=RANGE_BLOCKS,
    show_default=True,
    help="The most blocks to read and save at once.",
)
@click.option(
    "--ether-price", metavar="USD", help="The price of ether to assume for gas, in place of a feed."
)
@roster_option
@index_option
@desk_option
@network_options
@json_option
def sync(
    follow: bool,
    seconds: float,
    from_block: int,
    to_block: int | None,
    confirmations: int | None,
    range_blocks: int,
    ether_price: str | None,
    roster: str | None,
    index: Path | None,
    desk: str | None,
    network: str | None,
    rpc: tuple[str, ...],
    as_json: bool,
) -> None:
    """Copy the chain's events into the index, a local file.

    It is safe to stop and run again. Progress is logged as lines of JSON.
    """
    if follow and to_block is not None:
        raise InputError(
            "--follow runs until stopped, so it cannot go with --to-block. Give only one."
        )
    chosen, node = connect(network, rpc)
    price = _read_ether_price(ether_price)
    scope = IndexScope.of(
        chosen, desk=desk, roster=roster, first_block=from_block, ether_price=price
    )
    path = index or default_index(chosen, desk)
    depth = default_confirmations(chosen) if confirmations is None else confirmations
    tip: BlockRow | None = None
    with Indexer.open(node, scope, path, range_blocks=range_blocks) as indexer, service() as stop:

        def poll() -> bool:
            nonlocal tip
            tip = indexer.sync(to_block=to_block, confirmations=depth, stop=stop)
            return True

        if follow:
            repeat(poll, seconds, stop)
        else:
            poll()
    reach = f"reaches block {tip.number}, {format_time(tip.time)}" if tip else "has no block yet"
    document = {"index": str(path), "block": tip and tip.number, "time": tip and tip.time}
    show(as_json, document, f"{path} {reach}.")
    if stop.is_set() and not follow:
        raise SystemExit(1)


@scoreboard.command()
@click.argument("subjects", nargs=-1)
@block_option
@reads_index
@json_option
def score(index: Path, subjects: tuple[str, ...], block: int | None, as_json: bool) -> None:
    """Rank every account and agent, or show some SUBJECTS in full, such as account-1 or agent-0.

    It reads only the index, so run `sync` first.
    """
    board = Scoreboard.read(index, block=block, only=subjects)
    if as_json:
        print_json(board.to_dict(detail=bool(subjects)))
        return
    prices = ", on SIMULATED prices" * board.scope.simulated
    prices += ", on rounds DERIVED from minute bars" * board.scope.derived
    at = f"block {board.at.number}, {format_time(board.at.time)}"
    click.echo(f"{board.scope.network} at {at}{prices}.")
    if board.scope.ether_price:
        click.echo(f"Ether is assumed to cost {format_usd(board.scope.ether_price)}.")
    if board.scope.first_block:
        click.echo(f"Subjects from before block {board.scope.first_block} are left out.")
    if not board.scores:
        click.echo("No account has been funded, and no agent has registered.")
        return
    _print_table(board)
    for each in board.scores:
        key = each.subject.key
        if each.reason:
            said = f"{key} is unscoreable. {each.reason} {each.partial_result or ''}"
            click.echo(printable(said.rstrip()))
        if subjects:
            details = [*_details(each.record)] if each.record else []
            if each.subject.payouts:
                details.append(("Payouts", str(each.subject.payouts)))
            lines = [f"  {name:24}{text}" for name, text in details]
            click.echo("\n".join(["", key, *lines, f"  To recompute: {board.recompute(key)}"]))
    if not subjects:
        click.echo("Name a subject for its other figures, and the command that recomputes them.")


@scoreboard.command()
@click.argument("folder", type=TypedPath())
@block_option
@reads_index
@json_option
def export(index: Path, folder: Path, block: int | None, as_json: bool) -> None:
    """Write the scoreboard into FOLDER as a static site. It reads only the index."""
    board = Scoreboard.read(index, block=block)
    count = pages.export(board, folder)
    document = {"folder": str(folder), "files": count, "block": board.at.number}
    show(as_json, document, f"Wrote {format_count(count, 'file')}. Open {folder / 'index.html'}.")


def _read_ether_price(text: str | None) -> int | None:
    if text is None:
        return None
    price = to_units(text, PRICE_DECIMALS, "USD")
    if not 0 < price <= 10**7 * DOLLAR:
        raise InputError("--ether-price is in dollars: above 0, and at most ten million.")
    return price


def _is_forward(subject: Subject) -> bool:
    return subject.exam is not None and subject.exam.kind == "forward"


def _print_table(board: Scoreboard) -> None:
    from rich.table import Table

    table = Table("Subject", "Status", box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for name in ("Exam", "Net", "Gross", "Alpha", "Sharpe", "Trades", "Profit"):
        table.add_column(name, justify="right", overflow="fold")
    for each in board.scores:
        subject, record = each.subject, each.record
        exam = subject.exam.score_bps if subject.exam else None
        grade = "" if exam is None else "*" * _is_forward(subject) + format_bps(exam)
        cells = [subject.key, subject.status, grade]
        if record:
            cells += map(format_percent, (record.net_return, record.gross_return, record.alpha))
            cells += format_number(record.sharpe), str(record.trades)
            cells.append(format_usd(record.profit))
        table.add_row(*(cell.replace(NO_VALUE, "-") for cell in cells))
    console().print(table)
    if any(_is_forward(each.subject) for each in board.scores):
        click.echo("* A forward exam, net of the pools' fees. A replay exam charges no costs.")


def _details(record: TrackRecord) -> Iterator[tuple[str, str]]:
    totals = record.totals
    money = {
        "NAV": record.nav,
        "Paid in": totals.paid_in,
        "  as unused gifts": totals.gifts,
        "  as gain over feed": totals.over_feed,
        "Paid out": totals.paid_out,
        "Profit": record.profit,
        "Slippage and fees": record.slippage,
        "Gas": totals.gas,
        "Gas that others paid": totals.unassigned_gas,
        "Volume with no feed": totals.uncovered_volume,
    }
    yield from ((name, format_usd(value)) for name, value in money.items())
    rest = {
        "SPY": format_percent(record.benchmark_return),
        "Information ratio": format_number(record.information_ratio),
        "Drawdown": format_percent(record.max_drawdown, signed=False),
        "Turnover": format_number(record.turnover),
        "Time in market": format_percent(record.time_in_market, signed=False),
        "Capacity decay, bps": format_number(record.capacity_decay, 1),
    }
    yield from ((name, text.replace(NO_VALUE, "-")) for name, text in rest.items())
