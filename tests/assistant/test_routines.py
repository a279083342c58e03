import pytest
from attrs import evolve

from tests.support.model_server import answer, call, model_server
from tests.support.workshop import ME, YOU
from vettorix.assistant import Assistant, Effect
from vettorix.assistant.routines import pages
from vettorix.assistant.routines.changes import changed_paths, extract_figures
from vettorix.assistant.routines.store import RoutineStore
from vettorix.errors import InputError, StorageError, VettorixError

NVDA = call(("get_price", {"symbol": "NVDA"})), answer("It is 187.", "e1")
ATOM = ("Content-Type", "application/atom+xml")


def page(body):
    return 200, f"<html><head><title>x</title></head><body>{body}", ("Content-Type", "text/html")


def feed(commit, title="Mend it", head=""):
    entry = f"<entry><id>{commit}</id><title>{title}</title></entry>"
    return 200, f'{head}<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>', ATOM


@pytest.fixture
def site():
    with model_server() as server:
        server.host = f"127.0.0.1:{server.server_port}"
        yield server


@pytest.fixture
def assistant(shop, site):
    return shop.assistant(hosts=[site.host], watches=shop.watches)


@pytest.fixture
def turn(shop, assistant):
    """Let an hour pass, do what is due, and give the news."""

    def turn():
        shop.now += 3_600
        assistant.run_due("local:")
        return [text.split("\n", 1)[1] for text in shop.delivered()]

    return turn


def test_a_schedule_reports_a_drift_once_and_asks_no_model(shop, assistant, turn):
    shop.script(*NVDA)
    schedule, first = assistant.every(ME, "Follow NVDA, and close it", "60m")
    assert (schedule.seconds, first.conclusion) == (3_600, "It is 187.")
    assert shop.offered() == ["get_price", "echo"]
    news = []
    for price in (189, 190.5, 191.2, 191.2):
        shop.quotes["NVDA"] |= {"price": price}
        news.append(turn())
    assert news == [[], [], ["get_price NVDA price: 187.432 -> 191.2"], []]
    assert len(shop.server.requests) == 2


@pytest.mark.parametrize(
    ("before", "after", "has_moved"),
    [
        ({"price": 100}, {"price": 102}, True),
        ({"price": 100}, {"price": 101.99}, False),
        ({"price": "$1,000"}, {"price": "$980"}, True),
        ({"count": 0}, {"count": 1}, True),
        ({"count": 0}, {"count": 0}, False),
        ({"premium": "+0.10%"}, {"premium": "-0.14%"}, False),
        ({"premium": "+0.10%"}, {"premium": "-0.15%"}, True),
        ({"scoreBps": 10}, {"scoreBps": 34}, False),
        ({"price": 100}, {"price": None}, False),
        (
            {"block": 1, "readAt": 1, "s": "at 13:30"},
            {"block": 9, "readAt": 9, "s": "at 14:45"},
            False,
        ),
        ([{"id": 1, "v": 5}, {"id": 2, "v": 9}], [{"id": 2, "v": 9}, {"id": 1, "v": 5}], False),
    ],
)
def test_what_counts_as_a_move(before, after, has_moved):
    assert (
        bool(changed_paths(dict(extract_figures(before, "t")), dict(extract_figures(after, "t"))))
        is has_moved
    )


def test_five_failures_in_a_row_pause_it_with_one_report(shop, assistant, turn):
    shop.script(*NVDA)
    assistant.every(ME, "Follow NVDA")
    shop.quotes.clear()
    assert [len(turn()) for _ in range(6)] == [0, 0, 0, 0, 1, 0]
    assert assistant.schedules(ME)[0].to_dict()["paused"]


@pytest.mark.parametrize("change", [{"target": "another chain"}, {"effect": Effect.CONSEQUENTIAL}])
def test_a_schedule_repeats_only_the_same_read(shop, assistant, change):
    shop.script(*NVDA)
    assistant.every(ME, "Follow NVDA")
    shop.now += 3_600
    elsewhere = [evolve(each, **change) for each in shop.tools()]
    Assistant(assistant.model, elsewhere, watches=shop.watches, now=lambda: shop.now).run_due("")
    assert assistant.schedules(ME)[0].failures == 1


def test_nothing_is_scheduled_without_a_figure_or_too_often(shop, assistant):
    with pytest.raises(InputError, match="from 15m to 30d"):
        assistant.every(ME, "Follow NVDA", "14m")
    shop.script(answer("Sure."))
    with pytest.raises(VettorixError, match="Nothing was scheduled"):
        assistant.every(ME, "Follow NVDA")
    assert assistant.schedules(ME) == []


