"""Sending, no faster than Telegram allows."""

import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache
from typing import Final

import telegram
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity

from vettorix.errors import LimitError, ProviderError
from vettorix.infra import Clock
from vettorix.infra.pace import RateWindow
from vettorix.telegram.api import Api, RejectedError
from vettorix.telegram.messages import MAX_CAPTION, Part, Reply, length, to_parts

_PRIVATE_GAP, _GROUP_GAP = 1, 3
_ALL_IN_A_SECOND: Final = 25
_LONGEST_WAIT, _TRIES = 30, 3
_MOST_CHATS: Final = 4_096
_MAX_NOTICE: Final = 100
_NO_PREVIEW: Final = LinkPreviewOptions(is_disabled=True)


class _Chat:
    def __init__(self) -> None:
        self.lock, self.free_at = threading.Lock(), float("-inf")


class Courier:
    """A message a second to a chat, twenty a minute to a group, and 25 a second in all."""

    def __init__(self, api: Api, clock: Clock) -> None:
        self._api, self._clock, self._lock = api, clock, threading.Lock()
        self._chat = lru_cache(_MOST_CHATS)(lambda _id: _Chat())
        self._all = RateWindow(_ALL_IN_A_SECOND, 1)

    def send(self, chat_id: int, reply: Reply, topic: int | None = None) -> None:
        """Send a reply to a chat, or to one of its topics, in as many messages as it takes.

        The buttons go on the last.
        """
        parts = to_parts(reply)
        if reply.picture:
            fits = len(parts) == 1 and length(parts[0].text) <= MAX_CAPTION and not reply.buttons
            caption = parts.pop() if fits else Part("", ())
            self._send_picture(chat_id, topic, reply.picture, caption)
        for part in parts:
            self._send_text(chat_id, topic, part, _keyboard(reply) if part is parts[-1] else None)

    def edit(self, chat_id: int, message_id: int, reply: Reply) -> None:
        """Put a short reply in place of a message. One that is the same, or is gone, stays so."""
        part = to_parts(reply)[0]
        with suppress(RejectedError):
            self._paced(
                chat_id,
                lambda bot: bot.edit_message_text(
                    part.text,
                    chat_id,
                    message_id,
                    entities=_entities(part),
                    reply_markup=_keyboard(reply),
                    link_preview_options=_NO_PREVIEW,
                ),
            )

    def acknowledge(self, query_id: str, notice: str = "") -> None:
        """Stop a button's spinner. That it is too late does not matter."""
        with suppress(ProviderError, LimitError):
            self._api.call(lambda bot: bot.answer_callback_query(query_id, notice[:_MAX_NOTICE]))

    def _send_text(
        self, chat_id: int, topic: int | None, part: Part, keys: InlineKeyboardMarkup | None
    ) -> None:
        self._paced(
            chat_id,
            lambda bot: bot.send_message(
                chat_id,
                part.text,
                entities=_entities(part),
                reply_markup=keys,
                message_thread_id=topic,
                link_preview_options=_NO_PREVIEW,
            ),
        )

    def _send_picture(self, chat_id: int, topic: int | None, picture: bytes, caption: Part) -> None:
        self._paced(
            chat_id,
            lambda bot: bot.send_photo(
                chat_id,
                picture,
                caption.text or None,
                caption_entities=_entities(caption),
                filename="chart.png",
                message_thread_id=topic,
            ),
        )

    def _paced(self, chat_id: int, request: Callable[[telegram.Bot], Awaitable[object]]) -> None:
        with self._lock:
            chat = self._chat(chat_id)
        with chat.lock:
            for _ in range(_TRIES):
                if (wait := chat.free_at - self._clock.monotonic()) > _LONGEST_WAIT:
                    break
                self._clock.sleep(max(wait, 0))
                self._take_turn()
                gap = _GROUP_GAP if chat_id < 0 else _PRIVATE_GAP
                try:
                    self._api.call(request)
                except LimitError as error:
                    gap = max(gap, error.retry_after)
                else:
                    return
                finally:
                    # Counted from the answer, since only then is it sure to have arrived.
                    chat.free_at = self._clock.monotonic() + gap
        raise ProviderError("Telegram is limiting the messages to a chat.")

    def _take_turn(self) -> None:
        with self._lock:
            self._clock.sleep(self._all.wait(self._clock.monotonic()))
            self._all.take(self._clock.monotonic())


def _entities(part: Part) -> list[MessageEntity] | None:
    return [MessageEntity(MessageEntity.CODE, *each) for each in part.inert] or None


def _keyboard(reply: Reply) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(label, callback_data=data) for label, data in row.items()]
        for row in reply.buttons
    ]
    return InlineKeyboardMarkup(rows) if rows else None
