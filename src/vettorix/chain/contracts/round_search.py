"""Which rounds of a phase to read next, to end up with all those of some stretches of time.

A proxy can be asked only for a round by its number, and a past phase does not say how many it
has. So the search keeps the times of the rounds that it has seen, and narrows every hole between
them that could hide one it wants. Many holes are narrowed at once, each by many reads.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Final, TypeAlias, TypeVar

K = TypeVar("K")

Span: TypeAlias = tuple[int, int]
"""From a time, included, to a time, excluded."""

END: Final = 2**32
"""No aggregator counts this far, and some revert if asked."""


def holes(times: Mapping[int, int], absent_from: int, spans: Sequence[Span]) -> list[range]:
    """The runs of unread numbers that may hold a round in a span, or next to one.

    `times` has the rounds seen so far, by number, and `absent_from` is known not to exist yet.
    """
    seen = [(0, float("-inf")), *sorted(times.items()), (absent_from, float("inf"))]
    return [
        range(low + 1, high)
        for (low, earliest), (high, latest) in pairwise(seen)
        if high > low + 1 and any(earliest < end and latest >= start for start, end in spans)
    ]


def plan(wanted: Iterable[tuple[K, range]], budget: int) -> list[tuple[K, int]]:
    """Spend up to `budget` reads on holes: a small one is read whole, a large one sampled."""
    # Sampling a hole makes many small ones, which must not starve the large ones still open.
    largest = sorted(wanted, key=lambda pair: len(pair[1]))[-budget:]
    reads: list[tuple[K, int]] = []
    for place, (key, hole) in enumerate(largest):
        share = (budget - len(reads)) // (len(largest) - place)
        reads += ((key, number) for number in _sample(hole, share))
    return reads


def _sample(hole: range, count: int) -> Iterable[int]:
    if len(hole) <= count:
        return hole
    steps = [step / (count + 1) for step in range(1, count + 1)]
    if hole.stop > 4 * hole.start:
        # While even its order of magnitude is unknown, step by ratios.
        return {int(hole.start * (hole.stop / hole.start) ** step) for step in steps}
    return {hole[int(len(hole) * step)] for step in steps}