def test_a_track_sees_text_but_neither_clocks_nor_markup(site, assistant, turn):
    site.replies += [
        page("<p>Fee 5</p> 13:30 on Mon, 26 Oct 2026, 2 minutes ago<script>1</script>"),
        page("<b>Fee\n5</b> 2:45:10 PM on 2026-10-27, an hour ago<i hidden>2</i><!-- 3 -->"),
        page("<p>Fee 6</p> on ,"),
    ]
    assistant.track(ME, site.url)
    assert [turn(), turn()] == [[], ["Its text has changed."]]


def test_a_feed_changes_with_its_newest_commit(site, assistant, turn):
    site.replies += [feed("a"), feed("a", "Retitled"), feed("b", "New\nthing")]
    assistant.track(ME, site.url)
    assert [turn(), turn()] == [[], ['New: "New thing"']]


@pytest.mark.parametrize("source", ["a/b", "github.com/a/b", "https://github.com/a/b.git"])
def test_a_repository_is_read_through_its_feed(source):
    assert pages.source_url(source) == "https://github.com/a/b/commits.atom"


def test_no_host_is_allowed_by_default_nor_by_a_redirect(shop, site, assistant):
    with pytest.raises(InputError, match="Allowed: none"):
        shop.assistant().track(ME, site.url)
    site.replies += [(302, "", ("Location", "/next")), (302, "", ("Location", shop.server.url))]
    with pytest.raises(InputError, match="not a host that may be tracked"):
        assistant.track(ME, site.url)
    assert ([path for path, *_ in site.requests], shop.server.requests) == (
        ["/api/v1", "/next"],
        [],
    )


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([(302, "", ("Location", "/"))] * 6, "more than 5 times"),
        ([(302, "", ("Location", "gopher://x"))], "must start with http"),
        ([(404, "")], "status 404"),
        ([page("x" * pages.MAX_PAGE_BYTES)], "too large"),
        ([page("<script>draw()</script>")], "shows no text"),
        ([(200, "")], "shows no text"),
        ([(200, "<!-- x -->")], "shows no text"),
        ([(200, "x", ("Content-Type", "image/png"))], "neither a page"),
        ([(200, "<feed", ATOM)], "not well-formed"),
        (
            [feed("&a;", head='<!DOCTYPE feed [<!ENTITY a "b">]>')],
            "not an Atom feed, or it has a DTD",
        ),
    ],
)
def test_what_cannot_be_read_is_not_tracked(site, assistant, replies, cause):
    site.replies += replies
    with pytest.raises(VettorixError, match=cause):
        assistant.track(ME, site.url)
    assert assistant.tracks(ME) == []


def test_routines_are_limited_and_belong_to_their_owner(shop, site, assistant, monkeypatch):
    monkeypatch.setattr("vettorix.assistant.routines.store.MAX_PER_OWNER", {"track": 1})
    site.replies += [page("a")] * 4
    assistant.track(YOU, site.url)
    again = assistant.track(YOU, site.url)
    with pytest.raises(InputError, match="which is the limit"):
        assistant.track(YOU, f"{site.url}/other")
    with pytest.raises(InputError, match="You have no track"):
        assistant.untrack(ME, again.id)
    shop.now += 900
    assert [assistant.run_due(each) for each in ("local:", "telegram:", "telegram:")] == [0, 1, 0]
    assistant.untrack(YOU, again.id)
    assert assistant.tracks(YOU) == []


def test_a_failure_while_a_report_is_handed_over_neither_loses_nor_repeats_it(
    shop, site, assistant, turn, monkeypatch
):
    site.replies += [page("a"), page("b"), page("b"), page("b")]
    assistant.track(ME, site.url)
    post = type(shop.watches.mailbox).post

    def post_and_fail(*given, **named):
        post(*given, **named)
        raise StorageError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(type(shop.watches.mailbox), "post", post_and_fail)
        with pytest.raises(StorageError):
            turn()
    assert [turn(), turn()] == [["Its text has changed."], []]


def test_a_front_leaves_anothers_reports_for_its_own_outbox(shop, site, assistant, monkeypatch):
    site.replies += [page("a"), page("b")]
    assistant.track(YOU, site.url)
    shop.now += 900
    with monkeypatch.context() as patch:
        patch.setattr(RoutineStore, "post_reports", lambda *_: None)
        assistant.run_due("telegram:")
    waiting = []
    for prefix in ("local:", "telegram:"):
        assistant.run_due(prefix)
        waiting.append(shop.watches.mailbox.waiting(YOU))
    assert waiting == [0, 1]


def test_a_schedule_whose_figures_are_all_missing_has_failed(shop, assistant, turn):
    shop.script(*NVDA)
    assistant.every(ME, "Follow NVDA")
    shop.quotes["NVDA"] = {"price": {"missing": "The chain could not be read."}}
    assert (turn(), assistant.schedules(ME)[0].failures) == ([], 1)


def test_a_url_with_a_password_is_not_fetched(site, assistant):
    with pytest.raises(InputError, match="name or password"):
        assistant.track(ME, f"http://me:word@{site.host}/")
    assert site.requests == []
