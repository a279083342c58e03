"""Track records of funded accounts and ERC-8004 agents. The command line fills the index."""

from vettorix.scoreboard.index.scope import default_index
from vettorix.scoreboard.pages import Page, render_page

__all__ = ["Page", "default_index", "render_page"]
