"""What a language model helps with. Nothing that it says is trusted, or acted on unseen."""

from vettorix.assistant.budget import Budget
from vettorix.assistant.chat import ChatAnswer
from vettorix.assistant.english import Reading, parse_english
from vettorix.assistant.facade import Assistant
from vettorix.assistant.missions.evidence import Evidence
from vettorix.assistant.missions.mission import ActionOutcome, Mission, MissionState, ProposedAction
from vettorix.assistant.model import Model
from vettorix.assistant.registry.tool import Caller, Effect, EffectCheck, Tool, tool
from vettorix.assistant.routines.store import Routine

__all__ = [
    "ActionOutcome",
    "Assistant",
    "Budget",
    "Caller",
    "ChatAnswer",
    "Effect",
    "EffectCheck",
    "Evidence",
    "Mission",
    "MissionState",
    "Model",
    "ProposedAction",
    "Reading",
    "Routine",
    "Tool",
    "parse_english",
    "tool",
]
