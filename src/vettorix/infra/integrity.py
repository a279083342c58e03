"""Finding damage in a SQLite file before a request runs into it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Final

from vettorix.errors import StorageError
from vettorix.infra.database import Database

# Reading every page of a larger file would keep its writers waiting.
_MOST_BYTES_SCANNED: Final = 64 << 20


def check_file(path: Path) -> None:
    """Raise `StorageError` if a SQLite file is damaged. One that is absent or locked passes.

    Of a file over 64 MiB, only the header and the schema are read.
    """
    try:
        if not path.exists():
            return
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as db:
            db.execute("SELECT * FROM sqlite_master").fetchall()
            is_small = path.stat().st_size <= _MOST_BYTES_SCANNED
            if not is_small or db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                return
        cause = "some of its pages are malformed"
    except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            return
        cause = str(error)
    raise StorageError(
        f"{path} cannot be used ({cause}). It has not been changed. "
        "If it is damaged, restore it from a copy or move it away."
    )


def check_database(database: Database) -> None:
    """Raise `StorageError` unless the file is whole, has our schema, and can be written."""
    check_file(database.path)
    with database.transaction(write=True) as db:
        # Only a real write finds a read-only file or a full disk. This one changes nothing.
        (version,) = db.execute("PRAGMA user_version").fetchone()
        db.execute(f"PRAGMA user_version = {version}")
