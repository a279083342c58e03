"""Text that users hand us: reading it within a size limit, and quoting it back safely."""

import codecs
import json
import os
import re
from typing import IO

from vettorix.errors import FileError
from vettorix.infra.environment import to_path

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_FENCE = re.compile(r"\A(\s*)```[\w-]*[ \t]*(?=\n)(.*\n)[ \t]*```\s*\Z", re.DOTALL)
_QUOTE_LIMIT = 60


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    """Read and decode a file of at most `limit` bytes."""
    try:
        with to_path(path).open("rb") as stream:
            return read_stream(stream, os.fspath(path), limit)
    except FileNotFoundError:
        raise FileError(os.fspath(path), "there is no such file.") from None
    except OSError as error:
        raise FileError(os.fspath(path), f"it cannot be read ({error.strerror}).") from None


def read_stream(stream: IO[bytes], source: str, limit: int) -> str:
    """Read and decode a stream, giving up as soon as it passes `limit` bytes."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise FileError(source, f"it is larger than the limit of {describe_size(limit)}.")
    return decode_text(data, source)


def decode_text(data: bytes, source: str) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, or Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:4]:
        encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding:
            cause = f"it starts as {encoding.upper()} text but is damaged at byte {error.start}."
            raise FileError(source, cause) from None
        # What Excel writes on Windows. Only titles and notes can differ from ASCII.
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise FileError(source, "it is not a text file. Save it as UTF-8 text.")
    return normalize_text(text)


def normalize_text(text: str) -> str:
    """Drop a byte-order mark and a Markdown fence, and unify line ends. Line numbers are kept."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    fenced = _FENCE.match(text)
    return fenced[1] + fenced[2] if fenced else text


def quote(text: str) -> str:
    """Quote a user's text for a message: short, on one line, with no control characters."""
    return f'"{printable(shorten(text))}"'


def shorten(text: str) -> str:
    """Cut a text to a length that suits a message."""
    return text if len(text) <= _QUOTE_LIMIT else text[:_QUOTE_LIMIT] + "..."


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on or hide."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def describe_size(size: int) -> str:
    """Write a number of bytes in the largest unit that divides it."""
    for unit, name in ((1 << 20, "MiB"), (1 << 10, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size:,} bytes"


def camel(name: str) -> str:
    """Write `max_per_day` as JSON spells it, `maxPerDay`."""
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))
