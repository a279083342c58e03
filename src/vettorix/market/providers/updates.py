"""The events that update a multiplier, from every contract on the chain."""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Final, TypeAlias

from vettorix.chain import Address, Log
from vettorix.chain.bindings.stock import UIMultiplierUpdated
from vettorix.erc8056 import Update
from vettorix.errors import ProviderError
from vettorix.market.providers.ledger import Ledger
from vettorix.market.providers.tokens import LATEST_TIME

Emitted: TypeAlias = tuple[Update, Log]

MOST_OF_A_STRANGER: Final = 100
MOST_OF_ALL_STRANGERS: Final = 10_000
"""Events that are kept. Anyone can emit more."""

_FRESH_SECONDS: Final = 60
_MOST_RANGES: Final = 40
# About a minute, which is read again in case it was replaced.
_UNSETTLED_BLOCKS: Final = 600
_DATA_BYTES: Final = 3 * 32


class Updates:
    """Each scan goes on from where the last one ended."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._scanning = ledger, threading.Lock()
        self._kept: list[Emitted] = []
        self._next_block = 0
        self._listed: frozenset[Address] = frozenset()
        self._has_dropped = False

    def by_token(self, listed: Iterable[Address]) -> Mapping[Address, Sequence[Emitted]]:
        """Oldest first. The `listed` tokens have all of theirs, however many others emit."""
        ours = frozenset(listed)
        scan = partial(self._scan, ours)
        found: dict[Address, list[Emitted]] = {}
        for update, log in self._ledger.recent_logs(("updates", ours), _FRESH_SECONDS, scan):
            found.setdefault(log.address, []).append((update, log))
        return found

    def _scan(self, listed: frozenset[Address]) -> list[Emitted]:
        with self._scanning:
            # A sandbox may have been rewound, and a token that is now listed may have lost events.
            if self._ledger.network.sandbox or (self._has_dropped and listed - self._listed):
                self._next_block, self._has_dropped = 0, False
            self._listed, first = listed, self._next_block
            self._kept = [each for each in self._kept if each[1].block_number < first]
            ranges = self._ledger.node.log_ranges(None, UIMultiplierUpdated.topics(), first)
            for count, (last, logs) in enumerate(ranges, 1):
                self._keep(logs)
                self._next_block = last + 1
                if count > _MOST_RANGES:
                    raise ProviderError(
                        f"The node gives logs in small ranges, and only {last:,} blocks have been "
                        "read. Use an endpoint with no limit on a range."
                    )
            self._next_block = max(self._next_block - _UNSETTLED_BLOCKS, first)
            return list(self._kept)

    def _keep(self, logs: Iterable[Log]) -> None:
        counts = Counter(log.address for _, log in self._kept if log.address not in self._listed)
        room = MOST_OF_ALL_STRANGERS - counts.total()
        for log in logs:
            if log.address not in self._listed:
                if room <= 0 or counts[log.address] >= MOST_OF_A_STRANGER:
                    self._has_dropped = True
                    continue
                counts[log.address] += 1
                room -= 1
            if update := _decode(log):
                self._kept.append((update, log))


def _decode(log: Log) -> Update | None:
    event = UIMultiplierUpdated.from_log(log) if len(log.data) == _DATA_BYTES else None
    if event is None or event.effective_at_timestamp >= LATEST_TIME:
        return None
    terms = event.old_multiplier, event.new_multiplier, event.effective_at_timestamp
    return Update(*terms, log.block_number, log.index)
