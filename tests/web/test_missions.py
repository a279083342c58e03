import pytest

from tests.support.model_server import answer, call
from tests.support.workshop import Workshop
from vettorix.errors import InputError
from vettorix.web import Settings, throttle

TOKENS = {"ann": "a" * 16, "bob": "b" * 16}
ANN, BOB = ({"Authorization": f"Bearer {each}"} for each in TOKENS.values())
ASKED = {"objective": "Close my position"}


@pytest.fixture
def shop(model):
    return Workshop(model)


@pytest.fixture
def api(open_site, shop):
    return open_site(None, assistant=shop.assistant(operators=["api:ann"]), mission_tokens=TOKENS)


def test_with_no_token_set_missions_are_off(open_site, shop):
    client = open_site(None, assistant=shop.assistant())
    assert client.post("/api/mission", json=ASKED, headers=ANN).status_code == 403


@pytest.mark.parametrize(
    "tokens", [{"ann": ""}, {"ann": "a" * 15}, {"a:b": "a" * 16}, dict.fromkeys(TOKENS, "a" * 16)]
)
def test_an_empty_weak_or_shared_token_is_refused(tokens):
    with pytest.raises(InputError, match="its own token of 16") as raised:
        Settings(mission_tokens=tokens)
    assert "aaa" not in str(raised.value)


def test_a_stranger_reaches_no_model(api, model):
    for given in ("", "Bearer", "Bearer " + "a" * 15, "Basic " + "a" * 16, b"Bearer \xff"):
        reply = api.post("/api/mission", json=ASKED, headers={"Authorization": given})
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert model.requests == []


def test_an_action_is_approved_once_by_its_owner(api, shop):
    shop.script(call(("close", {"position": 1})), answer("It is closed.", "e1"))
    waiting = api.post("/api/mission", json=ASKED, headers=ANN).json()
    code = {"code": waiting["actions"][0]["code"]}
    assert api.get("/api/mission/1", headers=ANN).json()["state"] == "waiting"
    assert api.get("/api/mission/1", headers=BOB).status_code == 404
    assert api.post("/api/mission/1/cancel", headers=BOB).status_code == 409
    replies = [
        api.post("/api/mission/1/approve", json=code, headers=who) for who in (BOB, ANN, ANN)
    ]
    assert [each.status_code for each in replies] == [409, 200, 409]
    assert (replies[1].json()["actions"][0]["outcome"], shop.log) == ("done", ["close 1"])


def test_each_token_has_its_minute_and_all_share_the_day(api, model, monkeypatch):
    monkeypatch.setattr(throttle, "MISSIONS_PER_DAY", 10)
    replies = [
        api.post("/api/mission", json={"objective": 7}, headers=who)
        for who in [ANN] * 9 + [BOB] * 3
    ]
    assert [each.status_code for each in replies] == [422] * 8 + [429, 422, 422, 429]
    assert "8 missions a minute" in replies[8].text
    assert ("10 missions a day" in replies[-1].text, model.requests) == (True, [])
    assert int(replies[-1].headers["Retry-After"]) > 60
