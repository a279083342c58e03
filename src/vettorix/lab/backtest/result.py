"""What a backtest found."""

import statistics
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any

from attrs import frozen

from vettorix.infra.formats import format_bps, format_count, format_number, format_usdg
from vettorix.infra.serialization import Serializable, to_plain
from vettorix.infra.tabular import Tabular, html_table
from vettorix.lab.backtest.figures import BuyAndHold, deepest_fall, sharpe_ratio
from vettorix.lab.backtest.play import Played, Player, SessionTapes
from vettorix.lab.backtest.trades import RoundTrips, round_trips
from vettorix.lab.costs import Costs
from vettorix.protocol.calendar import Session
from vettorix.protocol.forward import Ending, ForwardFill, ForwardOrder
from vettorix.protocol.tape import Tape
from vettorix.protocol.terms import ForwardTerms
from vettorix.protocol.units import BPS, CASH_DECIMALS, UNIT, Bps, change


@frozen
class TunedWindow(Serializable):
    """One step of a walk forward: the parameters that did best, and what they then made unseen."""

    first_day: date
    """The first session that it traded. It was chosen on those just before."""
    last_day: date
    params: Mapping[str, Any]
    train_bps: Bps
    """Its return on the sessions that chose it, which flatters it."""
    test_bps: Bps
    """Its return on these sessions."""


