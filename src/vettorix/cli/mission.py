"""`vettorix mission`."""

from collections.abc import Sequence

import click

from vettorix.assistant import Mission, Routine
from vettorix.cli.assistant_console import AssistantConsole, with_assistant
from vettorix.cli.market_watch import CHANNEL, open_sink, webhook_option
from vettorix.cli.service import polling_options, service
from vettorix.infra.loops import repeat
from vettorix.infra.serialization import to_plain

_id = click.argument("number", metavar="ID", type=click.IntRange(1, 2**62))


class _StartsByDefault(click.Group):
    """Takes an argument with a space as an objective. A misspelt command has none."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if any(" " in each for each in args) and args[0] not in self.commands:
            args = ["start", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_StartsByDefault)
def mission() -> None:
    """Give the assistant an objective, or have it report when figures or a page change.

    `vettorix mission "OBJECTIVE"` starts a mission, whose answer cites the tool results that it
    rests on. A schedule reads those results again at an interval, and a track follows a page.
    """


@mission.command()
@click.argument("objective")
@with_assistant(tools=True)
def start(console: AssistantConsole, objective: str) -> None:
    """Run a mission until it ends, or until an action needs approval."""
    console.show_mission(console.assistant.start(console.owner, objective))


@mission.command("list")
@with_assistant(tools=False)
def list_missions(console: AssistantConsole) -> None:
    """List your missions, newest first."""
    _show_missions(console, console.assistant.missions(console.owner), "You have no missions.")


@mission.command()
@_id
@with_assistant(tools=False)
def show(console: AssistantConsole, number: int) -> None:
    """Show a mission, with every tool call that it made and its result."""
    found = console.assistant.mission(console.owner, number)
    calls = [f"\n{e.id} {e.call}\n{'' if e.ok else 'Failed: '}{e.result}" for e in found.evidence]
    console.show(found.to_dict(), "\n".join([str(found), *calls]))


@mission.command()
@_id
@click.argument("code")
@with_assistant(tools=True)
def approve(console: AssistantConsole, number: int, code: str) -> None:
    """Approve the action that a mission waits for, by the CODE that it showed.

    Give the options that the mission began with.
    """
    console.show_mission(console.assistant.approve(console.owner, number, code))


@mission.command()
@_id
@with_assistant(tools=False)
def decline(console: AssistantConsole, number: int) -> None:
    """End a mission that waits, without its action."""
    console.show_mission(console.assistant.decline(console.owner, number))


@mission.command()
@click.argument("number", metavar="[ID]", type=click.IntRange(1, 2**62), required=False)
@with_assistant(tools=False)
def cancel(console: AssistantConsole, number: int | None) -> None:
    """Stop a mission, or all of yours. One that is running stops before its next step."""
    _show_missions(console, console.assistant.cancel(console.owner, number), "No mission is open.")


@mission.command()
@click.argument("interval")
@click.argument("objective")
@with_assistant(tools=True)
def every(console: AssistantConsole, interval: str, objective: str) -> None:
    """Run a mission now, and read the figures that it cited again every INTERVAL, such as 1h."""
    schedule, first = console.assistant.every(console.owner, objective, interval)
    console.show(to_plain({"schedule": schedule, "mission": first}), f"{first}\n{schedule}")


@mission.command()
@with_assistant(tools=False)
def schedules(console: AssistantConsole) -> None:
    """List your schedules."""
    _show_routines(console, "schedules", console.assistant.schedules(console.owner))


@mission.command()
@_id
@with_assistant(tools=False)
def unschedule(console: AssistantConsole, number: int) -> None:
    """Remove a schedule."""
    gone = console.assistant.unschedule(console.owner, number)
    console.show(gone.to_dict(), f"Removed: {gone}")


@mission.command()
@click.argument("source")
@with_assistant(tools=False)
def track(console: AssistantConsole, source: str) -> None:
    """Follow a page, an Atom feed or a GitHub OWNER/NAME, on a host that --allow-host names."""
    added = console.assistant.track(console.owner, source)
    console.show(added.to_dict(), str(added))


@mission.command()
@with_assistant(tools=False)
def tracks(console: AssistantConsole) -> None:
    """List your tracks."""
    _show_routines(console, "tracks", console.assistant.tracks(console.owner))


@mission.command()
@_id
@with_assistant(tools=False)
def untrack(console: AssistantConsole, number: int) -> None:
    """Remove a track."""
    gone = console.assistant.untrack(console.owner, number)
    console.show(gone.to_dict(), f"Removed: {gone}")


@mission.command()
@webhook_option
@polling_options(60)
@with_assistant(tools=True)
def run(console: AssistantConsole, webhook: str | None, once: bool, seconds: float) -> None:
    """Run every local user's schedules and tracks as they fall due, until stopped.

    It delivers their reports, and leaves alerts to `market watch run`. With --json, each report is
    a line of JSON.
    """
    sink = open_sink(webhook, console.as_json)
    with service() as stop:

        def step() -> bool:
            console.assistant.run_due(f"{CHANNEL}:", stop=stop)
            console.watches.mailbox.deliver(CHANNEL, sink, stop, only="reports")
            return True

        if once:
            step()
        else:
            repeat(step, seconds, stop)


def _show_missions(console: AssistantConsole, found: Sequence[Mission], none: str) -> None:
    text = "\n".join(each.headline for each in found)
    console.show(to_plain({"missions": found}), text or none)


def _show_routines(console: AssistantConsole, kind: str, found: Sequence[Routine]) -> None:
    text = "\n".join(map(str, found))
    console.show(to_plain({kind: found}), text or f"You have no {kind}.")
