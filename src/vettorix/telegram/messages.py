"""Replies: splitting them to Telegram's limits, and sending them as plain text, never markup."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Final

from attrs import frozen
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity
from telegram.error import BadRequest

from vettorix.telegram.client import translate_errors

MAX_TEXT: Final = 4_096
MAX_CAPTION: Final = 1_024
MAX_MESSAGES: Final = 4
"""The most messages that one reply takes. The rest is left out, and the last message says so."""

# Telegram ignores the entities of a message past the hundredth.
_MAX_ENTITIES: Final = 90
_TRUNCATED: Final = "\n… and more, which does not fit."
# What Telegram's apps would make a link, a command or a mention of; and an address, to be copied.
_TAPPABLE: Final = re.compile(
    r"[^\s.\d][.\u3002\uff0e\uff61]\w|\w[.\u3002\uff0e\uff61][^\W\d]|\d\.\d+\.\d|:/|[/@]\w|0x\w{40}"
)


@frozen
class Reply:
    """What the bot answers: plain text, and perhaps a PNG picture and buttons."""

    text: str
    picture: bytes | None = None
    buttons: Sequence[Mapping[str, str]] = ()
    """Rows of buttons, each a map from a label to the data that pressing it sends back."""
    links: frozenset[str] = frozenset()
    """The only words of the text that may be tapped."""
    is_trusted: bool = False
    """The text is all the bot's own, so any word of it may be tapped."""


@frozen
class MessagePart:
    """One message of a reply. Its entities show as code the words that must not be tapped."""

    text: str
    entities: Sequence[MessageEntity]


async def send_reply(bot: Bot, chat_id: int, reply: Reply, topic: int | None = None) -> None:
    """Send a reply to a chat or one of its topics, with any buttons on the last message."""
    parts = split_reply(reply)
    with translate_errors():
        if reply.picture:
            fits = len(parts) == 1 and length(parts[0].text) <= MAX_CAPTION and not reply.buttons
            caption = parts.pop() if fits else MessagePart("", ())
            await bot.send_photo(
                chat_id,
                reply.picture,
                caption.text or None,
                caption_entities=caption.entities or None,
                filename="chart.png",
                message_thread_id=topic,
            )
        for part in parts:
            await bot.send_message(
                chat_id,
                part.text,
                entities=part.entities or None,
                reply_markup=_keyboard(reply) if part is parts[-1] else None,
                message_thread_id=topic,
                disable_web_page_preview=True,
            )


async def edit_message(bot: Bot, chat_id: int, message_id: int, reply: Reply) -> None:
    """Replace a message with a short reply, unless it is gone or would not change."""
    part = split_reply(reply)[0]
    with translate_errors(), suppress(BadRequest):
        await bot.edit_message_text(
            part.text,
            chat_id,
            message_id,
            entities=part.entities or None,
            reply_markup=_keyboard(reply),
            disable_web_page_preview=True,
        )


def _keyboard(reply: Reply) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(label, callback_data=data) for label, data in row.items()]
        for row in reply.buttons
    ]
    return InlineKeyboardMarkup(rows) if rows else None


def length(text: str) -> int:
    """Measure a text as Telegram does, in UTF-16 code units."""
    return len(text.encode("utf-16-le")) // 2


def split_reply(reply: Reply) -> list[MessagePart]:
    """Split a reply's text into messages, at the ends of lines where it has any."""
    room, parts = MAX_TEXT - len(_TRUNCATED), list[MessagePart]()
    text, entities, used = "", list[MessageEntity](), 0
    for line in _lines(reply.text, room):
        if used + length(line) > room or len(entities) == _MAX_ENTITIES:
            if len(parts) == MAX_MESSAGES - 1:
                text = text.rstrip() + _TRUNCATED
                break
            parts.append(MessagePart(text.rstrip(), entities))
            text, entities, used = "", [], 0
        # Telegram drops the white space that starts a message.
        line = line if text else line.lstrip()
        if span := _tappable_span(line, reply):
            offset, size = used + length(line[: span[0]]), length(line[slice(*span)])
            entities.append(MessageEntity(MessageEntity.CODE, offset, size))
        if text or line:
            text, used = f"{text}{line}\n", used + length(line) + 1
    return [each for each in (*parts, MessagePart(text.rstrip(), entities)) if each.text]


def _lines(text: str, room: int) -> Iterator[str]:
    for whole in text.encode(errors="replace").decode().split("\n"):
        line = "".join(c if c.isprintable() else " " for c in whole).rstrip()
        step = room if line.isascii() else room // 2
        yield from (line[start : start + step] for start in range(0, len(line) or 1, step))


def _tappable_span(line: str, reply: Reply) -> tuple[int, int] | None:
    """Find the span of a line from its first word that apps would make a link of to its last."""
    words = re.finditer(r"\S+", "" if reply.is_trusted else line)
    found = [each for each in words if _TAPPABLE.search(each[0]) and each[0] not in reply.links]
    return (found[0].start(), found[-1].end()) if found else None
