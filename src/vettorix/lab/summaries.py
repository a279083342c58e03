"""The lab's findings in sentences, for a terminal and a page alike."""

from collections import Counter
from collections.abc import Iterable

from vettorix.infra.formats import format_bps, format_count, format_percent, format_usdg
from vettorix.lab.costs import MAX_FEE_BPS, Costs, FillPrices
from vettorix.lab.net import Net
from vettorix.lab.odds import Odds
from vettorix.protocol import Tape, Terms
from vettorix.protocol.depth import Depth
from vettorix.protocol.terms import DEFAULT_SYMBOLS
from vettorix.protocol.units import UNIT
from vettorix.protocol.verdict import Check, Condition, Verdict

_MAX_DAYS_NAMED = 5


def describe_net(net: Net) -> str:
    """What "net" means for a practice."""
    return describe_costs(net.costs, net.symbols, net.verdict.terms)


def describe_costs(costs: Costs, symbols: tuple[str, ...], terms: Terms) -> str:
    """What "net" means for rules, and which of their buys an account could not make."""
    how = "Net trades as an account would: with no hindsight, selling 15 minutes before the close"
    paid = describe_charges(costs, symbols, terms.stake)
    lines = [f"{how}. On each buy and sale it pays {paid}."]
    for symbol in symbols:
        pool = FillPrices.of(costs, symbol, terms)
        if not pool.depth.above:
            lines.append(f"The pool of {symbol} is empty, so net never buys it.")
        elif pool.buy(UNIT, UNIT) is None:
            limit = format_bps(pool.limit_bps, signed=False)
            lines.append(
                f"The pool of {symbol} is too thin for this stake: net skips a buy whose impact "
                f"is over {limit}, as a vault would."
            )
    return " ".join(lines)


def describe_charges(costs: Costs, symbols: tuple[str, ...], stake: int) -> str:
    """What each trade pays, as a phrase: fees, impact at `stake`, and any slippage and gas."""
    fees = ", ".join(f"{symbol} {costs.fee(symbol) / 10_000:g}%" for symbol in symbols)
    impacts = ", ".join(_describe_impact(symbol, costs.depth(symbol), stake) for symbol in symbols)
    paid = [f"pool fees ({fees})"]
    paid += [f"{format_bps(costs.slippage_bps, signed=False)} slippage"] * bool(costs.slippage_bps)
    paid += [f"{format_usdg(costs.gas)} of gas"] * bool(costs.gas)
    paid += [f"price impact at a stake of {format_usdg(stake)} (to buy with all of it: {impacts})"]
    return " and ".join(paid)


def _describe_impact(symbol: str, depth: Depth, stake: int) -> str:
    share = format_percent(depth.loss(stake) / stake, signed=False)
    source = "the pool's" if depth.source == "pool" else depth.source
    return f"{symbol} {share} by {source} depth" if depth.above else f"{symbol} has no depth"


def describe_break_even(net: Net) -> str:
    """The fee that the trades can bear."""
    if not net.verdict.trades:
        return "Live, it makes no trade."
    if net.break_even_bps is None:
        return "Traded live, it would lose even with no pool fee."
    fee = format_bps(net.break_even_bps, signed=False) + " or more" * (
        net.break_even_bps == MAX_FEE_BPS
    )
    return f"It breaks even at a pool fee of {fee}."


def describe_missed(verdict: Verdict) -> list[str]:
    """A sentence for each condition of a pass that was missed."""
    return [_describe_miss(check) for check in verdict.checks if not check.passed]


def _describe_miss(check: Check) -> str:
    if check.condition is Condition.TRADES:
        made = format_count(check.value, "trade")
        return f"It made {made}, and a pass needs at least {check.limit}."
    is_cap = check.condition is Condition.DRAWDOWN
    value, limit = (format_bps(each, signed=not is_cap) for each in (check.value, check.limit))
    needs = "allows at most" if is_cap else "needs at least"
    return f"Its {check.condition.replace('_', ' ')} was {value}, and a pass {needs} {limit}."


def describe_odds(odds: Odds) -> list[str]:
    """Why draws fail, and what the passes rest on."""
    lines = describe_symbols(t for each in odds.pool.result.sessions for t in each.tapes)
    if worst := odds.exam.fails_most:
        name, count = worst.replace("_", " "), odds.exam.failures[worst]
        lines.append(f"The condition that fails most often is {name}: {count:,} draws miss it.")
    if len(days := odds.carrying) > _MAX_DAYS_NAMED:
        lines.append(
            f"The passes rest on many days. The one that they include most often is {days[0]}."
        )
    elif days:
        named = "one of " * (len(days) > 1) + ", ".join(map(str, days))
        lines.append(f"A draw passes only if its three days include {named}.")
    return lines


def describe_symbols(tapes: Iterable[Tape]) -> list[str]:
    """Why a symbol's figures may say nothing about the rules. There is a tape for each session."""
    tapes = list(tapes)
    sessions = Counter(tape.symbol for tape in tapes)
    empty = Counter(tape.symbol for tape in tapes if tape.no_data)
    lines = [
        f"{s} has no data in {n} of the {format_count(sessions[s], 'session')}."
        for s, n in empty.items()
    ]
    return [*lines, *describe_unlisted(sessions)]


def describe_unlisted(symbols: Iterable[str]) -> list[str]:
    """A warning, if a Desk is unlikely to take some of the symbols."""
    others = ", ".join(symbol for symbol in symbols if symbol not in DEFAULT_SYMBOLS)
    return [f"A Desk with the default list does not examine {others}."] * bool(others)
