"""Why a subject has no score."""

from enum import StrEnum


class Flaw(StrEnum):
    """What is wrong with a record. The subject stays listed."""

    UNATTRIBUTED = "unattributed"
    MISMATCHED = "mismatched"
    UNLISTED = "unlisted"
    UNCOVERED = "uncovered"
    UNPRICED = "unpriced"
    NEGATIVE_BALANCE = "negative_balance"
    SHARED_WALLET = "shared_wallet"
    NO_CAPITAL = "no_capital"
    SYNCING = "syncing"


class UnscoreableError(Exception):
    """Ends the scoring of one subject, and becomes its result."""

    def __init__(self, flaw: Flaw, reason: str) -> None:
        super().__init__(reason)
        self.flaw = flaw
