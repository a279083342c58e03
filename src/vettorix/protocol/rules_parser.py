"""The fields of a set of rules: what each allows, and how people write it."""

import json
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from enum import StrEnum
from typing import Any, Final

from attrs import frozen

from vettorix.errors import Fault, FileError, RulesError
from vettorix.infra.json_input import parse_json
from vettorix.infra.text import printable, quote, shorten
from vettorix.protocol.amounts import exact_number, number_text, to_steps
from vettorix.protocol.symbols import MAX_SYMBOLS, to_symbol


class When(StrEnum):
    """The move from a symbol's open that triggers a buy."""

    DROP = "drop"
    RISE = "rise"


@frozen
class RuleField:
    """A value in the JSON form. `read` normalises it, or returns None if it is not allowed."""

    keyword: str
    allowed: str
    read: Callable[[object], object]


class _Object(list[tuple[str, object]]):
    """A JSON object as its pairs, since a dict would hide a repeated key."""


def _to_universe(value: object) -> tuple[str, ...] | None:
    if not isinstance(value, Sequence) or isinstance(value, str | bytes | _Object):
        return None
    if not 1 <= len(value) <= MAX_SYMBOLS:
        return None
    symbols = tuple(dict.fromkeys(filter(None, map(to_symbol, value))))
    return symbols if len(symbols) == len(value) else None


def _to_when(value: object) -> When | None:
    word = value.strip().lower() if isinstance(value, str) else None
    return next((when for when in When if when == word), None)


def to_percent(value: object) -> Decimal | None:
    """Normalise a percentage, or return None if it is not allowed."""
    tenths = to_steps(value, per_unit=10, low=5, high=100)
    if tenths is None:
        return None
    return Decimal(f"{tenths // 10}.{tenths % 10}" if tenths % 10 else tenths // 10)


def to_size(value: object) -> int | None:
    """Normalise a size, or return None if it is not allowed."""
    return to_steps(value, per_unit=1, low=10, high=100)


_PERCENT = "0.5 to 10 in steps of 0.1"
_UNIVERSE = f"a list of 1 to {MAX_SYMBOLS} different symbols, each 1 to 8 letters A-Z"
_SHAPE: Final[Mapping[str, Any]] = {
    "universe": RuleField("universe", _UNIVERSE, _to_universe),
    "entry": {
        "when": RuleField("when", '"drop" or "rise"', _to_when),
        "pct": RuleField("entry_pct", _PERCENT, to_percent),
    },
    "exit": {
        "takeProfitPct": RuleField("take_profit_pct", _PERCENT, to_percent),
        "stopPct": RuleField("stop_pct", _PERCENT, to_percent),
    },
    "sizePct": RuleField("size_pct", "a whole number from 10 to 100", to_size),
}


def parse_rules_json(text: str, source: str) -> object:
    """Parse JSON with exact numbers, keeping repeated keys for `read_fields` to report."""
    if not text.strip():
        raise FileError(source, "it is empty. It should hold the rules as a JSON object.")
    numbers = dict.fromkeys(["parse_float", "parse_int", "parse_constant"], exact_number)
    return parse_json(text, source, unique=False, object_pairs_hook=_Object, **numbers)


def read_keywords(given: Mapping[str, object]) -> dict[str, Any]:
    """Normalise the keywords of `Rules`, or raise with every fault under its keyword."""
    groups = [part.values() if isinstance(part, Mapping) else [part] for part in _SHAPE.values()]
    return read_fields(given, shape={each.keyword: each for group in groups for each in group})


def read_fields(
    document: object, source: str | None = None, shape: Mapping[str, Any] = _SHAPE
) -> dict[str, Any]:
    """Normalise the JSON form into keyword values, or raise with every fault in it."""
    values: dict[str, Any] = {}
    faults: list[Fault] = []
    _read_object(document, shape, "", values, faults)
    if faults:
        raise RulesError(faults, source)
    return values


def _read_object(
    node: object, shape: Mapping[str, Any], path: str, values: dict[str, Any], faults: list[Fault]
) -> None:
    if not isinstance(node, _Object | Mapping):
        faults.append(Fault(path or "rules", _show(node), _describe(shape)))
        return
    prefix = f"{path}." if path else ""
    seen: set[str] = set()
    for key, value in node if isinstance(node, _Object) else node.items():
        name = prefix + printable(shorten(str(key)))
        if key not in shape:
            faults.append(Fault(name, "not a known key", ", ".join(shape)))
        elif key in seen:
            faults.append(Fault(name, f"given again, as {_show(value)}", "each key once"))
        elif not isinstance(shape[key], RuleField):
            _read_object(value, shape[key], name, values, faults)
        elif (normal := shape[key].read(value)) is None:
            faults.append(Fault(name, _show(value), shape[key].allowed))
        else:
            values[shape[key].keyword] = normal
        seen.add(key)
    faults += [Fault(prefix + key, None, _describe(shape[key])) for key in shape if key not in seen]


def _describe(shape: RuleField | Mapping[str, Any]) -> str:
    return shape.allowed if isinstance(shape, RuleField) else f"an object with {', '.join(shape)}"


def _show(value: object, *, nested: bool = False) -> str:
    if isinstance(value, str):
        return quote(value)
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, _Object | Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        if nested:
            return "a list"
        return shorten(f"[{', '.join(_show(item, nested=True) for item in value[:20])}]")
    return printable(shorten(number_text(value)))
