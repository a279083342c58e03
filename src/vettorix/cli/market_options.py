"""What the commands that read the market share: its flags, and how a report is shown."""

import functools
import logging
from collections.abc import Callable, Iterable
from typing import Any

import click
from attrs import evolve
from rich.text import Text

from vettorix.chain.abi.address import to_address
from vettorix.cli import options
from vettorix.cli.options import F, VariableOption
from vettorix.cli.output import console, print_json
from vettorix.cli.service import logging_to
from vettorix.errors import InputError, ProviderError
from vettorix.infra.events import TextFormatter
from vettorix.infra.text import printable
from vettorix.market import Market, to_json, to_sheet
from vettorix.market.display.sheet import Cell, Sheet
from vettorix.market.providers.sources import SERVICES
from vettorix.render.terminal import make_table

provider_option = click.option(
    "--provider",
    metavar="NAME=URL",
    multiple=True,
    cls=VariableOption,
    envvar="VETTORIX_PROVIDERS",
    help=f"A base URL, or off, for {', '.join(SERVICES)}. all=off leaves only those named.",
)


def market_options(command: F) -> F:
    """Add --network, --rpc, --desk and --provider, which `open_market` reads."""
    return options.network_options(options.desk_option(provider_option(command)))


def open_market(
    network: str | None, rpc: tuple[str, ...], desk: str | None, provider: Iterable[str]
) -> Market:
    """Make the `Market` that the flags describe. No request is made yet."""
    chosen, node = options.connect(network, rpc)
    if desk is not None:
        chosen = evolve(chosen, desk=to_address(desk, "Desk's address"))
    return Market(chosen, node, providers=read_providers(provider))


def read_providers(values: Iterable[str]) -> dict[str, str | None]:
    """Parse the `NAME=URL` values of --provider."""
    urls: dict[str, str | None] = {}
    for value in values:
        name, has_url, url = (each.strip() for each in value.partition("="))
        if not (has_url and name.isalpha() and url):
            raise InputError("--provider takes NAME=URL or NAME=off, as in yahoo=off.")
        urls[name.lower()] = None if url.lower() == "off" else url
    return urls


def on_the_market(command: Callable[..., None]) -> Callable[..., None]:
    """Add `market_options` to a command, and pass it a `Market` as its first argument."""

    @functools.wraps(command)
    def wrapped(**flags: Any) -> None:
        market = open_market(*map(flags.pop, ("network", "rpc", "desk", "provider")))
        with logging_to(TextFormatter(), logging.WARNING):
            command(market, **flags)

    return market_options(wrapped)


def show_report(report: object, as_json: bool) -> None:
    """Print a market report. Raises `ProviderError` afterwards if it has no figure at all."""
    sheet = to_sheet(report)
    if as_json:
        print_json(to_json(report))
    else:
        show_sheet(sheet)
    if sheet.is_blank:
        raise ProviderError("No figure could be read. The report gives the reason for each.")


def show_sheet(sheet: Sheet) -> None:
    """Print a sheet on the terminal."""
    screen = console()

    def text(words: str, style: str = "") -> Text:
        return Text(printable(words), style)

    def cell(each: Cell) -> Text:
        return text(f"{each.text} {each.url or ''}".strip(), "bold red" if each.is_warning else "")

    screen.print(text(sheet.title, "bold"))
    for label, each in sheet.facts:
        origin = text(f"  ({each.origin})" if each.origin else "", "dim")
        screen.print(text(f"  {label}: "), cell(each), origin, sep="", soft_wrap=True)
    if sheet.rows:
        table = make_table(*sheet.columns)
        for place, column in enumerate(table.columns):
            column.justify = "left" if place < sheet.labels else "right"
        for row in sheet.rows:
            table.add_row(*map(cell, row))
        screen.print(Text(), table)
    if notes := sheet.footnotes():
        screen.print(Text(), *map(text, notes), sep="\n")
