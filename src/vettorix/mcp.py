"""An MCP server that offers the read-only tools to other agents. It needs the extra `mcp`."""

import json
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any, Final

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from vettorix.assistant.registry import Registry
from vettorix.assistant.tool_definition import Caller, Effect, Tool
from vettorix.errors import VettorixError
from vettorix.infra.text import quote

__all__ = ["create_server", "serve_stdio"]

_INSTRUCTIONS: Final = (
    "Design and test trading rules for Vettorix's exam, and read stock tokens on Robinhood Chain. "
    "No tool changes anything. Where `simulated` is true, the prices are made up."
)


def create_server(tools: Iterable[Tool], owner: str) -> Server[Any]:
    """Build an MCP server, for `serve_stdio` or for any transport of the MCP SDK.

    Args:
        tools: Only those whose effect is `READ` are listed, or can be called.
        owner: Whom every call is made as, such as `local:me`. Only a `local:` owner's errors may
            name this machine's files and nodes.

    Raises:
        InputError: Two tools have one name.

    Example:
        >>> from mcp import Client
        >>> from vettorix.assistant.tools import offline_tools
        >>> async def list_tools():
        ...     async with Client(create_server(offline_tools(), "local:me")) as client:
        ...         return [each.name for each in (await client.list_tools()).tools]
        >>> anyio.run(list_tools)
        ['practice', 'odds', 'validate_rules']
    """
    reads = Registry(each for each in tools if each.effect is Effect.READ)
    hints = types.ToolAnnotations(read_only_hint=True)
    listed = [
        types.Tool(name=t.name, description=t.description, input_schema=t.schema, annotations=hints)
        for t in reads
    ]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := reads.get(asked.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {quote(asked.name)}.")
        call = tool, Caller(owner), asked.arguments or {}
        try:
            text = await anyio.to_thread.run_sync(reads.call, *call, abandon_on_cancel=True)
        except VettorixError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        result = json.loads(text)
        return types.CallToolResult(
            content=[types.TextContent(text=text)],
            structured_content=result if isinstance(result, dict) else None,
        )

    return Server(
        "vettorix",
        version=version("vettorix"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    """Run `server` on standard input and output, until the client closes them."""

    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)
