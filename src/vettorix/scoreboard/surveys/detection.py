"""How busy an address must be for a sample of windows to notice it."""

import math
from collections.abc import Mapping

from attrs import frozen

from vettorix.errors import InputError
from vettorix.infra.arguments import require_int
from vettorix.infra.serialization import Serializable

_DAY_SECONDS = 86_400


@frozen
class DetectionReport(Serializable):
    """How often an address must trade to be noticed."""

    floor: float
    """The trades a day at which it is noticed half of the time."""
    trades_a_day: Mapping[float, float]
    """The trades a day that give each of some probabilities of being noticed."""
    chance: float | None
    """The probability of noticing the rate that was asked about, if one was."""


@frozen
class DetectionModel:
    """A sample of `windows`, which notices an address that trades in `needed` of them."""

    windows: int = 16
    window_seconds: float = 40
    needed: int = 3
    poisson: bool = False
    """Whether trades come at random, rather than evenly spread."""

    def __attrs_post_init__(self) -> None:
        require_int(self.windows, "The number of windows", least=1, most=1_000)
        require_int(self.needed, "The number of windows needed", least=1, most=self.windows)
        if not 0 < self.window_seconds <= _DAY_SECONDS:
            raise InputError(f"A window must last more than 0 seconds, and at most {_DAY_SECONDS}.")

    def chance(self, trades_a_day: float) -> float:
        """Return the probability of noticing an address with so many `trades_a_day`."""
        expected = trades_a_day * self.window_seconds / _DAY_SECONDS
        hit, count = -math.expm1(-expected) if self.poisson else min(expected, 1), self.windows
        return math.fsum(
            math.comb(count, k) * hit**k * (1 - hit) ** (count - k)
            for k in range(self.needed, count + 1)
        )

    def report(self, trades_a_day: float | None = None) -> DetectionReport:
        """Work out the rates for a 5%, 50% and 95% chance, and the chance at `trades_a_day`."""
        rates = {chance: round(self.trades_needed(chance), 2) for chance in (0.05, 0.5, 0.95)}
        chance = None if trades_a_day is None else self.chance(trades_a_day)
        return DetectionReport(rates[0.5], rates, chance)

    def trades_needed(self, chance: float = 0.5) -> float:
        """Return the trades a day at which an address is noticed with that `chance`."""
        # With fifty trades to a window, one with none is too rare for a float to tell.
        low, high = 0.0, 50 * _DAY_SECONDS / self.window_seconds
        for _ in range(100):
            middle = (low + high) / 2
            low, high = (middle, high) if self.chance(middle) < chance else (low, middle)
        return high
