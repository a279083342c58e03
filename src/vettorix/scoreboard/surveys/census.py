"""Every holder of every stock token, read a page at a time into a file that a later run resumes."""

import logging
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from vettorix.chain.bindings.feed import FeedContract
from vettorix.chain.contracts.multicall import read_all
from vettorix.errors import ChainError, InputError, NodeError, ProviderError
from vettorix.infra.events import EventLogger
from vettorix.infra.lock import lock
from vettorix.market.providers.blockscout import Blockscout
from vettorix.scoreboard.checked_database import CheckedDatabase
from vettorix.scoreboard.index.bulk_reader import BulkReader, chunks
from vettorix.scoreboard.index.scope import DOLLAR, RosterStock
from vettorix.scoreboard.surveys.address_kinds import KNOWN_VENUES, classify
from vettorix.scoreboard.surveys.holder_totals import sum_holdings, totals_by_address

# A token's `state` is unread, reading, whole, short or missing. A `depth` of 0 is every holder.
_MIGRATIONS: Final = [
    [
        """CREATE TABLE census (
            chain_id INTEGER NOT NULL, depth INTEGER NOT NULL, block INTEGER NOT NULL
        )""",
        """CREATE TABLE tokens (
            token TEXT PRIMARY KEY, symbol TEXT NOT NULL, price TEXT, state TEXT NOT NULL,
            counted INTEGER, cursor TEXT
        ) WITHOUT ROWID""",
        "CREATE TABLE cursors (token TEXT, cursor TEXT, PRIMARY KEY (token, cursor)) WITHOUT ROWID",
        """CREATE TABLE holdings (
            token TEXT, address TEXT, amount TEXT NOT NULL, name TEXT,
            looks_like_contract INTEGER NOT NULL, PRIMARY KEY (token, address)
        ) WITHOUT ROWID""",
        "CREATE TABLE kinds (address TEXT PRIMARY KEY, kind TEXT NOT NULL) WITHOUT ROWID",
    ]
]
_LARGE_HOLDING: Final = 1_000 * DOLLAR
_ADDRESSES_PER_COMMIT: Final = 100

_events = EventLogger(__name__)


