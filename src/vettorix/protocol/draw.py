"""From a block hash to the three days of an exam."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import count
from typing import Self, TypeVar

from attrs import field, frozen

from vettorix.infra.arguments import expect, require_int
from vettorix.protocol.calendar import Day, to_day, trading_days_before
from vettorix.protocol.hashing import hash_words, to_hash, to_hex
from vettorix.protocol.terms import DEFAULT_TERMS, SESSIONS_PER_EXAM, Terms

T = TypeVar("T")


def _to_seed(value: bytes | str) -> bytes:
    return to_hash(value, "seed")


@frozen
class Draw:
    """The three days of an exam, which a random seed picks from the days before its commit.

    Raises:
        InputError: The seed is not 32 bytes, or the commit day is no date.

    Example:
        >>> draw = Draw("0x" + "11" * 32, "2026-10-26")
        >>> len(draw.pool), len(draw.days), set(draw.days) <= set(draw.pool)
        (20, 3, True)
    """

    seed: bytes = field(converter=_to_seed, repr=lambda seed: repr(to_hex(seed)))
    """32 bytes. Hexadecimal text is accepted."""
    commit_day: date = field(converter=to_day)
    """The UTC date of the block that holds the commit."""
    terms: Terms = field(default=DEFAULT_TERMS, repr=False)
    """The terms of the exam, whose `pool_days` sets the size of the pool."""

    def __attrs_post_init__(self) -> None:
        expect(Terms, terms=self.terms)

    @classmethod
    def from_block(
        cls, block_hash: bytes | str, exam_id: int, commit_day: Day, terms: Terms = DEFAULT_TERMS
    ) -> Self:
        """Work out the draw that a Desk makes from a block's hash.

        Args:
            block_hash: The hash of the exam's draw block.
            exam_id: The exam's id on its Desk.
            commit_day: The UTC date of the block that holds the commit.
            terms: The Desk's terms.
        """
        exam_id = require_int(exam_id, "exam_id", least=0, most=2**256 - 1)
        return cls(hash_words(to_hash(block_hash, "block hash"), exam_id), commit_day, terms)

    @cached_property
    def pool(self) -> tuple[date, ...]:
        """The days that could have been drawn, oldest first."""
        return trading_days_before(self.commit_day, self.terms.pool_days)

    @cached_property
    def days(self) -> tuple[date, ...]:
        """The three days that were drawn, in date order."""
        picked: set[int] = set()
        attempts = count()
        while len(picked) < SESSIONS_PER_EXAM:
            picked.add(int.from_bytes(hash_words(self.seed, next(attempts))) % len(self.pool))
        return tuple(self.pool[index] for index in sorted(picked))

    def pick(self, pool: Sequence[T]) -> tuple[T, ...]:
        """Take the three items of `pool` that stand at the drawn places.

        :meta private:
        """
        return tuple(pool[self.pool.index(day)] for day in self.days)
