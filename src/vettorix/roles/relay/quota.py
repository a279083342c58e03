"""Whom the relay has served and what it has spent. Each limit is checked and taken in one write."""

import sqlite3
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Final

from attrs import frozen

from vettorix.errors import LimitError
from vettorix.infra.arguments import require_int
from vettorix.infra.database import Database, check_database
from vettorix.infra.formats import format_count
from vettorix.protocol.terms import DRAW_DEADLINE_SECONDS

_DAY: Final = 86_400
_MIGRATIONS: Final = [
    [
        """CREATE TABLE sittings (
            label TEXT PRIMARY KEY, desk TEXT NOT NULL, at INTEGER NOT NULL, client TEXT NOT NULL,
            rules TEXT NOT NULL, agent TEXT NOT NULL, payee TEXT NOT NULL, after TEXT NOT NULL,
            exam INTEGER, finished INTEGER NOT NULL
        )""",
        # Wei are text, since SQLite's integers end at nine ether.
        """CREATE TABLE charges (
            label TEXT, step TEXT, desk TEXT NOT NULL, at INTEGER NOT NULL, wei TEXT NOT NULL,
            tried INTEGER NOT NULL, PRIMARY KEY (label, step)
        )""",
    ],
    ["ALTER TABLE sittings ADD COLUMN signed INTEGER NOT NULL DEFAULT 0"],
]
_SELECT: Final = "SELECT label, exam, rules, agent, payee, after FROM sittings WHERE desk = ?"


@frozen(kw_only=True)
class RelayLimits:
    """What a relay allows in a UTC day. It raises `InputError` for a negative limit.

    Example:
        >>> RelayLimits(per_client=10)
        RelayLimits(per_client=10, per_payee=3, spend_wei=50000000000000000)
    """

    per_client: int = 3
    """The exams for each client, such as an IP address."""
    per_payee: int = 3
    """The exams for each payee. Those that it did not sign take nothing from those it signs."""
    spend_wei: int = 5 * 10**16
    """The gas of all its exams together, in wei. By default, 0.05 ETH."""

    def __attrs_post_init__(self) -> None:
        require_int(self.per_client, "per_client", least=0)
        require_int(self.per_payee, "per_payee", least=0)
        require_int(self.spend_wei, "spend_wei", least=0)


@frozen
class Submission:
    """A request to sit an exam. Equal ones within 24 hours share one exam."""

    rules: str
    agent: str
    payee: str
    after: str


@frozen
class RelayedExam:
    """A submission that was accepted, under its unique `label`."""

    label: str
    exam_id: int | None
    """None until its commit is known to be mined."""
    submission: Submission


