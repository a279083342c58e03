"""Corporate actions as the chain recorded them, with the notice that each gave."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from enum import StrEnum

from attrs import frozen

from vettorix.chain import Address, Log
from vettorix.erc8056 import MultiplierHistory, Update
from vettorix.errors import InputError
from vettorix.market.pricing import from_units
from vettorix.market.records import Asset
from vettorix.protocol.hashing import to_hex


class Progress(StrEnum):
    """What became of an update."""

    SCHEDULED = "scheduled"
    APPLIED = "applied"
    CLEARED = "cleared"
    """Another took its place before its time."""


@frozen(kw_only=True)
class Action:
    """A change of multiplier. It changes no balance, and no raw token's price but by a dividend."""

    asset: Asset
    old: Decimal
    new: Decimal
    announced_at: int
    effective_at: int
    notice: int
    """The seconds between its first event and its effect."""
    progress: Progress
    transaction: str
    source: str


def list_actions(
    assets: Sequence[Asset],
    updates: Mapping[Address, Sequence[tuple[Update, Log]]],
    now: int,
    count: int,
    time_of: Callable[[Log], int],
    source: str,
) -> tuple[tuple[Action, ...], int]:
    """The newest `count`, and how many there are in all."""
    found = [
        (asset, *each)
        for asset in assets
        for each in _distinct(updates.get(asset.address, ()), now)
    ]
    found.sort(key=lambda each: (each[1].block, each[1].log_index), reverse=True)
    actions = (
        Action(
            asset=asset,
            old=from_units(update.old),
            new=from_units(update.new),
            announced_at=time_of(log),
            effective_at=update.effective_at,
            notice=update.effective_at - time_of(log),
            progress=progress,
            transaction=to_hex(log.transaction_hash),
            source=source,
        )
        for asset, update, log, progress in found[:count]
    )
    return tuple(actions), len(found)


def _distinct(
    events: Sequence[tuple[Update, Log]], now: int
) -> Iterator[tuple[Update, Log, Progress]]:
    """An update that was emitted again is one action, known from its first event."""
    try:
        steps = set(MultiplierHistory(update for update, _ in events).steps)
    except InputError:
        # Only a look-alike's events can fail to fit together.
        return
    first = None
    for (update, log), following in zip(events, [*events[1:], None], strict=False):
        first = first or (update, log)
        if following and _terms(following[0]) == _terms(update):
            continue
        if update.new != update.old:
            due = Progress.APPLIED if update.effective_at <= now else Progress.SCHEDULED
            yield *first, due if update in steps else Progress.CLEARED
        first = None


def _terms(update: Update) -> tuple[int, int, int]:
    return update.old, update.new, update.effective_at
