"""A strategy that outlives its process: what it remembers, and how that is saved and put back."""

import base64
import io
import json
import pickle
import re
import sys
from collections.abc import Mapping
from operator import attrgetter
from types import FunctionType
from typing import Any, Final

import cloudpickle
from attrs import astuple

from vettorix.errors import StrategyError
from vettorix.infra.text import describe_size
from vettorix.protocol.calendar import Session
from vettorix.protocol.forward import ForwardOrder
from vettorix.protocol.units import CASH_DECIMALS
from vettorix.trading.orders import Side
from vettorix.trading.strategy.base import MAX_HISTORY, Strategy
from vettorix.trading.strategy.host import (
    ANSWER_PER_DOLLAR,
    SeenPrices,
    StrategyAccount,
    StrategyHost,
)
from vettorix.trading.strategy.loading import MODULE_PREFIX, StrategyLike, build_strategy
from vettorix.trading.strategy.rules import RulesStrategy, name_of
from vettorix.trading.strategy.targets import CLOSING, Notice, TargetEngine

MAX_STATE_BYTES: Final = 16 << 20


class LiveStrategy:
    """Tells a strategy an engine's news, and keeps its attributes, prices and overnight orders.

    An attribute that is still as `__init__` left it is not saved, since a restart makes it again.
    That keeps keys and large models out of the journal, and lets an edit of a constant count.
    """

    def __init__(self, strategy: StrategyLike, params: Mapping[str, Any]) -> None:
        self._source, self._params = strategy, params
        self.unsaved: set[str] = set()
        """The attributes that Python cannot save, such as a connection."""
        self._overnight: list[ForwardOrder]
        self._saved: str | None
        """What a journal holds if it holds this very state: "" at first, and None if none does."""
        self._begin()
        self.symbols = tuple(self._prices)
        self.name = _journal_name(self._strategy, self.symbols)
        """Tells it from another strategy, or from itself with other parameters."""

    def open(self, engine: TargetEngine) -> None:
        """Take over an engine, with the orders that were given at the close just before it."""
        engine.strategy, engine.attempts = self.name, 0
        engine.news = [Notice("open", engine.session.open)]
        last_close = Session.last_closed(engine.session.open).close
        for order in self._overnight:
            if last_close <= order.at < engine.session.close:
                engine.post(order)

    def tell(self, engine: TargetEngine) -> None:
        """Call the hook for the engine's first news.

        Raises:
            StrategyError: The hook failed. The orders that it gave before that stand.
        """
        try:
            self.tell_notice(engine.news[0], engine.session, engine, 1 / 10**CASH_DECIMALS)
        finally:
            self._overnight = [e.order for e in engine.orders if e.order.at >= engine.session.close]

    def tell_notice(
        self, news: Notice, session: Session, account: StrategyAccount, dollars_per_unit: float
    ) -> None:
        """Call the hook for one piece of news, about any account. It raises what `tell` does."""
        host = StrategyHost(self._strategy, account, self._prices, dollars_per_unit)
        host.session, host.now, self._saved = session, news.at, None
        if news.kind == "open":
            host.call(self._strategy.on_open)
        elif news.kind == "close":
            host.call(self._strategy.on_close)
        elif news.symbol in self._prices:
            self._tell_of_symbol(host, news)

    def _tell_of_symbol(self, host: StrategyHost, news: Notice) -> None:
        if news.kind == "round":
            self._prices[news.symbol].append(price := news.answer / ANSWER_PER_DOLLAR)
            host.call(self._strategy.on_round, news.symbol, price)
            return
        side = Side.BUY if news.amount > 0 else Side.SELL
        at_close = news.order == CLOSING and news.at == host.session.close
        host.tell_fill(
            news.symbol, side, news.answer, abs(news.amount), news.fee, at_close=at_close
        )

    def save(self) -> str:
        """Return all that it remembers, as JSON.

        Raises:
            StrategyError: Its attributes are too large.
        """
        now = self._pickle_each()
        self.unsaved = {name for name, data in now.items() if data is None}
        changed = {
            name: getattr(self._strategy, name)
            for name, data in now.items()
            if data and data != self._at_start.get(name)
        }
        if len(state := self._pickle(changed)) > MAX_STATE_BYTES:
            limit = describe_size(MAX_STATE_BYTES)
            raise StrategyError(name_of(self._strategy), f"its attributes have grown past {limit}.")
        self._saved = json.dumps(
            {
                "attributes": base64.b64encode(state).decode(),
                "prices": {symbol: own[-MAX_HISTORY:] for symbol, own in self._prices.items()},
                "overnight": [astuple(order) for order in self._overnight],
            }
        )
        return self._saved

    def restore(self, saved: str | None) -> None:
        """Go back to what `save` returned, or with None to the beginning, unless it is there.

        It raises whatever unpickling does, as when a class of the strategy's file has gone.
        """
        if (saved or "") == self._saved:
            return
        if self._saved != "":
            self._begin()
        if saved:
            document = json.loads(saved)
            unpickler = _StateUnpickler(io.BytesIO(base64.b64decode(document["attributes"])))
            unpickler.strategy = self._strategy
            vars(self._strategy).update(unpickler.load())
            self._prices.update(document["prices"])
            self._overnight = [ForwardOrder(*row) for row in document["overnight"]]
            self._saved = saved

    def _begin(self) -> None:
        self._strategy = build_strategy(self._source, self._params)
        self._prices = SeenPrices(self._strategy.symbols)
        self._overnight = []
        self._at_start = self._pickle_each()
        self._saved = ""

    def _pickle_each(self) -> dict[str, bytes | None]:
        found: dict[str, bytes | None] = {}
        for name, value in vars(self._strategy).items():
            if name != "_host":
                try:
                    found[name] = self._pickle(value)
                # An object's own `__reduce__` may raise anything.
                except Exception:  # noqa: BLE001
                    found[name] = None
        return found

    def _pickle(self, value: object) -> bytes:
        pickler = _StatePickler(stream := io.BytesIO())
        pickler.strategy = self._strategy
        pickler.dump(value)
        return stream.getvalue()


def _journal_name(strategy: Strategy, symbols: tuple[str, ...]) -> str:
    if isinstance(strategy, RulesStrategy):
        return strategy.rules.canonical
    kind = type(strategy)
    return f"{kind.__module__}.{kind.__qualname__} {strategy.params} {symbols}"


def class_in(name: str) -> str:
    """Cut a `LiveStrategy.name` down to its class: `FILE.py:CLASS` if it came from a file."""
    return re.sub(rf"^{MODULE_PREFIX}([^.]*)\.", r"\1.py:", name.partition(" {")[0])


class _StatePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Saves a lambda whole, and whatever has a name by that name, so that it can be edited."""

    strategy: Strategy

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type | FunctionType) and _is_found_by_name(value):
            return NotImplemented
        return super().reducer_override(value)

    def persistent_id(self, value: object) -> str | None:
        return "the strategy" if value is self.strategy else None


class _StateUnpickler(pickle.Unpickler):
    strategy: Strategy

    def persistent_load(self, name: object) -> Strategy:
        return self.strategy


def _is_found_by_name(value: type | FunctionType) -> bool:
    try:
        return attrgetter(value.__qualname__)(sys.modules[value.__module__]) is value
    except (AttributeError, KeyError):
        return False
