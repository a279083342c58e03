"""`vettorix delegate`: a session key that can only shrink its owner's Uniswap v3 positions."""

import sys

import click

from vettorix.assistant.delegation import Delegations, GrantScope
from vettorix.assistant.delegation.defence import DEFAULT_SLIPPAGE_BPS
from vettorix.assistant.delegation.grant import DEFAULT_CALLS, DEFAULT_DAYS
from vettorix.chain.abi.address import to_address
from vettorix.chain.tx.signer import Signer
from vettorix.cli.options import keystore_option, number_option, yes_option
from vettorix.cli.target import Target, on_a_chain
from vettorix.errors import InputError
from vettorix.infra.serialization import Serializable, to_plain

_execute = click.option("--execute", is_flag=True, help="Sign and send. Otherwise it is a dry run.")
_owner = click.argument("owner", required=False)


@click.group()
def delegate() -> None:
    """Let a session key shrink your Uniswap v3 positions, and pay only you."""


@delegate.command()
@_owner
@number_option("--days", DEFAULT_DAYS, "How long the grant lasts.")
@number_option("--calls", DEFAULT_CALLS, "How many times the key may defend each position.")
@click.option(
    "--position",
    type=int,
    metavar="ID",
    help="The only position to cover. By default, each open one that you own now.",
)
@_execute
@keystore_option
@yes_option
@on_a_chain
def prepare(
    target: Target, owner: str | None, days: int, calls: int, position: int | None, execute: bool
) -> None:
    """Delegate your account, and give a new session key its grant.

    With OWNER, a dry run needs no key.
    """
    scope = GrantScope(days=days, calls=calls, position=position)
    delegations = _delegations(target, new_password=True)
    account, key = _account(target, owner, execute)
    plan = delegations.plan_prepare(account, scope)
    if key and execute:
        target.confirm(key, f"this is the plan.\n{plan}")
        _show_run(target, plan, delegations.prepare(key, scope))
    else:
        _show_run(target, plan)


@delegate.command()
@click.argument("owner")
@on_a_chain
def inspect(target: Target, owner: str) -> None:
    """Show what an account's code points to, and the state of its grant."""
    status = _delegations(target).inspect(owner)
    target.show(status.to_dict(), *str(status).splitlines())


@delegate.command()
@_owner
@_execute
@keystore_option
@yes_option
@on_a_chain
def revoke(target: Target, owner: str | None, execute: bool) -> None:
    """End all of your grants for good, and clear your account's code.

    With OWNER, a dry run needs no key.
    """
    delegations = _delegations(target)
    account, key = _account(target, owner, execute)
    plan = delegations.plan_revoke(account)
    if key and execute:
        target.confirm(key, f"this is the plan.\n{plan}")
        _show_run(target, plan, delegations.revoke(key))
    else:
        _show_run(target, plan)


@delegate.command()
@click.argument("owner")
@number_option("--skip", 0, "How many positions to skip. Each run lists up to 50.")
@on_a_chain
def positions(target: Target, owner: str, skip: int) -> None:
    """List an account's Uniswap v3 positions."""
    found = _delegations(target).positions(owner, skip=skip)
    target.show(found.to_dict(), *str(found).splitlines())


@delegate.command()
@click.argument("position_id", metavar="ID", type=int)
@number_option("--percent", 100, "How much of the position to withdraw.")
@number_option(
    "--slippage-bps", DEFAULT_SLIPPAGE_BPS, "How far the price may move before it is mined."
)
@_execute
@yes_option
@on_a_chain
def defend(
    target: Target, position_id: int, percent: int, slippage_bps: int, execute: bool
) -> None:
    """Shrink or close a position with the session key, and pay its owner.

    It exits with 1 unless a new reading shows the change.
    """
    delegations = _delegations(target)
    owner = delegations.position(position_id).owner
    plan = delegations.plan_defend(owner, position_id, percent=percent, slippage_bps=slippage_bps)
    if not execute:
        _show_run(target, plan)
        return
    key = delegations.session_key(owner)
    target.confirm(key, f"this is the plan.\n{plan}")
    defence = delegations.defend(plan, key)
    _show_run(target, plan, defence)
    if not defence.verified:
        raise SystemExit(1)


def _delegations(target: Target, *, new_password: bool = False) -> Delegations:
    def ask() -> str:
        prompt = "Password of the session key"
        return str(
            click.prompt(prompt, hide_input=True, confirmation_prompt=new_password, err=True)
        )

    return Delegations(target.node, target.network, password=ask if sys.stdin.isatty() else None)


def _account(target: Target, owner: str | None, execute: bool) -> tuple[str, Signer | None]:
    """Return the account and its key. A dry run on a given OWNER needs no key."""
    account = None if owner is None else to_address(owner, "owner")
    if account and not execute:
        return account, None
    key = target.key(account or "owner")
    if account not in (None, key.address):
        raise InputError(f"The key is that of {key.address}, not of {account}. Give its own key.")
    return key.address, key


def _show_run(target: Target, plan: Serializable, result: Serializable | None = None) -> None:
    document = to_plain({"executed": bool(result), "plan": plan, "result": result})
    text = result or f"{plan}\nThis was a dry run: nothing was signed or sent. Add --execute."
    target.show(document, *str(text).splitlines())
