"""Token amounts: exact integers inside, and decimal text for people."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from vettorix.errors import InputError
from vettorix.infra.text import quote

Amount: TypeAlias = str | Decimal
"""Whole tokens, as people write them: "1.50", "1,000.00". Never a float, and never raw units."""

_AMOUNT = re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]*)(?:\.[0-9]*)?")
_MAX_DIGITS = 100


def to_units(amount: Amount, decimals: int, symbol: str) -> int:
    """Read an amount of `symbol` as raw units. Nothing is ever rounded."""
    given: object = amount
    if isinstance(given, float):
        raise InputError(f'{given} is a float, which cannot hold money exactly. Write "{given}".')
    if type(given) is int and given:
        # Balances are raw integers, so one that is passed back would be taken a million times over.
        raise InputError(f'{given} could be {symbol} or raw units. Write "{given}", or `units=`.')
    is_plain = isinstance(given, Decimal) and abs(given.adjusted()) < _MAX_DIGITS
    text = format(given, "f") if is_plain else str(given)
    number = text.strip().upper().removesuffix(symbol.upper()).strip()
    if symbol in ("USD", "USDG"):
        number = number.removeprefix("$")
    if re.fullmatch("[0-9]+,[0-9]+", number):
        raise InputError(
            f"{quote(text)} is not an amount of {symbol}: its comma could mark thousands or "
            "decimals. Leave it out, or write a point for decimals."
        )
    if not (_AMOUNT.fullmatch(number) and number.strip(".") and len(number) <= _MAX_DIGITS):
        raise InputError(f'{quote(text)} is not an amount of {symbol}. Write it as "1.50".')
    units = Fraction(number.replace(",", "")) * 10**decimals
    if units.denominator != 1:
        raise InputError(f"{quote(text)} is finer than {symbol}'s {decimals} decimals.")
    return int(units)
