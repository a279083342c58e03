"""A report laid out for any front: a terminal, a page and a chat show the same words."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Final, Self

from attrs import frozen

from vettorix.chain import Address
from vettorix.infra.formats import (
    format_time,
)
from vettorix.market.measures import Figure, Measure, Missing
from vettorix.market.records import Asset, Authenticity

STALE: Final = "Stale: the exchange is closed or halted, or the share's price is not recent."

_MAX_NAMED: Final = 4


@frozen
class Cell:
    """One cell of a `Sheet`: plain text, with the figure behind it and what it could link to."""

    text: str
    measure: Measure | None = None
    token: Address | None = None
    url: str | None = None
    is_warning: bool = False

    @classmethod
    def of(cls, measure: Measure, write: Callable[[Decimal], str]) -> Self:
        """Show a `measure` by `write`, marked if it is stale. A missing one is a dash."""
        if isinstance(measure, Missing):
            return cls("-", measure)
        text = write(measure.value)
        return cls(f"{text} stale" if measure.stale else text, measure)

    @classmethod
    def naming(cls, asset: Asset) -> Self:
        """Show an `asset`'s label, as a warning if it may be a fake."""
        is_doubtful = asset.authenticity in (Authenticity.LOOKALIKE, Authenticity.UNCHECKED)
        return cls(asset.label, token=asset.address, is_warning=is_doubtful)

    @property
    def origin(self) -> str:
        """Where and when its figure is from, or why there is none."""
        if isinstance(self.measure, Figure):
            return cite(self.measure.source, self.measure.at)
        return "" if self.measure is None else self.measure.why


@frozen(kw_only=True)
class Sheet:
    """A report laid out as text, from `to_sheet`: some facts, a table and notes.

    `str(sheet)` is plain text. To draw it your own way, read the fields and `footnotes()`. A cell
    may quote a token's name or a headline, so never show its text as markup.
    """

    title: str
    facts: Sequence[tuple[str, Cell]] = ()
    """Labelled values, shown above the table."""
    columns: Sequence[str] = ()
    """The table's headings."""
    labels: int = 1
    """How many of the first columns are text. The rest are numbers, best aligned right."""
    rows: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()

    @property
    def is_blank(self) -> bool:
        """Whether it has places for figures, and every one is missing."""
        cells = [*(cell for _, cell in self.facts), *(cell for row in self.rows for cell in row)]
        measures = [cell.measure for cell in cells if cell.measure is not None]
        return bool(measures) and not any(measures)

    def footnotes(self) -> list[str]:
        """Return the notes, the reasons for the table's gaps, and its figures' sources.

        :meta private:
        """
        cells = [cell for row in self.rows for cell in row]
        figures = [cell.measure for cell in cells if isinstance(cell.measure, Figure)]
        times: dict[str, int] = {}
        for figure in sorted(figures, key=lambda each: (" + " in each.source, each.at)):
            for source in figure.source.split(" + "):
                times.setdefault(source, figure.at)
        notes = [*self.notes, *self._gaps()]
        if any(each and each.stale for each in (*figures, *(c.measure for _, c in self.facts))):
            notes.append(STALE)
        if times:
            notes.append(f"From {'; '.join(cite(source, at) for source, at in times.items())}.")
        return notes

    def lines(self, max_rows: int | None = None) -> list[str]:
        """Return it as plain text for a narrow screen, with one line to a row.

        Args:
            max_rows: Show only so many rows, and count the rest.
        """
        facts = [
            f"{label}: {cell.text} ({cell.origin})" if cell.origin else f"{label}: {cell.text}"
            for label, cell in self.facts
        ]
        rows = [self._line(row) for row in self.rows[:max_rows]]
        if left_out := len(self.rows) - len(rows):
            rows.append(f"and {left_out} more")
        blocks = [block for block in (facts, rows, self.footnotes()) if block]
        return [self.title, *(line for block in blocks for line in ("", *block))]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def _line(self, row: Sequence[Cell]) -> str:
        parts = [
            cell.text if place < self.labels else f"{column[0].lower()}{column[1:]} {cell.text}"
            for place, (column, cell) in enumerate(zip(self.columns, row, strict=True))
            if cell.text
        ]
        return " · ".join([*parts, *(cell.url for cell in row if cell.url)])

    def _gaps(self) -> Iterator[str]:
        names: dict[str, Counter[str]] = {}
        for row in self.rows:
            for cell in row:
                if isinstance(cell.measure, Missing):
                    names.setdefault(cell.measure.why, Counter())[row[0].text] += 1
        for why, rows in names.items():
            yield f"{', '.join(rows) if len(rows) <= _MAX_NAMED else f'{len(rows)} rows'}: {why}"


def cite(source: str, at: int) -> str:
    """Write a `source` with its Unix time `at`, as `Yahoo, 2026-10-20 13:30:00 UTC`."""
    return f"{source}, {format_time(at)}"
