"""A round file as cells of text that remember their place, whatever its format was."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Final, TypeAlias

from attrs import frozen

from vettorix.errors import FileError
from vettorix.infra.text import quote
from vettorix.rounds.files.header import ColumnHeader, Role

OVER_LIMIT_REMEDY: Final = "Keep only the symbols and days that you need."

Place: TypeAlias = tuple[int | None, str | None]
"""A line and, within a JSON list, words such as `item 3`. JSON that spans lines has no line."""

Row: TypeAlias = tuple[ColumnHeader, Place, tuple[str, ...]]
"""A round's cells, in the order of its header's roles."""


@frozen
class Column:
    """The cells of one role. Units and notation are decided for all of them at once."""

    source: str
    role: Role
    cells: Sequence[str]
    places: Sequence[Place]

    def fault(self, index: int, problem: str) -> FileError:
        """The error for one cell. `problem` continues a sentence that starts by quoting it."""
        cell = self.cells[index]
        cause = f"{quote(cell)} {problem}" if cell else "is empty. Fill it in or remove the row."
        return fault_at(self.source, self.places[index], f"the {self.role} {cause}")

    def select(self, indexes: Sequence[int]) -> "Column":
        """The column with only some of its rows."""
        cells, places = [self.cells[i] for i in indexes], [self.places[i] for i in indexes]
        return Column(self.source, self.role, cells, places)


Table: TypeAlias = Mapping[Role, Column]


def to_tables(source: str, rows: Iterable[Row]) -> dict[ColumnHeader, Table]:
    """Turn rows into columns. Files that were joined end to end may give several tables."""
    groups: dict[ColumnHeader, list[Row]] = {}
    for header, run in groupby(rows, itemgetter(0)):
        groups.setdefault(header, []).extend(run)
    return {header: _to_table(source, header, group) for header, group in groups.items()}


def fault_at(source: str, place: Place, cause: str) -> FileError:
    """The error for a place in a file."""
    line, item = place
    return FileError(source, f"in {item}, {cause}" if item else cause, line)


def describe_place(place: Place) -> str:
    """Write a place as `line 3`, `item 3` or `line 1, item 3`."""
    line, item = place
    return ", ".join(filter(None, [f"line {line}" if line else None, item])) or "another row"


def _to_table(source: str, header: ColumnHeader, rows: Sequence[Row]) -> Table:
    places = [place for _, place, _ in rows]
    return {
        role: Column(source, role, [cells[at].strip() for _, _, cells in rows], places)
        for at, role in enumerate(header.roles)
    }
