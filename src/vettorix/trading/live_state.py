"""What a live engine remembers, and the JSON in which it is saved."""

import json
from typing import Any, Final

from attrs import asdict, define, field

from vettorix.errors import InputError
from vettorix.infra.json_input import is_too_deep
from vettorix.infra.text import decode_text
from vettorix.protocol.book import Book, Position, Reason, Trade
from vettorix.protocol.calendar import Session, to_day
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.protocol.rules import Rules
from vettorix.protocol.tape import Round
from vettorix.trading.orders import Order, Side

FORMAT: Final = "vettorix.live"
FORMAT_VERSION: Final = 1


@define
class SymbolState:
    """One symbol's feed so far."""

    latest: Round
    low: int
    high: int
    ended: Reason | None = None
    """Why no further round of it is traded on."""
    exit: Reason | None = None
    """Why its position is being sold."""
    answers: list[int] = field(factory=list)
    """Those taken in the second of `latest`, which is all that tells rounds with no id apart."""

    def is_new(self, round_: Round) -> bool:
        """Whether a round is neither older than the latest nor one that was taken already."""
        latest = self.latest
        if not self.answers or round_.updated_at != latest.updated_at:
            return round_.updated_at >= latest.updated_at
        if round_.id and round_.phase == latest.phase:
            return round_.id > latest.id
        return round_.answer not in self.answers

    def take(self, round_: Round) -> None:
        """Make a round the latest."""
        same_second = round_.updated_at == self.latest.updated_at
        self.answers = [*self.answers, round_.answer] if same_second else [round_.answer]
        self.latest = round_


@define
class LiveState:
    """Everything that a live engine needs to go on."""

    session: Session
    flatten_at: int
    stale_after: int
    book: Book
    clock: int = 0
    orders: int = 0
    watches: dict[str, SymbolState] = field(factory=dict)
    pending: dict[str, Order] = field(factory=dict)
    trades: list[Trade] = field(factory=list)


def dump_state(state: LiveState) -> str:
    """Write the state, with a checksum: trading on from a damaged one would cost money."""
    body = asdict(state)
    body["session"]["day"] = state.session.day.isoformat()
    body["book"] |= {"rules": state.book.rules.canonical, "entered": sorted(state.book.entered)}
    return json.dumps(
        {"format": FORMAT, "version": FORMAT_VERSION, "checksum": _checksum(body), "state": body}
    )


def load_state(saved: str | bytes) -> LiveState:
    """Read what `dump_state` wrote."""
    text = saved if isinstance(saved, str) else decode_text(saved, "The saved engine")
    try:
        document = None if is_too_deep(text) else json.loads(text)
    except ValueError as error:
        raise InputError(f"The saved engine is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("This is not a saved engine. Pass what `save` returned.")
    if document.get("version") != FORMAT_VERSION:
        raise InputError("The engine was saved by a newer Vettorix. Upgrade to restore it.")
    if document.get("checksum") != _checksum(document.get("state")):
        raise InputError("The saved engine was changed or damaged: its checksum does not match.")

    body = document["state"]
    book = body["book"]
    return LiveState(
        session=Session(**body["session"] | {"day": to_day(body["session"]["day"])}),
        flatten_at=body["flatten_at"],
        stale_after=body["stale_after"],
        book=Book(
            rules=Rules.parse(book["rules"]),
            cash=book["cash"],
            held=book["held"],
            positions={key: Position(**_typed(row)) for key, row in book["positions"].items()},
            thresholds=book["thresholds"],
            entered=set(book["entered"]),
        ),
        clock=body["clock"],
        orders=body["orders"],
        watches={key: SymbolState(**_typed(row)) for key, row in body["watches"].items()},
        pending={key: Order(**_typed(row)) for key, row in body["pending"].items()},
        trades=[Trade(**_typed(row)) for row in body["trades"]],
    )


def _typed(row: dict[str, Any]) -> dict[str, Any]:
    """Turn a row's rounds and words back into their classes."""
    words = {"side": Side, "reason": Reason, "ended": Reason, "exit": Reason}
    typed = {key: Round(**value) for key, value in row.items() if isinstance(value, dict)}
    return row | typed | {key: words[key](row[key]) for key in words if row.get(key)}


def _checksum(body: object) -> str:
    return to_hex(keccak256(json.dumps(body, sort_keys=True).encode()))
