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
from vettorix.infra.files import lock
from vettorix.market.watches.tables import IN_CHANNEL, require_channel, require_user

ALERTS_PER_CYCLE: Final = 10
"""For each user. The rest wait for the next cycle."""
KEPT_SECONDS: Final = 30 * 86_400

_IS_REPORT: Final = "kind IN ('schedule', 'track')"
_SELECTIONS: Final = {None: "1", "reports": _IS_REPORT, "watches": f"NOT {_IS_REPORT}"}
_FAILURES_TO_STOP: Final = 3
_FIRST_WAIT, _LONGEST_WAIT = 15, 3_600

_events = EventLogger(__name__)


@frozen
class Alert:
    """Plain text for one user. It may quote unlisted, so never let it be read as markup."""

    id: int
    user: str
    kind: str
    text: str
    at: int


Sink: TypeAlias = Callable[[Alert], None]
"""Delivers an alert, or raises `ProviderError` for it to be tried again later."""


class Mailbox:
    """A crash between sending an alert and marking it repeats that one alert, with the same id."""

    def __init__(self, database: Database, now: Callable[[], float]) -> None:
        self._database, self._now = database, now

    def post(self, user: str, key: str, kind: str, text: str) -> None:
        """Queue an alert, unless the user has had one under this key in the last 30 days."""
        with self._database.transaction(write=True) as db:
            self._post_within(db, require_user(user), key, kind, text)

    def _post_within(
        self, db: sqlite3.Connection, user: str, key: str, kind: str, text: str
    ) -> None:
        """The same, in the transaction that records its cause."""
        db.execute(
            "INSERT OR IGNORE INTO alerts (user, key, kind, text, at) VALUES (?, ?, ?, ?, ?)",
            (user, key, kind, text, int(self._now())),
        )

    def waiting(self, user: str) -> int:
        """How many of a user's are not yet sent."""
        query = "SELECT COUNT(*) FROM alerts WHERE user = ? AND sent_at IS NULL"
        with self._database.transaction() as db:
            return int(db.execute(query, (user,)).fetchone()[0])

    def discard(self, user: str) -> None:
        """Drop those of a user who wants no more."""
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
        """Send what is due to a channel's users, who take turns. Returns how many were sent.

        `only` takes just the watcher's alerts, or just the reports of schedules and tracks, and
        `users` just those users'. Whatever is left out keeps waiting.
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
                    wait = min(_FIRST_WAIT * 2 ** min(tries, 10), _LONGEST_WAIT)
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
