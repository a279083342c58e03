"""How watches, settings and alerts are stored."""

import json
import re
import sqlite3
from collections.abc import Mapping
from decimal import Decimal
from enum import StrEnum
from typing import Any, Final

from attrs import asdict, frozen

from vettorix.errors import InputError
from vettorix.infra.text import quote
from vettorix.market.measures import Figure
from vettorix.market.watches.levels import LevelState, TokenWatchState
from vettorix.market.watches.preferences import Preferences

MIGRATIONS: Final = [
    [
        "CREATE TABLE users (user TEXT PRIMARY KEY, settings TEXT NOT NULL)",
        """CREATE TABLE watches (
            id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, kind TEXT NOT NULL,
            target TEXT NOT NULL, label TEXT NOT NULL, since INTEGER NOT NULL, state TEXT NOT NULL,
            UNIQUE (user, kind, target)
        )""",
        "CREATE TABLE readings (token TEXT PRIMARY KEY, figures TEXT NOT NULL)",
        """CREATE TABLE multipliers (
            channel TEXT NOT NULL, token TEXT NOT NULL, current TEXT NOT NULL, pending TEXT,
            effective_at INTEGER, read_at INTEGER NOT NULL, PRIMARY KEY (channel, token)
        )""",
        """CREATE TABLE alerts (
            id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, key TEXT NOT NULL,
            kind TEXT NOT NULL, text TEXT NOT NULL, at INTEGER NOT NULL,
            tries INTEGER NOT NULL DEFAULT 0, due_at INTEGER NOT NULL DEFAULT 0, sent_at INTEGER,
            UNIQUE (user, key)
        )""",
        "CREATE INDEX unsent ON alerts (user, id) WHERE sent_at IS NULL",
    ]
]

IN_CHANNEL: Final = "substr(user, 1, length(:channel) + 1) = :channel || ':'"
"""SQL for the users of the channel `:channel`."""

_CHANNEL: Final = re.compile(r"[a-z]{1,16}")
_USER: Final = re.compile(rf"{_CHANNEL.pattern}:[\w.@-]{{1,64}}")


class WatchKind(StrEnum):
    """What a watch is on."""

    TOKEN = "token"
    WALLET = "wallet"
    EXAM = "exam"
    """With the account that it earns."""


@frozen
class Watch:
    """One thing that a user watches, from `Watches.add`."""

    id: int
    user: str
    kind: WatchKind
    target: str
    """An address; for an exam, the Desk's, then `#` and its id."""
    label: str
    """A name to show: a symbol, a wallet's address, or "exam 7"."""
    since: int
    """When it was added, in Unix seconds."""


def require_user(user: str) -> str:
    """Return `user` if it is a channel and a name, as `local:me`, or raise `InputError`."""
    if not (isinstance(user, str) and _USER.fullmatch(user)):
        raise InputError(
            f"{quote(str(user))} is not a user. Give a channel and a name, as in local:me: up to "
            "16 lower-case letters, then up to 64 letters, digits, dots and dashes."
        )
    return user


def require_channel(channel: str) -> None:
    """Raise `InputError` unless `channel` could have users. A mistyped one would serve no one."""
    if not (isinstance(channel, str) and _CHANNEL.fullmatch(channel)):
        raise InputError(
            f"{quote(str(channel))} is not a channel. Give the part of a user before the colon, "
            "as app in app:ann: 1 to 16 lower-case letters."
        )


def select_watches(
    db: sqlite3.Connection, where: str, **values: object
) -> list[tuple[Watch, dict[str, Any]]]:
    """Return watches with their states, oldest first. `where` is SQL, never a user's text."""
    rows = db.execute(f"SELECT * FROM watches WHERE {where} ORDER BY id", values)
    return [
        (Watch(id_, user, WatchKind(kind), target, label, since), json.loads(state))
        for id_, user, kind, target, label, since, state in rows
    ]


def select_users(db: sqlite3.Connection, where: str, **values: object) -> dict[str, Preferences]:
    """Return settings by user. `where` is SQL, never a user's text."""
    rows = db.execute(f"SELECT user, settings FROM users WHERE {where}", values)
    return {user: Preferences(json.loads(settings)) for user, settings in rows}


def preferences_of(db: sqlite3.Connection, user: str) -> Preferences:
    """Return a `user`'s settings, which are the defaults until they change one."""
    return select_users(db, "user = :u", u=require_user(user)).get(user, Preferences())


def save_state(db: sqlite3.Connection, watch: Watch, state: Mapping[str, Any]) -> None:
    """Replace a watch's state."""
    db.execute("UPDATE watches SET state = ? WHERE id = ?", (json.dumps(state), watch.id))


def save_reading(db: sqlite3.Connection, token: str, figures: Mapping[str, Figure]) -> None:
    """Keep a token's last figures, against which a change of settings is judged."""
    plain = {name: asdict(each) | {"value": str(each.value)} for name, each in figures.items()}
    db.execute("REPLACE INTO readings VALUES (?, ?)", (token, json.dumps(plain)))


def last_reading(db: sqlite3.Connection, token: str) -> dict[str, Figure]:
    """Return the figures that `save_reading` last kept for a `token`."""
    row = db.execute("SELECT figures FROM readings WHERE token = ?", (token,)).fetchone()
    plain = json.loads(row[0]) if row else {}
    return {
        name: Figure(**each | {"value": Decimal(each["value"])}) for name, each in plain.items()
    }


def load_token_state(state: Mapping[str, Any]) -> TokenWatchState:
    """Read a token watch's state from its stored form."""
    latches = {name: LevelState(*each) for name, each in state["latches"].items()}
    return TokenWatchState(
        state["baseline"] and Decimal(state["baseline"]), latches, state["firedAt"]
    )


def dump_token_state(trigger: TokenWatchState) -> dict[str, Any]:
    """Write a token watch's state in its stored form."""
    return {
        "baseline": trigger.baseline and str(trigger.baseline),
        "latches": {
            k: [v.armed, v.source, v.other_source_since] for k, v in trigger.latches.items()
        },
        "firedAt": trigger.fired_at,
    }
