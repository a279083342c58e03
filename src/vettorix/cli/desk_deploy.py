"""`vettorix desk deploy` and `vettorix desk sources`."""

import json
import uuid
from pathlib import Path

import click

from vettorix.chain import Desk, deploy_desk
from vettorix.chain.abi.address import to_address
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.contracts.deployment import choose_symbols
from vettorix.chain.contracts.releases import OWN_CLONE, build_record, standard_input
from vettorix.chain.contracts.succession import choose_successor, successor_warning
from vettorix.chain.safe.wallet import describe_account
from vettorix.cli.desk_views import describe_forward_terms, describe_low_fee
from vettorix.cli.options import out_option, read_symbols, read_terms, symbols_option, terms_option
from vettorix.cli.output import say
from vettorix.cli.target import Target, sends, write_network
from vettorix.cli.views import describe_terms
from vettorix.errors import FileError, InputError
from vettorix.infra.environment import to_path
from vettorix.infra.files import require_new, write_file
from vettorix.infra.text import read_text


@click.command()
@out_option("desk.json")
@click.option(
    "--firm", metavar="ADDRESS", help="Who will own it, such as a Safe. By default, your key."
)
@click.option("--grader", metavar="ADDRESS", help="A key to grade, in place of an Examiner.")
@click.option(
    "--factory",
    metavar="new|network|ADDRESS",
    default="new",
    help="Deploy our vault factory (the default), or use the network's own, or another.",
)
@symbols_option
@terms_option
@sends
def deploy(
    target: Target,
    out: str,
    firm: str | None,
    grader: str | None,
    factory: str,
    symbols: tuple[str, ...],
    terms: str | None,
) -> None:
    """Deploy a Desk, and write its network file.

    It shows the terms and what luck can expect under them, and asks again before it accepts an
    entry fee that does not cover luck. The network is checked first.
    With --firm, your key is the firm only until that address has run `desk accept-firm`.
    If this is interrupted, run it again to go on.
    """
    network, path, wanted = target.network, to_path(out), read_terms(terms)
    listed, existing = choose_symbols(network, read_symbols(symbols)), _factory(target, factory)
    require_new(path)
    key = target.key("firm")
    grader = None if grader is None else to_address(grader, "grader")
    successor = choose_successor(key, firm, grader)
    owner = f"{successor}, {describe_account(target.node, successor)}" if successor else "your key"
    vaults = existing or "a new one"
    if not existing and network.writ_factory:
        vaults += f" (--factory network would use {network.writ_factory})"
    guards_trades = not existing or _takes_guards(WritFactoryContract(target.node, existing))
    lines = [*describe_terms(wanted, guards_trades=guards_trades), *describe_forward_terms(wanted)]
    if not guards_trades:
        lines.append("WARNING: on this factory no one can ever enter a forward exam")
    target.confirm(
        key,
        f"deploy a Desk. Its terms and feeds can never change.\n  Firm: {owner}\n"
        f"  Symbols: {', '.join(listed)}\n"
        f"  Grader: {grader or 'an Examiner'}\n  Vault factory: {vaults}\n  " + "\n  ".join(lines),
    )
    if low_fee := describe_low_fee(wanted):
        target.confirm(key, low_fee)
    if successor and (warning := successor_warning(target.node, successor)):
        target.confirm(key, warning)
    # This file marks a deployment as unfinished. Without it, the same command makes a new Desk.
    marker = path.parent / f".{path.name}.deploying"
    if not marker.exists():
        write_file(marker, uuid.uuid4().hex)
    say("If this is interrupted, the same command goes on from where it stopped.")
    deployed = deploy_desk(
        network,
        target.node,
        key,
        firm=successor,
        grader=grader,
        factory=existing,
        symbols=listed,
        terms=wanted,
        name=read_text(marker, 100),
        on_step=say,
    )
    write_network(path, deployed)
    marker.unlink()
    sources: Path | None = path.with_suffix(".sources.json")
    try:
        note = _write_sources(path.with_suffix(".sources.json"), OWN_CLONE)
    except FileError:
        sources, note = None, "To verify its source, run `vettorix desk sources CLONE`."
    desk = Desk.connect(deployed, node=target.node)
    heir = desk.firm_offered_to()
    handover = (
        f"Your key is still its firm, so deposit nothing until {heir} has accepted: run "
        "`vettorix desk accept-firm`, with `--safe-batch FILE` for a Safe."
    )
    target.show(
        {
            "desk": deployed.desk,
            "firm": desk.firm(),
            "offeredTo": heir,
            "writFactory": deployed.writ_factory,
            "network": str(path),
            "sources": sources and str(sources),
        },
        f"The Desk is {deployed.desk}. Give --network {path} to use it.",
        *[handover] * bool(heir),
        *["To take forward exams, run `vettorix desk places N`."] * guards_trades,
        note,
    )


@click.command()
@click.argument("clone", required=False)
@out_option("desk.sources.json")
def sources(clone: str | None, out: str) -> None:
    """Write the contracts' standard-JSON input for Sourcify, from a CLONE of this version."""
    require_new(to_path(out))
    say(_write_sources(to_path(out), to_path(clone) if clone else OWN_CLONE), err=False)


def _factory(target: Target, choice: str) -> str | None:
    if choice == "new":
        return None
    if choice != "network":
        return to_address(choice, "factory")
    if target.network.writ_factory is None:
        raise InputError(f"{target.network.name} names no vault factory.")
    return target.network.writ_factory


def _takes_guards(factory: WritFactoryContract) -> bool:
    if not factory.node.code(factory.address):
        raise InputError(f"There is no vault factory at {factory.address}.")
    return bool(factory.takes_guards().call_if_known())


def _write_sources(path: Path, clone: Path) -> str:
    write_file(path, json.dumps(standard_input(clone)))
    return (
        f"{path} is the standard-JSON input for Sourcify, with solc {build_record()['compiler']}."
    )


COMMANDS = [deploy, sources]
