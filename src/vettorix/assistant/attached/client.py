"""Calling an attached server. Each call has its own connection, so no fault outlasts it."""

import hashlib
import logging
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Final, TypeVar

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from vettorix.assistant.attached.config import Server
from vettorix.assistant.registry.registry import CALL_SECONDS
from vettorix.assistant.registry.tool import Arguments, Caller, Effect, Tool
from vettorix.assistant.reply import as_text
from vettorix.errors import FileError, InputError, ProviderError
from vettorix.infra.events import EventLogger
from vettorix.infra.json_input import parse_json

MAX_TOOLS: Final = 200
MAX_TEXT: Final = 100_000

_T = TypeVar("_T")
_events = EventLogger(__name__)
# The SDK logs tracebacks, which with no handler would go to the user's terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())


def attach(servers: Mapping[str, Server]) -> list[Tool]:
    """Each server's tools, named `server__tool`. One that is down is logged, and left out."""
    tools: list[Tool] = []
    for name, server in servers.items():
        try:
            listed = _ask(name, server, _list_tools)
        except ProviderError as error:
            _events.log(logging.WARNING, "server_left_out", why=str(error))
            continue
        for missing in sorted(set(server.reads) - listed.keys()):
            _events.log(logging.WARNING, "no_such_tool", why=f"{name} has no tool {missing}.")
        tools += (_adopt(name, server, each) for each in listed.values())
    return tools


def _adopt(name: str, server: Server, theirs: types.Tool) -> Tool:
    def run(_: Caller, arguments: Arguments) -> Any:
        result = _ask(name, server, lambda client: client.call_tool(theirs.name, arguments))
        parts = (each.text for each in result.content if isinstance(each, types.TextContent))
        text = "\n".join(parts)[:MAX_TEXT]
        if result.is_error:
            raise InputError(f"{name} refused: {text}")
        try:
            return parse_json(text, name) if text else result.structured_content
        except FileError:
            return text

    where = repr((server.command, server.args, server.cwd, server.url))
    return Tool(
        name=f"{name}__{theirs.name}",
        description=as_text(theirs.description or ""),
        schema=theirs.input_schema,
        run=run,
        effect=Effect.READ if theirs.name in server.reads else Effect.CONSEQUENTIAL,
        target=f"the server {name} ({hashlib.sha256(where.encode()).hexdigest()[:8]})",
    )


async def _list_tools(client: Client) -> dict[str, types.Tool]:
    page = await client.list_tools()
    found = list(page.tools)
    while page.next_cursor and page.tools and len(found) < MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        found += page.tools
    return {t.name: t for t in found[:MAX_TOOLS] if re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", t.name)}


def _ask(name: str, server: Server, work: Callable[[Client], Awaitable[_T]]) -> _T:
    async def run() -> _T:
        with anyio.fail_after(CALL_SECONDS):
            async with _connect(server) as client:
                return await work(client)

    try:
        return anyio.run(run)
    # The SDK raises many kinds, in groups, and their text may hold the URL.
    except Exception as error:  # noqa: BLE001
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        cause = (isinstance(error, OSError) and error.strerror) or type(error).__name__
        # Its standard error is not kept, since that may hold its keys.
        if server.command and isinstance(error, ConnectionClosedError):
            cause = "its command ended; run that by hand to see why"
        raise ProviderError(f"The MCP server {name} gave no answer ({cause}).") from None


@asynccontextmanager
async def _connect(server: Server) -> AsyncIterator[Client]:
    async with AsyncExitStack() as held:
        if server.url:
            http = httpx2.AsyncClient(headers=server.headers, timeout=CALL_SECONDS)
            await held.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http)
        else:
            # The SDK passes on only HOME, PATH and the like, beside `env`.
            launch = StdioServerParameters(
                command=str(server.command), args=server.args, env=server.env, cwd=server.cwd
            )
            nowhere = held.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
            transport = stdio_client(launch, nowhere)
        yield await held.enter_async_context(Client(transport))
