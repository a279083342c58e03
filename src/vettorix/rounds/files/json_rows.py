"""Rows from JSON and JSON Lines: rounds as objects or lists, however they are wrapped."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Final

from attrs import evolve, field, frozen

from vettorix.errors import FileError
from vettorix.infra.json_input import parse_json_lines
from vettorix.infra.text import quote
from vettorix.protocol.symbols import SYMBOL
from vettorix.rounds.files.header import (
    CLEAN_NAMES,
    REQUIRED,
    Role,
    describe_missing,
    find_header,
    role_of,
)
from vettorix.rounds.files.names import is_generic, symbol_in
from vettorix.rounds.files.table import OVER_LIMIT_REMEDY, Place, Row, fault_at

MAX_WRAPPERS: Final = 4
MAX_CONTAINERS: Final = 300_000
MAX_VALUES: Final = 1_000_000

# After any comments. A title such as "[NVDA rounds]" is not JSON.
_START = re.compile(r"""(?:\s*+(?://|#).*+)*+\s*+(?:\{|\[\s*+(?:[][{"'/]|\w++\s*,|\Z))""")
# No JSON string spans lines, so a line that starts this way is never data.
_COMMENT = re.compile(r"^[ \t]*(?://|#).*", re.MULTILINE)
_GET_ROUND_DATA = ("roundId", "answer", "startedAt", "updatedAt", "answeredInRound")


@frozen
class _Scope:
    """What the lists and objects around a value say of the rounds in it."""

    source: str
    shared: Mapping[str, str] = field(factory=dict)
    """A symbol, phase or decimals given once for all."""
    names: tuple[str, ...] | None = None
    """The columns of rounds that are written as lists."""
    depth: int = 0


def is_json(text: str) -> bool:
    """Whether a text sets out to be JSON or JSON Lines, whatever its file is called."""
    return bool(_START.match(text))


def read_json_rows(text: str, source: str) -> Iterator[Row]:
    """Every round in a JSON or JSON Lines text."""
    # Each of these costs time and memory to decode, however few bytes it takes.
    for count, limit, things in (
        (text.count("[") + text.count("{"), MAX_CONTAINERS, "lists and objects"),
        (text.count(","), MAX_VALUES, "values"),
    ):
        if count > limit:
            cause = f"it has more than the limit of {limit:,} {things}. {OVER_LIMIT_REMEDY}"
            raise FileError(source, cause)
    values = parse_json_lines(_COMMENT.sub("", text), source)
    return _read_items((((line, None), value) for line, value in values), _Scope(source))


def _read_items(items: Iterable[tuple[Place, object]], scope: _Scope) -> Iterator[Row]:
    """Read values of which each must be a round, or hold rounds."""
    for index, (place, value) in enumerate(items):
        if isinstance(value, dict) and not _is_wrapper(value):
            for cells in _transposed(scope.source, place, [*value.values()]):
                yield _to_row(place, tuple(value), cells, scope)
        elif isinstance(value, dict) or _holds_rounds(value):
            yield from _read_inside(place, value, scope)
        elif index == 0 and (names := _to_names(value)):
            scope = evolve(scope, names=names)
        else:
            cells = value if isinstance(value, list) else []
            names = scope.names or (_GET_ROUND_DATA if len(cells) == 5 else CLEAN_NAMES)
            if len(cells) != len(names):
                cause = f"{quote(_text(value))} is not a round. Write [{', '.join(CLEAN_NAMES)}]."
                raise fault_at(scope.source, place, cause)
            yield _to_row(place, names, cells, scope)


def _read_inside(place: Place, value: Any, scope: _Scope) -> Iterator[Row]:
    if scope.depth == MAX_WRAPPERS:
        raise FileError(scope.source, "it is nested too deeply to be rounds.", place[0])
    scope = evolve(scope, depth=scope.depth + 1)
    if isinstance(value, dict):
        return _read_wrapper(place, value, scope)
    owner = f" of {quote(symbol)}" if (symbol := scope.shared.get(Role.SYMBOL)) else ""
    items = (((place[0], f"item {n}{owner}"), item) for n, item in enumerate(value, start=1))
    return _read_items(items, scope)


def _read_wrapper(place: Place, fields: Mapping[str, object], scope: _Scope) -> Iterator[Row]:
    """Read an object that holds rounds under "rounds" or the like, or under their symbols."""
    own: dict[str, str] = {
        role: value
        for key, value in fields.items()
        if isinstance(value, str) and (role := role_of(key)) and role not in REQUIRED
    }
    names = _to_names(fields.get("columns")) or scope.names
    scope = evolve(scope, shared={**scope.shared, **own}, names=names)
    # Beside "rounds", a key such as "meta" or "sources" is a remark and not a symbol.
    has_generic = any(
        isinstance(value, list) and _holds_rounds(value) and is_generic(key)
        for key, value in fields.items()
    )
    for key, value in fields.items():
        if not _holds_rounds(value):
            if SYMBOL.fullmatch(key) and not (has_generic or role_of(key) or is_generic(key)):
                cause = f"{key} is {quote(_text(value))}. Give it a list of rounds."
                raise fault_at(scope.source, place, cause)
        elif is_generic(key):
            yield from _read_inside(place, value, scope)
        elif key.isupper() or not has_generic:
            keyed = {**scope.shared, Role.SYMBOL: own.get(Role.SYMBOL) or symbol_in(key) or key}
            yield from _read_inside(place, value, evolve(scope, shared=keyed))


def _to_row(place: Place, names: tuple[str, ...], cells: Sequence[object], scope: _Scope) -> Row:
    header = find_header(names)
    if header and (shared := [role for role in scope.shared if role not in header.roles]):
        header = find_header((*names, *shared))
        cells = [*cells, *(scope.shared[role] for role in shared)]
    if not header:
        raise fault_at(scope.source, place, describe_missing(names))
    if header.repeated:
        raise fault_at(scope.source, place, f"{quote(header.repeated)} is given twice. Keep one.")
    return header, place, header.pick([*map(_text, cells)])


def _transposed(source: str, place: Place, values: list[Any]) -> Iterable[Sequence[object]]:
    """The rows in an object: itself, unless its values are all columns, as pandas writes them."""
    if not values or not all(isinstance(value, list | dict) for value in values):
        return [values]
    columns = [each if isinstance(each, dict) else dict(enumerate(each)) for each in values]
    if len(set(map(tuple, columns))) > 1:
        raise fault_at(source, place, "its columns do not have the same rows. Export them again.")
    return zip(*(column.values() for column in columns), strict=True)


def _text(value: object) -> str:
    """A value as the text of a cell. A container is only sketched, for a message."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return f"[{', '.join(item if isinstance(item, str) else '...' for item in value[:9])}]"
    return "{...}" if isinstance(value, dict) else json.dumps(value)


def _to_names(value: object) -> tuple[str, ...] | None:
    names = tuple(map(_text, value)) if isinstance(value, list) else ()
    return names if find_header(names) else None


def _is_wrapper(fields: Mapping[str, object]) -> bool:
    keys = [key for key, value in fields.items() if _holds_rounds(value)]
    # A round may carry other data, and a wrapper may carry the latest round.
    return bool(keys) and ("rounds" in keys or Role.ANSWER not in map(role_of, fields))


def _holds_rounds(value: object) -> bool:
    if not isinstance(value, list | dict):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return value == [] or any(isinstance(each, list | dict) for each in inner)
