"""The calendar as the Examiner holds it: a byte for each day."""

from datetime import UTC, date, datetime, timedelta
from typing import Final, Self

from attrs import frozen

from vettorix.errors import InputError
from vettorix.protocol.calendar import Day, Session, is_trading_day, to_day, trading_days_before

TRADING: Final = 1
EARLY_CLOSE: Final = 2
WINTER_TIME: Final = 4
"""A day's code is the sum of its flags. Any other bit means nothing."""

_EPOCH: Final = date(1970, 1, 1)
_HOUR: Final = 3_600
_SUMMER_OPEN: Final = 13 * _HOUR + 1_800
_FULL_LENGTH: Final = 6 * _HOUR + 1_800
_EARLY_LENGTH: Final = 3 * _HOUR + 1_800


@frozen
class Disagreement:
    """A day on which an Examiner's table and this package's calendar differ."""

    day: date
    table: Session | None
    """The session by the table, or None if the day is closed there."""
    calendar: Session | None
    """The session by this package, or None if the day is closed there."""

    def __str__(self) -> str:
        return (
            f"{self.day} is {_describe(self.table)} in the Examiner's table, "
            f"but {_describe(self.calendar)} in the Python calendar"
        )


@frozen
class CalendarTable:
    """The trading calendar as an Examiner stores it: one byte a day, from `first_day` on."""

    first_day: date
    codes: bytes
    """For each day, the sum of its flags: 1 trading, 2 an early close, 4 winter time."""

    @classmethod
    def between(cls, first: Day, last: Day) -> Self:
        """Build the table of this package's calendar from `first` to `last`, both included.

        Raises:
            InputError: `last` is before `first`, or a day has hours that a code cannot express.

        :meta private:
        """
        first, last = to_day(first), to_day(last)
        if last < first:
            raise InputError(f"A table that starts on {first} cannot end on {last}.")
        return cls(first, bytes(map(encode_day, _days(first, last))))

    @property
    def last_day(self) -> date:
        """The last day in the table."""
        return self.first_day + timedelta(len(self.codes) - 1)

    def session(self, day: date) -> Session | None:
        """Return the session of `day`, or None if the exchange is closed.

        Raises:
            InputError: The day is outside the table.
        """
        if not self.first_day <= day <= self.last_day:
            raise InputError(
                f"{day} is outside the table, which runs {self.first_day} to {self.last_day}."
            )
        return decode_day(day, self.codes[(day - self.first_day).days])

    def sessions(self, first: date, last: date) -> tuple[Session, ...]:
        """List its sessions from `first` to `last`, both included, which must be in the table."""
        return tuple(filter(None, map(self.session, _days(first, last))))

    def disagreements(self, first: Day, last: Day) -> tuple[Disagreement, ...]:
        """List its days from `first` to `last` that differ from this package's calendar."""
        days = _days(max(to_day(first), self.first_day), min(to_day(last), self.last_day))
        pairs = (Disagreement(day, self.session(day), _in_calendar(day)) for day in days)
        return tuple(pair for pair in pairs if pair.table != pair.calendar)

    def disagreements_ahead(self, today: date, pool_days: int) -> tuple[Disagreement, ...]:
        """List those that can still count: from the pool of an exam committed `today` onward.

        :meta private:
        """
        return self.disagreements(trading_days_before(today, pool_days)[0], self.last_day)


def day_number(day: date) -> int:
    """A day as the contracts count it, from 1970-01-01."""
    return (day - _EPOCH).days


def day_from_number(number: int) -> date:
    """The date of a day that the contracts count from 1970-01-01."""
    return _EPOCH + timedelta(number)


def encode_day(day: Day) -> int:
    """The code of what the calendar says of a day."""
    day = to_day(day)
    session = _in_calendar(day)
    for code in range((TRADING | EARLY_CLOSE | WINTER_TIME) + 1):
        if decode_day(day, code) == session:
            return code
    raise InputError(f"{day} is {_describe(session)}, which an Examiner's table cannot hold.")


def decode_day(day: date, code: int) -> Session | None:
    """The session that a code gives a day, or None if it is closed."""
    if not code & TRADING:
        return None
    opens = day_number(day) * 24 * _HOUR + _SUMMER_OPEN + (_HOUR if code & WINTER_TIME else 0)
    return Session(day, opens, opens + (_EARLY_LENGTH if code & EARLY_CLOSE else _FULL_LENGTH))


def _in_calendar(day: date) -> Session | None:
    return Session.on(day) if is_trading_day(day) else None


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def _describe(session: Session | None) -> str:
    if session is None:
        return "closed"
    opens, closes = (datetime.fromtimestamp(at, UTC) for at in (session.open, session.close))
    return f"open from {opens:%H:%M} to {closes:%H:%M} UTC"
