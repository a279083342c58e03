"""A census's holdings, added up by address and split into customers and venues."""

import sqlite3
import statistics
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Final, NamedTuple

from vettorix import erc8056
from vettorix.scoreboard.index.scope import DOLLAR
from vettorix.scoreboard.surveys.address_kinds import AddressKind

_THRESHOLDS: Final = (100, 1_000, 10_000, 100_000)


class HolderTotals(NamedTuple):
    """One address's holdings. Stocks with no feed are counted, and not valued."""

    address: str
    name: str | None
    looks_like_contract: bool
    kind: str | None
    positions: int
    value: int


def totals_by_address(db: sqlite3.Connection) -> Iterator[HolderTotals]:
    """Yield the totals of every address that holds anything."""
    query = """SELECT address, name, looks_like_contract, kind, amount, price
        FROM holdings JOIN tokens USING (token) LEFT JOIN kinds USING (address) ORDER BY address"""
    for _, group in groupby(db.execute(query), itemgetter(0)):
        rows = list(group)
        value = sum(erc8056.value(int(raw), int(price)) for *_, raw, price in rows if price)
        address, name, looks_like_contract, kind, *_ = rows[0]
        yield HolderTotals(address, name, looks_like_contract, kind, len(rows), value)


def sum_holdings(db: sqlite3.Connection) -> dict[str, Any]:
    """Return a census's totals as plain data. Vaults count among the customers too."""
    customers: list[int] = []
    venues: list[int] = []
    vaults: list[int] = []
    positions = 0
    for each in totals_by_address(db):
        positions += each.positions
        (venues if each.kind == AddressKind.VENUE else customers).append(each.value)
        if each.kind == AddressKind.VAULT:
            vaults.append(each.value)
    return _group(customers + venues) | {
        "positions": positions,
        "countedPositions": int(db.execute("SELECT total(counted) FROM tokens").fetchone()[0]),
        "venues": _group(venues),
        "vaults": _group(vaults),
        "customers": _group(customers)
        | {
            "meanUsd": _dollars(statistics.fmean(customers)) if customers else None,
            "medianUsd": _dollars(statistics.median(customers)) if customers else None,
            "over": {str(n): sum(each > n * DOLLAR for each in customers) for n in _THRESHOLDS},
        },
    }


def _group(values: Sequence[int]) -> dict[str, Any]:
    return {"addresses": len(values), "valueUsd": _dollars(sum(values))}


def _dollars(value: float) -> float:
    return round(value / DOLLAR, 2)
