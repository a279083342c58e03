"""JSON values that know where they start, with numbers kept as they were written."""

import json
import re
from collections.abc import Iterator
from typing import Final, TypeAlias

from vettorix.errors import FileError
from vettorix.infra.json_input import describe_json_error, find_too_deep
from vettorix.infra.text import quote
from vettorix.rounds.files.table import TRIM

MAX_CONTAINERS: Final = 300_000
MAX_VALUES: Final = 1_000_000


class Members(tuple[tuple[str, object], ...]):
    """A JSON object as its pairs, since a dict would hide a repeated key."""

    __slots__ = ()


Node: TypeAlias = tuple[int, object]
"""An offset in the text, and the value there: Members, a list, a str, a bool or None."""

_DECODER = json.JSONDecoder(
    object_pairs_hook=Members, parse_int=str, parse_float=str, parse_constant=str
)
# No JSON string spans lines, so a line that starts this way is never data.
_COMMENT = re.compile(r"^[ \t]*(?://|#).*", re.MULTILINE)
_VALUE = re.compile(r"[^\s,:]")


class Document:
    """The text of a JSON or JSON Lines file."""

    def __init__(self, text: str, source: str) -> None:
        _check_size(text, source)
        self.source = source
        self._text = _COMMENT.sub("", text)
        self._offset, self._line = 0, 1
        if (offset := find_too_deep(self._text)) is not None:
            raise self.too_deep(offset)

    def roots(self) -> Iterator[Node]:
        """The values at the top: one in JSON, and one a line in JSON Lines."""
        return self._values_from(0)

    def children(self, offset: int) -> Iterator[Node]:
        """The items of the list at `offset`, or the keys and values of the object, in turn."""
        # `json` reports no positions, so text that it has accepted is decoded again in pieces.
        return self._values_from(offset + 1, until="]}")

    def members(self, offset: int) -> Iterator[tuple[str, Node]]:
        """The keys and values of the object at `offset`."""
        children = self.children(offset)
        return ((str(key), node) for (_, key), node in zip(children, children, strict=True))

    def to_dict(self, offset: int, members: Members) -> dict[str, object]:
        """The object at `offset` as a dict, provided that no key is repeated."""
        fields = dict(members)
        if len(fields) < len(members):
            first: dict[str, int] = {}
            for key, (start, _) in self.members(offset):
                if first.setdefault(key, start) != start:
                    cause = f"the key {quote(key)} is given twice. Keep one."
                    raise FileError(self.source, cause, self.line(start))
        return fields

    def too_deep(self, offset: int) -> FileError:
        """The error for a value with more levels than rounds are ever wrapped in."""
        return FileError(self.source, "it is nested too deeply to be rounds.", self.line(offset))

    def line(self, offset: int) -> int:
        """The line of an offset. Counting from the last one asked for keeps a pass linear."""
        self._line += self._text.count("\n", self._offset, offset)
        self._line -= self._text.count("\n", offset, self._offset)
        self._offset = offset
        return self._line

    def _values_from(self, offset: int, until: str = "") -> Iterator[Node]:
        while (start := _VALUE.search(self._text, offset)) and start[0] not in until:
            try:
                value, offset = _DECODER.raw_decode(self._text, start.start())
            except json.JSONDecodeError as error:
                raise self._invalid(error) from None
            yield start.start(), value

    def _invalid(self, error: json.JSONDecodeError) -> FileError:
        before, after = self._text[: error.pos].rstrip(), self._text[error.pos :]
        # A line of JSON Lines that is left open fails only where the next one starts.
        left_open = self._text.startswith("\n{", error.pos - 1) and not before.endswith("}")
        if left_open or not after.strip():
            cause = "this is not valid JSON. It stops before its closing bracket. Is it cut short?"
            return FileError(self.source, cause, self.line(len(before)))
        return FileError(self.source, describe_json_error(error), error.lineno)


def to_text(value: object) -> str:
    """A value as the text of a cell. A container is only sketched, for a message."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return f"[{', '.join(item if isinstance(item, str) else '...' for item in value[:9])}]"
    return "{...}" if isinstance(value, Members) else json.dumps(value)


def _check_size(text: str, source: str) -> None:
    # Each of these costs time and memory to decode, however few bytes it takes.
    for count, limit, things in (
        (text.count("[") + text.count("{"), MAX_CONTAINERS, "lists and objects"),
        (text.count(","), MAX_VALUES, "values"),
    ):
        if count > limit:
            raise FileError(source, f"it has more than the limit of {limit:,} {things}. {TRIM}")
