"""What requests may hold. One table reads a field, from JSON or a form, and documents it."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, Final
from urllib.parse import parse_qsl

from attrs import frozen
from fastapi import Request

from vettorix.assistant.english import MAX_SENTENCE, require_sentence
from vettorix.assistant.facade import MAX_REQUEST, MIN_OBJECTIVE
from vettorix.chain.abi.address import ZERO_ADDRESS, Address, to_address
from vettorix.errors import InputError
from vettorix.infra.json_input import parse_json
from vettorix.infra.text import decode_text, printable, quote, shorten
from vettorix.protocol import Rules, Session
from vettorix.protocol.calendar import to_day
from vettorix.trading.engine import to_sessions
from vettorix.web.problems import ProblemError, blaming, invalid

MAX_DAYS: Final = 60
MAX_ID: Final = 2**53 - 1

_EXAMPLE: Final = {
    "universe": ["NVDA", "TSLA"],
    "entry": {"when": "drop", "pct": 1},
    "exit": {"takeProfitPct": 1.5, "stopPct": 1},
    "sizePct": 50,
}


@frozen
class Field:
    """`read` normalises a value or raises `InputError`."""

    read: Callable[[Any], object]
    schema: Mapping[str, Any]


def _day(value: object) -> date:
    if not isinstance(value, str):
        raise InputError("A day is text, such as 2026-10-20.")
    return to_day(value)


def _days(value: object) -> list[Session]:
    if not isinstance(value, list) or len(value) > MAX_DAYS:
        raise InputError(f"The days are a list of up to {MAX_DAYS} dates, such as 2026-10-20.")
    return to_sessions([*map(_day, value)])


def _address(role: str) -> Field:
    def read(value: object) -> Address:
        if (address := to_address(str(value), role)) == ZERO_ADDRESS:
            raise InputError(f"The {role} cannot be the zero address.")
        return address

    return Field(read, {"type": "string", "pattern": "^0x[0-9a-fA-F]{40}$"})


def _id(value: object) -> int:
    text = str(value).strip()
    if not (text.isascii() and text.isdigit() and len(text) < 20 and 0 < int(text) <= MAX_ID):
        raise InputError(f"{quote(text)} is not an exam's id, a whole number from 1.")
    return int(text)


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise InputError("It must be text.")
    return value


def _rules_schema() -> dict[str, Any]:
    """With its one definition written in place, since OpenAPI would look for it elsewhere."""
    schema = Rules.json_schema()
    percent = json.dumps(schema.pop("$defs")["percent"])
    del schema["$schema"]
    text = json.dumps(schema).replace('{"$ref": "#/$defs/percent"}', percent)
    return {**json.loads(text), "examples": [_EXAMPLE]}


_DATE: Final = {"type": "string", "format": "date"}
_ID: Final = Field(_id, {"type": "integer", "minimum": 1, "maximum": MAX_ID})
_FIELDS: Final = {
    "rules": Field(Rules.parse, _rules_schema()),
    "days": Field(_days, {"type": "array", "items": _DATE, "maxItems": MAX_DAYS}),
    "commitDay": Field(_day, _DATE),
    "sentence": Field(
        require_sentence, {"type": "string", "minLength": 1, "maxLength": MAX_SENTENCE}
    ),
    "objective": Field(
        _string, {"type": "string", "minLength": MIN_OBJECTIVE, "maxLength": MAX_REQUEST}
    ),
    "code": Field(_string, {"type": "string"}),
    "agent": _address("agent"),
    "payee": _address("payee"),
    "after": _ID,
    "exam": _ID,
}


class Body:
    """One required field and some optional ones. As a dependency, it reads them from JSON."""

    def __init__(self, required: str, *optional: str) -> None:
        self._required, self._names = required, (required, *optional)

    @property
    def openapi(self) -> dict[str, Any]:
        """For a route's `openapi_extra`."""
        schema = {
            "type": "object",
            "properties": {name: _FIELDS[name].schema for name in self._names},
            "required": [self._required],
            "additionalProperties": False,
        }
        content = {"application/json": {"schema": schema}}
        return {"requestBody": {"required": True, "content": content}}

    def read(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Each field's value, or None; or a problem with every fault."""
        values: dict[str, Any] = dict.fromkeys(self._names)
        faults = {
            _name(key): f"{quote(key)} is not one of {', '.join(self._names)}."
            for key in [key for key in given if key not in values][:10]
        }
        if given.get(self._required) is None:
            faults[self._required] = f"The field {self._required} is missing or empty."
        for name in self._names:
            try:
                with blaming(name):
                    if given.get(name) is not None:
                        values[name] = _FIELDS[name].read(given[name])
            except ProblemError as problem:
                faults |= problem.faults
        if faults:
            raise invalid(faults)
        return values

    async def __call__(self, request: Request) -> dict[str, Any]:
        """Read a request, whatever type of content it claims."""
        with blaming("body", 400):
            text = decode_text(await request.body(), "The body")
            document = parse_json(text, "The body")
            if not isinstance(document, dict):
                raise InputError(f"The body must be an object with {', '.join(self._names)}.")
        json.loads(text, object_pairs_hook=_refuse_repeats)
        return self.read(document)


async def posted_form(request: Request) -> dict[str, str]:
    """A form's fields, less those left blank."""
    pairs = parse_qsl((await request.body()).decode(errors="replace"))
    return {name: value for name, value in pairs if value.strip()}


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise invalid({_name(key): f"{quote(key)} is given twice."})


def _name(key: str) -> str:
    return printable(shorten(key))
