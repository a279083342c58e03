"""The site when it is watched, and when its node or its model fails."""

from tests.support.gateway import BAD_GATEWAY
from tests.support.markets import make_rules
from tests.support.model_server import error, reading
from vettorix.lab import Backtester
from vettorix.roles import sit


def test_an_exams_figures_are_worked_out_once_however_often_it_is_watched(
    open_site, stage, monkeypatch
):
    sit(stage.desk.using(stage.grader), make_rules(), on_wait=stage.world.mine)
    client, calls = open_site(None), []
    odds = Backtester.odds
    monkeypatch.setattr(Backtester, "odds", lambda *asked: calls.append(asked) or odds(*asked))
    for _ in range(3):
        stage.mine(1)
        assert client.get("/exams/1").status_code == 200
    assert len(calls) == 1


def test_a_dead_node_is_found_out_once_and_is_not_named_to_visitors(open_site, stage):
    client = open_site(None)
    stage.gate.choose = lambda _: BAD_GATEWAY
    first = client.get("/api/exams")
    stage.gate.choose = lambda _: None
    assert (first.status_code, client.get("/api/exams").status_code) == (503, 503)
    assert "127.0.0.1" not in first.text


def test_a_providers_words_stay_in_the_log_and_no_dropped_item_goes_unsaid(client, model, caplog):
    model.replies += [error(402, "Account acme is empty"), reading(dropped=list("abcdefghijklmno"))]
    failed, read = (client.post("/api/parse", json={"sentence": "buy dips"}) for _ in range(2))
    assert ("out of credit" in failed.text, "acme" in failed.text, "acme" in caplog.text) == (
        True,
        False,
        True,
    )
    assert read.json()["dropped"][-1] == "and 3 more"


def test_head_and_a_stray_query_cost_no_practice_run(open_site):
    client = open_site(practice_per_minute=1)
    assert [client.head("/?from=a-link").status_code for _ in range(2)] == [200, 200]
