"""The one place that chooses the prices, terms, costs and days of a practice, odds or search."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Self

from attrs import evolve, field, frozen
from attrs.converters import optional

from vettorix.errors import InputError
from vettorix.infra.arguments import expect
from vettorix.infra.formats import format_time
from vettorix.lab.costs import REAL_COSTS, Costs
from vettorix.lab.odds import Odds, odds
from vettorix.lab.practice import Practice, practice
from vettorix.protocol import Draw, RoundSource, Rules, Session, Tape, Terms
from vettorix.protocol.calendar import Day, to_day, trading_days, trading_days_before, utc_day
from vettorix.protocol.depth import Depth
from vettorix.protocol.symbols import require_known, require_symbols
from vettorix.protocol.tape import HOLD_OUT_SPAN, TapeSource, as_source, sessions_up_to
from vettorix.protocol.terms import DEFAULT_FORWARD_TERMS, DEFAULT_TERMS, ForwardTerms
from vettorix.protocol.units import Bps
from vettorix.rounds import Rounds
from vettorix.rounds.collection import simulated_name
from vettorix.trading.engine import Engine, to_sessions

if TYPE_CHECKING:
    from vettorix.chain import Listing, Node
    from vettorix.infra import Network
    from vettorix.infra.network import Stock
    from vettorix.lab.search import Search, SearchWalk


@frozen
class Backtester:
    """Runs rules on past prices under one set of terms and costs, and picks the default days.

    It is an immutable value that costs nothing to make. Threads can share one if they can share
    its `rounds`. To follow a chain, make a new one for each request.

    Example:
        >>> from vettorix import Rounds, Rules
        >>> backtester = Backtester(Rounds.simulated(until="2026-10-23"))
        >>> rules = Rules.load("examples/rules.json")
        >>> backtester.practice(rules).result.days
        (datetime.date(2026, 10, 23),)
        >>> backtester.odds(rules).commit_day
        datetime.date(2026, 10, 24)
    """

    rounds: RoundSource | None = field(default=None, converter=optional(as_source))
    """The prices. None stands for the simulated market, on whatever symbols and days are asked."""
    terms: Terms = field(default=DEFAULT_TERMS, kw_only=True)
    """What the rules are judged by."""
    costs: Costs = field(default=REAL_COSTS, kw_only=True)
    """What the net figures pay."""
    now: int | None = field(default=None, kw_only=True)
    """A chain's time in Unix seconds. A session that closes after it is refused."""
    listed: tuple[str, ...] | None = field(default=None, kw_only=True)
    """The only symbols that rules may name. None allows any that `rounds` has."""

    def __attrs_post_init__(self) -> None:
        expect(Terms, terms=self.terms)
        expect(Costs, costs=self.costs)
        expect(int | None, now=self.now)

    @classmethod
    def on_network(
        cls,
        network: "Network",
        node: "Node | None" = None,
        *,
        terms: Terms | None = None,
        costs: Costs = REAL_COSTS,
    ) -> Self:
        """Use a network's feeds and pools, and its Desk's terms and pools if it names a Desk.

        It reads every pool's depth, in four requests with Multicall3. Unless the chain is local,
        the reading is stored and used again for an hour.

        Args:
            network: The network.
            node: The node to ask. By default, one on the network's own endpoints.
            terms: Terms to use in place of the Desk's.
            costs: Slippage and gas. Any fees and depths in it override the network's.

        Raises:
            ChainError: The pools, the Desk or a sandbox's clock could not be read.
            StorageError: The file of stored depths is damaged or cannot be written.
        """
        # Imported here because web3 is slow to load, and files need none of it.
        from vettorix.chain import Desk, Feeds, Node
        from vettorix.chain.contracts.depth_store import recent_depths

        node = node or Node.of(network)
        stocks: dict[str, Stock | Listing] = dict(network.symbols)
        if network.desk:
            desk = Desk.connect(network, node=node)
            terms = terms or desk.terms
            stocks |= {each.symbol: each for each in desk.listings()}
        unknown = {symbol: each for symbol, each in stocks.items() if symbol not in costs.depths}
        depths = recent_depths(network, node, unknown)
        return cls(
            Feeds.of(network, node),
            terms=terms or DEFAULT_TERMS,
            costs=_in_pools(costs, stocks, depths),
            # A real chain keeps this machine's time, so what is stored needs no request.
            now=node.block().timestamp if network.sandbox else None,
        )

    @classmethod
    def on_desk(
        cls,
        rounds: TapeSource,
        terms: Terms,
        listings: Sequence["Listing"],
        now: int | None = None,
        *,
        depths: Mapping[str, Depth] | None = None,
        costs: Costs = REAL_COSTS,
    ) -> Self:
        """Use a Desk's terms, symbols and pools, already read. It makes no request.

        Args:
            rounds: The prices, which on a sandbox may run ahead of `now`.
            terms: The Desk's terms.
            listings: The Desk's listings. Rules on any other symbol are refused.
            now: The chain's time, in Unix seconds.
            depths: The depths of the listings' pools. By default, those stated for Robinhood Chain.
            costs: Slippage and gas. Any fees and depths in it override the Desk's.
        """
        stocks = {each.symbol: each for each in listings}
        costs = _in_pools(costs, stocks, depths or {})
        return cls(rounds, terms=terms, costs=costs, now=now, listed=tuple(stocks))

    @property
    def source_name(self) -> str:
        """Where the prices come from, in words."""
        return simulated_name() if self.rounds is None else self.rounds.name

    @property
    def forward_terms(self) -> ForwardTerms:
        """What a forward exam asks under its terms, or by default if they offer none.

        :meta private:
        """
        return self.terms.forward or DEFAULT_FORWARD_TERMS

    def commit_day(self, symbols: Iterable[str]) -> date:
        """Choose the default commit day for `symbols`: today in UTC, or the day after prices end.

        Raises:
            InputError: A symbol is unknown, or the prices hold no whole session.
        """
        # The Desk fixes a pool by the commit's UTC date. Between the close and midnight, the day
        # after the last session is tomorrow, whose pool a commit made now would not get.
        now = int(time.time()) if self.now is None else self.now
        last = self._last_session(require_symbols(symbols))
        return utc_day(now) if last == Session.last_closed(now) else last.day + timedelta(days=1)

    def sessions(
        self, symbols: Iterable[str], first: Day | None = None, last: Day | None = None
    ) -> list[Session]:
        """Choose the sessions of `symbols` from the day `first` to the day `last`, both included.

        With no `first`, they are every whole session of rounds in memory, or else the last 60.

        Raises:
            InputError: A symbol is unknown, or no session falls between the two days.
        """
        symbols = require_symbols(symbols)
        latest = self._last_session(symbols).day if last is None else to_day(last)
        if first is not None:
            if not (days := trading_days(first, latest)):
                raise InputError(f"There is no trading day from {to_day(first)} to {latest}.")
            return to_sessions(days)
        (day,) = trading_days_before(latest + timedelta(days=1), 1)
        if self.rounds is None:
            return sessions_up_to(Session.on(day))
        close = Session.on(day).close
        if not (found := self.rounds.default_sessions(symbols, min(close, self.now or close))):
            raise InputError(f"No whole session up to {day} falls within {self.rounds.name}.")
        return list(found)

    def tapes(self, symbols: Sequence[str], sessions: Sequence[Session]) -> list[list[Tape]]:
        """Read each session's tape of each symbol.

        :meta private:
        """
        rounds = self._prices(symbols, sessions)
        rounds.load(symbols, sessions)
        return [[rounds.tape(symbol, each) for symbol in symbols] for each in sessions]

    def practice(
        self, rules: Rules, days: Draw | Day | Session | Iterable[Day | Session] = ()
    ) -> Practice:
        """Replay `rules` on `days`, by default on the last whole session.

        A `Draw` is made again under this backtester's terms, which set the size of its pool.

        Raises:
            InputError: A symbol is unknown, or a day is no trading day or has not closed.
            IncompleteRoundsError: The prices lack part of a session.
        """
        expect(Rules, rules=rules)
        if isinstance(days, Draw):
            chosen: Draw | list[Session] = evolve(days, terms=self.terms)
        else:
            chosen = to_sessions(days) or [self._last_session(rules.universe)]
        rounds = self._prices(rules.universe, to_sessions(chosen))
        return practice(rules, rounds, chosen, terms=self.terms, costs=self.costs)

    def odds(self, rules: Rules, commit_day: Day | None = None) -> Odds:
        """Judge `rules` on every draw that a commit on `commit_day` could get, by default today's.

        Raises:
            InputError: A symbol is unknown, or a day of the pool has not closed.
            IncompleteRoundsError: The prices lack part of the pool.
        """
        expect(Rules, rules=rules)
        day, pool = self._pool(rules.universe, commit_day)
        rounds = self._prices(rules.universe, pool)
        return odds(rules, rounds, day, terms=self.terms, costs=self.costs)

    def pool_score(self, rules: Rules, commit_day: Day | None = None) -> Bps:
        """Replay `rules` on the whole pool of `commit_day` in a row, and return the basis points.

        It is far quicker than `odds`, and raises what `odds` does.
        """
        expect(Rules, rules=rules)
        _, pool = self._pool(rules.universe, commit_day)
        return Engine(rules).replay(self._prices(rules.universe, pool), pool).score_bps

    def search(
        self,
        universes: Sequence[Sequence[str]],
        sizes: Sequence[int],
        commit_day: Day | None = None,
        **options: Any,
    ) -> "Search":
        """Rank every rule on the pool of `commit_day`, for each of `universes` and `sizes`.

        `options` are the keywords of `vettorix.lab.search.search` but for `terms` and `costs`. It
        raises what that and `odds` do.
        """
        # Imported here because NumPy is slow to load.
        from vettorix.lab.search.plan import symbols_of
        from vettorix.lab.search.run import search

        symbols = symbols_of(universes)
        day, pool = self._pool(symbols, commit_day)
        # A simulated market runs on past a chosen day, so that sessions can be held out after it.
        until = None if commit_day is None else day + HOLD_OUT_SPAN
        rounds = self._prices(symbols, pool, until)
        return search(rounds, universes, sizes, day, terms=self.terms, costs=self.costs, **options)

    def walk_forward(
        self,
        universes: Sequence[Sequence[str]],
        sizes: Sequence[int],
        first: Day | None = None,
        last: Day | None = None,
        **options: Any,
    ) -> "SearchWalk":
        """Walk a search forward over the days that `sessions` gives for `first` and `last`.

        `options` are the keywords of `vettorix.lab.search.walk_forward` but for `terms` and
        `costs`. It raises what that and `sessions` do.
        """
        from vettorix.lab.search.forward import walk_forward
        from vettorix.lab.search.plan import symbols_of

        symbols = symbols_of(universes)
        days = self.sessions(symbols, first, last)
        rounds = self._prices(symbols, days)
        return walk_forward(
            rounds, universes, sizes, days, terms=self.terms, costs=self.costs, **options
        )

    def _pool(self, symbols: Sequence[str], commit_day: Day | None) -> tuple[date, list[Session]]:
        day = self.commit_day(symbols) if commit_day is None else to_day(commit_day)
        return day, to_sessions(trading_days_before(day, self.terms.pool_days))

    def _last_session(self, symbols: Sequence[str]) -> Session:
        self._require_listed(symbols)
        if self.rounds is None:
            return Session.last_closed(time.time() if self.now is None else self.now)
        return self.rounds.last_session(symbols, self.now)

    def _prices(
        self, symbols: Sequence[str], sessions: Sequence[Session], until: date | None = None
    ) -> RoundSource:
        self._require_listed(symbols)
        last = sessions[-1]
        # A sandbox's rounds run ahead of its clock.
        if self.now is not None and last.close > self.now:
            now = format_time(self.now)
            raise InputError(f"{last.day} has not closed: it is {now} on the chain.")
        if self.rounds is None:
            return Rounds.simulated(symbols=symbols, until=until or last.day)
        return self.rounds

    def _require_listed(self, symbols: Sequence[str]) -> None:
        if self.listed is not None:
            require_known(symbols, "this Desk", self.listed)


def _in_pools(
    costs: Costs, stocks: Mapping[str, "Stock | Listing"], depths: Mapping[str, Depth]
) -> Costs:
    fees = {symbol: each.fee for symbol, each in stocks.items()}
    return evolve(costs, fees={**fees, **costs.fees}, depths={**depths, **costs.depths})
