"""The arithmetic of a token that is not its share count. A pool prices a raw token."""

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
    """How far a pool's price is above that of the shares behind one raw token, as a fraction.

    The multiplier is the shares to a token: 4 after a 4:1 split, and not 4 * 10**18.
    """
    pool = _positive(pool_price, "pool_price")
    fair = EXACT.multiply(
        _positive(share_price, "share_price"), _positive(multiplier, "multiplier")
    )
    return _ROUNDED.divide(EXACT.subtract(pool, fair), fair)


def from_units(units: int, decimals: int = 18) -> Decimal:
    """A raw amount as a number of tokens, exactly."""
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
