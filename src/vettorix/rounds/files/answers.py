"""Answers, raw or in dollars. The unit is decided for a whole column, and never guessed."""

from collections.abc import Sequence

from vettorix.infra.text import quote
from vettorix.protocol.units import PRICE_DECIMALS
from vettorix.rounds.files.header import Label
from vettorix.rounds.files.numerals import (
    Numeral,
    read_integers,
    read_numerals,
    read_plain,
    refuse_lost_digits,
)
from vettorix.rounds.files.table import Column, describe_place

_DOLLAR: int = 10**PRICE_DECIMALS
# A million dollars is above any share's price, and as a raw answer it is one cent.
_LARGE = 10**6
# A float is right to 15 digits, and arithmetic on it may cost one more.
_NOISE = 10**14


def read_answers(column: Column, label: Label, first_rounds: Sequence[int]) -> list[int]:
    """Read raw answers. `first_rounds` are the indexes of the rows that begin a phase."""
    if label is Label.RAW and (plain := read_plain(column)):
        return plain
    numerals = read_numerals(column)
    large = [index for index, numeral in enumerate(numerals) if _is_large(numeral)]
    refuse_lost_digits(column.select(large), [numerals[index] for index in large])
    dollars = next((i for i, each in enumerate(numerals) if _shows_dollars(each, label)), None)
    if large and dollars is None:
        _refuse_doubtful_raw(column, label, numerals, large[0])
    # Some feeds began with answers 10^8 too high, and in dollars those look like raw ones.
    began_high = label is Label.PRICE and any(_is_large(numerals[i]) for i in first_rounds)
    if large and dollars is not None and label is not Label.USD and not began_high:
        raise column.fault(
            large[0],
            f"looks raw, but {quote(column.cells[dollars])} on "
            f"{describe_place(column.places[dollars])} is in dollars. "
            "Use one unit, or name the column price_usd if all of it is in dollars.",
        )
    scale = 1 if dollars is None and (large or label is Label.RAW) else _DOLLAR
    return [_to_raw(column, index, numeral, scale) for index, numeral in enumerate(numerals)]


def check_decimals(column: Column) -> None:
    """Stop if a file says that its answers are on another scale than the protocol's."""
    for index, decimals in enumerate(read_integers(column)):
        if decimals != PRICE_DECIMALS:
            problem = f"is not {PRICE_DECIMALS}. Use a feed that has {PRICE_DECIMALS} decimals."
            raise column.fault(index, problem)


def _is_large(numeral: Numeral) -> bool:
    return not numeral.has_currency and not -_LARGE < numeral.value < _LARGE


def _shows_dollars(numeral: Numeral, label: Label) -> bool:
    is_price = 0 < numeral.value < _LARGE and (numeral.has_point or label is not Label.RAW)
    return is_price or numeral.has_currency


def _refuse_doubtful_raw(
    column: Column, label: Label, numerals: Sequence[Numeral], index: int
) -> None:
    """Large numbers overrule the name `price` if they reach a raw dollar, but never `usd`."""
    is_low = all(numeral.value < _DOLLAR for numeral in numerals)
    if label is Label.USD or (label is Label.PRICE and is_low):
        problem = "may be raw or in dollars. Name the column answer if raw, or else add a $."
        raise column.fault(index, problem)


def _to_raw(column: Column, index: int, numeral: Numeral, scale: int) -> int:
    numerator, denominator = numeral.value.as_integer_ratio()
    numerator *= scale
    nearest = (2 * numerator + denominator) // (2 * denominator)
    if abs(numerator - nearest * denominator) * _NOISE <= abs(numerator):
        return nearest
    if scale == 1:
        raise column.fault(index, "is not whole, as raw answers are. Write the feed's own answer.")
    problem = f"has more than a feed's {PRICE_DECIMALS} decimals. Write the feed's own price."
    raise column.fault(index, problem)
