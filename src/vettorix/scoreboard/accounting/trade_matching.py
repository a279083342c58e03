"""Matching a wallet's stock movements to the swaps that priced them."""

from collections.abc import Sequence
from itertools import product

from attrs import frozen

from vettorix.scoreboard.accounting.flaws import Flaw, UnscoreableError
from vettorix.scoreboard.index.rows import SwapRow, TransferRow
from vettorix.scoreboard.index.scope import IndexScope


@frozen
class WalletTrade:
    """A swap, as the wallet's two transfers of stock and of cash."""

    stock: TransferRow
    cash: TransferRow


def match_trades(
    transfers: Sequence[TransferRow], swaps: Sequence[SwapRow]
) -> tuple[list[WalletTrade], list[TransferRow]]:
    """Split a wallet's `transfers` in one transaction into trades, and those that match no swap.

    A trade has at least one transfer of exactly its swap's amount. The other may be better for
    the wallet, since a router hands on whatever someone left in it. Any excess is unmatched.
    """
    # Anyone can make a transfer of nothing appear in any wallet.
    unmatched, unused, trades = [each for each in transfers if each.change], list(swaps), []
    for exact_legs in (2, 1):
        for swap in tuple(unused):
            if found := _legs_of(swap, unmatched, exact_legs):
                unused.remove(swap)
                legs = []
                for leg, due in zip(found, _changes(swap), strict=True):
                    unmatched.remove(leg)
                    if leg.change > due > 0:
                        unmatched.append(leg.part(leg.change - due))
                    legs.append(leg.part(due) if due > 0 else leg)
                trades.append(WalletTrade(*legs))
    return sorted(trades, key=lambda each: each.stock.log_index), unmatched


def unmatched_stock_error(
    scope: IndexScope, stock: TransferRow, swaps: Sequence[SwapRow]
) -> UnscoreableError:
    """Describe a transfer of `stock` that none of a transaction's `swaps` explains."""
    flaw, why = Flaw.UNATTRIBUTED, "with no Uniswap v3 swap to price it"
    if any(each.stock == stock.token for each in swaps):
        flaw, why = Flaw.MISMATCHED, "and no swap moved both that and its cash"
    verb = "received" if stock.change > 0 else "sent"
    what = f"{stock.amount} wei of {scope.symbol(stock.token)}"
    return UnscoreableError(
        flaw, f"In block {stock.block} it {verb} {what}, {why} (transaction {stock.tx})."
    )


def _changes(swap: SwapRow) -> tuple[int, int]:
    """What a swap adds to its trader's stock and cash."""
    return -int(swap.stock_amount), -int(swap.cash_amount)


def _legs_of(
    swap: SwapRow, transfers: Sequence[TransferRow], exact_legs: int
) -> tuple[TransferRow, TransferRow] | None:
    """Find a swap's stock and cash transfers, of which `exact_legs` match it exactly."""
    stock_due, cash_due = _changes(swap)
    stocks, cash = (
        [t for t in transfers if t.token == token and t.change >= due and t.change * due > 0]
        for token, due in ((swap.stock, stock_due), (swap.cash, cash_due))
    )
    for stock, paid in product(stocks, cash):
        if (stock.change == stock_due) + (paid.change == cash_due) >= exact_legs:
            return stock, paid
    return None
