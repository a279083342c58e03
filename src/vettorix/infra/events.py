"""Structured logs: an event's name and its fields, through the standard `logging`."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from vettorix.infra.text import printable

logging.getLogger("vettorix").addHandler(logging.NullHandler())


class EventLogger:
    """A logger whose records carry `event` and `fields`, and read as a line without them."""

    def __init__(self, name: str) -> None:
        self._logger = logging.getLogger(name)

    def log(self, level: int, event: str, **fields: object) -> None:
        """Record an event."""
        text = " ".join([event, *(f"{key}={value!r}" for key, value in fields.items())])
        self._logger.log(level, "%s", text, extra={"event": event, "fields": fields})


class JsonFormatter(logging.Formatter):
    """Writes a record as one JSON object: `time`, `level`, `event` and the event's fields."""

    def format(self, record: logging.LogRecord) -> str:
        """Return the record as one line of JSON."""
        head = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds"),
            "level": record.levelname.lower(),
            "event": getattr(record, "event", None) or record.getMessage(),
        }
        fields = getattr(record, "fields", {})
        return json.dumps(head | {key: _safe(fields[key]) for key in fields}, default=str)


class TextFormatter(logging.Formatter):
    """Writes a record for a person: an event's `why`, and then its other fields."""

    def format(self, record: logging.LogRecord) -> str:
        """Return the record as one line of text."""
        fields = dict(getattr(record, "fields", {}))
        why = fields.pop("why", None) or getattr(record, "event", "").replace("_", " ")
        rest = "".join(f" ({key} {value})" for key, value in fields.items())
        return printable(f"{record.levelname.capitalize()}: {why or record.getMessage()}{rest}")


def _safe(value: Any) -> Any:
    """JavaScript rounds a number past 2^53, so such a one goes as text."""
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value
