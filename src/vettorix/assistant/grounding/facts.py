"""Finding what can be checked in a text: links, addresses, dates, times and numbers."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Final

from attrs import frozen

from vettorix.assistant.grounding.numerals import NUMBER, WrittenNumber

_MONTHS: Final = "jan feb mar apr may jun jul aug sep oct nov dec"
MONTH: Final = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY: Final = r"\d\d?(?:st|nd|rd|th)?\b(?![.,]\d|\s?%)"
_REST: Final = r"""[^\s<>"\\\[\]]*[^\s<>"\\\[\].,;:!?)'*_`]"""
# Their digits count nothing.
_TERMS: Final = (
    r"\b(?:uniswap\ v[234]|(?:erc|eip)-?(?:20|712|721|4626|7702|8056)|s&p\ 500)\b(?![.,]\w|\s?%)"
)
_CLAIM: Final = re.compile(
    rf"""
    (?P<link>
        (?:[a-z][a-z0-9+]{{0,20}}://|\b(?:mailto|tel|data|javascript|tg):){_REST}
        | (?<![\w-])(?:[\w-]+[.\u3002])+(?:xn--[\w-]+|[^\W\d_]{{2,}})(?![^\W_])(?:[/:?\#]{_REST})?
        | \d+(?:\.\d+){{3}}(?:[/:]{_REST})?
        | @[a-z]\w+(?![\w.-]*\.\w)
    )
    | (?P<name>0x[0-9a-f]+|(?<![\w.])e\d\d?\b(?![.,]\d))
    | (?P<term>{_TERMS})
    | (?P<iso>\d{{4}}-\d\d-\d\d)
    | (?P<date>\b(?:{MONTH}\.?\ {_DAY}|{_DAY}\ (?:of\ )?{MONTH})(?:,?\ \d{{4}}\b)?)
    | (?P<month>\b{MONTH}\ \d{{4}}\b(?![.,]\d|\s?%))
    | (?P<clock>\d\d?:\d\d(?::\d\d)?(?!\d))(?:\ ?(?P<half>[ap])m\b)?
    | {NUMBER}
    | (?P<other>[^\x00-\x7f])
    """,
    re.VERBOSE | re.IGNORECASE,
)


@frozen
class StatedFact:
    """A stretch of text, and what it states: a number, or a word that must match exactly."""

    start: int
    end: int
    states: WrittenNumber | str
    implies: tuple[str, ...] = ()
    """Shorter ways to say the same, such as a link's host."""


def normalise(text: str) -> str:
    """Undo look-alike characters and drop invisible ones, so that neither can hide a fact."""
    text = unicodedata.normalize("NFKC", text)
    shown = (c for c in text if c == "\n" or (c.isprintable() and not _is_invisible(c)))
    return "".join(shown)


def find_facts(text: str) -> Iterator[StatedFact]:
    """Find each link, address, date, time and number of a normalised text, in order."""
    for match in _CLAIM.finditer(text):
        said, span = match[0], match.span()
        if match["link"]:
            bare = said.split("://", 1)[-1]
            yield StatedFact(*span, said, (bare, bare.split("/")[0]))
        elif match["iso"]:
            yield StatedFact(*span, said, (said[5:], said[:7]))
        elif match["date"]:
            yield StatedFact(*span, _as_iso(said.casefold()))
        elif match["month"]:
            yield StatedFact(*span, f"{said[-4:]}-{_month(said.casefold()):02}")
        elif match["clock"]:
            hour, *rest = match["clock"].split(":")
            if match["half"] and int(hour) <= 12:
                hour = str(int(hour) % 12 + 12 * (match["half"] in "pP"))
            yield StatedFact(
                *span, ":".join([hour.zfill(2), *rest]), (f"{hour.zfill(2)}:{rest[0]}",)
            )
        elif match["name"] or (match["other"] and said.isnumeric()):
            yield StatedFact(*span, said.lower())
        elif not (match["other"] or match["term"]):
            yield StatedFact(*span, WrittenNumber.read(match))


def _is_invisible(character: str) -> bool:
    return unicodedata.name(character, "").startswith(("VARIATION SEL", "COMBINING GRAPHEME"))


def _as_iso(date: str) -> str:
    day, *year = re.findall(r"\d+", date)
    return "-".join([*year, f"{_month(date):02}", f"{int(day):02}"])


def _month(date: str) -> int:
    return next((n for n, name in enumerate(_MONTHS.split(), 1) if name in date), 0)
