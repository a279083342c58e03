"""One session, replayed with hindsight of which round is each symbol's last."""

from collections.abc import Sequence
from functools import cached_property

from attrs import field, frozen

from vettorix.protocol.book import Book, Reason, Trade
from vettorix.protocol.calendar import Session
from vettorix.protocol.explain import SymbolReport, explain
from vettorix.protocol.rules import Rules
from vettorix.protocol.tape import Round, Tape, merge
from vettorix.protocol.units import UNIT, fall
from vettorix.protocol.verdict import Outcome


@frozen
class Mark:
    """The equity just after one round of one symbol."""

    symbol: str
    round: Round
    equity: int
    """Cash plus stock, of an account that began with 100,000,000."""


@frozen
class SessionResult:
    """What the rules did in one session, starting afresh with cash of 100,000,000."""

    session: Session
    outcome: Outcome
    trades: tuple[Trade, ...]
    """In the order in which they closed."""
    tapes: tuple[Tape, ...] = field(repr=False)
    """The rounds that were replayed, for each symbol."""
    _rules: Rules = field(repr=False)
    _equity: tuple[int, ...] = field(repr=False)

    @cached_property
    def marks(self) -> tuple[Mark, ...]:
        """Equity at every round, in the order in which the rounds were replayed."""
        return tuple(
            Mark(symbol, round_, equity)
            for (_, symbol, *_, round_), equity in zip(merge(self.tapes), self._equity, strict=True)
        )

    @cached_property
    def symbols(self) -> tuple[SymbolReport, ...]:
        """Each symbol's count of rounds, and why it did or did not trade."""
        traded = {trade.symbol for trade in self.trades}
        return tuple(explain(self._rules, tape, tape.symbol in traded) for tape in self.tapes)


def replay_session(rules: Rules, session: Session, tapes: Sequence[Tape]) -> SessionResult:
    """Trade the merged tapes: for each round an exit, else an entry, then the mark."""
    book = Book(rules, UNIT)
    equity = high = low = UNIT
    drawdown = 0
    trades = []
    curve = []
    for _, symbol, _, price, is_last, round_ in merge(tapes):
        if position := book.positions.get(symbol):
            reason = book.revalue(position, price) or (is_last and Reason.SESSION_END)
            if reason:
                trades.append(book.sell(symbol, round_, price, reason, position.cost))
            # Only a held symbol's round can move equity: a buy swaps cash for equal value.
            equity = book.cash + book.held
            if equity > high:
                high = equity
            else:
                low = min(low, equity)
                drawdown = max(drawdown, fall(high, equity))
        elif book.wants_entry(symbol, price) and not is_last and (size := book.entry_size()):
            book.buy(symbol, round_, price, size)
        curve.append(equity)
    outcome = Outcome(book.cash, high, low, drawdown, len(trades))
    return SessionResult(session, outcome, tuple(trades), tuple(tapes), rules, tuple(curve))
