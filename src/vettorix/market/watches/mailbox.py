"""Alerts, stored before they are sent and marked after, so that a restart loses none."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Collection
from typing import Final, Literal, TypeAlias

from attrs import frozen

from vettorix.errors import InputError, ProviderError
from vettorix.infra.database import Database
from vettorix.infra.events import EventLogger
from vettorix.infra.lock import lock
from vettorix.market.watches.tables import IN_CHANNEL, require_channel, require_user

ALERTS_PER_CYCLE: Final = 10
"""For each user. The rest wait for the next cycle."""
KEPT_SECONDS: Final = 30 * 86_400

_IS_REPORT: Final = "kind IN ('schedule', 'track')"
_SELECTIONS: Final = {None: "1", "reports": _IS_REPORT, "watches": f"NOT {_IS_REPORT}"}
_FAILURES_TO_STOP: Final = 3
_FIRST_WAIT, _MAX_WAIT = 15, 3_600

_events = EventLogger(__name__)


@frozen
class Alert:
    """A message for one user. It may quote a token's name, so never show it as markup."""

    id: int
    """Rises with each alert. One that is sent again after a crash keeps its id."""
    user: str
    kind: str
    """What it is about, such as "move", "scheduled", "graded", "fill" or "brief"."""
    text: str
    at: int
    """When it was queued, in Unix seconds."""


Sink: TypeAlias = Callable[[Alert], None]
"""Delivers an alert, or raises `ProviderError` for it to be tried again later."""


class Mailbox:
    """The queue of alerts, as `Watches.mailbox`. They are kept for 30 days.

    An alert is marked only after it is sent, so a crash in between sends that one again.
    `Watches` makes it, on its own `database` and `now`.
    """

    def __init__(self, database: Database, now: Callable[[], float]) -> None:
        self._database, self._now = database, now

    def post(self, user: str, key: str, kind: str, text: str) -> None:
        """Queue an alert of your own.

        Args:
            user: Who it is for, as "channel:name".
            key: Nothing is queued if the user has had an alert with this key in the last 30 days.
            kind: A word for what it is about.
            text: The message, as plain text.

        Raises:
            InputError: The user is malformed.
        """
        with self._database.transaction(write=True) as db:
            self._post_within(db, require_user(user), key, kind, text)

    def _post_within(
        self, db: sqlite3.Connection, user: str, key: str, kind: str, text: str
    ) -> None:
        """Queue an alert inside the transaction that records its cause."""
        db.execute(
            "INSERT OR IGNORE INTO alerts (user, key, kind, text, at) VALUES (?, ?, ?, ?, ?)",
            (user, key, kind, text, int(self._now())),
        )

    def waiting(self, user: str) -> int:
        """Count a `user`'s alerts that are not yet sent."""
        query = "SELECT COUNT(*) FROM alerts WHERE user = ? AND sent_at IS NULL"
        with self._database.transaction() as db:
            return int(db.execute(query, (user,)).fetchone()[0])

    def discard(self, user: str) -> None:
        """Drop a `user`'s alerts that are not yet sent."""
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM alerts WHERE user = ? AND sent_at IS NULL", (user,))

    def deliver(
        self,
        channel: str,
        sink: Sink,
        stop: threading.Event | None = None,
        *,
        only: Literal["watches", "reports"] | None = None,
        users: Collection[str] | None = None,
    ) -> int:
        """Send a channel's waiting alerts, up to ten for each user, and return how many were sent.

        Users take turns. A failed alert is tried in a later call, after 15 seconds at first and
        an hour at most. Three failures running end this call.

        Args:
            channel: The part of its users' names before the colon: "app" for "app:ann".
            sink: Sends one alert, or raises `ProviderError` to be given it again later.
            stop: Once it is set, no further alert is sent.
            only: "watches" for just a `Watcher`'s alerts, or "reports" for just those of the
                assistant's schedules and tracks. The rest keep waiting.
            users: Send just these users' alerts.

        Raises:
            InputError: `channel` or `only` is malformed.
        """
        require_channel(channel)
        if only not in _SELECTIONS:
            raise InputError(f'`only` must be "watches", "reports" or None, not {only!r}.')
        sent, failures, failed = 0, 0, set()
        with lock(self._database.path.with_suffix(f".{channel}.sending")):
            for alert, tries in self._due(channel, _SELECTIONS[only]):
                if failures == _FAILURES_TO_STOP or (stop and stop.is_set()):
                    break
                if alert.user in failed or (users is not None and alert.user not in users):
                    continue
                try:
                    sink(alert)
                except ProviderError as error:
                    _events.log(logging.WARNING, "alert_unsent", id=alert.id, why=str(error))
                    wait = min(_FIRST_WAIT * 2 ** min(tries, 10), _MAX_WAIT)
                    self._mark(alert, "tries = tries + 1, due_at = ?", wait)
                    failures += 1
                    failed.add(alert.user)
                else:
                    self._mark(alert, "sent_at = ?", 0)
                    sent, failures = sent + 1, 0
        return sent

    def _due(self, channel: str, selection: str) -> list[tuple[Alert, int]]:
        now = int(self._now())
        query = f"""
            SELECT id, user, kind, text, at, tries FROM (
                SELECT *, ROW_NUMBER() OVER (PARTITION BY user ORDER BY id) AS turn FROM alerts
                WHERE sent_at IS NULL AND due_at <= :now AND {IN_CHANNEL} AND {selection}
            ) WHERE turn <= {ALERTS_PER_CYCLE} ORDER BY turn, id"""
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM alerts WHERE at < ?", (now - KEPT_SECONDS,))
            rows = db.execute(query, {"now": now, "channel": channel}).fetchall()
        return [(Alert(*row[:-1]), row[-1]) for row in rows]

    def _mark(self, alert: Alert, change: str, later: int) -> None:
        with self._database.transaction(write=True) as db:
            db.execute(
                f"UPDATE alerts SET {change} WHERE id = ?", (int(self._now()) + later, alert.id)
            )
