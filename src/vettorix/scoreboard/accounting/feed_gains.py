"""Keeping what trades gain over the feed out of a record.

The chain does not say whose pool a trade met, and one's own pool gives any price. But a feed also
trails the market, so honest trades fall on both sides of it, and dropping each gain while keeping
each loss would charge them for the lag. So small gains offset small losses, and no more.
"""

from typing import Final

from vettorix.protocol.units import BPS

_MAX_LAG_BPS: Final = 100
"""How much of a trade's distance from the feed can be put down to the feed's lag."""


class FeedGains:
    """One wallet's running result against the feed. Money is dollars with eight decimals."""

    def __init__(self) -> None:
        self._lost = 0
        """Within the lag, in all. Negative while the trades are ahead of the feed."""
        self._capital = 0

    def exclude(self, slippage: int, size: int, capital: int) -> int:
        """How much of a trade's result to count as paid in, and not as profit.

        `slippage` is what it lost against the feed, `size` its worth at the feed, and `capital`
        the wallet's before it. The answer is negative when a loss uses up an excluded gain.
        """
        if capital < self._capital:
            # Or a loss that was small beside much capital could come back as a large return.
            self._lost = self._lost * max(capital, 0) // self._capital
        self._capital = max(capital - slippage, 0)
        most = size * _MAX_LAG_BPS // BPS
        lag = max(-most, min(slippage, most))
        before, self._lost = self._lost, self._lost + lag
        counted = max(self._lost, 0) - max(before, 0) + max(slippage - lag, 0)
        return counted - slippage
