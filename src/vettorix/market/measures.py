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
    """A number with its source and its time. Money is in US dollars, and 0.01 is a rate of 1%.

    Most fields of a report are either a `Figure` or `Missing`. A figure is true even if it is
    zero, so `if field:` tells the two apart.

    Example:
        >>> volume = Figure(Decimal(0), "DexScreener", at=1_793_113_200)
        >>> volume.value if volume else volume.why
        Decimal('0')
    """

    value: Decimal
    source: str
    """Who gave it. One worked out from several has their names joined by " + "."""
    at: int
    """When it was true, in Unix seconds."""
    stale: bool = False
    """Whether it rests on a share price from a closed or halted exchange, or 15 minutes ago."""

    def __bool__(self) -> Literal[True]:
        """True even for zero, so that `if figure:` asks only whether there is one."""
        return True

    def derive(self, value: Decimal, *others: "Figure") -> "Figure":
        """Return a figure for a `value` that was worked out from this one and `others`.

        It names all of their sources, and is as old and as stale as any of them.

        :meta private:
        """
        parts = (self, *others)
        sources = dict.fromkeys(name for each in parts for name in each.source.split(" + "))
        oldest = min(each.at for each in parts)
        return Figure(value, " + ".join(sources), oldest, any(each.stale for each in parts))


@frozen
class Missing:
    """Stands in for a `Figure` that is not known, with the reason. It is false.

    Example:
        >>> price = Missing("No pool is known.")
        >>> price.value if price else price.why
        'No pool is known.'
    """

    why: str
    """The reason, as a sentence that is fit to show to anyone."""

    def __bool__(self) -> Literal[False]:
        return False

    def to_dict(self) -> dict[str, str | None]:
        """Return this as plain data: a null `value`, and the reason under `missing`."""
        return {"value": None, "missing": self.why}


Measure: TypeAlias = Figure | Missing


def attempt(read: Callable[[], T]) -> T | Missing:
    """Return what `read` gives, or `Missing` with the reason if its source fails.

    Only `WrongChainError` is let through, since that is a mistake of set-up and not an outage.
    """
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
    """Join the `reasons` of several sources into one."""
    return Missing(" ".join(dict.fromkeys(each.why for each in reasons)))


def total(parts: Sequence[Measure]) -> Measure:
    """Add up those `parts` that are known. If none is, return the first one's reason."""
    if not (known := [each for each in parts if isinstance(each, Figure)]):
        return parts[0]
    return known[0].derive(sum((each.value for each in known), Decimal(0)), *known[1:])
