"""What a search found, and how little that may mean."""

from datetime import date
from statistics import median_low
from typing import Any

from attrs import field, frozen

from vettorix.infra.formats import format_bps, format_count, format_share
from vettorix.infra.tabular import Tabular, write_csv
from vettorix.lab.costs import Costs
from vettorix.lab.search.rows import Row
from vettorix.lab.search.sweep import Rank, Sweep
from vettorix.protocol import Terms
from vettorix.protocol.units import BPS

_ENOUGH_SESSIONS = 10


@frozen(kw_only=True)
class Search(Tabular):
    """The best rules that a search found, with two checks on whether they are only luck."""

    top: tuple[Row, ...]
    """The best rows, best first."""
    rank: Rank
    commit_day: date
    days: tuple[date, ...]
    held_out_days: tuple[date, ...]
    """Sessions that were not searched, on which the best rows were tried."""
    by_chance: tuple[int, ...] = field(repr=False)
    """The best that any rule did in each shuffled market: passes or net bps, by the rank."""
    rules: int
    """How many rules were searched."""
    classes: int
    """How many rows they make, once rules that trade alike are joined."""
    costs: Costs
    terms: Terms
    symbols: tuple[str, ...]
    simulated: bool
    derived: bool
    assumed_complete: bool
    notes: tuple[str, ...]
    """Warnings about symbols that lack data, or that a Desk may not list."""
    best_sweep: Sweep = field(repr=False, eq=False)
    """Every class of the best row's universe and size, for the report's heat map.

    :meta private:
    """

    @property
    def best(self) -> int:
        """The first row's passes or net bps."""
        return self.top[0].pool.passes if self.rank is Rank.ODDS else self.top[0].pool.net_bps

    @property
    def matched_by_chance(self) -> int:
        """In how many shuffled markets some rule did as well as the best here."""
        return sum(each >= self.best for each in self.by_chance)

    def in_bps(self, merit: int) -> int:
        """Convert a count of passes to a share of the draws. A return stays as it is.

        :meta private:
        """
        return merit * BPS // self.top[0].pool.draws if self.rank is Rank.ODDS else merit

    def write_merit(self, merit: int) -> str:
        """Write a count of passes as a share of the draws, or a return as a percentage.

        :meta private:
        """
        is_odds = self.rank is Rank.ODDS
        return format_share(merit, self.top[0].pool.draws) if is_odds else format_bps(merit)

    def findings(self) -> list[str]:
        """What the first row is worth, and the two checks on the winners, in sentences."""
        best = self.top[0].pool
        if not best.trades:
            return [*self.notes, "No rule here does better than one that never trades."]
        gross, net = (format_share(each, best.draws) for each in (best.passes, best.net_passes))
        first = (
            f"The first passes {gross} of draws, and {net} net of costs. Over the whole pool it "
            f"makes {format_bps(best.return_bps)}, and {format_bps(best.net_bps)} net."
        )
        lines = [*self.notes, first, self._describe_held_out()]
        if self.by_chance:
            lines.append(
                f"In {self.matched_by_chance} of {len(self.by_chance)} markets whose moves go up "
                "or down by chance, the best rule does as well as the best here, "
                f"{self.write_merit(self.best)}. Their median is "
                f"{self.write_merit(median_low(self.by_chance))}."
            )
        return lines

    def _describe_held_out(self) -> str:
        rows, days = [(e.pool, e.held_out) for e in self.top if e.held_out], self.held_out_days
        if not rows:
            return "No session was held out, so nothing here shows that a rule will last."
        span, count = " to ".join(map(str, dict.fromkeys([days[0], days[-1]]))), len(rows)
        gains = sum(out.net_bps > 0 for _, out in rows)
        line = f"On the {format_count(len(days), 'session')} {span}, not searched, "
        line += f"{gains} of the top {count} made money net."
        if draws := rows[0][1].draws:
            there = format_share(sum(out.passes for _, out in rows), draws * count)
            here = format_share(sum(pool.passes for pool, _ in rows), rows[0][0].draws * count)
            line += f" Of the {draws:,} draws there {there} pass, against {here} in the pool."
        return line + " So few sessions say little." * (len(days) < _ENOUGH_SESSIONS)

    def to_dict(self) -> dict[str, Any]:
        """Return this as plain data, as `vettorix search --json` prints it."""
        return {
            "rank": self.rank.value,
            "commitDay": self.commit_day.isoformat(),
            "days": [day.isoformat() for day in self.days],
            "heldOutDays": [day.isoformat() for day in self.held_out_days],
            "simulated": self.simulated,
            "derived": self.derived,
            "assumedComplete": self.assumed_complete,
            "searched": self.rules,
            "classes": self.classes,
            "costs": self.costs.to_dict(self.symbols, self.terms.stake),
            "shuffled": {"best": list(self.by_chance), "asGood": self.matched_by_chance},
            "notes": list(self.notes),
            "top": [row.to_dict() for row in self.top],
        }

    def records(self) -> list[dict[str, Any]]:
        """Return a flat dict for each row, for `pandas.DataFrame`."""
        rows = enumerate(self.top, start=1)
        labels = {"simulated": self.simulated, "assumedComplete": self.assumed_complete}
        labels["derived"] = self.derived
        return [{"rank": n, **row.to_record(), **labels} for n, row in rows]

    def to_csv(self) -> str:
        """Return `records` as CSV text."""
        return write_csv(self.records())
