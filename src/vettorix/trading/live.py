"""The engine inside a bot's own loop: rounds and clock ticks in, orders out."""

from typing import Final, Self

from vettorix.errors import InputError
from vettorix.infra.arguments import expect, require_int, require_price
from vettorix.infra.formats import format_time
from vettorix.protocol.book import Book, Reason, Trade, exit_threshold
from vettorix.protocol.calendar import Day, Moment, Session, to_timestamp
from vettorix.protocol.rules import Rules
from vettorix.protocol.tape import MAX_SPREAD, Round, price_fault
from vettorix.protocol.units import UNIT
from vettorix.trading.live_state import LiveState, SymbolState, dump_state, load_state
from vettorix.trading.orders import Fill, Order, Side
from vettorix.trading.symbol_status import SymbolStatus, symbol_status

STALE_AFTER: Final = 300
FLATTEN_EARLY_SECONDS: Final = 15 * 60
"""How long before the close a real account sells everything."""


class LiveEngine:
    """One session of live trading. It reads no clock and sends nothing: its caller does both.

    Give it rounds with `on_round` and the time with `on_clock`. Both return orders, and you answer
    each with `filled` or `rejected`. A symbol has at most one order open, and a buy's cash is set
    aside until it is answered. A rejected buy is tried again only if a later round triggers it. A
    sale, once decided, is ordered again at every round and tick until it is done.

    Args:
        rules: What to trade.
        session: The trading day.
        cash: What it starts with, in whole units of your choice. For a vault, USDG units.
        flatten_at: From when it buys nothing and sells everything. By default, the close.
        stale_after: Nothing is bought on a round that is more seconds old than this.

    Raises:
        InputError: The day is no trading day, or `flatten_at` is outside its session.

    Example:
        >>> live = LiveEngine(Rules.load("examples/rules.json"), "2026-10-20", cash=1_000)
        >>> live.on_round("NVDA", 200_00000000, "2026-10-20T13:30:00Z")
        []
        >>> (buy,) = live.on_round("NVDA", 197_00000000, "2026-10-20T14:00:00Z")
        >>> live.filled(buy, buy.price)
        >>> live.positions, live.cash
        ({'NVDA': 500}, 500)
    """

    def __init__(
        self,
        rules: Rules,
        session: Day | Session,
        *,
        cash: int = UNIT,
        flatten_at: Moment | None = None,
        stale_after: int = STALE_AFTER,
    ) -> None:
        expect(Rules, rules=rules)
        session = Session.on(session)
        flatten_at = session.close if flatten_at is None else to_timestamp(flatten_at)
        if not session.open <= flatten_at <= session.close:
            raise InputError(
                f"flatten_at is {format_time(flatten_at)}, outside the session from "
                f"{format_time(session.open)} to {format_time(session.close)}."
            )
        book = Book(rules, require_int(cash, "cash", least=0))
        self._state = LiveState(
            session, flatten_at, require_int(stale_after, "stale_after", least=0), book
        )

    @classmethod
    def restore(cls, saved: str | bytes) -> Self:
        """Continue from `saved`, which `save` returned. Orders that were open are in `pending`.

        Raises:
            InputError: It is not a saved engine, is damaged, or is from a newer version.
        """
        expect(str | bytes, saved=saved)
        engine = cls.__new__(cls)
        engine._state = load_state(saved)
        return engine

    def save(self) -> str:
        """Return the whole state as JSON text, with a format version and a checksum."""
        return dump_state(self._state)

    @property
    def rules(self) -> Rules:
        """The rules being traded."""
        return self._state.book.rules

    @property
    def session(self) -> Session:
        """The session being traded."""
        return self._state.session

    @property
    def flatten_at(self) -> int:
        """From when it buys nothing and sells everything, in Unix seconds."""
        return self._state.flatten_at

    @property
    def cash(self) -> int:
        """Cash, including what open buys have set aside."""
        return self._state.book.cash

    @property
    def equity(self) -> int:
        """Cash plus each position at its symbol's latest price."""
        return self._state.book.cash + self._state.book.held

    @property
    def positions(self) -> dict[str, int]:
        """The cost of what is held, by symbol."""
        return {symbol: position.cost for symbol, position in self._state.book.positions.items()}

    @property
    def symbols(self) -> tuple[SymbolStatus, ...]:
        """Where each symbol stands, and the prices that it is waiting for."""
        return tuple(symbol_status(self._state, symbol) for symbol in self.rules.universe)

    @property
    def pending(self) -> tuple[Order, ...]:
        """The orders that await `filled` or `rejected`."""
        return tuple(self._state.pending.values())

    @property
    def trades(self) -> tuple[Trade, ...]:
        """The sales so far, each with its buy. A position sold in pieces gives one a piece."""
        return tuple(self._state.trades)

    @property
    def done(self) -> bool:
        """Whether the time to flatten has come and nothing is held or open."""
        return self._flattening and not self._state.book.positions and not self._state.pending

    def on_round(
        self, symbol: str, price: int, at: Moment, *, round_id: int = 0, last: bool = False
    ) -> list[Order]:
        """Take a feed's round, and return the orders that it causes.

        It is safe to pass whatever a poll returns: rounds of other symbols, from outside the
        session, repeated or older than the symbol's latest are not traded on.

        Args:
            symbol: Whose round it is.
            price: The feed's answer, with eight decimals: $181.25 is 18_125_000_000.
            at: The round's `updatedAt`.
            round_id: The feed's id for it, which orders rounds within one second.
            last: True if the symbol has no later round in this session, which sells it.

        Raises:
            InputError: The price is not an integer, or the time has no zone.
        """
        expect(str, symbol=symbol)
        round_ = Round(
            require_int(round_id, "round_id"), require_price(price, "price"), to_timestamp(at)
        )
        symbol = symbol.strip().upper()
        state = self._state
        if symbol not in self.rules.universe:
            return []
        state.clock = max(state.clock, round_.updated_at)
        in_session = state.session.open <= round_.updated_at < state.session.close
        return (self._take(symbol, round_, last) if in_session else []) + self._exits()

    def on_clock(self, now: Moment) -> list[Order]:
        """Take the time `now`, and return the sales that are due.

        Call it on every poll: it sells everything from `flatten_at`, and repeats a rejected sale,
        without waiting for a price.
        """
        self._state.clock = max(self._state.clock, to_timestamp(now))
        return self._exits()

    def filled(self, order: Order, fill: Fill | int) -> None:
        """Record that an order was carried out. Any part that was not filled is dropped.

        Args:
            order: An order from `pending`.
            fill: What came of it. A bare price, with eight decimals, is a whole fill with no fee.

        Raises:
            InputError: The order is not open, the price is over ten times away from the order's, or
                the size or fee is more than the order allows.
        """
        self._require_open(order)
        fill = fill if isinstance(fill, Fill) else Fill(fill)
        price = require_price(
            fill.price,
            "The fill's price",
            least=-(-order.price // MAX_SPREAD),
            most=order.price * MAX_SPREAD,
        )
        size = order.size if fill.size is None else fill.size
        size = require_int(size, "The fill's size", least=1, most=order.size)
        state, book = self._state, self._state.book
        if order.reason is None:
            fee = require_int(fill.fee, "The fill's fee", least=0, most=size - 1)
            book.buy(order.symbol, order.round, price, size, fee)
        else:
            worth = size * price // book.positions[order.symbol].entry
            fee = require_int(fill.fee, "The fill's fee", least=0, most=book.cash + worth)
            state.trades.append(
                book.sell(order.symbol, order.round, price, order.reason, size, fee)
            )
        del state.pending[order.symbol]

        if position := book.positions.get(order.symbol):
            watch = state.watches[order.symbol]
            reason = book.revalue(position, watch.latest.answer)
            # Rounds that came while the buy was open count now; the one that caused it does not.
            if watch.latest != order.round:
                watch.exit = watch.exit or reason

    def rejected(self, order: Order) -> None:
        """Record that nothing came of `order`.

        Raises:
            InputError: The order is not open.
        """
        self._require_open(order)
        del self._state.pending[order.symbol]

    def __repr__(self) -> str:
        stages = ", ".join(f"{each.symbol} {each.stage}" for each in self.symbols)
        return f"<LiveEngine {self.session.day}: {stages}; equity {self.equity}>"

    @property
    def _flattening(self) -> bool:
        return self._state.clock >= self._state.flatten_at

    def _take(self, symbol: str, round_: Round, last: bool) -> list[Order]:
        state, book, price = self._state, self._state.book, round_.answer
        watch = state.watches.get(symbol)
        if watch is None:
            watch = state.watches[symbol] = SymbolState(round_, price, price)
        if watch.ended or not watch.is_new(round_):
            watch.ended = watch.ended or (Reason.SESSION_END if last else None)
            return []

        watch.low, watch.high = min(watch.low, price), max(watch.high, price)
        if price_fault(watch.low, watch.high):
            watch.ended = Reason.BAD_FEED
            return []
        watch.take(round_)
        if last:
            watch.ended = Reason.SESSION_END

        if position := book.positions.get(symbol):
            reason = book.revalue(position, price)
            watch.exit = watch.exit or reason
            return []
        is_stale = state.clock - round_.updated_at > state.stale_after
        can_buy = not (last or is_stale or self._flattening or symbol in state.pending)
        reserved = sum(order.size for order in self.pending if order.side is Side.BUY)
        if book.wants_entry(symbol, price) and can_buy and (size := book.entry_size(reserved)) > 0:
            return [self._order(symbol, Side.BUY, size, book.thresholds[symbol], None)]
        return []

    def _exits(self) -> list[Order]:
        orders = []
        for symbol, position in self._state.book.positions.items():
            watch = self._state.watches[symbol]
            reason = watch.exit or watch.ended or (self._flattening and Reason.SESSION_END)
            if reason and symbol not in self._state.pending:
                watch.exit = reason
                threshold = exit_threshold(position, reason)
                orders.append(self._order(symbol, Side.SELL, position.cost, threshold, reason))
        return orders

    def _order(
        self, symbol: str, side: Side, size: int, threshold: int | None, reason: Reason | None
    ) -> Order:
        state = self._state
        state.orders += 1
        latest = state.watches[symbol].latest
        state.pending[symbol] = Order(state.orders, symbol, side, size, latest, threshold, reason)
        return state.pending[symbol]

    def _require_open(self, order: Order) -> None:
        expect(Order, order=order)
        if self._state.pending.get(order.symbol) != order:
            raise InputError(
                f"Order {order.id} ({order.side} {order.symbol}) is not open: "
                "it was answered already, or came from another engine."
            )
