"""What `practice`, `odds` and `search` share: where prices come from, costs, and the report."""

import functools
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import click

from vettorix.cli import options
from vettorix.cli.output import say
from vettorix.infra.environment import to_path
from vettorix.infra.files import require_replaceable, write_file
from vettorix.lab import Costs
from vettorix.lab.costs import MAX_FEE_BPS
from vettorix.protocol import RoundSource, Session, Terms
from vettorix.protocol.amounts import to_units
from vettorix.protocol.calendar import to_day, trading_days_before
from vettorix.protocol.terms import DEFAULT_TERMS
from vettorix.protocol.units import CASH_DECIMALS
from vettorix.rounds import Rounds

if TYPE_CHECKING:
    from vettorix.chain import Feeds


def cost_options(command: options.F) -> options.F:
    """Add --slippage-bps and --gas."""
    text = "For the net figures: lost on each buy and sale, beside the pool's fee."
    slippage = options.number_option("--slippage-bps", 0, text, (0, MAX_FEE_BPS))
    gas = click.option(
        "--gas", metavar="USDG", default="0", help="For the net figures: paid for each, as 0.05."
    )
    return slippage(gas(command))


def read_costs(slippage_bps: int, gas: str, fees: Mapping[str, int]) -> Costs:
    """Read them."""
    return Costs(fees=fees, slippage_bps=slippage_bps, gas=to_units(gas, CASH_DECIMALS, "USDG"))


class Bench:
    """A command's prices, terms and costs. Nothing is read until `open`."""

    rounds: "Rounds | Feeds"
    name: str
    costs: Costs
    terms: Terms

    def __init__(self, flags: dict[str, Any]) -> None:
        self._flags = flags
        self.as_json: bool = flags["as_json"]
        self.report_path = None if flags["report"] is None else to_path(flags["report"])
        options.require_one_source(flags["network"], flags["rounds"], flags["simulated"])
        if self.report_path:
            require_replaceable(self.report_path, 'content="Vettorix report"', "a report")

    def open(self, symbols: Sequence[str], until: date | None) -> RoundSource:
        """Reach the prices. On a network that names a Desk, its terms are taken too."""
        flags, fees = self._flags, {}
        self.terms = options.read_terms(flags["terms"])
        found = options.read_rounds(flags["rounds"], flags["simulated"], flags["assume_complete"])
        if flags["simulated"]:
            found = Rounds.simulated(symbols=symbols, until=until)
        if found:
            self.rounds, self.name = found, found.name
        else:
            from vettorix.chain import Desk, Feeds

            network, node = options.connect(flags["network"], flags["rpc"])
            self.rounds, self.name = Feeds.of(network, node), f"the feeds on {network.name}"
            fees = {symbol: stock.fee for symbol, stock in network.symbols.items()}
            if network.desk and self.terms is DEFAULT_TERMS:
                self.terms = Desk.connect(network, node=node).terms
        self.costs = read_costs(flags["slippage_bps"], flags["gas"], fees)
        return self.rounds

    def load(self, symbols: Sequence[str], days: Sequence[date | Session]) -> None:
        """From a chain, read many sessions together."""
        if not isinstance(self.rounds, Rounds):
            self.rounds.load(symbols, days)

    def open_pool(self, symbols: Sequence[str], commit_day: str | None, after: int = 0) -> date:
        """Reach a commit's pool, and return its day. A simulation runs on for `after` days."""
        day = None if commit_day is None else to_day(commit_day)
        self.open(symbols, day and day + timedelta(days=after))
        day = day or self.rounds.last_session(symbols).day + timedelta(days=1)
        self.load(symbols, trading_days_before(day, self.terms.pool_days))
        return day

    def report(self, page: Callable[[], str]) -> None:
        """Write --report, if it was given."""
        if self.report_path:
            write_file(self.report_path, page())
            say(f"Wrote {self.report_path}.")


_OPTIONS = {
    "rounds": options.rounds_option,
    "simulated": options.simulated_option,
    "network rpc": options.network_options,
    "assume_complete": options.assume_complete_option,
    "terms": options.terms_option,
    "slippage_bps gas": cost_options,
    "report": click.option("--report", metavar="FILE.html", help="Also write a page with charts."),
    "as_json": options.json_option,
}


def on_a_bench(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options, and pass them as a first argument, a `Bench`."""

    @functools.wraps(command)
    def wrapped(**flags: Any) -> None:
        shared = {name: flags.pop(name) for names in _OPTIONS for name in names.split()}
        command(Bench(shared), **flags)

    decorated: Callable[..., None] = wrapped
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated
