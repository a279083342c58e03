"""`vettorix delegate`, on a network that is not a sandbox, and the site's page."""

import html
import os
import re
from functools import partial
from pathlib import Path

import httpx
import pytest
from eth_account import Account

from vettorix.assistant.delegation.contracts import FRAMEWORK, POSITION_MANAGER
from vettorix.web import Settings, Site, create_app, serving


@pytest.fixture
def delegate(chain, run, tmp_path, monkeypatch):
    (tmp_path / "local.json").write_text(chain.network.to_json())
    monkeypatch.setenv("VETTORIX_NETWORK", str(tmp_path / "local.json"))
    return lambda *arguments, **options: run("delegate", *arguments, **options)


def test_from_a_new_session_key_to_its_revocation(chain, delegate, monkeypatch):
    owner = chain.owner.address
    monkeypatch.delenv("VETTORIX_SESSION_KEY")
    monkeypatch.setenv("VETTORIX_SESSION_PASSWORD", "correct horse")
    monkeypatch.setenv("VETTORIX_KEY", chain.owner.key.hex())
    # A keystore's real cost of opening would be most of this test's time.
    monkeypatch.setattr(Account, "encrypt", partial(Account.encrypt, iterations=2))
    runs = [delegate("prepare", "--days", 7, "--execute", "--yes", "--json")]
    session = runs[0].json["result"]["grant"]["session"]
    chain.rpc("anvil_setBalance", session, hex(10**18))

    monkeypatch.delenv("VETTORIX_KEY")
    runs.append(delegate("defend", 1, "--execute", "--yes", "--json"))
    assert runs[1].json["result"]["verified"]
    assert runs[1].json["result"]["paid"] == list(map(str, chain.balances(owner)))
    assert "Position 1: closed" in delegate("positions", owner).out
    assert "decreaseLiquidity 1 of 50, collect 1 of 50" in delegate("inspect", owner).out

    home = Path(os.environ["VETTORIX_HOME"])
    secret = Account.decrypt(
        (home / "session-keys" / f"{session}.json").read_text(), "correct horse"
    )
    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert secret not in kept
    assert bytes(secret).hex() not in kept.decode("latin-1") + repr(runs)

    monkeypatch.setenv("VETTORIX_KEY", chain.owner.key.hex())
    assert "The grant is revoked" in delegate("revoke", "--execute", "--yes").out
    assert delegate("inspect", owner, "--json").json["delegate"] is None


def test_nothing_is_sent_without_execute_and_a_yes(chain, delegate, monkeypatch):
    owner = chain.owner.address
    assert "This was a dry run" in delegate("prepare", owner).out
    assert delegate("revoke", owner, "--json").json["executed"] is False
    monkeypatch.setenv("VETTORIX_KEY", chain.owner.key.hex())
    assert delegate("prepare", "--yes", "--json").json["result"] is None
    for command in ("prepare", "revoke"):
        assert "no terminal to ask on" in delegate(command, "--execute").err
    declined = delegate("prepare", "--execute", stdin=b"n\n", terminal=True)
    assert (declined.code, "1. Delegate" in declined.err) == (1, True)
    assert chain.nonce(chain.owner) == 0

    assert delegate("prepare", "--execute", stdin=b"y\n", terminal=True).code == 0
    assert "Withdraw 40% of position 2" in delegate("defend", 2, "--percent", 40).out
    assert "no terminal to ask on" in delegate("defend", 2, "--execute").err
    assert chain.nonce(chain.session) == 0
    monkeypatch.setenv("VETTORIX_SESSION_KEY", chain.stranger.key.hex())
    assert "is not in VETTORIX_SESSION_KEY" in delegate("defend", 2, "--execute", "--yes").err


def test_bad_input_gets_a_sentence(chain, delegate, monkeypatch):
    def refuses(reason, *arguments):
        ran = delegate(*arguments)
        assert (ran.code, ran.out) == (2, "")
        assert reason in ran.err

    refuses("The owner is not an address", "inspect", "vitalik.eth")
    refuses("This needs a key", "prepare")
    refuses("the most allowed is 365", "prepare", chain.owner.address, "--days", 400)
    refuses("No grant of", "defend", 1)
    refuses("No such option", "defend", 1, "--keystore", "owner.json")
    monkeypatch.setenv("VETTORIX_KEY", chain.stranger.key.hex())
    refuses("The key is that of", "revoke", chain.owner.address, "--execute", "--yes")


def test_the_page_gives_the_librarys_bounds_and_the_worst_case(stage):
    with (
        Site.on_desk(stage.connect(None), stage.network, Settings()) as site,
        serving(create_app(site)) as url,
    ):
        page = httpx.get(f"{url}/delegation").raise_for_status().text
    words = html.unescape(re.sub("<[^>]+>", "", page))
    facts = "30 days", "50 of each method", "a move of 1.00%", "10 minutes", "The worst case"
    for fact in (*facts, POSITION_MANAGER, *(each.address for each in FRAMEWORK)):
        assert fact in words
