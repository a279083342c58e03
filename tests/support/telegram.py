"""A strict stand-in for Telegram's Bot API. What the real one would refuse is a `violation`."""

import email
import io
import itertools
import json
import queue
import re
import threading
from collections import defaultdict, deque
from contextlib import contextmanager
from urllib.parse import parse_qsl

from PIL import Image

from tests.support.http import serve

TOKEN = "7000000001:AAH-stand_in_secret_0123456789abcdefg"
ME = {"id": 7_000_000_001, "is_bot": True, "first_name": "Vettorix", "username": "vettorix_bot"}

_SHOWN = {"entities", "reply_markup", "link_preview_options", "parse_mode"}
# Each method's required and optional parameters.
_METHODS = {
    "getMe": (set(), set()),
    "getUpdates": (set(), {"offset", "limit", "timeout", "allowed_updates"}),
    "setMyCommands": ({"commands"}, set()),
    "sendMessage": ({"chat_id", "text"}, _SHOWN | {"message_thread_id"}),
    "editMessageText": ({"chat_id", "message_id", "text"}, _SHOWN),
    "sendPhoto": ({"chat_id", "photo"}, {"caption", "caption_entities", "message_thread_id"}),
    "answerCallbackQuery": ({"callback_query_id"}, {"text"}),
}
_TEXTS = ("text", "caption", "callback_query_id", "parse_mode")
_PATIENCE = 60


class RefusedError(Exception):
    pass


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def _require(holds, why):
    if not holds:
        raise RefusedError(why)


def failure(code, description, **parameters):
    extra = {"parameters": parameters} if parameters else {}
    return code, {"ok": False, "error_code": code, "description": description, **extra}


