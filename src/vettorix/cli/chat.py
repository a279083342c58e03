"""`vettorix chat`."""

import sys

import click

from vettorix.cli.assistant_front import Front, at_the_front
from vettorix.cli.output import say
from vettorix.errors import InputError, ModelError


@click.command()
@click.argument("message", nargs=-1)
@at_the_front(tools=True)
def chat(front: Front, message: tuple[str, ...]) -> None:
    """Ask about stock tokens, rules and exams. Every figure and link comes from a tool.

    With no MESSAGE, it answers each line of standard input, until that ends.
    """
    if message:
        _answer(front, " ".join(message))
        return
    if front.as_json:
        raise InputError("--json prints one answer, so it needs a MESSAGE.")
    while True:
        click.echo("> " * sys.stdin.isatty(), nl=False, err=True)
        if not (line := sys.stdin.buffer.readline().decode(errors="replace")):
            return
        try:
            if line.strip():
                _answer(front, line)
        except (InputError, ModelError) as error:
            if not sys.stdin.isatty():
                raise
            say(str(error))


def _answer(front: Front, text: str) -> None:
    answer = front.assistant.chat(front.owner, text)
    front.show(answer.to_dict(), str(answer), answer.charts)
    front.settle(answer.mission)
