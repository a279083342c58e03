import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import gateway
from tests.support.recordings import recorded_chain
from vettorix.chain import Node
from vettorix.errors import FileError, InputError, ThrottledError
from vettorix.infra import FakeClock
from vettorix.scoreboard.index.bulk_reader import BulkReader
from vettorix.scoreboard.surveys import activity
from vettorix.scoreboard.surveys.detection import DetectionModel
from vettorix.scoreboard.surveys.funnel import Funnel, Movement
from vettorix.scoreboard.surveys.sample import Sample, Sampling, cadence

SNAPSHOT = {
    "method": {"agentWindows": 16},
    "chainTransactions": {"estimatedPerDay": 0},
    "agentLikeAddresses": {"sustainedNonPool": 51, "distinctParticipants": 3_000},
    "holderBase": {"mode": "index", "topKPerToken": 200, "customerValueUsd": 100.0},
}


def changed(section, **values):
    snapshot = copy.deepcopy(SNAPSHOT)
    snapshot[section] |= values
    return snapshot


def test_the_recorded_funnel(run):
    found = run("scoreboard", "survey", "funnel", "--recording", recorded_chain(), "--json").json
    stages = ("registrations", "owners", "moved", "covered", "benchmarkable", "strict")
    assert [found[each] for each in stages] == [61, 45, 3, 3, 1, 0]
    priced = {m["owner"][:10]: (m["priced"], m["movements"]) for m in found["movers"]}
    assert priced == {"0xc1871e64": (5, 36), "0x38d4bb8d": (3, 4), "0xf84d619d": (0, 2)}


def test_an_owner_counts_once_and_from_its_first_registration():
    moves = [
        Movement("a", 4, True, False),
        Movement("a", 6, True, True),
        Movement("b", 9, False, True),
    ]
    stages = Funnel.of([("a", 9), ("a", 5), ("b", 1), ("c", 1)], moves).stages
    assert list(stages.values()) == [4, 3, 2, 1, 1, 1]


def test_the_floor(run):
    found = run("scoreboard", "survey", "floor", "--trades", 10, "--json").json
    assert (found["floor"], found["tradesADay"]) == (
        353.49,
        {"0.05": 114.80, "0.5": 353.49, "0.95": 742.66},
    )
    assert round(1 / found["chance"]) == 18_827
    assert round(DetectionModel(poisson=True).trades_needed(), 2) == 386.02
    chances = [round(DetectionModel().chance(each), 6) for each in (0, 100, 250, 500, 1_000, 10**6)]
    assert chances == [0, 0.035344, 0.280402, 0.752630, 0.995023, 1]


def test_cadence_takes_gaps_within_windows_only():
    assert cadence([[0, 1, 2, 3, 4, 100]]) == pytest.approx(2.124265)
    assert cadence([[0, 7, 7, 14, 21], [1_000, 1_007, 1_014]]) == 0
    assert cadence([[0, 7, 14], [1_000, 1_007, 1_014]]) is None


@given(st.integers(2, 20), st.integers(1, 500), st.integers(0, 10**6), st.integers(0, 10**6))
def test_windows_are_exact_apart_and_never_past_the_head(count, size, spare, older):
    lookback = count * size + spare
    head = lookback + older
    ranges = Sampling(count, size, lookback, 1).ranges(head)
    assert (ranges[0][0], ranges[-1][-1]) == (older + 1, head)
    assert len({block for each in ranges for block in each}) == count * size


def test_a_window_is_read_whole_or_is_an_error(season):
    source = BulkReader(Node.of(season.network, season.gate.url, clock=FakeClock()))
    tokens = [each.token for each in season.network.symbols.values()]
    arguments = source, tokens, Sampling(3, 40, 120, 2), season.node.block().number
    whole = Sample.take(*arguments)
    season.gate.faults.extend([None, gateway.RANGE_IN_A_500, gateway.THROTTLE])
    assert Sample.take(*arguments) == whole
    assert (season.gate.faulted, bool(whole.cadences())) == (2, True)

    season.gate.faults.append(None)
    season.gate.choose = lambda _: gateway.THROTTLE
    with pytest.raises(ThrottledError):
        Sample.take(*arguments)


def test_a_diff_gives_changes_and_names_a_collapse():
    after = changed("agentLikeAddresses", sustainedNonPool=15, distinctParticipants=100)
    after["chainTransactions"]["estimatedPerDay"] = 5
    del after["holderBase"]
    found = activity.diff(SNAPSHOT, after)
    changes = {name.split(".")[1]: each["changePct"] for name, each in found["changes"].items()}
    assert {name: pct for name, pct in changes.items() if pct is not None} == {
        "sustainedNonPool": -70.59,
        "distinctParticipants": -96.67,
    }
    assert found["collapsed"] == ["agentLikeAddresses.sustainedNonPool"]


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (changed("method", agentWindows=8), "agentWindows was 16 and is 8"),
        (changed("method", roster="0x12"), "roster was not stated"),
        (changed("holderBase", topKPerToken=50), "topKPerToken was 200 and is 50"),
        (changed("holderBase", mode="census"), "mode was index"),
    ],
)
def test_a_diff_refuses_unlike_sampling(after, words):
    with pytest.raises(InputError, match=words):
        activity.diff(SNAPSHOT, after)


def test_a_snapshot_with_a_figure_that_is_none_is_refused(tmp_path):
    (path := tmp_path / "a.json").write_text(
        json.dumps(changed("holderBase", customerValueUsd="1"))
    )
    with pytest.raises(FileError, match="customerValueUsd is not"):
        activity.read_snapshot(str(path))


def test_the_recorded_baseline_is_read():
    baseline = activity.read_snapshot(str(recorded_chain() / "snapshot-2026-09-02.json"))
    changes = activity.diff(baseline, baseline)["changes"]
    assert {each["changePct"] for each in changes.values()} == {0}
    assert changes["stockTokenMovements.estimatedPerDay"]["before"] == 11_458_368
