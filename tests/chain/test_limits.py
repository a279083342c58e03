"""Wide ranges and large batches, against endpoints that limit them in words never seen."""

import json
import threading
from contextlib import ExitStack

import pytest
from web3 import HTTPProvider, Web3

from tests.support import gateway as faults
from tests.support.gateway import rpc_error
from tests.support.http import DROP, serve
from vettorix.chain import Node
from vettorix.chain.bindings.token import TokenContract
from vettorix.chain.contracts.multicall import read_all, results_of, try_all
from vettorix.chain.rpc import endpoint
from vettorix.errors import NodeError, UnreachableError
from vettorix.infra import FakeClock

HEAD = 76_000_000
LOGS_AT = [0, 760_714, 40_000_000, HEAD]
TOKEN, HASH = "0x" + "11" * 20, "0x" + "22" * 32
HANG, IN_THE_BATCH = "hang", "in the batch"
REFUSALS = {
    "known words": faults.RANGE_IN_A_500,
    "new words": (200, rpc_error("E4012: budget")),
    "new words for one part": IN_THE_BATCH,
    "new words in a 400": (400, rpc_error("E4012: budget")),
    "words of lag": (200, rpc_error("invalid block range")),
    "an error that is text": (200, '{"id": null, "error": "no"}'),
    "a bare 500": (500, ""),
    "a gateway's timeout": (504, "<html>Gateway timeout</html>"),
    "words of a wait": (200, rpc_error("Too slow. Ask for less, or wait 30 seconds")),
    "a web page": faults.CHALLENGE,
    "a throttle": faults.THROTTLE,
    "a closed connection": DROP,
    "a hang": HANG,
}
refusals = pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)


class LongChain:
    """An endpoint of a chain as long as mainnet. It refuses what is over its limits."""

    def __init__(self, refusal, *, blocks=HEAD + 1, batch=1_000):
        self.refusal, self.blocks, self.batch = refusal, blocks, batch
        self.faults, self.spans, self.batches, self.ended = [], [], [], threading.Event()

    def __call__(self, asked):
        body = json.loads(asked.body)
        parts = body if isinstance(body, list) else [body]
        self.batches.append(len(parts))
        is_over = len(parts) > self.batch
        if parts[-1]["method"] == "eth_getLogs":
            self.spans.append(len(span_of(parts[-1])))
            is_over |= self.spans[-1] > self.blocks
            if self.faults:
                return self.faults.pop(0)
        if is_over and self.refusal == HANG:
            self.ended.wait()
            return DROP
        if is_over and self.refusal != IN_THE_BATCH:
            return self.refusal
        replies = [{"jsonrpc": "2.0", "id": each["id"], "result": result(each)} for each in parts]
        if is_over:
            replies[-1] = json.loads(rpc_error("E4012: budget")) | {"id": parts[-1]["id"]}
        return 200, replies if parts is body else replies[0]


def span_of(request):
    query = request["params"][0]
    return range(int(query["fromBlock"], 16), int(query["toBlock"], 16) + 1)


def result(request):
    if request["method"] == "eth_getLogs":
        log = {"address": TOKEN, "topics": [], "data": "0x", "transactionHash": HASH}
        log, span = log | {"blockHash": HASH}, span_of(request)
        return [log | {"blockNumber": hex(n), "logIndex": "0x0"} for n in LOGS_AT if n in span]
    if request["method"] == "eth_getBlockByNumber":
        return {"number": hex(HEAD), "hash": HASH, "timestamp": "0x1"}
    return hex(HEAD) if request["method"] == "eth_blockNumber" else request["params"][0]


@pytest.fixture
def connect(monkeypatch):
    with ExitStack() as stack:

        def connect(*chains):
            if any(chain.refusal == HANG for chain in chains):
                monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 0.5)
            urls = [stack.enter_context(serve(chain)) for chain in chains]
            for chain in chains:
                stack.callback(chain.ended.set)
                chain.url = urls[chains.index(chain)]
            return Node.connect(*urls, clock=FakeClock())

        yield connect


def scan(node, address=TOKEN, first=0):
    return [log.block_number for log in node.logs(address, [], first)]


@refusals
def test_a_range_shrinks_whatever_the_refusal_and_the_limit_is_remembered(connect, refusal):
    chain = LongChain(refusal, blocks=10_000_000)
    node = connect(chain)
    assert scan(node) == LOGS_AT
    assert len(chain.spans) <= 25
    chain.spans.clear()
    assert scan(node) == LOGS_AT
    assert len(chain.spans) <= 13
    assert max(chain.spans) < 20_000_000


@refusals
def test_a_batch_shrinks_whatever_the_refusal_and_the_limit_is_remembered(connect, refusal):
    chain = LongChain(refusal, batch=3)
    rpc, numbers = connect(chain).web3.provider, [*range(40)]
    assert [*rpc.ask_many([("echo", [n]) for n in numbers])] == numbers
    chain.batches.clear()
    assert [*rpc.ask_many([("echo", [n]) for n in numbers])] == numbers
    assert sum(size > 3 for size in chain.batches) <= 1


