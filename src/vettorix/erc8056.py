"""Raw amounts and shares of ERC-8056 stock tokens. `Erc8056Lib` gives the same answers, to the wei.

A balance is raw and never changes by itself. A split or a dividend changes the multiplier: how many
shares one raw token stands for. Feeds and pools price a raw token, and exchanges a share.

Amounts and multipliers have 18 decimals. Every function raises `InputError` for a negative amount,
a multiplier or price that is not positive, or a result past 256 bits.
"""

import operator
from collections.abc import Iterable
from itertools import pairwise, zip_longest
from math import isqrt
from numbers import Real
from typing import Final, Self

from attrs import frozen

from vettorix.errors import InputError

__all__ = [
    "ONE",
    "MultiplierHistory",
    "Update",
    "impermanent_loss",
    "step_cost",
    "to_raw",
    "to_shares",
    "value",
]

ONE: Final = 10**18
"""A multiplier of 1, a whole token, and the whole of a pool."""

_MAX: Final = 2**256 - 1
# A token's 18 and a feed's 8.
_PRODUCT_DECIMALS: Final = 26


def to_shares(raw: int, multiplier: int) -> int:
    """Convert `raw` tokens to shares at `multiplier`, rounded down as `balanceOfUI` does.

    Example:
        >>> to_shares(3 * ONE, multiplier=4 * ONE) // ONE
        12
    """
    return _fit(_amount(raw, "raw") * _positive(multiplier, "multiplier") // ONE)


def to_raw(shares: int, multiplier: int) -> int:
    """Convert `shares` to raw tokens at `multiplier`, rounded down."""
    return _fit(_amount(shares, "shares") * ONE // _positive(multiplier, "multiplier"))


def value(raw: int, answer: int, decimals: int = 8) -> int:
    """Work out what raw tokens are worth in dollars, rounded down.

    Args:
        raw: The amount, with 18 decimals.
        answer: The feed's price, with eight. It already holds the multiplier.
        decimals: How many decimals the result has, at most 26.
    """
    product = _amount(raw, "raw") * _amount(answer, "answer", least=1, most=_MAX >> 1)
    places = _amount(decimals, "decimals", most=_PRODUCT_DECIMALS)
    return _fit(product // 10 ** (_PRODUCT_DECIMALS - places))


def step_cost(old: int, new: int) -> int:
    """What arbitrage takes from a pool when a raw token's fair price jumps from `old` to `new`.

    It is a part of the pool's value before the jump, `ONE` being all, for full-range liquidity and
    no fee. For a dividend, give the two multipliers. A split leaves the price alone, and is free.
    """
    gap = _root(old, new) - ONE
    return gap * gap // (2 * ONE)


def impermanent_loss(old: int, new: int) -> int:
    """Work out what a pool loses when the fair price jumps from `old` to `new`, against holding.

    It is `step_cost` as a part of what the pool's tokens would have been worth if held, so it is
    never above `ONE`.
    """
    root = _root(old, new)
    return (root - ONE) ** 2 * ONE // _fit(root * root + ONE * ONE)


@frozen
class Update:
    """A `UIMultiplierUpdated` event. It only schedules: nothing is emitted when the time comes."""

    old: int
    """The multiplier in force when it was emitted."""
    new: int
    effective_at: int
    """When `new` takes effect, in Unix seconds."""
    block: int = 0
    log_index: int = 0


class MultiplierHistory:
    """One token's multiplier at any time, from its `updates` in any order.

    A token has one slot for what is scheduled, so an event replaces a step that is still pending.
    The next event's `old` shows whether that happened, and no block times are needed.

    Raises:
        InputError: An update is missing between two others.

    Example:
        >>> history = MultiplierHistory([Update(old=ONE, new=2 * ONE, effective_at=500)])
        >>> history.at(499) // ONE, history.at(500) // ONE
        (1, 2)
    """

    def __init__(self, updates: Iterable[Update]) -> None:
        self._updates = sorted(_listed(updates), key=lambda each: (each.block, each.log_index))
        for each in self._updates:
            _positive(each.old, "old")
            _positive(each.new, "new")
        for first, second in pairwise(self._updates):
            if second.old not in (first.old, first.new):
                raise InputError(
                    f"An update is missing before block {second.block}: the multiplier was "
                    f"{second.old} there, and neither {first.old} nor {first.new}."
                )
        self.steps = tuple(
            each
            for each, following in zip_longest(self._updates, self._updates[1:])
            if each.new != each.old and (following is None or following.old == each.new)
        )
        """The updates that changed the multiplier or still will, oldest first."""

    def at(self, time: int) -> int:
        """Return the multiplier in force at `time`, in Unix seconds."""
        _require_number(time, "time")
        first = self._updates[0].old if self._updates else ONE
        return next((each.new for each in self.steps[::-1] if each.effective_at <= time), first)

    def pending(self, time: int) -> Update | None:
        """Return the next step after `time`, in Unix seconds, or None if there is none."""
        _require_number(time, "time")
        return next((each for each in self.steps if each.effective_at > time), None)

    def known_at(self, block: int) -> Self:
        """Return the history as it looked at `block`, with any step that was later replaced."""
        _require_number(block, "block")
        return type(self)(each for each in self._updates if each.block <= block)


def _listed(updates: object) -> list[Update]:
    listed = list(updates) if isinstance(updates, Iterable) else None
    if listed is None or not all(isinstance(each, Update) for each in listed):
        raise InputError("`updates` must be a list, each item an Update.")
    return listed


def _require_number(given: object, name: str) -> None:
    if not isinstance(given, Real):
        raise InputError(f"`{name}` must be a number, not {given!r}.")


def _root(old: int, new: int) -> int:
    return isqrt(_fit(_positive(new, "new") * ONE * ONE // _positive(old, "old")))


def _amount(amount: int, name: str, *, least: int = 0, most: int = _MAX) -> int:
    if not hasattr(amount, "__index__"):
        raise InputError(f"{name} is {amount!r}, not an integer. One token is 10**18.")
    if (number := operator.index(amount)).bit_length() > 256:
        raise InputError(f"{name} does not fit in 256 bits.")
    if not least <= number <= most:
        bound = f"least allowed is {least}" if number < least else f"most allowed is {most}"
        raise InputError(f"{name} is {number}; the {bound}.")
    return number


def _positive(amount: int, name: str) -> int:
    return _amount(amount, name, least=1)


def _fit(result: int) -> int:
    if result > _MAX:
        raise InputError("The result does not fit in 256 bits.")
    return result