@frozen(kw_only=True, eq=False, repr=False)
class Backtest(Tabular):
    """What a strategy made on past prices, net of costs, as `backtest` returns it.

    Integer amounts are on a book that began with 100,000,000, which stands for the stake. `trades`
    and `to_frame`, the equity curve, are in dollars.
    """

    name: str
    params: Mapping[str, Any]
    """The strategy's parameters, but for any that `windows` chose."""
    windows: tuple[TunedWindow, ...]
    """Each step of a walk forward. The figures are then those of the unseen sessions alone."""
    shuffled: tuple[int, ...]
    """The worth that the same strategy ended with in each shuffled market."""
    notes: tuple[str, ...]
    """Whatever makes the figures mean less than they seem to, in sentences."""
    _player: Player
    _played: Played
    _sessions: Sequence[Session]
    _market: SessionTapes

    @property
    def symbols(self) -> tuple[str, ...]:
        """What the strategy watched."""
        return self._player.symbols

    @property
    def sessions(self) -> tuple[Session, ...]:
        """The sessions that were traded, up to the end of an exam."""
        return tuple(self._sessions[: len(self._played.ends)])

    @property
    def stake(self) -> int:
        """What it began with, in USDG units."""
        return self._player.stake

    @property
    def costs(self) -> Costs:
        """What its trades paid. An exam pays only the fees."""
        return self._player.costs

    @property
    def orders(self) -> tuple[ForwardOrder, ...]:
        """Every order that was taken, in the order given."""
        return tuple(self._played.book.orders)

    @property
    def fills(self) -> tuple[ForwardFill, ...]:
        """Every buy and sale."""
        return tuple(self._played.book.fills)

    @cached_property
    def trades(self) -> RoundTrips:
        """Each position from its first buy to its last sale, in dollars."""
        return RoundTrips(round_trips(self._played.book.fills, self.stake))

    @property
    def worth(self) -> int:
        """What was left at the end, after every cost."""
        return max(self._played.ends[-1], 0)

    @property
    def score_bps(self) -> Bps:
        """The return, in basis points, rounded down."""
        return change(UNIT, self.worth)

    @cached_property
    def curve(self) -> tuple[int, ...]:
        """The worth after each round and each close: equity, less the fee on selling it."""
        worths = self._played.worths
        return tuple(worths if min(worths) >= 0 else (max(each, 0) for each in worths))

    @property
    def times(self) -> tuple[int, ...]:
        """The time of each point of `curve`, in Unix seconds."""
        return tuple(self._played.times)

    @cached_property
    def drawdown_bps(self) -> Bps:
        """The deepest fall of `curve` from a peak, in basis points."""
        return deepest_fall(self.curve)

    @cached_property
    def sharpe(self) -> float | None:
        """The sessions' mean return over its deviation, for a year. None under five sessions."""
        return sharpe_ratio([max(each, 0) for each in self._played.ends])

    @property
    def fees_paid(self) -> int:
        """What the pools kept."""
        return sum(fill.fee for fill in self._played.book.fills)

    @property
    def impact_paid(self) -> int:
        """What was lost by moving the pools, and as slippage."""
        return sum(fill.impact for fill in self._played.book.fills)

    @property
    def gas_paid(self) -> int:
        """What the gas of `costs` came to."""
        return self._player.gas * len(self._played.book.fills)

    @property
    def buy_and_hold_bps(self) -> Bps:
        """The return of equal parts of the symbols, held throughout and overnight, after costs."""
        return change(UNIT, self.buy_and_hold.worth)

    @cached_property
    def buy_and_hold(self) -> BuyAndHold:
        """:meta private:"""
        return BuyAndHold(self._player, self._market, self._played.times[-1])

    @property
    def as_good_by_luck(self) -> int:
        """In how many of the `shuffled` markets it did as well, or for an exam passed."""
        needed = UNIT * (BPS + self.exam.target_bps) // BPS if self.exam else self.worth
        return sum(max(worth, 0) >= needed for worth in self.shuffled)

    @property
    def exam(self) -> ForwardTerms | None:
        """The terms, if it was run as a forward exam."""
        return self._player.terms if self._player.is_exam else None

    @property
    def ending(self) -> Ending | None:
        """How the exam ended. None if it was not one."""
        return self._played.book.ending if self.exam else None

    @property
    def passed(self) -> bool | None:
        """Whether the exam reached its target. None if it was not one."""
        return self.ending is Ending.TARGET if self.exam else None

    @property
    def simulated(self) -> bool:
        """Whether any price was made up."""
        return any(tape.simulated for tape in self._tapes)

    @property
    def derived(self) -> bool:
        """Whether any round was worked out from bars, and so never published."""
        return any(tape.derived for tape in self._tapes)

    @property
    def assumed_complete(self) -> bool:
        """Whether rounds may be missing."""
        return any(tape.gap for tape in self._tapes)

    @property
    def _tapes(self) -> list[Tape]:
        return [tape for tapes in self._market for tape in tapes]

    def summary(self) -> dict[str, str]:
        """Return the main figures as text, by name."""
        paid = {"Pool fees": self.fees_paid}
        paid |= {} if self.exam else {"Price impact": self.impact_paid}
        paid |= {"Gas": self.gas_paid} if self.costs.gas else {}
        held = sum(bool(self._played.book.value(symbol)) for symbol in self.symbols)
        return {
            "Return": format_bps(self.score_bps),
            "Buy and hold": format_bps(self.buy_and_hold_bps),
            "Drawdown": format_bps(self.drawdown_bps, signed=False),
            "Sharpe": format_number(self.sharpe),
            "Trades": f"{len(self.trades):,}" + f", and {held} still open" * bool(held),
            **{name: self._format_paid(amount) for name, amount in paid.items()},
        }

    def findings(self) -> list[str]:
        """Say in sentences how an exam ended, how the result compares with luck, and the notes."""
        lines = [_describe_ending(self, self.exam)] if self.exam else []
        if self.windows:
            trained = round(statistics.fmean(each.train_bps for each in self.windows))
            tested = round(statistics.fmean(each.test_bps for each in self.windows))
            lines.append(
                f"On average a choice made {format_bps(trained)} in the window that chose it, and "
                f"{format_bps(tested)} in the one after. Only those later windows are counted."
            )
        if self.shuffled:
            median = change(UNIT, max(statistics.median_low(self.shuffled), 0))
            lines.append(
                f"In {self.as_good_by_luck} of {len(self.shuffled):,} markets whose moves go up or "
                f"down by chance, it {'passes' if self.exam else 'does as well'}. "
                f"Its median there is {format_bps(median)}."
            )
        return [*lines, *self.notes]

    def records(self) -> list[dict[str, Any]]:
        """Return the equity curve: the `time` in UTC and the `worth` in dollars at each round."""
        scale = self.stake / UNIT / 10**CASH_DECIMALS
        return [
            {"time": datetime.fromtimestamp(at, UTC), "worth": worth * scale}
            for at, worth in zip(self.times, self.curve, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return this as plain data, as `vettorix backtest --json` prints it."""
        exam = {}
        if self.exam:
            exam = {"terms": self.exam, "passed": self.passed, "ending": self.ending}
        document: dict[str, Any] = to_plain(
            {
                "strategy": self.name,
                "params": dict(self.params),
                "symbols": self.symbols,
                "start": self.sessions[0].day,
                "lastDay": self.sessions[-1].day,
                "simulated": self.simulated,
                "derived": self.derived,
                "assumedComplete": self.assumed_complete,
                **exam,
                "worth": self.worth,
                "scoreBps": self.score_bps,
                "buyAndHoldBps": self.buy_and_hold_bps,
                "drawdownBps": self.drawdown_bps,
                "sharpe": self.sharpe,
                "trades": len(self.trades),
                "feesPaid": self.fees_paid,
                "impactPaid": self.impact_paid,
                "gasPaid": self.gas_paid,
                "costs": self.costs.to_dict(self.symbols, self.stake),
                "shuffles": len(self.shuffled),
                "asGoodByLuck": self.as_good_by_luck,
                "notes": self.notes,
                "windows": self.windows,
                "sessions": [
                    {"day": session.day, "worth": max(worth, 0)}
                    for session, worth in zip(self.sessions, self._played.ends, strict=True)
                ],
                "orders": self.orders,
                "fills": self.fills,
            }
        )
        return document

    def __repr__(self) -> str:
        figures = ", ".join(f"{name.lower()} {text}" for name, text in self.summary().items())
        return f"<Backtest of {self.name}: {figures}>"

    def _repr_html_(self) -> str:
        marks = {"SIMULATED": self.simulated, "DERIVED": self.derived}
        title = ", ".join([self.name, *(f"{mark} prices" for mark in marks if marks[mark])])
        findings = [[line] for line in self.findings()]
        return html_table([title, ""], self.summary().items()) + html_table([], findings)

    def _format_paid(self, amount: int) -> str:
        share = format_bps(round(amount * BPS / UNIT), signed=False)
        units = amount * self.stake // UNIT
        return f"{share} ({format_usdg(round(units, -4) or units)})"


def _describe_ending(result: Backtest, terms: ForwardTerms) -> str:
    day, target = result.sessions[-1].day, format_bps(terms.target_bps)
    if result.ending is Ending.TARGET:
        return f"PASS: it reached the target of {target} on {day}."
    if result.ending is Ending.FLOOR:
        return f"FAIL: it fell to the floor of {format_bps(-terms.floor_bps)} on {day}."
    count = len(result.sessions)
    short = f" A real exam has {terms.sessions}." * (count < terms.sessions)
    return f"FAIL: it did not reach {target} in {format_count(count, 'session')}.{short}"
