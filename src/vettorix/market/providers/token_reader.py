"""Tokens as the chain has them: multipliers, supplies and balances."""

from collections.abc import Mapping, Sequence
from typing import Any, Final

from attrs import frozen

from vettorix.chain import Address
from vettorix.chain.abi.contract import Call
from vettorix.chain.bindings.stock import StockContract
from vettorix.chain.bindings.token import TokenContract
from vettorix.market.pricing import MAX_DECIMALS
from vettorix.market.providers.chain_reader import ChainReader
from vettorix.market.providers.parsing import clean_text

MAX_TIMESTAMP: Final = 2**33
"""A token that gives a later time is not believed."""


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
    symbol: str
    name: str
    """Like `symbol`, it is cut to one short line, and is empty if it was not read."""


class TokenReader:
    """Reads tokens in batches. Any address is safe to read, whatever its code does."""

    def __init__(self, chain: ChainReader) -> None:
        self._chain, self._node = chain, chain.node

    def states(
        self, tokens: Sequence[Address], max_age: float, *, with_names: bool
    ) -> Mapping[Address, TokenState]:
        """Read each token's supply and multiplier, and `with_names` its symbol and name."""

        def read() -> dict[Address, TokenState]:
            rows, now = self._chain.rows([self._calls(each, with_names) for each in tokens])
            return {token: _state(now, *row) for token, row in zip(tokens, rows, strict=True)}

        def keep_if(found: Mapping[Address, TokenState]) -> bool:
            return any(each.decimals is not None for each in found.values())

        key = "states", *sorted(tokens), with_names
        return self._chain.recent(key, max_age, read, keep_if) if tokens else {}

    def probe(self, tokens: Sequence[Address], max_age: float) -> list[Address]:
        """Return those `tokens` that have a multiplier, as a stock token does."""

        def read() -> list[tuple[Address, Any]]:
            calls = [[StockContract(self._node, each).ui_multiplier()] for each in tokens]
            rows = self._chain.rows(calls)[0]
            return [(token, row[0]) for token, row in zip(tokens, rows, strict=True)]

        answers = self._chain.recent(("probe", *tokens), max_age, read) if tokens else []
        return [token for token, multiplier in answers if multiplier]

    def balances(
        self, holders: Sequence[Address], tokens: Sequence[Address]
    ) -> tuple[list[list[int | None]], int]:
        """Return each holder's raw balance of each token, or None, and the block's time."""
        contracts = [TokenContract(self._node, each) for each in tokens]
        calls = [[each.balance_of(holder) for each in contracts] for holder in holders]
        return self._chain.ask(lambda: self._chain.rows(calls))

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
    paused: bool | None,
    symbol: str | None = None,
    name: str | None = None,
) -> TokenState:
    """Build a state, with None for any answer that makes no sense."""
    return TokenState(
        now,
        None if decimals is None or decimals > MAX_DECIMALS else decimals,
        supply,
        multiplier or None,
        scheduled or None,
        effective_at if effective_at and effective_at < MAX_TIMESTAMP else None,
        paused,
        clean_text(symbol, 16),
        clean_text(name),
    )
