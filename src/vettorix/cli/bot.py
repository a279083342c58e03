"""`vettorix bot`."""

from typing import Any

import click

from vettorix.assistant.tools import network_tools
from vettorix.cli.assistant_options import assistant_options, open_assistant, operator_option
from vettorix.cli.market_options import on_the_market
from vettorix.cli.options import VariableOption, require_extra
from vettorix.cli.parse import open_model
from vettorix.cli.service import poll_option, service
from vettorix.errors import InputError
from vettorix.infra.environment import read_variable
from vettorix.market import Market, Watches
from vettorix.market.watches.watcher import CYCLE_SECONDS


@click.command()
@click.option(
    "--allow",
    metavar="ID",
    type=click.IntRange(1, 2**53),
    multiple=True,
    cls=VariableOption,
    envvar="VETTORIX_BOT_USERS",
    help="Serve only these Telegram users. Repeat it for several. By default, anyone.",
)
@click.option("--telegram-url", metavar="URL", help="A Bot API server, in place of Telegram's.")
@poll_option(CYCLE_SECONDS)
@assistant_options
@operator_option
@on_the_market
def bot(
    market: Market, allow: tuple[int, ...], telegram_url: str | None, seconds: float, **flags: Any
) -> None:
    """Run the Telegram bot and its users' watches, until stopped. Logs are JSON lines.

    Its token is taken from TELEGRAM_BOT_TOKEN.
    """
    require_extra("The bot", "bot", "telegram", "PIL")
    from vettorix.telegram import Bot
    from vettorix.telegram.client import TELEGRAM_URL

    if not (token := read_variable("TELEGRAM_BOT_TOKEN")):
        raise InputError(
            "The bot needs a token. Get one from BotFather, and set TELEGRAM_BOT_TOKEN."
        )
    watches = Watches(market)
    assistant = open_assistant(flags, open_model(flags), network_tools(watches), watches)
    url = TELEGRAM_URL if telegram_url is None else telegram_url
    with service() as stop:
        Bot(token, watches, assistant, url=url, allowed=allow, cycle_seconds=seconds).run(stop)
