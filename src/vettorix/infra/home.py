"""The data folder, and keeping what is stored from the machine's other users."""

import os
import stat
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Final

from vettorix.errors import InputError
from vettorix.infra.environment import read_variable, to_path

PRIVATE_FILE: Final = 0o600

_PRIVATE_FOLDER: Final = 0o700
_OTHERS: Final = stat.S_IRWXG | stat.S_IRWXO
_VARIABLE: Final = "VETTORIX_HOME"
# The folder may hold a user's own files too.
_OURS: Final = (
    "*.sqlite*",
    "*.sending",
    "*.watching",
    "locks",
    "locks/*",
    "session-keys",
    "session-keys/*",
)


def data_folder() -> Path:
    """Where state is kept: `VETTORIX_HOME`, or else the platform's place for it."""
    if (given := read_variable(_VARIABLE)) is None:
        # Imported here so that a command that stores nothing does not wait for it.
        import platformdirs

        return Path(platformdirs.user_data_dir("vettorix"))
    folder, literal = to_path(given, _VARIABLE), Path(os.environ[_VARIABLE])
    if literal != folder and any(literal.glob("*.sqlite")):
        raise InputError(
            f"{_VARIABLE} means {folder}, but there is stored state in {literal.absolute()}, "
            "where its quotes, ~ or $ were taken as part of the name. Move those files there."
        )
    return folder


def make_folder_for(file: Path) -> None:
    """Make the folders that a stored file lacks, for this user alone."""
    missing = takewhile(lambda folder: not folder.is_dir(), file.parents)
    for folder in reversed([*missing]):
        folder.mkdir(_PRIVATE_FOLDER, exist_ok=True)


def keep_private(file: Path) -> None:
    """Take other users' access from a stored file and, if it is there, from the data folder."""
    was_open, home = _restrict(file), data_folder()
    if file.is_relative_to(home) and (_restrict(home) or was_open):
        for pattern in _OURS:
            for each in home.glob(pattern):
                _restrict(each)


def _restrict(path: Path) -> bool:
    """Whether others had access. What is another user's, or shared like /tmp, is left alone."""
    with suppress(OSError):
        mode = path.stat().st_mode
        if mode & _OTHERS and not mode & stat.S_ISVTX:
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)
            return True
    return False
