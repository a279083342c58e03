"""What the commands that use a Desk share: the chain, the key, the question and the answer."""

import functools
import logging
import os
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from vettorix.chain import (
    Desk,
    Node,
    SafeBatch,
    Signer,
    Transaction,
    key_from_environment,
    key_from_keystore,
)
from vettorix.chain.contracts.exam import parse_exam_id
from vettorix.cli import options, output
from vettorix.cli.service import logging_to
from vettorix.errors import InputError, VettorixError
from vettorix.infra import Network
from vettorix.infra.events import TextFormatter
from vettorix.infra.files import write_file
from vettorix.protocol.hashing import to_hex
from vettorix.sandbox.keys import ROLES, key_of

_Command = Callable[..., None]

exam_argument = click.argument("exam_id", metavar="ID", type=parse_exam_id)


class Target:
    """A command's --network, --rpc, --desk, --keystore, --yes and --json."""

    batch: SafeBatch | None = None
    """With --safe-batch, where the transactions go, once `signing` has opened it."""

    def __init__(
        self,
        network: Network,
        node: Node,
        *,
        address: str | None,
        keystore: str | None,
        yes: bool,
        as_json: bool,
    ) -> None:
        self.network, self.node, self.as_json = network, node, as_json
        self._address, self._keystore, self._yes = address, keystore, yes

    @property
    def has_desk(self) -> bool:
        """Whether --desk or the network names a Desk."""
        return bool(self._address or self.network.desk)

    @cached_property
    def desk(self) -> Desk:
        """The Desk, for reading."""
        if not self.has_desk:
            raise InputError(
                f"{self.network.name} names no Desk. Give --desk ADDRESS, or as --network the file "
                "that `desk deploy` or `sandbox up` wrote."
            )
        return Desk.connect(self.network, self._address, node=self.node)

    def signing(self, role: str) -> Desk:
        """The Desk, with the user's key."""
        return self.desk.using(self.key(role))

    def key(self, role: str) -> Signer:
        """The user's key. On a sandbox, by default the public one of a role or an address."""
        if self._keystore:
            return key_from_keystore(self._keystore, _password)
        if key := key_from_environment():
            return key
        for each in ROLES if self.network.sandbox else ():
            if role in (each, key_of(each).address):
                return key_of(each)
        raise InputError("This needs a key. Give --keystore FILE, or set VETTORIX_KEY.")

    def confirm(self, signer: Signer | None, what: str) -> None:
        """Say what is about to be sent, and on a real network ask first."""
        address = signer.address if signer else "no key"
        output.say(f"On {self.network.name} (chain {self.network.chain_id}), as {address}: {what}")
        if self._yes or self.network.sandbox:
            return
        if not sys.stdin.isatty():
            raise InputError("Nothing was sent: there is no terminal to ask on. Add --yes.")
        click.confirm("Go ahead?", abort=True, err=True)

    def batch_instead(self, transaction: Transaction[Any]) -> bool:
        """With --safe-batch, write a transaction whose outcome a command would show, and say so."""
        return False

    def show(self, document: dict[str, Any], *lines: str, notes: Sequence[str] = ()) -> None:
        """Show the result. `notes` say what is left to do, and so are shown for a batch too."""
        output.show(self.as_json, document, *lines, *notes)


def on_a_chain(command: _Command) -> _Command:
    """Add --network, --rpc and --json, and pass the command a `Target` made of them."""

    @functools.wraps(command)
    def wrapped(
        network: str | None,
        rpc: tuple[str, ...],
        as_json: bool,
        desk: str | None = None,
        keystore: str | None = None,
        yes: bool = False,
        **own: Any,
    ) -> None:
        target = Target(
            *options.connect(network, rpc),
            address=desk,
            keystore=keystore,
            yes=yes,
            as_json=as_json,
        )
        try:
            with logging_to(TextFormatter(), logging.WARNING):
                command(target, **own)
        except (VettorixError, KeyboardInterrupt):
            if mined := target.node.last_mined:
                output.say(f"Transaction {to_hex(mined)} was mined before this stopped.")
            raise

    return options.network_options(options.json_option(wrapped))


def reads(command: _Command) -> _Command:
    """Add the options of a command that reads a Desk: those of `on_a_chain`, and --desk."""
    return options.desk_option(on_a_chain(command))


def sends(command: _Command) -> _Command:
    """Add the options of a command that signs: those of `reads`, --keystore and --yes."""
    return options.keystore_option(options.yes_option(reads(command)))


def write_network(path: Path, network: Network) -> None:
    """Write a network file that is safe to hand to others."""
    shared = network.without_keys()
    write_file(path, shared.to_json())
    if {url.rstrip("/") for url in network.rpc} - {*shared.rpc}:
        output.say(
            f"{path} leaves out whatever could be a key in an endpoint's URL. To go on using that "
            "endpoint, set VETTORIX_RPC."
        )


def _password() -> str:
    if (password := os.environ.get("VETTORIX_PASSWORD")) is not None:
        return password
    if not sys.stdin.isatty():
        raise InputError("There is no terminal to ask for a password on. Set VETTORIX_PASSWORD.")
    return str(click.prompt("Keystore password", hide_input=True, err=True))
