"""The arithmetic of premiums. A pool prices a token, which is its multiplier times one share."""

from decimal import Context, Decimal, InvalidOperation
from typing import Final

from vettorix.errors import InputError
from vettorix.infra.text import quote

MIN_DEPTH: Final = Decimal(10_000)
"""Dollars. In a pool this shallow, a buy of $250 already moves the price by a tenth."""

MAX_DECIMALS: Final = 36
"""A token that claims more has no amount that can be shown."""

# Enough digits for any product of two 256-bit amounts, whatever the caller's own context is.
EXACT: Final = Context(prec=160)
_ROUNDED: Final = Context(prec=28)
_MAX_DIGITS: Final = 80


def premium(pool_price: Decimal, share_price: Decimal, multiplier: Decimal) -> Decimal:
    """Return how far a token's price is above the worth of its shares, as a fraction.

    That is `pool_price / (share_price * multiplier) - 1`, to 28 digits. An int or a string will
    do for any argument, but not a float.

    Args:
        pool_price: One token's price in its pool, in dollars.
        share_price: One share's price on the exchange, in dollars.
        multiplier: Shares to a token: 4 after a 4:1 split, and not 4 * 10**18.

    Raises:
        InputError: An argument is a float, or is not a number above 0.

    Example:
        >>> premium(Decimal("990.095"), share_price=Decimal(250), multiplier=Decimal(4))
        Decimal('-0.009905')
    """
    pool = _positive(pool_price, "pool_price")
    fair = EXACT.multiply(
        _positive(share_price, "share_price"), _positive(multiplier, "multiplier")
    )
    return _ROUNDED.divide(EXACT.subtract(pool, fair), fair)


def from_units(units: int, decimals: int = 18) -> Decimal:
    """Convert raw `units` of a token with so many `decimals` to whole tokens, exactly."""
    return EXACT.divide(units, 10**decimals)


def _positive(given: object, name: str) -> Decimal:
    if isinstance(given, bool) or not isinstance(given, Decimal | int | str):
        raise InputError(f'{name} is a {type(given).__name__}. Give a Decimal, as Decimal("1.50").')
    try:
        number = Decimal(given)
        if number.is_finite() and number > 0 and abs(number.adjusted()) < _MAX_DIGITS:
            return number
    except InvalidOperation:
        pass
    raise InputError(f"{name} is {quote(str(given))}, and must be a number above 0.")
