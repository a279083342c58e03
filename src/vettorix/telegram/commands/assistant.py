"""Commands for chat, missions, schedules and tracks, and for reading a delegation."""

import re
from collections.abc import Callable, Iterable

from vettorix.assistant import Assistant, Mission
from vettorix.assistant.delegation import Delegations
from vettorix.errors import InputError
from vettorix.market import Market
from vettorix.telegram.commands.command import Command, CommandGroup, CommandInput
from vettorix.telegram.commands.market import report_reply
from vettorix.telegram.messages import Reply


class _AssistantCommands:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def talk(self, request: CommandInput) -> list[Reply]:
        answer = self._assistant.chat(request.user, request.text)
        return _replies(str(answer), answer.mission, answer.charts)

    def mission(self, request: CommandInput) -> list[Reply]:
        if re.fullmatch("#?[0-9]+", request.text):
            return _report(self._assistant.mission(request.user, _id(request.text)))
        return _report(self._assistant.start(request.user, request.text))

    def missions(self, request: CommandInput) -> Reply:
        return _listing(
            (each.headline for each in self._assistant.missions(request.user)), "missions"
        )

    def approve(self, request: CommandInput) -> list[Reply]:
        number, code = request.words
        return _report(self._assistant.approve(request.user, _id(number), code))

    def decline(self, request: CommandInput) -> list[Reply]:
        return _report(self._assistant.decline(request.user, _id(request.text)))

    def cancel(self, request: CommandInput) -> Reply:
        stopped = self._assistant.cancel(request.user, _id(request.text) if request.text else None)
        return _listing((each.headline for each in stopped), "open missions")

    def every(self, request: CommandInput) -> Reply:
        interval, *rest = request.text.split(maxsplit=1)
        given = (rest[0], interval) if rest and interval[0].isdigit() else (request.text,)
        schedule, first = self._assistant.every(request.user, *given)
        return Reply(f"{first}\n\n{schedule}")

    def schedules(self, request: CommandInput) -> Reply:
        return _listing(map(str, self._assistant.schedules(request.user)), "schedules")

    def unschedule(self, request: CommandInput) -> Reply:
        return Reply(f"Removed: {self._assistant.unschedule(request.user, _id(request.text))}")

    def track(self, request: CommandInput) -> Reply:
        return Reply(str(self._assistant.track(request.user, request.text)))

    def tracks(self, request: CommandInput) -> Reply:
        return _listing(map(str, self._assistant.tracks(request.user)), "tracks")

    def untrack(self, request: CommandInput) -> Reply:
        return Reply(f"Removed: {self._assistant.untrack(request.user, _id(request.text))}")


def assistant_commands(market: Market, assistant: Assistant | None) -> CommandGroup:
    """Build the Assistant commands, or only `/delegation` if there is no assistant."""
    delegation = Command(
        "/delegation ADDRESS",
        "An account's delegation. It only reads.",
        lambda request: Reply(str(Delegations(market.node, market.network).inspect(request.text))),
    )
    if assistant is None:
        return CommandGroup("Delegation", [delegation])

    def command(
        usage: str,
        about: str,
        handle: Callable[[CommandInput], Reply | list[Reply]],
        slow: bool = False,
    ) -> Command:
        return Command(usage, about, handle, is_personal=True, is_slow=slow)

    handlers = _AssistantCommands(assistant)
    approve = command(
        "/approve ID CODE", "Do the action that a mission waits for.", handlers.approve, True
    )
    decline = command("/decline ID", "End a mission without its action.", handlers.decline)
    return CommandGroup(
        "Assistant",
        [
            command(
                "/mission OBJECTIVE…",
                "Pursue it, citing evidence; or show one by its id.",
                handlers.mission,
                True,
            ),
            command("/missions", "Your missions.", handlers.missions),
            approve,
            decline,
            command("/cancel [ID]", "Stop a mission, or all of yours.", handlers.cancel),
            command(
                "/every [1h] OBJECTIVE…", "Report when its figures move.", handlers.every, True
            ),
            command("/schedules", "Your schedules.", handlers.schedules),
            command("/unschedule ID", "Remove one.", handlers.unschedule),
            command(
                "/track URL", "Report when a page or a repository changes.", handlers.track, True
            ),
            command("/tracks", "Your tracks.", handlers.tracks),
            command("/untrack ID", "Remove one.", handlers.untrack),
            delegation,
        ],
        {"approve": approve, "decline": decline},
        command("/talk TEXT…", "Anything else goes to the assistant.", handlers.talk, True),
    )


def _id(text: str) -> int:
    if not re.fullmatch("#?[0-9]{1,18}", text):
        raise InputError("An id is a whole number, as the list shows it.")
    return int(text.lstrip("#"))


def _listing(lines: Iterable[str], what: str) -> Reply:
    return Reply("\n".join(lines) or f"You have no {what}.")


def _report(mission: Mission) -> list[Reply]:
    return _replies(str(mission), mission, mission.charts)


def _replies(text: str, mission: Mission | None, charts: Iterable[object]) -> list[Reply]:
    """Build an answer's replies. Approval buttons get a message with no word of the model's."""
    replies = [Reply(text), *map(report_reply, charts)]
    if mission and (action := mission.pending):
        keys = {
            "Approve": f"approve {mission.id} {action.code}",
            "Decline": f"decline {mission.id}",
        }
        replies.append(Reply(f"Mission {mission.id} asks to do this: {action}", buttons=[keys]))
    return replies
