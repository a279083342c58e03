"""The read tools, served to other agents. This package needs the extra `mcp`."""

from vettorix.mcp.server import create_server, serve_stdio

__all__ = ["create_server", "serve_stdio"]
