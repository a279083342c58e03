"""A reply, cut to Telegram's limits. It is never sent as markup, so no text can become any."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from attrs import frozen

MAX_TEXT: Final = 4_096
MAX_CAPTION: Final = 1_024
MAX_MESSAGES: Final = 4
"""For one reply. What is beyond them is left out, and the last says so."""

# Telegram ignores the entities of a message past the hundredth.
_MOST_ENTITIES: Final = 90
_CUT: Final = "\n… and more, which does not fit."
# What Telegram's apps would make a link, a command or a mention of; and an address, to be copied.
_LIVE: Final = re.compile(
    r"[^\s.\d][.\u3002\uff0e\uff61]\w|\w[.\u3002\uff0e\uff61][^\W\d]|\d\.\d+\.\d|:/|[/@]\w|0x\w{40}"
)


@frozen
class Reply:
    """Plain text, with what may go beside it."""

    text: str
    picture: bytes | None = None
    buttons: Sequence[Mapping[str, str]] = ()
    """Rows of them: each label, with what it sends back."""
    links: frozenset[str] = frozenset()
    """The only words of the text that may be tapped."""
    is_ours: bool = False
    """No word of it is a stranger's, so any may be."""


@frozen
class Part:
    """One message. `inert` holds the offset and length of each stretch to be shown as code."""

    text: str
    inert: Sequence[tuple[int, int]]


def length(text: str) -> int:
    """As Telegram counts offsets, in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def to_parts(reply: Reply) -> list[Part]:
    """Split at the ends of lines, where there are any."""
    room, parts = MAX_TEXT - len(_CUT), list[Part]()
    text, inert, used = "", list[tuple[int, int]](), 0
    for line in _lines(reply.text, room):
        if used + length(line) > room or len(inert) == _MOST_ENTITIES:
            if len(parts) == MAX_MESSAGES - 1:
                text = text.rstrip() + _CUT
                break
            parts.append(Part(text.rstrip(), inert))
            text, inert, used = "", [], 0
        # Telegram drops the white space that starts a message.
        line = line if text else line.lstrip()
        if stretch := _stretch(line, reply):
            inert.append((used + length(line[: stretch[0]]), length(line[slice(*stretch)])))
        if text or line:
            text, used = f"{text}{line}\n", used + length(line) + 1
    return [each for each in (*parts, Part(text.rstrip(), inert)) if each.text]


def _lines(text: str, room: int) -> Iterator[str]:
    for whole in text.encode(errors="replace").decode().split("\n"):
        line = "".join(c if c.isprintable() else " " for c in whole).rstrip()
        step = room if line.isascii() else room // 2
        yield from (line[start : start + step] for start in range(0, len(line) or 1, step))


def _stretch(line: str, reply: Reply) -> tuple[int, int] | None:
    """From the first live word of a line to its last. In code, nothing is made a link."""
    words = re.finditer(r"\S+", "" if reply.is_ours else line)
    live = [each for each in words if _LIVE.search(each[0]) and each[0] not in reply.links]
    return (live[0].start(), live[-1].end()) if live else None
