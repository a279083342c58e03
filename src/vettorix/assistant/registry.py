"""Choosing the few tools that suit a request, and calling one within its limits."""

import json
import logging
import os
import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, Final

from tenacity import (
    Retrying,
    retry_if_exception_type,
    retry_if_not_exception_type,
    stop_after_attempt,
)

from vettorix.assistant.tool_definition import Arguments, Caller, Effect, Tool
from vettorix.errors import (
    FileError,
    IncompleteRoundsError,
    InputError,
    NodeError,
    StorageError,
    UnknownSymbolError,
    VettorixError,
)
from vettorix.infra.environment import split_list, unquote
from vettorix.infra.events import EventLogger
from vettorix.infra.home import data_folder

MAX_OFFERED: Final = 8
CALL_SECONDS: Final = 45

_SECRET_NAME: Final = re.compile("KEY$|TOKEN|SECRET|PASSWORD|^VETTORIX_(RPC|WEBHOOK)$")
_MIN_SECRET_LENGTH: Final = 12
_STOP_WORDS: Final = "and any are for from get has how its one that the this was what which with"
# Without the space, the list [1,234] would read as one number.
_JSON_SEPARATORS: Final = (", ", ":")
_events = EventLogger(__name__)


class Registry:
    """Tools by name. `secrets`, and the environment's keys, are hidden in all that they return."""

    def __init__(
        self, tools: Iterable[Tool], *, secrets: Iterable[str] = (), seconds: float = CALL_SECONDS
    ) -> None:
        self._tools: dict[str, Tool] = {}
        for each in tools:
            if self._tools.setdefault(each.name, each) is not each:
                raise InputError(f"Two tools are named {each.name}. Rename one.")
        ours = (unquote(value) for name, value in os.environ.items() if _SECRET_NAME.search(name))
        words = {word for each in (*secrets, *ours) for word in (each, *split_list(each))}
        words |= {json.dumps(word, ensure_ascii=False)[1:-1] for word in words}
        # What is short is no secret, and may be any word.
        self._secrets = sorted((w for w in words if len(w) >= _MIN_SECRET_LENGTH), key=len)[::-1]
        self._seconds = seconds

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def get(self, name: str) -> Tool | None:
        """Return the tool of that name, if there is one."""
        return self._tools.get(name)

    def choose(self, request: str, effects: Collection[Effect], earlier: str = "") -> list[Tool]:
        """Pick the tools that share most words with a request, and then with the `earlier` talk.

        Only tools with one of `effects` are picked, and only reads fill the places that are left.
        """
        texts = _stems(request), _stems(earlier)

        def fit(tool: Tool) -> list[int]:
            named, described = _stems(f"{tool.name} {tool.keywords}"), _stems(tool.description)
            return [3 * len(asked & named) + len(asked & described) for asked in texts]

        allowed = [each for each in self if each.effect in effects]
        suited = [each for each in allowed if each.effect is Effect.READ or any(fit(each))]
        return sorted(suited, key=fit, reverse=True)[:MAX_OFFERED]

    def call(self, tool: Tool, caller: Caller, arguments: Arguments) -> str:
        """Call a tool, and return its result as JSON text. Only a read is retried, and once."""
        retrying = Retrying(
            retry=retry_if_not_exception_type(InputError) & retry_if_exception_type(VettorixError),
            stop=stop_after_attempt(2 if tool.effect is Effect.READ else 1),
            reraise=True,
        )
        return retrying(self.call_once, tool.name, tool.run, caller, arguments)

    def call_once(
        self,
        name: str,
        work: Callable[[Caller, Arguments], Any],
        caller: Caller,
        arguments: Arguments,
    ) -> str:
        """Run `work` within the time limit, and raise any failure as a `VettorixError`."""
        outcome: Future[str] = Future()

        def run() -> None:
            try:
                result = work(caller, arguments)
                outcome.set_result(
                    json.dumps(result, ensure_ascii=False, separators=_JSON_SEPARATORS)
                )
            except VettorixError as error:
                kind = InputError if isinstance(error, InputError) else VettorixError
                whole = self._hide(str(error))
                told = whole if caller.is_local else self._hide(_public_message(error))
                if told != whole:
                    _events.log(logging.WARNING, "tool_failed", tool=name, why=whole)
                outcome.set_exception(kind(told))
            # One tool's fault must not end a mission, or a front that serves many.
            except Exception as error:  # noqa: BLE001
                cause = type(error).__name__
                _events.log(logging.ERROR, "tool_failed", tool=name, kind=cause)
                outcome.set_exception(VettorixError(f"{name} failed unexpectedly ({cause})."))

        # A daemon, since a call that hangs must not keep the process alive.
        threading.Thread(target=run, daemon=True).start()
        try:
            return self._hide(outcome.result(self._seconds))
        except TimeoutError:
            raise VettorixError(f"{name} gave no answer in {self._seconds:g} seconds.") from None

    def _hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        # Half of a surrogate pair could be neither stored nor printed.
        return text.encode(errors="replace").decode()


def _public_message(error: VettorixError) -> str:
    """Reword an error for a remote user, since some name the operator's node and files."""
    if isinstance(error, NodeError):
        return "The chain did not answer."
    if isinstance(error, StorageError | FileError):
        return "A file could not be used. The operator's log says why."
    if isinstance(error, UnknownSymbolError):
        return f"{error.symbol} is not on offer. Available: {', '.join(error.known)}."
    if isinstance(error, IncompleteRoundsError):
        return f"The prices do not cover {error.symbol} on {error.day}: {error.gap}."
    return str(error).replace(str(data_folder()), "[hidden]")


def _stems(text: str) -> set[str]:
    text = re.sub("0x[0-9a-f]+", "address", text.lower())
    words = set(re.findall("[a-z]{3,}", text)).difference(_STOP_WORDS.split())
    return {re.sub("(?<=...)(?:ing|ed|e)?s?$", "", word)[:5] for word in words}
