"""Returns and ratios of a run of periods. They are fractions: 0.01 is 1%."""

import math
import statistics
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import mul
from typing import Final

from attrs import frozen

YEAR_SECONDS: Final = 31_557_600
MIN_FILLS_FOR_RATIO: Final = 10
MIN_PERIODS_FOR_RATIO: Final = 6
MIN_FILL_FOR_RATIO: Final = 0.001
"""The smallest trade that counts towards `MIN_FILLS_FOR_RATIO`, as a part of mean capital."""
MIN_FILLS_FOR_DECAY: Final = 3

# Below this a deviation is the rounding of floats, and dividing by it would give a huge ratio.
_NOISE: Final = 1e-12


@frozen
class Period:
    """The returns, as fractions, of at most an hour in which a subject had capital."""

    end: int
    """In Unix seconds."""
    seconds: int
    net: float
    gross: float
    benchmark: float | None
    """SPY's return, if it is known."""


def wealth(returns: Iterable[float]) -> list[float]:
    """Return what 1 grows to: at the start, and after each of the `returns`."""
    return list(accumulate((1 + each for each in returns), mul, initial=1.0))


def compound(returns: Iterable[float]) -> float:
    """Chain `returns` into one."""
    return wealth(returns)[-1] - 1


def max_drawdown(returns: Iterable[float]) -> float:
    """Return the largest fall from a peak, as a positive fraction of that peak."""
    values = wealth(returns)
    return max(
        1 - value / peak for value, peak in zip(values, accumulate(values, max), strict=True)
    )


def annual_ratio(returns: Sequence[float], seconds: int) -> float | None:
    """Return mean over sample deviation, scaled to a year from the `seconds` they took."""
    if len(returns) < 2 or not seconds or (deviation := statistics.stdev(returns)) < _NOISE:
        return None
    return statistics.fmean(returns) / deviation * math.sqrt(len(returns) * YEAR_SECONDS / seconds)


def capacity_decay(sizes: Sequence[int], slippages: Sequence[float]) -> float | None:
    """Return how much slippage grows for a trade ten times larger, by least squares."""
    if len(sizes) < MIN_FILLS_FOR_DECAY or len(set(sizes)) < 2:
        return None
    return statistics.linear_regression([*map(math.log10, sizes)], slippages).slope
