"""A command, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from attrs import field, frozen

from vettorix.errors import InputError
from vettorix.telegram.messages import Reply


@frozen
class Request:
    """`user` is always the sender's own id, and never anything that they wrote."""

    user: str
    text: str
    """What follows the command."""

    @property
    def words(self) -> list[str]:
        """The same, split."""
        return self.text.split()


Handler: TypeAlias = Callable[[Request], Reply | Sequence[Reply]]


@frozen
class Command:
    """In `usage`, a word in brackets is optional, and `…` takes any number."""

    usage: str
    about: str
    _handle: Handler
    is_personal: bool = False
    """It reads or changes what is the user's, and so is not for groups."""
    is_slow: bool = False
    """It waits on a model, so the user's other commands need not wait for it."""

    @property
    def name(self) -> str:
        """Without its slash."""
        return self.usage.split()[0][1:]

    def run(self, request: Request) -> Sequence[Reply]:
        """Check the count of words, and do it."""
        wanted, count = self.usage.split()[1:], len(request.words)
        least = sum(not each.startswith("[") for each in wanted)
        if count < least or (count > len(wanted) and "…" not in self.usage and wanted):
            raise InputError(f"Send it as: {self.usage}\n{self.about}")
        replies = self._handle(request)
        return [replies] if isinstance(replies, Reply) else replies


@frozen
class Section:
    """Some commands under a heading of the help."""

    title: str
    commands: Sequence[Command]
    buttons: Mapping[str, Command] = field(factory=dict)
    """By the first word of a button's data. The first reply replaces the button's message."""
    talk: Command | None = None
    """For a message that is no command."""
