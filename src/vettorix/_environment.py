"""Variables and paths as people type them, and as env files and service managers leave them."""

import os
import re
from pathlib import Path

from vettorix.errors import InputError


def unquote(text: str) -> str:
    """Drop the space and the pair of quotes around a value."""
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", text := text.strip())
    return quoted[2].strip() if quoted else text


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
    if text.startswith(("'", '"', "~", "$")) and not os.path.lexists(text):
        raise InputError(
            f"{what} {text!r} starts with an unclosed quote, an unknown user or an unset variable. "
            "Write it out in full."
        )
    return Path(text)
