"""The transport, against a real node behind a gateway that injects faults."""

import base64
import json
import logging
import re

import pytest

from tests.support import gateway as faults
from tests.support.gateway import gateway, rpc_error
from vettorix import errors
from vettorix.chain import Node
from vettorix.chain.contracts.inspection import check_endpoints
from vettorix.chain.rpc import endpoint, failover, provider
from vettorix.chain.rpc.endpoint import Endpoint
from vettorix.infra import FakeClock, Network


def connect(*gates, **options):
    return Node.connect(*(gate.url + "/SECRET" for gate in gates), clock=FakeClock(), **options)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (faults.THROTTLE, errors.ThrottledError, "limiting requests"),
        (faults.THROTTLE_IN_JSON, errors.ThrottledError, "limiting requests"),
        (faults.CHALLENGE, errors.ChallengedError, "HTTP 403 with a web page"),
        (faults.BAD_GATEWAY, errors.UnreachableError, "HTTP 502"),
        (faults.DROP, errors.UnreachableError, "could not be reached"),
        ((200, '{"id": 1, "result": null}'), errors.UnreachableError, "answer is empty"),
        ((200, "[" * 300_000), errors.UnreachableError, "not JSON-RPC"),
        ((200, rpc_error("header not found")), errors.LaggingError, "header not found"),
        ((200, rpc_error("unsupported block number 9")), errors.LaggingError, "number 9"),
        (faults.RANGE_IN_A_500, errors.TooLargeError, "range over 100000 blocks"),
        ((413, ""), errors.TooLargeError, "HTTP 413"),
        *[
            ((200, rpc_error(message)), errors.TooLargeError, message)
            for message in (
                "only 10000000 are allowed for this request; narrow the block range",
                "logs matched by query exceeds limit of 10000",
                "log query timed out",
                "ranges over 10000 blocks are not supported on free plan",
            )
        ],
        ((200, rpc_error("metadata is not found")), errors.NodeError, "metadata is not found"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_each_fault_is_told_apart_and_only_a_passing_one_is_retried(gate, fault, kind, words):
    gate.choose, node = lambda request: fault, connect(gate)
    with pytest.raises(errors.NodeError, match=f"Asking the node at 127.0.0.1:.*{words}") as caught:
        node.chain_id  # noqa: B018
    assert type(caught.value) is kind
    assert "SECRET" not in str(caught.value)
    tries = {
        errors.TooLargeError: 1,
        errors.ChallengedError: 1,
        errors.NodeError: 2,
        errors.ThrottledError: 14,
    }
    assert len(gate.requests) == tries.get(kind, 8)
    is_throttle = kind is errors.ThrottledError
    assert node.clock.now <= (
        failover.THROTTLE_SECONDS if is_throttle else failover.PATIENCE_SECONDS
    )


def test_it_backs_off_twice_as_long_each_time_and_honours_retry_after(gate):
    gate.faults += [
        faults.THROTTLE,
        faults.DROP,
        faults.BAD_GATEWAY,
        (429, "", ("Retry-After", "9")),
    ]
    node = connect(gate)
    assert (node.chain_id, node.clock.now) == (31_337, 0.25 + 0.5 + 1 + 9)
    assert {agent.partition("/")[0] for agent in gate.agents} == {"vettorix"}


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        ((429, rpc_error("Rate Limit Hit, limit will reset in 60 seconds", 429)), 60),
        ((200, rpc_error("Rate Limit Hit, limit will reset in 60 seconds")), 60),
        ((429, "Slow down. Try again in 2 minutes."), 120),
        ((200, rpc_error("credits exhausted, retry after 1500ms")), 1.5),
        ((503, "", ("Retry-After", "45")), 45),
    ],
)
def test_a_wait_that_a_node_names_is_kept_and_patience_starts_after_it(gate, fault, seconds):
    gate.faults += [fault, faults.DROP]
    node = connect(gate)
    assert (node.chain_id, node.clock.now, len(gate.requests)) == (31_337, seconds + 0.5, 3)


def test_a_wait_that_is_too_long_fails_at_once_and_endless_waits_end(gate):
    gate.faults.append((429, "", ("Retry-After", "3600")))
    node = connect(gate)
    with pytest.raises(errors.ThrottledError):
        node.block()
    assert node.clock.now == 0
    gate.choose, node = lambda _: (429, "", ("Retry-After", "60")), connect(gate)
    with pytest.raises(errors.ThrottledError):
        node.block()
    assert node.clock.now == 120


@pytest.mark.parametrize("status", [200, 401, 500])
def test_a_node_that_quotes_its_url_does_not_give_the_key_away(gate, status, caplog):
    caplog.set_level(logging.DEBUG, "web3")
    said = "no route /v2/PathKey123?apikey=query%2BKey456 (query+key456) for UserKey789"
    error = {"code": 1, "message": said, "data": said}
    gate.choose = lambda _: (status, json.dumps({"id": 1, "error": error}))
    url = gate.url.replace("//", "//me:UserKey789@") + "/v2/PathKey123?apikey=query%2BKey456"
    node = Node.connect(url, clock=FakeClock())
    with pytest.raises(errors.NodeError, match="no route /v2/") as caught:
        node.block()
    assert not re.search("key123|key456|key789", f"{caught.value}{caplog.text}", re.IGNORECASE)


