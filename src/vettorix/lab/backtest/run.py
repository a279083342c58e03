"""Running a backtest: choosing its days, tuning, the pass itself, and the shuffled markets."""

import math
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from itertools import islice, product
from typing import Any, Final

from attrs import evolve

from vettorix.errors import InputError
from vettorix.infra.arguments import expect, require_int
from vettorix.infra.tasks import OnProgress
from vettorix.lab.backtest.notes import find_notes
from vettorix.lab.backtest.orders import check_orders
from vettorix.lab.backtest.play import Plan, Played, Player
from vettorix.lab.backtest.result import Backtest, TunedWindow
from vettorix.lab.backtest.workers import Repeats, count_shuffle_tasks
from vettorix.lab.backtester import Backtester
from vettorix.lab.costs import Costs
from vettorix.lab.shuffle import MAX_SHUFFLES, SHUFFLES
from vettorix.lab.windows import TEST_SESSIONS, TRAIN_SESSIONS, WindowSpan, walk
from vettorix.protocol import Rules, trading_days
from vettorix.protocol.amounts import Amount, to_units
from vettorix.protocol.calendar import Day
from vettorix.protocol.forward import ForwardOrder
from vettorix.protocol.symbols import require_symbols
from vettorix.protocol.tape import TapeSource, as_source
from vettorix.protocol.terms import ForwardTerms
from vettorix.protocol.units import CASH_DECIMALS, UNIT, change
from vettorix.trading.engine import to_sessions
from vettorix.trading.strategy.base import Strategy, require_params
from vettorix.trading.strategy.loading import StrategyLike, build_strategy
from vettorix.trading.strategy.rules import name_of

MAX_CHOICES: Final = 10_000

# Plain Python takes microseconds a round. A strategy that takes far longer is likely to be asking
# a service that charges, which must not be asked a hundred times over without a word.
_SLOW_SECONDS_PER_ROUND: Final = 0.001
_SLOW_SECONDS: Final = 2
_SLOW_WAIT_SECONDS: Final = 0.25
_TOO_SLOW: Final = (
    "No markets were shuffled, since the strategy is slow and may be asking a service that "
    "charges. To see what luck gives, ask for a number of shuffles."
)


