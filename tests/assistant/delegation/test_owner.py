import sqlite3
from contextlib import closing
from types import SimpleNamespace

import attrs
import pytest

from tests.support.anvil import anvil, funded_key
from tests.support.delegation import CHAIN_ID, deploy_metamask
from tests.support.paths import ROOT
from vettorix.assistant.delegation import Delegations, GrantScope
from vettorix.assistant.delegation.contracts import (
    DELEGATOR,
    FRAMEWORK,
    MANAGER,
    POSITION_MANAGER,
    require_code,
)
from vettorix.assistant.delegation.grant import GrantMethod
from vettorix.assistant.delegation.status import GrantState
from vettorix.assistant.delegation.store import GrantStore
from vettorix.chain import Node
from vettorix.chain.abi.address import ZERO_ADDRESS
from vettorix.errors import ChainError, InputError, StorageError, WrongChainError


def test_preparing_sends_one_authorisation_for_this_chain_alone(chain, delegations):
    assert str(delegations.inspect(chain.owner)).startswith(f"{chain.owner.address} is not del")
    assert len(delegations.plan_prepare(chain.owner).steps) == 2
    assert chain.nonce(chain.owner) == 0

    status = delegations.prepare(chain.owner)
    (sent,) = chain.node.web3.eth.get_block("latest", True)["transactions"]
    (signed,) = sent["authorizationList"]
    assert (sent["type"], signed["chainId"], signed["address"]) == (4, CHAIN_ID, DELEGATOR.address)
    assert chain.node.code(chain.owner).hex() == f"ef0100{DELEGATOR.address[2:].lower()}"
    assert (status.is_expected, status.grant.state) == (True, GrantState.ACTIVE)
    assert status.grant.expiry == chain.node.block().timestamp + 30 * 86_400


def test_nothing_is_signed_for_chain_0(chain):
    node = Node(chain.node.web3)
    node.chain_id = 0
    with pytest.raises(WrongChainError, match="would hold on every chain"):
        node.set_code(chain.owner, DELEGATOR.address, chain.owner.address, b"")


def test_an_authorisation_that_the_chain_skips_leaves_no_grant(chain, delegations):
    key = chain.owner

    def sign_for_another_nonce(fields):
        signed = key.sign_authorization(fields | {"nonce": 9})
        return fields | {"yParity": signed.y_parity, "r": signed.r, "s": signed.s}

    stale = SimpleNamespace(
        address=key.address,
        sign_transaction=key.sign_transaction,
        sign_message=key.sign_message,
        sign_authorization=sign_for_another_nonce,
    )
    with pytest.raises(ChainError, match="did not change the account's code"):
        delegations.prepare(stale)
    assert delegations.inspect(key).grant is None
    del stale.sign_authorization
    with pytest.raises(InputError, match="cannot delegate"):
        delegations.prepare(stale)


def test_nothing_is_signed_unless_each_contract_is_the_expected_one(chain, delegations):
    for each in FRAMEWORK:
        code = chain.node.code(each.address)
        for other, word in ((b"", "no"), (code[:99] + bytes([code[99] ^ 1]) + code[100:], "other")):
            chain.rpc("anvil_setCode", each.address, "0x" + other.hex())
            with pytest.raises(ChainError, match=f"{each.name} is not at .*: {word} code"):
                delegations.prepare(chain.owner)
        chain.rpc("anvil_setCode", each.address, "0x" + code.hex())

    other_factory = attrs.evolve(chain.network, uniswap_v3_factory=chain.pool.address)
    with pytest.raises(ChainError, match="no position manager"):
        Delegations(chain.node, other_factory).prepare(chain.owner)
    chain.rpc("anvil_setCode", POSITION_MANAGER, "0x")
    with pytest.raises(ChainError, match="no position manager"):
        delegations.prepare(chain.owner)
    assert chain.nonce(chain.owner) == 0


def test_the_fingerprints_hold_on_another_chain():
    with anvil("--chain-id", 46_630) as url:
        node = Node.connect(url, remember=False)
        with pytest.raises(ChainError):
            require_code(node, MANAGER)
        for each in (MANAGER, DELEGATOR):
            deploy_metamask(node, funded_key(node, 1), each.name)
        require_code(node, MANAGER, DELEGATOR)


