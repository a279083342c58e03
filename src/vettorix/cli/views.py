"""A runner's report, the firm's queue and a Desk's terms, laid out for a terminal."""

from collections.abc import Iterator, Sequence
from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text

from vettorix.chain.contracts.desk_check import NO_TRADE_GUARD
from vettorix.chain.contracts.desk_overview import DeskStatus
from vettorix.cli.desk_views import describe_forward_status
from vettorix.infra.formats import (
    format_bps,
    format_cash,
    format_count,
    format_duration,
    format_price,
    format_share,
    format_time,
    format_units,
    format_usdg,
)
from vettorix.infra.text import printable
from vettorix.lab.funding_queue import QueuedPass
from vettorix.lab.summaries import describe_net
from vettorix.protocol import Terms
from vettorix.protocol.units import CASH_DECIMALS, UNIT
from vettorix.render.terminal import make_table, price_warnings
from vettorix.roles import Report
from vettorix.roles.runner.journal import JournalEntry
from vettorix.roles.runner.report import Comparison

_ACTIONS = {"entry": "buy", "strategy": "sell"}


def render_report(report: Report) -> RenderableType:
    """Each trade beside the replay's or the backtest's, why they differ, and the totals."""
    trades = make_table("Symbol", "By", "UTC", "Action", "Fill", "USDG", "Fee")
    for each in report.symbols:
        for place, row in enumerate(_rows(each, report)):
            trades.add_row("" if place else each.symbol, *row)
    notes = [Text(f"{e.symbol}: {text}") for e in report.symbols for text in e.differences]
    if report.failure:
        notes.append(Text(f"The strategy failed, which ended the buying. {report.failure}", "red"))
    other = "A backtest of the same orders" if report.is_strategy else "The replay"
    score = report.replay.score_bps if report.replay else report.backtest_bps
    makes = "nothing known" if score is None else format_bps(score)
    gas = format_units(round(report.gas_cost, -10), 18)
    total = (
        f"Made {format_bps(report.return_bps)} after {format_usdg(report.fees)} of pool fees, and "
        f"before {gas} ETH of gas. {other} makes {makes}."
    )
    title = f"\n{report.day}" + ", on paper" * report.paper
    title += ", SIMULATED prices" * report.simulated
    title += ", DERIVED rounds" * report.derived
    body = trades if trades.row_count else Text("No trade.")
    return Group(Text(title, "bold"), body, *notes, Text(total))


def render_queue(waiting: Sequence[QueuedPass]) -> RenderableType:
    """Two lines a pass: as the exam counts it, and net of costs."""
    headers = "Exam", "Score\nNet", "Odds\nNet", "Pool\nNet", "Break-\neven", "Attempts\nRe-arms"
    table, notes = make_table(*headers), []
    for each in waiting:
        attempts, rearms = ("/".join(map(str, c.values())) for c in (each.attempts, each.rearms))
        gross, net = [""] * 4, [""] * 4
        if each.drawn and (odds := each.odds):
            fee = odds.pool.net.break_even_bps
            gross = _beside(
                each.drawn.result.score_bps, odds.passes, odds.draws, odds.pool.result.score_bps
            )
            net = _beside(
                each.drawn.net.verdict.score_bps,
                odds.net.passes,
                odds.draws,
                odds.pool.net.verdict.score_bps,
            )
            gross.append("no profit" if fee is None else format_bps(fee, signed=False))
            net.append("")
            notes.append(Text(f"{each.exam.id}: {each.drawn.result.rules}", "dim"))
        table.add_row(str(each.exam.id), *gross, attempts)
        table.add_row("", *net, rearms, style="dim")
        if each.fault:
            notes.append(Text(f"{each.exam.id}: {printable(each.fault)}", "bold red"))
    legend = "Pool is all of its days in a row. Attempts are of its sender, agent and payee."
    paid = dict.fromkeys(describe_net(each.drawn.net) for each in waiting if each.drawn)
    notes += (Text(line, "dim") for line in paid)
    simulated = any(each.drawn and each.drawn.result.simulated for each in waiting)
    derived = any(each.drawn and each.drawn.result.derived for each in waiting)
    return Group(table, Text(legend), *notes, *price_warnings(simulated, False, derived))


def describe_odds(waiting: QueuedPass) -> list[str]:
    """What a firm should know of one pass before it stakes it."""
    lines = [waiting.fault] if waiting.fault else []
    if waiting.drawn and (odds := waiting.odds):
        net, gross = (format_share(n, odds.draws) for n in (odds.net.passes, odds.passes))
        own, pool = (format_bps(e.net.verdict.score_bps) for e in (waiting.drawn, odds.pool))
        lines += [
            f"Rules: {waiting.drawn.result.rules}",
            f"Net odds: {net} of its {odds.draws:,} possible draws pass, and {gross} before costs.",
            f"Net return: {own} on its own three days, and {pool} on the whole pool of days.",
            describe_net(waiting.drawn.net),
        ]
        lines += ["The prices are SIMULATED."] * waiting.drawn.result.simulated
        lines += ["The rounds are DERIVED from minute bars."] * waiting.drawn.result.derived
    attempts = ", ".join(f"{count} by its {role}" for role, count in waiting.attempts.items())
    return [*lines, f"Attempts: {attempts}."]


