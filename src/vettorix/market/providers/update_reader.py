"""The events that update a multiplier.

They are read a token at a time: the public node serves 10,000,000 blocks of one address's logs in
a query, 100,000 of a list's, and 30,000 of everyone's.
"""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Final, TypeAlias

from vettorix.chain import Address, Log
from vettorix.chain.bindings.stock import UIMultiplierUpdated
from vettorix.erc8056 import ONE, Update
from vettorix.errors import ProviderError
from vettorix.infra.clock import Clock
from vettorix.infra.network import LOCAL_CHAIN_ID
from vettorix.market.providers.chain_reader import ChainReader
from vettorix.market.providers.scan_store import Scan, ScanStore
from vettorix.market.providers.token_reader import MAX_TIMESTAMP, TokenReader, TokenState

UpdateEvent: TypeAlias = tuple[Update, Log]

MAX_UNLISTED_EVENTS: Final = 100
"""Events that are read of a token that is not listed. Anyone can emit more."""

_FRESH_SECONDS: Final = 60
_MAX_RANGES: Final = 1_000
# About a minute, which is read again in case it was replaced.
_UNSETTLED_BLOCKS: Final = 600
# About a day. An update that was made and then undone leaves the token's state as it was.
_RECHECK_BLOCKS: Final = 1_000_000
_RECENT_BLOCKS, _MAX_RECENT_RANGES = 30_000, 4
_DATA_BYTES: Final = 3 * 32


