"""python-telegram-bot, set up for this bot: polling, pacing, errors, and no token in logs."""

import asyncio
import logging
import re
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from functools import lru_cache
from typing import Any, Final

import anyio
from attrs import Factory, define
from telegram import Update
from telegram import error as telegram_errors
from telegram.ext import AIORateLimiter, Application, ContextTypes, ExtBot, TypeHandler
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from vettorix.errors import BusyError, InputError, ProviderError, VettorixError
from vettorix.infra.events import EventLogger
from vettorix.infra.http import require_url, trust_for
from vettorix.infra.rate_window import RateWindow
from vettorix.infra.text import printable

TELEGRAM_URL: Final = "https://api.telegram.org"
MAX_PENDING_UPDATES: Final = 1_000

_TOKEN: Final = re.compile(r"\d{1,20}:[\w-]{20,200}", re.ASCII)
# A quoted URL spells the colon in hex.
_TOKEN_IN_TEXT: Final = re.compile(r"\d{1,20}(?::|%3A)[\w-]{20,}", re.ASCII)
_CONNECTIONS, _TIMEOUT_SECONDS, _POLL_SECONDS, _STOP_SECONDS = 8, 20, 25, 3
_PRIVATE_GAP_SECONDS, _GROUP_GAP_SECONDS, _MESSAGES_PER_SECOND = 1, 3, 25
_MAX_WAIT_SECONDS, _MAX_RETRIES, _MAX_CHATS = 30, 2, 4_096
# After a restart, Telegram may hold the old process's poll open for a while, and answer 409.
_CONFLICT_WAIT_SECONDS, _MAX_CONFLICTS, _CONFLICT_WINDOW_SECONDS = 2, 30, 600

_events = EventLogger(__name__)
logging.getLogger("telegram").addHandler(logging.NullHandler())


class BlockedError(ProviderError):
    """The chat is gone, or its user has blocked the bot."""


class TelegramClient(ExtBot[int]):
    """The library's Bot API client, with the faults of polling that its `Updater` does not handle.

    Raises:
        InputError: The token or the URL is malformed.
    """

    def __init__(self, token: str, url: str = TELEGRAM_URL) -> None:
        token = token.strip().strip("'\"").removeprefix("bot")
        if not _TOKEN.fullmatch(token):
            raise InputError(
                "The bot's token is malformed. Copy it from BotFather: digits, a colon, then a key."
            )
        base = require_url(url, "Telegram's URL")
        # The token is in every URL, and both libraries log those.
        for name in ["httpx", *logging.root.manager.loggerDict]:
            if name == "httpx" or name.startswith("telegram."):
                logging.getLogger(name).addFilter(_hide_token)
        warnings.filterwarnings("ignore", ".*`retry_after`", PTBDeprecationWarning)
        sending, polling = (
            HTTPXRequest(
                connections,
                read_timeout=_TIMEOUT_SECONDS,
                pool_timeout=_TIMEOUT_SECONDS,
                httpx_kwargs={"verify": trust_for(base)},
            )
            for connections in (_CONNECTIONS, 2)
        )
        super().__init__(
            token,
            f"{str(base).rstrip('/')}/bot",
            request=sending,
            get_updates_request=polling,
            rate_limiter=_ChatRateLimiter(),
        )
        self._conflicts = RateWindow(_MAX_CONFLICTS, _CONFLICT_WINDOW_SECONDS)
        self._is_idle = False
        self._fatal_error: VettorixError | None = None

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Check the token with Telegram, and close the connections after the block."""
        try:
            with translate_errors():
                await self.initialize()
            yield
        finally:
            await self.shutdown()

    @asynccontextmanager
    async def polling(self, handle: Callable[[Update], Awaitable[None]]) -> AsyncIterator[None]:
        """Start `handle` on each update in order, and let those begun finish after the block."""

        async def on_update(update: Update, _context: ContextTypes.DEFAULT_TYPE) -> None:
            if application.update_processor.current_concurrent_updates > MAX_PENDING_UPDATES:
                _events.log(logging.WARNING, "update_dropped", why="Too many are waiting.")
            else:
                await handle(update)

        application = (
            Application.builder().bot(self).concurrent_updates(MAX_PENDING_UPDATES + 1).build()
        )
        application.add_handler(TypeHandler(Update, on_update))
        assert application.updater
        async with application:
            await application.start()
            await application.updater.start_polling(
                timeout=timedelta(seconds=_POLL_SECONDS),
                allowed_updates=[Update.MESSAGE, Update.CALLBACK_QUERY],
            )
            try:
                yield
            finally:
                # The updater would first sit out its backoff, which can be minutes.
                with anyio.move_on_after(_STOP_SECONDS):
                    await application.updater.stop()
                await application.stop()

    def raise_if_failed(self) -> None:
        """Raise `InputError` once the token is revoked, or `BusyError` if another poller stays."""
        if self._fatal_error:
            raise self._fatal_error

    async def delete_webhook(self, *_: Any, **__: Any) -> bool:
        """Leave any webhook in place. The updater asks to delete it, but it is another server's."""
        return True

    async def get_updates(
        self, offset: int | None = None, *args: Any, **kwargs: Any
    ) -> tuple[Update, ...]:
        """Poll once. The updater retries any `TelegramError` for ever, with a backoff."""
        try:
            with translate_errors():
                # After a quiet week ids restart anywhere, and an old offset would hide lower ones.
                updates = await super().get_updates(
                    None if self._is_idle else offset, *args, **kwargs
                )
        except InputError as error:
            self._fatal_error = error
            raise telegram_errors.TelegramError(str(error)) from None
        except BusyError as error:
            _events.log(logging.WARNING, "poll_failed", why=str(error))
            # Counted over time and not in a row, since two live pollers each win some polls.
            if self._conflicts.wait(anyio.current_time()):
                self._fatal_error = error
            self._conflicts.take(anyio.current_time())
            await asyncio.sleep(_CONFLICT_WAIT_SECONDS)
            return ()
        except ProviderError as error:
            _events.log(logging.WARNING, "poll_failed", why=str(error))
            if isinstance(error.__context__, telegram_errors.RetryAfter):
                raise error.__context__ from None
            raise telegram_errors.TelegramError(str(error)) from None
        self._is_idle = not updates
        return updates


