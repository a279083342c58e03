"""What counts as a change: figures that moved enough, and text apart from its dates and times."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, Final

from vettorix.assistant.grounding.facts import MONTH

MIN_RELATIVE_MOVE: Final = Decimal("0.02")
MIN_RATE_MOVE: Final = Decimal("0.25")
"""In percentage points. A rate near zero moves by 2% of itself all the time."""

_NUMBER: Final = re.compile(
    r"(?<![\w.])[-+]?\d{1,40}(?:,\d{3})*(?:\.\d+)?(?:[eE][-+]?\d\d?)?%?(?!\w)"
)
_CLOCK_KEY: Final = re.compile(
    r"(?:^|_)(?:id|at|time|timestamp|date|block|seconds|age)$|(?:Id|At|Time|Date|Block|Seconds)$"
)
_PROSE_KEYS: Final = ("missing", "notes")
_RATE_KEY: Final = re.compile("pct|percent|premium|change", re.IGNORECASE)
_NAMING_KEYS: Final = ("token", "address", "symbol", "subject", "id", "day", "condition", "name")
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
    """Return the text on one line, without dates, times of day or "5 minutes ago"."""
    return " ".join(_CLOCK.sub(" ", " ".join(text.split())).split())


def extract_figures(node: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each number in some JSON, but for times, ids and blocks."""
    if isinstance(node, dict):
        for key, value in node.items():
            if not (_CLOCK_KEY.search(key) or key in _PROSE_KEYS):
                yield from extract_figures(value, f"{path} {key}")
    elif isinstance(node, list):
        for place, each in enumerate(node):
            yield from extract_figures(each, f"{path} {_name(each) or place}")
    elif node is not None and not isinstance(node, bool):
        found = _NUMBER.findall(strip_times(node) if isinstance(node, str) else str(node))
        for place, number in enumerate(found, 1):
            yield path + f" #{place}" * (len(found) > 1), number


def changed_paths(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """List the paths whose figure has moved enough. One missing on either side has not."""
    return [
        path for path in after if path in before and _has_moved(path, before[path], after[path])
    ]


def _name(item: Any) -> Any:
    """Find what names a list's item, so that a new order does not count as a change."""
    keys = (key for key in _NAMING_KEYS if isinstance(item.get(key), str | int))
    return next((item[key] for key in keys), None) if isinstance(item, dict) else None


def _has_moved(path: str, before: str, after: str) -> bool:
    old, new = (Decimal(re.sub("[,%]", "", each)) for each in (before, after))
    gap, key = abs(new - old), path.rpartition(" ")[2]
    if after.endswith("%") or (_RATE_KEY.search(key) and not key.endswith("Bps")):
        least = MIN_RATE_MOVE
    else:
        least = MIN_RATE_MOVE * 100 if key.endswith("Bps") else Decimal(0)
    return gap > 0 and gap >= max(MIN_RELATIVE_MOVE * abs(old), least)
