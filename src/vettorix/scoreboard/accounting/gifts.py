"""Gifts: tokens that a wallet was sent unasked, kept out of the capital that it is measured on.

Anyone can send a wallet anything. A gift needs no price while it is kept apart, so neither its
feed nor its rise and fall can touch the record. It counts as a deposit once the wallet uses it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import Factory, define

from vettorix.chain.abi.address import ZERO_ADDRESS
from vettorix.scoreboard.accounting.trade_matching import WalletTrade
from vettorix.scoreboard.index.rows import TransferRow
from vettorix.scoreboard.index.scope import IndexScope


@define
class TransactionEffects:
    """What one transaction did to a wallet's capital, with the gifts taken out."""

    trades: list[WalletTrade] = Factory(list)
    unmatched: list[TransferRow] = Factory(list)
    """Cash that came or went outside a trade, and stock that left outside one."""
    paid_in: list[TransferRow] = Factory(list)
    """What gifts were sold for, and gifts of cash that were put to use."""
    stock_received: list[TransferRow] = Factory(list)
    """What arrived outside a trade, and was added to the gifts."""

    def only_receives(self) -> bool:
        """Return whether the wallet neither traded nor gave up any capital."""
        return not self.trades and all(each.change > 0 for each in self.unmatched)

    def transfers(self) -> list[TransferRow]:
        """Return every change to the capital."""
        legs = (leg for each in self.trades for leg in (each.stock, each.cash))
        return [*legs, *self.unmatched, *self.paid_in]


class Gifts:
    """One wallet's gifts that are still unused. `held` is raw amounts by token."""

    def __init__(self, scope: IndexScope) -> None:
        self._scope = scope
        self.held = Counter[str]()

    def add(self, transfers: Sequence[TransferRow]) -> None:
        """Count these incoming `transfers` as gifts."""
        for each in transfers:
            self.held[each.token] += each.change

    def separate(
        self,
        trades: Sequence[WalletTrade],
        unmatched: Sequence[TransferRow],
        capital: Mapping[str, int],
    ) -> TransactionEffects:
        """Take the gifts out of a transaction. `capital` is the wallet's other balances before it.

        Stock that arrives outside a trade is a gift. A trade spends capital before gifts, and a
        plain transfer out takes gifts before capital.
        """
        roster, found, balances = self._scope.roster, TransactionEffects(), Counter(capital)
        found.stock_received = [
            each for each in unmatched if each.token in roster and each.change > 0
        ]
        self.add(found.stock_received)
        for trade in trades:
            stock, cash = trade.stock, trade.cash
            sold = -stock.change
            gifted = self._take(stock.token, sold - balances[stock.token])
            balances[stock.token] += stock.change + gifted
            if not gifted:
                found.trades.append(trade)
                continue
            proceeds = cash.change * gifted // sold
            found.paid_in.append(cash.part(proceeds))
            if gifted < sold:
                own = WalletTrade(stock.part(sold - gifted), cash.part(cash.change - proceeds))
                found.trades.append(own)

        cash_came = any(each.token not in roster and each.change > 0 for each in unmatched)
        for each in unmatched:
            if each.token not in roster and (trades or cash_came):
                found.unmatched.append(each)
            elif each.change < 0 and (rest := -each.change - self._take(each.token, -each.change)):
                found.unmatched.append(each.part(rest))

        for token in self._scope.cash:
            moved = [each for each in found.transfers() if each.token == token]
            if moved and balances[token] + sum(each.change for each in moved) < 0:
                # A wallet that trades with cash that it was sent has taken all of it as capital.
                arrival = moved[0]._replace(sender=ZERO_ADDRESS, recipient=moved[0].wallet)
                found.paid_in.append(arrival.part(self.held.pop(token, 0)))
        return found

    def separate_past(self, moved: Sequence[TransferRow], capital: Counter[str]) -> None:
        """Add a transaction from before the record to the gifts and to `capital`.

        Its swaps and sender are not known, so whatever is not USDG is a gift if nothing left.
        """
        came, left = (any(each.change * sign > 0 for each in moved) for sign in (1, -1))
        for each in moved:
            token, change = each.token, each.change
            if not left and token != self._scope.usdg:
                self.held[token] += change
            elif not came:
                capital[token] += change + self._take(token, -change)
            elif (short := -change - capital[token]) > 0 and token in self._scope.cash:
                capital[token] += change + self.held.pop(token, 0)
            else:
                capital[token] += change + self._take(token, min(short, -change))

    def _take(self, token: str, most: int) -> int:
        """Use up to `most` raw units of a gift, and return how many there were."""
        taken = max(0, min(most, self.held[token]))
        self.held[token] -= taken
        return taken
