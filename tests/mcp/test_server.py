import os
import sys

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support.model_server import RULES
from tests.support.workshop import ME, Workshop
from vettorix import Rules
from vettorix.mcp import create_server


def test_the_official_client_drives_the_command():
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "vettorix", "mcp", "--simulated"],
        env={name: os.environ[name] for name in ("VETTORIX_HOME", "PYTHONPATH")},
    )

    async def drive():
        async with Client(command) as client:
            listed = await client.list_tools()
            valid = await client.call_tool("validate_rules", {"rules": RULES})
            replay = await client.call_tool("practice", {"rules": RULES, "days": ["2026-02-02"]})
            wrong = await client.call_tool("odds", {"rules": RULES | {"sizePct": 5}})
        return listed.tools, valid.structured_content, replay.structured_content, wrong

    tools, valid, replay, wrong = anyio.run(drive)
    assert [each.name for each in tools] == ["practice", "odds", "validate_rules"]
    assert valid["rulesHash"] == f"0x{Rules.parse(RULES).hash.hex()}"
    assert (replay["simulated"], replay["days"]) == (True, ["2026-02-02"])
    assert wrong.is_error
    assert "sizePct is 5" in wrong.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_only_reads_are_listed_or_can_be_called(mode):
    shop = Workshop(None)

    async def drive():
        async with Client(create_server(shop.tools(), ME), mode=mode) as client:
            with pytest.raises(MCPError, match='no tool "close"'):
                await client.call_tool("close", {"position": 1})
            return (await client.list_tools()).tools

    listed = {each.name: each.annotations.read_only_hint for each in anyio.run(drive)}
    assert (listed, shop.log) == ({"get_price": True, "echo": True}, [])
