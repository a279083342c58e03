"""Token amounts: exact integers inside, and decimal text for people."""

import re
from decimal import Context, Decimal, InvalidOperation
from fractions import Fraction
from numbers import Real
from typing import TypeAlias

from vettorix.errors import InputError
from vettorix.infra.text import quote

Amount: TypeAlias = str | Decimal
"""Whole tokens, as people write them: "1.50", "1,000.00". Never a float, and never raw units."""

_AMOUNT = re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]*)(?:\.[0-9]*)?")
_NUMBER = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*%?")
_MAX_DIGITS = 100
_FLOAT_NOISE = Fraction(1, 10**9)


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


def to_steps(value: object, *, per_unit: int, low: int, high: int) -> int | None:
    """Read a number, however JSON or a person writes it, as a count of `1 / per_unit` steps.

    Returns None if it is no number, is between two steps, or is outside `low` to `high`.
    """
    is_number = isinstance(value, Real | Decimal | str) and not isinstance(value, bool)
    match = _NUMBER.fullmatch(number_text(value).strip()) if is_number else None
    number = exact_number(match[1]) if match else None
    # The exponent is checked first: 1e999999999 is short to write and ruinous to expand.
    if not isinstance(number, Decimal) or abs(number.adjusted()) > 40:
        return None
    steps = round(Fraction(number) * per_unit)
    on_step = abs(Fraction(number) - Fraction(steps, per_unit)) < _FLOAT_NOISE
    return steps if on_step and low <= steps <= high else None


def exact_number(text: str) -> Decimal | str:
    """Read a number exactly. One that `Decimal` cannot hold stays text, for an error to quote."""
    try:
        return Decimal(text, Context(traps=[InvalidOperation]))
    except InvalidOperation:
        return text


def number_text(value: object) -> str:
    """Write a value as `str` does, which itself refuses an int of thousands of digits."""
    return str(Decimal(value) if type(value) is int else value)
