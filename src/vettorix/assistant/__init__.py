"""What a language model helps with. Nothing that it says is trusted, or acted on unseen."""

from vettorix.assistant.budget import Budget
from vettorix.assistant.chat import ChatAnswer
from vettorix.assistant.english import Reading, parse_english
from vettorix.assistant.facade import Assistant
from vettorix.assistant.missions.evidence import Evidence
from vettorix.assistant.missions.mission import ActionOutcome, Mission, ProposedAction, MissionState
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
    "Model",
    "ProposedAction",
    "Reading",
    "Routine",
    "MissionState",
    "Tool",
    "parse_english",
    "tool",
]
