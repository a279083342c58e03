"""When a threshold on a token's figure fires: once, and again only after the figure comes back."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Final, Self

from attrs import evolve, frozen

from vettorix.market.measures import Figure
from vettorix.market.tickers import Ticker

SOURCE_SWITCH_SECONDS: Final = 3_600
"""The seconds for which a level ignores another source, and waits for its own to come back."""

# Providers measure these differently, so a change of provider could itself cross a level.
_BY_SOURCE: Final = ("liquidity", "volume", "premium")
_BAND, _PREMIUM_BAND = Decimal("0.05"), Decimal("0.0025")


@frozen
class Level:
    """A threshold on a figure. For "price" it is on the change since the watch began."""

    figure: str
    is_upper: bool
    threshold: Decimal
    rearm_at: Decimal

    @classmethod
    def on(cls, figure: str, is_upper: bool, threshold: Decimal) -> Self:
        """Make a level that re-arms at a distance which suits the figure. Rates are fractions."""
        band = {"price": abs(threshold) / 2, "premium": _PREMIUM_BAND}.get(
            figure, threshold * _BAND
        )
        return cls(figure, is_upper, threshold, threshold - band if is_upper else threshold + band)

    @property
    def name(self) -> str:
        """The key under which a watch stores this level's state."""
        return f"{self.figure} {'>=' if self.is_upper else '<='} {self.threshold.normalize():f}"

    def is_crossed(self, value: Decimal) -> bool:
        """Return whether `value` is at or beyond the threshold."""
        return value >= self.threshold if self.is_upper else value <= self.threshold

    def is_back(self, value: Decimal) -> bool:
        """Return whether `value` is far enough back for the next crossing to be a new move."""
        return value <= self.rearm_at if self.is_upper else value >= self.rearm_at


@frozen
class LevelState:
    """Whether a level can fire, and which source it has been following."""

    armed: bool
    source: str
    other_source_since: int | None = None
    """Since when only another source has given the figure."""


@frozen
class TokenWatchState:
    """A token watch's memory: its first price, its levels' states and its last alert."""

    baseline: Decimal | None = None
    latches: Mapping[str, LevelState] = {}
    fired_at: int | None = None

    def read(
        self,
        levels: Sequence[Level],
        figures: Mapping[str, Figure],
        now: int,
        cooldown: int,
        *,
        silent: bool = False,
    ) -> tuple[Self, list[tuple[Level, Figure]]]:
        """Apply one reading. Returns the next state, and the levels that fire with their figures.

        A figure that is absent or stale changes nothing. A level that is crossed at its first
        reading, or at a `silent` one, is disarmed with no alert. One that is crossed within
        `cooldown` seconds of the last alert stays armed.
        """
        baseline, figures = self.baseline, {k: v for k, v in figures.items() if not v.stale}
        if price := figures.get("price"):
            baseline = baseline or price.value
            figures["price"] = price.derive((price.value - baseline) / baseline)
        may_fire = self.fired_at is None or now - self.fired_at >= cooldown
        latches, fired = {}, []
        for level in levels:
            latch = self.latches.get(level.name)
            if figure := figures.get(level.figure):
                latch, fires = _step(latch, level, figure, now, silent)
                if fires and may_fire:
                    latch = evolve(latch, armed=False)
                    fired.append((level, figure))
            if latch:
                latches[level.name] = latch
        return type(self)(baseline, latches, now if fired else self.fired_at), fired


def _step(
    latch: LevelState | None, level: Level, figure: Figure, now: int, silent: bool
) -> tuple[LevelState, bool]:
    """Return a level's next state, and whether it would fire."""
    source = figure.source if level.figure in _BY_SOURCE else ""
    if latch is None:
        latch, silent = LevelState(True, source), True
    if latch.source != source:
        since = now if latch.other_source_since is None else latch.other_source_since
        if now - since < SOURCE_SWITCH_SECONDS:
            return evolve(latch, other_source_since=since), False
        silent = True
    is_crossed = level.is_crossed(figure.value)
    armed = level.is_back(figure.value) or (latch.armed and not (is_crossed and silent))
    return LevelState(armed, source), armed and is_crossed


def figures_of(ticker: Ticker) -> dict[str, Figure]:
    """Return those of a `ticker`'s figures that levels can be set on, and that are known."""
    names = "price", "cap", "liquidity", "volume", "premium"
    return {name: figure for name in names if (figure := getattr(ticker, name))}
