"""`vettorix mcp`."""

import logging
import signal
from typing import Any

import click

from vettorix.cli.assistant_options import open_tools, source_options
from vettorix.cli.market_watch import user_option
from vettorix.cli.options import require_extra
from vettorix.cli.service import logging_to, on_signals
from vettorix.infra.events import JsonFormatter


@click.command()
@source_options
@user_option
def mcp(user: str, **flags: Any) -> None:
    """Serve the read tools over MCP, on standard input and output. It needs no model."""
    require_extra("The MCP server", "mcp", "mcp")
    from vettorix.mcp import create_server, serve_stdio

    tools, _ = open_tools(flags)
    # It has nothing to finish, and an orderly exit would wait for the thread that reads input.
    with on_signals(signal.SIG_DFL), logging_to(JsonFormatter(), logging.WARNING):
        serve_stdio(create_server(tools, user))