def describe_terms(terms: Terms, *, guards_trades: bool) -> list[str]:
    """Every term, in USDG and percent."""
    percent = partial(format_bps, signed=False)
    exam = (
        f"Exam: three of {terms.pool_days} days. A pass needs {format_bps(terms.min_return_bps)} "
        f"and {format_count(terms.min_trades, 'trade')}, with a drawdown of at most "
        f"{percent(terms.max_drawdown_bps)} and no session under "
        f"{format_bps(terms.worst_session_bps)}"
    )
    if terms.worst_session_bps > 0:
        exam += ". WARNING: so every session must gain that much. Did you mean a negative limit?"
    accounts = (
        f"Accounts: {terms.seats} of {format_usdg(terms.stake)}, each for "
        f"{format_duration(terms.term_seconds)}, with {percent(terms.payee_bps)} of the profit to "
        "the payee"
    )
    trades = (
        f"Trades: at most {format_usdg(terms.max_per_trade)} each and "
        f"{format_usdg(terms.max_per_day)} a day, from {terms.active_from:02}:00 to "
        f"{terms.active_to:02}:00 UTC, within {percent(terms.max_slippage_bps)} of the pool's mean"
    )
    return [exam, accounts, trades, f"Guard: {describe_guard(terms, guards_trades=guards_trades)}"]


def describe_guard(terms: Terms, *, guards_trades: bool) -> str:
    """The loss limit, the feed band and the grace."""
    if terms.guard is None or terms.floor is None:
        return "none: this Desk is of version 0.1.0"
    limit = format_bps(terms.guard.loss_limit_bps, signed=False)
    return (
        f"a loss limit of {limit} (a floor of {format_usdg(terms.floor)}), a feed band of "
        f"{format_bps(terms.guard.feed_band_bps, signed=False)}, and a grace of "
        f"{format_duration(terms.guard.grace_seconds)}"
        + ("" if guards_trades else f". WARNING: on this factory {NO_TRADE_GUARD}")
    )


def _beside(score: int, passes: int, draws: int, pool: int) -> list[str]:
    return [format_bps(score), format_share(passes, draws), format_bps(pool)]


def _rows(comparison: Comparison, report: Report) -> Iterator[tuple[str, ...]]:
    by, shown = "paper" if report.paper else "vault", set[JournalEntry]()
    for outcome in comparison.orders:
        shown |= {*outcome.entries}
        yield from (_row(by, entry) for entry in outcome.entries)
        if fill := outcome.backtest:
            action = "buy" if fill.amount > 0 else "sell" if fill.order else "session end"
            usdg = (
                format_cash(n * report.cash // UNIT, CASH_DECIMALS) for n in (fill.cash, fill.fee)
            )
            yield "backtest", _clock(fill.at), action, format_price(fill.round.answer), *usdg
    yield from (_row(by, entry) for entry in comparison.entries if entry not in shown)
    if trade := comparison.replay:
        yield "replay", _clock(trade.entry_round.updated_at), "buy", format_price(trade.entry_price)
        action, price = trade.reason.replace("_", " "), format_price(trade.exit_price)
        yield "replay", _clock(trade.exit_round.updated_at), action, price


def _row(by: str, entry: JournalEntry) -> tuple[str, ...]:
    done, at = entry.done, _clock(entry.intent.at)
    if done.refusal:
        return by, at, f"{done.side} refused"
    amounts = (format_cash(each, CASH_DECIMALS) for each in (done.usdg, done.fee))
    action = _ACTIONS.get(entry.intent.reason) or entry.intent.reason.replace("_", " ")
    return by, at, action, format_price(done.price), *amounts


def _clock(timestamp: int) -> str:
    return format_time(timestamp)[11:16]


def describe_status(status: DeskStatus, network_name: str) -> list[str]:
    """Lay out a Desk's roles, money, symbols and accounts."""
    desk, terms = status.overview, status.overview.terms
    symbols = (each.symbol + " (not offered)" * (not each.allowed) for each in desk.listings)
    counts = (f"{len(ids)} {name}" for name, ids in status.exams.items())
    lines = [
        f"Desk {desk.desk} on {network_name}",
        f"  Firm      {desk.firm}",
        *[f"            offered to {status.offered_to}, not yet accepted"]
        * bool(status.offered_to),
        f"  Grader    {desk.grader}",
        f"  Treasury  {format_usdg(desk.treasury)}, beside {format_usdg(status.owed)} owed",
        f"  Stock     {', '.join(map(str, status.stock)) or 'none'}",
        f"  Seats     {desk.free_seats} free of {terms.seats}, at {format_usdg(terms.stake)} each",
        f"  Guard     {describe_guard(terms, guards_trades=desk.guards_trades)}",
        f"  Symbols   {', '.join(symbols)}",
        f"  Exams     {', '.join(counts) or 'none'}",
    ]
    if status.forward:
        lines += "", *describe_forward_status(status.forward)
    for account in status.accounts:
        lines += "", *account.lines()
    for exam_id, unsold in status.unsold.items():
        lines += "", f"Exam {exam_id} is settled. {unsold}"
    return lines
