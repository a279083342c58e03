"""Arguments and output that several commands share."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vettorix import _json, _text
from vettorix.errors import InputError, VettorixError
from vettorix.protocol.rule_fields import require_symbols
from vettorix.protocol.rules import MAX_RULES_BYTES, Rules
from vettorix.protocol.terms import DEFAULT_TERMS, Terms
from vettorix.rounds import Rounds

if TYPE_CHECKING:
    from rich.console import Console

    from vettorix.chain import Node
    from vettorix.infra import Network

F = TypeVar("F", bound=Callable[..., None])


def _only_one(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(values) > 1:
        raise InputError(f"{option.opts[0]} is given twice. Put the files in one folder.")
    return values[0] if values else None


rounds_option = click.option(
    "--rounds",
    metavar="PATH",
    multiple=True,
    callback=_only_one,
    help="A folder of SYMBOL.* round files, or one round file.",
)
simulated_option = click.option("--simulated", is_flag=True, help="Use made-up prices.")
desk_option = click.option("--desk", metavar="ADDRESS", help="In place of the network's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object only.")
symbols_option = click.option(
    "--symbols", metavar="A,B,...", multiple=True, help="By default, all but the benchmark."
)
terms_option = click.option(
    "--terms", metavar="FILE", help="JSON with the terms that differ from the defaults."
)


def network_options(command: F) -> F:
    """Add --network and --rpc."""
    network = click.option(
        "--network",
        metavar="NAME|FILE",
        help="A network file, or robinhood. VETTORIX_NETWORK changes the default.",
    )
    rpc = click.option(
        "--rpc",
        metavar="URL",
        multiple=True,
        envvar="VETTORIX_RPC",
        help="An endpoint in place of the network's own. Repeat it for fallbacks.",
    )
    return network(rpc(command))


def connect(network: str | None, rpc: tuple[str, ...]) -> "tuple[Network, Node]":
    """Read --network and --rpc. No request is made yet."""
    # Imported here because web3 is slow to load.
    from vettorix.chain import Node

    chosen = read_network(network)
    return chosen, Node.of(chosen, *rpc)


def read_network(network: str | None, default: str = "robinhood") -> "Network":
    """Read --network."""
    from vettorix.infra import Network

    return Network.load(
        os.environ.get("VETTORIX_NETWORK") or default if network is None else network
    )


def read_symbols(values: Iterable[str]) -> tuple[str, ...]:
    """Read symbols that are given apart, or with commas between them."""
    return tuple(require_symbols(",".join(values).replace(",", " ").split()))


def read_terms(path: str | None) -> Terms:
    """Read --terms."""
    if path is None:
        return DEFAULT_TERMS
    return Terms.from_dict(_json.parse(_text.read_text(path, MAX_RULES_BYTES), path))


def read_rules(argument: str) -> Rules:
    """Read the RULES argument."""
    if argument != "-":
        return Rules.load(argument)
    source = "standard input"
    return Rules.parse(_text.read_stream(sys.stdin.buffer, source, MAX_RULES_BYTES), source=source)


def read_rounds(path: str | None, simulated: bool, assume_complete: bool = False) -> Rounds | None:
    """Read the files of --rounds, if it was given."""
    if path is None:
        return None
    if simulated:
        raise InputError("--rounds and --simulated both say where prices come from. Give one.")
    if not path:
        raise InputError("--rounds is empty. Give it a folder of round files, or one file.")
    return Rounds.from_files(path, assume_complete=assume_complete)


def require_extra(what: str, extra: str, *modules: str) -> None:
    """Say which extra to install, if any of its modules is missing."""
    if not all(map(find_spec, modules)):
        raise VettorixError(f"{what} needs an extra. In the clone: pip install '.[{extra}]'")


def console(*, stderr: bool = False) -> "Console":
    """A console that prints text as it is: no markup, emoji codes or guessed highlights."""
    # Imported here so that `hash` and `--json` do not wait for it.
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def plain(text: str, screen: "Console") -> str:
    """Make a user's text safe to print on `screen`."""
    return _text.printable(text).encode(screen.encoding, "backslashreplace").decode(screen.encoding)


def print_json(document: dict[str, Any]) -> None:
    """Print the one object of a `--json` run."""
    click.echo(json.dumps(document, indent=2))
