"""Other people's MCP servers, as tools. This package needs the extra `mcp`."""

from vettorix.assistant.attached.client import attach
from vettorix.assistant.attached.config import Server, read_servers

__all__ = ["Server", "attach", "read_servers"]
