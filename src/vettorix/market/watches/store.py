"""Each user's watches and settings. Every method touches only what is that user's."""

import json
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

from eth_utils.address import is_hex_address

from vettorix.chain.abi.address import to_address
from vettorix.errors import InputError
from vettorix.infra.database import Database
from vettorix.infra.text import quote
from vettorix.market.market import Market
from vettorix.market.watches import tables
from vettorix.market.watches.exams import read_progress
from vettorix.market.watches.levels import TokenWatchState, figures_of
from vettorix.market.watches.mailbox import Mailbox
from vettorix.market.watches.preferences import OFF, Preferences
from vettorix.market.watches.tables import Watch, WatchKind, require_user
from vettorix.market.watches.targets import exam_of, identify

WATCHES_PER_USER: Final = 50


class Watches:
    """A file that processes may share, one to a chain. A user is `channel:name`, as `local:me`."""

    def __init__(
        self, market: Market, path: Path | None = None, *, now: Callable[[], float] = time.time
    ) -> None:
        network = market.network
        # Sandboxes share a chain id, but not their addresses.
        place = f"sandbox-{network.usdg.lower()}" if network.sandbox else network.chain_id
        self.market, self._now = market, now
        self._database = Database(
            path or market.node.folder / f"watches-{place}.sqlite", tables.MIGRATIONS
        )
        self.path = self._database.path
        self.mailbox = Mailbox(self._database, now)

    def add(self, user: str, target: str | int, kind: str | None = None) -> Watch:
        """Watch a symbol, an address or an exam's id. One that is already there is left as it is.

        An address is a token, a vault of the Desk or else a wallet, unless `kind` says which.
        """
        self._require_room(self.for_user(user), None if kind else str(target))
        found, subject = identify(self.market, str(target), kind)
        label, figures = subject, {}
        state: dict[str, Any] = {}
        if found is WatchKind.TOKEN:
            ticker = self.market.ticker(subject)
            label, figures = ticker.asset.label, figures_of(ticker)
        elif found is WatchKind.EXAM:
            desk, label = self.market.desk, f"exam {subject}"
            state, subject = (
                read_progress(desk, int(subject)).first_state(),
                f"{desk.address}#{subject}",
            )
        with self._database.transaction(write=True) as db:
            mine = self._watches(db, user)
            if same := [each for each in mine if (each.kind, each.target) == (found, subject)]:
                return same[0]
            self._require_room(mine, None)
            now = int(self._now())
            if found is WatchKind.TOKEN:
                levels = tables.preferences_of(db, user).levels
                state = tables.dump_token_state(TokenWatchState().read(levels, figures, now, 0)[0])
                tables.save_reading(db, subject, figures)
            db.execute("INSERT OR IGNORE INTO users VALUES (?, '{}')", (user,))
            row = user, found, subject, label, now, json.dumps(state)
            db.execute("INSERT INTO watches VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
            return self._watches(db, user)[-1]

    def for_user(self, user: str) -> list[Watch]:
        """A user's, oldest first."""
        with self._database.transaction() as db:
            return self._watches(db, user)

    def remove(self, user: str, which: str | int) -> list[Watch]:
        """End those with a symbol, an address or an exam's id; or "all".

        Only a vault's address needs the chain.
        """
        name = self._exam_at(user, str(which)) or str(which)
        with self._database.transaction(write=True) as db:
            mine, is_all = self._watches(db, user), name.strip().lower() == "all"
            gone = mine if is_all else [each for each in mine if _is_named(each, name)]
            if not (gone or is_all):
                raise InputError(f"You have no watch on {quote(str(which))}.")
            if len({each.target for each in gone}) > 1 and not is_all:
                raise InputError(
                    f"Several of your watches go by {quote(str(which))}. Give an address."
                )
            db.executemany("DELETE FROM watches WHERE id = ?", [(each.id,) for each in gone])
            db.execute("DELETE FROM readings WHERE token NOT IN (SELECT target FROM watches)")
        return gone

    def settings(self, user: str) -> Preferences:
        """A user's, which are the defaults until they change one."""
        with self._database.transaction() as db:
            return tables.preferences_of(db, user)

    def change(self, user: str, name: str, value: str) -> Preferences:
        """Set one. Whatever the last reading had already crossed is disarmed, with no alert."""
        with self._database.transaction(write=True) as db:
            chosen, now = tables.preferences_of(db, user).changed(name, value), int(self._now())
            db.execute("REPLACE INTO users VALUES (?, ?)", (user, json.dumps(chosen.chosen)))
            for watch, state in tables.select_watches(
                db, "user = :user AND kind = 'token'", user=user
            ):
                figures = tables.last_reading(db, watch.target)
                trigger, _ = tables.load_token_state(state).read(
                    chosen.levels, figures, now, 0, silent=True
                )
                tables.save_state(db, watch, tables.dump_token_state(trigger))
        if chosen["alerts"] == OFF:
            self.mailbox.discard(user)
        return chosen

    def _exam_at(self, user: str, text: str) -> str | None:
        """A vault's watch is kept under its exam, and so is not found by the address it came by."""
        mine, text = self.for_user(user), text.strip()
        has_exams = any(each.kind is WatchKind.EXAM for each in mine)
        if not (has_exams and is_hex_address(text)) or any(_is_named(w, text) for w in mine):
            return None
        exam_id = exam_of(self.market, to_address(text))
        return f"exam {exam_id}" if exam_id else None

    @staticmethod
    def _watches(db: sqlite3.Connection, user: str) -> list[Watch]:
        return [each for each, _ in tables.select_watches(db, "user = :u", u=require_user(user))]

    @staticmethod
    def _require_room(mine: list[Watch], unless: str | None) -> None:
        if len(mine) >= WATCHES_PER_USER and not (
            unless and any(_is_named(w, unless) for w in mine)
        ):
            raise InputError(
                f"You have {WATCHES_PER_USER} watches, which is the most. End one first."
            )


def _is_named(watch: Watch, text: str) -> bool:
    word = "".join(text.lower().split())
    if watch.kind is WatchKind.EXAM:
        return word.removeprefix("exam").removeprefix("#") == watch.target.partition("#")[2]
    label = "".join(watch.label.lower().split())
    return word == label or word.removeprefix("$") in (watch.target.lower(), label)
