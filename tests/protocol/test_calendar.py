from datetime import UTC, date, datetime, timedelta, timezone

import exchange_calendars
import pytest

from vettorix import Draw, Session, Terms
from vettorix.errors import InputError
from vettorix.protocol import trading_days


def utc(*fields):
    return int(datetime(*fields, tzinfo=UTC).timestamp())


def test_every_session_from_2026_to_2030_equals_exchange_calendars():
    schedule = exchange_calendars.get_calendar(
        "XNYS", start="2026-01-01", end="2030-12-31"
    ).schedule
    theirs = [
        Session(row.Index.date(), int(row.open.timestamp()), int(row.close.timestamp()))
        for row in schedule.itertuples()
    ]
    assert len(theirs) > 1_250
    assert [Session.on(day) for day in trading_days("2026-01-01", "2030-12-31")] == theirs


@pytest.mark.parametrize(
    ("day", "opens", "closes"),
    [
        ((2026, 10, 30), (13, 30), (20,)),
        ((2026, 11, 2), (14, 30), (21,)),
        ((2026, 11, 27), (14, 30), (18,)),
        ((2028, 7, 3), (13, 30), (17,)),
    ],
)
def test_hours_follow_daylight_saving_and_early_closes(day, opens, closes):
    assert Session.on(date(*day)) == Session(date(*day), utc(*day, *opens), utc(*day, *closes))


@pytest.mark.parametrize(
    ("day", "message"),
    [
        ("2026-11-26", r"\(Thanksgiving Day\)\. The one before it is 2026-11-25"),
        ("2026-10-25", r"\(a Sunday\)\. The one before it is 2026-10-23"),
        ("10/20/2026", "is not a date. Write it as 2026-10-20"),
        ("2101-01-03", "outside the calendar"),
        (datetime.fromisoformat("2026-10-20T15:00"), "has no time zone"),
    ],
)
def test_a_day_without_a_session_says_why(day, message):
    with pytest.raises(InputError, match=message):
        Session.on(day)


def test_an_evening_in_new_york_belongs_to_its_own_days_session():
    assert Session.on(datetime.fromisoformat("2026-10-21T01:00Z")).day == date(2026, 10, 20)


def test_the_pool_ends_before_the_commits_utc_date():
    late_in_new_york = datetime(2026, 10, 26, 21, tzinfo=timezone(timedelta(hours=-4)))
    draw = Draw(bytes(32), late_in_new_york)
    assert (draw.commit_day, draw.pool[-1]) == (date(2026, 10, 27), date(2026, 10, 26))
    assert (draw.pool[0], len(draw.pool)) == (date(2026, 9, 29), 20)


def test_a_pool_of_three_is_drawn_whole():
    draw = Draw(bytes(32), "2026-11-30", Terms(pool_days=3))
    assert draw.days == (date(2026, 11, 24), date(2026, 11, 25), date(2026, 11, 27))


@pytest.mark.parametrize("seed", ["0x12", b"short", "0x" + "g" * 64, 7])
def test_a_seed_is_32_bytes(seed):
    with pytest.raises(InputError, match=r"The seed is .* must be 32 bytes"):
        Draw(seed, "2026-10-27")
