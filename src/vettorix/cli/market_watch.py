"""`vettorix market watch`."""

import json
from functools import partial
from typing import Final

import click

from vettorix.cli.market_options import on_the_market, show_sheet
from vettorix.cli.options import VariableOption, json_option
from vettorix.cli.output import print_json, show
from vettorix.cli.service import polling_options, service
from vettorix.errors import InputError, ProviderError
from vettorix.infra.environment import read_variable
from vettorix.infra.formats import format_time
from vettorix.infra.loops import repeat
from vettorix.infra.text import printable
from vettorix.market import Alert, Market, Watcher, Watches, Webhook, to_json
from vettorix.market.watches.display import describe_watch, settings_sheet, watches_sheet
from vettorix.market.watches.mailbox import Sink
from vettorix.market.watches.tables import WatchKind, require_user
from vettorix.market.watches.watcher import CYCLE_SECONDS

CHANNEL: Final = "local"

user_option = click.option(
    "--user",
    metavar="NAME",
    default="me",
    callback=lambda _context, _option, name: require_user(f"{CHANNEL}:{name.strip()}"),
    show_default=True,
    help="A name that keeps your watches apart from other people's on this machine.",
)
webhook_option = click.option(
    "--webhook",
    metavar="URL",
    cls=VariableOption,
    envvar="VETTORIX_WEBHOOK",
    help="Post alerts here, signed with VETTORIX_WEBHOOK_SECRET, in place of printing them.",
)


def open_sink(webhook: str | None, as_json: bool) -> Sink:
    """Return what delivers alerts: the --webhook if there is one, or else standard output."""
    if webhook is None:
        return partial(_print, as_json=as_json)
    return Webhook(webhook, read_variable("VETTORIX_WEBHOOK_SECRET"))


@click.group()
def watch() -> None:
    """Get alerts on tokens, wallets and exams. Add some watches, and keep `run` going."""


@watch.command()
@click.argument("target")
@click.option(
    "--as",
    "kind",
    type=click.Choice([str(k) for k in WatchKind]),
    help="What TARGET is, if it should not be guessed.",
)
@user_option
@json_option
@on_the_market
def add(market: Market, target: str, kind: str | None, user: str, as_json: bool) -> None:
    """Watch a TARGET: a symbol, a token's, wallet's or vault's address, or an exam's id."""
    watches = Watches(market)
    added = watches.add(user, target, kind)
    show(as_json, to_json(added), describe_watch(added, watches.settings(user)))


@watch.command("list")
@user_option
@json_option
@on_the_market
def list_watches(market: Market, user: str, as_json: bool) -> None:
    """List your watches."""
    watches = Watches(market)
    mine, waiting = watches.for_user(user), watches.mailbox.waiting(user)
    if as_json:
        print_json({"watches": to_json(mine), "waiting": waiting})
    else:
        show_sheet(watches_sheet(mine, waiting))


@watch.command()
@click.argument("target")
@user_option
@json_option
@on_the_market
def remove(market: Market, target: str, user: str, as_json: bool) -> None:
    """Stop watching a TARGET, or `all`."""
    gone = Watches(market).remove(user, target)
    labels = ", ".join(each.label for each in gone)
    show(as_json, {"removed": to_json(gone)}, f"Ended: {labels or 'nothing'}.")


# So that "-1%" is a value.
@watch.command(context_settings={"ignore_unknown_options": True})
@click.argument("change", metavar="[NAME VALUE]", nargs=-1)
@user_option
@json_option
@on_the_market
def settings(market: Market, change: tuple[str, ...], user: str, as_json: bool) -> None:
    """Show your alert settings, or change one, as in `price-up 5%` or `cap-above 250k`."""
    if flags := [each for each in change if each.startswith("--")]:
        raise click.NoSuchOption(flags[0])
    if len(change) == 1:
        raise InputError("Give a setting's name and its value, as in: price-up 5%.")
    watches = Watches(market)
    chosen = (
        watches.change(user, change[0], " ".join(change[1:])) if change else watches.settings(user)
    )
    if as_json:
        print_json(chosen.to_dict())
    else:
        show_sheet(settings_sheet(chosen))


@watch.command()
@webhook_option
@polling_options(CYCLE_SECONDS)
@click.option("--json", "as_json", is_flag=True, help="Print each alert as a line of JSON.")
@on_the_market
def run(market: Market, webhook: str | None, once: bool, seconds: float, as_json: bool) -> None:
    """Check every user's watches and deliver their alerts, until stopped."""
    watches, sink = Watches(market), open_sink(webhook, as_json)
    watcher = Watcher(watches, CHANNEL)
    with watcher.exclusive(), service() as stop:
        cycle = partial(watcher.cycle_and_deliver, sink, stop)
        if not once:
            repeat(lambda: cycle() or True, seconds, stop)
        elif not cycle():
            raise ProviderError(
                "Some watches could not be checked, because the node or a provider did not answer. "
                "They are kept as they were: run this again."
            )


def _print(alert: Alert, as_json: bool) -> None:
    lines = f"{format_time(alert.at)}, for {alert.user}: {alert.text}".split("\n")
    text = "\n  ".join(map(printable, lines))
    try:
        click.echo(json.dumps(to_json(alert)) if as_json else text)
    except OSError as error:
        raise ProviderError(f"The output cannot be written ({error.strerror}).") from None
