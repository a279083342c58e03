"""A three-session replay beside vectorbt and backtesting.py, warm and from a cold process.

It fails if the three do not make the same trades, or if a ratio misses its target.
"""

import argparse
import compileall
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import vettorix
from benchmarks import rival_backtesting, rival_vectorbt
from benchmarks.rival_table import Figures, SweepJob
from benchmarks.timing import take_turns
from vettorix import Engine, Rounds, Rules, Session

SYMBOL = "TSLA"
DAYS = ("2026-09-30", "2026-10-08", "2026-10-23")
RULES = Rules(
    universe=[SYMBOL], when="drop", entry_pct=0.5, take_profit_pct=1, stop_pct=1, size_pct=100
)
RIVALS = {"vectorbt": rival_vectorbt, "backtesting": rival_backtesting}
WARM_TARGET, COLD_TARGET = 100, 5


def main() -> None:
    """Measure, and print each time beside its ratio."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=Path, help="round files (default: the simulated market)")
    path = parser.parse_args().rounds
    rounds = Rounds.from_files(path) if path else Rounds.simulated(until=DAYS[-1])

    with tempfile.TemporaryDirectory() as name:
        job = _write_job(Path(name), rounds)
        warm = _warm(job, rounds)
        cold = _cold(job, Path(name))
    met = [_report("Warm replay", warm, WARM_TARGET), _report("Cold process", cold, COLD_TARGET)]
    sys.exit(0 if all(met) else 1)


def _write_job(folder: Path, rounds: Rounds) -> SweepJob:
    rows = [f"{each.id},{each.answer},{each.updated_at}" for each in rounds.history(SYMBOL)]
    file = folder / f"{SYMBOL}.csv"
    file.write_text("\n".join(["round_id,answer,updated_at", *rows]))
    (folder / "rules.json").write_text(RULES.canonical)
    hours = [(session.open, session.close) for session in map(Session.on, DAYS)]
    bps = (RULES.entry_bps, RULES.take_profit_bps, RULES.stop_bps)
    return SweepJob(str(file), hours, *(each / 1e4 for each in bps))


def _warm(job: SweepJob, rounds: Rounds) -> dict[str, float]:
    sessions = [Session.on(day) for day in DAYS]
    tapes = [each for session in sessions for each in rounds.tape(SYMBOL, session).rounds]
    place = {each.id: index for index, each in enumerate(tapes)}

    def ours() -> Figures:
        result = Engine(RULES).replay(rounds, sessions)
        trades = [(place[each.entry_round.id], place[each.exit_round.id]) for each in result.trades]
        return Figures(result.score_bps, result.verdict.drawdown_bps, trades)

    runs = {"vettorix": ours} | {name: module.prepare(job) for name, module in RIVALS.items()}
    expected = ours()
    for name, run in runs.items():
        found = run()
        is_close = all(abs(a - b) <= 1.5 for a, b in zip(found[:2], expected[:2], strict=True))
        if not (expected.trades and found.trades == expected.trades and is_close):
            sys.exit(f"{name} found {found}, and vettorix {expected}.")
    print(f"{len(tapes)} rounds of {SYMBOL} from {rounds.name}; all three find {expected}")
    return take_turns(runs, turns=15, seconds_a_turn=0.2)


def _cold(job: SweepJob, folder: Path) -> dict[str, float]:
    # An installed package has its bytecode, as the rivals do; a checkout may not.
    compileall.compile_dir(Path(vettorix.__file__).parent, quiet=1)
    practice = ["practice", folder / "rules.json", "--rounds", job.file, "--days", ",".join(DAYS)]
    commands = {"vettorix": [Path(sys.executable).with_name("vettorix"), *practice]} | {
        name: [sys.executable, "-m", module.__name__, json.dumps(job)]
        for name, module in RIVALS.items()
    }

    def runner(command: Sequence[object]) -> Callable[[], object]:
        return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)

    return take_turns({name: runner(command) for name, command in commands.items()}, turns=7)


def _report(title: str, seconds: Mapping[str, float], target: int) -> bool:
    print(f"\n{title}")
    for name, taken in seconds.items():
        label = f"{name} {version(name)}"
        print(f"  {label:20} {taken * 1e3:10.3f} ms {taken / seconds['vettorix']:8.1f}x")
    ratio = min(seconds[name] for name in RIVALS) / seconds["vettorix"]
    print(f"  {ratio:.1f} times faster than the faster rival; the target is {target}.")
    return ratio >= target


if __name__ == "__main__":
    main()
