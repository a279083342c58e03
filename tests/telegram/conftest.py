import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import anyio
import pytest

from tests.support.telegram import TOKEN, telegram
from vettorix.infra import FakeClock
from vettorix.market import Watches
from vettorix.telegram import Bot

ANN, BOB, GROUP = 2**51 + 7, 42, -1_001_234


class InstantLoop(asyncio.SelectorEventLoop):
    """An event loop on a fake clock: a sleep moves the clock on, and no timeout ever passes."""

    def __init__(self, clock):
        self.clock = clock
        super().__init__()

    def time(self):
        return self.clock.now

    def call_at(self, when, callback, *args, **options):
        if isinstance(getattr(callback, "__self__", None), anyio.CancelScope):
            when = float("inf")
        else:
            self.clock.sleep(max(when - self.clock.now, 0) + 1e-6)
        return super().call_at(when, callback, *args, **options)


class Chats:
    """The real bot and its library, against the stand-in. Its waits take no time."""

    def __init__(self, scene, server):
        self.scene, self.server = scene, server
        self.watches = Watches(scene.market(), now=lambda: scene.providers.now)

    @contextmanager
    def running(self, assistant=None, watches=None, token=TOKEN, **options):
        server, stop = self.server, threading.Event()
        options = {"url": server.url, "cycle_seconds": 0.05} | options
        server.clock.sleep(5)
        bot = Bot(token, watches or self.watches, assistant, **options)
        with ThreadPoolExecutor(1) as thread:
            ended = thread.submit(bot.run, stop)
            try:
                yield ended
            finally:
                stop.set()
            ended.result()

    def ask(self, text, user=ANN, chat=None):
        # At a person's pace, well within a user's allowance.
        self.server.clock.sleep(5)
        self.server.write(user, text, chat)
        return self.server.read(chat or user)

    def say(self, text, user=ANN, chat=None):
        return self.ask(text, user, chat)["text"]

    def press(self, message, data, user=ANN):
        self.server.press(user, message, data)
        return self.server.read(message["chat"]["id"])


@pytest.fixture
def server(monkeypatch):
    """The stand-in, on the clock of every event loop that the test starts."""
    clock = FakeClock()
    monkeypatch.setattr(asyncio.events, "new_event_loop", lambda: InstantLoop(clock))
    with telegram(clock) as stand_in:
        yield stand_in


@pytest.fixture
def idle(scene, server):
    """The bot is not started."""
    yield Chats(scene, server)
    assert server.unread() == {}


@pytest.fixture
def chats(idle):
    with idle.running():
        yield idle
