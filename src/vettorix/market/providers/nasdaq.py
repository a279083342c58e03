"""Nasdaq's calendar of splits, which is undocumented."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Final

from attrs import evolve

from vettorix.infra.api_client import ApiClient, ApiService
from vettorix.market.providers.parsing import clean_text, get_path, parse_rows, positive, try_parse
from vettorix.market.records import SPLIT, STOCK_DIVIDEND, Announcement

SERVICE: Final = ApiService("Nasdaq", "https://api.nasdaq.com", 30, 60)

# An answer reaches only some way past its date.
_DATES, _DATE_STEP = 7, timedelta(weeks=2)
_KEEP_SECONDS: Final = 6 * 3_600


class Nasdaq:
    """An `ActionCalendar` of splits and dividends in stock."""

    def __init__(self, client: ApiClient) -> None:
        self._client = client

    def announcements(self, today: date) -> Sequence[Announcement]:
        """Return the splits of about three months from `today`."""
        found: dict[Announcement, Announcement] = {}
        check_deadline = self._client.start_deadline()
        for step in range(_DATES):
            check_deadline()
            query = {"date": (today + step * _DATE_STEP).isoformat()}
            for each in self._client.require("/api/calendar/splits", _read, _KEEP_SECONDS, query):
                # The answers overlap, and each has its own time.
                found[evolve(each, at=0)] = evolve(each, done=(each.day or today) < today)
        return list(found.values())


def _read(reply: Any, at: int) -> list[Announcement]:
    def read(row: Any) -> Announcement:
        ratio = clean_text(get_path(row, "ratio"))
        return Announcement(
            symbol=clean_text(get_path(row, "symbol"), 16).replace("/", "."),
            kind=STOCK_DIVIDEND if ratio.endswith("%") else SPLIT,
            day=try_parse(_day, get_path(row, "executionDate")),
            ratio=try_parse(_ratio, ratio),
            source=SERVICE.name,
            at=at,
        )

    if reply["status"]["rCode"] != 200:
        raise ValueError
    return parse_rows(get_path(reply, "data", "rows") or [], read)


def _day(text: str) -> date:
    month, day, year = map(int, text.split("/"))
    return date(year, month, day)


def _ratio(text: str) -> Decimal:
    """`3:1`, `1 : 4`, or a dividend in stock such as `5%`."""
    if text.endswith("%"):
        return 1 + positive(text[:-1]) / 100
    new, old = text.split(":")
    return positive(new) / positive(old)
