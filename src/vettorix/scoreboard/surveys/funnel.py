"""From registrations to agents that could be benchmarked. It counts owners, not identities."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Final, Self

from attrs import frozen

from vettorix.errors import FileError
from vettorix.infra.json_input import load_json
from vettorix.infra.serialization import to_plain
from vettorix.infra.text import quote, read_text
from vettorix.scoreboard.index.view import IndexView
from vettorix.scoreboard.subjects import IndexedSubjects

_MAX_BYTES: Final = 64 << 20


@frozen
class Movement:
    """A stock transfer to or from an owner."""

    owner: str
    block: int
    has_feed: bool
    priced: bool
    """Whether its transaction has a Uniswap v3 swap."""


@frozen
class Mover:
    """An owner's movements since it first registered."""

    owner: str
    movements: int
    with_feed: int
    priced: int


@frozen
class Funnel:
    """How many registered agents' owners pass each test. Each stage is a part of the last."""

    registrations: int
    owners: int
    movers: Sequence[Mover]

    @classmethod
    def of(cls, registered: Sequence[tuple[str, int]], movements: Iterable[Movement]) -> Self:
        """Count the `movements` of each owner since it `registered`, given as owner and block."""
        since = dict(sorted(registered, reverse=True))
        moved: Mapping[str, list[Movement]] = defaultdict(list)
        for each in movements:
            if each.owner in since and each.block >= since[each.owner]:
                moved[each.owner].append(each)
        movers = [
            Mover(owner, len(own), sum(m.has_feed for m in own), sum(m.priced for m in own))
            for owner, own in sorted(moved.items())
        ]
        return cls(len(registered), len(since), movers)

    @classmethod
    def from_index(cls, view: IndexView) -> Self:
        """Count from an index, which has watched each owner's wallet since it registered."""
        indexed, roster = IndexedSubjects(view), view.scope.roster
        agents = (each for each in indexed.subjects if each.kind == "agent")
        registered = [(indexed.first_owners[each.number], each.since) for each in agents]
        movements = (
            Movement(owner, t.block, bool(roster[t.token].feed), bool(view.swaps(t.block, t.tx)))
            for owner in {owner for owner, _ in registered}
            for t in view.transfers(owner)
            if t.token in roster and t.change
        )
        return cls.of(registered, movements)

    @classmethod
    def from_recording(cls, folder: Path) -> Self:
        """Count from the files in `folder` that Assay published, or raise `FileError`."""
        logs, swaps, registered = (
            load_json(path, _MAX_BYTES)
            for name in ("agent_stock_logs", "receipt-has-swap", "registrations")
            for path in [folder / f"{name}.json"]
        )
        try:
            feeds = {row["ticker"] for row in _table(folder / "chainlink-feeds.csv")}
            tokens = _table(folder / "stock-tokens.csv")
            covered = {row["address"].lower() for row in tokens if row["symbol"] in feeds}
            movements = [
                Movement(
                    log["frm" if log["side"] == "from" else "to"].lower(),
                    int(log["block"]),
                    log["token"].lower() in covered,
                    swaps[log["tx"]] is True,
                )
                for log in logs
            ]
            owners = [(each["owner"].lower(), int(each["block"])) for each in registered]
        except KeyError as error:
            raise FileError(str(folder), f"its files lack {quote(error.args[0])}.") from None
        except (AttributeError, TypeError, ValueError, OverflowError, csv.Error):
            raise FileError(
                str(folder), "its files do not have the layout of those that Assay published."
            ) from None
        return cls.of(owners, movements)

    @property
    def stages(self) -> dict[str, int]:
        """The count at each stage. `strict` allows no unpriced movement, not even a gift."""
        covered = [each for each in self.movers if 2 * each.with_feed >= each.movements]
        return {
            "registrations": self.registrations,
            "owners": self.owners,
            "moved": len(self.movers),
            "covered": len(covered),
            "benchmarkable": sum(2 * each.priced > each.movements for each in covered),
            "strict": sum(each.priced == each.movements for each in covered),
        }

    def to_dict(self) -> dict[str, Any]:
        """Return the stages and the movers as plain data."""
        return {**self.stages, "movers": to_plain(self.movers)}


def _table(path: Path) -> list[dict[str, Any]]:
    return list(csv.DictReader(read_text(path, _MAX_BYTES).splitlines()))