@define
class _ChatPace:
    lock: asyncio.Lock = Factory(asyncio.Lock)
    free_at: float = float("-inf")


class _ChatRateLimiter(AIORateLimiter):
    """Adds a gap between one chat's messages, and fails a send that would wait for long."""

    def __init__(self) -> None:
        # One message a period, since a larger bucket would let a burst pass the rate.
        super().__init__(1, 1 / _MESSAGES_PER_SECOND, max_retries=_MAX_RETRIES)
        self._pace_of = lru_cache(_MAX_CHATS)(lambda _chat_id: _ChatPace())

    async def process_request(
        self,
        callback: Callable[..., Coroutine[Any, Any, Any]],
        args: Any,
        kwargs: dict[str, Any],
        endpoint: str,
        data: dict[str, Any],
        rate_limit_args: int | None,
    ) -> Any:
        chat_id = data.get("chat_id", 0)
        pace = self._pace_of(chat_id) if chat_id else _ChatPace()

        async def send() -> Any:
            try:
                return await callback(*args, **kwargs)
            except telegram_errors.RetryAfter as error:
                if (seconds := _seconds_to_wait(error)) <= _MAX_WAIT_SECONDS:
                    raise
                # The library would hold up every chat, and a stop, for that long.
                pace.free_at = anyio.current_time() + seconds
                raise _throttled(seconds) from None

        async with pace.lock:
            if (wait := pace.free_at - anyio.current_time()) > _MAX_WAIT_SECONDS:
                raise _throttled(wait)
            await asyncio.sleep(max(wait, 0))
            try:
                return await super().process_request(send, (), {}, endpoint, data, rate_limit_args)
            finally:
                # Counted from the answer, since only then is the message sure to have arrived.
                gap = _GROUP_GAP_SECONDS if chat_id < 0 else _PRIVATE_GAP_SECONDS
                pace.free_at = max(pace.free_at, anyio.current_time() + gap)


@contextmanager
def translate_errors() -> Iterator[None]:
    """Raise the library's errors as ours, in words that never hold the token."""
    try:
        yield
    except telegram_errors.InvalidToken:
        raise InputError("Telegram refused the bot's token. Check it with BotFather.") from None
    except telegram_errors.Conflict:
        raise BusyError(
            "Another process is polling with this bot's token, or the bot has a webhook. "
            "Stop that process, or delete the webhook."
        ) from None
    except telegram_errors.RetryAfter as error:
        raise _throttled(_seconds_to_wait(error)) from None
    except (telegram_errors.Forbidden, telegram_errors.ChatMigrated) as error:
        raise BlockedError(_quote(error)) from None
    except telegram_errors.BadRequest as error:
        is_gone = "chat not found" in str(error).lower()
        raise (BlockedError if is_gone else ProviderError)(_quote(error)) from None
    # The library trusts the shape of a reply, so a wrong one can raise nearly anything.
    except (telegram_errors.TelegramError, AttributeError, LookupError, TypeError, ValueError):
        raise ProviderError("Telegram could not be reached, or gave no usable answer.") from None


def _quote(error: Exception) -> str:
    return f"Telegram said: {printable(_TOKEN_IN_TEXT.sub('[token]', str(error))[:200])}"


def _throttled(seconds: float) -> ProviderError:
    return ProviderError(f"Telegram is limiting this bot's requests for {seconds:.0f} seconds.")


def _seconds_to_wait(error: telegram_errors.RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


def _hide_token(record: logging.LogRecord) -> bool:
    if _TOKEN_IN_TEXT.search(message := record.getMessage()):
        record.msg, record.args = _TOKEN_IN_TEXT.sub("[token]", message), ()
    # A traceback would quote the errors that led to it, which can hold the token too.
    record.exc_info = None
    return True
