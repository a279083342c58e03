"""The fields of a set of rules: what each allows, and how people write it."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Context, Decimal, InvalidOperation
from enum import StrEnum
from fractions import Fraction
from numbers import Real
from typing import Any, Final

from attrs import frozen

from vettorix.errors import Fault, FileError, InputError, RulesError, UnknownSymbolError
from vettorix.infra.arguments import expect
from vettorix.infra.json_input import describe_json_error, find_too_deep
from vettorix.infra.text import printable, quote, shorten

MAX_SYMBOLS: Final = 5
SYMBOL: Final = re.compile(r"[A-Z]{1,8}")

_NOISE = Fraction(1, 10**9)
_NUMBER = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*%?")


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


def to_symbol(value: object) -> str | None:
    """Normalise a symbol, or return None if it is not one."""
    if not isinstance(value, str) or not value.strip().isascii():
        return None
    symbol = value.strip().upper()
    return symbol if SYMBOL.fullmatch(symbol) else None


def require_symbol(value: object) -> str:
    """Normalise a symbol, or raise if it is not one."""
    if symbol := to_symbol(value):
        return symbol
    raise InputError(f"{quote(str(value))} is not a symbol: those are 1 to 8 letters A-Z.")


def require_symbols(values: Iterable[str]) -> tuple[str, ...]:
    """Normalise some symbols, each once. A lone string is one symbol, not its letters."""
    expect(Iterable, symbols=values)
    return tuple(
        dict.fromkeys(map(require_symbol, [values] if isinstance(values, str) else values))
    )


def require_known(symbols: Iterable[str], place: str, known: Collection[str]) -> None:
    """Refuse the first symbol that `place` does not have."""
    for symbol in symbols:
        if symbol not in known:
            raise UnknownSymbolError(symbol, place, known)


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


def to_steps(value: object, *, per_unit: int, low: int, high: int) -> int | None:
    """Read a number, however JSON or a person writes it, as a count of `1 / per_unit` steps.

    Returns None if it is no number, is between two steps, or is outside `low` to `high`.
    """
    is_number = isinstance(value, Real | Decimal | str) and not isinstance(value, bool)
    match = _NUMBER.fullmatch(_spell(value).strip()) if is_number else None
    number = _to_decimal(match[1]) if match else None
    # The exponent is checked first: 1e999999999 is short to write and ruinous to expand.
    if not isinstance(number, Decimal) or abs(number.adjusted()) > 40:
        return None
    steps = round(Fraction(number) * per_unit)
    on_step = abs(Fraction(number) - Fraction(steps, per_unit)) < _NOISE
    return steps if on_step and low <= steps <= high else None


def _to_decimal(text: str) -> Decimal | str:
    try:
        return Decimal(text, Context(traps=[InvalidOperation]))
    except InvalidOperation:
        return text


def _spell(value: object) -> str:
    # `str` refuses an int of thousands of digits.
    return str(Decimal(value) if type(value) is int else value)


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
    if find_too_deep(text) is not None:
        raise FileError(source, "it is nested too deeply to be a set of rules.")
    try:
        return json.loads(
            text,
            object_pairs_hook=_Object,
            parse_float=_to_decimal,
            parse_int=_to_decimal,
            parse_constant=_to_decimal,
        )
    except json.JSONDecodeError as error:
        raise FileError(source, describe_json_error(error), error.lineno) from None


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
            faults.append(Fault(name, _show(value), f"no such key, only {', '.join(shape)}"))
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
    return printable(shorten(_spell(value)))
