"""The `Assistant`, through which the command line, the site and the bot use a model."""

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
    """Answers chat, runs missions, and follows figures and pages, with a model and tools.

    A mission pursues one objective and cites its evidence. A schedule reads a mission's figures
    again at an interval, and a track follows a web page; both report only on change.

    Each method takes an `owner`, the name of who is asking as `channel:id`, such as `local:me` or
    `telegram:7`. An owner sees only their own missions, schedules and tracks. Any method raises
    `InputError` for a malformed owner, and `StorageError` if the file cannot be used. Threads may
    share one assistant, and processes may share its file.

    Args:
        model: The language model.
        tools: What the model may call, such as `offline_tools()` or `network_tools(watches)`.
        watches: Its mailbox takes the reports of schedules and tracks. Only `run_due` needs it.
        hosts: The only hosts that `track` may read, such as `github.com`.
        operators: The owners who may use consequential tools, as every `local:` owner may.
        always_ask: Whether reversible changes wait for approval too.
        secrets: Texts to hide in whatever tools return, beside the environment's keys.
        path: The SQLite file. By default, `assistant.sqlite` in the data folder.
        now: Gives the time in Unix seconds.

    Raises:
        InputError: Two tools have one name, or a host or an operator is malformed.

    Example:
        >>> from vettorix.assistant.tools import offline_tools
        >>> assistant = Assistant(Model.from_environment(), offline_tools())
        >>> assistant.missions("local:me")
        []
        >>> print(assistant.start("local:me", "Would buying NVDA's dips pass?"))  # doctest: +SKIP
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
            operators=frozenset(map(_require_owner, operators)),
            always_ask=always_ask,
            now=now,
        )
        self._database = database = open_database(path)
        self._missions, self._routines = MissionStore(database), RoutineStore(database)
        self._chat = Chat(context, self._missions)
        self._manager = MissionManager(context, self._missions)
        self._runner = RoutineRunner(registry, PageReader(hosts))
        self._watches, self._now = watches, now

    def chat(self, owner: str, text: str) -> ChatAnswer:
        """Answer a message, with the owner's last three turns in mind.

        Args:
            owner: Who is asking.
            text: The message, of up to 1,000 characters.

        Raises:
            InputError: The text is empty or too long.
            ModelError: The model failed before any tool was called.
            LimitError: The model's budget, or the owner's allowance, is spent.
        """
        return self._chat.answer(_require_owner(owner), _require_text(text, "message", 1))

    def start(self, owner: str, objective: str) -> Mission:
        """Run a mission until it ends, or until an action needs approval.

        A failure after the first tool call is not raised: the mission is returned as `failed`.

        Args:
            owner: Who is asking.
            objective: What to find out or do, in 6 to 1,000 characters of English.

        Raises:
            InputError: The objective is too short or too long, or the owner has 20 open missions.
            BusyError: Another of the owner's missions is running.
            ModelError: The model failed before any tool was called.
            LimitError: The model's budget, or the owner's allowance, is spent.
        """
        return self._manager.start(
            _require_owner(owner), _require_text(objective, "objective", MIN_OBJECTIVE)
        )

    def missions(self, owner: str) -> list[Mission]:
        """List the `owner`'s missions, newest first. The last 20 are kept."""
        return self._manager.all(_require_owner(owner))

    def mission(self, owner: str, mission_id: int) -> Mission:
        """Get the `owner`'s mission `mission_id`. Raises `InputError` if there is none."""
        self.missions(owner)
        return self._missions.get(owner, mission_id)

    def approve(self, owner: str, mission_id: int, code: str) -> Mission:
        """Do the action that a mission waits for, check its effect, and run the mission on.

        An action that has waited for over a day is not done, and its mission is cancelled.

        Args:
            owner: Whose mission it is.
            mission_id: The mission's `id`.
            code: Its `pending.code`.

        Raises:
            InputError: No action waits, the code is wrong, or this assistant lacks the tool.
            BusyError: Another of the owner's missions is running.
            VettorixError: The state before the action could not be read, so nothing was done.
        """
        return self._manager.approve(_require_owner(owner), mission_id, code)

    def decline(self, owner: str, mission_id: int) -> Mission:
        """End the `owner`'s mission `mission_id` without the action that it waits for.

        Raises:
            InputError: There is no such mission, or it is not waiting.
        """
        return self._missions.stop(
            _require_owner(owner), mission_id, "Declined.", only_waiting=True
        )

    def cancel(self, owner: str, mission_id: int | None = None) -> list[Mission]:
        """Stop the `owner`'s mission `mission_id`, or by default all that are open.

        Returns:
            The missions that were stopped. One that is running is returned as it stands, and stops
            before its next step.

        Raises:
            InputError: There is no such mission, or it has ended.
        """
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
        """Run a mission that only reads, and schedule the tool calls that it cited.

        `run_due` then repeats those calls, with no model, and reports the figures that move.

        Args:
            owner: Who is asking. Each owner can have 5 schedules.
            objective: What to find out. It replaces any schedule with the same objective.
            interval: From `15m` to `30d`, in whole minutes, hours or days.

        Returns:
            The schedule, and the mission that began it.

        Raises:
            InputError: The interval is not valid, or the owner has too many schedules.
            VettorixError: The mission cited no figure; or anything that `start` raises.
        """
        owner, objective = (
            _require_owner(owner),
            _require_text(objective, "objective", MIN_OBJECTIVE),
        )
        seconds = parse_interval(interval)
        self._routines.require_room("schedule", owner, objective)
        first = self._manager.start(owner, objective, only_reads=True)
        memory, now = self._runner.start_schedule(first), int(self._now())
        return self._routines.add("schedule", owner, objective, seconds, now, memory), first

    def schedules(self, owner: str) -> list[Routine]:
        """List the `owner`'s schedules, oldest first."""
        return self._routines.all("schedule", _require_owner(owner))

    def unschedule(self, owner: str, schedule_id: int) -> Routine:
        """Remove and return the `owner`'s schedule `schedule_id`, or raise `InputError`."""
        return self._routines.remove("schedule", _require_owner(owner), schedule_id)

    def track(self, owner: str, source: str) -> Routine:
        """Read a page now, and have `run_due` report when it changes. It looks every 15 minutes.

        Args:
            owner: Who is asking. Each owner can have 20 tracks.
            source: The URL of a page or an Atom feed, or a GitHub repository as `owner/name`.

        Raises:
            InputError: Its host is not in `hosts`, it is not text, or the owner has too many.
            VettorixError: It could not be read.
        """
        owner, url = _require_owner(owner), source_url(_require_text(source, "page", 1))
        self._routines.require_room("track", owner, url)
        memory = self._runner.start_track(url)
        return self._routines.add(
            "track", owner, url, MIN_INTERVAL_SECONDS, int(self._now()), memory
        )

    def tracks(self, owner: str) -> list[Routine]:
        """List the `owner`'s tracks, oldest first."""
        return self._routines.all("track", _require_owner(owner))

    def untrack(self, owner: str, track_id: int) -> Routine:
        """Remove and return the `owner`'s track `track_id`, or raise `InputError`."""
        return self._routines.remove("track", _require_owner(owner), track_id)

    def run_due(self, prefix: str, *, stop: threading.Event | None = None) -> int:
        """Run each schedule and track that is due, and post its report to the mailbox of `watches`.

        It calls no model. One that fails five times in a row is paused, and its owner is told.

        Args:
            prefix: Only for owners whose names begin with this, such as `telegram:`.
            stop: Once it is set, no further one is begun.

        Returns:
            How many were run.

        Raises:
            InputError: The assistant was made without `watches`.
        """
        if self._watches is None:
            raise InputError("Reports have nowhere to go. Make the assistant with `watches=`.")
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


def _require_owner(owner: str) -> str:
    # Imported here because it loads web3, which turning English into rules does not need.
    from vettorix.market.watches.tables import require_user

    return require_user(owner)


def _require_text(text: object, what: str, least: int) -> str:
    if not isinstance(text, str) or not least <= len(text.strip()) <= MAX_REQUEST:
        raise InputError(f"The {what} must be text of {least} to {MAX_REQUEST:,} characters.")
    return text.strip().encode(errors="replace").decode()
