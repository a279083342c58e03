"""One poll's trading: rounds into the engine and its orders out, each journalled first."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Final

from attrs import evolve

from vettorix.chain.tx.send_options import sending
from vettorix.errors import ChainError, RejectedError, UnconfirmedError
from vettorix.infra.events import EventLogger
from vettorix.infra.formats import format_time
from vettorix.protocol import Refusal, Round
from vettorix.protocol.book import price_above, price_below
from vettorix.protocol.calendar import utc_day
from vettorix.roles.broker import is_dust, size_buy, size_sale, to_fill
from vettorix.roles.runner.journal import DayRecord, Intent, Journal, JournalEntry
from vettorix.roles.runner.schedule import is_last_chance
from vettorix.roles.runner.venue import CLOSING_SALE, Execution, HeldBackError, Venue
from vettorix.trading import Fill, LiveEngine, Order, Side
from vettorix.trading.live import STALE_AFTER

LEFTOVER = "leftover"
"""The reason on a sale of stock that the day's engine did not buy."""
SOLD_ELSEWHERE: Final = "it had been sold outside this journal, and is left out of the profit"

_REACHED_EXIT: Final = "the price had reached its exit"

_events = EventLogger(__name__)


def recover(venue: Venue, journal: Journal, record: DayRecord) -> None:
    """Book the trades that have been mined since a poll gave up on them, or was cut off."""
    for intent in list(record.intents.values()):
        if done := venue.recall(intent.label):
            _book(record, intent, done)
            journal.save(record)


