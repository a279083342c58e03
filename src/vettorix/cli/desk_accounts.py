"""The `vettorix desk` commands that move money."""

from contextlib import suppress

import click

from vettorix.chain import Desk, HeldStock, Settlement
from vettorix.chain.abi.address import to_address
from vettorix.chain.bindings.errors import NotUnderFloor, StockLeft
from vettorix.chain.contracts.inspection import entry_obstacles
from vettorix.chain.contracts.settling import (
    buying_ends,
    describe_settling,
    describe_unsold,
    stock_to_sell,
)
from vettorix.cli.batch_target import firm_sends
from vettorix.cli.desk_views import describe_forward_pass
from vettorix.cli.lab_options import cost_options, read_costs
from vettorix.cli.target import Target, exam_argument, sends
from vettorix.cli.views import describe_odds
from vettorix.errors import ChainError, ContractError, InputError
from vettorix.infra.formats import format_stock, format_time, format_usdg
from vettorix.lab.funding_queue import funding_queue
from vettorix.roles.closing import sell_stock, wind_up


@click.command()
@exam_argument
@cost_options
@firm_sends
def fund(target: Target, exam_id: int, slippage_bps: int, gas: str) -> None:
    """Show a pass's odds net of costs, then open and stake its vault, as the firm.

    Anyone can fund a forward pass, from the stake that was reserved for it.
    """
    desk, costs = target.signing("firm"), read_costs(slippage_bps, gas, {})
    exam, stake = desk.exam(exam_id), format_usdg(desk.terms.stake)
    desk.check_fundable(exam_id)
    if exam.forward:
        odds = [describe_forward_pass(exam), "You pay only the gas."]
    else:
        waiting = funding_queue(target.desk, costs, only=[exam_id])
        odds = [line for each in waiting for line in describe_odds(each)]
    what = f"stake {stake} on exam {exam_id}, for {exam.agent} to trade."
    target.confirm(desk.signer, "\n  ".join([what, *odds]))
    if target.batch_instead(desk.contract.fund(exam_id)):
        return
    desk.fund(exam_id)
    funded = desk.exam(exam_id)
    assert funded.account is not None
    until = format_time(funded.account.expiry)
    target.show(
        funded.to_dict(), f"Exam {exam_id} has the vault {funded.account.vault} until {until}."
    )


@click.command()
@exam_argument
@firm_sends
def quash(target: Target, exam_id: int) -> None:
    """Stop an account for good: as the firm or its payee, or as anyone once under its floor.

    Over a forward account the firm has no more right than anyone else.
    """
    desk = target.signing("firm")
    try:
        desk.contract.quash(exam_id).call(sender=desk.signer)
    except NotUnderFloor as error:
        if not (exam := desk.exam(exam_id)).forward:
            raise
        raise ChainError(
            f"Exam {exam_id} has a forward account, which the firm has no right to stop. Only its "
            f"payee {exam.payee} can, until its equity of {format_usdg(error.equity)} is under its "
            f"floor of {format_usdg(error.floor)}."
        ) from None
    target.confirm(
        desk.signer, f"stop the account of exam {exam_id} for good.{_worth(desk, exam_id)}"
    )
    if target.batch_instead(desk.contract.quash(exam_id)):
        return
    exam = desk.quash(exam_id)
    target.show(exam.to_dict(), f"Exam {exam_id} is quashed. {describe_settling(desk, exam_id)}")


@click.command()
@exam_argument
@click.option("--to-claim", is_flag=True, help="As firm or payee, only record the share as owed.")
@firm_sends
def settle(target: Target, exam_id: int, to_claim: bool) -> None:
    """Sell the stock of an account that has expired or was quashed, and pay its payee."""
    desk = target.signing("firm")
    call = desk.contract.settle_to_claim if to_claim else desk.contract.settle
    # Stock that cannot be sold whole may yet be sold in parts.
    with suppress(StockLeft):
        call(exam_id).call(sender=desk.signer)
    target.confirm(desk.signer, f"settle exam {exam_id}.{_worth(desk, exam_id)}")
    if target.batch_instead(call(exam_id)):
        return
    done = wind_up(desk, exam_id, to_claim=to_claim)
    target.show(
        done.to_dict(),
        *(f"Sold {each}." for each in done.sold),
        *_describe_left(desk, done),
        f"The account ended with {format_usdg(done.balance)}. "
        f"The payee {'got' if done.paid else 'can claim'} {format_usdg(done.payee_share)}, "
        f"and the Desk keeps {format_usdg(done.firm_share)}.",
    )


@click.command()
@exam_argument
@sends
def close(target: Target, exam_id: int) -> None:
    """Sell what can be sold of an ended account's stock, before its settlement or after.

    It also sells for a forward account outside its buying hours, and that account goes on.
    """
    desk = target.signing("firm")
    if not (stocks := stock_to_sell(desk, exam_id)):
        raise InputError(f"The account of exam {exam_id} has no stock that this Desk can sell.")
    exam = desk.exam(exam_id)
    if ends := buying_ends(exam, desk.node.block().timestamp):
        why = "is in its buying hours: they last" if exam.forward else "has not ended: it trades"
        raise ChainError(f"The account of exam {exam_id} {why} until {format_time(ends)}.")
    target.confirm(desk.signer, f"sell {', '.join(map(str, stocks))} for exam {exam_id}.")
    sold = sell_stock(desk, exam_id)
    document = {"id": exam_id, "sold": [each.to_dict() for each in sold]}
    target.show(document, *(f"Sold {each}." for each in sold), *_describe_share(desk, exam_id))


