"""A mission's loop: ask the model, call tools, check actions. Its limits bind any model."""

import json
import secrets
from collections.abc import Callable, Collection, Iterable
from typing import Any, Final

from attrs import evolve, frozen

from vettorix.assistant.completion import UnusableAnswerError
from vettorix.assistant.grounding.fact_checker import WITHHELD, FactChecker
from vettorix.assistant.missions import decision
from vettorix.assistant.missions.decision import MAX_CALLS_PER_ROUND, Conclusion, ToolCall
from vettorix.assistant.missions.mission import (
    INSUFFICIENT,
    RESERVED_PHRASES,
    ActionOutcome,
    Evidence,
    Mission,
    MissionState,
    ProposedAction,
    format_call,
    truncate_result,
)
from vettorix.assistant.model import Model
from vettorix.assistant.registry import Registry
from vettorix.assistant.tool_definition import Arguments, Caller, Effect, Tool
from vettorix.errors import InputError, LimitError, ModelError, VettorixError

MAX_ROUNDS: Final = 6
"""The most rounds of tool calls. One last round follows, which can only be an answer."""
MAX_CALLS: Final = 20
MAX_SECONDS: Final = 300
MAX_ANSWER: Final = 2_000

_MAX_IDLE_ROUNDS: Final = 2


@frozen(kw_only=True)
class MissionContext:
    """The model, the tools and the policy that all of an assistant's missions share."""

    model: Model
    tools: Registry
    operators: Collection[str]
    always_ask: bool
    now: Callable[[], float]

    def effects(self, owner: str) -> set[Effect]:
        """Return the effects allowed to an owner. Consequential tools use the operator's keys."""
        trusted = Caller(owner).is_local or owner in self.operators
        return set(Effect) if trusted else {Effect.READ, Effect.REVERSIBLE}


