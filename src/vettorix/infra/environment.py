"""Variables and paths as people type them, and as env files and service managers leave them."""

import os
import re
from pathlib import Path
from typing import Final

from vettorix.errors import InputError

_QUOTES: Final = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}


def unquote(text: str) -> str:
    """Drop the space and the pair of quotes around a value."""
    closing = _QUOTES.get((text := text.strip())[:1])
    is_quoted = closing and text.find(closing, 1) == len(text) - 1
    return text[1:-1].strip() if is_quoted else text


def read_variable(name: str) -> str | None:
    """An environment variable, unquoted. None if it is unset or empty."""
    return unquote(os.environ.get(name, "")) or None


def split_list(text: str) -> list[str]:
    """The unquoted items of a list that has spaces or commas between them."""
    return [item for each in re.split(r"[,\s]+", text) if (item := unquote(each))]


def to_path(given: str | os.PathLike[str], what: str = "The path") -> Path:
    """Do what a shell would have done: drop quotes, and expand `~` and `$NAME`.

    Raises `InputError` if one of those is left at its start, where it would make the path relative.
    """
    text = os.path.expanduser(os.path.expandvars(unquote(os.fspath(given))))  # noqa: PTH111
    if text.startswith((*_QUOTES, "~", "$")) and not os.path.lexists(text):
        raise InputError(
            f"{what} {text!r} starts with an unclosed quote, an unknown user or an unset variable. "
            "Write it out in full."
        )
    return Path(text)