class Telegram:
    """Rates are judged on `clock`. `faults[method]` holds replies to give before the true ones."""

    def __init__(self, clock):
        self.clock, self.violations, self.commands = clock, [], []
        self.faults, self.blocked, self.notices = defaultdict(deque), set(), queue.Queue()
        self._topics = set()
        self.updates, self.next_id, self.polls = [], 100, 0
        self._inbox, self._messages = defaultdict(queue.Queue), {}
        self._changed, self._closing = threading.Condition(), False
        self._ids, self._sent_at, self._queries = itertools.count(1), defaultdict(list), set()

    # The users' side

    def write(self, user, text, chat=None, **more):
        message = self._message(chat or user, text) | {"from": self._user(user)}
        if more.get("is_topic_message"):
            self._topics.add((chat or user, more["message_thread_id"]))
        self._push({"message": message | more})

    def press(self, user, message, data):
        self._queries.add(query := str(next(self._ids)))
        fields = {"id": query, "chat_instance": "1", "message": message, "data": data}
        self._push({"callback_query": fields | {"from": self._user(user)}})

    def read(self, chat):
        """The next message to a chat, or edit of one."""
        with self._changed:
            inbox = self._inbox[chat]
        return inbox.get(timeout=_PATIENCE)

    def unread(self):
        return {chat: [*each.queue] for chat, each in self._inbox.items() if not each.empty()}

    def until(self, holds):
        with self._changed:
            assert self._changed.wait_for(holds, _PATIENCE)

    def close(self):
        with self._changed:
            self._closing = True
            self._changed.notify_all()

    # The bot's side

    def answer(self, asked):
        token, _, method = asked.url.path.removeprefix("/bot").partition("/")
        if token != TOKEN:
            return failure(401, "Unauthorized")
        with self._changed:
            try:
                given = self._parameters(asked, method)
                if self.faults[method]:
                    return self.faults[method].popleft()
                if given.get("chat_id") in self.blocked:
                    return failure(403, "Forbidden: bot was blocked by the user")
                result = getattr(self, "_" + re.sub("(?=[A-Z])", "_", method).lower())(**given)
            except RefusedError as error:
                if "not modified" not in str(error):
                    self.violations.append(f"{method}: {error}")
                return failure(400, f"Bad Request: {error}")
            finally:
                self._changed.notify_all()
        return 200, {"ok": True, "result": result}

    def _parameters(self, asked, method):
        _require(method in _METHODS, "no such method")
        kind = asked.headers.get("Content-Type", "")
        if kind.startswith("multipart/"):
            form = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + asked.body)
            name = lambda part: part.get_param("name", header="content-disposition")  # noqa: E731
            pairs = {name(part): part.get_payload(decode=True) for part in form.get_payload()}
            pairs = {k: v if k == "photo" else v.decode() for k, v in pairs.items()}
        else:
            pairs = dict(parse_qsl(asked.body.decode(), keep_blank_values=True))
        required, optional = _METHODS[method]
        _require(required <= pairs.keys() <= required | optional, f"parameters {sorted(pairs)}")
        return {k: v if k in (*_TEXTS, "photo") else json.loads(v) for k, v in pairs.items()}

    def _get_me(self):
        return ME

    def _get_updates(self, offset=0, limit=100, timeout=0, allowed_updates=()):
        _require(
            1 <= limit <= 100 and set(allowed_updates) <= {"message", "callback_query"}, "poll"
        )
        self.polls += 1
        self._changed.notify_all()

        def waiting():
            self.updates = [each for each in self.updates if each["update_id"] >= offset]
            return self.updates or self._closing

        # A short wait in place of the long one, so that a test sees several empty polls.
        self._changed.wait_for(waiting, min(timeout, 0.2))
        return self.updates[:limit]

    def _set_my_commands(self, commands):
        _require(len(commands) <= 100, "too many commands")
        for each in commands:
            _require(re.fullmatch("[a-z0-9_]{1,32}", each["command"]), "a command's name")
            _require(1 <= len(each["description"]) <= 256, "a command's description")
        self.commands = [each["command"] for each in commands]
        return True

    def _send_message(self, chat_id, text, message_thread_id=None, **shown):
        message = self._message(chat_id, text) | self._topic(chat_id, message_thread_id)
        return self._deliver(message | self._shown(text, 4_096, **shown))

    def _edit_message_text(self, chat_id, message_id, text, **shown):
        old = self._messages.get((chat_id, message_id))
        _require(old, "message to edit not found")
        new = {"chat": old["chat"], "date": old["date"], "message_id": message_id, "text": text}
        new |= self._shown(text, 4_096, **shown)
        _require(new != old, "message is not modified")
        return self._deliver(new)

    def _send_photo(
        self, chat_id, photo, caption=None, caption_entities=(), message_thread_id=None
    ):
        image = Image.open(io.BytesIO(photo))
        image.load()
        _require(len(photo) <= 10 << 20 and sum(image.size) <= 10_000, "photo too large")
        shown = self._shown(caption, 1_024, caption_entities) if caption else {}
        size = {"file_id": "f", "file_unique_id": "u", "width": image.width, "height": image.height}
        message = self._message(chat_id, None) | {"caption": caption, "photo": [size]}
        message |= self._topic(chat_id, message_thread_id)
        return self._deliver(message | {"caption_entities": shown.get("entities", [])})

    def _answer_callback_query(self, callback_query_id, text=""):
        _require(callback_query_id in self._queries and _units(text) <= 200, "query or its text")
        self._queries.remove(callback_query_id)
        self.notices.put(text)
        return True

    @staticmethod
    def _shown(text, most, entities=(), reply_markup=None, parse_mode=None, **_):
        _require(parse_mode is None, "this bot must send no markup")
        _require(text.strip() and _units(text) <= most, "message is empty or too long")
        _require(text == text.strip() and len(entities) <= 100, "entities would shift or be lost")
        for each in entities:
            _require(
                0 <= each["offset"] < each["offset"] + each["length"] <= _units(text), "entity"
            )
        for key in itertools.chain(*(reply_markup or {}).get("inline_keyboard", ())):
            _require(key["text"] and 1 <= len(key["callback_data"].encode()) <= 64, "button data")
        return {"entities": [*entities]} | ({"reply_markup": reply_markup} if reply_markup else {})

    def _topic(self, chat, thread):
        _require(thread is None or (chat, thread) in self._topics, "message thread not found")
        return {"message_thread_id": thread, "is_topic_message": True} if thread else {}

    def _deliver(self, message):
        chat, now = message["chat"]["id"], self.clock.monotonic()
        for key, count, seconds in ((chat, 1, 1), (chat, 20 if chat < 0 else 60, 60), (0, 30, 1)):
            recent = [at for at in self._sent_at[key] if now - at < seconds - 1e-6]
            _require(len(recent) < count, f"over {count} in {seconds} s")
        self._sent_at[chat].append(now)
        self._sent_at[0].append(now)
        self._messages[chat, message["message_id"]] = message
        self._inbox[chat].put(message)
        return message

    def _message(self, chat, text):
        place = {"id": chat, "type": "group" if chat < 0 else "private"}
        return {"message_id": next(self._ids), "date": 1_793_113_200, "chat": place, "text": text}

    @staticmethod
    def _user(user):
        return {"id": user, "is_bot": False, "first_name": "User"}

    def _push(self, update):
        with self._changed:
            self.next_id += 1
            self.updates.append(update | {"update_id": self.next_id})
            self._changed.notify_all()


def live_text(message):
    """What is outside its code entities, and so could become a link, a mention or a command."""
    units = message["text"].encode("utf-16-le")
    for each in reversed(message["entities"]):
        assert each["type"] == "code"
        units = units[: 2 * each["offset"]] + units[2 * (each["offset"] + each["length"]) :]
    return units.decode("utf-16-le")


def buttons(message):
    rows = message["reply_markup"]["inline_keyboard"]
    return {key["text"]: key["callback_data"] for row in rows for key in row}


@contextmanager
def telegram(clock):
    stand_in = Telegram(clock)
    with serve(stand_in.answer) as stand_in.url:
        try:
            yield stand_in
        finally:
            stand_in.close()
    assert stand_in.violations == []
