"""What trading costs, which the exam leaves out."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from attrs import evolve, field, frozen

from vettorix.infra.arguments import expect, require_int
from vettorix.infra.network import pool_fee
from vettorix.protocol.symbols import require_symbol
from vettorix.protocol.twap import FEE_UNIT
from vettorix.protocol.units import BPS, UNIT, Bps

MAX_FEE_BPS: Final = 1_000

_PER_BPS: Final = FEE_UNIT // BPS


def _by_symbol(fees: Mapping[str, int]) -> Mapping[str, int]:
    expect(Mapping, fees=fees)
    return {require_symbol(symbol): fee for symbol, fee in fees.items()}


@frozen(kw_only=True)
class Costs:
    """What each buy and each sale pays in the net figures. By default, only the pool's fee.

    Raises:
        InputError: A fee or the slippage is over 10%, or the gas is over 1,000 USDG.
    """

    fees: Mapping[str, int] = field(factory=dict, converter=_by_symbol)
    """Pool fees in millionths, for symbols whose pool is not the one on Robinhood Chain."""
    slippage_bps: Bps = 0
    """Charged as a fee is, so it does not move a take-profit or a stop."""
    gas: int = 0
    """In USDG units. It weighs against the terms' stake, and is not paid from the account."""

    def __attrs_post_init__(self) -> None:
        require_int(self.slippage_bps, "The slippage in bps", least=0, most=MAX_FEE_BPS)
        require_int(self.gas, "The gas in USDG units", least=0, most=10**9)
        for symbol, fee in self.fees.items():
            require_int(
                fee, f"The fee of {symbol} in millionths", least=0, most=MAX_FEE_BPS * _PER_BPS
            )

    def fee(self, symbol: str) -> int:
        """Return the pool fee of `symbol`, in millionths: 500 is 0.05%."""
        return self.fees.get(symbol, pool_fee(symbol))

    def rate(self, symbol: str) -> int:
        """Return a symbol's pool fee plus the slippage, in millionths.

        :meta private:
        """
        return self.fee(symbol) + self.slippage_bps * _PER_BPS

    def gas_on_book(self, stake: int) -> int:
        """Scale one trade's gas from `stake` to a session's cash of `UNIT`, rounded up.

        :meta private:
        """
        return -(-self.gas * UNIT // stake)

    def to_dict(self, symbols: tuple[str, ...]) -> dict[str, Any]:
        """Return the costs as plain data, with the fee of each of `symbols`."""
        fees = {symbol: self.fee(symbol) for symbol in symbols}
        return {"fees": fees, "slippageBps": self.slippage_bps, "gas": self.gas}


REAL_COSTS: Final = Costs()


def break_even(symbols: tuple[str, ...], costs: Costs, score: Callable[[Costs], Bps]) -> Bps | None:
    """The highest pool fee, the same for every symbol, at which `score` is no loss.

    None if it loses with no fee at all. The search stops at `MAX_FEE_BPS`.
    """

    def pays(bps: Bps) -> bool:
        return score(evolve(costs, fees=dict.fromkeys(symbols, bps * _PER_BPS))) >= 0

    if not pays(0):
        return None
    low, high = 0, 16
    while high <= MAX_FEE_BPS and pays(high):
        low, high = high, min(2 * high, MAX_FEE_BPS + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if pays(middle) else (low, middle)
    return low
