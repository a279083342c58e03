"""The library as tools. Each result leads with its summary, since a model sees only the start."""

from vettorix.assistant.tools.library import network_tools, offline_tools

__all__ = ["network_tools", "offline_tools"]
