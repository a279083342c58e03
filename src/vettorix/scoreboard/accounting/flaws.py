"""Why a subject cannot be scored."""

from enum import StrEnum


class Flaw(StrEnum):
    """Why a subject has no score. It stays listed, with the reason."""

    UNATTRIBUTED = "unattributed"
    """It bought or gave up stock with no Uniswap v3 swap to price it."""
    MISMATCHED = "mismatched"
    """There was such a swap, but the wallet's transfers do not match it."""
    UNLISTED = "unlisted"
    """Its vault bought a stock that is not on the index's roster."""
    UNCOVERED = "uncovered"
    """Most of its volume is in stocks with no feed."""
    UNPRICED = "unpriced"
    """A feed that it needs has no recent, sane answer."""
    NEGATIVE_BALANCE = "negative_balance"
    """Its transfers add up to less than nothing."""
    SHARED_WALLET = "shared_wallet"
    """Two agents were bound to one wallet at once."""
    NO_CAPITAL = "no_capital"
    """It never held a cent."""
    SYNCING = "syncing"
    """Its wallet's past is still being read."""


class UnscoreableError(Exception):
    """Ends the scoring of one subject, and becomes its result."""

    def __init__(self, flaw: Flaw, reason: str) -> None:
        super().__init__(reason)
        self.flaw = flaw
