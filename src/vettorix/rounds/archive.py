"""Rounds kept on disk, with the stretches of time for which none is missing."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final, Self

from vettorix.infra.database import Database
from vettorix.infra.home import data_folder
from vettorix.infra.network import LOCAL_CHAIN_ID
from vettorix.protocol.calendar import Session, trading_days, utc_day
from vettorix.protocol.tape import Round, Tape, cut_tape, round_id, split_phases

SETTLING_SECONDS: Final = 30 * 60
"""Younger rounds are not kept: a sequencer's blocks can be replaced until they reach Ethereum."""

# An id and an answer can both pass 64 bits, so one is stored in parts and the other as text.
_MIGRATIONS: Final = [
    [
        """CREATE TABLE rounds (
            chain_id INTEGER, feed TEXT, phase INTEGER, number INTEGER,
            answer TEXT NOT NULL, updated_at INTEGER NOT NULL,
            PRIMARY KEY (chain_id, feed, phase, number)
        ) WITHOUT ROWID""",
        """CREATE TABLE complete (
            chain_id INTEGER, feed TEXT, since INTEGER, until INTEGER NOT NULL,
            PRIMARY KEY (chain_id, feed, since)
        ) WITHOUT ROWID""",
    ]
]
_OF_FEED = "WHERE chain_id = ? AND feed = ?"


def join_sessions(sessions: Sequence[Session]) -> list[tuple[int, int]]:
    """Sessions in date order as stretches of time, with the nights between neighbours included."""
    spans: list[tuple[int, int]] = []
    for session in sessions:
        follows = spans and len(trading_days(utc_day(spans[-1][1]), session.day)) <= 2
        spans.append((spans.pop()[0] if follows else session.open, session.close))
    return spans


class Archive:
    """One chain's part of the local archive, which any number of processes may share."""

    def __init__(self, chain_id: int, path: Path | None = None) -> None:
        self._chain_id = chain_id
        self._database = Database(path or data_folder() / "rounds.sqlite", _MIGRATIONS)

    @classmethod
    def of(cls, chain_id: int) -> Self | None:
        """None for a local chain: all have one id, so one's rounds say nothing of the next."""
        return None if chain_id == LOCAL_CHAIN_ID else cls(chain_id)

    @property
    def path(self) -> Path:
        """The file."""
        return self._database.path

    def tapes(self, symbol: str, feed: str, sessions: Iterable[Session]) -> dict[Session, Tape]:
        """The tapes of those sessions that are held whole."""
        with self._database.transaction() as db:
            spans, phases = self._spans(db, feed), split_phases(self._rounds(db, feed))
        tapes = {
            session: cut_tape(symbol, session, phases, read_at=until)
            for session in sessions
            for since, until in spans
            if since <= session.open and session.close <= until
        }
        return {session: tape for session, tape in tapes.items() if not tape.gap}

    def rounds(self, feed: str) -> list[Round]:
        """All that is held of a feed. Outside the whole sessions, that is a scattering."""
        with self._database.transaction() as db:
            return self._rounds(db, feed)

    def spans(self, feed: str) -> list[tuple[int, int]]:
        """The stretches for which no round of a feed is missing, each from an open to a close."""
        with self._database.transaction() as db:
            return self._spans(db, feed)

    def store(
        self, feed: str, rounds: Iterable[Round], sessions: Sequence[Session], read_at: int
    ) -> None:
        """Keep rounds, read at chain time `read_at`, that hold all of `join_sessions(sessions)`."""
        key, settled = (self._chain_id, feed.lower()), read_at - SETTLING_SECONDS
        rows = [
            (*key, each.phase, each.number, str(each.answer), each.updated_at)
            for each in rounds
            if each.updated_at < settled
        ]
        with self._database.transaction(write=True) as db:
            db.executemany("INSERT OR REPLACE INTO rounds VALUES (?, ?, ?, ?, ?, ?)", rows)
            added = join_sessions([each for each in sessions if each.close <= settled])
            spans = _merge([*self._spans(db, feed), *added])
            db.execute(f"DELETE FROM complete {_OF_FEED}", key)
            db.executemany(
                "INSERT INTO complete VALUES (?, ?, ?, ?)", [key + each for each in spans]
            )

    def _rounds(self, db: sqlite3.Connection, feed: str) -> list[Round]:
        query = f"SELECT phase, number, answer, updated_at FROM rounds {_OF_FEED} ORDER BY 1, 2"
        rows = db.execute(query, (self._chain_id, feed.lower()))
        return [Round(round_id(phase, n), int(answer), at) for phase, n, answer, at in rows]

    def _spans(self, db: sqlite3.Connection, feed: str) -> list[tuple[int, int]]:
        query = f"SELECT since, until FROM complete {_OF_FEED} ORDER BY 1"
        return db.execute(query, (self._chain_id, feed.lower())).fetchall()


def _merge(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for since, until in sorted(spans):
        if merged and since <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], until)
        else:
            merged.append((since, until))
    return merged
