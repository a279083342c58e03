"""Missions on disk, where any process can take one up."""

import hashlib
import json
import sqlite3
from contextlib import AbstractContextManager
from typing import Final

from attrs import evolve

from vettorix.assistant.missions.mission import Evidence, Mission, MissionState, ProposedAction
from vettorix.errors import InputError
from vettorix.infra.database import Database
from vettorix.infra.lock import lock

MAX_MISSIONS: Final = 20
"""The most that are kept for an owner. The oldest that has ended makes room."""


class MissionStore:
    """Each owner's missions in SQLite. No owner can read another's."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def lock(self, owner: str) -> AbstractContextManager[None]:
        """Lock an owner's missions, or raise `BusyError`. A process that dies frees its lock."""
        name = hashlib.sha256(owner.encode()).hexdigest()[:32]
        path = self._database.path.with_suffix(".locks") / name
        return lock(path, busy="A mission of yours is running. Wait for it, or cancel it.")

    def add(self, mission: Mission) -> Mission:
        """Store a new mission, and return it with its id."""
        with self._database.transaction(write=True) as db:
            if sum(each.state.is_open for each in _all(db, mission.owner)) >= MAX_MISSIONS:
                raise InputError(f"You have {MAX_MISSIONS} open missions. Cancel one first.")
            insert = "INSERT INTO missions (owner, document) VALUES (?, '')"
            mission = evolve(mission, id=db.execute(insert, (mission.owner,)).lastrowid or 0)
            _write(db, mission)
        return mission

    def save(self, mission: Mission) -> bool:
        """Store a mission's progress, and return whether it has been cancelled meanwhile."""
        with self._database.transaction(write=True) as db:
            _write(db, mission)
            query = "SELECT 1 FROM missions WHERE id = ? AND NOT cancelled"
            return db.execute(query, (mission.id,)).fetchone() is None

    def prune(self, owner: str, *, unstarted: int | None = None) -> None:
        """Delete the mission `unstarted` if given, or else the oldest ended ones past the limit."""
        with self._database.transaction(write=True) as db:
            missions = _all(db, owner)
            ended = [each.id for each in reversed(missions) if not each.state.is_open]
            gone = [unstarted] if unstarted else ended[: max(len(missions) - MAX_MISSIONS, 0)]
            db.executemany("DELETE FROM missions WHERE id = ?", [(each,) for each in gone])

    def all(self, owner: str) -> list[Mission]:
        """List an owner's missions, newest first."""
        with self._database.transaction() as db:
            return _all(db, owner)

    def get(self, owner: str, mission_id: int) -> Mission:
        """Return one of an owner's missions, or raise `InputError`."""
        return _find(self.all(owner), mission_id)

    def stop(self, owner: str, mission_id: int, why: str, *, only_waiting: bool) -> Mission:
        """Cancel a waiting mission now, or mark a running one to stop before its next step."""
        with self._database.transaction(write=True) as db:
            mission = _find(_all(db, owner), mission_id)
            if mission.pending:
                mission = evolve(mission, state=MissionState.CANCELLED, conclusion=why)
                _write(db, mission)
            elif only_waiting or not mission.state.is_open:
                verb = "declined" if only_waiting else "cancelled"
                raise InputError(
                    f"Mission {mission_id} is {mission.state}, so it cannot be {verb}."
                )
            db.execute("UPDATE missions SET cancelled = 1 WHERE id = ?", (mission_id,))
        return mission


def _all(db: sqlite3.Connection, owner: str) -> list[Mission]:
    rows = db.execute("SELECT document FROM missions WHERE owner = ? ORDER BY id DESC", (owner,))
    return [_read(document) for (document,) in rows]


def _find(missions: list[Mission], mission_id: int) -> Mission:
    for each in missions:
        if each.id == mission_id:
            return each
    raise InputError(f"You have no mission {mission_id}.")


def _read(document: str) -> Mission:
    fields = json.loads(document)
    evidence = tuple(Evidence(**each) for each in fields["evidence"])
    actions = tuple(ProposedAction(asked_at=a.pop("askedAt"), **a) for a in fields["actions"])
    return Mission(**fields | {"evidence": evidence, "actions": actions, "charts": ()})


def _write(db: sqlite3.Connection, mission: Mission) -> None:
    document = json.dumps(mission.to_dict())
    db.execute("UPDATE missions SET document = ? WHERE id = ?", (document, mission.id))
