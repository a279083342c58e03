"""Taking out of a text what changes only because time passes."""

import re
from typing import Final

from vettorix.assistant.grounding.claims import MONTH

_UNIT: Final = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|years?)"
_CLOCK: Final = re.compile(
    rf"""
    \b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,?\ )?(?:
        \d{{4}}-\d\d-\d\dT?
        | \d\d?/\d\d?/\d{{2,4}}\b
        | (?:{MONTH}\.?\ \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?\ {MONTH}),?\ \d{{4}}\b
    )
    | (?<!\d)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?!\d)(?:\ ?[ap]m\b|Z|[-+]\d\d:\d\d)?
    | \b(?:\d{{1,4}}\ ?|an?\ ){_UNIT}\ ago\b
    | \bjust\ now\b
    """,
    re.VERBOSE | re.IGNORECASE,
)


def strip_times(text: str) -> str:
    """The text on one line, without dates, times of day or "5 minutes ago"."""
    return " ".join(_CLOCK.sub(" ", " ".join(text.split())).split())
