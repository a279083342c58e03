"""True positions, premiums and alerts. Every figure carries its source and its time."""

from vettorix.market.documents import to_json
from vettorix.market.figures import Figure, Missing
from vettorix.market.market import Market
from vettorix.market.pricing import premium
from vettorix.market.records import Span, Standing
from vettorix.market.sheets import to_sheet
from vettorix.market.watches.mailbox import Alert
from vettorix.market.watches.store import Watches
from vettorix.market.watches.watcher import Watcher
from vettorix.market.watches.webhook import Webhook

__all__ = [
    "Alert",
    "Figure",
    "Market",
    "Missing",
    "Span",
    "Standing",
    "Watcher",
    "Watches",
    "Webhook",
    "premium",
    "to_json",
    "to_sheet",
]
