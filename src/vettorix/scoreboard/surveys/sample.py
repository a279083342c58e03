"""Who moves stock tokens, seen through a few short windows spread over a long time."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Final, Self

from attrs import frozen

from vettorix.chain.abi.address import ZERO_ADDRESS
from vettorix.errors import InputError
from vettorix.infra.arguments import require_int
from vettorix.infra.formats import format_count
from vettorix.infra.serialization import Serializable
from vettorix.scoreboard.index import rows
from vettorix.scoreboard.index.bulk_reader import BulkReader
from vettorix.scoreboard.surveys.address_kinds import AddressKind, ClassifiedAddress, classify

MIN_GAPS: Final = 5


@frozen
class Sampling:
    """Where the windows of blocks lie. An address that shows in `needed` of them is sustained."""

    windows: int = 16
    window_blocks: int = 400
    lookback_blocks: int = 40_000_000
    needed: int = 3

    def __attrs_post_init__(self) -> None:
        require_int(self.windows, "The number of windows", least=2, most=1_000)
        require_int(self.window_blocks, "A window's blocks", least=1)
        require_int(self.lookback_blocks, "The lookback", least=self.windows * self.window_blocks)
        require_int(self.needed, "The number of windows needed", least=1, most=self.windows)

    def ranges(self, head: int) -> list[range]:
        """Return the windows, evenly spread. None overlaps, and the last ends with `head`."""
        if (first := head - self.lookback_blocks + 1) < 0:
            raise InputError(
                f"The chain has only {format_count(head + 1, 'block')}. Give a shorter --lookback."
            )
        room = self.lookback_blocks - self.window_blocks
        starts = (first + n * room // (self.windows - 1) for n in range(self.windows))
        return [range(start, start + self.window_blocks) for start in starts]


def cadence(windows: Iterable[Iterable[int]]) -> float | None:
    """The sample deviation of the gaps between an address's blocks, over their mean.

    A clock gives 0 and random arrivals about 1. Only gaps within a window count, and the legs of
    one block are one event.
    """
    gaps = [after - before for each in windows for before, after in pairwise(sorted(set(each)))]
    return statistics.stdev(gaps) / statistics.fmean(gaps) if len(gaps) >= MIN_GAPS else None


@frozen
class Sample:
    """The stock transfers in some windows. One that cannot be read raises, and is not empty."""

    movements: int
    blocks: Mapping[str, Mapping[int, set[int]]]
    """For each address and window, the blocks in which it sent or received."""
    sustained: Sequence[ClassifiedAddress]

    @classmethod
    def take(cls, source: BulkReader, tokens: Sequence[str], sampling: Sampling, head: int) -> Self:
        """Read the windows up to the block `head`, and classify the sustained addresses."""
        blocks: dict[str, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        movements = 0
        for window, span in enumerate(sampling.ranges(head)):
            for log in source.all_logs(tokens, [rows.TRANSFER], span[0], span[-1]):
                movements += 1
                for party in {*map(rows.topic_to_address, log["topics"][1:])} - {ZERO_ADDRESS}:
                    blocks[party][window].add(rows.place(log)[0])
        sustained = sorted(each for each in blocks if len(blocks[each]) >= sampling.needed)
        return cls(movements, blocks, [*classify(source, dict.fromkeys(sustained))])

    @property
    def traders(self) -> list[ClassifiedAddress]:
        """The sustained addresses that are not venues."""
        return [each for each in self.sustained if each.kind != AddressKind.VENUE]

    def cadences(self) -> dict[str, float]:
        """Return the cadence of each trader that has enough gaps, the most regular first."""
        found = ((cadence(self.blocks[t.address].values()), t.address) for t in self.traders)
        measured = sorted((value, address) for value, address in found if value is not None)
        return {address: value for value, address in measured}

    def fleets(self) -> dict[str, list[str]]:
        """Return the groups of traders with the same code, by its hash, the largest first."""
        by_code = defaultdict(list)
        for each in self.traders:
            if each.code_hash:
                by_code[each.code_hash].append(each.address)
        ranked = sorted(by_code.items(), key=lambda pair: -len(pair[1]))
        return {code: members for code, members in ranked if len(members) > 1}


@frozen
class CadenceReport(Serializable):
    """How regularly the busiest addresses trade, as of `block`."""

    block: int
    sustained: int
    """How many addresses, other than venues, showed in enough windows."""
    median: float | None
    regular: int
    """How many have a cadence under 1, and so trade more evenly than at random."""
    cadences: Mapping[str, float]
    fleets: Mapping[str, list[str]]
    """Addresses that share their code, by its hash."""


def measure_cadence(source: BulkReader, tokens: Sequence[str], sampling: Sampling) -> CadenceReport:
    """Sample the transfers of `tokens` from `source` by `sampling`, up to the latest block."""
    head = source.node.block().number
    sample = Sample.take(source, tokens, sampling, head)
    cadences = sample.cadences()
    return CadenceReport(
        block=head,
        sustained=len(sample.traders),
        median=statistics.median(cadences.values()) if cadences else None,
        regular=sum(each < 1 for each in cadences.values()),
        cadences=cadences,
        fleets=sample.fleets(),
    )
