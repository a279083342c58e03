"""Dollar values at any past time, from the index's rounds."""

from bisect import bisect_left
from itertools import groupby
from operator import attrgetter
from typing import Final

from vettorix import erc8056
from vettorix.infra.formats import format_time
from vettorix.protocol.tape import LIVENESS_SECONDS, MAX_ANSWER
from vettorix.protocol.units import CASH_DECIMALS
from vettorix.scoreboard.accounting.flaws import Flaw, UnscoreableError
from vettorix.scoreboard.index.scope import DOLLAR
from vettorix.scoreboard.index.view import IndexView

STALE_SECONDS: Final = 5 * 86_400
"""Longer than any holiday weekend."""

# The feeds' first answers were 10^8 too high, and no stock token costs this much.
_MAX_PRICE: Final = min(10**7 * DOLLAR, MAX_ANSWER)


class PriceHistory:
    """Values tokens at a Unix `time`, in dollars with eight decimals.

    A price is the last one published before that second, since blocks share their timestamps.
    With none that is recent and sane, a method raises `UnscoreableError` unless it says otherwise.
    """

    def __init__(self, view: IndexView) -> None:
        self._scope = view.scope
        self._phases = {
            feed: [
                [(each.updated_at, int(each.answer)) for each in phase]
                for _, phase in groupby(view.rounds(feed), attrgetter("phase"))
            ]
            for feed in view.scope.feeds
        }

    def covers(self, token: str) -> bool:
        """Return whether a `token` is cash, or a stock with a feed."""
        return token in self._scope.cash or self._scope.roster[token].feed is not None

    def value(self, token: str, raw: int, time: int) -> int:
        """Return the worth of `raw` units of a covered `token`."""
        if token == self._scope.usdg:
            raw *= 10 ** (18 - CASH_DECIMALS)
        return erc8056.value(raw, self.price(token, time)) if raw else 0

    def value_if_known(self, token: str, raw: int, time: int) -> int | None:
        """Return the worth of `raw` units of any token, or None if it has no price."""
        try:
            return self.value(token, raw, time) if self.covers(token) else None
        except UnscoreableError:
            return None

    def gas(self, wei: int, time: int) -> int:
        """Return the worth of so many `wei`."""
        return erc8056.value(wei, self._ether(time)) if wei else 0

    def price(self, token: str, time: int) -> int:
        """Return the price of one whole `token`."""
        scope = self._scope
        if token == scope.weth:
            return self._ether(time)
        feed = scope.usdg_feed if token == scope.usdg else scope.roster[token].feed
        return self._answer(feed, scope.symbol(token), time) if feed else DOLLAR

    def benchmark(self, start: int, end: int) -> float | None:
        """Return what $1 in SPY grew to from `start` to `end`, or None if unknown."""
        if (token := self._scope.benchmark) is None:
            return None
        try:
            return self.price(token, end) / self.price(token, start)
        except UnscoreableError:
            return None

    def _ether(self, time: int) -> int:
        return self._scope.ether_price or self._answer(str(self._scope.eth_feed), "ether", time)

    def _answer(self, feed: str, name: str, time: int) -> int:
        latest = [
            phase[count - 1]
            for phase in self._phases[feed]
            if (count := bisect_left(phase, (time,)))
        ]
        fault = "it had published nothing"
        if latest:
            # As in an exam, the lowest phase counts for as long as it is alive.
            alive_since = max(latest)[0] - LIVENESS_SECONDS
            at, answer = next(each for each in latest if each[0] >= alive_since)
            if time - at > STALE_SECONDS:
                fault = f"it had been silent since {format_time(at)}"
            elif not 0 < answer < _MAX_PRICE:
                fault = f"its answer was {answer}"
            else:
                return answer
        raise UnscoreableError(
            Flaw.UNPRICED, f"The feed of {name} gives no price at {format_time(time)}: {fault}."
        )
