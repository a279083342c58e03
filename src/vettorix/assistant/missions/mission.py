"""A mission as it stands."""

import json
import re
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Final, Self

from attrs import asdict, field, frozen

from vettorix.assistant.grounding.fact_checker import WITHHELD
from vettorix.assistant.tool_definition import Arguments
from vettorix.infra.text import printable

if TYPE_CHECKING:
    from vettorix.market.reports import Chart

INSUFFICIENT: Final = "The evidence is not sufficient."
MAX_RESULT: Final = 1_800
SIMULATED_PREFIX: Final = '{"simulated":true'
"""How a result on made-up prices begins."""


@frozen
class Evidence:
    """One call. The arguments are the model's words, and only a result that is `ok` counts."""

    id: str
    tool: str
    arguments: Arguments
    ok: bool
    result: str

    @property
    def call(self) -> str:
        """What was asked."""
        return format_call(self.tool, self.arguments)


def format_call(tool: str, arguments: Arguments) -> str:
    """The one spelling of a call. It is ASCII, so no character can hide from an approver."""
    return f"{tool} {json.dumps(arguments, sort_keys=True)}"


def truncate_result(result: str) -> str:
    """Shorten a result between words, since half of a number or a link is another one."""
    if len(result) <= MAX_RESULT:
        return result
    whole = re.match(r'.*[\s"]', result[: MAX_RESULT - len(" [cut]")], re.DOTALL)
    return f"{whole[0] if whole else ''} [cut]"


class MissionState(StrEnum):
    """Where a mission is."""

    RUNNING = "running"
    WAITING = "waiting"
    """For its owner to approve or decline an action."""
    ACTING = "acting"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def is_open(self) -> bool:
        """Whether it has yet to end."""
        return self in (MissionState.RUNNING, MissionState.WAITING, MissionState.ACTING)


class ActionOutcome(StrEnum):
    """What became of an action."""

    PROPOSED = "proposed"
    """It has not been tried."""
    UNVERIFIED = "unverified"
    """It was tried, and no independent read shows its change."""
    DONE = "done"


_OUTCOMES: Final = {
    ActionOutcome.PROPOSED: "Not done",
    ActionOutcome.UNVERIFIED: "UNVERIFIED, since no independent read shows the change",
    ActionOutcome.DONE: "Done, as an independent read shows",
}
RESERVED_PHRASES: Final = re.compile(
    r"^.*(?:independent\W+read|needs\W+approval\W+with\W+code).*$|\bconfidence\W+high\b",
    re.IGNORECASE | re.MULTILINE,
)
"""The verdicts that only code may give."""


@frozen(kw_only=True)
class ProposedAction:
    """A call that changes something."""

    tool: str
    arguments: Arguments
    target: str
    code: str
    """Random, so that an approval is for this action alone. Empty if it needed none."""
    asked_at: int
    outcome: ActionOutcome = field(default=ActionOutcome.PROPOSED, converter=ActionOutcome)
    before: Any = None
    """What its check read just before it."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        fields = asdict(self)
        fields["askedAt"] = fields.pop("asked_at")
        return fields

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        """Read the JSON form."""
        fields = dict(document)
        return cls(asked_at=fields.pop("askedAt"), **fields)

    def __str__(self) -> str:
        # The arguments are the model's words, so they are shown only where they must be approved.
        call = format_call(self.tool, self.arguments) if self.code else self.tool
        return printable(call + f" on {self.target}" * bool(self.target))


@frozen(kw_only=True)
class Mission:
    """An objective, its evidence, and what was concluded and done. `str` gives it as plain text."""

    id: int = 0
    owner: str
    objective: str
    state: MissionState = field(default=MissionState.RUNNING, converter=MissionState)
    conclusion: str = ""
    """The model's, held to the evidence; or why there is none."""
    citations: tuple[str, ...] = field(default=(), converter=tuple)
    confident: bool = False
    withheld: int = 0
    """How many of the conclusion's figures and links no tool had returned."""
    evidence: tuple[Evidence, ...] = ()
    actions: tuple[ProposedAction, ...] = ()
    rounds: int = 0
    calls: int = 0
    seconds: float = 0
    """Spent running. A wait for approval does not count."""
    charts: "tuple[Chart, ...]" = ()
    """Those of the run that gave this value. They are not stored."""

    @property
    def pending(self) -> ProposedAction | None:
        """The action that waits for approval."""
        return self.actions[-1] if self.state is MissionState.WAITING else None

    @property
    def headline(self) -> str:
        """One line, for a list."""
        return f"Mission {self.id}, {self.state}: {printable(self.objective)}"

    def lines(self) -> list[str]:
        """What was said and done. The lines on actions are never the model's."""
        lines = [self.conclusion] * bool(self.conclusion)
        lines += [f"{WITHHELD} stands for what no tool returned."] * bool(self.withheld)
        if any(each.result.startswith(SIMULATED_PREFIX) for each in self.evidence):
            lines.append("Prices are SIMULATED.")
        pending = self.pending
        lines += [f"{_OUTCOMES[a.outcome]}: {a}" for a in self.actions if a is not pending]
        if pending:
            lines.append(f"Mission {self.id} needs approval, with code {pending.code}: {pending}")
        return lines

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as `vettorix mission --json` prints it."""
        return asdict(self, recurse=False) | {
            "citations": list(self.citations),
            "evidence": list(map(asdict, self.evidence)),
            "actions": [each.to_dict() for each in self.actions],
            "charts": [{"token": each.asset.address, "span": each.span} for each in self.charts],
        }

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        """Read the JSON form."""
        parts: dict[str, Any] = {
            "evidence": tuple(Evidence(**each) for each in document["evidence"]),
            "actions": tuple(map(ProposedAction.from_dict, document["actions"])),
            "charts": (),
        }
        return cls(**document | parts)

    def __str__(self) -> str:
        cited = ", ".join(f"{e.id} {e.tool}" for e in self.evidence if e.id in self.citations)
        basis = f"Evidence: {cited}. Confidence: {'high' if self.confident else 'low'}."
        failed = ", ".join(f"{e.id} {e.tool}" for e in self.evidence if not e.ok)
        footer = [basis] * bool(cited) + [f"Calls that failed: {failed}."] * bool(failed)
        return "\n".join([self.headline, *self.lines(), *footer])
