"""`vettorix desk`: the group, its overview and its keeper."""

import click
from attrs import asdict

from vettorix.cli import desk_accounts, desk_deploy, desk_grading, desk_settings
from vettorix.cli.output import console, print_json
from vettorix.cli.prices import cost_options, read_costs
from vettorix.cli.service import polling_options, service
from vettorix.cli.target import Target, reads, sends
from vettorix.cli.views import render_queue
from vettorix.protocol.amounts import format_usdg
from vettorix.roles import Keeper
from vettorix.roles.grader import Grader
from vettorix.roles.keeper import POLL_SECONDS
from vettorix.roles.queue import funding_queue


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
    """Show the Desk's roles, money and symbols, and its exams by status."""
    desk = target.desk
    exams: dict[str, list[int]] = {}
    for exam in desk.exams():
        exams.setdefault(exam.status.name.lower(), []).append(exam.id)
    with desk.node.pinned():
        firm, grader = desk.firm(), Grader.of(desk)
        treasury, owed, seats = desk.treasury(), desk.total_owed(), desk.free_seats()
        listings = desk.listings()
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
        },
        f"Desk {desk.address} on {target.network.name}",
        f"  Firm      {firm}",
        f"  Grader    {grader}",
        f"  Treasury  {format_usdg(treasury)}, beside {format_usdg(owed)} owed",
        f"  Seats     {seats} free of {desk.terms.seats}, at {format_usdg(desk.terms.stake)} each",
        f"  Symbols   {', '.join(e.symbol + ' (not offered)' * (not e.allowed) for e in listings)}",
        f"  Exams     {counts or 'none'}",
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
    """Draw, grade and settle whatever is due, until stopped. Logs are JSON lines."""
    desk = target.signing("grader")
    target.confirm(desk.signer, "pay the gas for every draw, grade and settlement that falls due.")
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
