"""Practice and a replay exam's pages: what they send, what they say, and what they keep."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.chains import passed_exam
from tests.support.markets import make_rules
from tests.support.stage import ANY_RULES_PASS
from tests.web.conftest import serve
from tests.web.test_api import until
from tests.web.test_browser import fits
from tests.web.test_pages import words
from vettorix import Terms
from vettorix.assistant import Model
from vettorix.roles import RelayLimits
from vettorix.web import Settings, Site

RULES = make_rules()
FORM = {
    "universe": ["TSLA", "NVDA"],
    "when": "rise",
    "pct": "1.7",
    "takeProfitPct": "2.3",
    "stopPct": "0.9",
    "sizePct": "37",
}
BUILT = make_rules(
    universe=["TSLA", "NVDA"],
    when="rise",
    entry_pct=1.7,
    take_profit_pct=2.3,
    stop_pct=0.9,
    size_pct=37,
)


@pytest.mark.campaign
@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_card_commits_what_is_in_the_form(browser, client, stage, has_scripts):
    with browser.new_context(java_script_enabled=has_scripts) as context:
        tab = context.new_page()
        tab.goto(str(client.base_url.copy_with(params=FORM)))
        tab.get_by_label("TSLA", exact=True).uncheck()
        tab.get_by_label("Stop, %").fill("2.50")
        edited = make_rules(
            when="rise", entry_pct=1.7, take_profit_pct=2.3, stop_pct=2.5, size_pct=37
        )
        if has_scripts:
            expect(tab.locator("#committing")).to_have_text(str(edited))
            expect(tab.locator("#unpractised")).to_contain_text("You have changed the rules")
            tab.get_by_text("Paste JSON").click()
            tab.get_by_label("Rules as JSON").fill(RULES.canonical)
            expect(tab.get_by_role("button", name="Sit the exam")).to_be_disabled()
            tab.get_by_text("Paste JSON").click()
        else:
            assert not tab.locator("#committing").is_visible()
        tab.get_by_role("button", name="Sit the exam").click()
        tab.wait_for_url("**/exams/1")
    assert stage.desk.rules(1) == edited


def test_the_forms_fields_are_the_rules_of_every_button_and_no_address_enters_a_link(client, stage):
    form = FORM | {"payee": stage.payee.address}
    link = client.post("/practice", data=form).headers["location"]
    assert (str(BUILT) in words(client.get(link)), "payee" in link) == (True, False)
    assert str(BUILT) in words(client.post("/steps/sit", data=form))
    assert client.post("/exams", data=form).headers["location"] == "/exams/1"
    assert stage.desk.rules(1) == BUILT


@pytest.mark.campaign
def test_a_repeat_opens_the_newest_attempt_and_again_makes_a_new_one(open_site, stage):
    client = open_site(relay=RelayLimits(per_client=9, per_payee=9))

    def sit(**more):
        page = client.post("/exams", data={"rules": RULES.canonical} | more).headers["location"]
        until(lambda: stage.desk.exam(stage.desk.exam_count()).grade)
        return page

    pages = [sit(), sit(after=1), sit(), sit(after=1), sit()]
    assert pages == ["/exams/1", "/exams/2", "/exams/2?repeat", "/exams/3", "/exams/3?repeat"]
    assert "Sit a new attempt" in words(client.get(pages[-1]))


def test_a_settled_exam_shows_its_profit_both_shares_and_dated_prices(open_site, stage):
    stage.script(NVDA=[(40, 220)])
    stage.at(30)
    firm = stage.desk.using(stage.firm)
    vault = firm.fund(passed_exam(stage)).using(stage.agent)
    vault.execute(vault.quote(buy="NVDA", usdg="2"))
    stage.at(60)
    vault.execute(vault.quote(sell="NVDA"))
    firm.quash(1)
    settled = firm.settle(1)
    page = words(open_site(None).get("/exams/1"))
    shown = re.search(r"Profit (\S+) USDG .* Payout (\S+) USDG .* Firm's share (\S+) USDG", page)
    assert [round(float(each) * 10**6) for each in shown.groups()] == [
        settled.balance - 2_000_000,
        settled.payee_share,
        settled.firm_share,
    ]
    assert re.search(r"2026-10-27 14:00 Buy NVDA \$200\.\d\d .* 14:30 Sell NVDA \$219\.\d\d", page)


def test_a_limit_or_a_fault_keeps_the_page_and_what_was_typed(open_site, stage):
    client = open_site(practice_per_minute=1, relay=RelayLimits(per_client=0))
    form, idea = FORM | {"payee": stage.payee.address}, {"sentence": "x" * 1_001}
    replies = [
        *(client.get("/", params=FORM | {"universe": []}) for _ in range(2)),
        *(client.post("/exams", data=form) for _ in range(2)),
        *(client.post("/parse", data=idea | {"rules": BUILT.canonical}) for _ in range(2)),
    ]
    assert [each.status_code for each in replies] == [422, 429, 429, 429, 422, 429]
    assert all('name="stopPct" value="0.9"' in each.text for each in replies)
    assert "No symbol is chosen. Choose 1 to 5." in words(replies[0])
    assert all(f'value="{stage.payee.address}"' in each.text for each in replies[2:4])
    assert all(idea["sentence"] in each.text for each in replies[4:])

    ticket = {"exam": "1", "usdg": "1.25", "sender": (key := "ab" * 32)}
    *_, limited = (client.post("/steps/trade", data=ticket) for _ in range(9))
    assert (limited.status_code, key in limited.text) == (429, False)
    assert re.search('action="/steps/trade".*name="usdg" value="1.25"', limited.text, re.DOTALL)


@pytest.mark.campaign
def test_a_fail_names_the_condition_that_it_missed(tab, simulated, stack):
    terms = Terms(min_return_bps=-9_999, min_trades=9, max_drawdown_bps=9_999)
    client = serve(stack, Site.on_sandbox(simulated, Settings(model=Model()), terms=terms))
    tab.goto(str(client.base_url.copy_with(params={"rules": RULES.canonical})))
    missed = re.compile(r"It made \d trades?, and a pass needs at least 9\.")
    expect(tab.locator("#verdict")).to_contain_text("would fail")
    expect(tab.locator("#verdict")).to_contain_text(missed)
    for condition in ("Return", "Drawdown", "Trades", "Worst session"):
        expect(tab.get_by_role("cell", name=condition, exact=True)).to_be_visible()
    tab.get_by_label("Payee address").fill("0x12")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_be_in_viewport(ratio=0.9)
    tab.get_by_label("Payee address").clear()
    tab.get_by_role("button", name="Sit the exam").click()
    expect(tab.locator("#missed")).to_contain_text(missed)
    assert fits(tab)
    tab.get_by_role("button", name="Sit it again").click()
    tab.wait_for_url("**/exams/2")


@pytest.mark.campaign
def test_a_pass_that_the_sandbox_cannot_play_says_why(simulated, stack, stage):
    opening = Site.on_sandbox(simulated, Settings(model=Model()), terms=ANY_RULES_PASS, pace=0)
    client = serve(stack, opening)
    client.post("/exams", data={"rules": RULES.canonical, "agent": stage.stranger.address})
    until(lambda: client.get("/api/exams/1").json()["status"] == "passed")
    for page in (words(client.get("/exams/1")), words(client.post("/exams/1/term"))):
        assert "is no key of the sandbox" in page
        assert "Sit it again, with the sandbox's agent" in page
        assert "run the term" not in page
