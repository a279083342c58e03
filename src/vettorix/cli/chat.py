"""`vettorix chat`."""

import sys

import click

from vettorix.cli.assistant_console import AssistantConsole, with_assistant
from vettorix.cli.output import say
from vettorix.errors import InputError, ModelError


@click.command()
@click.argument("message", nargs=-1)
@with_assistant(tools=True)
def chat(console: AssistantConsole, message: tuple[str, ...]) -> None:
    """Ask about stock tokens, rules and exams. Every figure and link comes from a tool.

    With no MESSAGE, it answers each line of standard input, until that ends.
    """
    if message:
        _answer(console, " ".join(message))
        return
    if console.as_json:
        raise InputError("--json prints one answer, so it needs a MESSAGE.")
    while True:
        click.echo("> " * sys.stdin.isatty(), nl=False, err=True)
        if not (line := sys.stdin.buffer.readline().decode(errors="replace")):
            return
        try:
            if line.strip():
                _answer(console, line)
        except (InputError, ModelError) as error:
            if not sys.stdin.isatty():
                raise
            say(str(error))


def _answer(console: AssistantConsole, text: str) -> None:
    answer = console.assistant.chat(console.owner, text)
    console.show(answer.to_dict(), str(answer), answer.charts)
    console.ask_for_approval(answer.mission)
