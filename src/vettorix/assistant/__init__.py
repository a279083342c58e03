"""What a language model helps with. Nothing that it says is trusted, or acted on unseen."""

from vettorix.assistant.budget import Budget
from vettorix.assistant.chat import Answer
from vettorix.assistant.english import Reading, parse_english
from vettorix.assistant.facade import Assistant
from vettorix.assistant.missions.evidence import Evidence
from vettorix.assistant.missions.mission import Action, Mission, Outcome, State
from vettorix.assistant.model import Model
from vettorix.assistant.registry.tool import Caller, Check, Effect, Tool, tool
from vettorix.assistant.routines.store import Routine

__all__ = [
    "Action",
    "Answer",
    "Assistant",
    "Budget",
    "Caller",
    "Check",
    "Effect",
    "Evidence",
    "Mission",
    "Model",
    "Outcome",
    "Reading",
    "Routine",
    "State",
    "Tool",
    "parse_english",
    "tool",
]
