"""From the outcomes of sessions to a pass or a fail."""

from collections.abc import Iterable
from enum import StrEnum

from attrs import frozen

from vettorix.errors import InputError
from vettorix.protocol.terms import DEFAULT_TERMS, Terms
from vettorix.protocol.units import UNIT, Bps, change, fall


@frozen
class Outcome:
    """The figures of one session that a verdict needs, for cash that began at 100,000,000."""

    end: int
    """The equity at the end. `high` and `low` are its extremes."""
    high: int
    low: int
    drawdown: Bps
    """The deepest fall from a peak within the session, in basis points."""
    trades: int

    @property
    def return_bps(self) -> Bps:
        """The session's return in basis points, rounded down."""
        return change(UNIT, self.end)


class Condition(StrEnum):
    """The four things that a pass needs."""

    RETURN = "return"
    DRAWDOWN = "drawdown"
    TRADES = "trades"
    WORST_SESSION = "worst_session"


@frozen
class Check:
    """One condition of a pass: what was reached, beside the limit that the terms set."""

    condition: Condition
    value: int
    """In basis points, or a count for the number of trades. So is `limit`."""
    limit: int

    @property
    def margin(self) -> int:
        """The room to spare: zero at the limit, negative when it is missed."""
        if self.condition is Condition.DRAWDOWN:
            return self.limit - self.value
        return self.value - self.limit

    @property
    def passed(self) -> bool:
        """Whether the condition is met."""
        return self.margin >= 0


@frozen
class Verdict:
    """The four figures of an exam, and the terms that they are held to."""

    score_bps: Bps
    drawdown_bps: Bps
    trades: int
    worst_session_bps: Bps
    terms: Terms

    @property
    def checks(self) -> tuple[Check, ...]:
        """The four conditions of a pass, each with its limit and margin."""
        return (
            Check(Condition.RETURN, self.score_bps, self.terms.min_return_bps),
            Check(Condition.DRAWDOWN, self.drawdown_bps, self.terms.max_drawdown_bps),
            Check(Condition.TRADES, self.trades, self.terms.min_trades),
            Check(Condition.WORST_SESSION, self.worst_session_bps, self.terms.worst_session_bps),
        )

    @property
    def passed(self) -> bool:
        """Whether every condition is met."""
        return all(check.passed for check in self.checks)


def judge(outcomes: Iterable[Outcome], terms: Terms = DEFAULT_TERMS) -> Verdict:
    """Chain sessions, given in date order, into one account."""
    equity = peak = UNIT
    drawdown = trades = 0
    ends = []
    for outcome in outcomes:
        drawdown = max(drawdown, outcome.drawdown, fall(peak, equity * outcome.low // UNIT))
        peak = max(peak, equity * outcome.high // UNIT)
        equity = equity * outcome.end // UNIT
        trades += outcome.trades
        ends.append(outcome.end)
    if not ends:
        raise InputError("A verdict needs at least one session.")
    return Verdict(change(UNIT, equity), drawdown, trades, change(UNIT, min(ends)), terms)
