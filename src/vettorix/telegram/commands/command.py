"""What a command of the bot is made of."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from attrs import field, frozen

from vettorix.errors import InputError
from vettorix.telegram.messages import Reply


@frozen
class CommandInput:
    """What a command is given. `user` is the sender's own id, never anything that they wrote."""

    user: str
    text: str
    """What follows the command."""

    @property
    def words(self) -> list[str]:
        """The text that follows the command, split at white space."""
        return self.text.split()


Handler: TypeAlias = Callable[[CommandInput], Reply | Sequence[Reply]]


@frozen
class Command:
    """One slash command. In `usage`, a word in brackets is optional, and `…` takes any number."""

    usage: str
    about: str
    _handle: Handler
    is_personal: bool = False
    """It reads or changes what is the user's, and so is not for groups."""
    is_slow: bool = False
    """It waits on a model, so the user's other commands need not wait for it."""

    @property
    def name(self) -> str:
        """The command's name, without its slash."""
        return self.usage.split()[0][1:]

    def run(self, request: CommandInput) -> Sequence[Reply]:
        """Run the command, or raise `InputError` if it has too few or too many words."""
        wanted, count = self.usage.split()[1:], len(request.words)
        least = sum(not each.startswith("[") for each in wanted)
        if count < least or (count > len(wanted) and "…" not in self.usage and wanted):
            raise InputError(f"Send it as: {self.usage}\n{self.about}")
        replies = self._handle(request)
        return [replies] if isinstance(replies, Reply) else replies


@frozen
class CommandGroup:
    """Some commands under a heading of the help."""

    title: str
    commands: Sequence[Command]
    buttons: Mapping[str, Command] = field(factory=dict)
    """The command for the first word of a button's data. A reply with buttons replaces the menu."""
    fallback: Command | None = None
    """The command that answers plain text in a private chat."""