class Census:
    """Counts and values the holders of stock tokens, in a file at `path` that a later run resumes.

    Prices are those of one block, at the first run, and balances are the explorer's. A `depth`
    takes only so many of each token's largest holders, and 0 takes all.
    """

    def __init__(
        self, path: Path, source: BulkReader, roster: Mapping[str, RosterStock], *, depth: int = 0
    ) -> None:
        self._database = CheckedDatabase(path, _MIGRATIONS, kind="a census", mark="census")
        self._source, self._roster, self._depth = source, roster, depth

    def run(self, explorer: Blockscout) -> dict[str, Any]:
        """Read what is left from the `explorer`, and return the report as plain data.

        If the explorer or the node fails, `gaps` says what is unread and `totals` is None.

        Raises:
            InputError: The file holds a census of another chain, roster or depth.
            BusyError: Another process is writing it.
        """
        path = self._database.path
        with lock(Path(f"{path}.lock"), busy=f"Another process is writing {path}. Wait for it."):
            self._begin()
            gaps = []
            try:
                for token in self._database.select(
                    "SELECT token FROM tokens WHERE state != 'whole'"
                ):
                    self._read(explorer, *token)
                self._classify()
            except (NodeError, ProviderError) as error:
                gaps.append(str(error))
            with self._database.transaction() as db:
                return self._report(db, gaps)

    def _begin(self) -> None:
        node, tokens = self._source.node, sorted(self._roster)
        if stored := self._database.select("SELECT chain_id, depth FROM census"):
            held = [
                token for (token,) in self._database.select("SELECT token FROM tokens ORDER BY 1")
            ]
            if (stored[0], held) != ((node.chain_id, self._depth), tokens):
                raise InputError(
                    f"{self._database.path} holds a census of another chain, roster or depth, and "
                    "has not been changed. Give another file."
                )
            return
        feeds = {token: each.feed for token, each in self._roster.items() if each.feed}
        with node.pinned() as block:
            calls = [FeedContract(node, feed).latest_round_data() for feed in feeds.values()]
            answers = dict(zip(feeds, (each[1] for each in read_all(node, calls)[0]), strict=True))
        if unpriced := [self._roster[t].symbol for t, answer in answers.items() if answer <= 0]:
            raise ChainError(
                f"The feed of {unpriced[0]} has no price, so its holdings cannot be valued. "
                "Check the feed's address in the roster."
            )
        with self._database.transaction(write=True) as db:
            db.execute(
                "INSERT INTO census VALUES (?, ?, ?)", [node.chain_id, self._depth, block.number]
            )
            db.executemany(
                "INSERT INTO tokens VALUES (?, ?, ?, 'unread', NULL, NULL)",
                [
                    (t, self._roster[t].symbol, str(answers[t]) if t in feeds else None)
                    for t in tokens
                ],
            )

    def _read(self, explorer: Blockscout, token: str) -> None:
        query = "SELECT state, counted, cursor FROM tokens WHERE token = ?"
        state, counted, cursor = self._database.select(query, token)[0]
        if state != "reading":
            counted, cursor = explorer.holder_count(token), None
            state = "missing" if counted is None else "reading"
            with self._database.transaction(write=True) as db:
                db.execute("DELETE FROM holdings WHERE token = ?", [token])
                db.execute("DELETE FROM cursors WHERE token = ?", [token])
                _save_progress(db, token, state, counted, cursor)
        held = self._database.select("SELECT count(*) FROM holdings WHERE token = ?", token)[0][0]
        while state == "reading":
            is_promised = cursor is not None or counted > 0
            holders, cursor = explorer.holders(token, cursor)
            rows = [(token, *each) for each in holders][
                : self._depth - held if self._depth else None
            ]
            with self._database.transaction(write=True) as db:
                insert = "INSERT OR IGNORE INTO holdings VALUES (?, ?, ?, ?, ?)"
                held += max(db.executemany(insert, rows).rowcount, 0)
                if 0 < self._depth <= held:
                    state = "whole"
                elif is_promised and not holders:
                    state = "short"
                elif cursor is None:
                    # The counter lags, so a few rows fewer than it says are still all.
                    state = "whole" if held >= 0.97 * counted - 5 else "short"
                elif not holders or not _remember_cursor(db, token, cursor):
                    state = "short"
                _save_progress(db, token, state, counted, cursor)
        _events.log(logging.INFO, "token_read", token=token, state=state, holders=held)

    def _classify(self) -> None:
        """Check the code of large holders, and of those that the explorer calls contracts."""
        with self._database.transaction() as db:
            names = {
                each.address: each.name
                for each in totals_by_address(db)
                if each.kind is None
                and (
                    each.looks_like_contract
                    or each.value > _LARGE_HOLDING
                    or each.address in KNOWN_VENUES
                )
            }
        for part in chunks([*names.items()], _ADDRESSES_PER_COMMIT):
            kinds = [(each.address, each.kind) for each in classify(self._source, dict(part))]
            with self._database.transaction(write=True) as db:
                db.executemany("INSERT INTO kinds VALUES (?, ?)", kinds)

    def _report(self, db: sqlite3.Connection, gaps: list[str]) -> dict[str, Any]:
        query = """SELECT symbol, state, price, counted,
            (SELECT count(*) FROM holdings WHERE holdings.token = tokens.token)
            FROM tokens ORDER BY symbol"""
        tokens = db.execute(query).fetchall()
        knows_none = {each[1] for each in tokens} == {"missing"}
        if knows_none:
            gaps.append(
                "The explorer knows none of the tokens. Check --explorer: it takes the URL of a "
                "Blockscout of this chain, bare or ending in /api/v2."
            )
        for symbol, state, price, counted, held in tokens:
            if state in ("short", "reading"):
                gaps.append(f"{symbol} has {held} of about {counted} holders.")
            elif state == "missing" and price and not knows_none:
                gaps.append(f"The explorer does not know {symbol}, so its value is left out.")
        if unread := sum(each[1] == "unread" for each in tokens):
            gaps.append(f"{unread} of {len(tokens)} tokens have not been read.")
        return {
            "complete": not gaps,
            "gaps": gaps,
            "depth": self._depth or None,
            "priceBlock": db.execute("SELECT block FROM census").fetchone()[0],
            "tokens": len(tokens),
            "tokensValued": sum(bool(each[2]) for each in tokens),
            "missing": [each[0] for each in tokens if each[1] == "missing"],
            "positionsRead": sum(each[4] for each in tokens),
            "totals": None if gaps else sum_holdings(db),
        }


def _remember_cursor(db: sqlite3.Connection, token: str, cursor: str) -> bool:
    return db.execute("INSERT OR IGNORE INTO cursors VALUES (?, ?)", [token, cursor]).rowcount > 0


def _save_progress(
    db: sqlite3.Connection, token: str, state: str, counted: int | None, cursor: str | None
) -> None:
    query = "UPDATE tokens SET state = ?, counted = ?, cursor = ? WHERE token = ?"
    db.execute(query, [state, counted, cursor, token])