class Trader:
    """Trades a day's record at the chain time `now`.

    A trade that fails does not stop the others. Its error is kept as `failure`. `save` is called
    to store the record, before and after each trade.
    """

    def __init__(
        self, venue: Venue, record: DayRecord, now: int, *, save: Callable[[DayRecord], None]
    ) -> None:
        self._venue, self._record, self._now, self._save = venue, record, now, save
        self.failure: ChainError | None = None
        self._look()

    @property
    def has_unknown_trades(self) -> bool:
        """Whether the vault has made trades today that the record does not hold."""
        return self._unexplained > 0

    def sell_leftovers(self) -> None:
        """Sell what was given, or left from another day or a lost journal."""
        live = self._record.live
        for symbol in list(self.holdings.stocks):
            if self.holdings.stocks[symbol] and not (live and symbol in live.positions):
                while self._sell(symbol, None):
                    pass

    def follow(self, live: LiveEngine, rounds: Mapping[str, Sequence[Round]]) -> None:
        """Give the engine the time and every round that it has not seen, and work its orders."""
        seen = {each.symbol: each.latest.id if each.latest else 0 for each in live.symbols}
        new = [(r.updated_at, s, r) for s in rounds for r in rounds[s] if r.id > seen.get(s, 0)]
        live.on_clock(self._now)
        for at, symbol, each in sorted(row for row in new if row[0] < live.session.close):
            if self._now - at > STALE_AFTER:
                self._record.late.setdefault(symbol, []).append(each.id)
            orders = live.on_round(symbol, each.answer, at, round_id=each.id)
            # A sale goes at once, since the next round's buy may need its cash.
            for order in orders:
                if order.side is Side.SELL:
                    self._close(live, order)
        self._adopt_trades(live)
        for order in live.pending:
            if order.side is Side.SELL:
                self._close(live, order)
        for order in live.pending:
            if order.side is Side.BUY:
                self._open(live, order, rounds)
        self._save(self._record)

    def _look(self) -> None:
        self._recent: list[tuple[Execution, str]] | None = None
        self.holdings = self._venue.holdings(self._record.trades)
        # Below zero if the node is behind, or a block was replaced.
        self._unexplained = self.holdings.spent_today - sum(t.usdg for t in self._record.trades)

    def _adopt_trades(self, live: LiveEngine) -> None:
        """Fill the engine's orders with the same trades, if another runner has just made them."""
        if not (self.has_unknown_trades and live.pending):
            return
        record = self._record
        if self._recent is None:
            try:
                self._recent = self._venue.recent_trades(self.holdings.spent_today)
            except ChainError as error:
                # Logs that fail must not hold up a sale.
                self._recent = []
                _events.log(logging.WARNING, "logs_failed", why=str(error))
        for done, reason in self._recent:
            order = next((each for each in live.pending if each.symbol == done.symbol), None)
            if order is None or order.side is not done.side or _is_booked(record, done):
                continue
            held = sum(
                each.done.stock if each.done.side is Side.BUY else -each.done.stock
                for each in record.entries
                if each.done.symbol == done.symbol and each.intent.reason != LEFTOVER
            )
            intent = self._intent(done.symbol, done.side, order, max(held, 1))
            why = "This trade was made outside the journal, so it was not made again."
            if reason == CLOSING_SALE:
                intent, why = evolve(intent, reason=reason), "The Desk sold this at the closing."
            _events.log(logging.WARNING, "adopted", why=why, transaction=done.transaction)
            _book(record, intent, done)
            self._unexplained -= done.usdg
            live.on_clock(self._now)
            self._save(record)

    def _open(self, live: LiveEngine, order: Order, rounds: Mapping[str, Sequence[Round]]) -> None:
        self._adopt_trades(live)
        if order not in live.pending:
            return
        if why := self._why_not_buy(live, order, rounds):
            live.rejected(order)
            self._hold(order.symbol, Side.BUY, why)
            return
        with self._trying(order.symbol, Side.BUY):
            self._require_active()
            self._require_all_trades()
            size, cut = size_buy(self._venue, self.holdings, order, sum(live.positions.values()))
            if cut and self._record.cuts.get(order.symbol) != cut:
                self._record.cuts[order.symbol] = cut
                at = format_time(self._now)
                _events.log(logging.WARNING, "buy_cut", at=at, symbol=order.symbol, why=cut)
            elif not cut:
                self._record.cuts.pop(order.symbol, None)
            self._send(order.symbol, Side.BUY, size, order)

    def _why_not_buy(
        self, live: LiveEngine, order: Order, rounds: Mapping[str, Sequence[Round]]
    ) -> str | None:
        """A buy that is held back is tried at each poll, until one of these ends it."""
        if self.has_unknown_trades:
            return "the vault has made trades today that this journal does not hold"
        if any(
            t.usdg and (t.symbol, t.side) == (order.symbol, Side.BUY) for t in self._record.trades
        ):
            return "it was bought already"
        if self._now >= live.flatten_at:
            return "it was time to flatten"
        if self._now - order.round.updated_at > STALE_AFTER:
            return "its signal went stale"
        latest = next(each.latest for each in live.symbols if each.symbol == order.symbol)
        low = price_below(order.price, live.rules.stop_bps)
        high = price_above(order.price, live.rules.take_profit_bps)
        is_over = (
            (latest is not None and not low < latest.answer < high)
            or [order.symbol, Side.BUY, _REACHED_EXIT] in self._record.holds
            or order.symbol in _exited_by_the_rules(live, self._record.cash, rounds)
        )
        return _REACHED_EXIT if is_over else None

    def _close(self, live: LiveEngine, order: Order) -> None:
        """Sell a position, in as many pieces as the caps demand."""
        while True:
            self._adopt_trades(live)
            rest = next((each for each in live.pending if each.symbol == order.symbol), None)
            if rest is None or not self._sell(order.symbol, rest):
                return
            live.on_clock(self._now)

    def _sell(self, symbol: str, order: Order | None) -> bool:
        """Try one sale, and say whether it was made."""
        live = self._record.live
        # Leftovers must not use the room that the engine's own exits need.
        reserved = sum(live.positions.values()) if live and not order else 0
        forced = is_last_chance(self._now, self.holdings.writ)
        with self._trying(symbol, Side.SELL):
            self._require_active()
            amount = size_sale(
                self._venue, self.holdings, symbol, open_cost=reserved, forced=forced
            )
            if amount:
                return not self._send(symbol, Side.SELL, amount, order).refusal
            if live and order:
                self._require_all_trades()
                live.filled(order, Fill(order.price))
                why = SOLD_ELSEWHERE if self.has_unknown_trades else "only dust was left"
                self._hold(symbol, Side.SELL, why)
        return False

    @contextmanager
    def _trying(self, symbol: str, side: Side) -> Iterator[None]:
        try:
            yield
        except HeldBackError as error:
            self._hold(symbol, side, str(error))
        except UnconfirmedError:
            self._hold(symbol, side, "its transaction was not mined in time")
        except RejectedError as error:
            _events.log(logging.ERROR, "rejected", symbol=symbol, side=side, why=str(error))
            self._hold(symbol, side, "the chain refused its transaction")
        except ChainError as error:
            self.failure = self.failure or error
            self._hold(symbol, side, "the node failed")

    def _require_active(self) -> None:
        if refusal := self.holdings.writ.check_active(self._now):
            raise HeldBackError.refused("the vault", refusal)

    def _require_all_trades(self) -> None:
        if self._unexplained < 0:
            raise HeldBackError("the chain does not show all of the journal's trades")

    def _intent(self, symbol: str, side: Side, order: Order | None, held: int) -> Intent:
        record = self._record
        # The label stays the same until something is mined under it, however often this is tried.
        count = sum((each.symbol, each.side) == (symbol, side) for each in record.trades)
        return Intent(
            label=f"{self._venue.name} {record.day} {side} {symbol} {count}",
            at=self._now,
            reason=(order.reason or "entry") if order else LEFTOVER,
            held=held,
            order_id=order.id if order else None,
            round_id=order.round.id if order else None,
        )

    def _send(self, symbol: str, side: Side, amount: int, order: Order | None) -> Execution:
        record = self._record
        intent = self._intent(symbol, side, order, self.holdings.stocks[symbol])
        record.intents[intent.label] = intent
        self._save(record)
        with self._venue.node.once(intent.label):
            done = self._venue.trade(symbol, side, amount, intent.reason, self.holdings)
        _book(record, intent, done)
        self._save(record)
        self._look()
        return done

    def _hold(self, symbol: str, side: Side, why: str) -> None:
        if [symbol, side, why] not in self._record.holds:
            self._record.holds.append([symbol, side, why])
            self._save(self._record)
            at = format_time(self._now)
            _events.log(logging.WARNING, "held_back", at=at, symbol=symbol, side=side, why=why)


