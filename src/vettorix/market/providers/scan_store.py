"""How far each token's multiplier events have been read, kept between runs."""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from attrs import frozen

from vettorix.chain import Address, Log
from vettorix.chain.bindings.stock import UIMultiplierUpdated
from vettorix.errors import StorageError
from vettorix.infra.database import Database
from vettorix.infra.events import EventLogger

# A scan is one row, so processes that share the file can never mix their progress.
_MIGRATIONS: Final = [
    [
        """CREATE TABLE scans (
            chain_id INTEGER, token TEXT, next_block INTEGER NOT NULL, logs TEXT NOT NULL,
            PRIMARY KEY (chain_id, token)
        ) WITHOUT ROWID"""
    ]
]
_OF_TOKEN: Final = "WHERE chain_id = ? AND token = ?"
_TOPICS: Final = tuple(filter(None, UIMultiplierUpdated.topics()))

_events = EventLogger(__name__)


@frozen
class Scan:
    """A token's `UIMultiplierUpdated` logs, oldest first. Those before `next_block` are final."""

    next_block: int = 0
    logs: tuple[Log, ...] = ()


class ScanStore:
    """Keeps scans in memory and, given a `path`, on disk.

    All of it can be read from the chain again, so a file that cannot be used is left alone after
    one warning.
    """

    def __init__(self, chain_id: int, path: Path | None) -> None:
        self._chain_id = chain_id
        self._database = Database(path, _MIGRATIONS) if path else None
        self._scans: dict[Address, Scan] = {}

    def load(self, token: Address) -> Scan:
        """Return a token's scan, which is empty if none was saved."""
        if token not in self._scans and (database := self._database):
            with self._disable_on_error(), database.transaction() as db:
                self._scans[token] = self._read(db, token)
        return self._scans.get(token, Scan())

    def save(self, token: Address, scan: Scan) -> None:
        """Replace the token's scan."""
        self._scans[token] = scan
        logs = [
            (each.block_number, each.index, each.transaction_hash.hex(), each.data.hex())
            for each in scan.logs
        ]
        row = self._chain_id, token, scan.next_block, json.dumps(logs)
        self._write("REPLACE INTO scans VALUES (?, ?, ?, ?)", row)

    def remove_from_disk(self, token: Address) -> None:
        """Have the next run scan the token from the first block."""
        self._write(f"DELETE FROM scans {_OF_TOKEN}", (self._chain_id, token))

    def _read(self, db: sqlite3.Connection, token: Address) -> Scan:
        query = f"SELECT next_block, logs FROM scans {_OF_TOKEN}"
        next_block, text = db.execute(query, (self._chain_id, token)).fetchone() or (0, "[]")
        logs = (
            Log(token, _TOPICS, bytes.fromhex(data), int(block), bytes.fromhex(hash_), int(index))
            for block, index, hash_, data in json.loads(text)
        )
        return Scan(int(next_block), tuple(logs))

    def _write(self, statement: str, values: tuple[object, ...]) -> None:
        if database := self._database:
            with self._disable_on_error(), database.transaction(write=True) as db:
                db.execute(statement, values)

    @contextmanager
    def _disable_on_error(self) -> Iterator[None]:
        try:
            yield
        except StorageError as error:
            self._database = None
            _events.log(logging.WARNING, "history_not_kept", why=str(error))
