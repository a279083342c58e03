"""Tokens as the chain has them: multipliers, supplies, balances, and each update."""

import threading
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, Final

from attrs import frozen

from vettorix.chain import Address, Log
from vettorix.chain.bindings.stock import StockContract, UIMultiplierUpdated
from vettorix.chain.bindings.token import TokenContract
from vettorix.chain.contract import Call
from vettorix.erc8056 import Update
from vettorix.errors import ProviderError
from vettorix.market.pricing import MOST_DECIMALS
from vettorix.market.providers.ledger import Ledger

_LATEST_TIME: Final = 2**33
_UPDATES_SECONDS: Final = 60
_MOST_RANGES: Final = 40
# About a minute, which is read again in case it was replaced.
_UNSETTLED_BLOCKS: Final = 600


@frozen
class TokenState:
    """Raw answers at the chain's time `at`. None is a call that failed."""

    at: int
    decimals: int | None
    supply: int | None
    multiplier: int | None
    scheduled: int | None
    effective_at: int | None
    paused: bool | None
    symbol: str | None = None
    name: str | None = None


class Tokens:
    """Reads any contract, however it behaves."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._node = ledger, ledger.node
        self._scanning, self._scanned = threading.Lock(), -1
        self._logs: list[Log] = []

    def states(
        self, tokens: Sequence[Address], max_age: float, *, with_names: bool
    ) -> Mapping[Address, TokenState]:
        """Each one's state."""

        def read() -> dict[Address, TokenState]:
            rows, now = self._ledger.rows([self._calls(each, with_names) for each in tokens])
            return {token: _state(now, *row) for token, row in zip(tokens, rows, strict=True)}

        def is_sound(found: Mapping[Address, TokenState]) -> bool:
            return any(each.decimals is not None for each in found.values())

        key = "states", *sorted(tokens), with_names
        return self._ledger.recent(key, max_age, read, is_sound) if tokens else {}

    def probe(self, tokens: Sequence[Address], max_age: float) -> list[Address]:
        """Those that answer as a stock token does."""

        def read() -> list[tuple[Address, Any]]:
            calls = [[StockContract(self._node, each).ui_multiplier()] for each in tokens]
            rows = self._ledger.rows(calls)[0]
            return [(token, row[0]) for token, row in zip(tokens, rows, strict=True)]

        answers = self._ledger.recent(("probe", *tokens), max_age, read) if tokens else []
        return [token for token, multiplier in answers if multiplier]

    def balances(
        self, holders: Sequence[Address], tokens: Sequence[Address]
    ) -> tuple[list[list[int | None]], int]:
        """Each holder's raw amount of each token, and the chain's time."""
        contracts = [TokenContract(self._node, each) for each in tokens]
        calls = [[each.balance_of(holder) for each in contracts] for holder in holders]
        return self._ledger.ask(lambda: self._ledger.rows(calls))

    def updates(self) -> Mapping[Address, Sequence[tuple[Update, Log]]]:
        """Every update that any contract has emitted, oldest first."""
        found: dict[Address, list[tuple[Update, Log]]] = {}
        for log in self._ledger.recent("updates", _UPDATES_SECONDS, self._scan):
            event = UIMultiplierUpdated.from_log(log) if len(log.data) == 96 else None
            if event and event.effective_at_timestamp < _LATEST_TIME:
                change = event.old_multiplier, event.new_multiplier, event.effective_at_timestamp
                update = Update(*change, log.block_number, log.index)
                found.setdefault(log.address, []).append((update, log))
        return found

    def _scan(self) -> list[Log]:
        """Go on from where the last scan ended. A sandbox may have been rewound since."""
        with self._scanning:
            first = 0 if self._ledger.network.sandbox else max(self._scanned - _UNSETTLED_BLOCKS, 0)
            self._logs = [each for each in self._logs if each.block_number < first]
            self._scanned = first + _UNSETTLED_BLOCKS if first else -1
            ranges = self._node.log_ranges(None, UIMultiplierUpdated.topics(), first)
            for last, logs in islice(ranges, _MOST_RANGES):
                self._logs += logs
                self._scanned = last
            if next(ranges, None):
                raise ProviderError(
                    f"The node gives logs in small ranges, and only {self._scanned:,} blocks have "
                    "been read. Use an endpoint with no limit on a range."
                )
            return list(self._logs)

    def _calls(self, address: Address, with_names: bool) -> list[Call[Any]]:
        token, stock = TokenContract(self._node, address), StockContract(self._node, address)
        calls: list[Call[Any]] = [token.decimals(), token.total_supply(), stock.ui_multiplier()]
        calls += stock.new_ui_multiplier(), stock.effective_at(), token.paused()
        return [*calls, token.symbol(), token.name()] if with_names else calls


def _state(
    now: int,
    decimals: int | None,
    supply: int | None,
    multiplier: int | None,
    scheduled: int | None,
    effective_at: int | None,
    *rest: Any,
) -> TokenState:
    """What makes no sense is as good as a failure."""
    return TokenState(
        now,
        None if decimals is None or decimals > MOST_DECIMALS else decimals,
        supply,
        multiplier or None,
        scheduled or None,
        effective_at if effective_at and effective_at < _LATEST_TIME else None,
        *rest,
    )
