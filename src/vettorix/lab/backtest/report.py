"""A backtest as a self-contained page."""

from collections.abc import Mapping
from typing import Final

from vettorix.infra.formats import format_bps, format_usdg
from vettorix.lab.backtest.result import Backtest
from vettorix.lab.summaries import describe_charges
from vettorix.protocol.units import UNIT, change
from vettorix.render.charts import equity_chart, histogram
from vettorix.render.pages import templates

_MAX_TRADES_SHOWN: Final = 500


def describe_backtest(result: Backtest) -> str:
    """How its orders were filled, and what they paid."""
    how = "An order fills at a later round than it was given on, and all is sold at each close."
    if terms := result.exam:
        return (
            f"The target is {format_bps(terms.target_bps)} and the floor "
            f"{format_bps(-terms.floor_bps)}, on a stake of {format_usdg(result.stake)}. {how} "
            "An exam charges the pools' fees, and no price impact: an account pays both."
        )
    return f"{how} Each trade pays {describe_charges(result.costs, result.symbols, result.stake)}."


def describe_span(result: Backtest) -> str:
    """What was traded, and on which days."""
    first, last, count = result.sessions[0].day, result.sessions[-1].day, len(result.sessions)
    days = f"{count:,} sessions from {first} to {last}" if count > 1 else f"the session of {first}"
    return f"{', '.join(result.symbols)}, on {days}"


def describe_params(params: Mapping[str, object]) -> str:
    """Parameters as they are typed: `fast=3, slow=10`."""
    return ", ".join(f"{name}={value}" for name, value in params.items())


def backtest_page(result: Backtest, source: str) -> str:
    """A page of HTML. `source` says where the prices came from."""
    curve = list(zip(result.times, result.curve, strict=True))
    label = "The return of holding the symbols, and of the strategy"
    luck = None
    if result.shuffled:
        scores = {"gross": [change(UNIT, max(worth, 0)) for worth in result.shuffled]}
        luck = histogram("Returns in shuffled markets", scores, (result.score_bps, "the real one"))
    return (
        templates()
        .get_template("backtest_report.html")
        .render(
            result=result,
            span=describe_span(result),
            describe_params=describe_params,
            equity=equity_chart(result.sessions, result.buy_and_hold.curve(), curve, label),
            luck=luck,
            trades=result.trades[-_MAX_TRADES_SHOWN:],
            source=source,
            costs=describe_backtest(result),
            simulated=result.simulated,
            derived=result.derived,
            assumed_complete=result.assumed_complete,
        )
    )
