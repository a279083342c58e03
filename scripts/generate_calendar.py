"""Write the calendar that the Foundry script gives to its Examiner."""

import json
from pathlib import Path

from vettorix.protocol.calendar_table import CalendarTable, day_number
from vettorix.protocol.hashing import to_hex

PATH = Path(__file__).resolve().parents[1] / "solidity" / "script" / "calendar.json"


def render() -> str:
    """The file's text. Its span is fixed, so that it changes only when the calendar does."""
    table = CalendarTable.between("2025-01-01", "2039-12-31")
    document = {"firstDay": day_number(table.first_day), "codes": to_hex(table.codes)}
    return json.dumps(document, indent=2) + "\n"


if __name__ == "__main__":
    PATH.write_text(render(), "utf-8")
