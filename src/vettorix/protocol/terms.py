"""What a Desk asks of a candidate, and what it offers to one who passes."""

import re
from typing import Final, Self

from attrs import asdict, frozen

from vettorix._text import camel, quote
from vettorix.errors import InputError
from vettorix.protocol.units import BPS, Bps

PROTOCOL_VERSION: Final = 1
SESSIONS_PER_EXAM: Final = 3
DRAW_DEADLINE_SECONDS: Final = 7 * 86_400
"""So long after its commit, an exam can no longer be drawn."""
MAX_LISTINGS: Final = 16

DEFAULT_SYMBOLS: Final = ("AAPL", "AMZN", "GOOGL", "META", "MSFT", "NVDA", "TSLA")
"""The symbols that a Desk lists unless its firm chooses others."""

BENCHMARK_SYMBOL: Final = "SPY"
"""What accounts are measured against. It is not an exam symbol."""

# The upper bounds that are powers of two are those of the Solidity struct's fields.
_RANGES: Final = {
    "pool_days": (SESSIONS_PER_EXAM, 2**8 - 1),
    "min_return_bps": (-(2**31), 2**31 - 1),
    "max_drawdown_bps": (0, 2**16 - 1),
    "min_trades": (0, 2**8 - 1),
    "worst_session_bps": (-(2**31), 2**31 - 1),
    "payee_bps": (0, BPS),
    "stake": (1, 2**96 - 1),
    "seats": (0, 2**8 - 1),
    "term_seconds": (1, 2**32 - 1),
    "max_per_trade": (1, 2**96 - 1),
    "max_per_day": (1, 2**96 - 1),
    "active_from": (0, 23),
    "active_to": (0, 24),
    "max_slippage_bps": (0, 1000),
}


@frozen(kw_only=True)
class Terms:
    """A Desk's terms, fixed when it is deployed. Amounts are in USDG units: 1,000,000 to a USDG."""

    pool_days: int = 20
    """How many trading days an exam's three are drawn from."""
    min_return_bps: Bps = 100
    max_drawdown_bps: Bps = 300
    min_trades: int = 2
    worst_session_bps: Bps = -200
    """The lowest return allowed in any one session."""
    payee_bps: Bps = 8_000
    """The payee's share of a funded account's profit."""
    stake: int = 2_000_000
    seats: int = 5
    """How many funded accounts can be active at once."""
    term_seconds: int = 7 * 86_400
    max_per_trade: int = 4_000_000
    max_per_day: int = 24_000_000
    """Buys and sells both count against the two caps."""
    active_from: int = 13
    active_to: int = 21
    """A vault trades from the first UTC hour, included, to the second, excluded."""
    max_slippage_bps: Bps = 100

    @classmethod
    def from_dict(cls, document: object) -> Self:
        """Read the JSON form. A term that is left out keeps its default."""
        names = {camel(name): name for name in _RANGES}
        if not isinstance(document, dict):
            raise InputError(f"Terms are an object with any of {', '.join(names)}.")
        if unknown := sorted(document.keys() - names):
            raise InputError(f"{quote(unknown[0])} is not a term. They are {', '.join(names)}.")
        try:
            return cls(**{names[key]: value for key, value in document.items()})
        except InputError as error:
            # Name each term as the document does.
            raise InputError(re.sub("|".join(_RANGES), lambda m: camel(m[0]), str(error))) from None

    def to_dict(self) -> dict[str, int]:
        """The JSON form, whose keys are the Solidity struct's."""
        return {camel(name): value for name, value in asdict(self).items()}

    def __attrs_post_init__(self) -> None:
        faults = [
            f"{name} is {value!r}; allowed: a whole number from {low:,} to {high:,}"
            for name, value in asdict(self).items()
            for low, high in [_RANGES[name]]
            if type(value) is not int or not low <= value <= high
        ]
        if not faults and self.max_per_trade > self.max_per_day:
            faults.append(f"max_per_trade is {self.max_per_trade}; allowed: at most max_per_day")
        if self.active_from == self.active_to:
            faults.append(f"active_to is {self.active_to}; allowed: an hour other than active_from")
        if faults:
            raise InputError("\n  - ".join(["The terms are not valid:", *faults]))


DEFAULT_TERMS: Final = Terms()
