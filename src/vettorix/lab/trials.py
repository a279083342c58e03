"""Practice and odds for a front that serves many callers, and chooses the days for them."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Self

from vettorix.chain import Desk, Feeds, Node
from vettorix.infra import Network
from vettorix.lab.costs import REAL_COSTS, Costs
from vettorix.lab.odds import Odds, odds
from vettorix.lab.practice import Practice, practice
from vettorix.protocol import Rules, Terms
from vettorix.protocol.calendar import trading_days_before
from vettorix.protocol.terms import DEFAULT_TERMS
from vettorix.rounds import Rounds


class Trials:
    """`prices` gives the rounds of some symbols. Nothing is read until it is needed."""

    def __init__(
        self,
        prices: Callable[[Sequence[str]], Rounds | Feeds],
        terms: Callable[[], Terms] = lambda: DEFAULT_TERMS,
        costs: Costs = REAL_COSTS,
    ) -> None:
        self._prices, self._terms, self._costs = prices, terms, costs

    @classmethod
    def on(cls, network: Network, node: Node) -> Self:
        """A network's feeds and fees, and its Desk's terms if it names one."""
        return cls(
            # Each call has its own, which threads cannot share. The archive spares the node.
            lambda _: Feeds.of(network, node),
            lambda: Desk.connect(network, node=node).terms if network.desk else DEFAULT_TERMS,
            Costs(fees={symbol: stock.fee for symbol, stock in network.symbols.items()}),
        )

    @cached_property
    def terms(self) -> Terms:
        """Those that rules are judged by."""
        return self._terms()

    def practice(self, rules: Rules, days: Sequence[date] = ()) -> Practice:
        """Replay some days, or the last full session."""
        rounds = self._prices(rules.universe)
        days = days or [rounds.last_session(rules.universe).day]
        _load(rounds, rules, days)
        return practice(rules, rounds, days, terms=self.terms, costs=self._costs)

    def odds(self, rules: Rules, commit_day: date | None = None) -> Odds:
        """Judge every draw of a commit, by default one made after the last full session."""
        rounds = self._prices(rules.universe)
        day = commit_day or rounds.last_session(rules.universe).day + timedelta(days=1)
        _load(rounds, rules, trading_days_before(day, self.terms.pool_days))
        return odds(rules, rounds, day, terms=self.terms, costs=self._costs)


def _load(rounds: Rounds | Feeds, rules: Rules, days: Sequence[date]) -> None:
    if isinstance(rounds, Feeds):
        rounds.load(rules.universe, days)
