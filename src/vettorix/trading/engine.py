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
    """Trades by a set of rules."""

    rules: Rules
    terms: Terms | None = field(default=None, kw_only=True)
    """What a replay is held to. By default a draw's own terms, or else the protocol's."""

    def __attrs_post_init__(self) -> None:
        expect(Rules, rules=self.rules)
        expect(Terms | None, terms=self.terms)

    def replay(
        self, rounds: TapeSource, days: Draw | Day | Session | Iterable[Day | Session]
    ) -> Result:
        """Replay the days of a draw, as an exam does, or any days, in date order."""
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
        """Start trading a session with `cash`, in whole units of your choice.

        From `flatten_at` (the close by default) nothing is bought and everything is sold. Nothing
        is bought on a round that is more than `stale_after` seconds behind the engine's clock.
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
