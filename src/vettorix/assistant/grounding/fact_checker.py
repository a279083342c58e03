"""Cutting from a model's text each figure and link that no tool returned."""

import re
from decimal import Decimal
from typing import Final
from urllib.parse import unquote

from vettorix.assistant.grounding.facts import StatedFact, find_facts, normalise
from vettorix.assistant.grounding.numerals import WrittenNumber
from vettorix.infra.text import printable

WITHHELD: Final = "[withheld]"

_BPS: Final = re.compile(r'bps":(\{[^{}]*|\[[^][]*|"?-?\d+)', re.IGNORECASE)
_WHOLE: Final = re.compile(r"(?<![\w.])-?\d{1,9}\b(?!\.)")
_LIST_NUMBER: Final = re.compile(r"^( *)\d\d?[.)] ", re.MULTILINE)
_ESCAPE: Final = re.compile(r"\\(?:U[0-9a-f]{8}|u[0-9a-f]{4}|x[0-9a-f]{2}|[bfnrt])")
_KEY: Final = re.compile(r'"[A-Za-z_]\w*":')
_SPAN_OR_RANK: Final = re.compile(r"[ -]?(?:h|hours?|d|days?|th)\b")
# Half of a number or of a link is another one, which nobody wrote.
_CUT_SHORT: Final = re.compile(r'(?<![^\s"])[^\s"]*\.\.\.')


class FactChecker:
    """The facts that a model may state, learnt from its tool calls in the order they were made.

    A tool may only be repeating what the model gave it. So whatever the model wrote first, before
    the user or a tool did, never counts, from that call or from any later one.
    """

    def __init__(self, request: str) -> None:
        self._from_user = set(map(_key, _read(request)))
        self._from_model: set[Decimal | str] = set()
        self._returned: set[Decimal | str] = set()
        self._numbers: set[Decimal] = set()
        self._percents: set[Decimal] = set()
        self._in_keys: set[str] = set()

    def add_arguments(self, arguments: str) -> None:
        """Learn what the model gave a tool, as JSON text."""
        # An error spells out what is invisible, and so parts the digits on either side.
        for claim in _read(arguments) + _read(printable(arguments)):
            if _key(claim) not in self._from_user:
                self._from_model |= set(
                    map(_loose_key, {_key(claim), *claim.implies} - self._returned)
                )

    def add_result(self, result: str) -> None:
        """Learn what a tool returned, as JSON text."""
        # The key change24h bears out "24 hours", but no price of 24.
        self._in_keys |= set(re.findall(r"\d+", " ".join(_KEY.findall(result))))
        for claim in _read(_CUT_SHORT.sub(" ", _KEY.sub(" ", result))):
            if self._is_echo(claim):
                continue
            shorter = (each for each in claim.implies if _loose_key(each) not in self._from_model)
            self._returned |= {_key(claim), *shorter}
            if isinstance(figure := claim.states, WrittenNumber):
                self._numbers.add(figure.value)
                if not figure.is_percent and figure.value != figure.value.to_integral_value():
                    self._percents.add(figure.value * 100)
        points = map(Decimal, _WHOLE.findall(" ".join(_BPS.findall(result))))
        self._percents |= {each / 100 for each in points if abs(each) not in self._from_model}

    def redact(self, text: str) -> tuple[str, int]:
        """Return the text with each unsupported fact replaced by `WITHHELD`, and their count."""
        text, withheld = _LIST_NUMBER.sub(r"\1- ", normalise(text)), 0
        for claim in reversed(list(find_facts(text))):
            in_key = text[claim.start : claim.end] in self._in_keys
            if not (self._supports(claim) or (in_key and _SPAN_OR_RANK.match(text, claim.end))):
                text, withheld = text[: claim.start] + WITHHELD + text[claim.end :], withheld + 1
        # No front may then show a link under another name.
        return text.replace("](", "] (").strip(), withheld

    def _is_echo(self, claim: StatedFact) -> bool:
        if self._from_model & set(map(_loose_key, (_key(claim), *claim.implies[:1]))):
            return True
        # It may be rounded, or made a percentage. Under three digits, a likeness is only chance.
        if not isinstance(figure := claim.states, WrittenNumber) or figure.digits < 3:
            return False
        unsigned = WrittenNumber(abs(figure.value), is_signed=False, is_percent=False)
        numbers = (each for each in self._from_model if isinstance(each, Decimal))
        scales = (1, 100) if figure.is_percent else (1,)
        return any(unsigned.rounds(each * scale) for each in numbers for scale in scales)

    def _supports(self, claim: StatedFact) -> bool:
        if not isinstance(figure := claim.states, WrittenNumber):
            return figure in self._returned
        known = self._numbers | self._percents if figure.is_percent else self._numbers
        return any(map(figure.rounds, known))


def _read(text: str) -> list[StatedFact]:
    return list(find_facts(normalise(_ESCAPE.sub(" ", text))))


def _key(claim: StatedFact) -> Decimal | str:
    return abs(claim.states.value) if isinstance(claim.states, WrittenNumber) else claim.states


def _loose_key(key: Decimal | str) -> Decimal | str:
    """Normalise a fact, so that it matches a tool's tidied echo of it."""
    return unquote(key).casefold().rstrip("/") if isinstance(key, str) else key
