"""`vettorix rounds`."""

from typing import Any

import click

from vettorix.cli.options import (
    connect,
    json_option,
    network_option,
    network_options,
    read_network,
    read_symbols,
)
from vettorix.cli.output import console, print_json
from vettorix.errors import InputError
from vettorix.infra.environment import to_path
from vettorix.infra.formats import format_count
from vettorix.protocol.calendar import trading_days, trading_days_before, utc_day
from vettorix.protocol.terms import DEFAULT_TERMS


@click.group()
def rounds() -> None:
    """Fetch price rounds into the local archive, and list what it holds."""


@rounds.command()
@click.argument("symbols", nargs=-1)
@click.option(
    "--from", "first", metavar="D", help="The first day. By default, 20 sessions are read."
)
@click.option("--to", "last", metavar="D", help="The last day. By default, the last full session.")
@click.option("--export", metavar="FOLDER", help="Also write SYMBOL.csv files, for --rounds.")
@network_options
@json_option
def fetch(
    symbols: tuple[str, ...],
    first: str | None,
    last: str | None,
    export: str | None,
    network: str | None,
    rpc: tuple[str, ...],
    as_json: bool,
) -> None:
    """Read sessions from the chain into the archive, for SYMBOLS or all of the network's."""
    from rich.progress import Progress

    from vettorix.chain import Feeds
    from vettorix.rounds.export import write_export

    feeds = Feeds.of(*connect(network, rpc))
    names = read_symbols(symbols) or feeds.symbols
    end = last or feeds.last_session(names).day
    days = trading_days(first or trading_days_before(end, DEFAULT_TERMS.pool_days - 1)[0], end)
    if not days:
        raise InputError(f"There is no trading day from {first} to {end}.")

    # A month at a time, so that what was fetched before an interruption is kept.
    months = [days[start : start + 21] for start in range(0, len(days), 21)]
    screen = console(stderr=True)
    with Progress(console=screen, transient=True, disable=not screen.is_terminal) as progress:
        task = progress.add_task("Reading rounds", total=len(months))
        for done, month in enumerate(months, start=1):
            # How many requests a month takes is not known beforehand. About twenty is usual.
            feeds.load(names, month, on_request=lambda: progress.advance(task, 1 / 20))
            progress.update(task, completed=done)

    report = {"days": [days[0].isoformat(), days[-1].isoformat()], "sessions": len(days)}
    counts = {name: sum(len(feeds.tape(name, day).rounds) for day in days) for name in names}
    for name in names if export else ():
        write_export(to_path(str(export)) / f"{name}.csv", *feeds.extract(name, days[0], days[-1]))
    if as_json:
        print_json(report | {"rounds": counts})
    else:
        listed = ", ".join(f"{name} {count}" for name, count in counts.items())
        sessions = format_count(len(days), "session")
        click.echo(f"Rounds in the {sessions} from {days[0]} to {days[-1]}: {listed}.")


@rounds.command()
@network_option
@json_option
def show(network: str | None, as_json: bool) -> None:
    """List the sessions that the archive holds whole. The chain is not asked."""
    from vettorix.rounds.archive import Archive

    chosen = read_network(network)
    archive = Archive(chosen.chain_id)
    held: dict[str, Any] = {
        symbol: [[utc_day(time).isoformat() for time in span] for span in archive.spans(feed)]
        for symbol, feed in chosen.feeds.items()
    }
    if as_json:
        print_json({"path": str(archive.path), "symbols": held})
        return
    click.echo(archive.path)
    for symbol, spans in held.items():
        click.echo(f"{symbol:8} {', '.join(' to '.join(span) for span in spans) or 'nothing'}")
