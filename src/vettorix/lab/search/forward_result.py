"""What a search made, walked forward, on sessions that it had not seen."""

from datetime import date
from typing import Any

from attrs import field, frozen

from vettorix.infra.formats import format_bps, format_count
from vettorix.infra.serialization import to_plain
from vettorix.infra.tabular import Tabular, write_csv
from vettorix.lab.costs import Costs
from vettorix.lab.net import Net
from vettorix.lab.search.sweep import Rank
from vettorix.protocol import Rules, Terms, Verdict
from vettorix.protocol.units import UNIT, Bps
from vettorix.protocol.verdict import judge


@frozen
class WalkStep:
    """One window of a walk: the rule that was picked, and what it then made."""

    rules: Rules
    """The first row's rule, in a search of `train_days`."""
    train_days: tuple[date, ...] = field(repr=False)
    days: tuple[date, ...]
    """The sessions that it traded, unseen."""
    net: Net
    """Its figures on `days`, net of costs."""

    def to_dict(self) -> dict[str, Any]:
        """Return this as plain data."""
        return {
            "firstDay": self.days[0].isoformat(),
            "lastDay": self.days[-1].isoformat(),
            "trainDays": to_plain(self.train_days),
            "rules": self.rules.to_dict(),
            "netBps": self.net.verdict.score_bps,
            "trades": self.net.verdict.trades,
            "sessionBps": [each.outcome.return_bps for each in self.net.sessions],
        }


@frozen(kw_only=True)
class SearchWalk(Tabular):
    """What a search's picks made on sessions that they had not seen, net of costs."""

    windows: tuple[WalkStep, ...]
    rank: Rank
    rules: int
    """How many rules were searched in each window."""
    costs: Costs
    terms: Terms
    symbols: tuple[str, ...]
    simulated: bool
    derived: bool
    assumed_complete: bool
    notes: tuple[str, ...]
    """Warnings about symbols that lack data, or that a Desk may not list."""

    @property
    def days(self) -> tuple[date, ...]:
        """The unseen sessions, in order."""
        return tuple(day for each in self.windows for day in each.days)

    @property
    def net_bps(self) -> Bps:
        """The return over all of them in a row, in basis points, rounded down."""
        return self._verdict().score_bps

    @property
    def drawdown_bps(self) -> Bps:
        """The deepest fall from a peak across them, in basis points."""
        return self._verdict().drawdown_bps

    @property
    def trades(self) -> int:
        """How many trades were made in them."""
        return self._verdict().trades

    def findings(self) -> list[str]:
        """What the picks made, in sentences."""
        days, gains = len(self.days), sum(e.net.verdict.score_bps > 0 for e in self.windows)
        line = (
            f"On the {format_count(days, 'session')} that they had not seen, the picks made "
            f"{format_bps(self.net_bps)} net in {format_count(self.trades, 'trade')}, "
            f"with a drawdown of {format_bps(self.drawdown_bps, signed=False)}. "
            f"{gains} of {len(self.windows)} made money."
        )
        return [*self.notes, line]

    def curve(self) -> list[int]:
        """The equity at each round, carried over from each session to the next.

        :meta private:
        """
        curve, start = [], UNIT
        for each in (session for step in self.windows for session in step.net.sessions):
            curve += [start * equity // UNIT for _, equity in each.curve]
            start = start * each.outcome.end // UNIT
        return curve

    def to_dict(self) -> dict[str, Any]:
        """Return this as plain data, as `vettorix search --walk-forward --json` prints it."""
        return {
            "rank": self.rank.value,
            "days": to_plain(self.days),
            **self._labels(),
            "searched": self.rules,
            "netBps": self.net_bps,
            "drawdownBps": self.drawdown_bps,
            "trades": self.trades,
            "costs": self.costs.to_dict(self.symbols, self.terms.stake),
            "notes": list(self.notes),
            "windows": [each.to_dict() for each in self.windows],
        }

    def records(self) -> list[dict[str, Any]]:
        """Return a flat dict for each window, whose names are those of a search's rows."""
        return [
            {
                "firstDay": each.days[0],
                "lastDay": each.days[-1],
                "universe": " ".join(each.rules.universe),
                "sizePct": each.rules.size_pct,
                "when": each.rules.when.value,
                "entryPct": float(each.rules.entry_pct),
                "takeProfitPct": float(each.rules.take_profit_pct),
                "stopPct": float(each.rules.stop_pct),
                "trades": each.net.verdict.trades,
                "netBps": each.net.verdict.score_bps,
                **self._labels(),
            }
            for each in self.windows
        ]

    def to_csv(self) -> str:
        """Return `records` as CSV text."""
        return write_csv(self.records())

    def _labels(self) -> dict[str, bool]:
        return {
            "simulated": self.simulated,
            "derived": self.derived,
            "assumedComplete": self.assumed_complete,
        }

    def _verdict(self) -> Verdict:
        return judge(each.outcome for step in self.windows for each in step.net.sessions)
