"""Text that users supply: reading it within a size limit, and quoting it safely in messages."""

import math
import os
import re
from typing import IO

from vettorix.errors import FileError
from vettorix.infra.environment import to_path

# Latin-1 takes any byte, so a table whose notes are in another code page still gives its numbers.
_ENCODINGS = ["ascii", "utf_8", "cp1252", "latin_1"] + [
    f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_le", "_be")
]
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
    # Imported on first use, so that a program that reads no file does not wait for it.
    from charset_normalizer import from_bytes

    # No threshold: JSON and tables are mostly punctuation, which it would count as noise.
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf).best()
    if match is None or "\0" in (text := str(match)):
        raise FileError(source, "it is not a text file, or is damaged. Save it as UTF-8 text.")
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
