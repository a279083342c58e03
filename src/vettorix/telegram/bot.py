"""The bot's process: it answers commands, checks watches, and delivers alerts."""

import logging
import threading
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from functools import partial

from anyio.from_thread import BlockingPortal, start_blocking_portal

from vettorix.assistant import Assistant
from vettorix.errors import ProviderError
from vettorix.infra.events import EventLogger
from vettorix.infra.loops import in_background
from vettorix.market import Alert, Watcher, Watches
from vettorix.market.watches.preferences import OFF
from vettorix.market.watches.watcher import CYCLE_SECONDS
from vettorix.telegram.client import TELEGRAM_URL, BlockedError, TelegramClient, translate_errors
from vettorix.telegram.commands.assistant import assistant_commands
from vettorix.telegram.commands.exams import exam_commands
from vettorix.telegram.commands.market import market_commands
from vettorix.telegram.commands.watches import watch_commands
from vettorix.telegram.dispatch import CHANNEL, Dispatcher
from vettorix.telegram.messages import Reply, send_reply

_events = EventLogger(__name__)


class Bot:
    """The Telegram bot, which `vettorix bot` runs. It reaches Telegram only once `run` is called.

    Args:
        token: The bot's token, from BotFather.
        watches: Its users' watches, on the market that its commands read.
        assistant: Answers plain text and runs missions. Without one, those commands are left out.
        url: The Bot API server.
        allowed: The ids of the only Telegram users to serve. If empty, it serves anyone.
        cycle_seconds: The wait between checks of the watches.

    Example:
        >>> from vettorix import Sandbox
        >>> from vettorix.market import Market
        >>> world = Sandbox(symbols=["NVDA"], start="2026-10-27T12:00Z")
        >>> bot = Bot("TOKEN FROM BOTFATHER", Watches(Market(world.network, world.node)))
        >>> bot.run(threading.Event())  # doctest: +SKIP
    """

    def __init__(
        self,
        token: str,
        watches: Watches,
        assistant: Assistant | None = None,
        *,
        url: str = TELEGRAM_URL,
        allowed: Collection[int] = (),
        cycle_seconds: float = CYCLE_SECONDS,
    ) -> None:
        self._new_client = partial(TelegramClient, token, url)
        self._watches, self._assistant, self._allowed = watches, assistant, allowed
        self._cycle_seconds = cycle_seconds
        market = watches.market
        self._groups = [
            *market_commands(market),
            exam_commands(market, assistant.model if assistant else None),
            assistant_commands(market, assistant),
            *watch_commands(watches),
        ]

    def run(self, stop: threading.Event) -> None:
        """Serve until `stop` is set, then finish the commands that have been received.

        Raises:
            InputError: The token or the URL is malformed, or Telegram refuses the token.
            BusyError: Another process uses this data folder, or keeps polling with this token.
            ProviderError: Telegram cannot be reached at the start. Later faults are retried.
        """
        watcher, client = Watcher(self._watches, CHANNEL), self._new_client()
        seconds = self._cycle_seconds
        with (
            watcher.exclusive(),
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(self._answering(client)),
            # Each job has a thread, so that a slow provider holds up no delivery.
            in_background(watcher.cycle, seconds),
            in_background(partial(self._run_routines, stop), 4 * seconds),
            in_background(partial(self._deliver_alerts, portal, client, stop), seconds / 3),
        ):
            while not stop.wait(0.1):
                client.raise_if_failed()

    @asynccontextmanager
    async def _answering(self, client: TelegramClient) -> AsyncIterator[None]:
        dispatcher = Dispatcher(self._groups, client, self._allowed)
        async with client.connected():
            with suppress(ProviderError), translate_errors():
                await client.set_my_commands([(n, c.about) for n, c in dispatcher.commands.items()])
            _events.log(logging.INFO, "bot_started", username=client.username)
            async with client.polling(dispatcher.handle):
                yield

    def _run_routines(self, stop: threading.Event) -> None:
        if self._assistant:
            self._assistant.run_due(f"{CHANNEL}:", stop=stop)

    def _deliver_alerts(
        self, portal: BlockingPortal, client: TelegramClient, stop: threading.Event
    ) -> None:
        def send(alert: Alert) -> None:
            if self._watches.settings(alert.user)["alerts"] == OFF:
                return
            chat_id = int(alert.user.partition(":")[2])
            try:
                portal.call(send_reply, client, chat_id, Reply(alert.text))
            except BlockedError:
                self._watches.change(alert.user, "alerts", OFF)

        users = {f"{CHANNEL}:{each}" for each in self._allowed} or None
        self._watches.mailbox.deliver(CHANNEL, send, stop, users=users)