class RelayQuota:
    """One Desk's counts and spending, in a file that processes may share.

    It finds only submissions whose label has its `prefix`, but its limits count them all.
    """

    def __init__(
        self, path: Path, desk: str, limits: RelayLimits, now: Callable[[], float], prefix: str = ""
    ) -> None:
        self._database = Database(path, _MIGRATIONS)
        self._desk, self._limits, self._now = desk, limits, now
        self._prefix = prefix

    def find(self, asked: Submission) -> RelayedExam | None:
        """Find the newest equal submission of the last 24 hours."""
        found = self._select(
            "AND at > ? AND (rules, agent, payee, after) = (?, ?, ?, ?) ORDER BY rowid DESC",
            *(self._now() - _DAY, asked.rules, asked.agent, asked.payee, asked.after),
        )
        return found[0] if found else None

    def last_attempt(self, rules: str, agent: str, payee: str) -> RelayedExam | None:
        """Find the newest exam of the last 24 hours with these rules and addresses."""
        found = self._select(
            "AND at > ? AND (rules, agent, payee) = (?, ?, ?) AND exam ORDER BY rowid DESC",
            *(self._now() - _DAY, rules, agent, payee),
        )
        return found[0] if found else None

    def unfinished(self) -> list[RelayedExam]:
        """List the submissions that may have a step left, oldest first."""
        since = self._now() - DRAW_DEADLINE_SECONDS
        return self._select("AND NOT finished AND at > ? ORDER BY rowid", since)

    def admit(
        self, asked: Submission, client: str, reserves: Mapping[str, int], *, signed: bool = False
    ) -> RelayedExam:
        """Count an exam and reserve wei for each of its steps, or raise `LimitError`.

        Anyone can name a payee, so one that is `signed` is counted only against others that were.
        """
        now, label, limits = int(self._now()), self._prefix + uuid.uuid4().hex, self._limits
        with self._database.transaction(write=True) as db:
            for table in ("sittings", "charges"):
                db.execute(f"DELETE FROM {table} WHERE at < ?", (now - DRAW_DEADLINE_SECONDS,))
            counts = db.execute(
                "SELECT TOTAL(client = ?), TOTAL(payee = ? AND signed >= ?) FROM sittings "
                "WHERE desk = ? AND at >= ?",
                (client, asked.payee, signed, self._desk, now - now % _DAY),
            ).fetchone()
            allowed = ("Your IP address", limits.per_client), ("This payee", limits.per_payee)
            for count, (who, most) in zip(counts, allowed, strict=True):
                if count >= most:
                    exams = format_count(most, "exam")
                    raise LimitError.until_midnight(
                        f"{who} has used the relay's allowance of {exams} a day.", now
                    )
            db.execute(
                "INSERT INTO sittings VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, 0, ?)",
                (
                    label,
                    self._desk,
                    now,
                    client,
                    asked.rules,
                    asked.agent,
                    asked.payee,
                    asked.after,
                    signed,
                ),
            )
            for step, wei in reserves.items():
                self._charge(db, label, step, wei, tried=False)
            self._require_room(db, label)
        return RelayedExam(label, None, asked)

    def reserve(self, label: str, step: str, wei: int) -> None:
        """Before a step is sent, reserve what it may cost now, or raise `LimitError`."""
        with self._database.transaction(write=True) as db:
            self._charge(db, label, step, wei, tried=True)
            self._require_room(db, label)

    def record_cost(self, label: str, step: str, wei: int, exam_id: int) -> None:
        """Replace a step's reserve with the wei that it cost."""
        with self._database.transaction(write=True) as db:
            self._charge(db, label, step, wei, tried=True)
            db.execute("UPDATE sittings SET exam = ? WHERE label = ?", (exam_id, label))

    def finish(self, label: str) -> None:
        """Mark a submission as done, and free the reserves of steps that were never tried."""
        with self._database.transaction(write=True) as db:
            db.execute("UPDATE sittings SET finished = 1 WHERE label = ?", (label,))
            db.execute("DELETE FROM charges WHERE label = ? AND NOT tried", (label,))

    def cancel(self, label: str) -> None:
        """Delete a submission and its reserves, since nothing was sent for it."""
        with self._database.transaction(write=True) as db:
            for table in ("sittings", "charges"):
                db.execute(f"DELETE FROM {table} WHERE label = ?", (label,))

    def spent(self) -> int:
        """Return the wei paid or reserved today."""
        with self._database.transaction() as db:
            return sum(wei for _, wei, _ in self._today(db))

    def check_storage(self) -> None:
        """Raise `StorageError` if the file cannot be used, or holds a row that cannot be read."""
        check_database(self._database)
        self.spent()
        self.unfinished()

    def _select(self, condition: str, *values: object) -> list[RelayedExam]:
        with self._database.transaction() as db:
            rows = db.execute(
                f"{_SELECT} AND label LIKE ? {condition}",
                (self._desk, f"{self._prefix}%", *values),
            )
            return [RelayedExam(label, exam, Submission(*asked)) for label, exam, *asked in rows]

    def _charge(
        self, db: sqlite3.Connection, label: str, step: str, wei: int, *, tried: bool
    ) -> None:
        row = label, step, self._desk, int(self._now()), str(wei), tried
        db.execute("INSERT OR REPLACE INTO charges VALUES (?, ?, ?, ?, ?, ?)", row)

    def _today(self, db: sqlite3.Connection) -> list[tuple[str, int, bool]]:
        query = "SELECT label, wei, tried FROM charges WHERE desk = ? AND at >= ?"
        rows = db.execute(query, (self._desk, int(self._now()) // _DAY * _DAY))
        return [(label, int(wei), tried) for label, wei, tried in rows]

    def _require_room(self, db: sqlite3.Connection, label: str) -> None:
        charges, cap = self._today(db), self._limits.spend_wei
        if sum(wei for whose, wei, tried in charges if tried or whose == label) > cap:
            if 2 * sum(wei for whose, wei, tried in charges if tried and whose != label) < cap:
                raise LimitError(
                    "Gas costs more just now than the relay's allowance covers. Try again later.",
                    300,
                )
            raise LimitError.until_midnight(
                "The relay's daily allowance for gas has no room for this exam.", self._now()
            )
        if sum(wei for _, wei, _ in charges) > cap:
            raise LimitError(
                "The relay's gas for today is set aside for exams under way. Try again soon.", 60
            )
