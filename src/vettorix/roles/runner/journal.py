"""What a runner remembers of each day, written before it acts."""

import json
from datetime import date
from pathlib import Path
from typing import Any, Final, Self

from attrs import asdict, define, field, frozen
from cattrs.errors import BaseValidationError
from cattrs.preconf.json import make_converter

from vettorix.chain import Desk
from vettorix.errors import InputError, StorageError
from vettorix.infra.database import Database
from vettorix.roles.runner.venue import Execution, Venue
from vettorix.trading import LiveEngine, Side
from vettorix.trading.strategy.sitting import Sitting
from vettorix.trading.strategy.targets import TargetEngine

_MIGRATIONS: Final = [
    [
        """CREATE TABLE days (
            account TEXT, day TEXT, finished INTEGER NOT NULL, record TEXT NOT NULL,
            PRIMARY KEY (account, day)
        )"""
    ],
    [
        """CREATE TABLE strategies (
            account TEXT, name TEXT, memory TEXT NOT NULL, PRIMARY KEY (account, name)
        )""",
        """CREATE TABLE sittings (
            account TEXT, name TEXT, record TEXT NOT NULL, PRIMARY KEY (account, name)
        )""",
    ],
]
_SAVE_MEMORY: Final = "INSERT OR REPLACE INTO strategies VALUES (?, ?, ?)"
_CONVERTER: Final = make_converter()


@frozen
class Intent:
    """Why a runner sent a trade, as it recorded that before sending."""

    label: str
    """The label of `Node.once` that it was sent under."""
    at: int
    """The chain's time then, in Unix seconds."""
    reason: str
    """`entry`, or why a position was sold."""
    held: int
    """The stock that there was before it."""
    order_id: int | None
    """The order that it carried out. None for stock that the engine did not buy."""
    round_id: int | None
    """The feed's round that caused it."""


@frozen
class JournalEntry:
    """A trade, and what it was for."""

    intent: Intent
    done: Execution


@define
class DayRecord:
    """One UTC day of one account."""

    day: date
    live: LiveEngine | None = None
    """The session's engine, if rules began it."""
    targets: TargetEngine | None = None
    """The session's engine, if a strategy began it."""
    cash: int = 0
    """What the engine began with."""
    entries: list[JournalEntry] = field(factory=list)
    intents: dict[str, Intent] = field(factory=dict)
    """By label, the trades that were tried and have not been seen mined."""
    holds: list[list[str]] = field(factory=list)
    """Each symbol, side and reason for which a trade was held back."""
    cuts: dict[str, str] = field(factory=dict)
    """By symbol, how a cap made its buy smaller than the rules asked."""
    late: dict[str, list[int]] = field(factory=dict)
    """By symbol, the rounds that were already stale when they were first seen."""
    spent_before: int = 0
    """What others traded before the open, as when they sell a forward account's stock at night."""
    finished: bool = False

    @property
    def engine(self) -> LiveEngine | TargetEngine | None:
        """The session's engine, of either kind. None until the session begins."""
        return self.live or self.targets

    @property
    def positions(self) -> dict[str, int]:
        """The cost of what the engine holds, by symbol."""
        return self.engine.positions if self.engine else {}

    @property
    def trades(self) -> list[Execution]:
        """The day's trades, refused ones included."""
        return [entry.done for entry in self.entries]


