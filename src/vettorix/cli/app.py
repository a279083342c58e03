"""The commands' names, and how an error becomes a sentence and an exit code."""

import atexit
import gc
import io
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Final, NoReturn

import click

from vettorix.cli.output import say
from vettorix.errors import InputError, UnreachableError, VettorixError, WrongChainError

_COMMANDS: Final = {
    "abi": "abi.abi",
    "backtest": "backtest.backtest",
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
_MAX_LINE_LENGTH: Final = 1_000
_OBJECTS_BETWEEN_SWEEPS: Final = 50_000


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


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit: 0 if it ran, 1 if it could not, 2 for bad input."""
    # Loading modules makes many objects and no garbage, and sweeping them costs a tenth of a run.
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    atexit.register(gc.freeze)
    _prepare_streams()
    try:
        _refuse_empty(sys.argv[1:] if arguments is None else arguments)
        with _sigterm_as_ctrl_c():
            sys.exit(app(arguments, prog_name="vettorix", standalone_mode=False) or 0)
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        _fail(shown.getvalue().rstrip(), error.exit_code)
    except click.Abort:
        _fail("Stopped before it had finished.", 1)
    except (UnreachableError, WrongChainError) as error:
        _fail(f"{error}\nCheck the node, or name another with --rpc or --network.", 1)
    except VettorixError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        place = error.filename or "Input or output"
        _fail(f"{place} cannot be used ({error.strerror or type(error).__name__}).", 1)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _complain(_describe_unforeseen(error))
        raise SystemExit(1) from error


def _prepare_streams() -> None:
    """Closed input reads as empty, and what the locale cannot show is escaped."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _refuse_empty(arguments: Sequence[str]) -> None:
    """An unset shell variable, as in `--payee "$PAYEE"`, must not pass for the default."""
    words = (part for a in arguments for part in (a.split("=", 1) if a.startswith("--") else [a]))
    for before, word in pairwise(["", *words]):
        if not word.strip():
            what = f"The argument after {before}" if before.startswith("-") else "An argument"
            raise InputError(f"{what} is empty. Give it a value, or leave it out.")


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """So that drafts are removed, workers are stopped and a mined transaction is reported."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _describe_unforeseen(error: Exception) -> str:
    """The error's own text is left out, since it may hold a key."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"Vettorix met an unforeseen {type(error).__name__} at {Path(frame.filename).name}, line "
        f"{frame.lineno}. Unless a stored file was edited, this is a bug: PYTHONDEVMODE=1 shows "
        "the details for a report."
    )


def _fail(text: str, code: int) -> NoReturn:
    _complain(text)
    sys.exit(code)


def _complain(text: str) -> None:
    """A line that quotes a huge argument loses its middle: the cause is at one end or the other."""
    half = _MAX_LINE_LENGTH // 2
    for line in text.split("\n"):
        say(line if len(line) <= _MAX_LINE_LENGTH else f"{line[:half]}...{line[-half:]}")
