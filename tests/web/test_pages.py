import html
import re

from tests.support.chains import passed_exam
from tests.support.markets import make_rules
from vettorix.chain import Examiner
from vettorix.roles import grade
from vettorix.web.desk_service import PAGE_SIZE

RULES = make_rules()


def words(reply):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", reply.text)).split())


def send(stage, reply, function):
    """Send what a page shows, as a wallet would."""
    data = re.search(f'id="{function}">0x(\\w+)', reply.text)[1]
    stage.node.send(stage.payee, stage.desk.address, bytes.fromhex(data))


def test_the_calldata_shown_takes_an_exam_from_commit_to_claim(open_site, stage):
    client = open_site(None)
    form = {"rules": RULES.canonical, "payee": stage.payee.address}
    send(stage, shown := client.post("/exams/calldata", data=form), "commit")
    assert f"--desk {stage.desk.address} --agent {stage.agent.address}" in words(shown)
    send(stage, client.post("/exams/calldata", data=form | {"exam": 1}), "reveal")
    stage.mine(3)
    send(stage, client.get("/exams/1"), "draw")
    exam = grade(stage.desk.using(stage.grader), 1)

    waiting = words(client.get("/exams/1"))
    for fact in (exam.draw.seed.hex(), *map(str, exam.draw.days), "Verified", "Worst session"):
        assert fact in waiting
    assert "Free seats 5 of 5 Treasury 10.00 USDG" in waiting
    assert "Attempts 1" in waiting
    assert client.post("/exams/1/term").status_code == 409

    vault = stage.desk.using(stage.firm).fund(1)
    stage.world.give(vault.address, usdg_units=1_000_000)
    stage.world.travel_to(vault.writ().expiry)
    send(stage, client.get("/exams/1"), "settleToClaim")
    owed = client.get("/exams/1")
    assert "Payout 0.80 USDG the payee is owed 0.80 USDG" in words(owed)
    send(stage, owed, "claimFor")
    assert stage.desk.usdg.balance_of(stage.payee) == 800_000
    assert "follow.js" not in client.get("/exams/1").text


def test_an_account_under_its_floor_is_shown_and_any_wallet_can_stop_and_close_it(open_site, stage):
    client = open_site(None)
    assert "anyone can stop the account under 1.90 USDG" in words(client.get("/how-it-works"))
    stage.script(NVDA=[(40, 180)])
    stage.at(30)
    vault = stage.desk.using(stage.firm).fund(passed_exam(stage)).using(stage.agent)
    vault.execute(vault.quote(buy="NVDA", usdg="2"))
    stage.at(50)
    shown = client.get("/exams/1")
    assert re.search(
        r"Equity now 1\.799\d+ USDG .* equity is 0\.100\d+ USDG under it", words(shown)
    )
    send(stage, shown, "quashUnderFloor")

    stage.world.travel_to(stage.desk.closing(1).grace_ends_at)
    send(stage, client.get("/exams/1"), "settle")
    send(stage, client.get("/exams/1"), "close1")
    assert "At settlement 1.798" in words(client.get("/exams/1"))


def test_a_false_grade_is_shown_and_failed_and_abandoned_exams_are_listed(open_site, stage):
    desk, client = stage.desk.using(stage.grader), open_site(None)
    for _ in range(PAGE_SIZE + 1):
        desk.contract.commit(RULES.hash, stage.agent, stage.payee).send(stage.grader)
    stage.mine(3)
    desk.reveal(1, RULES)
    desk.draw(1)
    desk.draw(2)
    desk.contract.grade(1, -777, False, RULES.hash).send(stage.grader)
    assert "MISMATCH: scoreBps is -777 on chain" in words(client.get("/exams/1"))
    newest = client.get("/exams")
    assert "Exam 3 Committed" in words(newest)
    assert "Exam 2 Abandoned" in words(newest)
    older = client.get(re.search('href="([^"]+)" rel="next"', newest.text)[1])
    assert "Exam 1 Failed -7.77%" in words(older)
    assert "Exam 2" not in words(older)
    stage.world.travel_to(stage.world.now + 7 * 86_400)
    assert "Exam 3 Abandoned" in words(client.get("/exams"))


def test_how_it_works_is_read_from_the_desk(client, stage):
    def section(name):
        return re.search(f'id="{name}">.*?</section>', client.get("/how-it-works").text, re.DOTALL)[
            0
        ]

    text = words(client.get("/how-it-works"))
    for fact in ("at least -99.99%", "AAPL, NVDA, TSLA", stage.desk.address, "not affiliated"):
        assert fact in text
    assert ("honest" in section("guarantees"), "honest" in section("promises")) == (False, True)

    firm = stage.desk.using(stage.firm)
    firm.set_grader(Examiner.deploy(firm))
    firm.lock_grader()
    client.site.refresh()
    assert ("honest" in section("guarantees"), "honest" in section("promises")) == (True, False)


def test_a_refused_sitting_keeps_the_rules_and_never_echoes_a_key(client):
    reply = client.post("/exams", data={"rules": RULES.canonical, "payee": (key := "ab" * 32)})
    assert (reply.status_code, key in reply.text) == (422, False)
    assert str(RULES) in words(reply)
    assert "The payee is not an address" in words(reply)
    for path in ("/exams", "/exams/calldata", "/parse"):
        assert client.post(path, content=b"\xff=\xff&rules=%7B").status_code == 422
