"""The `vettorix desk` commands that change its symbols, its gate and its firm."""

import click
from attrs import asdict

from vettorix.chain.abi.address import to_address
from vettorix.chain.contracts.succession import describe_inheritance
from vettorix.cli.batch_target import firm_sends
from vettorix.cli.target import Target
from vettorix.errors import InputError, UnknownSymbolError
from vettorix.protocol.symbols import require_symbol


@click.command()
@click.argument("symbol")
@click.option("--stop", is_flag=True, help="Stop offering it to vaults opened from now on.")
@firm_sends
def allow(target: Target, symbol: str, stop: bool) -> None:
    """List a SYMBOL with the feed, token and fee that the network file gives it."""
    desk, symbol, network = target.signing("firm"), require_symbol(symbol), target.network
    if stop:
        target.confirm(desk.signer, f"stop offering {symbol} to new vaults.")
        desk.set_allow(symbol, allowed=False)
    elif stock := network.symbols.get(symbol):
        target.confirm(desk.signer, f"list {symbol}, with the feed {stock.feed} for good.")
        desk.set_allow(symbol, **asdict(stock), trust_pool=network.has_stand_in_pools)
    else:
        raise UnknownSymbolError(symbol, network.name, network.symbols)
    listing = next(each for each in desk.listings() if each.symbol == symbol)
    target.show(asdict(listing), f"{symbol} is {'no longer ' * stop}offered.")


@click.command()
@click.argument("token", required=False)
@click.argument("minimum", required=False)
@click.option("--none", "no_gate", is_flag=True, help="Ask payees to hold nothing.")
@firm_sends
def gate(target: Target, token: str | None, minimum: str | None, no_gate: bool) -> None:
    """Fund only those payees who hold a MINIMUM of a TOKEN."""
    if (token is not None) if no_gate else (minimum is None):
        raise InputError("Give a TOKEN and a MINIMUM, or --none.")
    desk = target.signing("firm")
    found = None if token is None else desk.token(token)
    units = found.to_units(minimum) if found else 0
    what = found.format(units) if found else "no token"
    target.confirm(desk.signer, f"ask payees to hold {what}.")
    desk.set_token(found, units=units)
    document = {"token": found and found.address, "minimum": str(units)}
    target.show(
        document, f"A payee must hold {what} to be funded." if found else "There is no gate."
    )


@click.command()
@click.argument("successor")
@firm_sends
def offer_firm(target: Target, successor: str) -> None:
    """Offer the firm's role to a SUCCESSOR, who takes it with `desk accept-firm`."""
    desk, successor = target.signing("firm"), to_address(successor, "successor")
    target.confirm(desk.signer, f"offer the firm's role, and with it the treasury, to {successor}.")
    desk.offer_firm(successor)
    heir = desk.firm_offered_to()
    target.show({"offeredTo": heir}, f"{heir or 'No one'} can now accept the firm's role.")


@click.command()
@firm_sends
def accept_firm(target: Target) -> None:
    """Take the firm's role, once it has been offered to your key or your Safe."""
    if (heir := target.desk.firm_offered_to()) is None:
        raise InputError(
            "The firm's role is not on offer. The firm offers it with `desk offer-firm`."
        )
    desk = target.signing(heir)
    if target.batch:
        target.batch.require_new(desk.contract.accept_ownership())
    lines = ["take the firm's role.", *describe_inheritance(desk, target.network)]
    target.confirm(desk.signer, "\n  ".join(lines))
    desk.accept_firm()
    firm = desk.firm()
    target.show({"firm": firm}, f"The firm is {firm}.")


COMMANDS = [allow, gate, offer_firm, accept_firm]
