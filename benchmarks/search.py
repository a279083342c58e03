"""The whole space of rules with exact odds, beside vectorbt on 20,000 of them with none.

It fails if the two disagree, or if a ratio or the memory misses its target.
"""

import argparse
import multiprocessing
import random
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.timing import take_turns
from vettorix import Rounds, Terms
from vettorix.lab import Costs
from vettorix.lab.search import Rank, Space
from vettorix.lab.search.classes import Classes
from vettorix.lab.search.market import SearchMarket
from vettorix.lab.search.space import RISE, Box
from vettorix.lab.search.sweep import SweepJob
from vettorix.lab.search.verdicts import count_trades, score_in_a_row

UNIVERSES = {
    ("TSLA",): 100,
    ("TSLA", "NVDA", "AAPL"): 50,
    ("TSLA", "NVDA", "AAPL", "META", "MSFT"): 20,
}
RIVAL_RULES = 20_000
TARGETS = {"NumPy": 1_000, "numba": 10_000}
MOST_MB = 200


def main() -> None:
    """Measure, and print each time beside its ratio."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=Path, help="round files (default: the simulated market)")
    path = parser.parse_args().rounds
    rounds = Rounds.from_files(path) if path else Rounds.simulated(until="2026-02-27")
    symbols = max(UNIVERSES, key=len)
    market = SearchMarket.read(rounds, symbols, rounds.sessions(symbols)[:20])

    jobs = {
        (universe, way): _job(market.only(universe), size, fast=way == "numba")
        for universe, size in UNIVERSES.items()
        for way in TARGETS
    }
    runs: dict[object, Callable[[], object]] = {key: job.sweep for key, job in jobs.items()}
    runs["vectorbt"] = _rival(market.only(["TSLA"]))
    seconds = take_turns(runs, turns=7, seconds_a_turn=0.3)

    theirs, met = seconds["vectorbt"] / RIVAL_RULES, True
    print(f"{rounds.name}: vectorbt takes {theirs * 1e6:.1f} µs a rule on TSLA")
    for (universe, way), job in jobs.items():
        taken, megabytes = seconds[universe, way], _peak_in_a_new_process(job)
        ratio = theirs / (taken / len(job.space))
        print(
            f"{len(universe)} symbols, {len(job.sweep().merit):6,} classes, {way}: "
            f"{taken * 1e3:7.1f} ms, {ratio:7,.0f} times, {megabytes:.0f} MB"
        )
        met &= len(universe) > 1 or (ratio >= TARGETS[way] and megabytes < MOST_MB)
    sys.exit(0 if met else "A target on TSLA is missed.")


def _job(market: SearchMarket, size: int, *, fast: bool) -> SweepJob:
    shared = partial(SweepJob, space=Space(), rank=Rank.ODDS, terms=Terms(), costs=Costs())
    return shared(market=market, size_pct=size, fast=fast)


def _rival(market: SearchMarket) -> Callable[[], object]:
    """The timed part of vectorbt's job, once it has been seen to make our trades."""
    # Imported here so that the process whose memory is measured does not load it.
    from benchmarks.rival_vectorbt import prepare_many

    dice = random.Random(1)
    rules = [
        (
            dice.randint(5, 100) + RISE * dice.randint(0, 1),
            dice.randint(5, 100),
            dice.randint(5, 100),
        )
        for _ in range(RIVAL_RULES)
    ]
    tapes = [[each.answer for each in t.rounds] for t in market.tapes["TSLA"] if not t.no_data]
    moves = [(-e if e <= RISE else e - RISE, t, s) for e, t, s in rules]
    run = prepare_many(tapes, [(e / 1e3, t / 1e3, s / 1e3) for e, t, s in moves])

    boxes: Sequence[Box] = [(e, e, t, t, s, s) for e, t, s in rules]
    ours, (returns, _, trades) = Classes.of_rules(market.exam(), boxes, 100), run()
    if (count_trades(ours) != trades).any() or abs(score_in_a_row(ours) - returns).max() > 1.5:
        sys.exit("vectorbt and Vettorix disagree.")
    return run


def _peak_in_a_new_process(job: SweepJob) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_peak, job).result()


def _peak(job: SweepJob) -> float:
    """The whole process's, in MB. `getrusage` would count what it inherited."""
    job.sweep()
    (kilobytes,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


if __name__ == "__main__":
    main()
