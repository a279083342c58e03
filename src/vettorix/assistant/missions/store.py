"""Missions on disk, where any process can take one up."""

import hashlib
import json
import sqlite3
from contextlib import AbstractContextManager
from typing import Final

from attrs import evolve

from vettorix.assistant.missions.mission import Mission, MissionState
from vettorix.errors import InputError
from vettorix.infra.database import Database
from vettorix.infra.files import lock

MAX_MISSIONS: Final = 20
"""Kept for an owner. The oldest that has ended makes room."""


class MissionStore:
    """Each owner's missions. To anyone else, they do not exist."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def lock(self, owner: str) -> AbstractContextManager[None]:
        """The right to run an owner's missions, which the system takes back if its holder dies."""
        name = hashlib.sha256(owner.encode()).hexdigest()[:32]
        path = self._database.path.with_suffix(".locks") / name
        return lock(path, busy="A mission of yours is running. Wait for it, or cancel it.")

    def add(self, mission: Mission) -> Mission:
        """Store a new one, and give it its id."""
        with self._database.transaction(write=True) as db:
            if sum(each.state.is_open for each in _all(db, mission.owner)) >= MAX_MISSIONS:
                raise InputError(f"You have {MAX_MISSIONS} open missions. Cancel one first.")
            insert = "INSERT INTO missions (owner, document) VALUES (?, '')"
            mission = evolve(mission, id=db.execute(insert, (mission.owner,)).lastrowid or 0)
            _write(db, mission)
        return mission

    def save(self, mission: Mission) -> bool:
        """Store its progress, and say whether it has been cancelled meanwhile."""
        with self._database.transaction(write=True) as db:
            _write(db, mission)
            query = "SELECT 1 FROM missions WHERE id = ? AND NOT cancelled"
            return db.execute(query, (mission.id,)).fetchone() is None

    def prune(self, owner: str, *, unstarted: int | None = None) -> None:
        """Forget the oldest ended missions past the limit, or else one that never started."""
        with self._database.transaction(write=True) as db:
            missions = _all(db, owner)
            ended = [each.id for each in reversed(missions) if not each.state.is_open]
            gone = [unstarted] if unstarted else ended[: max(len(missions) - MAX_MISSIONS, 0)]
            db.executemany("DELETE FROM missions WHERE id = ?", [(each,) for each in gone])

    def all(self, owner: str) -> list[Mission]:
        """Newest first."""
        with self._database.transaction() as db:
            return _all(db, owner)

    def get(self, owner: str, mission_id: int) -> Mission:
        """One of them."""
        return _find(self.all(owner), mission_id)

    def stop(self, owner: str, mission_id: int, why: str, *, only_waiting: bool) -> Mission:
        """End one that waits. One that runs is marked, and stops before its next step."""
        with self._database.transaction(write=True) as db:
            mission = _find(_all(db, owner), mission_id)
            if mission.pending:
                mission = evolve(mission, state=MissionState.CANCELLED, conclusion=why)
                _write(db, mission)
            elif only_waiting or not mission.state.is_open:
                raise InputError(f"Mission {mission_id} is {mission.state}, so it is too late.")
            db.execute("UPDATE missions SET cancelled = 1 WHERE id = ?", (mission_id,))
        return mission


def _all(db: sqlite3.Connection, owner: str) -> list[Mission]:
    rows = db.execute("SELECT document FROM missions WHERE owner = ? ORDER BY id DESC", (owner,))
    return [Mission.from_dict(json.loads(document)) for (document,) in rows]


def _find(missions: list[Mission], mission_id: int) -> Mission:
    for each in missions:
        if each.id == mission_id:
            return each
    raise InputError(f"You have no mission {mission_id}.")


def _write(db: sqlite3.Connection, mission: Mission) -> None:
    document = json.dumps(mission.to_dict())
    db.execute("UPDATE missions SET document = ? WHERE id = ?", (document, mission.id))
