"""The Foundry script's calendar is the library's."""

import json
from datetime import date

from scripts import generate_calendar
from vettorix.protocol.calendar_table import CalendarTable, day_from_number

TEXT = generate_calendar.PATH.read_text("utf-8")


def test_the_file_is_what_the_generator_writes():
    assert generate_calendar.render() == TEXT, "Run: python -m scripts.generate_calendar"


def test_every_day_in_it_has_the_librarys_session():
    stored = json.loads(TEXT)
    table = CalendarTable(day_from_number(stored["firstDay"]), bytes.fromhex(stored["codes"][2:]))

    assert (table.first_day, table.last_day) == (date(2025, 1, 1), date(2039, 12, 31))
    assert table.disagreements(table.first_day, table.last_day) == ()
