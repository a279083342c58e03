"""What a language model helps with. Nothing that it says is trusted, or acted on unseen."""

from vettorix.assistant.budget import Budget
from vettorix.assistant.chat import Answer
from vettorix.assistant.english import Reading, parse_english
from vettorix.assistant.facade import Assistant
from vettorix.assistant.missions.mission import Mission
from vettorix.assistant.model import Model
from vettorix.assistant.registry import Caller, Check, Effect, Tool, tool
from vettorix.assistant.routines.store import Routine

__all__ = [
    "Answer",
    "Assistant",
    "Budget",
    "Caller",
    "Check",
    "Effect",
    "Mission",
    "Model",
    "Reading",
    "Routine",
    "Tool",
    "parse_english",
    "tool",
]
