"""A SQLite file whose path a user typed, and so may be some other database."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from vettorix.errors import StorageError
from vettorix.infra.database import Database


class CheckedDatabase(Database):
    """Refuses a file that has tables but not the table `mark`. `kind` names it in errors."""

    def __init__(
        self, path: Path, migrations: Sequence[Sequence[str]], *, kind: str, mark: str
    ) -> None:
        super().__init__(path, migrations)
        tables = []
        # Any other fault gets its message from the first transaction.
        with suppress(sqlite3.Error), closing(sqlite3.connect(self.path)) as db:
            tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master")]
        if tables and mark not in tables:
            raise StorageError(
                f"{path} is not {kind}, and has not been changed. Name another file."
            )

    def select(self, query: str, *values: object) -> list[Any]:
        """Return all the rows of one `query`, in a transaction of its own."""
        with self.transaction() as db:
            return db.execute(query, values).fetchall()