class Journal:
    """One account's part of the journals' file."""

    def __init__(self, account: str, path: Path) -> None:
        self.account = account
        """Names the vault or the exam, with its chain."""
        self._database = Database(path, _MIGRATIONS)

    @classmethod
    def of(cls, venue: Venue) -> Self:
        """The journal of an account, in its node's data folder."""
        return cls(f"{venue.node.chain_id}-{venue.name}", venue.node.folder / "runner.sqlite")

    @classmethod
    def of_exam(cls, desk: Desk, exam_id: int) -> Self:
        """The journal of a forward exam, in its node's data folder."""
        node = desk.node
        return cls(f"{node.chain_id}-{desk.address}-{exam_id}", node.folder / "runner.sqlite")

    @classmethod
    def of_entry(cls, desk: Desk, after: int) -> Self:
        """The journal of the signer's entry that follows its exam `after`, or 0 for its first."""
        node, name = desk.node, f"{desk.address}-{desk._signer.address}-after-{after}"
        return cls(f"{node.chain_id}-{name}", node.folder / "runner.sqlite")

    @property
    def path(self) -> Path:
        """The file."""
        return self._database.path

    @property
    def lock_path(self) -> Path:
        """What the account's one runner holds."""
        return self._database.path.parent / "locks" / f"runner-{self.account}"

    def open_days(self, today: date) -> list[DayRecord]:
        """The earlier days that are not finished, and then today."""
        query = """SELECT day, finished, record FROM days
            WHERE account = ?1 AND (day = ?2 OR day < ?2 AND NOT finished) ORDER BY day"""
        with self._database.transaction() as db:
            rows = db.execute(query, (self.account, today.isoformat())).fetchall()
        try:
            days = [_record(day, finished, json.loads(text)) for day, finished, text in rows]
        except (BaseValidationError, InputError, KeyError, TypeError, ValueError):
            raise StorageError(
                f"{self._database.path} holds a damaged day. Move the file away: the runner then "
                "sells what the vault holds, and buys again from the next session."
            ) from None
        return days if days and days[-1].day == today else [*days, DayRecord(today)]

    def memory(self, strategy: str) -> str | None:
        """What a strategy, by its name, remembered when it was last saved."""
        query = "SELECT memory FROM strategies WHERE account = ? AND name = ?"
        with self._database.transaction() as db:
            row = db.execute(query, (self.account, strategy)).fetchone()
        return row[0] if row else None

    def remembers_any(self) -> bool:
        """Whether any strategy's memory is saved."""
        query = "SELECT 1 FROM strategies WHERE account = ?"
        with self._database.transaction() as db:
            return db.execute(query, (self.account,)).fetchone() is not None

    def save(self, record: DayRecord, memory: str | None = None) -> None:
        """Write a day, and with it any `memory` of its strategy: whole or not at all."""
        left_out = ("day", "finished", "targets")
        document = asdict(record, filter=lambda each, _: each.name not in left_out)
        document["live"] = record.live and record.live.save()
        document["targets"] = _CONVERTER.unstructure(record.targets)
        row = self.account, record.day.isoformat(), record.finished, json.dumps(document)
        with self._database.transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO days VALUES (?, ?, ?, ?)", row)
            if record.targets and memory:
                db.execute(_SAVE_MEMORY, (self.account, record.targets.strategy, memory))

    def sitting(self, strategy: str) -> Sitting:
        """Where a strategy, by its name, stands in the forward exam that this journal is for."""
        query = "SELECT record FROM sittings WHERE account = ? AND name = ?"
        with self._database.transaction() as db:
            row = db.execute(query, (self.account, strategy)).fetchone()
        try:
            return _CONVERTER.loads(row[0], Sitting) if row else Sitting()
        except (BaseValidationError, TypeError, ValueError):
            raise StorageError(
                f"{self.path} holds a damaged exam. Move the file away: the strategy then hears "
                "the exam again from its start."
            ) from None

    def last_sitter(self) -> str | None:
        """The name of the strategy that last sat the forward exam that this journal is for."""
        # A row that is replaced gets a new rowid, above all the others.
        query = "SELECT name FROM sittings WHERE account = ? ORDER BY rowid DESC LIMIT 1"
        with self._database.transaction() as db:
            row = db.execute(query, (self.account,)).fetchone()
        return row[0] if row else None

    def save_sitting(self, sitting: Sitting, strategy: str, memory: str | None = None) -> None:
        """Write that, and with it any `memory` of the strategy: whole or not at all."""
        with self._database.transaction(write=True) as db:
            row = self.account, strategy, _CONVERTER.dumps(sitting)
            db.execute("INSERT OR REPLACE INTO sittings VALUES (?, ?, ?)", row)
            if memory:
                db.execute(_SAVE_MEMORY, (self.account, strategy, memory))

    def drop_sitting(self, strategy: str) -> None:
        """Forget that a strategy, by its name, sits the exam."""
        query = "DELETE FROM sittings WHERE account = ? AND name = ?"
        with self._database.transaction(write=True) as db:
            db.execute(query, (self.account, strategy))


def _record(day: str, finished: int, saved: dict[str, Any]) -> DayRecord:
    entries = [
        JournalEntry(Intent(**each["intent"]), Execution(**done | {"side": Side(done["side"])}))
        for each in saved["entries"]
        for done in [each["done"]]
    ]
    return DayRecord(
        day=date.fromisoformat(day),
        live=saved["live"] and LiveEngine.restore(saved["live"]),
        targets=saved.get("targets") and _CONVERTER.structure(saved["targets"], TargetEngine),
        cash=saved["cash"],
        entries=entries,
        intents={label: Intent(**each) for label, each in saved["intents"].items()},
        holds=saved["holds"],
        cuts=saved.get("cuts", {}),
        late=saved["late"],
        spent_before=saved.get("spent_before", 0),
        finished=bool(finished),
    )