def _exited_by_the_rules(
    live: LiveEngine, cash: int, rounds: Mapping[str, Sequence[Round]]
) -> set[str]:
    """The symbols that would be bought and sold by now, had every order been filled at once."""
    ideal = LiveEngine(live.rules, live.session, cash=cash)
    for at, symbol, each in sorted((r.updated_at, s, r) for s in rounds for r in rounds[s]):
        for order in ideal.on_round(symbol, each.answer, at, round_id=each.id):
            ideal.filled(order, order.price)
    return {trade.symbol for trade in ideal.trades}


def _is_booked(record: DayRecord, done: Execution) -> bool:
    return bool(done.transaction) and any(t.transaction == done.transaction for t in record.trades)


def _book(record: DayRecord, intent: Intent, done: Execution) -> None:
    record.intents.pop(intent.label, None)
    if _is_booked(record, done):
        return
    record.entries.append(JournalEntry(intent, done))
    facts = {
        "at": format_time(intent.at),
        "symbol": done.symbol,
        "side": done.side,
        "reason": intent.reason,
        "transaction": done.transaction,
    }
    if done.refusal:
        _events.log(logging.WARNING, "refused", **facts, refusal=done.refusal)
        return
    _events.log(logging.INFO, "filled", **facts, usdg=done.usdg, price=done.price, fee=done.fee)
    if live := record.live:
        for order in live.pending:
            if order.id == intent.order_id:
                live.filled(order, to_fill(order, done, intent.held))


def sell_everything(venue: Venue) -> bool:
    """Sell all the stock that can be sold now, and return whether none is left for a later try.

    It touches no file. A sale needs no outbox: sent twice, it finds nothing left to sell.
    """
    with sending(stored=False):
        with venue.node.pinned() as block:
            now = block.timestamp
            trader = Trader(venue, DayRecord(utc_day(now)), now, save=lambda _: None)
        if trader.holdings.writ.check_active(now) in (Refusal.QUASHED, Refusal.EXPIRED):
            # Its agent can no longer trade, and settlement sells what is left.
            return True
        trader.sell_leftovers()
    if trader.failure:
        raise trader.failure
    stocks = trader.holdings.stocks
    return all(is_dust(held, venue.price(symbol)) for symbol, held in stocks.items() if held)
