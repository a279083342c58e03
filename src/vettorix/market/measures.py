"""A figure with its source and time, or the reason that there is none."""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial
from typing import Final, Literal, TypeAlias, TypeVar

from attrs import frozen

from vettorix.errors import ChainError, ProviderError, WrongChainError
from vettorix.infra.events import EventLogger

K = TypeVar("K")
T = TypeVar("T")

_MAX_THREADS: Final = 8

_events = EventLogger(__name__)


@frozen
class Figure:
    """Money is in US dollars, and a rate is a fraction."""

    value: Decimal
    source: str
    at: int
    """When it was true, in Unix seconds."""
    stale: bool = False
    """It rests on a share's price from a closed exchange, a halt, or over a quarter-hour ago."""

    def __bool__(self) -> Literal[True]:
        """True even for zero, so that `if figure:` asks only whether there is one."""
        return True

    def derive(self, value: Decimal, *others: "Figure") -> "Figure":
        """A value worked out from this and others. It is as old, and as stale, as any of them."""
        parts = (self, *others)
        sources = dict.fromkeys(name for each in parts for name in each.source.split(" + "))
        oldest = min(each.at for each in parts)
        return Figure(value, " + ".join(sources), oldest, any(each.stale for each in parts))


@frozen
class Missing:
    """In place of what is not known. It is false, and is never zero."""

    why: str

    def __bool__(self) -> Literal[False]:
        return False

    def to_dict(self) -> dict[str, str | None]:
        """Return this as plain data: a null `value`, and the reason under `missing`."""
        return {"value": None, "missing": self.why}


Measure: TypeAlias = Figure | Missing


def attempt(read: Callable[[], T]) -> T | Missing:
    """What a source gives, or why it gave nothing. Its outage goes no further."""
    try:
        return read()
    except ProviderError as error:
        return Missing(str(error))
    except WrongChainError:
        raise
    except ChainError as error:
        # Its own text names the operator's node, and figures are shown to anyone.
        _events.log(logging.WARNING, "chain_unread", why=str(error))
        return Missing("The chain could not be read.")


def attempt_each(
    keys: Iterable[K], read: Callable[[K], T], check_deadline: Callable[[], None]
) -> dict[K, T | Missing]:
    """`attempt` `read` for each key, several at once, calling `check_deadline` before each."""
    keys = list(keys)

    def read_in_time(key: K) -> T:
        check_deadline()
        return read(key)

    with ThreadPoolExecutor(_MAX_THREADS) as threads:
        answers = threads.map(attempt, [partial(read_in_time, key) for key in keys])
        return dict(zip(keys, answers, strict=True))


def all_missing(*reasons: Missing) -> Missing:
    """The reasons of several sources, as one."""
    return Missing(" ".join(dict.fromkeys(each.why for each in reasons)))


def total(parts: Sequence[Measure]) -> Measure:
    """The sum of those that are known; if none is, the first."""
    if not (known := [each for each in parts if isinstance(each, Figure)]):
        return parts[0]
    return known[0].derive(sum((each.value for each in known), Decimal(0)), *known[1:])
