"""The rounds that visitors practise on."""

import threading
from collections.abc import Sequence

from vettorix.chain import Feeds, Listing, Node
from vettorix.chain.rpc.outage import Outage
from vettorix.protocol import Session, Tape
from vettorix.rounds.archive import Archive


class SharedFeeds:
    """A Desk's feeds, for many threads. A tape that is held never waits for one that is not."""

    def __init__(self, node: Node) -> None:
        self._node, self._reading = node, threading.Lock()
        self._outage = Outage()
        self._archive = Archive.of(node.chain_id)
        self._tapes: dict[tuple[str, Session], Tape] = {}

    def load(self, listings: Sequence[Listing], sessions: Sequence[Session]) -> None:
        """Read what is not yet held. A symbol's feed never changes, so nothing goes stale."""
        wanted = {(each.symbol, session) for each in listings for session in sessions}
        if all(key in self._tapes for key in wanted):
            return
        with self._reading, self._outage.asking():
            missing = [key for key in wanted if key not in self._tapes]
            feeds = Feeds(self._node, {e.symbol: e.feed for e in listings}, archive=self._archive)
            feeds.load({symbol for symbol, _ in missing}, {session for _, session in missing})
            self._tapes.update({key: feeds.tape(*key) for key in missing})

    def tape(self, symbol: str, session: Session) -> Tape:
        """A tape that has been loaded."""
        return self._tapes[symbol, session]
