"""Options that the scoreboard's commands and its surveys share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from vettorix.cli.options import TypedPath, desk_option, network_option, read_network
from vettorix.scoreboard import default_index

index_option = click.option(
    "--index",
    metavar="FILE",
    type=TypedPath(dir_okay=False),
    help="The file that `scoreboard sync` fills. By default, the network's own in the data folder.",
)
roster_option = click.option(
    "--roster", metavar="FILE", help="A JSON file of more stock tokens than the network lists."
)


def reads_index(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that find an index, and pass its path as a first argument."""

    @functools.wraps(command)
    def wrapped(index: Path | None, network: str | None, desk: str | None, **own: Any) -> None:
        command(index or default_index(read_network(network), desk), **own)

    return index_option(network_option(desk_option(wrapped)))
