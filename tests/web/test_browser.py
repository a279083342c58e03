import pytest
from playwright.sync_api import expect

from tests.support.markets import make_rules
from tests.support.model_server import reading
from tests.support.stage import ANY_RULES_PASS
from vettorix.assistant import Model
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.roles import sit
from vettorix.web import Settings, Site, create_app, serving

MARKUP = "</textarea><img src=x onerror=alert(1)><script>alert(2)</script>"


def fits(tab):
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.campaign
def test_from_the_form_to_a_graded_exam_and_on_to_its_settlement(tab, simulated, stack):
    opening = Site.on_sandbox(simulated, Settings(model=Model()), terms=ANY_RULES_PASS, pace=0)
    url = stack.enter_context(serving(create_app(stack.enter_context(opening))))
    tab.goto(url)
    tab.get_by_label("TSLA", exact=True).uncheck()
    tab.get_by_label("NVDA", exact=True).check()
    tab.get_by_label("Take profit").fill("1.5")
    tab.get_by_label("Buy on a").select_option("rise")
    tab.get_by_label("From the open").fill("1.2")
    tab.keyboard.press("Enter")

    rules = make_rules(when="rise", entry_pct=1.2, take_profit_pct=1.5)
    expect(tab.locator("#hash")).to_have_text(to_hex(rules.hash))
    expect(tab.get_by_text("of 1,140 draws")).to_be_visible()
    expect(tab.get_by_role("img", name="NVDA's price")).to_be_visible()
    assert fits(tab)
    tab.get_by_role("button", name="Sit the exam").press("Enter")

    tab.wait_for_url(f"{url}/exams/1")
    expect(tab.get_by_text("Verified: the chain alone")).to_be_visible()
    expect(tab.locator("h1")).to_have_text("Exam 1 Passed")
    tab.get_by_role("button", name="Fund it and run the term").click()
    expect(tab.locator("h1")).to_have_text("Exam 1 Settled")
    expect(tab.locator("#history")).to_contain_text("Refused: off hours")
    expect(tab.locator("#history")).to_contain_text("Filled for")
    assert fits(tab)
    for name in ("Exams", "Scoreboard", "How it works", "API"):
        tab.get_by_role("link", name=name, exact=True).click()
        expect(tab.locator("h1")).to_have_text(name)
        assert fits(tab)


def test_text_from_users_models_and_the_chain_stays_text(tab, open_site, stage, model):
    def shows_it_as_text(place):
        expect(tab.locator(place)).to_contain_text(MARKUP[:50])
        assert tab.locator("main img, main script").count() == 0
        assert fits(tab)

    url, desk = str(open_site(None).base_url), stage.desk.using(stage.grader)
    tab.goto(url)
    tab.get_by_text("Paste JSON").press("Enter")
    tab.get_by_label("Rules as JSON").fill(MARKUP)
    tab.get_by_role("button", name="Practise these").click()
    shows_it_as_text("[role=alert]")
    expect(tab.get_by_label("Rules as JSON")).to_have_value(MARKUP)

    model.replies.append(reading(dropped=[MARKUP]))
    tab.get_by_text("Write a sentence").click()
    tab.get_by_label("Your idea").fill(MARKUP)
    tab.get_by_role("button", name="Turn it into rules").click()
    shows_it_as_text("#result li >> nth=0")
    expect(tab.get_by_label("Take profit")).to_have_value("2")
    assert desk.exam_count() == 0

    revealed = MARKUP.encode() + b"\xff\x00" + b"x" * 500
    desk.contract.commit(keccak256(revealed), stage.agent, stage.payee).send(stage.grader)
    desk.contract.reveal(1, revealed).send(stage.grader)
    tab.goto(f"{url}/exams/1")
    shows_it_as_text("pre >> nth=0")

    # This one arrives while the page is open, so the script brings it in.
    exam = sit(desk, make_rules(), agent=stage.agent, on_wait=stage.world.mine)
    tab.goto(f"{url}/exams/{exam.id}")
    vault = desk.using(stage.firm).fund(exam.id).using(stage.agent)
    vault.execute(vault.quote(buy="NVDA", usdg="1"), reason=MARKUP)
    shows_it_as_text("#history")
