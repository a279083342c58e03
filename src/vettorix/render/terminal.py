"""A result as tables for a terminal."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from vettorix.infra.formats import format_bps, format_count, format_price
from vettorix.protocol import Check, Condition, EntryOutcome, Outcome, Result, Round, Verdict
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.terms import SESSIONS_PER_EXAM
from vettorix.render.curve import Curve

_LIKELY_PRICES = range(10**6, 10**14)
_TEXT = {
    "",
    "Action",
    "By",
    "Condition",
    "Day",
    "Needed",
    "Rounds",
    "Score",
    "Symbol",
    "Time (UTC)",
}
_TEXT |= {"Draws that miss", "From", "Rule", "UTC", "Why it did not trade"}


def render_result(
    result: Result, *, detailed: bool = True, net: tuple[Verdict, Sequence[Outcome]] | None = None
) -> RenderableType:
    """Sessions, checks and verdict; if `detailed`, also each trade and the equity curve.

    `net` is set beside them: the same sessions' verdict and outcomes, net of costs.
    """
    parts: list[RenderableType] = [_sessions(result, net[1] if net else ())]
    if detailed:
        parts += _details(result)
    notes = [_verdict(result), *warnings(result)]
    if detailed and result.result_hash:
        notes.append(Text(f"Result hash {to_hex(result.result_hash)}", "dim"))
    parts += [_checks(result, net[0].checks if net else ()), Group(*notes)]
    return Group(*(piece for part in parts for piece in (Text(), part)))


def _details(result: Result) -> Iterator[RenderableType]:
    if result.trades:
        yield _trades(result)
    idle = make_table("Day", "Symbol", "Why it did not trade")
    for each in result.sessions:
        for report in each.symbols:
            if report.entry is not EntryOutcome.TRADED:
                idle.add_row(str(each.session.day), report.symbol, Text(report.why))
    if idle.row_count:
        yield idle
    if marks := result.marks:
        first, last = (_clock(mark.round, "%Y-%m-%d %H:%M UTC") for mark in (marks[0], marks[-1]))
        curve = Curve([mark.equity for mark in marks], first, last)
        yield Group(Text(" Equity at each round, from 100", "bold"), curve)


def _sessions(result: Result, net: Sequence[Outcome]) -> Table:
    table = make_table("Day", "Return", *["Net"] * bool(net), "Drawdown", "Trades", "Rounds")
    for place, each in enumerate(result.sessions):
        table.add_row(
            str(each.session.day),
            signed(each.outcome.return_bps),
            *(signed(outcome.return_bps) for outcome in net[place : place + 1]),
            format_bps(each.outcome.drawdown, signed=False),
            str(each.outcome.trades),
            ", ".join(f"{report.symbol} {report.rounds}" for report in each.symbols),
        )
    return table


def _trades(result: Result) -> Table:
    table = make_table("Time (UTC)", "Symbol", "Action", "Round", "Threshold", "Fill", "Return")
    for trade in result.trades:
        table.add_row(
            _clock(trade.entry_round, "%m-%d %H:%M"),
            trade.symbol,
            "buy",
            str(trade.entry_round.number),
            format_price(trade.entry_threshold),
            format_price(trade.entry_price),
        )
        table.add_row(
            _clock(trade.exit_round, "      %H:%M"),
            "",
            trade.reason.replace("_", " "),
            str(trade.exit_round.number),
            "" if trade.exit_threshold is None else format_price(trade.exit_threshold),
            format_price(trade.exit_price),
            signed(trade.return_bps),
        )
    return table


def _checks(result: Result, net: Sequence[Check]) -> Table:
    table = make_table("Condition", "Result", "Needed", "Margin", "", *["Net"] * bool(net))
    for place, check in enumerate(result.checks):
        bound = "at most" if check.condition is Condition.DRAWDOWN else "at least"
        table.add_row(
            check.condition.replace("_", " "),
            _figure(check, check.value),
            f"{bound} {_figure(check, check.limit)}",
            f"{check.margin:+}"
            if check.condition is Condition.TRADES
            else format_bps(check.margin),
            Text("met", "green") if check.passed else Text("missed", "red"),
            *(Text(_figure(c, c.value), "" if c.passed else "red") for c in net[place : place + 1]),
        )
    return table


def _verdict(result: Result) -> Text:
    word, style = ("PASS", "bold green") if result.passed else ("FAIL", "bold red")
    count = len(result.sessions)
    text = f": {format_bps(result.score_bps)} over {format_count(count, 'session')}, before fees."
    if result.draw is None:
        text += f" An exam is {SESSIONS_PER_EXAM} drawn sessions."
    return Text.assemble((word, style), text)


def warnings(result: Result) -> Iterator[Text]:
    """Why the prices may not be trusted."""
    yield from price_warnings(result.simulated, result.assumed_complete, result.derived)
    for each in result.sessions:
        for tape in each.tapes:
            if tape.gap:
                yield Text(f"  {each.session.day} {tape.symbol}: {tape.gap}.", "yellow")
    opens = {(each.symbol, each.open) for day in result.sessions for each in day.symbols}
    if odd := sorted({name for name, price in opens if price and price not in _LIKELY_PRICES}):
        yield Text(f"{', '.join(odd)}: under a cent or over $1,000,000. Check the units.", "yellow")


def price_warnings(simulated: bool, assumed_complete: bool, derived: bool) -> Iterator[Text]:
    """The labels that such prices carry wherever they show."""
    if simulated:
        yield Text("SIMULATED prices: this says nothing about the real market.", "yellow")
    if derived:
        yield Text("DERIVED from minute bars: the feeds' own rounds would differ.", "yellow")
    if assumed_complete:
        yield Text("ASSUMED COMPLETE: rounds may be missing, so an exam may differ.", "yellow")


def make_table(*headers: str) -> Table:
    """An empty table in the house style."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for header in headers:
        # Folded, not cut: a figure that ends in an ellipsis would be a wrong figure.
        table.add_column(header, justify="left" if header in _TEXT else "right", overflow="fold")
    return table


def _figure(check: Check, value: int) -> str:
    if check.condition is Condition.TRADES:
        return str(value)
    return format_bps(value, signed=check.condition is not Condition.DRAWDOWN)


def signed(bps: int) -> Text:
    """A return, in its colour."""
    return Text(format_bps(bps), "green" if bps > 0 else "red" if bps < 0 else "")


def _clock(round_: Round, pattern: str) -> str:
    return datetime.fromtimestamp(round_.updated_at, UTC).strftime(pattern)
