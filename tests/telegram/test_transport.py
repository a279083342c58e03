"""Lengths, rates, faults and the token."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import given
from hypothesis import strategies as st

from tests.support.http import DROP
from tests.support.telegram import TOKEN, failure, live_text
from tests.telegram.conftest import ANN, BOB, GROUP
from vettorix.errors import BusyError, InputError, ProviderError
from vettorix.infra.http import make_client
from vettorix.market import Watches
from vettorix.telegram.client import TelegramClient
from vettorix.telegram.dispatch import REQUESTS_PER_MINUTE
from vettorix.telegram.messages import (
    MAX_MESSAGES,
    MAX_TEXT,
    Reply,
    length,
    send_reply,
    split_reply,
)

PIECES = ["\n", " ", "word ", "\U0001f680" * 700, "x" * 1_500, " evil.com ", "\ud800", "a.b\n" * 40]
CONFLICT = failure(409, "Conflict: terminated by other getUpdates request")


@pytest.fixture
def send(server):
    client = TelegramClient(TOKEN, server.url)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client.connected()):
        yield lambda chat, text="text": portal.call(send_reply, client, chat, Reply(text))


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_cut_to_messages_that_fit_and_nothing_is_lost_unsaid(text):
    parts = split_reply(Reply(text))
    assert len(parts) <= MAX_MESSAGES
    for part in parts:
        assert length(part.text) <= MAX_TEXT
        assert (part.text == part.text.strip(), len(part.entities) <= 100) == (True, True)
        entities = [each.to_dict() for each in part.entities]
        live = live_text({"text": part.text, "entities": entities})
        assert "." not in live.removesuffix("fit.")
    kept = "".join("".join(each.text.split()) for each in parts)
    assert kept == "".join(text.replace("\ud800", "?").split()) or kept.endswith("doesnotfit.")


def test_the_stand_in_refuses_what_telegram_would(server):
    url = f"{server.url}/bot{TOKEN}/sendMessage"
    messages = (1, "first"), (1, "too soon"), (2, "x" * 4_097), (3, " ")
    with make_client(url) as client:
        sent = [client.post(url, data={"chat_id": chat, "text": text}) for chat, text in messages]
    assert ([each.status_code for each in sent], len(server.violations)) == ([200, *[400] * 3], 3)
    server.violations.clear()


def test_a_burst_keeps_to_the_rates_of_a_chat_a_group_and_the_whole(server, send):
    with ThreadPoolExecutor(4) as threads:
        for chats in (range(1, 71), [ANN] * 4 + [GROUP] * 22):
            list(threads.map(send, chats))
    send(BOB + 100, "a line\n" * 1_000)
    assert sum(map(len, server.unread().values())) == 70 + 26 + 2


def test_a_wait_that_telegram_asks_for_is_kept(server, send):
    server.faults["sendMessage"].append(failure(429, "Too Many Requests", retry_after=17))
    send(ANN)
    assert (server.read(ANN)["text"], int(server.clock.now)) == ("text", 17)

    server.faults["sendMessage"].append(failure(429, "Too Many Requests", retry_after=600))
    for _ in range(2):
        with pytest.raises(ProviderError, match="limiting"):
            send(ANN)
    assert server.unread() == {}
    send(BOB)
    assert (server.read(BOB)["text"], server.clock.now < 20) == ("text", True)


def test_a_wait_that_telegram_asks_of_a_poll_is_kept(idle, server):
    server.faults["getUpdates"].append(failure(429, "Too Many Requests", retry_after=600))
    with idle.running():
        server.until(lambda: server.polls)
        assert server.clock.now > 600


def test_a_chat_is_answered_in_order_and_a_stuck_command_holds_up_no_other_chat(idle, server):
    released = threading.Event()

    class StuckWatches(Watches):
        def remove(self, *arguments):
            released.wait(60)
            return super().remove(*arguments)

    for user, text in (ANN, "/unwatch all"), (ANN, "/help"), (BOB, "/help"):
        server.write(user, text)
    with idle.running(watches=StuckWatches(idle.watches.market)):
        assert "/price" in server.read(BOB)["text"]
        assert server.unread() == {}
        released.set()
    assert [server.read(ANN)["text"][:6] for _ in range(2)] == ["Ended:", "Market"]


def test_a_token_that_is_revoked_while_the_bot_runs_ends_it(idle, server):
    server.faults["getUpdates"].append(failure(401, "Unauthorized"))
    with pytest.raises(InputError, match="refused the bot's token"), idle.running() as ended:
        ended.result(60)


def test_a_flood_gets_one_warning_and_holds_up_no_one_else(idle):
    server = idle.server
    for _ in range(3 * REQUESTS_PER_MINUTE):
        server.write(ANN, "/status")
    server.write(BOB, "/status")
    with idle.running():
        assert "Network" in server.read(BOB)["text"]
        texts = [server.read(ANN)["text"] for _ in range(REQUESTS_PER_MINUTE + 1)]
    assert ["The limit is" in each for each in texts] == [False] * REQUESTS_PER_MINUTE + [True]


def test_polling_outlives_faults_and_ids_that_start_again_and_repeats_nothing(idle):
    server = idle.server
    server.faults["getUpdates"] += [(200, {"ok": True, "result": [7]}), DROP]
    server.faults["sendMessage"].append((502, "<html>"))
    with idle.running():
        server.write(ANN, "/help")
        assert "Network" in idle.say("/status")
        polls = server.polls
        server.until(lambda: server.polls > polls + 1)
        server.next_id = 5
        assert "Network" in idle.say("/status")
    assert server.updates == []


def test_the_conflicts_of_a_restart_do_not_end_the_bot_however_often_they_come(idle):
    server = idle.server
    with idle.running():
        for _ in range(2):
            server.faults["getUpdates"] += [CONFLICT] * 20
            server.until(lambda: not server.faults["getUpdates"])
            assert "Network" in idle.say("/status")
            server.clock.sleep(3_600)


def test_an_alert_that_telegram_fails_to_take_is_sent_later(chats, scene):
    server, user = chats.server, f"telegram:{ANN}"
    server.faults["sendMessage"].append(failure(500, "Internal Server Error"))
    chats.watches.mailbox.post(user, "key", "note", "late")
    chats.watches.mailbox.post(f"telegram:{BOB}", "key", "note", "prompt")
    assert (server.read(BOB)["text"], chats.watches.mailbox.waiting(user)) == ("prompt", 1)
    scene.wait(15)
    assert server.read(ANN)["text"] == "late"


def test_the_token_is_in_no_log_and_no_error(idle, caplog):
    caplog.set_level(logging.DEBUG)
    wrong, server = TOKEN[:-1] + "X", idle.server
    server.faults["sendMessage"] += [(502, f"no /bot{TOKEN}/x"), failure(400, f"/bot{TOKEN}")]
    with idle.running():
        server.write(ANN, "/help")
        server.write(ANN, "/help")
        idle.say("/status")
    server.faults["getUpdates"] += [CONFLICT, (200, {"ok": True, "result": []})] * 31
    for token, kind in ((wrong, InputError), (TOKEN, BusyError), ("nonsense", InputError)):
        with pytest.raises(kind) as raised, idle.running(token=token) as ended:
            ended.result(60)
        assert (raised.value.__cause__, "stand_in" in str(raised.value)) == (None, False)
    assert "[token]" in caplog.text
    assert "stand_in_secret" not in caplog.text
