"""Holding a model's words to what tools returned."""

from vettorix.assistant.grounding.support import WITHHELD, Support

__all__ = ["WITHHELD", "Support"]
