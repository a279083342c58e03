"""A server that was never there is given up at once. One that has gone away is waited for."""

import socket

import pytest

from tests.support.http import serve
from vettorix.chain import Node
from vettorix.errors import ProviderError, UnreachableError
from vettorix.infra import FakeClock
from vettorix.market.providers.blockscout import Blockscout


@pytest.fixture
def closed():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def test_a_node_that_refuses_connections_is_not_waited_for_at_each_read(closed):
    node = Node.connect(closed, clock=FakeClock())
    for _ in range(5):
        with pytest.raises(UnreachableError, match="could not be reached"):
            node.block()
    assert node.clock.now == 0.25 + 0.5


def test_a_node_that_has_answered_is_given_time_to_come_back(closed):
    with serve(lambda _: (200, '{"jsonrpc": "2.0", "id": 0, "result": "0x1"}')) as url:
        node = Node.connect(url, clock=FakeClock())
        assert node.chain_id == 1
    node.web3.provider._endpoints[0].url = closed
    with pytest.raises(UnreachableError):
        node.block()
    assert node.clock.now > 20


def test_an_explorer_that_refuses_connections_is_asked_only_twice(closed):
    clock = FakeClock()
    explorer = Blockscout.at(closed, clock)
    with pytest.raises(ProviderError, match="could not be reached"):
        explorer.holder_count("0x")
    assert clock.now == 0.2 + 1
