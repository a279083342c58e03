"""What every reader of a user's JSON needs beside the parser."""

import json
import os
import re
from collections import Counter
from typing import Any, Final

from vettorix.errors import FileError
from vettorix.infra.text import quote, read_text

MAX_DEPTH: Final = 200

_BRACKET_OR_STRING = re.compile(r'[][{}]|"(?:[^"\\\n]|\\.)*+"?')
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}
_FILLING = bytes(set(range(128)).difference(b'[]{}"\n'))


def find_too_deep(text: str) -> int | None:
    """The offset at which brackets nest past `MAX_DEPTH`, if they do.

    Catching `RecursionError` is not enough: py-evm raises the interpreter's limit so far that the
    parser would overflow the C stack and kill the process first.
    """
    if "\\" not in text:
        # With no escapes, only these characters matter, and two quotes in a row cancel out.
        outline = text.encode("ascii", "ignore").translate(None, _FILLING).replace(b'""', b"")
        if _scan(outline.decode()) is None:
            return None
    return _scan(text)


def _scan(text: str) -> int | None:
    depth = 0
    for match in _BRACKET_OR_STRING.finditer(text):
        depth = max(depth + _STEP.get(match[0], 0), 0)
        if depth > MAX_DEPTH:
            return match.start()
    return None


def describe_json_error(error: json.JSONDecodeError) -> str:
    """A syntax error's cause, with the remedy where it is a usual slip."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    found = after.partition("\n")[0]
    place = quote(found) if found else "the end of the line"
    cause = f"this is not valid JSON. {error.msg.removesuffix(' at')} at {place}."
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("}", "]"))):
        return f"{cause} Remove the comma after the last item."
    if after.startswith(("//", "/*", "#")):
        return f"{cause} Remove the comment: JSON has none."
    if after.startswith(("'", "\u2018", "\u201c")):
        return f'{cause} Put text in straight double quotes (").'
    return cause


def parse_json(text: str, source: str, *, unique: bool = False) -> Any:
    """Read JSON, or raise a `FileError` that says where it goes wrong.

    With `unique`, a key that is given twice is refused: the parser would keep only the last.
    """

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise FileError(source, f"{quote(key)} is given twice. Keep one.")
        return found

    if find_too_deep(text) is not None:
        raise FileError(source, "it is nested too deeply.")
    try:
        return json.loads(text, object_pairs_hook=without_repeats if unique else None)
    except FileError:
        raise
    except json.JSONDecodeError as error:
        raise FileError(source, describe_json_error(error), error.lineno) from None
    except ValueError:
        raise FileError(source, "it holds a number that is far too long.") from None


def load_json(path: str | os.PathLike[str], limit: int) -> Any:
    """Read a file of at most `limit` bytes that a person may have written."""
    if not (text := read_text(path, limit)).strip():
        raise FileError(os.fspath(path), "it is empty.")
    return parse_json(text, os.fspath(path), unique=True)
