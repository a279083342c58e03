"""Announced splits and dividends, matched to the stock tokens."""

from collections.abc import Sequence
from datetime import date
from functools import partial

from vettorix.market.figures import Figure, Measure, Missing, attempt
from vettorix.market.providers.interfaces import Calendar
from vettorix.market.records import Announcement, Asset
from vettorix.market.reports import Agenda, Expected
from vettorix.protocol.calendar import utc_day

# The multiplier moves near the day that a calendar gives, and not always on it.
_NEAR_DAYS = 4


def read_agenda(
    calendars: Sequence[Calendar], assets: Sequence[Asset], today: date, notes: Sequence[str]
) -> Agenda:
    """Where two calendars tell of one action, the first is believed."""
    listed, notes = {each.symbol: each for each in assets}, list(notes)
    found: dict[tuple[str, date | None, bool], Expected] = {}
    for calendar in calendars:
        if isinstance(told := attempt(partial(calendar.announcements, today)), Missing):
            notes.append(told.why)
            continue
        for each in told:
            is_over = each.done or (each.ratio and each.day and each.day < today)
            if (asset := listed.get(each.symbol)) and not is_over:
                key = each.symbol, each.day, each.ratio is None
                found.setdefault(key, Expected(asset, each, _after(asset, each, today)))
    if not calendars:
        notes.append("No calendar is turned on, so nothing announced is known.")
    rows = sorted(found.values(), key=lambda e: (e.announcement.day or date.max, e.asset.symbol))
    return Agenda(
        tuple(each for each in rows if each.announcement.ratio),
        tuple(each for each in rows if each.announcement.dividend),
        tuple(notes),
    )


def _after(asset: Asset, told: Announcement, today: date) -> Measure:
    if told.ratio is None:
        return Missing("A dividend's step depends on the price at which it is reinvested.")
    if not (multiplier := asset.multiplier):
        return multiplier
    moved = asset.effective_at and not asset.pending and utc_day(asset.effective_at)
    if moved and abs(((told.day or today) - moved).days) <= _NEAR_DAYS:
        return Missing("The multiplier has just moved, and may hold this split already.")
    ratio = Figure(told.ratio, told.source, told.at)
    return multiplier.derive(multiplier.value * told.ratio, ratio)
