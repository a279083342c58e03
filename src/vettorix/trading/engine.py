"""The one engine: it replays past sessions and trades live ones."""

from collections.abc import Iterable
from itertools import pairwise

from attrs import field, frozen

from vettorix.errors import InputError
from vettorix.infra.arguments import expect
from vettorix.protocol.calendar import Day, Moment, Session
from vettorix.protocol.draw import Draw
from vettorix.protocol.replay import replay_session
from vettorix.protocol.result import Result
from vettorix.protocol.rules import Rules
from vettorix.protocol.tape import TapeSource, as_source
from vettorix.protocol.terms import DEFAULT_TERMS, Terms
from vettorix.protocol.units import UNIT
from vettorix.protocol.verdict import judge
from vettorix.trading.live import STALE_AFTER, LiveEngine


@frozen
class Engine:
    """Trades by a set of rules: on past sessions as the exam does, or live.

    Example:
        >>> from vettorix import Rounds, Rules
        >>> engine = Engine(Rules.load("examples/rules.json"))
        >>> rounds = Rounds.simulated(until="2026-10-30")
        >>> result = engine.replay(rounds, ["2026-10-20", "2026-10-21"])
        >>> result.passed, result.score_bps, len(result.trades)
        (False, 26, 2)
    """

    rules: Rules
    terms: Terms | None = field(default=None, kw_only=True)
    """What a replay is judged by. By default a draw's own terms, or else the protocol's."""

    def __attrs_post_init__(self) -> None:
        expect(Rules, rules=self.rules)
        expect(Terms | None, terms=self.terms)

    def replay(
        self, rounds: TapeSource, days: Draw | Day | Session | Iterable[Day | Session]
    ) -> Result:
        """Trade past sessions as the exam does, and judge the outcome.

        Each session starts afresh, fills at the feed's price with no fee, and ends with everything
        sold. The sessions are then chained in date order.

        Args:
            rounds: The prices: a `RoundSource`, or any object with its `tape` method.
            days: One trading day, several, or a `Draw`. Only a draw gives a `result_hash`.

        Raises:
            InputError: A day is no trading day or is given twice, or the draw has other terms than
                the engine.
            UnknownSymbolError: The prices lack a symbol of the rules.
            IncompleteRoundsError: The prices may lack part of a session.
        """
        source = as_source(rounds)
        draw = days if isinstance(days, Draw) else None
        if draw and self.terms and self.terms != draw.terms:
            raise InputError("The draw has other terms than the engine. Give it the same `terms`.")
        terms = draw.terms if draw else self.terms or DEFAULT_TERMS
        chosen = to_sessions(days)
        source.load(self.rules.universe, chosen)
        sessions = tuple(
            replay_session(
                self.rules,
                session,
                [source.tape(symbol, session) for symbol in self.rules.universe],
            )
            for session in chosen
        )
        return Result(self.rules, judge([each.outcome for each in sessions], terms), sessions, draw)

    def live(
        self,
        session: Day | Session,
        *,
        cash: int = UNIT,
        flatten_at: Moment | None = None,
        stale_after: int = STALE_AFTER,
    ) -> LiveEngine:
        """Start trading one session live. The arguments and errors are those of `LiveEngine`.

        Args:
            session: The trading day.
            cash: What it starts with, in whole units of your choice. For a vault, USDG units.
            flatten_at: From when it buys nothing and sells everything. By default, the close.
            stale_after: Nothing is bought on a round that is more seconds old than this.
        """
        return LiveEngine(
            self.rules, session, cash=cash, flatten_at=flatten_at, stale_after=stale_after
        )


def to_sessions(days: Draw | Day | Session | Iterable[Day | Session]) -> list[Session]:
    """The sessions of some days, in date order. A day given twice is an error."""
    if isinstance(days, Draw):
        days = days.days
    elif isinstance(days, str) or not isinstance(days, Iterable):
        days = [days]
    sessions = sorted(map(Session.on, days), key=lambda session: session.open)
    for first, second in pairwise(sessions):
        if first.day == second.day:
            raise InputError(f"{first.day} is given twice. Each day can be replayed once.")
    return sessions
