"""Rows from JSON and JSON Lines: rounds as objects or lists, however they are wrapped."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final, cast

from attrs import evolve, field, frozen

from vettorix.errors import FileError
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
from vettorix.rounds.files.json_nodes import Document, Members, Node, to_text
from vettorix.rounds.files.names import is_generic, read_symbols, symbol_in
from vettorix.rounds.files.table import Column, Place, Row, fault_at

MAX_DEPTH: Final = 4

# After any comments. A title such as "[NVDA rounds]" is not JSON.
_START = re.compile(r"""(?:\s*+(?://|#).*+)*+\s*+(?:\{|\[\s*+(?:[][{"'/]|\w++\s*,|\Z))""")
_GET_ROUND_DATA = ("roundId", "answer", "startedAt", "updatedAt", "answeredInRound")


@frozen
class _Scope:
    """What the wrappers around a value say of the rounds in it."""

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
    document = Document(text, source)
    return _read_items(document, document.roots(), _Scope())


def _read_items(document: Document, nodes: Iterator[Node], scope: _Scope) -> Iterator[Row]:
    """Read values of which each must be a round, or hold rounds."""
    for count, (offset, value) in enumerate(nodes, start=1):
        place = document.line(offset), count if scope.depth else None
        if isinstance(value, Members) and not _is_wrapper(value):
            fields = document.to_dict(offset, value)
            for values in _transposed(document.source, place, [*fields.values()]):
                yield _to_row(document.source, place, tuple(fields), values, scope)
        elif isinstance(value, Members) or _is_list_of_rounds(value):
            yield from _read_inside(document, (offset, value), scope)
        elif count == 1 and (names := _to_names(value)):
            scope = evolve(scope, names=names)
        else:
            values = value if isinstance(value, list) else []
            names = scope.names or (_GET_ROUND_DATA if len(values) == 5 else CLEAN_NAMES)
            if len(values) != len(names):
                cause = f"{quote(to_text(value))} is not a round. Write [{', '.join(CLEAN_NAMES)}]."
                raise fault_at(document.source, place, cause)
            yield _to_row(document.source, place, names, values, scope)


def _read_inside(document: Document, node: Node, scope: _Scope) -> Iterator[Row]:
    offset, value = node
    if scope.depth == MAX_DEPTH:
        raise document.too_deep(offset)
    scope = evolve(scope, depth=scope.depth + 1)
    if isinstance(value, Members):
        return _read_wrapper(document, offset, document.to_dict(offset, value), scope)
    return _read_items(document, document.children(offset), scope)


def _read_wrapper(
    document: Document, offset: int, fields: Mapping[str, object], scope: _Scope
) -> Iterator[Row]:
    """Read an object that holds rounds under "rounds" or the like, or under their symbols."""
    own: dict[str, str] = {
        role: value
        for key, value in fields.items()
        if isinstance(value, str) and (role := role_of(key)) and role not in REQUIRED
    }
    source, shared = document.source, {**scope.shared, **own}
    names = _to_names(fields.get("columns")) or scope.names
    # Beside "rounds", a key such as "meta" or "sources" is a remark and not a symbol.
    has_generic = any(_is_list_of_rounds(fields[key]) and is_generic(key) for key in fields)
    for key, node in document.members(offset):
        start, value = node
        if role_of(key) is Role.SYMBOL and isinstance(value, str):
            read_symbols(Column(source, Role.SYMBOL, [value], [(document.line(start), None)]))
        if not _holds_rounds(value):
            if SYMBOL.fullmatch(key) and not (has_generic or role_of(key) or is_generic(key)):
                cause = f"{key} is {quote(to_text(value))}. Give it a list of rounds."
                raise FileError(source, cause, document.line(start))
        elif is_generic(key):
            yield from _read_inside(document, node, _Scope(shared, names, scope.depth))
        elif key.isupper() or not has_generic:
            keyed = {**shared, Role.SYMBOL: own.get(Role.SYMBOL) or symbol_in(key) or key}
            yield from _read_inside(document, node, _Scope(keyed, names, scope.depth))


def _to_row(
    source: str, place: Place, names: tuple[str, ...], values: Sequence[object], scope: _Scope
) -> Row:
    header = find_header(names)
    if header and (shared := [role for role in scope.shared if role not in header.roles]):
        header = find_header((*names, *shared))
        values = [*values, *(scope.shared[role] for role in shared)]
    if not header:
        raise fault_at(source, place, describe_missing(names))
    if header.repeated:
        raise fault_at(source, place, f"{quote(header.repeated)} is given twice. Keep one.")
    return header, place, header.pick([*map(to_text, values)])


def _transposed(source: str, place: Place, values: list[object]) -> Iterable[Sequence[object]]:
    """The rows in an object: itself, unless its values are all columns, as pandas writes them."""
    if not values or not all(isinstance(value, list | Members) for value in values):
        return [values]
    columns = [
        [*(each if isinstance(each, Members) else enumerate(cast("list[object]", each)))]
        for each in values
    ]
    if len({tuple(label for label, _ in column) for column in columns}) > 1:
        raise fault_at(source, place, "its columns do not have the same rows. Export them again.")
    return ([cell for _, cell in row] for row in zip(*columns, strict=True))


def _to_names(value: object) -> tuple[str, ...] | None:
    names = tuple(map(to_text, value)) if isinstance(value, list) else ()
    return names if find_header(names) else None


def _is_wrapper(members: Members) -> bool:
    keys = [key for key, value in members if not isinstance(value, str) and _holds_rounds(value)]
    # A round may carry other data, and a wrapper may carry the latest round.
    return bool(keys) and (
        "rounds" in keys or all(role_of(key) is not Role.ANSWER for key, _ in members)
    )


def _holds_rounds(value: object) -> bool:
    if isinstance(value, Members):
        return any(isinstance(inner, list | Members) for _, inner in value)
    return _is_list_of_rounds(value)


def _is_list_of_rounds(value: object) -> bool:
    return isinstance(value, list) and (
        not value or any(isinstance(item, list | Members) for item in value)
    )
