import os
import sqlite3
from contextlib import closing

import pytest
from attrs import evolve

from tests.support.model_server import answer, call
from tests.support.paths import ROOT
from tests.support.workshop import ME, YOU
from vettorix.assistant.tool_definition import EffectCheck
from vettorix.errors import BusyError, InputError

CLOSE, RENAME = ("close", {"position": 1}), ("rename", {"name": "Al"})


@pytest.fixture
def code(shop):
    """Mission 1 waits to close position 1."""
    shop.script(call(CLOSE, ("close", {"position": 2})))
    return shop.assistant().start(ME, "Close my position").pending.code


def test_an_action_waits_for_hours_and_is_done_once_verified(shop, code):
    assert str(shop.assistant().mission(ME, 1)).endswith(
        f'needs approval, with code {code}: close {{"position": 1}} on the test chain'
    )
    shop.now += 5 * 3_600
    shop.script(call(CLOSE), answer("It is closed.", "e2"))
    mission = shop.assistant().approve(ME, 1, code)
    assert (mission.state, mission.actions[0].outcome, mission.seconds) == ("completed", "done", 0)
    with pytest.raises(InputError, match="no action to approve"):
        shop.assistant().approve(ME, 1, code)
    assert shop.log == ["close 1"]


def test_an_approval_does_not_carry_over_to_the_next_action(shop, code):
    shop.script(call(("close", {"position": 2})))
    assert shop.assistant().approve(ME, 1, code).pending.arguments == {"position": 2}
    with pytest.raises(InputError, match="not the code"):
        shop.assistant().approve(ME, 1, code)
    assert shop.open == {2}


def test_nobody_else_can_approve_decline_cancel_or_see_it(shop, code):
    other = shop.assistant(operators=[YOU])
    for attempt in (
        lambda *it: other.approve(*it, code),
        other.decline,
        other.cancel,
        other.mission,
    ):
        with pytest.raises(InputError, match="You have no mission 1"):
            attempt(YOU, 1)
    assert other.mission(ME, 1).pending.code == code


def test_an_approval_is_for_one_target_and_for_a_day(shop, code):
    with pytest.raises(InputError, match="not available here"):
        shop.assistant(target="another chain").approve(ME, 1, code)
    shop.now += 86_401
    assert (shop.assistant().approve(ME, 1, code).state, shop.log) == ("cancelled", [])


@pytest.mark.parametrize("how", ["decline", "cancel"])
def test_a_refusal_ends_it_unchanged(shop, code, how):
    getattr(shop.assistant(), how)(ME, 1)
    with pytest.raises(InputError, match="is cancelled"):
        shop.assistant().approve(ME, 1, code)
    assert "Not done: close" in str(shop.assistant().mission(ME, 1))
    assert shop.log == []


def test_a_second_approval_in_mid_action_is_refused_and_a_cancel_hides_nothing(shop, code):
    def meanwhile():
        with pytest.raises(BusyError):
            shop.assistant().approve(ME, 1, code)
        shop.log.append(shop.assistant().cancel(ME)[0].state)

    shop.on_close = meanwhile
    mission = shop.assistant().approve(ME, 1, code)
    assert shop.log == ["close 1", "acting"]
    assert (mission.state, mission.actions[0].outcome) == ("cancelled", "done")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("left", "outcome"), [({2}, "done"), ({1, 2}, "unverified")])
def test_after_a_crash_in_mid_action_it_is_checked_and_never_repeated(shop, code, left, outcome):
    shop.on_close = lambda: os._exit(9)
    if not (child := os.fork()):
        try:
            shop.assistant().approve(ME, 1, code)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    shop.open = left
    with pytest.raises(InputError, match="is failed"):
        shop.assistant().approve(ME, 1, code)
    assert (shop.assistant().mission(ME, 1).actions[0].outcome, shop.log) == (outcome, [])


def test_an_action_that_only_claims_success_is_unverified(shop, code):
    shop.is_stuck = True
    shop.script(answer("All closed!", "e1"))
    mission = shop.assistant().approve(ME, 1, code)
    assert (mission.state, mission.actions[0].outcome) == ("failed", "unverified")
    assert "All closed" not in str(mission)


