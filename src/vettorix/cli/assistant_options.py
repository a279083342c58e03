"""The options from which `chat`, `mission`, `bot`, `serve` and `mcp` build their assistant."""

from collections.abc import Iterable
from typing import Any

import click

from vettorix.assistant import Assistant, Model, Tool
from vettorix.assistant.tools import network_tools, offline_tools
from vettorix.cli import options
from vettorix.cli.market_options import market_options, open_market
from vettorix.cli.options import F, VariableOption
from vettorix.cli.parse import model_options
from vettorix.errors import InputError
from vettorix.market import Watches

Flags = dict[str, Any]

operator_option = click.option(
    "--operator",
    metavar="OWNER",
    multiple=True,
    cls=VariableOption,
    envvar="VETTORIX_OPERATORS",
    help="Who may use tools that cannot be undone, as telegram:USER_ID or api:NAME. "
    "Repeat it for several.",
)


def assistant_options(command: F) -> F:
    """Add the model's options, --servers, --allow-host and --always-ask, for `open_assistant`."""
    servers = click.option(
        "--servers",
        metavar="FILE",
        cls=VariableOption,
        envvar="VETTORIX_MCP_SERVERS",
        help="A JSON file of mcpServers, whose tools the assistant may use.",
    )
    hosts = click.option(
        "--allow-host",
        metavar="HOST",
        multiple=True,
        cls=VariableOption,
        envvar="VETTORIX_TRACK_HOSTS",
        help="A host whose pages may be tracked. Repeat it for several.",
    )
    ask = click.option("--always-ask", is_flag=True, help="Ask before reversible changes too.")
    return model_options(servers(hosts(ask(command))))


def open_assistant(
    flags: Flags, model: Model, tools: Iterable[Tool], watches: Watches | None
) -> Assistant:
    """Build the assistant, and take its options out of `flags`. It connects to any --servers."""
    secrets: list[str] = []
    if path := flags.pop("servers"):
        options.require_extra("Attaching a server", "mcp", "mcp")
        from vettorix.assistant.mcp_client import attach, read_servers

        servers = read_servers(path)
        tools = (*tools, *attach(servers))
        secrets = [secret for each in servers.values() for secret in each.secrets]
    return Assistant(
        model,
        tools,
        secrets=secrets,
        watches=watches,
        hosts=flags.pop("allow_host"),
        operators=flags.pop("operator", ()),
        always_ask=flags.pop("always_ask"),
    )


def source_options(command: F) -> F:
    """Add the market's options, --rounds, --simulated and --terms, for `open_tools`."""
    offline = options.rounds_option(options.simulated_option(options.terms_option(command)))
    return market_options(offline)


def open_tools(flags: Flags) -> tuple[list[Tool], Watches]:
    """Build the tools, and take their options out of `flags`.

    With --rounds or --simulated, no tool uses a chain.
    """
    network, rpc, desk, provider = map(flags.pop, ("network", "rpc", "desk", "provider"))
    path, simulated, terms = map(flags.pop, ("rounds", "simulated", "terms"))
    is_offline = simulated or path is not None
    options.require_one_source(network or desk, path, simulated)
    if terms is not None and not is_offline:
        raise InputError("--terms goes with --rounds or --simulated. A Desk has its own.")
    watches = Watches(open_market(network, rpc, desk, provider))
    if is_offline:
        rounds = options.read_rounds(path, simulated)
        return offline_tools(rounds, options.read_terms(terms)), watches
    return network_tools(watches), watches
