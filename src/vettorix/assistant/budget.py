"""What a model may cost in a UTC day, kept on disk so that a restart does not renew it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Final

from vettorix.errors import LimitError
from vettorix.infra.arguments import require_int
from vettorix.infra.database import Database, check_database
from vettorix.infra.formats import format_units
from vettorix.infra.home import data_folder
from vettorix.protocol.amounts import Amount, to_units
from vettorix.protocol.calendar import utc_day

COST_DECIMALS: Final = 9
DEFAULT_DOLLARS: Final = "1"
CALLS_PER_CLIENT: Final = 20
ASSUMED_COST: Final = 10 ** (COST_DECIMALS - 2)
"""A cent. A call counts as this while it is under way, and for good if no cost is reported."""

# One client's requests, of many rounds each, could otherwise take the whole day's.
_CLIENT_SHARES: Final = 4
# No run of absurd costs can then overflow SQLite's sum.
_MAX_COST: Final = 10 ** (COST_DECIMALS + 6)
_MIGRATIONS: Final = [
    [
        """CREATE TABLE calls (
            id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT NOT NULL, client TEXT,
            is_new INTEGER NOT NULL, cost INTEGER NOT NULL
        )"""
    ]
]


class Budget:
    """A limit on what a model may cost in a UTC day, shared by all who use the same file.

    A call's cost is known only afterwards, so the day's last call can pass the limit. One remote
    client may use a quarter of it.

    Args:
        dollars: The limit in US dollars, such as `"0.5"`.
        calls_per_client: How many requests one remote client may make in a day.
        path: The SQLite file. By default, `model.sqlite` in the data folder.
        now: Gives the time in Unix seconds.

    Raises:
        InputError: A limit is negative, or is not a number.
    """

    def __init__(
        self,
        dollars: Amount = DEFAULT_DOLLARS,
        *,
        calls_per_client: int = CALLS_PER_CLIENT,
        path: Path | None = None,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.limit = to_units(dollars, COST_DECIMALS, "USD")
        self.calls_per_client = require_int(calls_per_client, "The calls for a client", least=0)
        self._database = Database(path or data_folder() / "model.sqlite", _MIGRATIONS)
        self._now = now

    def spent(self) -> int:
        """Return today's total, in billionths of a dollar."""
        query = "SELECT COALESCE(SUM(cost), 0) FROM calls WHERE day = ?"
        with self._database.transaction() as db:
            return int(db.execute(query, (str(utc_day(int(self._now()))),)).fetchone()[0])

    def check_storage(self) -> None:
        """Raise `StorageError` if its file is damaged, or cannot be written."""
        check_database(self._database)

    def reserve(self, client: str | None = None, *, is_new: bool = True) -> int:
        """Count a call before it is made, at a cent, and return its id for `record_cost`.

        Args:
            client: The remote client who asks. None for the operator, who has no allowance.
            is_new: Whether it begins a request. Only those count against `calls_per_client`.

        Raises:
            LimitError: The budget, or the client's allowance or share of it, is spent.

        :meta private:
        """
        now = self._now()
        day = str(utc_day(int(now)))
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM calls WHERE day < ?", (day,))
            spent, theirs, calls = db.execute(
                "SELECT TOTAL(cost), TOTAL(cost * (client = :client)), "
                "TOTAL(is_new * (client = :client)) FROM calls WHERE day = :day",
                {"client": client, "day": day},
            ).fetchone()
            if spent >= self.limit:
                dollars = format_units(self.limit, COST_DECIMALS)
                raise LimitError.until_midnight(
                    f"The model's budget of ${dollars} a day is spent.", now
                )
            if client is not None and is_new and calls >= self.calls_per_client:
                raise LimitError.until_midnight(
                    f"Your allowance of {self.calls_per_client} sentences a day is used.", now
                )
            if theirs * _CLIENT_SHARES >= self.limit:
                raise LimitError.until_midnight("Your share of the model's budget is spent.", now)
            row = day, client, is_new, ASSUMED_COST
            return db.execute("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0

    def record_cost(self, call: int, cost: int) -> None:
        """Replace a reserved `call`'s assumed cent with its `cost`, in billionths of a dollar.

        :meta private:
        """
        with self._database.transaction(write=True) as db:
            db.execute("UPDATE calls SET cost = ? WHERE id = ?", (min(cost, _MAX_COST), call))
