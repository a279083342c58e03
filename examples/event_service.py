"""An asyncio service that follows a Desk into SQLite, and serves its open accounts over HTTP.

Run `python examples/event_service.py desk.json accounts.sqlite 8080`, and kill it at any time.
"""

import asyncio
import json
import logging
import sqlite3
import sys
from contextlib import closing, suppress
from functools import partial

from vettorix import Desk
from vettorix.chain import Event, Reorg
from vettorix.chain.bindings.desk import Funded, Settled

SCHEMA = """
    CREATE TABLE IF NOT EXISTS funded (block INTEGER, exam INTEGER PRIMARY KEY, vault TEXT);
    CREATE TABLE IF NOT EXISTS settled (block INTEGER, exam INTEGER PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, cursor TEXT);
"""


def stored_cursor(path: str) -> str | None:
    """Make the database if it is new, and return where the last run stopped."""
    with closing(sqlite3.connect(path)) as db:
        db.executescript(SCHEMA)
        row = db.execute("SELECT cursor FROM progress").fetchone()
        return row[0] if row else None


def store(path: str, item: Event | Reorg, cursor: str) -> None:
    """One transaction holds an item's effect and its cursor, so each counts exactly once."""
    with closing(sqlite3.connect(path)) as db, db:
        match item:
            case Funded():
                row = item.log.block_number, item.id, item.vault
                db.execute("INSERT INTO funded VALUES (?, ?, ?)", row)
            case Settled():
                db.execute("INSERT INTO settled VALUES (?, ?)", (item.log.block_number, item.id))
            case Reorg(first_block=first):
                db.execute("DELETE FROM funded WHERE block >= ?", (first,))
                db.execute("DELETE FROM settled WHERE block >= ?", (first,))
        db.execute("REPLACE INTO progress VALUES (1, ?)", (cursor,))


def open_accounts(path: str) -> dict[int, str]:
    """The vault of each exam that is funded and not yet settled."""
    query = "SELECT exam, vault FROM funded WHERE exam NOT IN (SELECT exam FROM settled)"
    with closing(sqlite3.connect(path)) as db:
        return dict(db.execute(query))


async def answer(path: str, request: asyncio.StreamReader, reply: asyncio.StreamWriter) -> None:
    """Stands for your web framework: any request gets the open accounts."""
    with closing(reply):
        await request.readuntil(b"\r\n\r\n")
        body = json.dumps(await asyncio.to_thread(open_accounts, path))
        reply.write(f"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{body}".encode())


async def main(network: str, path: str, port: str) -> None:
    """Serve and follow on one loop."""
    # The stream keeps its own reads off the loop. Any other call to a Desk needs a thread.
    desk = await asyncio.to_thread(Desk.connect, network)
    stream = desk.events(Funded, Settled, cursor=await asyncio.to_thread(stored_cursor, path))
    async with await asyncio.start_server(partial(answer, path), "127.0.0.1", port):
        async for item in stream:
            await asyncio.to_thread(store, path, item, stream.cursor)


if __name__ == "__main__":
    logging.basicConfig()  # or an outage would pass in silence
    with suppress(KeyboardInterrupt):
        asyncio.run(main(*sys.argv[1:]))
