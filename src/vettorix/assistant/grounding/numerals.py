"""Numbers in digits of any script, or in English words."""

import re
from decimal import Decimal
from typing import Final

from attrs import frozen

_ONES: Final = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS: Final = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL: Final = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_LARGE: Final = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SUFFIXES: Final = _LARGE | {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "t": 12, "tn": 12}
_OTHERS: Final = {"half": "0.5", "dozen": "12", "twice": "2", "doubled": "2", "tripled": "3"}

_WORD: Final = rf"(?:{'|'.join([*_SMALL, *_LARGE, *_OTHERS])})(?![a-z])"
_PERCENT: Final = r"\s?(?:%|per\s?cent\b)"
# Alone, "one" is mostly a pronoun.
_PRONOUN: Final = rf"one(?!{_PERCENT}|[\s-]+(?:{_WORD}|point|dollar|cent|usd|share|token))"

NUMBER: Final = rf"""
    (?:
        (?:(?<![\w%)])(?P<sign>[-+\u2212\u2013]\$?))?
        (?P<digits>(?:\d{{1,3}}(?:[,_'\u066c]\d{{3}})+(?!\d)|\d+)(?:[.\u066b]\d+)?|(?<![\w.])\.\d+)
        (?P<exponent>e[-+]?\d{{1,3}}(?!\d))?
        (?:\s?(?P<suffix>{"|".join(_SUFFIXES)})\b)?
    |
        (?<![a-z])(?!{_PRONOUN})(?P<words>{_WORD}(?:[\s-]+(?:and\s+|point\s+)?{_WORD})*)
    )
    (?P<percent>{_PERCENT})?
"""
"""A pattern, for `re.VERBOSE` with case ignored."""


@frozen
class WrittenNumber:
    """A number as it was written."""

    value: Decimal
    is_signed: bool
    is_percent: bool

    @classmethod
    def read(cls, match: re.Match[str]) -> "WrittenNumber":
        """Read a match of `NUMBER`."""
        if match["words"]:
            return cls(_from_words(match["words"].casefold()), False, bool(match["percent"]))
        digits = re.sub(r"[^\d.]", "", match["digits"].replace("\u066b", "."))
        sign = "-" if match["sign"] and match["sign"][0] != "+" else ""
        power = int((match["exponent"] or "e0")[1:])
        power += _SUFFIXES.get((match["suffix"] or "").casefold(), 0)
        return cls(Decimal(f"{sign}{digits}e{power}"), bool(match["sign"]), bool(match["percent"]))

    @property
    def digits(self) -> int:
        """How many significant digits it has."""
        return len(self.value.normalize().as_tuple().digits)

    def rounds(self, exact: Decimal) -> bool:
        """Return whether this is a fair rounding of `exact`. Unsigned, "fell 2" stands for -2."""
        _, digits, place = self.value.as_tuple()
        assert isinstance(place, int)
        if place == 0:
            # 1,200 may stand for 1,234, but 1,000 may not: two digits always count.
            significant = "".join(map(str, digits)).rstrip("0")
            place = max(len(digits) - max(len(significant), 2), 0)
        gap = abs(self.value - (exact if self.is_signed else abs(exact)))
        # 0.6 does round to 1, but a reader would be misled.
        return 2 * gap <= Decimal(1).scaleb(place) and 4 * gap <= abs(exact)


def _from_words(text: str) -> Decimal:
    whole, _, fraction = text.partition("point")
    total = group = Decimal(0)
    for word in re.findall("[a-z]+", whole):
        if word == "hundred":
            group = (group or 1) * Decimal(100)
        elif word in _LARGE:
            total, group = total + (group or 1) * Decimal(10 ** _LARGE[word]), Decimal(0)
        else:
            group += Decimal(_OTHERS.get(word) or _SMALL.get(word, 0))
    after = re.findall("[a-z]+", fraction)
    decimals = "".join(str(_SMALL[word]) for word in after if word in _SMALL)
    value = total + group + Decimal(f"0.{decimals}")
    return value.scaleb(max((_LARGE.get(word, 0) for word in after), default=0))
