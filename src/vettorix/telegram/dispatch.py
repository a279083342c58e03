"""From an update to its command, and from the command's replies or error to the chat."""

import logging
import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from typing import Final

import telegram

from vettorix.errors import NodeError, StorageError, VettorixError
from vettorix.infra import Clock
from vettorix.infra.events import Events
from vettorix.infra.pace import RateWindow
from vettorix.telegram.commands.command import Command, Request, Section
from vettorix.telegram.courier import Courier
from vettorix.telegram.lanes import Lanes
from vettorix.telegram.messages import Reply

CHANNEL: Final = "telegram"
REQUESTS_PER_MINUTE: Final = 20
"""For each user. The first one past it is told so, and the rest are dropped."""

_COMMAND: Final = re.compile(r"/(\w{1,64})(?:@(\w+))?(?:\s+(.*))?", re.DOTALL)
_QUICK_THREADS, _SLOW_THREADS = 16, 4
_MOST_USERS: Final = 16_384

_events = Events(__name__)


class Dispatcher:
    """With `allowed`, only those users are served."""

    def __init__(
        self,
        sections: Sequence[Section],
        courier: Courier,
        username: str,
        allowed: Collection[int],
        clock: Clock,
    ) -> None:
        helping = Command("/help", "This list.", lambda _: _help(sections))
        self.commands = {c.name: c for c in (*(c for s in sections for c in s.commands), helping)}
        self._buttons = {name: each for s in sections for name, each in s.buttons.items()}
        self._talk = next((each.talk for each in sections if each.talk), None)
        self._courier, self._username = courier, username.lower()
        self._allowed, self._clock = allowed, clock
        self._quick, self._slow = Lanes(_QUICK_THREADS), Lanes(_SLOW_THREADS)
        self._windows = lru_cache(_MOST_USERS)(
            lambda _user: (RateWindow(REQUESTS_PER_MINUTE, 60), RateWindow(1, 60))
        )

    def take(self, update: telegram.Update) -> None:
        """Queue the work that an update asks for. Only one thread may call this."""
        sender, chat = update.effective_user, update.effective_chat
        if sender is None or chat is None or sender.is_bot:
            return
        if (asked := self._read(update, chat.id == sender.id)) is None:
            return
        command, text = asked
        if refusal := self._refusal(sender.id, command, chat.id == sender.id):
            command = _saying(refusal)
        if not (chosen := self._within_rate(sender.id, command)):
            return
        request = Request(f"{CHANNEL}:{sender.id}", text.strip())
        job = partial(
            self._serve, chosen, request, chat.id, _topic_of(update), update.callback_query
        )
        if not (self._slow if chosen.is_slow else self._quick).add(chat.id, job):
            _events.log(logging.WARNING, "update_dropped", why="Too many are waiting.")

    def close(self) -> None:
        """Finish what is queued."""
        self._quick.close()
        self._slow.close()

    def _read(self, update: telegram.Update, is_private: bool) -> tuple[Command, str] | None:
        if query := update.callback_query:
            name, _, text = (query.data or "").partition(" ")
            return self._buttons.get(name) or _saying("That button no longer works."), text
        if not (update.message and (text := (update.message.text or "").strip())):
            return None
        found = _COMMAND.fullmatch(text)
        if found and (found[2] or self._username).lower() != self._username:
            return None
        if found and found[1].lower() in self.commands:
            return self.commands[found[1].lower()], found[3] or ""
        # In a group, what is not ours is another bot's, or people's own talk.
        if not is_private:
            return None
        unknown = _saying("That is no command of mine. /help lists them.")
        return (unknown if text.startswith("/") else self._talk or unknown), text

    def _refusal(self, user: int, command: Command, is_private: bool) -> str | None:
        if self._allowed and user not in self._allowed:
            return f"This bot is private. To be let in, give its operator your id, {user}."
        if command.is_personal and not is_private:
            return "That is about what is yours, so send it to me in a private chat."
        return None

    def _within_rate(self, user: int, command: Command) -> Command | None:
        now, (requests, notices) = self._clock.monotonic(), self._windows(user)
        too_many = _saying(f"The limit is {REQUESTS_PER_MINUTE} messages a minute. Wait a little.")
        for window, chosen in ((requests, command), (notices, too_many)):
            if not window.wait(now):
                window.take(now)
                return chosen
        return None

    def _serve(
        self,
        command: Command,
        request: Request,
        chat: int,
        topic: int | None,
        query: telegram.CallbackQuery | None,
    ) -> None:
        try:
            if query and not command.is_personal:
                # A refusal must not replace a menu that may be someone else's.
                return self._courier.acknowledge(query.id, command.run(request)[0].text)
            if query:
                self._courier.acknowledge(query.id)
            replies = list(_answer(partial(command.run, request)))
            if query and query.message and replies[0].buttons and not replies[0].picture:
                self._courier.edit(chat, query.message.message_id, replies.pop(0))
            for reply in replies:
                self._courier.send(chat, reply, topic)
        # One user's message must never stop the bot.
        except Exception as error:  # noqa: BLE001
            _events.log(logging.WARNING, "reply_unsent", kind=type(error).__name__, why=str(error))
        return None


def _topic_of(update: telegram.Update) -> int | None:
    """A reply outside any topic has a thread's id too, but Telegram refuses to send to that."""
    message = update.callback_query.message if update.callback_query else update.message
    if isinstance(message, telegram.Message) and message.is_topic_message:
        return message.message_thread_id
    return None


def _answer(run: Callable[[], Sequence[Reply]]) -> Sequence[Reply]:
    try:
        return run()
    except Exception as error:  # noqa: BLE001
        if isinstance(error, VettorixError) and not isinstance(error, NodeError | StorageError):
            return [Reply(str(error))]
        # Their own texts name the operator's node and files.
        _events.log(logging.ERROR, "command_failed", kind=type(error).__name__, why=str(error))
        cause = (
            "The chain did not answer" if isinstance(error, NodeError) else "Something failed here"
        )
        return [Reply(f"{cause}. Try again later.")]


def _saying(text: str) -> Command:
    return Command("/say […]", "", lambda _: Reply(text, is_ours=True))


def _help(sections: Sequence[Section]) -> Reply:
    blocks = [
        "\n".join([each.title, *(f"{c.usage} - {c.about}" for c in each.commands)])
        for each in sections
    ]
    blocks += [each.talk.about for each in sections if each.talk]
    blocks.append("A TOKEN is a stock's symbol, or any address. None of this is investment advice.")
    return Reply("\n\n".join(blocks), is_ours=True)
