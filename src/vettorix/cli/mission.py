"""`vettorix mission`."""

from collections.abc import Sequence

import click

from vettorix.assistant import Mission, Routine
from vettorix.cli.assistant_front import Front, at_the_front
from vettorix.cli.market_watch import CHANNEL, open_sink, webhook_option
from vettorix.cli.service import polling_options, service
from vettorix.infra.loops import repeat

_id = click.argument("number", metavar="ID", type=click.IntRange(1, 2**62))


class _StartsByDefault(click.Group):
    """No command's name has a space, so a misspelt one cannot become an objective."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if any(" " in each for each in args) and args[0] not in self.commands:
            args = ["start", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_StartsByDefault)
def mission() -> None:
    """Missions that cite their evidence, and schedules and tracks that report on change.

    `vettorix mission "OBJECTIVE"` starts one.
    """


@mission.command()
@click.argument("objective")
@at_the_front(tools=True)
def start(front: Front, objective: str) -> None:
    """Run a mission until it ends, or until an action needs approval."""
    front.report(front.assistant.start(front.owner, objective))


@mission.command("list")
@at_the_front(tools=False)
def list_missions(front: Front) -> None:
    """List your missions, newest first."""
    _show_missions(front, front.assistant.missions(front.owner), "You have no missions.")


@mission.command()
@_id
@at_the_front(tools=False)
def show(front: Front, number: int) -> None:
    """Show a mission with its whole ledger."""
    found = front.assistant.mission(front.owner, number)
    ledger = [f"\n{e.id} {e.call}\n{'' if e.ok else 'Failed: '}{e.result}" for e in found.evidence]
    front.show(found.to_dict(), "\n".join([str(found), *ledger]))


@mission.command()
@_id
@click.argument("code")
@at_the_front(tools=True)
def approve(front: Front, number: int, code: str) -> None:
    """Do the action that a mission waits for. Give the options that the mission began with."""
    front.report(front.assistant.approve(front.owner, number, code))


@mission.command()
@_id
@at_the_front(tools=False)
def decline(front: Front, number: int) -> None:
    """End a mission that waits, without its action."""
    front.report(front.assistant.decline(front.owner, number))


@mission.command()
@click.argument("number", metavar="[ID]", type=click.IntRange(1, 2**62), required=False)
@at_the_front(tools=False)
def cancel(front: Front, number: int | None) -> None:
    """Stop a mission, or all of yours. One that is running stops before its next step."""
    _show_missions(front, front.assistant.cancel(front.owner, number), "No mission is open.")


@mission.command()
@click.argument("interval")
@click.argument("objective")
@at_the_front(tools=True)
def every(front: Front, interval: str, objective: str) -> None:
    """Run a mission now, and read the figures that it cited again every INTERVAL, such as 1h."""
    schedule, first = front.assistant.every(front.owner, objective, interval)
    front.show({"schedule": schedule.to_dict(), "mission": first.to_dict()}, f"{first}\n{schedule}")


@mission.command()
@at_the_front(tools=False)
def schedules(front: Front) -> None:
    """List your schedules."""
    _show_routines(front, "schedules", front.assistant.schedules(front.owner))


@mission.command()
@_id
@at_the_front(tools=False)
def unschedule(front: Front, number: int) -> None:
    """Remove a schedule."""
    gone = front.assistant.unschedule(front.owner, number)
    front.show(gone.to_dict(), f"Removed: {gone}")


@mission.command()
@click.argument("source")
@at_the_front(tools=False)
def track(front: Front, source: str) -> None:
    """Follow a page, an Atom feed or a GitHub OWNER/NAME, on a host that --allow-host names."""
    added = front.assistant.track(front.owner, source)
    front.show(added.to_dict(), str(added))


@mission.command()
@at_the_front(tools=False)
def tracks(front: Front) -> None:
    """List your tracks."""
    _show_routines(front, "tracks", front.assistant.tracks(front.owner))


@mission.command()
@_id
@at_the_front(tools=False)
def untrack(front: Front, number: int) -> None:
    """Remove a track."""
    gone = front.assistant.untrack(front.owner, number)
    front.show(gone.to_dict(), f"Removed: {gone}")


@mission.command()
@webhook_option
@polling_options(60)
@at_the_front(tools=True)
def run(front: Front, webhook: str | None, once: bool, seconds: float) -> None:
    """Take every local user's schedules and tracks as they fall due, until stopped.

    It delivers their reports, and leaves alerts to `market watch run`. With --json, each report is
    a line of JSON.
    """
    sink = open_sink(webhook, front.as_json)
    with service() as stop:

        def step() -> bool:
            front.assistant.run_due(f"{CHANNEL}:", stop=stop)
            front.watches.mailbox.deliver(CHANNEL, sink, stop, only="reports")
            return True

        if once:
            step()
        else:
            repeat(step, seconds, stop)


def _show_missions(front: Front, found: Sequence[Mission], none: str) -> None:
    text = "\n".join(each.headline for each in found)
    front.show({"missions": [each.to_dict() for each in found]}, text or none)


def _show_routines(front: Front, kind: str, found: Sequence[Routine]) -> None:
    text = "\n".join(map(str, found))
    front.show({kind: [each.to_dict() for each in found]}, text or f"You have no {kind}.")
