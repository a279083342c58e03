"""python-telegram-bot's client, for code that runs in threads. The token is never shown."""

import logging
import re
import threading
import warnings
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from datetime import timedelta
from typing import Final, Self, TypeVar

import telegram
from anyio.from_thread import BlockingPortal, start_blocking_portal
from telegram import error as faults
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from vettorix.errors import BusyError, InputError, LimitError, ProviderError
from vettorix.infra.http import require_url, trust_for
from vettorix.infra.text import printable

T = TypeVar("T")

TELEGRAM: Final = "https://api.telegram.org"
POLL_SECONDS: Final = 25

_TOKEN: Final = re.compile(r"\d{1,20}:[\w-]{20,200}", re.ASCII)
# A quoted URL spells the colon in hex.
_ANY_TOKEN: Final = re.compile(r"\d{1,20}(?::|%3A)[\w-]{20,}", re.ASCII)
_LOGGERS: Final = ("httpx", "telegram.Bot", "telegram.request.BaseRequest")
_CONNECTIONS, _TIMEOUT_SECONDS = 8, 20
_WANTED: Final = ("message", "callback_query")


class BlockedError(ProviderError):
    """The chat is gone, or its user has blocked the bot."""


class RejectedError(ProviderError):
    """Telegram will not take this request, now or later."""


def _scrub(record: logging.LogRecord) -> bool:
    if _ANY_TOKEN.search(message := record.getMessage()):
        record.msg, record.args = _ANY_TOKEN.sub("[token]", message), ()
    return True


class Api:
    """A failure is a `ProviderError`; or a `LimitError`, with the wait that Telegram asks for."""

    def __init__(self, portal: BlockingPortal, bot: telegram.Bot) -> None:
        self._portal, self._bot = portal, bot

    @classmethod
    @contextmanager
    def open(cls, token: str, url: str = TELEGRAM) -> Iterator[Self]:
        """Check the token with Telegram."""
        token = token.strip().strip("'\"").removeprefix("bot")
        if not _TOKEN.fullmatch(token):
            raise InputError(
                "The bot's token is not one: BotFather's has digits, a colon, and more."
            )
        base = require_url(url, "Telegram's URL")
        # The token is in every URL, and both libraries log those.
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(_scrub)
        warnings.filterwarnings("ignore", ".*`retry_after`", PTBDeprecationWarning)
        sending, polling = (
            HTTPXRequest(
                size,
                read_timeout=_TIMEOUT_SECONDS,
                pool_timeout=_TIMEOUT_SECONDS,
                httpx_kwargs={"verify": trust_for(base)},
            )
            for size in (_CONNECTIONS, 2)
        )
        root = f"{str(base).rstrip('/')}/bot"
        bot = telegram.Bot(token, root, request=sending, get_updates_request=polling)
        with start_blocking_portal() as portal:
            api = cls(portal, bot)
            try:
                api.call(telegram.Bot.initialize)
                yield api
            finally:
                portal.call(sending.shutdown)
                portal.call(polling.shutdown)

    @property
    def username(self) -> str:
        """The bot's own."""
        return self._bot.username

    def call(self, request: Callable[[telegram.Bot], Awaitable[T]]) -> T:
        """Make one request, and wait for it."""
        with _typed_errors():
            return self._portal.call(request, self._bot)

    def updates(self, offset: int | None, stop: threading.Event) -> Sequence[telegram.Update]:
        """Confirm those before `offset`, and wait for more; once `stop` is set, wait no longer."""
        seconds = 0 if stop.is_set() else POLL_SECONDS
        polling = self._portal.start_task_soon(
            lambda: self._bot.get_updates(
                offset, timeout=timedelta(seconds=seconds), allowed_updates=_WANTED
            )
        )
        while not wait([polling], 0.05).done:
            if seconds and stop.is_set() and polling.cancel():
                return ()
        with _typed_errors():
            return polling.result()


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except faults.InvalidToken:
        raise InputError("Telegram refused the bot's token. Check it with BotFather.") from None
    except faults.Conflict:
        raise BusyError("Another process is polling for this bot, or it has a webhook.") from None
    except faults.RetryAfter as error:
        asked = error.retry_after
        seconds = int(asked.total_seconds() if isinstance(asked, timedelta) else asked)
        raise LimitError("Telegram is limiting requests.", seconds) from None
    except (faults.Forbidden, faults.ChatMigrated, faults.BadRequest) as error:
        is_gone = not isinstance(error, faults.BadRequest) or "chat not found" in str(error).lower()
        said = printable(_ANY_TOKEN.sub("[token]", str(error))[:200])
        raise (BlockedError if is_gone else RejectedError)(f"Telegram said: {said}") from None
    # The library trusts the shape of a reply, so a wrong one can raise nearly anything.
    except (faults.TelegramError, AttributeError, LookupError, TypeError, ValueError):
        raise ProviderError("Telegram could not be reached, or gave no usable answer.") from None
