"""The protocol's worked cases, every one."""

import pytest

from tests.support.paths import vectors
from vettorix import Draw, Engine, Round, Rounds, Rules
from vettorix.errors import RulesError
from vettorix.protocol import Outcome
from vettorix.protocol.verdict import judge


def cases(name):
    found = vectors(name)
    assert found
    ids = [case.get("name", str(line)) for line, case in enumerate(found, start=1)]
    return pytest.mark.parametrize("case", found, ids=ids)


def assert_has(result, expected):
    found = result.to_dict()
    assert {key: found[key] for key in expected} == expected


@cases("hash")
def test_hash(case):
    rules = Rules.parse(case["rules"])
    assert rules.canonical == case["canonical"]
    assert "0x" + rules.hash.hex() == case["rulesHash"]


@cases("rules")
def test_rules(case):
    if "canonical" in case:
        assert Rules.parse(case["text"]).canonical == case["canonical"]
    else:
        with pytest.raises(RulesError) as caught:
            Rules.parse(case["text"])
        assert [fault.field.split(".")[-1] for fault in caught.value.faults] == [case["errorNames"]]


@cases("draw")
def test_draw(case):
    draw = Draw.from_block(case["blockHash"], case["id"], case["commitDay"])
    assert "0x" + draw.seed.hex() == case["seed"]
    assert [day.isoformat() for day in draw.days] == case["days"]


@cases("verdict")
def test_verdict(case):
    verdict = judge(Outcome(**outcome) for outcome in case["outcomes"])
    assert case["expect"] == {
        "scoreBps": verdict.score_bps,
        "drawdownBps": verdict.drawdown_bps,
        "trades": verdict.trades,
        "worstSessionBps": verdict.worst_session_bps,
        "passed": verdict.passed,
    }


@cases("edges")
def test_edges(case):
    feeds = {name: [Round(*map(int, row)) for row in rows] for name, rows in case["rounds"].items()}
    result = Engine(Rules.parse(case["rules"])).replay(Rounds(feeds), case["expect"]["days"])
    assert_has(result, case["expect"])


@cases("exam")
def test_exam(case, recorded):
    draw = Draw(case["seed"], case["commitDay"])
    assert_has(Engine(Rules.parse(case["rules"])).replay(recorded, draw), case["expect"])