def test_a_grant_that_could_still_act_is_never_replaced(chain, delegations, prepare):
    prepare()
    with pytest.raises(InputError, match=r"which is active\. Revoke it first"):
        delegations.prepare(chain.owner)
    chain.node.set_code(chain.owner, ZERO_ADDRESS, chain.owner.address, b"")
    with pytest.raises(InputError, match="which is dormant"):
        delegations.prepare(chain.owner)
    assert delegations.revoke(chain.owner).grant.state is GrantState.REVOKED


def test_an_expired_grant_is_renewed_without_a_transaction(chain, delegations, prepare):
    prepare(days=1)
    chain.advance(86_400)
    nonce = chain.nonce(chain.owner)
    assert delegations.prepare(chain.owner).grant.state is GrantState.ACTIVE
    assert chain.nonce(chain.owner) == nonce


def test_another_wallets_delegate_is_left_alone(chain, delegations):
    chain.node.set_code(chain.owner, chain.pool.address, chain.stranger.address, b"")
    with pytest.raises(InputError, match="which is not MetaMask's stateless delegator"):
        delegations.prepare(chain.owner)
    assert delegations.revoke(chain.owner).delegate == chain.pool.address
    with pytest.raises(InputError, match="is a contract"):
        delegations.plan_prepare(chain.pool)


def test_a_senseless_grant_is_refused(chain, delegations, monkeypatch):
    for scope in ({"days": 0}, {"days": 366}, {"calls": 0}, {"calls": 1.5}, {"position": 0}):
        with pytest.raises(InputError, match=next(iter(scope))):
            GrantScope(**scope)
    with pytest.raises(InputError, match="belongs to"):
        delegations.prepare(chain.owner, GrantScope(position=3))
    monkeypatch.setenv("VETTORIX_SESSION_KEY", chain.owner.key.hex())
    with pytest.raises(InputError, match="owner's own key"):
        delegations.prepare(chain.owner)
    monkeypatch.delenv("VETTORIX_SESSION_KEY")
    with pytest.raises(InputError, match="Set VETTORIX_SESSION_PASSWORD"):
        delegations.prepare(chain.owner)
    assert chain.nonce(chain.owner) == 0


def test_a_grant_covers_every_open_position_and_needs_one(chain, delegations, monkeypatch):
    monkeypatch.setattr("vettorix.assistant.delegation.positions.PAGE_SIZE", 2)
    with pytest.raises(InputError, match="has no open Uniswap v3 position"):
        delegations.plan_prepare(chain.session)
    chain.mint(chain.owner)
    chain.send(
        chain.owner, "decreaseLiquidity", (2, delegations.position(2).liquidity, 0, 0, 2**64)
    )
    assert "shrink positions 1, 4 on" in str(delegations.plan_prepare(chain.owner))
    assert delegations.prepare(chain.owner).to_dict()["grant"]["positions"] == ["1", "4"]


def test_a_format_1_grant_for_any_position_defends_warns_and_is_revoked(
    chain, delegations, tmp_path
):
    chain.node.set_code(chain.owner, DELEGATOR.address, chain.owner.address, b"")
    with closing(sqlite3.connect(tmp_path / "delegation.sqlite")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "delegation-v1-any.sql").read_text())
    assert "Revoke it and prepare again" in str(delegations.inspect(chain.owner))
    assert delegations.defend(delegations.plan_defend(chain.owner, 2)).verified
    assert all(each.disabled for each in delegations.revoke(chain.owner).grant.methods.values())


def stored(folder, change=""):
    with closing(sqlite3.connect(folder / "delegation.sqlite")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "delegation-v1.sql").read_text() + change)
    return GrantStore(folder).load(CHAIN_ID, "0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf")


def test_a_grant_of_format_1_still_has_the_caveats_that_were_signed(tmp_path):
    grant = stored(tmp_path)
    assert (grant.positions, grant.calls, grant.expiry) == ((7,), 50, 1_795_705_200)
    assert grant.is_authentic()
    assert len(grant.delegation(GrantMethod.COLLECT, 7).caveats) == 8


@pytest.mark.parametrize(
    "change",
    [
        "position = NULL",
        "position = '7 8'",
        "position = ''",
        "calls = -1",
        "expiry = 'x'",
        "collect_signature = x'00'",
    ],
)
def test_a_stored_grant_that_was_altered_is_refused(tmp_path, change):
    with pytest.raises(StorageError, match=r"is not what .* signed"):
        stored(tmp_path, f"UPDATE grants SET {change};")
