"""`vettorix desk`: the group, its overview and its keeper."""

import click
from attrs import asdict

from vettorix.chain.contracts.grading import Grader
from vettorix.cli import desk_accounts, desk_deploy, desk_grading, desk_settings
from vettorix.cli.output import console, print_json
from vettorix.cli.prices import cost_options, read_costs
from vettorix.cli.service import polling_options, service
from vettorix.cli.target import Target, reads, sends
from vettorix.cli.views import describe_guard, render_queue
from vettorix.infra.formats import format_usdg
from vettorix.lab.funding_queue import funding_queue
from vettorix.roles import Keeper
from vettorix.roles.accounts import describe_unsold, open_accounts
from vettorix.roles.keeper import POLL_SECONDS


@click.group(
    commands=[
        *desk_accounts.COMMANDS,
        *desk_deploy.COMMANDS,
        *desk_grading.COMMANDS,
        *desk_settings.COMMANDS,
    ]
)
def desk() -> None:
    """Deploy a Desk, keep it running, and fund and settle its accounts."""


@desk.command()
@reads
def status(target: Target) -> None:
    """Show the Desk's roles, money, symbols and exams, and what each open account is worth."""
    desk = target.desk
    records = list(desk.exams())
    exams: dict[str, list[int]] = {}
    for exam in records:
        exams.setdefault(exam.status.name.lower(), []).append(exam.id)
    with desk.node.pinned() as block:
        firm, grader = desk.firm(), Grader.of(desk)
        treasury, owed, seats = desk.treasury(), desk.total_owed(), desk.free_seats()
        listings, stock, guards_trades = desk.listings(), desk.stock_held(), desk.guards_trades()
        accounts = open_accounts(desk, records, block.timestamp)
    unsold = {
        n: text for n in desk.settled_with_stock(records) if (text := describe_unsold(desk, n))
    }
    counts = ", ".join(f"{len(ids)} {name}" for name, ids in exams.items())
    target.show(
        {
            "desk": desk.address,
            "firm": firm,
            **grader.to_dict(),
            "treasury": treasury,
            "owed": owed,
            "freeSeats": seats,
            "terms": desk.terms.to_dict(),
            "symbols": list(map(asdict, listings)),
            "exams": exams,
            "guardsTrades": guards_trades,
            "stock": [each.to_dict() for each in stock],
            "accounts": [each.to_dict() for each in accounts],
            "settledWithStock": list(unsold),
        },
        f"Desk {desk.address} on {target.network.name}",
        f"  Firm      {firm}",
        f"  Grader    {grader}",
        f"  Treasury  {format_usdg(treasury)}, beside {format_usdg(owed)} owed",
        f"  Stock     {', '.join(map(str, stock)) or 'none'}",
        f"  Seats     {seats} free of {desk.terms.seats}, at {format_usdg(desk.terms.stake)} each",
        f"  Guard     {describe_guard(desk.terms, guards_trades=guards_trades)}",
        f"  Symbols   {', '.join(e.symbol + ' (not offered)' * (not e.allowed) for e in listings)}",
        f"  Exams     {counts or 'none'}",
        *(line for each in accounts for line in ("", *each.lines())),
        *(line for n, text in unsold.items() for line in ("", f"Exam {n} is settled. {text}")),
    )


@desk.command()
@cost_options
@reads
def queue(target: Target, slippage_bps: int, gas: str) -> None:
    """Show each pass that awaits funding, beside its odds, its net return and its attempts."""
    desk = target.desk
    waiting = list(funding_queue(desk, read_costs(slippage_bps, gas, {})))
    seats, treasury = desk.free_seats(), desk.treasury()
    if target.as_json:
        exams = [each.to_dict() for each in waiting]
        print_json({"freeSeats": seats, "treasury": treasury, "exams": exams})
        return
    screen = console()
    screen.print(render_queue(waiting) if waiting else "No pass awaits funding.")
    screen.print(f"Free seats: {seats}; treasury: {format_usdg(treasury)}.")


@desk.command()
@polling_options(POLL_SECONDS)
@sends
def keep(target: Target, once: bool, seconds: float) -> None:
    """Draw, grade, stop, sell and settle whatever is due, until stopped. Logs are JSON lines."""
    desk = target.signing("grader")
    target.confirm(desk.signer, "pay the gas for every draw, grade, stop, sale and settlement due.")
    keeper = Keeper(desk)
    with service() as stop:
        actions = keeper.poll(stop) if once else []
        if not once:
            keeper.run(stop, seconds=seconds)
    if target.as_json:
        rows = [{"id": each.exam_id, "job": each.job, "error": each.error} for each in actions]
        print_json({"actions": rows})
    if any(each.error for each in actions):
        raise SystemExit(1)
