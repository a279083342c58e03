"""The job, in vectorbt."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import vectorbt as vbt

from benchmarks.rival_table import Figures, SweepJob, load, main


def prepare(job: SweepJob) -> Callable[[], Figures]:
    """Load the table, and return the part that is timed warm."""
    table = load(job)
    close, entries, exits = (table[name].to_numpy() for name in ("Close", "Entry", "Last"))

    def run() -> Figures:
        portfolio = vbt.Portfolio.from_signals(
            close,
            entries,
            exits,
            sl_stop=job.stop,
            tp_stop=job.take_profit,
            stop_exit_price="close",
        )
        trades = [(int(row["entry_idx"]), int(row["exit_idx"])) for row in portfolio.trades.values]
        return Figures(portfolio.total_return() * 1e4, portfolio.max_drawdown() * -1e4, trades)

    return run


def prepare_many(
    tapes: Sequence[Sequence[int]], rules: Sequence[tuple[float, float, float]]
) -> Callable[[], tuple[Any, Any, Any]]:
    """The timed part gives each rule's return in bps, drawdown and trades.

    A rule is an entry, negative for a drop, a take-profit and a stop. Its signals are made here.
    """
    entry, take_profit, stop = np.array(rules).T
    signals = []
    for tape in tapes:
        moves = np.array(tape)[:, None] / tape[0] - 1
        reached = np.where(entry < 0, moves <= entry, moves >= entry)
        reached[-1] = False
        signals.append(reached & (reached.cumsum(axis=0) == 1))
    close, entries = np.concatenate(tapes)[:, None] / 1e8, np.concatenate(signals)
    exits = np.concatenate([np.arange(len(tape)) == len(tape) - 1 for tape in tapes])[:, None]

    def run() -> tuple[Any, Any, Any]:
        portfolio = vbt.Portfolio.from_signals(
            close,
            entries,
            exits,
            sl_stop=stop[None],
            tp_stop=take_profit[None],
            stop_exit_price="close",
        )
        returns, trades = portfolio.total_return().to_numpy() * 1e4, portfolio.trades.count()
        return returns, portfolio.max_drawdown(), trades.to_numpy()

    return run


if __name__ == "__main__":
    main(prepare)
