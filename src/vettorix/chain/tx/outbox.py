"""Signed transactions, kept from before they leave until their sender knows what came of them."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Final

from attrs import field, frozen
from eth_account.typed_transactions.typed_transaction import TypedTransaction
from hexbytes import HexBytes

from vettorix.chain.abi.address import Address, to_address
from vettorix.errors import BusyError
from vettorix.infra.database import Database
from vettorix.infra.events import EventLogger
from vettorix.infra.lock import lock
from vettorix.protocol.hashing import keccak256

SHORT_WAIT_SECONDS: Final = 3
"""A wait for a key's lock is logged after so long, and an urgent send waits no longer."""
LONG_WAIT_SECONDS: Final = 300
"""Any other send gives up after so long. It outlasts a holder's wait for its receipt."""

_DAY: Final = 86_400
_MIGRATIONS: Final = [
    [
        """CREATE TABLE signed (
            account TEXT, name TEXT, raw BLOB, nonce INTEGER NOT NULL, keep_until INTEGER NOT NULL,
            PRIMARY KEY (account, name, raw)
        )""",
        """CREATE TABLE last_mined (
            account TEXT PRIMARY KEY, nonce INTEGER NOT NULL, raw BLOB NOT NULL
        )""",
    ]
]

_events = EventLogger(__name__)


@frozen
class StoredTransaction:
    """A signed transaction."""

    nonce: int
    raw: bytes = field(repr=False)

    @property
    def hash(self) -> bytes:
        """What the chain knows it by."""
        return keccak256(self.raw)

    @property
    def call(self) -> tuple[Address | None, bytes]:
        """The address that it calls, or None for a deployment, and its data."""
        fields = TypedTransaction.from_bytes(HexBytes(self.raw)).as_dict()
        to = bytes(fields["to"])
        return to_address(f"0x{to.hex()}") if to else None, bytes(fields["data"])


class Outbox:
    """Signed transactions kept in memory, for a chain that may be rewound.

    An `account` is a key on a chain, and a `name` is shared by all the tries of one transaction.
    """

    def __init__(self) -> None:
        self._turns: dict[str, threading.Lock] = {}
        self._signed: defaultdict[tuple[str, str], list[StoredTransaction]] = defaultdict(list)

    @contextmanager
    def turn(self, account: str, *, urgent: bool = False) -> Iterator[None]:
        """Be the account's only sender."""
        with self._turns.setdefault(account, threading.Lock()):
            yield

    def tries(self, account: str, name: str) -> list[StoredTransaction]:
        """What has been signed under a name, oldest first."""
        return [*self._signed.get((account, name), ())]

    def add(self, account: str, name: str, signed: StoredTransaction, *, days: int) -> None:
        """Keep a try, for at least so many days."""
        others = [each for each in self.tries(account, name) if each != signed]
        self._signed[account, name] = [*others, signed]

    def drop(self, account: str, name: str, signed: StoredTransaction) -> None:
        """Forget a try."""
        self._signed[account, name] = [each for each in self.tries(account, name) if each != signed]
        if not self._signed[account, name]:
            del self._signed[account, name]

    def last_mined(self, account: str) -> StoredTransaction | None:
        """The account's newest transaction, if that is kept."""
        return None

    def mined(self, account: str, signed: StoredTransaction) -> None:
        """Learn that a nonce is used."""


class FileOutbox(Outbox):
    """Signed transactions kept on disk, so that they outlive a crash. Processes can share it."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._database = Database(path, _MIGRATIONS)

    @contextmanager
    def turn(self, account: str, *, urgent: bool = False) -> Iterator[None]:
        """Be the account's only sender on this machine, or raise `BusyError`.

        An `urgent` sender goes on without the lock instead. The lock only spares two senders a
        race for one nonce, which the loser notices and recovers from.
        """
        path = self._database.path.parent / "locks" / f"key-{account}"
        why = f"Another process holds {path}, the lock on this key, and may be suspended."
        with super().turn(account), ExitStack() as held:
            try:
                held.enter_context(lock(path, busy=why, seconds=SHORT_WAIT_SECONDS))
            except BusyError:
                action = "Going on without it." if urgent else "Waiting for it."
                _events.log(logging.WARNING, "key_busy", why=f"{why} {action}")
                if not urgent:
                    busy = f"{why} Nothing was sent. Resume or end that process."
                    held.enter_context(lock(path, busy=busy, seconds=LONG_WAIT_SECONDS))
            yield

    def tries(self, account: str, name: str) -> list[StoredTransaction]:
        """What has been signed under a name, oldest first."""
        query = """SELECT nonce, raw FROM signed
            WHERE account = ? AND name = ? AND keep_until > ? ORDER BY rowid"""
        with self._database.transaction() as db:
            return [
                StoredTransaction(*row)
                for row in db.execute(query, (account, name, int(time.time())))
            ]

    def add(self, account: str, name: str, signed: StoredTransaction, *, days: int) -> None:
        """Keep a try on disk."""
        now = int(time.time())
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM signed WHERE keep_until <= ?", (now,))
            row = account, name, signed.raw, signed.nonce, now + days * _DAY
            db.execute("INSERT OR REPLACE INTO signed VALUES (?, ?, ?, ?, ?)", row)

    def drop(self, account: str, name: str, signed: StoredTransaction) -> None:
        """Forget a try."""
        query = "DELETE FROM signed WHERE account = ? AND name = ? AND raw = ?"
        with self._database.transaction(write=True) as db:
            db.execute(query, (account, name, signed.raw))

    def last_mined(self, account: str) -> StoredTransaction | None:
        """The newest of the account's transactions that was seen mined."""
        with self._database.transaction() as db:
            query = "SELECT nonce, raw FROM last_mined WHERE account = ?"
            row = db.execute(query, (account,)).fetchone()
        return StoredTransaction(*row) if row else None

    def mined(self, account: str, signed: StoredTransaction) -> None:
        """Learn that a nonce is used."""
        with self._database.transaction(write=True) as db:
            row = account, signed.nonce, signed.raw
            db.execute("INSERT OR REPLACE INTO last_mined VALUES (?, ?, ?)", row)
