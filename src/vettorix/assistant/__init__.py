"""The parts that use a language model: English to rules, chat, missions, schedules and tracks.

Nothing that a model says is trusted. Its figures are checked against what tools returned, and
an action that cannot be undone waits for approval.
"""

from vettorix.assistant.assistant import Assistant
from vettorix.assistant.budget import Budget
from vettorix.assistant.chat import ChatAnswer
from vettorix.assistant.english import Reading, parse_english
from vettorix.assistant.missions.mission import Mission, MissionState, ProposedAction
from vettorix.assistant.model import Model
from vettorix.assistant.routines.store import Routine
from vettorix.assistant.tool_definition import Caller, Effect, Tool, tool

__all__ = [
    "Assistant",
    "Budget",
    "Caller",
    "ChatAnswer",
    "Effect",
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
