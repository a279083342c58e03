"""An index as of one block, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from vettorix.errors import InputError, StorageError
from vettorix.infra.database import reading_rows
from vettorix.infra.environment import to_path
from vettorix.scoreboard.index.rows import (
    BlockRow,
    EventRow,
    ReceiptRow,
    RoundRow,
    SwapRow,
    TransferRow,
)
from vettorix.scoreboard.index.scope import IndexScope
from vettorix.scoreboard.index.store import MIGRATIONS

_WAIT_SECONDS = 30


class IndexView:
    """Reads an index as of the block `at`, all in one transaction."""

    def __init__(self, db: sqlite3.Connection, path: Path, block: int | None) -> None:
        self._db = db
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise StorageError(f"{path} was written by a newer Vettorix. Upgrade to use it.")
        if not (version and (tip := db.execute("SELECT * FROM tip").fetchone())):
            raise InputError(f"{path} holds no block yet. Run `vettorix scoreboard sync`.")
        self.scope = IndexScope.from_json(db.execute("SELECT * FROM scope").fetchone()[0])
        self.at = BlockRow(*tip)
        if block is not None and block != self.at.number:
            query = "SELECT * FROM blocks WHERE number <= ? ORDER BY number DESC LIMIT 1"
            found = db.execute(query, [min(block, self.at.number)]).fetchone()
            if found is None or found[0] != block:
                nearest = f"The nearest before it is {found[0]}. " if found else ""
                raise InputError(
                    f"{path} ends at block {self.at.number}, and does not have block {block}. "
                    f"{nearest}Sync another --index FILE with --to-block {block}."
                )
            self.at = BlockRow(*found)

    @classmethod
    @contextmanager
    def open(cls, path: Path, block: int | None = None) -> Iterator[Self]:
        """Open the index at `path` for a `with` block, as of `block` or else of its last.

        Raises:
            InputError: It is absent or empty, or did not store that block.
            StorageError: It is damaged, or was written by a newer Vettorix.
        """
        if not (path := to_path(path)).is_file():
            raise InputError(f"There is no index at {path}. Run `vettorix scoreboard sync`.")
        uri = f"{path.resolve().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(uri, _WAIT_SECONDS, uri=True)) as db:
                db.execute("BEGIN")
                with reading_rows(path):
                    view = cls(db, path, block)
                yield view
        except sqlite3.Error as error:
            raise StorageError(
                f"{path} cannot be read as an index ({error}). If a sync was killed, run it again."
            ) from None

    def time_of(self, block: int) -> int:
        """Return the Unix time of a stored `block`."""
        query = "SELECT time FROM blocks WHERE number = ?"
        return int(self._db.execute(query, [block]).fetchone()[0])

    def events(self) -> Iterator[EventRow]:
        """Yield the Desk's, vaults', registry's and multipliers' events, oldest first."""
        query = "SELECT * FROM events WHERE block <= ? ORDER BY block, log_index"
        return map(EventRow._make, self._db.execute(query, [self.at.number]))

    def transfers(self, wallet: str) -> Iterator[TransferRow]:
        """Yield a `wallet`'s transfers, oldest first."""
        query = "SELECT * FROM transfers WHERE wallet = ? AND block <= ? ORDER BY block, log_index"
        return map(TransferRow._make, self._db.execute(query, [wallet, self.at.number]))

    def swaps(self, block: int, tx: str) -> list[SwapRow]:
        """Return a transaction's swaps."""
        query = "SELECT * FROM swaps WHERE block = ? AND tx = ? ORDER BY log_index"
        return [*map(SwapRow._make, self._db.execute(query, [block, tx]))]

    def receipt(self, block: int, tx: str) -> ReceiptRow:
        """Return the receipt of a transaction that touched a watched wallet."""
        query = "SELECT * FROM receipts WHERE block = ? AND tx = ?"
        return ReceiptRow(*self._db.execute(query, [block, tx]).fetchone())

    def rounds(self, feed: str) -> Iterator[RoundRow]:
        """Yield a `feed`'s rounds, by phase and number."""
        query = "SELECT * FROM rounds WHERE feed = ? AND updated_at < ? ORDER BY phase, number"
        return map(RoundRow._make, self._db.execute(query, [feed, self.at.time]))

    def unread_wallets(self) -> frozenset[str]:
        """Return the wallets whose past is still being read, so have no known balance."""
        found = self._db.execute("SELECT address FROM wallets WHERE past_read_to < since")
        return frozenset(address for (address,) in found)
