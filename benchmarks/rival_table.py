"""The rounds of some sessions as the table that the other backtesters take."""

import json
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd


class SweepJob(NamedTuple):
    """One symbol bought on a drop with all the equity: the rules that all three can express."""

    file: str
    sessions: Sequence[Sequence[int]]
    """The open and close of each, in Unix seconds."""
    drop: float
    take_profit: float
    stop: float


class Figures(NamedTuple):
    """What each contender must work out."""

    return_bps: float
    drawdown_bps: float
    trades: list[tuple[int, int]]
    """Each trade's entry and exit, as positions among the sessions' rounds."""


def load(job: SweepJob) -> pd.DataFrame:
    """Cut the sessions from a CSV file, and mark each one's entry and last round."""
    rounds = pd.read_csv(job.file, usecols=["answer", "updated_at"])
    tapes = []
    for opens, closes in job.sessions:
        tape = rounds[rounds.updated_at.between(opens, closes, inclusive="left")].copy()
        tape["Close"] = tape.answer / 1e8
        tape["Last"] = tape.index == tape.index[-1]
        reached = (tape.Close <= tape.Close.iloc[0] * (1 - job.drop)) & ~tape.Last
        tape["Entry"] = reached & (reached.cumsum() == 1)
        tapes.append(tape)
    table = pd.concat(tapes)
    table.index = pd.to_datetime(table.updated_at, unit="s")
    return table


def main(prepare: Callable[[SweepJob], Callable[[], Any]]) -> None:
    """Do a job, given as JSON, from a cold process."""
    print(json.dumps(prepare(SweepJob(*json.loads(sys.argv[1])))()))
