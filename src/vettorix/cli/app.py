"""The commands' names, and how an error becomes a sentence and an exit code."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Final

import click

from vettorix._text import printable
from vettorix.errors import InputError, VettorixError

_COMMANDS: Final = {
    "bot": "bot.bot",
    "chat": "chat.chat",
    "delegate": "delegate.delegate",
    "demo": "demo.demo",
    "desk": "desk.desk",
    "exam": "exam.exam",
    "hash": "rules.hash_rules",
    "market": "market.market",
    "mcp": "mcp.mcp",
    "mission": "mission.mission",
    "network": "network.network",
    "odds": "odds.odds",
    "parse": "parse.parse",
    "practice": "practice.practice",
    "rounds": "rounds.rounds",
    "run": "run.run",
    "sandbox": "sandbox.sandbox",
    "schema": "rules.schema",
    "scoreboard": "scoreboard.scoreboard",
    "search": "search.search",
    "serve": "serve.serve",
}


class _OnDemand(click.Group):
    """Imports only the command that is run: those that use a chain take a second to load."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(".")
        command: click.Command = getattr(import_module(f"vettorix.cli.{module}"), name)
        return command


@click.group(
    cls=_OnDemand,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="vettorix", message="%(version)s")
def app() -> None:
    """Checkable exams and funded accounts for trading agents on Robinhood Chain."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 if it ran, 1 if it could not, 2 for bad input."""
    try:
        app(arguments, prog_name="vettorix")
    except VettorixError as error:
        click.echo("\n".join(map(printable, str(error).split("\n"))), err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
