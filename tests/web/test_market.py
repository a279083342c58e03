import re

import httpx
import pytest

from tests.support.layout import HIDDEN_CELLS
from tests.support.providers import FAILURES, ONE
from tests.web.test_pages import words
from vettorix.market.providers.sources import SERVICES
from vettorix.web import Settings, Site, create_app, serving

HOSTILE = '<img src=x onerror="alert(1)">'
PAGES = ("/market", "/explorer", "/radar", "/history", "/exposure", "/alerts", "/method")


@pytest.fixture
def url(scene, stack):
    settings, market = Settings(bot_name="vettorix_bot"), scene.market()
    site = stack.enter_context(
        Site.on_desk(scene.stage.connect(), scene.network, settings, market=market)
    )
    return stack.enter_context(serving(create_app(site)))


@pytest.mark.campaign
def test_a_visitor_goes_from_the_wall_to_a_token_and_a_wallet(url, scene, tab):
    fake = scene.deploy(HOSTILE)
    fake.update_multiplier(2 * ONE, scene.stage.world.now).send(scene.stage.firm)
    for path in (*PAGES, f"/token/{fake.address}"):
        tab.goto(url + path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert HOSTILE in tab.inner_text("h1")
    assert "This is a look-alike" in tab.inner_text("main")

    for path in ("/radar", "/history", f"/exposure?holder={scene.stage.payee.address}"):
        tab.goto(url + path)
        assert tab.locator("td").count() > 4
        assert tab.evaluate(HIDDEN_CELLS) == [], path

    tab.goto(f"{url}/market")
    cell = tab.get_by_role("cell", name="-0.99%").locator("span")
    assert cell.get_attribute("title").startswith("DexScreener + Robinhood + the chain, 2026-10-27")
    tab.get_by_role("link", name="CRWD").click()
    tab.get_by_role("link", name="Month").click()
    assert [each.locator("rect").count() for each in tab.locator("svg.plot").all()] == [30, 2]

    tab.get_by_role("link", name="Exposure").click()
    tab.get_by_label("An address").fill(scene.stage.payee.address)
    tab.get_by_role("button", name="Look up").click()
    assert tab.locator("td").all_inner_texts() == ["CRWD", "10", "4", "40", "$9,900.95"]


def test_with_every_provider_down_each_page_stands_and_says_why(url, scene):
    scene.providers.faults |= dict.fromkeys(SERVICES, FAILURES["challenged"])
    replies = {path: httpx.get(url + path) for path in (*PAGES, f"/token/{scene.crwd.address}")}
    assert {each.status_code for each in replies.values()} == {200}
    assert "Robinhood wants a browser or a valid key" in words(replies["/market"])
    assert "could not be checked" in words(replies[f"/token/{scene.crwd.address}"])
    assert 'href="https://t.me/vettorix_bot"' in replies["/alerts"].text


def test_bad_input_is_named_and_a_key_is_not_sent_back(url):
    key = "0x" + "5e" * 32
    for path, status, cause in (
        ("/token/NOPE", 404, "not the symbol"),
        ("/token/CRWD?span=decade", 422, "span"),
        (f"/exposure?holder={key}", 422, "has 66 characters"),
        ("/exposure?holder=9", 422, "no exam 9"),
        ("/explorer?q=" + "x" * 81, 422, "80"),
    ):
        reply = httpx.get(url + path)
        assert (reply.status_code, cause in words(reply), key in reply.text) == (
            status,
            True,
            False,
        )


def test_a_split_is_named_and_the_history_is_paged_and_filtered(url, scene, monkeypatch):
    def actions(query):
        text = httpx.get(f"{url}/history{query}").text
        links = dict(each[::-1] for each in re.findall(r'href="/history(\?[^"]+)">(\w+)', text))
        return re.findall(r'"Action"><span[^>]*>([^<]+)', text.partition("<h2>")[0]), links

    monkeypatch.setattr("vettorix.web.routes.market._ACTIONS_PER_PAGE", 2)
    for tenths in (1, 2, 3):
        multiplier = 4 * ONE * 1001**tenths // 1000**tenths
        scene.crwd.update_multiplier(multiplier, scene.stage.world.now).send(scene.stage.firm)
    dividend, query = "dividend +0.1000%", "?token=CRWD"
    assert actions(query) == ([dividend] * 2, {"Older": f"{query}&amp;page=2"})
    assert actions(f"{query}&page=2") == ([dividend, "split 4:1"], {"Newer": f"{query}&amp;page=1"})
    assert actions(f"{query}&page=9") == ([], {"Newer": f"{query}&amp;page=2"})
    assert actions("?kind=split") == (["split 4:1"], {})
    assert "No split" not in httpx.get(f"{url}/history").text


def test_what_a_visitor_may_type_is_understood_or_explained(url, scene):
    assert httpx.get(f"{url}/market/").headers["location"] == "/market"
    assert httpx.get(f"{url}/explorer/?q=a").headers["location"] == "/explorer?q=a"
    assert f"/token/{scene.crwd.address}" in httpx.get(f"{url}/explorer?q=$crwd").text
    mistyped = httpx.get(f"{url}/exposure?holder=0x1O{'1' * 38}")
    assert "the letter O for a zero as character 4" in words(mistyped)
    for field in ("/explorer?q", "/exposure?holder", "/history?token"):
        text = httpx.get(f"{url}{field}=%1B%00%E2%80%AE").text
        assert r'value="\x1b\x00\u202e"' in text
        assert not set(text) & set("\x1b\x00\u202e")
    assert "This is not a whole year" in httpx.get(f"{url}/token/CRWD?span=year").text
