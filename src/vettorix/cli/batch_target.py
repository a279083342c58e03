"""`--safe-batch`: a command of the firm writes its transactions for a Safe, and sends nothing."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from vettorix.chain import Desk, SafeBatch, Signer, Transaction
from vettorix.cli import options, output
from vettorix.cli.target import Target, sends


class BatchTarget(Target):
    """Takes a `Target`'s place, so that a command runs the same checks whichever it is given."""

    def __init__(self, target: Target, path: Path) -> None:
        vars(self).update(vars(target))
        self._path = path

    def signing(self, role: str) -> Desk:
        """The Desk as the batch leaves it. `role` is the firm, or the address of its successor."""
        self.batch = SafeBatch(self.desk, self._path, safe=None if role == "firm" else role)
        if role == "firm":
            self.batch.require_firm()
        return self.batch.desk

    def confirm(self, signer: Signer | None, what: str) -> None:
        """Say what is to be written. Nothing is asked, since the Safe's owners will decide."""
        where = f"On {self.network.name} (chain {self.network.chain_id})"
        output.say(f"{where}, for the Safe {signer and signer.address} to sign: {what}")

    def batch_instead(self, transaction: Transaction[Any]) -> bool:
        """Add a transaction to the batch, and show that."""
        assert self.batch is not None
        self.batch.add(transaction)
        self.show({})
        return True

    def show(self, document: dict[str, Any], *lines: str, notes: Sequence[str] = ()) -> None:
        """Save the batch, and show it in place of the result, which has not come about."""
        assert self.batch is not None
        added = self.batch.unsaved
        self.batch.save()
        if added:
            told = [
                f"Nothing was sent. {self._path} now holds:",
                *(f"  {line}" for line in self.batch.describe()),
                "Import it in the Safe's Transaction Builder, for its owners to sign and execute.",
            ]
        else:
            told = [f"There is nothing to change, so {self._path} was not written."]
        told += [f"Even once it has run: {each}" for each in notes]
        summary = {"sent": False, "added": added, **self.batch.to_dict(), "notes": [*notes]}
        super().show(summary, *told)


def firm_sends(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a command of the firm: those of `sends`, and --safe-batch."""

    @functools.wraps(command)
    def wrapped(target: Target, safe_batch: Path | None, **own: Any) -> None:
        options.only_with("a key that sends, not --safe-batch", safe_batch is None, "keystore")
        command(target if safe_batch is None else BatchTarget(target, safe_batch), **own)

    flag = click.option(
        "--safe-batch",
        metavar="FILE",
        type=options.TypedPath(),
        help="Send nothing, and add it to this Transaction Builder batch for the firm's Safe.",
    )
    return flag(sends(wrapped))
