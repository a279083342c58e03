"""Stock tokens' prices, premiums and true share counts, and alerts on them.

`Market` reads reports, which `to_sheet` and `to_json` write out. `Watches` stores what users want
to be told of, and a `Watcher` checks it. Every figure carries its source and its time.
"""

from vettorix.market.display.layouts import to_sheet
from vettorix.market.display.sheet import Sheet
from vettorix.market.market import Market
from vettorix.market.measures import Figure, Missing
from vettorix.market.pricing import premium
from vettorix.market.records import Asset, Span
from vettorix.market.reports import (
    Advice,
    Agenda,
    Chart,
    Exposure,
    Flow,
    History,
    News,
    PremiumTable,
    Profile,
    Radar,
    TokenTable,
    to_json,
)
from vettorix.market.tickers import Ticker
from vettorix.market.watches.mailbox import Alert, Mailbox
from vettorix.market.watches.store import Watches
from vettorix.market.watches.tables import Watch
from vettorix.market.watches.watcher import Watcher
from vettorix.market.watches.webhook import Webhook

__all__ = [
    "Advice",
    "Agenda",
    "Alert",
    "Asset",
    "Chart",
    "Exposure",
    "Figure",
    "Flow",
    "History",
    "Mailbox",
    "Market",
    "Missing",
    "News",
    "PremiumTable",
    "Profile",
    "Radar",
    "Sheet",
    "Span",
    "Ticker",
    "TokenTable",
    "Watch",
    "Watcher",
    "Watches",
    "Webhook",
    "premium",
    "to_json",
    "to_sheet",
]
