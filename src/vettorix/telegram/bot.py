"""One process: it answers commands, checks watches, and delivers alerts."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import telegram

from vettorix.assistant import Assistant
from vettorix.errors import BusyError, InputError, LimitError, ProviderError
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.infra.events import Events
from vettorix.infra.loops import in_background
from vettorix.infra.pace import RateWindow
from vettorix.market import Alert, Watcher, Watches
from vettorix.market.watches.preferences import OFF
from vettorix.market.watches.watcher import CYCLE_SECONDS
from vettorix.telegram.api import TELEGRAM, Api, BlockedError
from vettorix.telegram.commands.assistant import assistant_section
from vettorix.telegram.commands.exams import exam_section
from vettorix.telegram.commands.market import market_sections
from vettorix.telegram.commands.watches import watch_sections
from vettorix.telegram.courier import Courier
from vettorix.telegram.dispatch import CHANNEL, Dispatcher
from vettorix.telegram.messages import Reply

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30
# After a restart, Telegram may hold the old process's poll open for a while, and answer 409.
_CONFLICT_WAIT, _MOST_CONFLICTS, _CONFLICT_WINDOW = 2, 30, 600

_events = Events(__name__)


class Bot:
    """With `allowed`, only those Telegram users are served. `url` is the Bot API's."""

    def __init__(
        self,
        token: str,
        watches: Watches,
        assistant: Assistant | None = None,
        *,
        url: str = TELEGRAM,
        allowed: Collection[int] = (),
        cycle_seconds: float = CYCLE_SECONDS,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        self._open = partial(Api.open, token, url)
        self._watches, self._assistant, self._allowed = watches, assistant, allowed
        self._cycle_seconds, self._clock = cycle_seconds, clock
        market = watches.market
        self._sections = [
            *market_sections(market),
            exam_section(market, assistant.model if assistant else None),
            assistant_section(market, assistant),
            *watch_sections(watches),
        ]

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set. It raises if the token is refused, or stays in use elsewhere."""
        watcher = Watcher(self._watches, CHANNEL)
        with watcher.alone(), self._open() as api:
            courier = Courier(api, self._clock)
            dispatcher = Dispatcher(
                self._sections, courier, api.username, self._allowed, self._clock
            )
            menu = [telegram.BotCommand(n, each.about) for n, each in dispatcher.commands.items()]
            with suppress(ProviderError, LimitError):
                api.call(lambda bot: bot.set_my_commands(menu))
            _events.log(logging.INFO, "bot_started", username=api.username)
            try:
                with self._chores(watcher, courier, stop):
                    _poll(api, dispatcher.take, stop, self._clock)
            finally:
                dispatcher.close()

    @contextmanager
    def _chores(self, watcher: Watcher, courier: Courier, stop: threading.Event) -> Iterator[None]:
        """Each has a thread, so that a slow provider holds up no delivery."""

        allowed = {f"{CHANNEL}:{each}" for each in self._allowed} or None

        def deliver() -> None:
            send = partial(self._send, courier)
            self._watches.mailbox.deliver(CHANNEL, send, stop, users=allowed)

        def take_turns() -> None:
            if self._assistant:
                self._assistant.run_due(f"{CHANNEL}:", stop=stop)

        seconds = self._cycle_seconds
        with (
            in_background(watcher.cycle, seconds),
            in_background(take_turns, 4 * seconds),
            in_background(deliver, seconds / 3),
        ):
            yield

    def _send(self, courier: Courier, alert: Alert) -> None:
        if self._is_off(alert.user):
            return
        try:
            courier.send(int(alert.user.partition(":")[2]), Reply(alert.text))
        except BlockedError:
            self._watches.change(alert.user, "alerts", OFF)

    def _is_off(self, user: str) -> bool:
        return self._watches.settings(user)["alerts"] == OFF


def _poll(
    api: Api, take: Callable[[telegram.Update], None], stop: threading.Event, clock: Clock
) -> None:
    offset, failures, conflicts = None, 0, RateWindow(_MOST_CONFLICTS, _CONFLICT_WINDOW)
    while not stop.is_set():
        try:
            updates = api.updates(offset, stop)
        except BusyError as error:
            # Counted over time and not in a row, since two live pollers each win some polls.
            if conflicts.wait(clock.monotonic()):
                raise
            conflicts.take(clock.monotonic())
            _events.log(logging.WARNING, "poll_failed", why=str(error))
            clock.sleep(_CONFLICT_WAIT)
            continue
        except (ProviderError, LimitError) as error:
            _events.log(logging.WARNING, "poll_failed", why=str(error))
            backoff = min(_FIRST_WAIT * 2 ** min(failures, 10), _LONGEST_WAIT)
            stop.wait(error.retry_after if isinstance(error, LimitError) else backoff)
            failures += 1
            continue
        for update in updates:
            take(update)
        failures = 0
        if updates:
            offset = updates[-1].update_id + 1
        elif not stop.is_set():
            # After a quiet week ids start again anywhere, and a kept offset would hide lower ones.
            offset = None
    # Or the next start would do these again.
    with suppress(ProviderError, LimitError, BusyError, InputError):
        if offset is not None:
            api.updates(offset, stop)
