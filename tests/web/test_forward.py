"""The site and its relay on a Desk that has forward exams."""

import re

import pytest

from tests.support.forward_stage import STAKE
from tests.support.markets import make_rules
from tests.web.conftest import serve
from tests.web.test_pages import words
from vettorix import Desk
from vettorix.infra.formats import format_usdg
from vettorix.web import Site


@pytest.fixture
def stage(forward_stage):
    forward_stage.enter()
    return forward_stage


@pytest.fixture
def client(stage, stack):
    """The key `grader` pays for the relay."""
    desk = Desk.connect(stage.network, signer=stage.grader)
    return serve(stack, Site.on_desk(desk, stage.network))


def look(client):
    """Exam 1's page and the list, as words, and its JSON, which is held to its schema."""
    client.site.refresh()
    replies = [client.get(path) for path in ("/exams/1", "/exams", "/api/exams", "/api/exams/1")]
    assert [each.status_code for each in replies] == [200] * 4
    return words(replies[0]), words(replies[1]), replies[3].json()


def send(stage, client, function, key=None):
    """Send a call that the page shows, to the address that it shows, as a wallet would."""
    shown = f'To <code>(0x\\w+)</code>[^\n]*\\s*<pre><code id="{function}">0x(\\w+)'
    to, data = re.search(shown, client.get("/exams/1").text).groups()
    stage.node.send(key or stage.stranger, to, bytes.fromhex(data))


def test_the_pages_calldata_takes_an_exam_from_its_grade_to_its_payout(stage, client):
    page, listed, exam = look(client)
    assert "Exam 1 Under way forward" in listed
    assert "Worth 0.00%; the floor is -2.00%, the target +8.00%" in page
    assert "for a fee of 23.20 USDG" in page
    assert not re.search("Rules hash|Draw block|revealed|Drawn", page)
    assert (exam["forward"]["firstDay"], exam["standing"]["start"]) == ("2026-10-27", None)

    stage.hold(1, 0)
    stage.hold(1, 1)
    assert "It reached its target. That counts if it is graded by" in look(client)[0]
    send(stage, client, "grade")
    page, listed, exam = look(client)
    assert ("Verified" in page, "anyone can fund it" in page, "seats" in page) == (
        True,
        True,
        False,
    )
    assert (exam["verification"]["verified"], exam["forward"]["ending"]) == (True, "target")
    assert f"Passed forward +{exam['scoreBps'] / 100}%" in listed

    send(stage, client, "fund")
    profit = stage.trade(1, 2).proceeds - STAKE
    send(stage, client, "payOut", stage.agent)
    page, _, exam = look(client)
    assert f"Profit shared {format_usdg(profit)} in payouts, 80% of it to the payee" in page
    assert exam["paidOut"] == profit

    stage.desk.quash(1)
    send(stage, client, "settle")
    page, listed, _ = look(client)
    assert ("no profit was left" in page, "0.00 USDG, beside any payouts" in listed) == (True, True)
    assert "follow.js" not in client.get("/exams/1").text


def test_a_pass_that_lapsed_is_not_shown_as_one_to_fund(stage, client):
    stage.sit_and_pass(1)
    stage.world.travel_to(stage.desk.exam(1).forward.deadline)
    assert "Exam 1 Lapsed forward" in look(client)[1]
    send(stage, client, "lapse")
    page, listed, exam = look(client)
    assert ("no one funded it" in page, "Lapsed" in listed, exam["calls"]) == (True, True, [])


def test_an_exam_that_no_one_graded_can_be_voided(stage, client):
    stage.world.travel_to(stage.desk.exam(1).forward.deadline)
    send(stage, client, "void")
    page, listed, exam = look(client)
    assert ("It was not graded in time" in page, "Exam 1 Failed forward" in listed) == (True, True)
    assert (exam["verification"]["verified"], "Sit it again" in page) == (True, False)


def test_the_terms_are_given_and_the_fee_is_not_hidden(client):
    terms = client.get("/api/terms").json()["terms"]
    assert (terms["targetBps"], terms["floorBps"], terms["entryFeeBps"]) == (800, 200, 232)
    assert "One costs 23.20 USDG" in words(client.get("/how-it-works"))


def test_the_relay_sits_a_replay_beside_a_forward_exam_and_leaves_that_alone(stage, client):
    stage.hold(1, 0)
    asked = {"rules": make_rules().to_dict(), "payee": stage.agent.address}
    assert client.post("/api/exams", json=asked).json()["id"] == 2
    client.site.service.run_due_jobs()
    assert stage.desk.exam(2).revealed
    assert stage.desk.exam(1).forward.graded == 0
    assert client.post("/exams/1/term").status_code == 409


def test_the_forward_exams_contract_is_refused_as_a_payee_before_any_gas(stage, client):
    asked = {"rules": make_rules().to_dict(), "payee": stage.desk.forward_exams().address}
    refused = client.post("/api/exams", json=asked)
    assert (refused.status_code, "would be lost" in refused.json()["error"]) == (422, True)
