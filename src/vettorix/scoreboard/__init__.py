"""Track records of funded accounts and ERC-8004 agents, worked out from the chain alone.

`vettorix scoreboard sync` copies the chain's events into a SQLite file, the index (`index/`).
Scoring replays each wallet from that file (`accounting/`, `scores`), and `render_page` shows it.
"""

from vettorix.scoreboard.index.scope import default_index
from vettorix.scoreboard.pages import Page, render_page

__all__ = ["Page", "default_index", "render_page"]
