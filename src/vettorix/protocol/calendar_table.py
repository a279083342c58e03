"""The calendar as the Examiner holds it: a byte for each day."""

from datetime import UTC, date, datetime, timedelta
from typing import Final, Self

from attrs import frozen

from vettorix.errors import InputError
from vettorix.protocol.calendar import Day, Session, is_trading_day, to_day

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
    """A day on which a table and this package's calendar differ. None stands for closed."""

    day: date
    table: Session | None
    calendar: Session | None

    def __str__(self) -> str:
        return (
            f"{self.day} is {_describe(self.table)} in the Examiner's table, "
            f"but {_describe(self.calendar)} in the Python calendar"
        )


@frozen
class CalendarTable:
    """Consecutive days from `first_day` on, a code for each."""

    first_day: date
    codes: bytes

    @classmethod
    def between(cls, first: Day, last: Day) -> Self:
        """What the calendar says of the days from `first` to `last`, both included."""
        first, last = to_day(first), to_day(last)
        if last < first:
            raise InputError(f"A table that starts on {first} cannot end on {last}.")
        return cls(first, bytes(map(encode_day, _days(first, last))))

    @property
    def last_day(self) -> date:
        """The last day that it holds."""
        return self.first_day + timedelta(len(self.codes) - 1)

    def session(self, day: date) -> Session | None:
        """A day's session, or None if it is closed."""
        if not self.first_day <= day <= self.last_day:
            raise InputError(
                f"{day} is outside the table, which runs {self.first_day} to {self.last_day}."
            )
        return decode_day(day, self.codes[(day - self.first_day).days])

    def disagreements(self, first: Day, last: Day) -> tuple[Disagreement, ...]:
        """Where it differs from the calendar, among the days it holds from `first` to `last`."""
        days = _days(max(to_day(first), self.first_day), min(to_day(last), self.last_day))
        pairs = (Disagreement(day, self.session(day), _in_calendar(day)) for day in days)
        return tuple(pair for pair in pairs if pair.table != pair.calendar)


def day_number(day: date) -> int:
    """A day as the contracts count it, from 1970-01-01."""
    return (day - _EPOCH).days


def day_from_number(number: int) -> date:
    """The inverse of `day_number`."""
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
