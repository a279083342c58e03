"""What a tool is, and the one place through which tools are chosen and called."""

from vettorix.assistant.registry.registry import Registry
from vettorix.assistant.registry.tool import Caller, Check, Effect, Tool, tool

__all__ = ["Caller", "Check", "Effect", "Registry", "Tool", "tool"]
