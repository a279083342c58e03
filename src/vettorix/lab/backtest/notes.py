"""Where a real account, or a real exam, would not have done what a backtest did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vettorix.infra.formats import format_bps, format_count, format_usdg
from vettorix.lab.backtest.play import Played, Player, SessionTapes
from vettorix.lab.costs import FillPrices
from vettorix.protocol import Session, Terms, trading_days
from vettorix.protocol.forward.order import MAX_ORDERS_PER_SESSION, NEVER, ForwardOrder
from vettorix.protocol.units import BPS, UNIT

_DAY = 86_400


def find_notes(
    player: Player, played: Played, sessions: Sequence[Session], market: SessionTapes, terms: Terms
) -> Iterator[str]:
    """Give a sentence for each."""
    book = played.book
    if not book.fills:
        yield "It made no trade." if book.orders else "It gave no order."
    if replaced := _count_replaced_buys(book.orders):
        yield (
            f"{format_count(replaced, 'buy')} gave way to an exit that was ordered at the same "
            "moment, since a symbol has one order. Give the exit once the buy is filled, as in "
            "on_fill."
        )
    if skipped := len(trading_days(sessions[0].day, sessions[-1].day)) - len(sessions):
        days = format_count(skipped, "trading day")
        yield f"{days} between the first and the last had no part in it."
    for symbol, count in Counter(t.symbol for each in market for t in each if t.fault).items():
        yield f"{symbol} did not trade in {format_count(count, 'session')}: its feed was faulty."
    late = sum(order.at >= sessions[-1].close for order in book.refused)
    if crowded := len(book.refused) - late:
        orders = format_count(crowded, "order")
        yield f"{orders} went unheard: a session takes {MAX_ORDERS_PER_SESSION}."
    if late and isinstance(player.source, tuple):
        yield f"{format_count(late, 'order')} went unheard, after the last close."
    if not player.is_exam:
        yield from _vault_limits(player, played, terms)


def _count_replaced_buys(orders: Sequence[ForwardOrder]) -> int:
    return sum(
        buy.symbol == sale.symbol
        and buy.weight_bps > sale.weight_bps == 0
        and (sale.low, sale.high) not in ((0, 0), (0, NEVER))
        for buy, sale in pairwise(orders)
        if buy.at == sale.at
    )


def _vault_limits(player: Player, played: Played, terms: Terms) -> Iterator[str]:
    traded: Counter[int] = Counter()
    for fill in played.book.fills:
        traded[fill.at // _DAY] += abs(fill.amount)
    if days := sum(amount * terms.stake > terms.max_per_day * UNIT for amount in traded.values()):
        yield (
            f"In {format_count(days, 'session')} it traded more than a vault's day cap of "
            f"{format_usdg(terms.max_per_day)}. A real account would have bought less."
        )
    buys = [fill for fill in played.book.fills if fill.amount > 0]
    if large := sum(fill.amount * terms.stake > terms.max_per_trade * UNIT for fill in buys):
        cut, cap = format_count(large, "buy"), format_usdg(terms.max_per_trade)
        yield f"A vault would have cut {cut} to its cap of {cap} on one trade."
    limit = FillPrices.of(player.costs, player.symbols[0], terms).limit_bps
    if thin := sum(fill.impact * BPS > fill.amount * limit for fill in buys):
        yield (
            f"A vault would have refused {format_count(thin, 'buy')} that lost over "
            f"{format_bps(limit, signed=False)} in the pool. Try a smaller stake."
        )
    if terms.floor is not None and min(played.worths) * terms.stake < terms.floor * UNIT:
        yield f"It fell under {format_usdg(terms.floor)}, where anyone could have stopped a vault."
