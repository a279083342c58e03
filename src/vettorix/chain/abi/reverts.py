"""From the bytes of a revert to an exception with typed fields."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any, ClassVar, Final, cast

import attrs

from vettorix.chain.abi.codec import decode, to_record
from vettorix.errors import ContractError
from vettorix.infra.formats import format_time, format_usdg
from vettorix.infra.text import printable, quote, shorten
from vettorix.protocol.hashing import keccak256, to_hex

ERROR_STRING: Final = keccak256(b"Error(string)")[:4]

_TIMES: Final = {"deadline", "expiry", "grace_ends_at", "recoverable_at"}
_USDG_AMOUNTS: Final = {
    "NotUnderFloor": ("equity", "floor"),
    "SaleRefused": ("least_proceeds",),
    "Shortfall": ("expected", "received"),
    "TreasuryTooLow": ("free", "needed"),
}

# A forward exam that is under way has this status too.
_STATUSES: Final = {"DRAWN": "drawn and has no grade yet"}

# Where an error's fields, or the usual slip in Python, say more than its NatSpec does.
_REASONS: Final[Mapping[str, Callable[[Any], str]]] = {
    "NotAgent": lambda _: "Only the vault's agent can trade. Sign with `vault.using(agent)`.",
    "WrongStatus": lambda error: (
        f"Exam {error.id} is {_STATUSES.get(error.status.name, error.status.name.lower())}, so "
        "this step is done already or is not its next. An exam is drawn or entered, then graded, "
        "funded if it passed, and settled."
        if error.status
        else f"There is no exam {error.id}."
    ),
    "ZeroAmount": lambda _: "The amount is zero, as when selling a stock that the vault lacks.",
}

_BY_SELECTOR: Final[dict[bytes, type["CustomError"]]] = {}


class CustomError(ContractError):
    """A Solidity error. Its fields are attributes, and its text comes from its NatSpec."""

    TYPES: ClassVar[tuple[str, ...]]
    NOTICE: ClassVar[str] = ""
    NAME: ClassVar[str] = ""
    """Its name in Solidity, where the class has another."""

    _formats: Mapping[str, Callable[[int], str]] = {}

    def __init_subclass__(cls) -> None:
        # One table for all contracts, because a revert passes up through whatever called it.
        signature = f"{cls.NAME or cls.__name__}({','.join(cls.TYPES)})"
        _BY_SELECTOR[keccak256(signature.encode())[:4]] = cls

    def show_amounts(self, names: Iterable[str], write: Callable[[int], str]) -> None:
        """Have its text write some fields with `write`, for a caller that knows their token."""
        self._formats = dict.fromkeys(names, write)

    def __str__(self) -> str:
        pairs = attrs.asdict(cast("attrs.AttrsInstance", self), recurse=False).items()
        cash = dict.fromkeys(_USDG_AMOUNTS.get(type(self).__name__, ()), format_usdg)
        formats = {**cash, **self._formats}
        fields = ", ".join(
            f"{name}={formats[name](value) if name in formats else _show(name, value)}"
            for name, value in pairs
        )
        name = type(self).__name__
        reason = _REASONS[name](self) if name in _REASONS else self.NOTICE
        return f"{reason or 'The contract refused the call.'} [{name}({fields})]"


@attrs.define(slots=False)
class Error(CustomError):
    """A `require` or `revert` with a string."""

    TYPES = ("string",)
    reason: str


@attrs.define(slots=False)
class Panic(CustomError):  # noqa: N818 (Solidity's name)
    """A failed assertion, an overflow, or another fault that the compiler checks for."""

    TYPES = ("uint256",)
    code: int


def decode_revert(data: bytes) -> ContractError:
    """The exception for a revert's data: a plain `ContractError` if no binding knows it."""
    if kind := _BY_SELECTOR.get(data[:4]):
        try:
            error: CustomError = to_record(kind, decode(kind.TYPES, data[4:]))
        except ValueError:
            pass
        else:
            error.data = data
            return error
    detail = f"with {shorten(to_hex(data))}" if data else "and gave no reason"
    return ContractError(f"The call reverted {detail}.", data)


def _show(name: str, value: object) -> str:
    if name in _TIMES and isinstance(value, int) and 0 < value < 2**33:
        return format_time(value)
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, bytes):
        # A symbol is letters, padded to a word.
        letters = value.rstrip(b"\0")
        return letters.decode() if letters.isalpha() and len(letters) <= 8 else to_hex(value)
    if isinstance(value, str) and not value.startswith("0x"):
        return quote(value)
    return printable(str(value))
