import httpx
import pytest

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


def test_a_visitor_goes_from_the_wall_to_a_token_and_a_wallet(url, scene, tab):
    fake = scene.deploy(HOSTILE)
    fake.update_multiplier(2 * ONE, scene.stage.world.now).send(scene.stage.firm)
    for path in (*PAGES, f"/token/{fake.address}"):
        tab.goto(url + path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert HOSTILE in tab.inner_text("h1")
    assert "This is a look-alike" in tab.inner_text("main")

    tab.goto(f"{url}/radar")
    assert tab.locator("td").first.bounding_box()["width"] < 160

    tab.goto(f"{url}/market")
    cell = tab.get_by_role("cell", name="-0.99%").locator("span")
    assert cell.get_attribute("title").startswith("DexScreener + Robinhood + the chain, 2026-10-27")
    tab.get_by_role("link", name="CRWD").click()
    tab.get_by_role("link", name="Month").click()
    assert [each.locator("rect").count() for each in tab.locator("svg.plot").all()] == [30, 2]

    tab.get_by_role("link", name="Exposure").click()
    tab.get_by_label("An address").fill(scene.stage.payee.address)
    tab.get_by_role("button").click()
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
