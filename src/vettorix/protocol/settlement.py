"""How a settled account's USDG is shared: a model of `TermsLib.payeeShare`, which the Desk runs.

Selling the account's stock first is the job of `vettorix.roles.wind_up`.
"""

from attrs import frozen

from vettorix.infra.arguments import expect, require_int
from vettorix.protocol.terms import DEFAULT_TERMS, Terms
from vettorix.protocol.units import BPS


@frozen
class Split:
    """How a settled account's balance is shared, in USDG units. The two shares add up to it."""

    profit: int
    """What there is above the stake. A loss is no profit, and is the firm's alone."""
    payee: int
    firm: int


def split(balance: int, terms: Terms = DEFAULT_TERMS) -> Split:
    """Share out a funded account's final balance. The payee's share is rounded down.

    Args:
        balance: The vault's USDG, in units of which 1,000,000 make one USDG.
        terms: The terms, which give the stake and the payee's share of profit.

    Raises:
        InputError: The balance is negative, or not an integer.

    Example:
        >>> split(2_500_000)
        Split(profit=500000, payee=400000, firm=2100000)
    """
    expect(Terms, terms=terms)
    profit = max(require_int(balance, "The balance", least=0) - terms.stake, 0)
    payee = profit * terms.payee_bps // BPS
    return Split(profit, payee, balance - payee)
