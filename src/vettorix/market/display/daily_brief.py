"""The day's market in one message."""

from typing import Final

from attrs import evolve

from vettorix.market.display.layouts import to_sheet
from vettorix.market.market import Market
from vettorix.market.records import Authenticity
from vettorix.protocol.calendar import utc_day

_ROWS: Final = 5


def write_brief(market: Market) -> str:
    """Write the widest premiums, the multipliers about to change and the announced actions."""
    wall, radar, agenda = market.wall(), market.radar(), market.agenda()
    sheets = [to_sheet(wall)]
    sheets[0] = evolve(sheets[0], rows=sheets[0].rows[: min(_ROWS, len(wall.rows))])
    if scheduled := tuple(
        each
        for each in radar.rows
        if each.asset.pending and each.asset.authenticity is Authenticity.LISTED
    ):
        sheets.append(to_sheet(evolve(radar, rows=scheduled)))
    sheets.append(to_sheet(agenda))
    parts = ("\n".join(each.lines(_ROWS)) for each in sheets)
    return "\n\n".join([f"The brief for {utc_day(market.now())}", *parts])
