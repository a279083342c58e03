"""The index's file, for its one writer. Each method is one transaction.

What it holds depends on the chain and the tip alone, and not on the ranges that led there.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final

from attrs import Factory, define, fields

from vettorix.errors import InputError
from vettorix.scoreboard.checked_database import CheckedDatabase
from vettorix.scoreboard.index.rows import (
    BlockRow,
    EventRow,
    ReceiptRow,
    RoundRow,
    SwapRow,
    TransferRow,
)
from vettorix.scoreboard.index.scope import IndexScope

# Amounts can pass 64 bits, so they are decimal text.
MIGRATIONS: Final = [
    [
        "CREATE TABLE scope (document TEXT NOT NULL)",
        "CREATE TABLE tip (number INTEGER NOT NULL, hash TEXT NOT NULL, time INTEGER NOT NULL)",
        """CREATE TABLE blocks (
            number INTEGER PRIMARY KEY, hash TEXT NOT NULL, time INTEGER NOT NULL
        )""",
        """CREATE TABLE events (
            block INTEGER, log_index INTEGER, tx TEXT NOT NULL,
            address TEXT NOT NULL, topics TEXT NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (block, log_index)
        )""",
        """CREATE TABLE wallets (
            address TEXT PRIMARY KEY, since INTEGER NOT NULL, is_vault INTEGER NOT NULL,
            past_read_to INTEGER NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE transfers (
            wallet TEXT, block INTEGER, log_index INTEGER, tx TEXT NOT NULL, token TEXT NOT NULL,
            sender TEXT NOT NULL, recipient TEXT NOT NULL, amount TEXT NOT NULL,
            PRIMARY KEY (wallet, block, log_index)
        ) WITHOUT ROWID""",
        """CREATE TABLE swaps (
            block INTEGER, log_index INTEGER, tx TEXT NOT NULL, pool TEXT NOT NULL,
            stock TEXT NOT NULL, cash TEXT NOT NULL,
            stock_amount TEXT NOT NULL, cash_amount TEXT NOT NULL,
            PRIMARY KEY (block, log_index)
        ) WITHOUT ROWID""",
        """CREATE TABLE receipts (
            block INTEGER, tx TEXT, sender TEXT NOT NULL,
            gas_used INTEGER NOT NULL, gas_price TEXT NOT NULL,
            PRIMARY KEY (block, tx)
        ) WITHOUT ROWID""",
        """CREATE TABLE rounds (
            feed TEXT, phase INTEGER, number INTEGER,
            answer TEXT NOT NULL, updated_at INTEGER NOT NULL,
            PRIMARY KEY (feed, phase, number)
        ) WITHOUT ROWID""",
    ]
]


@define
class RangeRows:
    """All that a run of blocks adds. Each list is named after its table."""

    tip: BlockRow
    wallets: list[tuple[str, int, bool, int]] = Factory(list)
    blocks: list[BlockRow] = Factory(list)
    events: list[EventRow] = Factory(list)
    transfers: list[TransferRow] = Factory(list)
    swaps: list[SwapRow] = Factory(list)
    receipts: list[ReceiptRow] = Factory(list)
    rounds: list[RoundRow] = Factory(list)


class IndexStore:
    """Opens or makes the file. One that was made for another scope is refused."""

    def __init__(self, path: Path, scope: IndexScope) -> None:
        self._database = CheckedDatabase(path, MIGRATIONS, kind="an index", mark="scope")
        with self._database.transaction(write=True) as db:
            if db.execute("SELECT 1 FROM tip").fetchone():
                _require_same(path, scope, db.execute("SELECT * FROM scope").fetchone()[0])
            else:
                db.execute("DELETE FROM scope")
                db.execute("INSERT INTO scope VALUES (?)", [scope.to_json()])

    def tip(self) -> BlockRow | None:
        """Return the last block that is indexed, if any."""
        return next(map(BlockRow._make, self._database.select("SELECT * FROM tip")), None)

    def block_at_or_below(self, number: int) -> BlockRow | None:
        """Return the nearest stored block. Only blocks with an event are stored."""
        query = "SELECT * FROM blocks WHERE number <= ? ORDER BY number DESC LIMIT 1"
        return next(map(BlockRow._make, self._database.select(query, number)), None)

    def wallets(self) -> tuple[dict[str, int], list[str]]:
        """Return the block from which each wallet is watched, and which ones are vaults."""
        found = self._database.select("SELECT address, since, is_vault FROM wallets")
        return {row[0]: row[1] for row in found}, [row[0] for row in found if row[2]]

    def unread_pasts(self, count: int) -> tuple[int, dict[str, int]]:
        """Return the lowest block of any wallet's unread past, and `count` wallets there."""
        query = """SELECT past_read_to, address, since FROM wallets WHERE past_read_to < since
            ORDER BY 1, 2 LIMIT ?"""
        found = self._database.select(query, count)
        first = found[0][0] if found else 0
        return first, {address: since for at, address, since in found if at == first}

    def last_rounds(self) -> dict[tuple[str, int], int]:
        """Return the highest stored round number of each feed and phase."""
        found = self._database.select("SELECT feed, phase, max(number) FROM rounds GROUP BY 1, 2")
        return {(feed, phase): number for feed, phase, number in found}

    def add(self, found: RangeRows) -> None:
        """Store a range, and move the tip to its end."""
        with self._database.transaction(write=True) as db:
            for table in fields(RangeRows)[1:]:
                _insert(db, table.name, getattr(found, table.name))
            _set_tip(db, found.tip)

    def add_past(self, wallets: Iterable[str], end: int, transfers: Sequence[TransferRow]) -> None:
        """Store what these wallets moved before they were watched, up to the block `end`."""
        with self._database.transaction(write=True) as db:
            _insert(db, "transfers", transfers)
            db.executemany(
                "UPDATE wallets SET past_read_to = min(?, since) WHERE address = ?",
                [(end + 1, each) for each in wallets],
            )

    def rewind(self, ancestor: BlockRow | None) -> None:
        """Forget all that came after a block, or with None everything."""
        block, time = (ancestor.number, ancestor.time) if ancestor else (-1, 0)
        with self._database.transaction(write=True) as db:
            unwatched = "SELECT address FROM wallets WHERE since > ?"
            db.execute(f"DELETE FROM transfers WHERE wallet IN ({unwatched})", [block])
            db.execute("DELETE FROM wallets WHERE since > ?", [block])
            db.execute("DELETE FROM blocks WHERE number > ?", [block])
            for table in ("events", "transfers", "swaps", "receipts"):
                db.execute(f"DELETE FROM {table} WHERE block > ?", [block])
            db.execute("DELETE FROM rounds WHERE updated_at >= ?", [time])
            _set_tip(db, ancestor)


def _insert(db: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _set_tip(db: sqlite3.Connection, tip: BlockRow | None) -> None:
    db.execute("DELETE FROM tip")
    _insert(db, "tip", [tip] if tip else [])


def _require_same(path: Path, scope: IndexScope, stored: str) -> None:
    before = IndexScope.from_json(stored)
    differing = [
        each.name.replace("_", " ")
        for each in fields(IndexScope)
        if each.eq and getattr(before, each.name) != getattr(scope, each.name)
    ]
    if differing:
        raise InputError(
            f"{path} was made with another {' and '.join(differing)}, and has not been changed. "
            "Give the options that it was made with, or another --index FILE."
        )
