"""Logs, from nodes that limit their size or are behind."""

import pytest

from tests.support import gateway as faults
from tests.support.markets import make_rules
from vettorix.chain.bindings.desk import Committed
from vettorix.errors import ChallengedError, LaggingError, TooLargeError


@pytest.fixture
def desk(stage):
    """Three commits, forty blocks apart."""
    for _ in range(3):
        stage.desk.commit(make_rules())
        stage.mine(39)
    return stage.connect()


def ids(desk):
    return [event.id for event in desk.contract.history_of(Committed)]


def size(request):
    query = request["params"][0]
    return int(query["toBlock"], 16) - int(query["fromBlock"], 16) + 1


def sizes(stage):
    return [size(each) for each in stage.gate.requests if each["method"] == "eth_getLogs"]


def on_logs(stage, choose):
    stage.gate.choose = lambda request: request["method"] == "eth_getLogs" and choose(request)


def test_one_throttle_does_not_shrink_the_range_and_no_fault_becomes_no_logs(stage, desk):
    answers = [faults.RANGE_IN_A_500, faults.THROTTLE, *[faults.CHALLENGE] * 4]
    on_logs(stage, lambda request: answers and answers.pop(0))
    with pytest.raises(ChallengedError):
        ids(desk)
    whole = stage.gate.height() + 1
    assert sizes(stage) == [whole, whole // 2, whole // 2, 1, whole // 2, 1]
    desk.node.clock.sleep(60)
    assert ids(desk) == [1, 2, 3]


def test_one_block_that_is_too_large_is_an_error(stage, desk):
    on_logs(stage, lambda request: faults.RANGE_IN_A_500)
    with pytest.raises(TooLargeError, match="range over 100000 blocks"):
        ids(desk)
    assert sizes(stage)[-1] == 1


def test_a_scan_resumes_from_its_last_range(stage, desk):
    on_logs(stage, lambda r: faults.RANGE_IN_A_500 if size(r) > 50 else None)
    found, first, topics = [], 0, Committed.topics()
    while step := next(desk.node.log_ranges(desk.address, topics, first), None):
        first, found = step[0] + 1, [*found, *step[1]]
    assert (len(found), first) == (3, stage.gate.height() + 1)


def test_the_silence_of_a_node_that_is_behind_is_not_believed(stage, desk):
    behind = stage.gate.height() - 45
    on_logs(stage, lambda request: len(sizes(stage)) < 3 and behind)
    assert ids(desk) == [1, 2, 3]
    on_logs(stage, lambda request: behind)
    with pytest.raises(LaggingError, match="has not reached block"):
        ids(desk)