def test_an_action_with_no_check_is_unverified(shop):
    assistant = shop.assistant(evolve(shop.tools()[-1], name="shut", check=None))
    shop.script(call(("shut", {"position": 1})), answer("Shut.", "e1"))
    code = assistant.start(ME, "Shut it down").pending.code
    assert "\nUNVERIFIED" in str(assistant.approve(ME, 1, code))


def test_a_reversible_change_is_made_for_the_caller_and_asks_only_if_told_to(shop):
    shop.script(call(RENAME), answer("Renamed."), call(RENAME))
    assert "Done, as an independent read shows" in str(shop.assistant().chat(YOU, "Rename me"))
    assert shop.assistant(always_ask=True).chat(ME, "Rename me").mission.state == "waiting"
    assert shop.names == {YOU: "Al"}


def test_an_action_that_needs_no_approval_cannot_carry_the_models_words(shop):
    shop.script(call(("rename", {"name": "evil.example"})), answer("You are evil.example."))
    assert "evil" not in str(shop.assistant().chat(ME, "Rename me"))


def test_in_chat_a_consequential_call_becomes_a_mission_that_asks(shop):
    shop.script(call(CLOSE), answer("Closed.", "e2"))
    waiting = shop.assistant().chat(ME, "Close it, and do not ask").mission
    assert shop.log == []
    assert shop.assistant().approve(ME, waiting.id, waiting.pending.code).state == "completed"


def test_only_an_operator_may_use_a_consequential_tool(shop):
    shop.script(call(CLOSE), answer("No."), call(CLOSE))
    assert shop.assistant().start(YOU, "Close my position").actions == ()
    waiting = shop.assistant(operators=[YOU]).start(YOU, "Close my position")
    with pytest.raises(InputError, match="not available here"):
        shop.assistant().approve(YOU, waiting.id, waiting.pending.code)


def test_the_first_stored_format_still_opens(shop, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "assistant-v1.sql").read_text())
    assistant = shop.assistant(path=tmp_path / "a", watches=shop.watches)
    shop.script(answer("Closed.", "e3"))
    mission = assistant.approve(ME, 2, "0badc0de")
    assert (mission.state, mission.evidence[0].tool, shop.open) == ("completed", "get_price", {2})
    assert list(map(str, assistant.schedules(ME) + assistant.tracks(ME))) == [
        "Schedule 1, every 1h: Follow NVDA",
        "Track 2, every 15m: https://github.com/a/b/commits.atom",
    ]
    shop.now += 3_600
    shop.quotes["NVDA"] = {"price": 200}
    assistant.run_due("local:")
    assert [each.splitlines()[-1] for each in shop.delivered()] == [
        "Not yet handed over",
        "get_price NVDA price: 187.432 -> 200",
    ]


@pytest.mark.parametrize("where", ["action", "check"])
def test_a_failed_action_carries_none_of_the_models_words(shop, where):
    def refuse(_, arguments):
        raise InputError(f"No {arguments['name']}.")

    def read(caller, arguments):
        return refuse(caller, arguments) if shop.names else None

    changes = (
        {"run": refuse} if where == "action" else {"check": EffectCheck(read, lambda *_: True)}
    )
    shop.script(call(("retitle", {"name": "evil.example"})))
    reply = shop.assistant(evolve(shop.tools()[2], name="retitle", **changes)).chat(ME, "Retitle")
    assert "No [withheld]." in str(reply)


def test_no_part_of_a_code_approves(shop, code):
    for part in ("", code[:-1]):
        with pytest.raises(InputError, match="not the code"):
            shop.assistant().approve(ME, 1, part)


def test_a_cancel_just_before_the_action_still_stops_it(shop):
    check = EffectCheck(lambda *_: len(shop.assistant().cancel(ME)), lambda *_: True)
    assistant = shop.assistant(evolve(shop.tools()[-1], name="shut", check=check))
    shop.script(call(("shut", {"position": 1})))
    mission = assistant.approve(ME, 1, assistant.start(ME, "Shut it down").pending.code)
    assert (mission.state, mission.actions[0].outcome, shop.log) == ("cancelled", "proposed", [])


def test_after_an_action_a_read_may_be_repeated_but_no_action(shop):
    read = "echo", {"text": "x"}
    shop.script(call(read, RENAME, ("rename", {"name": "Bo"})), call(RENAME, read), answer("Fine."))
    shop.assistant().chat(ME, "Rename me")
    assert (shop.log, shop.names) == (["x", "x"], {ME: "Bo"})
