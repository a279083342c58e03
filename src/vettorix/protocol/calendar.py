"""NYSE sessions: which days trade, and from when to when."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import islice
from numbers import Real
from typing import Final, TypeAlias
from zoneinfo import ZoneInfo

from attrs import frozen

from vettorix.errors import InputError
from vettorix.infra.text import quote

Day: TypeAlias = date | str
"""A date, or its ISO spelling."""

Moment: TypeAlias = float | datetime | str
"""Unix seconds, or a datetime that has a time zone, or the ISO spelling of one."""

NEW_YORK: Final = ZoneInfo("America/New_York")

# Earlier years had other hours, and the `holidays` package ends with 2100.
FIRST_DAY: Final = date(2000, 1, 1)
LAST_DAY: Final = date(2100, 12, 31)

_OPEN, _CLOSE, _EARLY_CLOSE = time(9, 30), time(16), time(13)
_ONE_DAY = timedelta(days=1)


@frozen(order=True, cache_hash=True)
class Session:
    """A trading day of the New York Stock Exchange, with its hours.

    Example:
        >>> session = Session.on("2026-10-20")
        >>> (session.close - session.open) / 3600
        6.5
    """

    day: date
    open: int
    """Unix seconds. A round at this time is in the session."""
    close: int
    """Unix seconds. A round at this time is not."""

    @classmethod
    def on(cls, day: "Day | Session") -> "Session":
        """Return the session of a trading day.

        Args:
            day: A date or its ISO text. A datetime stands for its date in New York.

        Raises:
            InputError: The exchange is closed that day, and the message says why. Or the day is
                outside 2000 to 2100.
        """
        if isinstance(day, datetime):
            day = datetime.fromtimestamp(to_timestamp(day), NEW_YORK).date()
        return day if isinstance(day, Session) else _session(to_day(day))

    @classmethod
    def last_closed(cls, moment: Moment) -> "Session":
        """Return the latest session that has closed at `moment`.

        Raises:
            InputError: `moment` is neither Unix seconds nor a time with a zone.
        """
        timestamp = to_timestamp(moment)
        sessions = map(_session, _trading_days_down_from(utc_day(timestamp)))
        return next(session for session in sessions if session.close <= timestamp)


def is_trading_day(day: Day) -> bool:
    """Whether the exchange opens on `day`."""
    return _why_closed(to_day(day)) is None


def trading_days(first: Day, last: Day) -> tuple[date, ...]:
    """List the trading days from `first` to `last`, both included.

    Raises:
        InputError: Either is no date, or is outside 2000 to 2100.

    Example:
        >>> [day.day for day in trading_days("2026-11-25", "2026-11-30")]
        [25, 27, 30]
    """
    span = range(to_day(first).toordinal(), to_day(last).toordinal() + 1)
    return tuple(filter(is_trading_day, map(date.fromordinal, span)))


def trading_days_before(day: Day, count: int) -> tuple[date, ...]:
    """The last `count` trading days before `day`, oldest first."""
    return tuple(islice(_trading_days_down_from(to_day(day) - _ONE_DAY), count))[::-1]


def to_day(day: Day) -> date:
    """Read a day within the calendar's range. A datetime stands for its date in UTC."""
    if isinstance(day, datetime):
        day = utc_day(to_timestamp(day))
    elif not isinstance(day, date):
        try:
            day = date.fromisoformat(day.strip())
        except (AttributeError, ValueError):
            raise InputError(f"{quote(str(day))} is not a date. Write it as 2026-10-20.") from None
    if not FIRST_DAY <= day <= LAST_DAY:
        raise InputError(f"{day} is outside the calendar, which runs {FIRST_DAY} to {LAST_DAY}.")
    return day


def to_timestamp(moment: Moment) -> int:
    """Read a moment as Unix seconds."""
    given: object = moment
    if isinstance(given, str):
        with suppress(ValueError):
            given = datetime.fromisoformat(given.strip())
    if isinstance(given, datetime) and given.utcoffset() is not None:
        return int(given.timestamp())
    if not isinstance(given, Real):
        raise InputError(
            f"{quote(str(moment))} has no time zone, or is no time. "
            "Give Unix seconds, or a time such as 2026-10-20T13:30:00Z."
        )
    if not 0 <= float(given) < 2**33:
        raise InputError(f"The time {moment} is not in Unix seconds. Is it in milliseconds?")
    return int(float(given))


def utc_day(timestamp: int) -> date:
    """The UTC date of a moment in Unix seconds."""
    return datetime.fromtimestamp(timestamp, UTC).date()


def new_york_time(day: date, clock: time) -> int:
    """Unix seconds at which New York's clocks show `clock` on `day`."""
    return int(datetime.combine(day, clock, NEW_YORK).timestamp())


@cache
def _session(day: date) -> Session:
    if reason := _why_closed(day):
        before = trading_days_before(day, 1)[0]
        raise InputError(f"{day} is not a trading day ({reason}). The one before it is {before}.")
    close = _EARLY_CLOSE if day in _special_days(day.year, "half_day") else _CLOSE
    return Session(day, new_york_time(day, _OPEN), new_york_time(day, close))


def _trading_days_down_from(day: date) -> Iterator[date]:
    while True:
        if is_trading_day(day):
            yield day
        day -= _ONE_DAY


def _why_closed(day: date) -> str | None:
    if day.weekday() >= 5:
        return "a Saturday" if day.weekday() == 5 else "a Sunday"
    return _special_days(day.year, "public").get(day)


@cache
def _special_days(year: int, category: str) -> dict[date, str]:
    # Imported here because it is slow to load, and hashing rules needs no calendar.
    import holidays

    return dict(holidays.financial_holidays("XNYS", years=year, categories=(category,)))
