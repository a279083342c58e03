"""What `chat` and `mission` share: their options, showing a result, and asking for approval."""

import functools
import logging
import sys
from collections.abc import Callable, Iterable
from typing import Any

import click
from attrs import frozen

from vettorix.assistant import Assistant, Mission
from vettorix.cli.assistant_options import (
    assistant_options,
    open_assistant,
    open_tools,
    source_options,
)
from vettorix.cli.market_options import show_sheet
from vettorix.cli.market_watch import user_option
from vettorix.cli.options import json_option
from vettorix.cli.output import print_json, say
from vettorix.cli.parse import open_model
from vettorix.cli.service import logging_to
from vettorix.infra.events import TextFormatter
from vettorix.market import Watches, to_sheet
from vettorix.market.reports import Chart

_Command = Callable[..., None]


@frozen
class AssistantConsole:
    """The assistant at a terminal, for one user of this machine."""

    assistant: Assistant
    watches: Watches
    owner: str
    as_json: bool

    def show(self, document: dict[str, Any], text: str, charts: Iterable[Chart] = ()) -> None:
        """Print `document` with --json; otherwise `text`, and then the charts."""
        if self.as_json:
            print_json(document)
            return
        say(text, err=False)
        for each in charts:
            show_sheet(to_sheet(each))

    def show_mission(self, mission: Mission) -> None:
        """Show a mission, and ask about its actions. Exit with 1 if it failed."""
        self.show(mission.to_dict(), str(mission), mission.charts)
        if (self.ask_for_approval(mission) or mission).state == "failed":
            raise SystemExit(1)

    def ask_for_approval(self, mission: Mission | None) -> Mission | None:
        """On a terminal, ask about each action in turn. Without a yes, it is left waiting."""
        while mission and (action := mission.pending):
            if self.as_json or not sys.stdin.isatty() or not click.confirm("Approve?", err=True):
                say(
                    f"It waits for `vettorix mission approve {mission.id} {action.code}`, "
                    f"or `vettorix mission decline {mission.id}`."
                )
                break
            mission = self.assistant.approve(self.owner, mission.id, action.code)
            self.show(mission.to_dict(), str(mission), mission.charts)
        return mission


def with_assistant(*, tools: bool) -> Callable[[_Command], _Command]:
    """Add the assistant's options to a command, and pass it an `AssistantConsole` first.

    Without `tools`, the command calls no tool, so the servers of --servers are not started.
    """

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def wrapped(user: str, as_json: bool, **flags: Any) -> None:
            with logging_to(TextFormatter(), logging.WARNING):
                own_tools, watches = open_tools(flags)
                flags |= {} if tools else {"servers": None}
                assistant = open_assistant(flags, open_model(flags), own_tools, watches)
                command(AssistantConsole(assistant, watches, user, as_json), **flags)

        return source_options(assistant_options(user_option(json_option(wrapped))))

    return decorate
