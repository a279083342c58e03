"""Schedules and tracks on disk, with the reports that have yet to reach the mailbox."""

import json
import uuid
from collections.abc import Callable
from typing import Any, Final, Literal

from attrs import field, frozen

from vettorix.errors import InputError
from vettorix.infra.database import Database, reading_rows
from vettorix.infra.serialization import HIDDEN, Serializable
from vettorix.infra.text import printable

RoutineKind = Literal["schedule", "track"]

MAX_PER_OWNER: Final[dict[RoutineKind, int]] = {"schedule": 5, "track": 20}
MAX_FAILURES: Final = 5


@frozen
class Routine(Serializable, properties=["paused"]):
    """A schedule, which follows figures, or a track, which follows a page. `str` gives a line."""

    id: int
    kind: RoutineKind
    owner: str
    subject: str
    """A schedule's objective, or a track's URL."""
    seconds: int
    """The interval between its runs."""
    due: int
    """When it next runs, in Unix seconds."""
    failures: int
    """How many runs in a row have failed."""
    memory: dict[str, Any] = field(repr=False, metadata=HIDDEN)
    """What it reads, and what it last saw."""

    @property
    def paused(self) -> bool:
        """Whether it has failed five times in a row. Adding it again starts it afresh."""
        return self.failures >= MAX_FAILURES

    def __str__(self) -> str:
        hours, minutes = divmod(self.seconds // 60, 60)
        interval = f"{hours}h" * bool(hours) + f"{minutes}m" * bool(minutes)
        pace = "paused" if self.paused else f"every {interval}"
        return f"{self.kind.capitalize()} {self.id}, {pace}: {printable(self.subject)}"


class RoutineStore:
    """Each owner's routines in SQLite. No owner can read another's."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, kind: RoutineKind, owner: str) -> list[Routine]:
        """List an owner's routines of a kind, oldest first."""
        with self._database.transaction() as db:
            query = "SELECT * FROM routines WHERE kind = ? AND owner = ? ORDER BY id"
            return list(map(_routine, db.execute(query, (kind, owner))))

    def require_room(self, kind: RoutineKind, owner: str, subject: str) -> None:
        """Raise `InputError` if the owner has no room for a routine on this subject."""
        if sum(each.subject != subject for each in self.all(kind, owner)) >= MAX_PER_OWNER[kind]:
            raise _too_many(kind)

    def add(
        self,
        kind: RoutineKind,
        owner: str,
        subject: str,
        seconds: int,
        now: int,
        memory: dict[str, Any],
    ) -> Routine:
        """Store a routine, in place of any with the same subject."""
        with self._database.transaction(write=True) as db:
            theirs = "FROM routines WHERE kind = ? AND owner = ?"
            db.execute(f"DELETE {theirs} AND subject = ?", (kind, owner, subject))
            if (
                db.execute(f"SELECT COUNT(*) {theirs}", (kind, owner)).fetchone()[0]
                >= MAX_PER_OWNER[kind]
            ):
                raise _too_many(kind)
            row = kind, owner, subject, seconds, now + seconds, 0, json.dumps(memory)
            added = db.execute("INSERT INTO routines VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            return _routine((added.lastrowid, *row))

    def remove(self, kind: RoutineKind, owner: str, routine_id: int) -> Routine:
        """Delete a routine and return it, or raise `InputError`."""
        for each in self.all(kind, owner):
            if each.id == routine_id:
                with self._database.transaction(write=True) as db:
                    db.execute("DELETE FROM routines WHERE id = ?", (routine_id,))
                return each
        raise InputError(f"You have no {kind} {routine_id}.")

    def claim_due(self, prefix: str, by: int, now: int) -> Routine | None:
        """Return the routine longest due, and move its `due` on so no other process runs it."""
        with self._database.transaction(write=True) as db:
            row = db.execute(
                "SELECT * FROM routines WHERE due <= ? AND failures < ? "
                "AND substr(owner, 1, ?) = ? ORDER BY due LIMIT 1",
                (by, MAX_FAILURES, len(prefix), prefix),
            ).fetchone()
            if row:
                db.execute("UPDATE routines SET due = ? + seconds WHERE id = ?", (now, row[0]))
        # After the commit, so that a damaged one does not hold up the rest.
        with reading_rows(self._database.path):
            return _routine(row) if row else None

    def record(self, routine: Routine, report: str | None) -> None:
        """Store what a run saw and its report in one transaction, so that neither is lost."""
        with self._database.transaction(write=True) as db:
            row = routine.failures, json.dumps(routine.memory), routine.id
            kept = db.execute("UPDATE routines SET failures = ?, memory = ? WHERE id = ?", row)
            if report and kept.rowcount:
                entry = f"{routine.kind}:{uuid.uuid4().hex}", routine.owner, report
                db.execute("INSERT INTO reports VALUES (?, ?, ?)", entry)

    def post_reports(self, prefix: str, post: Callable[[str, str, str, str], object]) -> None:
        """Pass each report's owner, key, kind and text to `post`. A crash may repeat a key.

        Only owners with `prefix` are served, since each network has a mailbox of its own.
        """
        with self._database.transaction(write=True) as db:
            for key, owner, text in db.execute("SELECT * FROM reports ORDER BY rowid").fetchall():
                if owner.startswith(prefix):
                    post(owner, key, key.partition(":")[0], text)
                    db.execute("DELETE FROM reports WHERE key = ?", (key,))


def _routine(row: tuple[Any, ...]) -> Routine:
    *columns, memory = row
    fields: list[Any] = [*columns, json.loads(memory)]
    return Routine(*fields)


def _too_many(kind: RoutineKind) -> InputError:
    return InputError(
        f"You have {MAX_PER_OWNER[kind]} {kind}s, which is the limit. Remove one first."
    )