class MissionRun:
    """A mission under way. `save` stores it, and says whether its owner has cancelled it."""

    def __init__(
        self,
        context: MissionContext,
        mission: Mission,
        save: Callable[[Mission], bool] = lambda _: False,
    ) -> None:
        self.mission = mission
        self._context, self._tools, self._store = context, context.tools, save
        self._caller = Caller(mission.owner)
        self._began = context.now() - mission.seconds

    def run(
        self,
        *,
        rounds: int = MAX_ROUNDS,
        must_cite: bool = True,
        only_reads: bool = False,
        earlier: str = "",
    ) -> Mission:
        """Run until it ends or needs approval. A model's failure before any call is raised."""
        request = f"{earlier}Request: {self.mission.objective}"
        effects = {Effect.READ} if only_reads else self._context.effects(self.mission.owner)
        offered, idle = self._tools.choose(self.mission.objective, effects, earlier), 0
        while self._is_running():
            is_last = (
                self.mission.rounds >= rounds or idle >= _MAX_IDLE_ROUNDS or self._is_at_limit()
            )
            try:
                decided = self._decide(request, offered, is_last, must_cite, idle)
            except (LimitError, ModelError) as error:
                if not self.mission.evidence:
                    raise
                self._save(state=MissionState.FAILED, conclusion=str(error))
                break
            if not self._is_running():
                break
            if isinstance(decided, Conclusion):
                self._conclude(decided, request, must_cite)
            elif is_last:
                self._save(
                    state=MissionState.FAILED,
                    conclusion=f"{INSUFFICIENT} The model gave no answer.",
                )
            else:
                idle = 0 if self._make_calls(decided, offered) else idle + 1
        return evolve(self.mission, charts=tuple(self._caller.charts))

    def act(self, tool: Tool) -> None:
        """Do the last action once, and verify it. Raises if its check cannot read beforehand."""
        action = self.mission.actions[-1]
        before = self._read_check(tool, action)
        # Stored first: after a crash it is known to have been tried, and is never tried again.
        if self._save_action(MissionState.ACTING, outcome=ActionOutcome.UNVERIFIED, before=before):
            self._save_action(MissionState.CANCELLED, outcome=ActionOutcome.PROPOSED)
            return
        self._call(tool, action.arguments)
        self._save()
        self.verify(tool)

    def verify(self, tool: Tool) -> None:
        """Compare the state with what it was before the last action."""
        action = self.mission.actions[-1]
        if not tool.check:
            self._save(state=MissionState.RUNNING)
            return
        try:
            after = self._read_check(tool, action)
        except VettorixError as error:
            self._fail(f"The action could not be checked. {error}")
            return
        if tool.check.shows(action.before, after, action.arguments):
            seen = json.dumps({"before": action.before, "after": after})
            self._record(f"check of {tool.name}", {}, True, seen)
            self._save_action(MissionState.RUNNING, outcome=ActionOutcome.DONE)
        else:
            # The model is not asked again, so it cannot claim otherwise.
            faults = [each.result for each in self.mission.evidence[-1:] if not each.ok]
            self._fail(" ".join(["The action shows no effect so far.", *faults]))

    def _fail(self, why: str) -> None:
        """End the mission. `why` is redacted, since a tool's error may repeat the model's words."""
        why, withheld = _fact_checker(self.mission.objective, self.mission.evidence).redact(why)
        self._save(state=MissionState.FAILED, conclusion=why, withheld=withheld)

    def _is_running(self) -> bool:
        if self.mission.state is MissionState.RUNNING and self._save():
            self._save(state=MissionState.CANCELLED)
        return self.mission.state is MissionState.RUNNING

    def _is_at_limit(self) -> bool:
        return self.mission.calls >= MAX_CALLS or self.mission.seconds >= MAX_SECONDS

    def _decide(
        self, request: str, offered: list[Tool], is_last: bool, must_cite: bool, idle: int
    ) -> Conclusion | list[ToolCall]:
        mission = self.mission
        shape = decision.schema(
            [] if is_last else offered,
            [each.id for each in mission.evidence if each.ok],
            may_answer=bool(mission.evidence) or not must_cite,
        )
        note = "Answer now." if is_last else "Your last turn made no new call." * bool(idle)
        self._update(rounds=mission.rounds + 1)
        try:
            answer = self._context.model.ask(
                decision.instructions(offered),
                decision.question(request, mission.evidence, note),
                shape,
                client=None if self._caller.is_local else mission.owner,
                is_new=mission.rounds == 0,
            )
        except UnusableAnswerError:
            return []
        return decision.read(answer)

    def _conclude(self, said: Conclusion, request: str, must_cite: bool) -> None:
        evidence = self.mission.evidence
        cited = [each for each in evidence if each.ok and each.id in said.citations]
        if must_cite and not cited:
            self._save(state=MissionState.COMPLETED, conclusion=INSUFFICIENT)
            return
        text, withheld = _fact_checker(request, evidence).redact(said.text[:MAX_ANSWER])
        text, forged = RESERVED_PHRASES.subn(WITHHELD, text)
        withheld += forged
        observations = {each.result for each in cited}
        self._save(
            state=MissionState.COMPLETED,
            conclusion=text or INSUFFICIENT,
            withheld=withheld,
            citations=[each.id for each in cited],
            confident=said.confident and len(observations) >= 2 and not withheld,
        )

    def _make_calls(self, calls: list[ToolCall], offered: list[Tool]) -> bool:
        """Make a round's calls, and say whether any was new."""
        first = self.mission.calls
        for call in calls:
            is_full = self.mission.calls - first >= MAX_CALLS_PER_ROUND
            if is_full or self._is_at_limit() or not self._is_running():
                break
            self._dispatch(call, next((t for t in offered if t.name == call.tool), None))
        return self.mission.calls > first

    def _dispatch(self, call: ToolCall, tool: Tool | None) -> None:
        arguments: Arguments = {}
        # A call that cannot be read has no name, or a sound one would count as its repeat.
        name, fault = "unknown", None
        try:
            if tool is None:
                raise InputError("That is not a tool on offer.")
            arguments, name = call.arguments(), tool.name
            arguments = tool.validate(arguments)
        except InputError as error:
            fault = str(error)
        if self._is_repeat(name, arguments, is_read=not tool or tool.effect is Effect.READ):
            return
        self._update(calls=self.mission.calls + 1)
        if fault or not tool:
            self._record(name, arguments, False, str(fault))
        elif tool.effect is Effect.READ:
            self._call(tool, arguments)
        else:
            self._propose(tool, arguments)

    def _is_repeat(self, name: str, arguments: Arguments, *, is_read: bool) -> bool:
        acted = {format_call(each.tool, each.arguments) for each in self.mission.actions}
        for each in reversed(self.mission.evidence):
            if each.call == format_call(name, arguments):
                return True
            # What was read before an action may have changed since.
            if is_read and each.call in acted:
                break
        return False

    def _propose(self, tool: Tool, arguments: Arguments) -> None:
        asks = tool.effect is not Effect.REVERSIBLE or self._context.always_ask
        action = ProposedAction(
            tool=tool.name,
            arguments=arguments,
            target=tool.target,
            code=secrets.token_hex(4) if asks else "",
            asked_at=int(self._context.now()),
        )
        actions = (*self.mission.actions, action)
        if asks:
            if self._save(state=MissionState.WAITING, actions=actions):
                self._save(state=MissionState.CANCELLED)
            return
        self._update(actions=actions)
        try:
            self.act(tool)
        except VettorixError as error:
            self._record(tool.name, arguments, False, str(error))

    def _read_check(self, tool: Tool, action: ProposedAction) -> Any:
        if not (check := tool.check):
            return None
        return json.loads(
            self._tools.call_once(tool.name, check.read, self._caller, action.arguments)
        )

    def _call(self, tool: Tool, arguments: Arguments) -> None:
        try:
            ok, result = True, self._tools.call(tool, self._caller, arguments)
        except VettorixError as error:
            ok, result = False, str(error)
        self._record(tool.name, arguments, ok, result)

    def _record(self, name: str, arguments: Arguments, ok: bool, result: str) -> None:
        evidence = self.mission.evidence
        entry = Evidence(f"e{len(evidence) + 1}", name, arguments, ok, truncate_result(result))
        self._update(evidence=(*evidence, entry))

    def _save_action(self, state: MissionState, **changes: Any) -> bool:
        *earlier, last = self.mission.actions
        return self._save(state=state, actions=(*earlier, evolve(last, **changes)))

    def _update(self, **changes: Any) -> None:
        seconds = round(self._context.now() - self._began, 3)
        self.mission = evolve(self.mission, seconds=seconds, **changes)

    def _save(self, **changes: Any) -> bool:
        """Update the mission and store it, and return whether it has been cancelled."""
        self._update(**changes)
        return self._store(self.mission)


def _fact_checker(request: str, evidence: Iterable[Evidence]) -> FactChecker:
    """Build a checker that knows the figures and links of a mission's evidence."""
    checker = FactChecker(request)
    for each in evidence:
        checker.add_arguments(json.dumps(each.arguments, ensure_ascii=False))
        if each.ok:
            checker.add_result(f"{each.id} {each.result}")
    return checker