@click.command()
@click.argument("payee", required=False)
@sends
def claim(target: Target, payee: str | None) -> None:
    """Pay a PAYEE, by default your own key, all that it is owed."""
    key = target.key("candidate")
    desk, payee = target.desk.using(key), to_address(payee or key, "payee")
    desk.contract.claim_for(payee).call()
    target.confirm(key, f"pay {payee} the {format_usdg(desk.owed(payee))} that it is owed.")
    amount = desk.claim(payee)
    target.show({"payee": payee, "amount": amount}, f"Paid {format_usdg(amount)} to {payee}.")


@click.command()
@exam_argument
@click.argument("token")
@firm_sends
def recover(target: Target, exam_id: int, token: str) -> None:
    """Move what is left of a TOKEN, a symbol or an address, from a settled vault to the Desk."""
    desk = target.signing("firm")
    found = desk.token(token)
    for stock in stock_to_sell(desk, exam_id):
        if stock.token == found.address and _can_be_sold(desk, exam_id, stock):
            raise InputError(
                f"{stock} can still be sold for the account, and its payee is due a share of any "
                f"profit. Run `vettorix desk close {exam_id}`."
            )
    target.confirm(desk.signer, f"move the {found.symbol} in exam {exam_id}'s vault to the Desk.")
    if target.batch_instead(desk.contract.recover(exam_id, found)):
        return
    amount = desk.recover(exam_id, found)
    target.show({"token": found.address, "amount": str(amount)}, f"Moved {found.format(amount)}.")


@click.command()
@click.argument("amount")
@firm_sends
def deposit(target: Target, amount: str) -> None:
    """Send an AMOUNT of your USDG, such as 10.00, to the treasury."""
    desk = target.signing("firm")
    if not (units := desk.usdg.to_units(amount)):
        raise InputError("The amount is zero, so nothing was sent.")
    what = f"send {format_usdg(units)} to the Desk of the firm {desk.firm()}."
    if heir := desk.firm_offered_to():
        what += f" WARNING: {heir} has not accepted the role, so the present firm can sweep this."
    target.confirm(desk.signer, what)
    desk.deposit(units=units)
    treasury = desk.treasury()
    target.show({"treasury": treasury}, f"The treasury holds {format_usdg(treasury)}.")


@click.command()
@click.argument("token")
@click.argument("amount")
@click.option("--to", metavar="ADDRESS", help="Who gets it. By default, the firm.")
@firm_sends
def sweep(target: Target, token: str, amount: str, to: str | None) -> None:
    """Take an AMOUNT of a TOKEN out of the Desk, as the firm. Owed or reserved USDG stays."""
    desk = target.signing("firm")
    to = to_address(to or desk.firm(), "recipient")
    found = desk.token(token)
    units = found.to_units(amount)
    target.confirm(desk.signer, f"send {found.format(units)} from the Desk to {to}.")
    desk.sweep(found, to, units=units)
    notes = entry_obstacles(desk) if desk.places().free else []
    target.show(
        {"to": to, "amount": str(units)}, f"Sent {found.format(units)} to {to}.", notes=notes
    )


def _worth(desk: Desk, exam_id: int) -> str:
    worth = desk.valuation(exam_id)
    lines = [f"{name}: {text}" for name, text in worth.describe().items()]
    if worth.stocks and desk.terms.guard is None:
        lines.append("This Desk cannot sell stock, so that will earn the payee nothing.")
    return "".join(f"\n  {line}" for line in lines)


def _describe_left(desk: Desk, done: Settlement) -> list[str]:
    if unsold := describe_unsold(desk, done.exam_id):
        return [unsold]
    symbols = {each.token: each.symbol for each in desk.listings()}
    return [
        f"{format_stock(each.amount, symbols.get(each.token, each.token))} was not sold, and "
        + ("went to the Desk." if each.moved else "stays in the vault: see `desk recover`.")
        for each in done.unsold
    ] or ["No stock is left."]


def _describe_share(desk: Desk, exam_id: int) -> list[str]:
    exam = desk.exam(exam_id)
    if not (exam.account and exam.account.payee_share):
        return []
    owed = desk.owed(exam.payee)
    unpaid = f"It can claim {format_usdg(owed)}." if owed else "All of that has been paid."
    return [f"The payee's share is now {format_usdg(exam.account.payee_share)}. {unpaid}"]


def _can_be_sold(desk: Desk, exam_id: int, stock: HeldStock) -> bool:
    try:
        desk.contract.close(exam_id, stock.token, stock.amount).call()
    except ContractError:
        return False
    return True


COMMANDS = [fund, quash, settle, close, claim, recover, deposit, sweep]
