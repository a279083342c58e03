"""Refusing an argument of the wrong type at the door, where the mistake can still be named."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from types import NoneType
from typing import Any, Final, get_args

from vettorix.errors import InputError

_WORDS: Final[dict[object, str]] = {
    Callable: "a function",
    Iterable: "a list",
    Mapping: "a dict",
    NoneType: "None",
    bytes: "bytes",
    os.PathLike: "a path",
    str: "text",
}

# By name, since most of these classes are in layers above this one.
_REMEDIES: Final = {
    "Network": "`Network.load` reads one.",
    "Node": "`Node.connect(url)` or `Node(web3)` makes one.",
    "RoundSource": "`Rounds.from_files` and `Rounds.simulated` make one.",
    "Rules": "`Rules.load` reads a file, and `Rules.parse` text or a dict.",
    "Signer": "`eth_account.Account.from_key` makes one.",
    "Terms": "`Terms.from_dict` reads a dict.",
}


def expect(kind: Any, **arguments: object) -> None:
    """Raise `InputError` unless each argument is of a class, or of one in a union."""
    for name, value in arguments.items():
        if not isinstance(value, kind):
            raise wrong_type(name, value, kind)


def wrong_type(name: str, value: object, kind: Any) -> InputError:
    """The error of `expect`. It never quotes the value, which may be a misplaced private key."""
    kinds = get_args(kind) or (kind,)
    remedy = _REMEDIES.get(kinds[0].__name__, "")
    wanted = " or ".join(map(describe_type, kinds))
    return InputError(
        f"`{name}` must be {wanted}, not {describe_type(type(value))}. {remedy}".strip()
    )


def describe_type(kind: type) -> str:
    """Name a type as a sentence would: `text`, `a dict` or `an int`."""
    name = kind.__name__
    return _WORDS.get(kind) or f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}"


def require_int(value: Any, name: str, *, least: int | None = None, most: int | None = None) -> int:
    """Require an integer within bounds. A float would round money without a word."""
    try:
        number = operator.index(value)
    except TypeError:
        raise not_an_integer(name, value) from None
    if least is not None and number < least:
        raise InputError(f"{name} is {number}; the least allowed is {least}.")
    if most is not None and number > most:
        raise InputError(f"{name} is {number}; the most allowed is {most}.")
    return number


def not_an_integer(name: str, value: object) -> InputError:
    """The error for a value that is no integer, such as an exam given in place of its id."""
    if hasattr(value, "id"):
        return InputError(f"{name} is {describe_type(type(value))}, not an integer. Give its `id`.")
    return InputError(f"{name} is {value!r}, not an integer.")


def require_price(
    value: Any, name: str, *, least: int | None = None, most: int | None = None
) -> int:
    """Require an integer price within bounds, with a hint for the usual slip of giving dollars."""
    try:
        return require_int(value, name, least=least, most=most)
    except InputError as error:
        hint = "Prices have eight decimals, so $181.25 is 18_125_000_000."
        raise InputError(f"{error} {hint}") from None
