"""SQLite files in the user's data folder, with a schema version and migrations."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Final

from vettorix.errors import StorageError, VettorixError
from vettorix.infra.environment import to_path
from vettorix.infra.home import keep_private, make_folder_for

_WAIT_SECONDS: Final = 30
_TABLES: Final = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
_FOLDER_FAULTS: Final = ("SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")
# Reading every page of a larger file would keep its writers waiting.
_MAX_BYTES_SCANNED: Final = 64 << 20


@contextmanager
def reading_rows(path: Path) -> Iterator[None]:
    """Around code that parses rows: SQLite keeps no checksum, so damage may show only there."""
    try:
        yield
    except (VettorixError, UnicodeEncodeError, OverflowError):
        # The last two come of a value that is being written.
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise StorageError(
            f"{path} holds a row that cannot be read. Nothing has been removed. "
            "Restore it from a copy, or move it away."
        ) from error


class Database:
    """A file that processes may share. `migrations[n]` takes its schema from version n to n + 1."""

    def __init__(self, path: Path, migrations: Sequence[Sequence[str]]) -> None:
        self.path = to_path(path)
        self._migrations = tuple(map(tuple, migrations))

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All of the block or none of it. The file is made, or brought up to date, on the way."""
        try:
            make_folder_for(self.path)
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None)) as db:
                keep_private(self.path)
                self._begin(db, write)
                with reading_rows(self.path):
                    yield db
                db.execute("COMMIT")
        except (OSError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise StorageError(
                f"{self.path} cannot be used ({cause}). It has not been changed. {_remedy(error)}"
            ) from None

    def _begin(self, db: sqlite3.Connection, write: bool) -> None:
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        if self._version(db) == len(self._migrations):
            return
        db.execute("COMMIT")
        db.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another process may have got here first.
        _migrate(db, self._migrations[self._version(db) :])
        db.execute(f"PRAGMA user_version = {len(self._migrations)}")
        db.execute("COMMIT")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise StorageError(f"{self.path} was written by a newer Vettorix. Upgrade to use it.")
        found = frozenset(db.execute(_TABLES))
        # Tables that a user has added to one of ours do no harm.
        is_ours = found >= _tables_after(self._migrations[:version]) if version else not found
        if version < 0 or not is_ours:
            raise StorageError(
                f"{self.path} is some other database. It has not been changed. Move it away."
            )
        return version


def _migrate(db: sqlite3.Connection, migrations: Sequence[Sequence[str]]) -> None:
    for statements in migrations:
        for statement in statements:
            db.execute(statement)


@cache
def _tables_after(migrations: tuple[tuple[str, ...], ...]) -> frozenset[tuple[str]]:
    with closing(sqlite3.connect(":memory:")) as db:
        _migrate(db, migrations)
        return frozenset(db.execute(_TABLES))


def _remedy(error: OSError | sqlite3.Error) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return "Another process holds it: try again once that has finished."
    if isinstance(error, OSError) or name.startswith(_FOLDER_FAULTS):
        return "Let it be written, or set VETTORIX_HOME to another folder."
    return "If it is damaged, restore it from a copy or move it away, or change VETTORIX_HOME."


def check_file(path: Path) -> None:
    """Raise `StorageError` if a SQLite file is damaged. One that is absent or locked passes.

    Of a file over 64 MiB, only the header and the schema are read.
    """
    try:
        if not path.exists():
            return
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as db:
            db.execute("SELECT * FROM sqlite_master").fetchall()
            is_small = path.stat().st_size <= _MAX_BYTES_SCANNED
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
