"""Starting missions, approving their actions, and closing those whose process died."""

from contextlib import suppress
from typing import Final

from attrs import evolve

from vettorix.assistant.missions.mission import Mission, MissionState, ProposedAction
from vettorix.assistant.missions.run import MissionContext, MissionRun
from vettorix.assistant.missions.store import MissionStore
from vettorix.assistant.tool_definition import Tool
from vettorix.errors import BusyError, InputError, LimitError, ModelError

APPROVAL_SECONDS: Final = 86_400


class MissionManager:
    """Runs one mission at a time for each owner, under a lock.

    So a mission that is stored as running while the lock is free belongs to a process that died.
    """

    def __init__(self, context: MissionContext, store: MissionStore) -> None:
        self._context, self._store = context, store

    def start(self, owner: str, objective: str, *, only_reads: bool = False) -> Mission:
        """Run a new mission until it ends or needs approval."""
        with self._store.lock(owner):
            self._recover(owner)
            mission = self._store.add(Mission(owner=owner, objective=objective))
            try:
                mission = self._new_run(mission).run(only_reads=only_reads)
            except (LimitError, ModelError):
                self._store.prune(owner, unstarted=mission.id)
                raise
            self._store.prune(owner)
        return mission

    def approve(self, owner: str, mission_id: int, code: str) -> Mission:
        """Do the action that a mission waits for, and run the mission on."""
        with self._store.lock(owner):
            self._recover(owner)
            mission = self._store.get(owner, mission_id)
            if not (action := mission.pending):
                raise InputError(
                    f"Mission {mission_id} is {mission.state}, so it has no action to approve."
                )
            if code.strip().lower() != action.code:
                raise InputError(
                    f"That is not the code of the action that mission {mission_id} waits for. "
                    "Show the mission to see its code."
                )
            if self._context.now() - action.asked_at > APPROVAL_SECONDS:
                why = "It was not approved within a day."
                return self._store.stop(owner, mission_id, why, only_waiting=True)
            tool = self._tool(action)
            if not tool or tool.effect not in self._context.effects(owner):
                raise InputError(
                    f"Nothing was done: {action} is not available here. "
                    "Approve it with the options that the mission began with."
                )
            run = self._new_run(mission)
            run.act(tool)
            return run.run()

    def all(self, owner: str) -> list[Mission]:
        """List an owner's missions, newest first, once any that died are marked as failed."""
        if self._running(owner):
            with suppress(BusyError), self._store.lock(owner):
                self._recover(owner)
        return self._store.all(owner)

    def _recover(self, owner: str) -> None:
        for mission in self._running(owner):
            run = self._new_run(mission)
            if mission.state is MissionState.ACTING and (tool := self._tool(mission.actions[-1])):
                run.verify(tool)
            why = "It was interrupted. Nothing is tried again."
            self._store.save(evolve(run.mission, state=MissionState.FAILED, conclusion=why))

    def _running(self, owner: str) -> list[Mission]:
        return [each for each in self._store.all(owner) if each.state.is_open and not each.pending]

    def _tool(self, action: ProposedAction) -> Tool | None:
        tool = self._context.tools.get(action.tool)
        return tool if tool and tool.target == action.target else None

    def _new_run(self, mission: Mission) -> MissionRun:
        return MissionRun(self._context, mission, self._store.save)
