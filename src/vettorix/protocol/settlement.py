"""How a funded account's final balance is shared."""

from attrs import frozen

from vettorix.infra.arguments import expect, require_int
from vettorix.protocol.terms import DEFAULT_TERMS, Terms
from vettorix.protocol.units import BPS


@frozen
class Split:
    """In USDG units. `payee` and `firm` add up to the balance."""

    profit: int
    """What there is above the stake. A loss is no profit, and is the firm's alone."""
    payee: int
    firm: int


def split(balance: int, terms: Terms = DEFAULT_TERMS) -> Split:
    """Share out a vault's USDG. The payee's part rounds down, in the firm's favour."""
    expect(Terms, terms=terms)
    profit = max(require_int(balance, "The balance", least=0) - terms.stake, 0)
    payee = profit * terms.payee_bps // BPS
    return Split(profit, payee, balance - payee)
