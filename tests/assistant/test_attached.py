import json
import sys

import pytest

from tests.support import mcp_server
from tests.support.model_server import answer, call
from tests.support.workshop import ME
from vettorix.assistant import Caller, Effect
from vettorix.assistant.mcp_client import attach, read_servers
from vettorix.assistant.registry import Registry
from vettorix.errors import FileError, InputError
from vettorix.web import serving
from vettorix.web.server import listen


@pytest.fixture(scope="module")
def url():
    app = mcp_server.server.streamable_http_app()
    with listen("127.0.0.1", 0) as listener, serving(app, listener) as base:
        yield f"{base.rstrip('/')}/mcp"


@pytest.fixture
def servers(tmp_path):
    def servers(**named):
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": named}))
        return read_servers(tmp_path / "mcp.json")

    return servers


def test_only_the_operator_makes_a_tool_a_read(shop, url, servers):
    theirs = attach(servers(web={"url": url, "reads": ["search"]}))
    assert {each.name: each.effect for each in theirs} == {
        "web__search": Effect.READ,
        "web__post": Effect.CONSEQUENTIAL,
        "web__get_price": Effect.CONSEQUENTIAL,
    }
    said = "It was $46.7B, says https://news.example/q2"
    shop.script(call(("web__search", '{"query": "x"}'), ("web__post", '{"text": "hi"}')))
    shop.script(answer(said, "e1"))
    assistant = shop.assistant(*theirs)
    waiting = assistant.start(ME, "Search the web and post it")
    assert mcp_server.posted == []
    mission = assistant.approve(ME, 1, waiting.pending.code)
    assert (mission.conclusion, mission.actions[0].outcome) == (said, "unverified")
    assert mcp_server.posted == ["hi"]


def test_a_header_is_sent_and_never_shown_and_a_refusal_is_an_error(url, servers, monkeypatch):
    monkeypatch.setenv("THEIRS", "a-long-credential")
    named = servers(web={"url": url, "headers": {"Authorization": "Bearer ${THEIRS}"}})
    tools = Registry(attach(named), secrets=named["web"].secrets)
    given = json.loads(tools.call(tools.get("web__get_price"), Caller(ME), {}))
    assert given["authorization"] == "[hidden]"
    with pytest.raises(InputError, match=r"web refused: .*Say what to find"):
        tools.call(tools.get("web__search"), Caller(ME), {"query": ""})


def test_a_command_inherits_no_secret_and_one_that_is_down_is_left_out(
    servers, monkeypatch, caplog, tmp_path
):
    monkeypatch.setenv("VETTORIX_KEY", "ours")
    monkeypatch.setenv("OPENROUTER_API_KEY", "ours")
    # Without -P, the script's neighbour http.py would hide the standard library's.
    local = {"command": sys.executable, "args": ["-P", mcp_server.__file__], "env": {"OWN": "1"}}
    gone, ended = {"command": str(tmp_path / "none")}, {"command": "false"}
    tools = Registry(attach(servers(gone=gone, ended=ended, local=local)))
    inherited = tools.get("local__get_price").run(Caller(ME), {})
    assert (inherited["OWN"], "ours" in inherited.values()) == ("1", False)
    assert "The MCP server gone gave no answer (No such file or directory)" in caplog.text
    assert "ended gave no answer (its command ended;" in caplog.text


def test_stray_spaces_in_a_command_a_url_or_a_header_are_dropped(url, servers):
    named = servers(
        web={"url": f" {url} ", "headers": {"Authorization": " Bearer\u00a0abc "}},
        local={"command": " uvx ", "args": [" kept "]},
    )
    assert (named["local"].command, named["local"].args) == ("uvx", [" kept "])
    tools = Registry(attach({"web": named["web"]}))
    assert tools.get("web__get_price").run(Caller(ME), {})["authorization"] == "Bearer abc"


def test_a_key_in_a_servers_url_is_a_secret(servers):
    named = servers(web={"url": "https://me:first@a.example/second/mcp?key=third"})
    assert {"first", "second", "third"} <= set(named["web"].secrets)


@pytest.mark.parametrize(
    ("named", "cause"),
    [
        ({"a": {}}, "give either command or url"),
        ({"a": {"url": "ftp://secret"}}, "must start with http"),
        ({"a": {"command": "x", "read": []}}, "a.read: a server's only keys are type, command"),
        ({"a": {"command": "x", "env": {"A": "${UNSET_HERE}"}}}, "UNSET_HERE is not set"),
        ({"a__b": {"command": "x"}}, "takes 1 to 20 letters"),
        ({"a": {"command": "x", "env": {"PORT": 80}}}, "env.PORT: it must be text"),
        ({"a": {"url": "http://127.0.0.1", "headers": {"A": "secret\u2026"}}}, "only ASCII"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(servers, named, cause):
    with pytest.raises(FileError, match=cause) as raised:
        servers(**named)
    assert "secret" not in str(raised.value)
