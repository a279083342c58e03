"""What every reader of a user's JSON needs beside the parser."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Final

from vettorix.errors import FileError
from vettorix.infra.text import quote, read_text

MAX_DEPTH: Final = 200

_BRACKET_OR_STRING = re.compile(r'[][{}]|"(?:[^"\\\n]|\\.)*+"?')
_VALUE_START = re.compile(r"[^\s,]")
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}
_FILLING = bytes(set(range(128)).difference(b'[]{}"\n'))


def is_too_deep(text: str) -> bool:
    """Whether the brackets of some JSON nest past `MAX_DEPTH`.

    Catching `RecursionError` is not enough: py-evm raises the interpreter's limit so far that the
    parser would overflow the C stack and kill the process first.
    """
    if "\\" not in text:
        # With no escapes, only these characters matter, and two quotes in a row cancel out.
        text = text.encode("ascii", "ignore").translate(None, _FILLING).replace(b'""', b"").decode()
    return _scan(text)


def _scan(text: str) -> bool:
    depth = 0
    for match in _BRACKET_OR_STRING.finditer(text):
        depth = max(depth + _STEP.get(match[0], 0), 0)
        if depth > MAX_DEPTH:
            return True
    return False


def parse_json(text: str, source: str, *, unique: bool = False, **options: Any) -> Any:
    """Read JSON, or raise a `FileError` that says where it goes wrong.

    With `unique`, a key that is given twice is refused: the parser would keep only the last.
    Other options are those of `json.loads`.
    """
    if unique:
        options["object_pairs_hook"] = partial(_without_repeats, source)
    with _explained(text, source):
        return json.loads(text, **options)


def parse_json_lines(text: str, source: str) -> Iterator[tuple[int | None, Any]]:
    """Read one JSON value or many in a row, each with its line unless it spans several.

    Numbers stay text, exactly as they were written. A key that is given twice is refused.
    """
    hook = partial(_without_repeats, source)
    decoder = json.JSONDecoder(
        object_pairs_hook=hook, parse_int=str, parse_float=str, parse_constant=str
    )
    line, end = 1, 0
    with _explained(text, source):
        while start := _VALUE_START.search(text, end):
            first_line = line + text.count("\n", end, start.start())
            value, end = decoder.raw_decode(text, start.start())
            line = first_line + text.count("\n", start.start(), end)
            yield (line if line == first_line else None), value


def _without_repeats(source: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise FileError(source, f"{quote(key)} is given twice. Keep one.")
    return found


@contextmanager
def _explained(text: str, source: str) -> Iterator[None]:
    if is_too_deep(text):
        raise FileError(source, "it is nested too deeply.")
    try:
        yield
    except FileError:
        raise
    except json.JSONDecodeError as error:
        raise _syntax_error(error, source) from None
    except ValueError:
        raise FileError(source, "it holds a number that is far too long.") from None


def _syntax_error(error: json.JSONDecodeError, source: str) -> FileError:
    """Name the cause, and the remedy where it is a usual slip."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    # A line of JSON Lines that is left open fails only where the next one starts.
    is_left_open = error.doc.startswith("\n{", error.pos - 1) and not before.endswith("}")
    if before and (is_left_open or not after.strip()):
        cause = "this is not valid JSON. It stops before its closing bracket. Is it cut short?"
        return FileError(source, cause, before.count("\n") + 1)
    found = after.partition("\n")[0]
    place = quote(found) if found else "the end of the line"
    cause = f"this is not valid JSON. {error.msg.removesuffix(' at')} at {place}."
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("}", "]"))):
        cause += " Remove the comma after the last item."
    elif after.startswith(("//", "/*", "#")):
        cause += " Remove the comment: JSON has none."
    elif after.startswith(("'", "\u2018", "\u201c")):
        cause += ' Put text in straight double quotes (").'
    return FileError(source, cause, error.lineno)


def load_json(path: str | os.PathLike[str], limit: int) -> Any:
    """Read a file of at most `limit` bytes that a person may have written."""
    if not (text := read_text(path, limit)).strip():
        raise FileError(os.fspath(path), "it is empty.")
    return parse_json(text, os.fspath(path), unique=True)
