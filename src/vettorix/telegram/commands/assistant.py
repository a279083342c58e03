"""Chat, missions, schedules and tracks; and a delegation, which is only read."""

import re
from collections.abc import Callable, Iterable

from vettorix.assistant import Assistant, Mission
from vettorix.assistant.delegation import Delegations
from vettorix.errors import InputError
from vettorix.market import Market
from vettorix.telegram.commands.command import Command, Request, Section
from vettorix.telegram.commands.market import show
from vettorix.telegram.messages import Reply


class _Assisting:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def talk(self, request: Request) -> list[Reply]:
        answer = self._assistant.chat(request.user, request.text)
        return _replies(str(answer), answer.mission, answer.charts)

    def mission(self, request: Request) -> list[Reply]:
        if re.fullmatch("#?[0-9]+", request.text):
            return _report(self._assistant.mission(request.user, _id(request.text)))
        return _report(self._assistant.start(request.user, request.text))

    def missions(self, request: Request) -> Reply:
        return _listing(
            (each.headline for each in self._assistant.missions(request.user)), "missions"
        )

    def approve(self, request: Request) -> list[Reply]:
        number, code = request.words
        return _report(self._assistant.approve(request.user, _id(number), code))

    def decline(self, request: Request) -> list[Reply]:
        return _report(self._assistant.decline(request.user, _id(request.text)))

    def cancel(self, request: Request) -> Reply:
        stopped = self._assistant.cancel(request.user, _id(request.text) if request.text else None)
        return _listing((each.headline for each in stopped), "open missions")

    def every(self, request: Request) -> Reply:
        interval, *rest = request.text.split(maxsplit=1)
        given = (rest[0], interval) if rest and interval[0].isdigit() else (request.text,)
        schedule, first = self._assistant.every(request.user, *given)
        return Reply(f"{first}\n\n{schedule}")

    def schedules(self, request: Request) -> Reply:
        return _listing(map(str, self._assistant.schedules(request.user)), "schedules")

    def unschedule(self, request: Request) -> Reply:
        return Reply(f"Removed: {self._assistant.unschedule(request.user, _id(request.text))}")

    def track(self, request: Request) -> Reply:
        return Reply(str(self._assistant.track(request.user, request.text)))

    def tracks(self, request: Request) -> Reply:
        return _listing(map(str, self._assistant.tracks(request.user)), "tracks")

    def untrack(self, request: Request) -> Reply:
        return Reply(f"Removed: {self._assistant.untrack(request.user, _id(request.text))}")


def assistant_section(market: Market, assistant: Assistant | None) -> Section:
    """With no assistant, only `/delegation`."""
    delegation = Command(
        "/delegation ADDRESS",
        "An account's delegation. It only reads.",
        lambda request: Reply(str(Delegations(market.node, market.network).inspect(request.text))),
    )
    if assistant is None:
        return Section("Delegation", [delegation])

    def command(
        usage: str, about: str, handle: Callable[[Request], Reply | list[Reply]], slow: bool = False
    ) -> Command:
        return Command(usage, about, handle, is_personal=True, is_slow=slow)

    own = _Assisting(assistant)
    approve = command(
        "/approve ID CODE", "Do the action that a mission waits for.", own.approve, True
    )
    decline = command("/decline ID", "End a mission without its action.", own.decline)
    return Section(
        "Assistant",
        [
            command(
                "/mission OBJECTIVE…",
                "Pursue it, citing evidence; or show one by its id.",
                own.mission,
                True,
            ),
            command("/missions", "Your missions.", own.missions),
            approve,
            decline,
            command("/cancel [ID]", "Stop a mission, or all of yours.", own.cancel),
            command("/every [1h] OBJECTIVE…", "Report when its figures move.", own.every, True),
            command("/schedules", "Your schedules.", own.schedules),
            command("/unschedule ID", "Remove one.", own.unschedule),
            command("/track URL", "Report when a page or a repository changes.", own.track, True),
            command("/tracks", "Your tracks.", own.tracks),
            command("/untrack ID", "Remove one.", own.untrack),
            delegation,
        ],
        {"approve": approve, "decline": decline},
        command("/talk TEXT…", "Anything else goes to the assistant.", own.talk, True),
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
    """The buttons stand under a message of their own, in which no word is the model's."""
    replies = [Reply(text), *map(show, charts)]
    if mission and (action := mission.pending):
        keys = {
            "Approve": f"approve {mission.id} {action.code}",
            "Decline": f"decline {mission.id}",
        }
        replies.append(Reply(f"Mission {mission.id} asks to do this: {action}", buttons=[keys]))
    return replies
