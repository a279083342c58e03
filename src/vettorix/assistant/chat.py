"""Chat. A message runs as a mission that need not cite, and is stored only if it needs approval."""

import threading
from typing import TYPE_CHECKING, Any, Final

from attrs import frozen
from cachetools import LRUCache

from vettorix.assistant.missions.mission import Mission
from vettorix.assistant.missions.run import MissionContext, MissionRun
from vettorix.assistant.missions.store import MissionStore

if TYPE_CHECKING:
    from vettorix.market.reports import Chart

MAX_ROUNDS: Final = 8

_MAX_TURNS: Final = 3
_MAX_OWNERS: Final = 1_000


@frozen
class ChatAnswer:
    """The assistant's reply to a message. `str` gives it as plain text."""

    _mission: Mission

    @property
    def charts(self) -> "tuple[Chart, ...]":
        """The charts that the model asked to have shown with it."""
        return self._mission.charts

    @property
    def mission(self) -> Mission | None:
        """The mission that it has become, if an action waits for approval."""
        return self._mission if self._mission.pending else None

    def to_dict(self) -> dict[str, Any]:
        """Return what `vettorix chat --json` prints."""
        whole = self._mission.to_dict()
        kept = {key: whole[key] for key in ("withheld", "evidence", "actions", "charts")}
        return {"text": str(self), **kept, "mission": self._mission.id or None}

    def __str__(self) -> str:
        return "\n".join(self._mission.lines())


class Chat:
    """Remembers each owner's last few turns, in memory only. Figures are read afresh each turn."""

    def __init__(self, context: MissionContext, store: MissionStore) -> None:
        self._context, self._store = context, store
        self._turns = LRUCache[str, list[str]](_MAX_OWNERS)
        self._lock = threading.Lock()

    def answer(self, owner: str, text: str) -> ChatAnswer:
        """Answer one message."""
        with self._lock:
            earlier = "".join(self._turns.get(owner, ()))
        run = MissionRun(self._context, Mission(owner=owner, objective=text))
        ended = run.run(rounds=MAX_ROUNDS - 1, must_cite=False, earlier=earlier)
        if ended.pending:
            ended = self._store.add(ended)
            self._store.prune(owner)
        turn = f"Earlier request: {text}\nYour answer: {ended.conclusion}\n"
        with self._lock:
            self._turns[owner] = [*self._turns.get(owner, ()), turn][-_MAX_TURNS:]
        return ChatAnswer(ended)
