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
"""Of mean capital. A smaller trade does not count towards a ratio's ten."""
MIN_FILLS_FOR_DECAY: Final = 3

# Below this a deviation is the rounding of floats, and dividing by it would give a huge ratio.
_NOISE: Final = 1e-12


@frozen
class Period:
    """At most an hour in which a subject had capital."""

    end: int
    seconds: int
    net: float
    gross: float
    benchmark: float | None


def wealth(returns: Iterable[float]) -> list[float]:
    """What 1 grows to: at the start, and after each return."""
    return list(accumulate((1 + each for each in returns), mul, initial=1.0))


def compound(returns: Iterable[float]) -> float:
    """The return of them all."""
    return wealth(returns)[-1] - 1


def max_drawdown(returns: Iterable[float]) -> float:
    """The largest fall from a peak, as a positive part of that peak."""
    values = wealth(returns)
    return max(
        1 - value / peak for value, peak in zip(values, accumulate(values, max), strict=True)
    )


def annual_ratio(returns: Sequence[float], seconds: int) -> float | None:
    """Mean over sample deviation, scaled to a year from the `seconds` that the returns took."""
    if len(returns) < 2 or not seconds or (deviation := statistics.stdev(returns)) < _NOISE:
        return None
    return statistics.fmean(returns) / deviation * math.sqrt(len(returns) * YEAR_SECONDS / seconds)


def capacity_decay(sizes: Sequence[int], slippages: Sequence[float]) -> float | None:
    """How much slippage grows when a trade is ten times larger, by least squares."""
    if len(sizes) < MIN_FILLS_FOR_DECAY or len(set(sizes)) < 2:
        return None
    return statistics.linear_regression([*map(math.log10, sizes)], slippages).slope