def backtest(
    strategy: StrategyLike | Sequence[ForwardOrder],
    rounds: TapeSource | Backtester,
    first: Day | None = None,
    last: Day | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    stake: Amount | None = None,
    costs: Costs | None = None,
    exam: ForwardTerms | bool = False,
    shuffles: int | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    train: int = TRAIN_SESSIONS,
    test: int = TEST_SESSIONS,
    executor: Executor | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Backtest:
    """Trade a strategy on past prices, net of costs, and see how often luck does as well.

    An order fills at the first round that reaches it and is at least a minute later. Cash carries
    over from day to day, and everything is sold at each close.

    Args:
        strategy: A `Strategy` class or instance, `Rules`, or a list of orders.
        rounds: The prices. Or a `Backtester`, which also brings a network's terms and costs.
        first: The first day. By default every whole session of rounds in memory, or the last 60.
        last: The last day. By default, the last whole session.
        params: Values in place of the parameters' defaults.
        stake: The USDG to begin with, such as "10000", on which the price impact depends. By
            default the terms' stake.
        costs: What each trade pays. By default, the real pools' fees and price impact.
        exam: True, or other terms, to run it exactly as a forward exam: it pays only the pools'
            fees, and ends at the target or the floor. True takes those of a `Backtester`'s terms.
        shuffles: How many shuffled markets to trade too, at most 10,000. By default 100, or none if
            the strategy takes over a millisecond a round, as one that asks a model does.
        grid: Values to try for some parameters, in at most 10,000 combinations. It then walks
            forward: the best on `train` sessions trades the next `test`, and only that counts.
        train: How many sessions each choice is made on.
        test: How many sessions each choice then trades.
        executor: Where to run the grid and the shuffles, such as a process pool or Dask's. It
            changes no figure.
        on_progress: Called with the number of those tasks done and their total.

    Raises:
        StrategyError: The strategy's own code failed.
        InputError: An argument is not allowed, or the prices lack a symbol or part of a session.

    Example:
        >>> from vettorix import Rounds, load_strategy
        >>> cross = load_strategy("examples/strategies/moving_average.py")
        >>> rounds = Rounds.simulated(until="2026-10-30")
        >>> result = backtest(cross, rounds, "2026-10-01", stake="10000", shuffles=20)
        >>> result.score_bps, len(result.trades), result.as_good_by_luck
        (-311, 27, 11)
    """
    expect(ForwardTerms | bool, exam=exam)
    expect(Executor | None, executor=executor)
    expect(Callable, on_progress=on_progress)
    if shuffles is not None:
        require_int(shuffles, "The number of shuffles", least=0, most=MAX_SHUFFLES)
    backtester = _backtester(rounds, stake, costs)
    if isinstance(strategy, str | os.PathLike):
        raise InputError("`strategy` must be a Strategy, not a path. `load_strategy` reads a file.")
    source = check_orders(strategy) if isinstance(strategy, Sequence) else strategy
    expect(Mapping | None, params=params)
    given = {key: _plain(value) for key, value in (params or {}).items()}
    name, symbols, known = _describe(source, given)
    choices = [] if grid is None else _choices(source, grid, given)
    if exam and (choices or backtester.costs.slippage_bps or backtester.costs.gas):
        raise InputError("An exam has no grid, and charges no slippage or gas. Leave those out.")

    terms = exam if isinstance(exam, ForwardTerms) else backtester.forward_terms
    sessions = backtester.sessions(symbols, first, last)
    if isinstance(source, tuple) and first is None:
        sessions = [each for each in sessions if each.close > source[0].at] or sessions[-1:]
    if exam:
        sessions = to_sessions(trading_days(sessions[0].day, sessions[-1].day))[: terms.sessions]
    spans = walk(len(sessions), train, test) if choices else []
    market = backtester.tapes(symbols, sessions)
    player = Player(
        source=source,
        symbols=symbols,
        sessions=tuple(sessions),
        terms=terms,
        is_exam=bool(exam),
        costs=backtester.costs,
        stake=backtester.terms.stake,
    )

    repeats = Repeats(player, market, executor)
    total = len(choices) + count_shuffle_tasks(SHUFFLES if shuffles is None else shuffles)
    trained = repeats.train(choices, spans, _part(on_progress, 0, total))
    best = [max(range(len(choices)), key=lambda n: trained[n][k]) for k in range(len(spans))]
    picks: Plan = {span.test.start: choices[n] for span, n in zip(spans, best, strict=True)}
    plan = picks or {0: given}

    began, working = time.perf_counter(), time.thread_time()
    played = player.play(market, plan)
    seconds, worked = time.perf_counter() - began, time.thread_time() - working
    count, why_none = _count_shuffles(shuffles, played, seconds, seconds - worked)
    shuffled = repeats.shuffle(plan, count, _part(on_progress, len(choices), total))

    unseen = slice(min(plan), None)
    notes = find_notes(player, played, sessions[unseen], market[unseen], backtester.terms)
    return Backtest(
        name=name,
        params={key: value for key, value in known.items() if key not in (grid or ())},
        windows=tuple(
            _window(
                span, {key: choices[n][key] for key in grid or ()}, trained[n][k], player, played
            )
            for k, (span, n) in enumerate(zip(spans, best, strict=True))
        ),
        shuffled=tuple(shuffled),
        notes=(*_warn_of_instance(source, [*given, *(grid or ())]), *why_none, *notes),
        player=player,
        played=played,
        sessions=sessions[unseen],
        market=market[unseen],
    )


def _backtester(
    rounds: TapeSource | Backtester, stake: Amount | None, costs: Costs | None
) -> Backtester:
    found = rounds if isinstance(rounds, Backtester) else Backtester(as_source(rounds))
    if stake is not None:
        found = evolve(found, terms=found.terms.at_stake(to_units(stake, CASH_DECIMALS, "USDG")))
    return found if costs is None else evolve(found, costs=costs)


def _describe(
    source: StrategyLike | tuple[ForwardOrder, ...], params: Mapping[str, Any]
) -> tuple[str, tuple[str, ...], dict[str, Any]]:
    """Return what is to be traded: its name, its symbols and all its parameters."""
    if isinstance(source, tuple):
        if params:
            raise InputError("A list of orders has no parameters.")
        return "a list of orders", require_symbols(order.symbol for order in source), {}
    built = build_strategy(source, params)
    return name_of(built), require_symbols(built.symbols), built.params


def _choices(
    source: StrategyLike | tuple[ForwardOrder, ...],
    grid: Mapping[str, Iterable[Any]],
    fixed: Mapping[str, Any],
) -> list[dict[str, Any]]:
    """Every combination of the grid's values, each with the parameters that are fixed."""
    expect(Mapping, grid=grid)
    if isinstance(source, tuple | Rules):
        raise InputError("Only a strategy has parameters to tune. For rules, use the search.")
    require_params(source if isinstance(source, type) else type(source), grid)
    if both := [name for name in grid if name in fixed]:
        raise InputError(f"{both[0]} is both fixed and in the grid. Give it once.")
    values = [
        [_plain(value) for value in islice(each, MAX_CHOICES + 1)]
        if isinstance(each, Iterable) and not isinstance(each, str)
        else []
        for each in grid.values()
    ]
    if not values or not all(values):
        raise InputError('A grid gives each parameter a list of values, as in {"fast": [3, 5]}.')
    if math.prod(map(len, values)) > MAX_CHOICES:
        raise InputError(f"The grid has over {MAX_CHOICES:,} combinations. Try fewer values.")
    return [{**fixed, **dict(zip(grid, each, strict=True))} for each in product(*values)]


def _plain(value: Any) -> Any:
    """Turn a NumPy scalar, as `arange` gives, into Python's: `deque` and JSON refuse it."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _warn_of_instance(source: object, names: Sequence[str]) -> list[str]:
    """An instance is copied and not made again, so its `__init__` never sees new values."""
    if names and isinstance(source, Strategy) and type(source).__init__ is not Strategy.__init__:
        return [
            (
                f"Its __init__ did not see the new {', '.join(names)}, since an instance was "
                "given. If it uses a parameter, give the class."
            )
        ]
    return []


def _count_shuffles(
    asked: int | None, played: Played, seconds: float, waited: float
) -> tuple[int, list[str]]:
    """Return how many markets to shuffle, and why that is none if the strategy is too slow."""
    if asked is not None:
        return asked, []
    is_noticed = seconds > _SLOW_SECONDS or waited > _SLOW_WAIT_SECONDS
    if is_noticed and seconds > _SLOW_SECONDS_PER_ROUND * len(played.times):
        return 0, [_TOO_SLOW]
    return SHUFFLES if played.book.fills else 0, []


def _part(on_progress: OnProgress, before: int, total: int) -> OnProgress:
    return lambda done, _: on_progress(before + done, total)


def _window(
    span: WindowSpan, params: dict[str, Any], trained: int, player: Player, played: Played
) -> TunedWindow:
    days, skipped = player.sessions[span.test], len(player.sessions) - len(played.ends)
    worths = [UNIT, *played.ends]
    before, after = (max(worths[n - skipped], 1) for n in (span.test.start, span.test.stop))
    return TunedWindow(
        days[0].day, days[-1].day, params, change(UNIT, trained), change(before, after)
    )