class UpdateReader:
    """Reads tokens' `UIMultiplierUpdated` events. A listed token's scan goes on where it ended."""

    def __init__(self, chain: ChainReader, tokens: TokenReader, clock: Clock) -> None:
        self._chain, self._node, self._tokens, self._clock = chain, chain.node, tokens, clock
        self._is_sandbox, chain_id = chain.network.sandbox is not None, chain.network.chain_id
        # All local chains have one id, so one's events say nothing of the next.
        is_kept = not self._is_sandbox and chain_id != LOCAL_CHAIN_ID
        self._scans = ScanStore(chain_id, self._node.folder / "market.sqlite" if is_kept else None)

    def of_listed(
        self, tokens: Sequence[Address], max_age: float, seconds: float | None
    ) -> dict[Address, Sequence[UpdateEvent]]:
        """Each token's events, oldest first. One that was not read to the end is left out.

        Reading stops after `seconds`, or once a token has taken too many queries.
        """
        deadline = self._deadline(seconds)
        states = self._tokens.states(tokens, max_age, with_names=False)
        head = self._chain.ask(self._node.block).number
        found: dict[Address, Sequence[UpdateEvent]] = {}
        for token, state in states.items():
            read = partial(self._read_listed, token, state, head, deadline)
            key = "updates", token, state.scheduled, state.effective_at
            events = self._chain.recent_logs(key, _FRESH_SECONDS, read, _is_read)
            if events is None:
                deadline = -math.inf
            else:
                found[token] = events
        return found

    def of_unlisted(self, token: Address, seconds: float | None) -> Sequence[UpdateEvent]:
        """The first events of a token that is not listed. Nothing of it is kept on disk.

        Raises `ProviderError` if they cannot be read in `seconds`, or in few enough queries.
        """
        deadline = self._deadline(seconds)

        def read() -> list[UpdateEvent]:
            logs: list[Log] = []
            ranges = self._node.log_ranges(token, UIMultiplierUpdated.topics(), 0)
            for count, (last, found) in enumerate(ranges, 1):
                logs += found
                if len(logs) >= MAX_UNLISTED_EVENTS:
                    break
                if self._must_stop(count, deadline):
                    raise ProviderError(
                        f"The node is slow, or gives logs in small ranges: only {last:,} blocks "
                        "were read. Use another endpoint."
                    )
            return _decode(logs[:MAX_UNLISTED_EVENTS])

        return self._chain.recent_logs(("stranger", token), _FRESH_SECONDS, read, _is_read)

    def recent_emitters(self) -> Sequence[Address]:
        """Contracts that emitted an update in the blocks that one query with no address can span.

        Raises `ProviderError` if the node's ranges are far smaller than the public node's.
        """

        def read() -> list[Address]:
            head = self._node.block().number
            first = max(head + 1 - _RECENT_BLOCKS, 0)
            ranges = self._node.log_ranges(None, UIMultiplierUpdated.topics(), first, head)
            found = list(islice(ranges, _MAX_RECENT_RANGES))
            if len(found) == _MAX_RECENT_RANGES and found[-1][0] < head:
                raise ProviderError(
                    "The node gives logs in ranges that are too small. Use another endpoint."
                )
            return list(dict.fromkeys(log.address for _, logs in found for log in logs))

        return self._chain.recent_logs("emitters", _FRESH_SECONDS, read, _is_read)

    def _read_listed(
        self, token: Address, state: TokenState, head: int, deadline: float
    ) -> list[UpdateEvent] | None:
        """None if it stopped before the latest block. What it read is saved either way."""
        if _was_never_updated(state):
            return []
        # A sandbox may have been rewound.
        scan = Scan() if self._is_sandbox else self._scans.load(token)
        events = _decode(scan.logs)
        is_recent = scan.next_block > head - _RECHECK_BLOCKS
        if (
            is_recent
            and events
            and _is_latest(events[-1][0], state)
            and _is_complete(events, state)
        ):
            return events
        if self._must_stop(0, deadline):
            return None
        first = scan.next_block
        logs = tuple(each for each in scan.logs if each.block_number < first)
        ranges = self._node.log_ranges(token, UIMultiplierUpdated.topics(), first, head)
        for count, (last, found) in enumerate(ranges, 1):
            logs += found
            settled = max(min(last + 1, head - _UNSETTLED_BLOCKS), first)
            self._scans.save(token, Scan(settled, logs))
            if last < head and self._must_stop(count, deadline):
                return None
        events = _decode(logs)
        if state.effective_at and not _is_complete(events, state):
            # A node that has pruned its logs answers with none, and that must not last for good.
            self._scans.remove_from_disk(token)
        return events

    def _deadline(self, seconds: float | None) -> float:
        return math.inf if seconds is None else self._clock.monotonic() + seconds

    def _must_stop(self, ranges: int, deadline: float) -> bool:
        return ranges >= _MAX_RANGES or self._clock.monotonic() > deadline


def _is_read(answer: object) -> bool:
    """Whether to cache an answer. An empty list of events is worth keeping."""
    return answer is not None


def _was_never_updated(state: TokenState) -> bool:
    """An update leaves its time in `effectiveAt` for good."""
    return state.multiplier == ONE and state.scheduled in (None, ONE) and not state.effective_at


def _is_latest(update: Update, state: TokenState) -> bool:
    return (update.new, update.effective_at) == (state.scheduled, state.effective_at)


def _is_complete(events: Sequence[UpdateEvent], state: TokenState) -> bool:
    """Whether they lead from a multiplier of 1, with no gap, through the token's latest update."""
    updates = [Update(ONE, ONE, 0), *(update for update, _ in events)]
    has_no_gap = all(after.old in (before.old, before.new) for before, after in pairwise(updates))
    return has_no_gap and any(_is_latest(each, state) for each in updates)


def _decode(logs: Iterable[Log]) -> list[UpdateEvent]:
    """Decode the logs that are well-formed updates, and skip the rest."""
    found = []
    for log in logs:
        event = UIMultiplierUpdated.from_log(log) if len(log.data) == _DATA_BYTES else None
        if event is not None and event.effective_at_timestamp < MAX_TIMESTAMP:
            terms = event.old_multiplier, event.new_multiplier, event.effective_at_timestamp
            found.append((Update(*terms, log.block_number, log.index), log))
    return found
