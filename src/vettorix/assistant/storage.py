"""The assistant's one file: missions, schedules and tracks."""

from pathlib import Path
from typing import Final

from vettorix.infra.database import Database
from vettorix.infra.home import data_folder

_MIGRATIONS: Final = [
    [
        """CREATE TABLE missions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL,
            cancelled INTEGER NOT NULL DEFAULT 0, document TEXT NOT NULL
        )""",
        "CREATE INDEX missions_by_owner ON missions (owner)",
        """CREATE TABLE routines (
            id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, owner TEXT NOT NULL,
            subject TEXT NOT NULL, seconds INTEGER NOT NULL, due INTEGER NOT NULL,
            failures INTEGER NOT NULL, memory TEXT NOT NULL
        )""",
        "CREATE TABLE reports (key TEXT PRIMARY KEY, owner TEXT NOT NULL, text TEXT NOT NULL)",
    ]
]


def open_database(path: Path | None) -> Database:
    """Open the file at `path`, by default `assistant.sqlite` in the data folder."""
    return Database(path or data_folder() / "assistant.sqlite", _MIGRATIONS)
