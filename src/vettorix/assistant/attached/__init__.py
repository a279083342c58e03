"""Other people's MCP servers, as tools. This package needs the extra `mcp`."""