@refusals
def test_an_endpoint_that_takes_the_whole_range_is_asked_before_it_is_split(connect, refusal):
    poor, good = LongChain(refusal, blocks=100), LongChain(refusal)
    assert scan(connect(poor, good)) == LOGS_AT
    assert good.spans == [HEAD + 1]
    assert len(poor.spans) <= 2


@pytest.mark.parametrize("words", ["unsupported block number 76000000", "E77: not yet"])
def test_a_moment_of_lag_does_not_hand_the_work_to_a_poor_endpoint(connect, words):
    good, poor = LongChain(None), LongChain(faults.RANGE_IN_A_500, blocks=100)
    good.faults.append((200, rpc_error(words)))
    node = connect(good, poor)
    for _ in range(2):
        assert scan(node, first=HEAD - 64_899) == [HEAD]
    assert len(good.spans) + len(poor.spans) <= 8
    assert good.spans[-1] >= 64_900 // 2


def test_each_shape_of_query_has_its_own_limit(connect):
    chain = LongChain(faults.RANGE_IN_A_500, blocks=30_000)
    node = connect(chain)
    assert scan(node, None, HEAD - 100_000) == [HEAD]
    chain.blocks = HEAD + 1
    assert (scan(node), chain.spans[-1]) == (LOGS_AT, HEAD + 1)


def test_a_limit_that_lifts_is_soon_left_behind(connect):
    chain = LongChain(faults.RANGE_IN_A_500, blocks=1_000)
    node = connect(chain)
    scan(node, first=HEAD - 100_000)
    chain.blocks, chain.spans = HEAD + 1, []
    assert scan(node) == LOGS_AT
    assert len(chain.spans) <= 64 + 20


def test_an_outage_is_not_taken_for_a_limit(connect):
    chain = LongChain(faults.BAD_GATEWAY, blocks=0)
    node = connect(chain)
    with pytest.raises(UnreachableError, match="HTTP 502"):
        scan(node)
    chain.blocks = HEAD + 1
    assert scan(node) == LOGS_AT
    assert min(span for span in chain.spans if span > 1) >= HEAD // 2


def test_a_passing_error_of_the_only_endpoint_ends_no_scan(connect):
    chain = LongChain(None)
    chain.faults += [(200, rpc_error("Unknown state"))] * 5
    assert scan(connect(chain)) == LOGS_AT


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        ((429, "Quota exhausted: 100 seconds to go"), 100),
        ((200, rpc_error("Quota exhausted; come back in 100 seconds")), 100),
        ((200, rpc_error("try again in a minute")), 60),
        ((429, "Trop de demandes"), 60),
    ],
)
def test_a_throttle_is_sat_out_in_any_words(refusal, seconds):
    clock, chain = FakeClock(), LongChain(None)
    with serve(lambda asked: refusal if clock.now < seconds else chain(asked)) as url:
        assert Node.connect(url, clock=clock).block().number == HEAD
    assert clock.now < seconds + 10


def test_an_error_inside_a_batch_fails_over_and_keeps_its_reason(connect):
    requests = [("echo", [n]) for n in range(3)]
    broken = LongChain(IN_THE_BATCH, batch=0)
    rpc = connect(broken, LongChain(None)).web3.provider
    assert rpc.ask_together(requests) == [*rpc.ask_many(requests)] == [0, 1, 2]
    alone = connect(broken).web3.provider
    for ask in (alone.ask_together, lambda each: [*alone.ask_many(each)]):
        with pytest.raises(NodeError, match="E4012: budget"):
            ask(requests)


@pytest.mark.parametrize("refusal", [(200, rpc_error("E4012: budget")), (500, "")])
def test_a_range_shrinks_over_a_provider_of_the_callers_own(connect, refusal):
    connect(chain := LongChain(refusal, blocks=10_000_000))
    provider = HTTPProvider(chain.url, exception_retry_configuration=None)
    assert scan(Node(Web3(provider, middleware=[]))) == LOGS_AT


@pytest.mark.parametrize("refusal", [(200, rpc_error("E4012: budget")), (504, "")])
@pytest.mark.parametrize("read", [read_all, try_all])
def test_many_reads_in_one_call_shrink_whatever_the_refusal(stage, read, refusal):
    node = stage.connect().node
    calls = [TokenContract(node, stage.network.usdg).decimals()] * 100
    stage.gate.choose = lambda request: len(str(request)) > 15_000 and refusal
    assert read(node, calls)[0] == [6] * 100
    assert stage.gate.faulted


@pytest.mark.parametrize("read", [read_all, try_all])
def test_the_results_of_no_calls_take_no_request(stage, read):
    node, requests = stage.connect().node, []
    stage.gate.choose = requests.append
    assert (results_of(read, node, []), requests) == ([], [])
    assert results_of(read, node, [TokenContract(node, stage.network.usdg).decimals()]) == [6]
    assert requests
