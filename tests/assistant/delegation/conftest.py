import pytest

from tests.cli.conftest import run
from tests.support.anvil import anvil
from tests.support.delegation import CHAIN_ID, DelegationChain
from vettorix.assistant.delegation import Delegations, DelegationStatus, GrantScope
from vettorix.assistant.delegation.contracts import DELEGATOR
from vettorix.assistant.delegation.owner_actions import give_grant
from vettorix.assistant.delegation.positions import read_open_ids
from vettorix.assistant.delegation.store import GrantStore
from vettorix.chain import Node

__all__ = ["run"]


@pytest.fixture(scope="session")
def _delegation_chain():
    with anvil("--chain-id", CHAIN_ID, "--hardfork", "prague") as url:
        yield DelegationChain(url)


@pytest.fixture
def chain(_delegation_chain, monkeypatch):
    _delegation_chain.reset()
    monkeypatch.setenv("VETTORIX_SESSION_KEY", _delegation_chain.session.key.hex())
    monkeypatch.delenv("VETTORIX_SESSION_PASSWORD", raising=False)
    return _delegation_chain


@pytest.fixture
def delegations(chain, tmp_path):
    return Delegations(Node(chain.node.web3, folder=tmp_path), chain.network)


@pytest.fixture
def prepare(chain, tmp_path):
    """Sign and store a grant, and return it. Tests of `Delegations.prepare` call that instead."""

    def prepare(**scope):
        owner = chain.owner
        chain.rpc("anvil_setCode", owner.address, f"0xef0100{DELEGATOR.address[2:]}")
        status = DelegationStatus(owner.address, DELEGATOR.address, False, None)
        chosen = GrantScope(**scope)
        owned = read_open_ids(chain.node, chain.network, owner.address)
        positions = (chosen.position,) if chosen.position else owned
        grant = give_grant(chain.node, owner, status, chosen, positions, chain.session.address)
        GrantStore(tmp_path).save(grant)
        return grant

    return prepare
