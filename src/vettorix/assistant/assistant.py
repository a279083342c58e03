"""The one way in, for every front."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Final

from vettorix.assistant.chat import Chat, ChatAnswer
from vettorix.assistant.missions.manager import MissionManager
from vettorix.assistant.missions.mission import Mission
from vettorix.assistant.missions.run import MissionContext
from vettorix.assistant.missions.store import MissionStore
from vettorix.assistant.model import Model
from vettorix.assistant.registry import Registry
from vettorix.assistant.routines.pages import PageReader, source_url
from vettorix.assistant.routines.runner import MIN_INTERVAL_SECONDS, RoutineRunner, parse_interval
from vettorix.assistant.routines.store import Routine, RoutineStore
from vettorix.assistant.storage import open_database
from vettorix.assistant.tool_definition import Tool
from vettorix.errors import InputError
from vettorix.infra.database import check_database
from vettorix.infra.events import EventLogger

if TYPE_CHECKING:
    from vettorix.market import Watches

MAX_REQUEST: Final = 1_000
MIN_OBJECTIVE: Final = 6

_events = EventLogger(__name__)


class Assistant:
    """Chat, missions, schedules and tracks. Threads may share one, and processes its file.

    An `owner` is the front's name for who is asking, such as `telegram:7`. Consequential tools are
    only for `operators` and for owners that begin with `local:`. Reports go to the outbox of
    `watches`. `hosts` are those that may be tracked. With `always_ask`, a reversible change waits
    for approval too. `secrets` are hidden in all that tools give.
    """

    def __init__(
        self,
        model: Model,
        tools: Iterable[Tool],
        *,
        watches: "Watches | None" = None,
        hosts: Iterable[str] = (),
        operators: Iterable[str] = (),
        always_ask: bool = False,
        secrets: Iterable[str] = (),
        path: Path | None = None,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.model = model
        registry = Registry(tools, secrets=secrets)
        context = MissionContext(
            model=model,
            tools=registry,
            operators=frozenset(map(_owner, operators)),
            always_ask=always_ask,
            now=now,
        )
        self._database = database = open_database(path)
        self._missions, self._routines = MissionStore(database), RoutineStore(database)
        self._chat, self._manager = (
            Chat(context, self._missions),
            MissionManager(context, self._missions),
        )
        self._runner, self._watches, self._now = (
            RoutineRunner(registry, PageReader(hosts)),
            watches,
            now,
        )

    def chat(self, owner: str, text: str) -> ChatAnswer:
        """Answer a message. Raises `ModelError` or `LimitError` if the model cannot begin."""
        return self._chat.say(_owner(owner), _request(text, "message", 1))

    def start(self, owner: str, objective: str) -> Mission:
        """Run a mission until it ends or must ask. Raises `BusyError` if one of theirs runs."""
        return self._manager.start(_owner(owner), _request(objective, "objective", MIN_OBJECTIVE))

    def missions(self, owner: str) -> list[Mission]:
        """Newest first."""
        return self._manager.all(_owner(owner))

    def mission(self, owner: str, mission_id: int) -> Mission:
        """One of them."""
        self.missions(owner)
        return self._missions.get(owner, mission_id)

    def approve(self, owner: str, mission_id: int, code: str) -> Mission:
        """Do the action whose code is `mission.pending.code`, verify it, and go on."""
        return self._manager.approve(_owner(owner), mission_id, code)

    def decline(self, owner: str, mission_id: int) -> Mission:
        """End a mission that waits, without its action."""
        return self._missions.stop(_owner(owner), mission_id, "Declined.", only_waiting=True)

    def cancel(self, owner: str, mission_id: int | None = None) -> list[Mission]:
        """Stop a mission, or all that are open. One that runs stops before its next step."""
        opened = [each.id for each in self.missions(owner) if each.state.is_open]
        if mission_id is not None:
            return [self._missions.stop(owner, mission_id, "", only_waiting=False)]
        stopped = []
        for each in opened:
            # It may have ended meanwhile.
            with suppress(InputError):
                stopped.append(self._missions.stop(owner, each, "", only_waiting=False))
        return stopped

    def every(self, owner: str, objective: str, interval: str = "1h") -> tuple[Routine, Mission]:
        """Run a mission that only reads, and from then on follow the figures that it cited."""
        owner, objective = _owner(owner), _request(objective, "objective", MIN_OBJECTIVE)
        seconds = parse_interval(interval)
        self._routines.require_room("schedule", owner, objective)
        first = self._manager.start(owner, objective, only_reads=True)
        memory, now = self._runner.start_schedule(first), int(self._now())
        return self._routines.add("schedule", owner, objective, seconds, now, memory), first

    def schedules(self, owner: str) -> list[Routine]:
        """Oldest first."""
        return self._routines.all("schedule", _owner(owner))

    def unschedule(self, owner: str, schedule_id: int) -> Routine:
        """Remove one."""
        return self._routines.remove("schedule", _owner(owner), schedule_id)

    def track(self, owner: str, source: str) -> Routine:
        """Follow a page, an Atom feed, or a GitHub repository given as `owner/name`."""
        owner, url = _owner(owner), source_url(_request(source, "page", 1))
        self._routines.require_room("track", owner, url)
        memory = self._runner.start_track(url)
        return self._routines.add(
            "track", owner, url, MIN_INTERVAL_SECONDS, int(self._now()), memory
        )

    def tracks(self, owner: str) -> list[Routine]:
        """Oldest first."""
        return self._routines.all("track", _owner(owner))

    def untrack(self, owner: str, track_id: int) -> Routine:
        """Remove one."""
        return self._routines.remove("track", _owner(owner), track_id)

    def run_due(self, prefix: str, *, stop: threading.Event | None = None) -> int:
        """Take each due turn of the owners that begin with `prefix`, and say how many there were.

        It needs no model. Reports go to the outbox, from which the front delivers them.
        """
        if self._watches is None:
            raise InputError("Reports need an outbox. Give the assistant `watches`.")
        began, turns, post = int(self._now()), 0, self._watches.mailbox.post
        self._routines.post_reports(prefix, post)
        while not (stop and stop.is_set()):
            if not (due := self._routines.claim_due(prefix, began, int(self._now()))):
                break
            routine, report = self._runner.run(due)
            if routine.failures:
                _events.log(
                    logging.WARNING, f"{due.kind}_failed", id=due.id, times=routine.failures
                )
            self._routines.record(routine, report)
            self._routines.post_reports(prefix, post)
            turns += 1
        return turns

    def check_storage(self) -> None:
        """Raise `StorageError` if its file or its model's is damaged, or cannot be written."""
        check_database(self._database)
        self.model.budget.check_storage()


def _owner(owner: str) -> str:
    # Imported here because it loads web3, which turning English into rules does not need.
    from vettorix.market.watches.tables import require_user

    return require_user(owner)


def _request(text: object, what: str, least: int) -> str:
    if not isinstance(text, str) or not least <= len(text.strip()) <= MAX_REQUEST:
        raise InputError(f"The {what} must be text of {least} to {MAX_REQUEST:,} characters.")
    return text.strip().encode(errors="replace").decode()