def test_a_password_that_a_node_quotes_from_its_header_is_hidden(gate):
    encoded = base64.b64encode(b"me:UserKey789").decode()
    gate.choose = lambda _: (200, rpc_error(f"bad header: Basic {encoded}"))
    with pytest.raises(errors.NodeError, match=r"Basic \[hidden\]"):
        Node.connect(gate.url.replace("//", "//me:UserKey789@"), clock=FakeClock()).block()


def test_lag_in_words_never_seen_is_told_by_the_nodes_height(gate):
    node, behind = connect(gate), []

    def choose(request):
        if len(behind) == 3:
            return None
        behind.append(request)
        return (200, rpc_error("no can do")) if len(behind) % 2 else max(gate.height() - 1, 1)

    node.web3.provider.make_request("anvil_mine", [3])
    height, gate.choose = gate.height(), choose
    assert node.call(None, b"", block=height) == b""
    assert node.clock.now == 0.25


def test_it_falls_back_at_once_and_returns_when_the_first_has_rested(gate, anvil_url):
    with gateway(anvil_url) as second:
        gate.faults += [None, faults.CHALLENGE]
        node = connect(gate, second, chain_id=31_337)
        node.block(), node.block()
        assert (len(gate.requests), len(second.requests), node.clock.now) == (2, 3, 0)
        assert second.requests[0]["method"] == "eth_chainId"
        node.clock.sleep(60)
        node.block()
        assert (len(gate.requests), len(second.requests)) == (3, 3)


def test_a_node_on_another_chain_is_asked_nothing_else(gate):
    with pytest.raises(errors.WrongChainError, match="is on chain 31337, not on 4663"):
        connect(gate, chain_id=4_663).block()
    assert [request["method"] for request in gate.requests] == ["eth_chainId"]


def test_requests_to_another_machine_are_paced(gate):
    assert Endpoint("https://node.invalid", FakeClock()).gap == 0.25
    node = connect(gate)
    node.web3.provider._endpoints[0].gap = 0.25
    for _ in range(5):
        node.block()
    assert node.clock.now == 1


def test_a_revert_that_speaks_of_limits_is_still_a_revert(gate):
    gate.faults.append((200, rpc_error("execution reverted: rate limit", 3)))
    with pytest.raises(errors.ContractError):
        connect(gate).call(None, b"\0")


def test_an_endless_answer_is_cut_off(gate, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_REPLY_BYTES", 100)
    with pytest.raises(errors.TooLargeError, match="over the limit"):
        connect(gate).block()


@pytest.fixture
def second(anvil_url):
    with gateway(anvil_url) as second:
        yield second


def test_an_error_of_one_endpoints_own_falls_back_and_a_revert_does_not(gate, second):
    node = connect(gate, second)
    gate.faults += [(200, rpc_error("execution reverted", 3))]
    gate.faults += [(200, rpc_error("state is gone"))] * 2
    with pytest.raises(errors.ContractError):
        node.call(None, b"")
    assert (node.call(None, b""), len(second.requests)) == (b"", 1)
    assert (node.call(None, b""), len(second.requests)) == (b"", 1)


def test_an_error_is_not_held_up_by_a_fallback_that_is_down(gate, second):
    gate.choose = lambda _: (200, rpc_error("state is gone"))
    second.choose, node = lambda _: faults.BAD_GATEWAY, connect(gate, second)
    for _ in range(3):
        with pytest.raises(errors.NodeError, match="state is gone"):
            node.call(None, b"")
    assert node.clock.now == 0.25 + 0.5


def test_a_fallback_on_another_chain_is_dropped_and_a_check_finds_it_first(gate, second, caplog):
    second.choose = lambda request: (200, '{"jsonrpc": "2.0", "id": 1, "result": "0xb626"}')
    node = connect(gate, second, chain_id=31_337)
    assert [each.ok for each in check_endpoints(node)] == [True, False]
    gate.faults.append(faults.THROTTLE)
    assert node.block().number == gate.height()
    assert "is on chain 46630" in caplog.text


def test_an_endpoint_that_has_stopped_or_gone_back_gives_way_to_one_that_has_not(stage, caplog):
    with gateway(stage.url) as second:
        node, stopped = connect(stage.gate, second), stage.gate.height()
        stage.gate.choose = lambda request: stopped
        heights = []
        for seconds in (0, 59, 1, 301):
            node.clock.sleep(seconds)
            node.reached(node._height)
            with node.pinned() as block:
                heights.append(block.number - stopped)
            stage.mine(1)
    assert heights == [0, 0, 2, 3]
    assert "endpoint_stalled" in caplog.text


def test_no_log_holds_an_endpoints_key(gate, caplog):
    caplog.set_level(logging.INFO)
    connect(gate).block()
    assert not [each for each in caplog.messages if "SECRET" in each and gate.url in each]
    with pytest.raises(errors.InputError, match=r"^A network is a name or a file"):
        Network.load(gate.url + "/SECRET")


def test_it_is_local_only_if_every_endpoint_is():
    local, remote = "http://127.0.0.1:1", "http://node.invalid"
    found = [provider.RpcProvider(urls).is_local for urls in ([local], [local, remote], [remote])]
    assert found == [True, False, False]
