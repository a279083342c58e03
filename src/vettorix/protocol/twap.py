"""A pool's mean price, and the least that a vault lets a trade bring."""

from decimal import Context, Decimal, localcontext
from functools import cache
from typing import Final

from vettorix.infra.arguments import require_int
from vettorix.protocol.units import BPS, Bps

TWAP_SECONDS: Final = 300
FEE_UNIT: Final = 1_000_000
"""A pool's fee is in millionths: 500 is 0.05%."""

MAX_TICK: Final = 887_272


def mean_tick(tick_sum: int, seconds: int) -> int:
    """The mean over a window, toward minus infinity. `//` does that with no further step."""
    return tick_sum // seconds


def convert(tick: int, amount_in: int, *, zero_for_one: bool) -> int:
    """What `amount_in` is worth in a pool's other token at `tick`, rounded down."""
    root = root_at(tick)
    # The contract drops these bits to fit a large price in a word, so they go here too.
    dropped = 0 if root < 1 << 128 else 64
    price, one = root * root >> dropped, 1 << 192 - dropped
    return amount_in * price // one if zero_for_one else amount_in * one // price


def expected_and_floor(worth: int, fee: int, max_slippage_bps: Bps) -> tuple[int, int]:
    """What a trade of that `worth` should bring after the fee, and the least that it may."""
    expected = worth * (FEE_UNIT - fee) // FEE_UNIT
    return expected, expected * (BPS - max_slippage_bps) // BPS


def root_at(tick: int) -> int:
    """Uniswap's `sqrt(1.0001 ** tick) * 2 ** 96`, with the same roundings."""
    tick, root = require_int(tick, "The tick", least=-MAX_TICK, most=MAX_TICK), 1 << 128
    for bit, factor in enumerate(_factors()):
        if abs(tick) >> bit & 1:
            root = root * factor >> 128
    if tick > 0:
        root = (2**256 - 1) // root
    return -(-root >> 32)


@cache
def _factors() -> tuple[int, ...]:
    """`2 ** 128 / sqrt(1.0001) ** (2 ** bit)` to the nearest integer, for each bit of a tick."""
    with localcontext(Context(prec=80)):
        step = Decimal("1.0001").sqrt()
        return tuple(round(2**128 / step ** (2**bit)) for bit in range(MAX_TICK.bit_length()))
