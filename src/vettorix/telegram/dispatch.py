"""Routing: from an update to its command, and from the command's replies or error to the chat."""

import asyncio
import logging
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Final
from weakref import WeakValueDictionary

import anyio
import telegram

from vettorix.errors import NodeError, ProviderError, StorageError, VettorixError
from vettorix.infra.events import EventLogger
from vettorix.infra.rate_window import RateWindow
from vettorix.telegram.client import translate_errors
from vettorix.telegram.commands.command import Command, CommandGroup, CommandInput
from vettorix.telegram.messages import Reply, edit_message, send_reply

CHANNEL: Final = "telegram"
REQUESTS_PER_MINUTE: Final = 20
"""Each user's limit. The first message past it gets a warning, and the rest are dropped."""

_COMMAND: Final = re.compile(r"/(\w{1,64})(?:@(\w+))?(?:\s+(.*))?", re.DOTALL)
_QUICK_THREADS, _SLOW_THREADS = 16, 4
_MAX_USERS, _MAX_NOTICE = 16_384, 100

_events = EventLogger(__name__)


class Dispatcher:
    """Answers updates with the commands of `groups`. If `allowed` has user ids, only for them."""

    def __init__(
        self, groups: Sequence[CommandGroup], bot: telegram.Bot, allowed: Collection[int]
    ) -> None:
        show_help = Command("/help", "This list.", lambda _: _help(groups))
        self.commands = {c.name: c for c in (*(c for g in groups for c in g.commands), show_help)}
        self._buttons = {name: each for group in groups for name, each in group.buttons.items()}
        self._fallback = next((group.fallback for group in groups if group.fallback), None)
        self._bot, self._allowed = bot, allowed
        self._quick_threads = anyio.CapacityLimiter(_QUICK_THREADS)
        self._slow_threads = anyio.CapacityLimiter(_SLOW_THREADS)
        self._chat_locks = WeakValueDictionary[tuple[int, bool], asyncio.Lock]()
        self._rate_windows = lru_cache(_MAX_USERS)(
            lambda _user: (RateWindow(REQUESTS_PER_MINUTE, 60), RateWindow(1, 60))
        )

    async def handle(self, update: telegram.Update) -> None:
        """Answer an update after its chat's earlier ones. Slow commands have their own queue."""
        sender, chat = update.effective_user, update.effective_chat
        if sender is None or chat is None or sender.is_bot:
            return
        if (parsed := self._parse(update, chat.id == sender.id)) is None:
            return
        command, text = parsed
        if refusal := self._refusal(sender.id, command, chat.id == sender.id):
            command = _fixed_reply(refusal)
        if not (command_to_run := self._limit_rate(sender.id, command)):
            return
        request = CommandInput(f"{CHANNEL}:{sender.id}", text.strip())
        # Nothing is awaited before this, so updates reach the lock in the order that they came.
        async with self._chat_locks.setdefault((chat.id, command_to_run.is_slow), asyncio.Lock()):
            try:
                await self._answer(command_to_run, request, chat.id, update)
            # One user's message must never stop the bot.
            except Exception as error:  # noqa: BLE001
                kind = type(error).__name__
                _events.log(logging.WARNING, "reply_unsent", kind=kind, why=str(error))

    def _parse(self, update: telegram.Update, is_private: bool) -> tuple[Command, str] | None:
        if query := update.callback_query:
            name, _, text = (query.data or "").partition(" ")
            return self._buttons.get(name) or _fixed_reply("That button no longer works."), text
        if not (update.message and (text := (update.message.text or "").strip())):
            return None
        found = _COMMAND.fullmatch(text)
        if found and found[2] and found[2].lower() != self._bot.username.lower():
            return None
        if found and found[1].lower() in self.commands:
            return self.commands[found[1].lower()], found[3] or ""
        # In a group, what is not ours is another bot's, or people's own talk.
        if not is_private:
            return None
        unknown = _fixed_reply("That is not one of my commands. /help lists them.")
        return (unknown if text.startswith("/") else self._fallback or unknown), text

    def _refusal(self, user: int, command: Command, is_private: bool) -> str | None:
        if self._allowed and user not in self._allowed:
            return f"This bot is private. To be let in, give its operator your id, {user}."
        if command.is_personal and not is_private:
            return "That command uses your own data, so send it to me in a private chat."
        return None

    def _limit_rate(self, user: int, command: Command) -> Command | None:
        """Return the command if the user is within the limit; or else one warning, then None."""
        now, (requests, warnings) = anyio.current_time(), self._rate_windows(user)
        warn = _fixed_reply(f"The limit is {REQUESTS_PER_MINUTE} messages a minute. Wait a little.")
        for window, chosen in ((requests, command), (warnings, warn)):
            if not window.wait(now):
                window.take(now)
                return chosen
        return None

    async def _answer(
        self, command: Command, request: CommandInput, chat_id: int, update: telegram.Update
    ) -> None:
        if query := update.callback_query:
            # A refusal pops up, since it must not replace a menu that may be someone else's.
            notice = "" if command.is_personal else command.run(request)[0].text
            with suppress(ProviderError), translate_errors():
                await query.answer(notice[:_MAX_NOTICE])
            if notice:
                return
        threads = self._slow_threads if command.is_slow else self._quick_threads
        replies = await anyio.to_thread.run_sync(_run_command, command, request, limiter=threads)
        if query and query.message and replies[0].buttons and not replies[0].picture:
            await edit_message(self._bot, chat_id, query.message.message_id, replies.pop(0))
        for reply in replies:
            await send_reply(self._bot, chat_id, reply, _topic_of(update))


def _topic_of(update: telegram.Update) -> int | None:
    message = update.effective_message
    # A reply outside any topic has a thread's id too, but Telegram refuses to send to that.
    if message and message.is_topic_message:
        return message.message_thread_id
    return None


def _run_command(command: Command, request: CommandInput) -> list[Reply]:
    """Run a command, and turn any error into a reply that a stranger may see."""
    try:
        return list(command.run(request))
    except Exception as error:  # noqa: BLE001
        if isinstance(error, VettorixError) and not isinstance(error, NodeError | StorageError):
            return [Reply(str(error))]
        # Their own texts name the operator's node and files.
        _events.log(logging.ERROR, "command_failed", kind=type(error).__name__, why=str(error))
        cause = (
            "The chain did not answer" if isinstance(error, NodeError) else "The bot hit an error"
        )
        return [Reply(f"{cause}. Try again later.")]


def _fixed_reply(text: str) -> Command:
    return Command("/say […]", "", lambda _: Reply(text, is_trusted=True))


def _help(groups: Sequence[CommandGroup]) -> Reply:
    blocks = [
        "\n".join([each.title, *(f"{c.usage} - {c.about}" for c in each.commands)])
        for each in groups
    ]
    blocks += [each.fallback.about for each in groups if each.fallback]
    blocks.append("A TOKEN is a stock's symbol, or any address. None of this is investment advice.")
    return Reply("\n\n".join(blocks), is_trusted=True)
