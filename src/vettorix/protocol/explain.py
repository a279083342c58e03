"""Why a symbol did or did not trade in a session."""

from enum import StrEnum

from attrs import frozen

from vettorix.infra.formats import format_bps, format_price
from vettorix.protocol.book import Book
from vettorix.protocol.rules import Rules
from vettorix.protocol.rules_parser import When
from vettorix.protocol.tape import MAX_ANSWER, MAX_SPREAD, NoData, Tape
from vettorix.protocol.units import UNIT, change


class EntryOutcome(StrEnum):
    """What came of a symbol's entry rule."""

    TRADED = "traded"
    NO_DATA = "no_data"
    NOT_REACHED = "not_reached"
    LAST_ROUND = "last_round"
    """Only the last round reached the threshold, and nothing is bought there."""
    NO_CASH = "no_cash"


@frozen
class SymbolReport:
    """Why a symbol did or did not trade in one session."""

    symbol: str
    rounds: int
    """How many rounds its feed published in the session."""
    entry: EntryOutcome
    why: str
    """`entry` in words, with the prices."""
    no_data: NoData | None = None
    """Why its rounds could not be used, if they could not."""
    open: int | None = None
    """Its first price in the session, with eight decimals."""
    threshold: int | None = None
    """The price at which the rules buy it."""


def explain(rules: Rules, tape: Tape, traded: bool) -> SymbolReport:
    """Account for a tape, given whether the replay traded it."""
    count = len(tape.rounds)
    if tape.no_data:
        return SymbolReport(tape.symbol, count, EntryOutcome.NO_DATA, _no_data(tape), tape.no_data)

    book = Book(rules, UNIT)
    answers = [round_.answer for round_ in tape.rounds]
    reached = [book.wants_entry(tape.symbol, answer) for answer in answers]
    threshold = book.thresholds[tape.symbol]
    target = format_price(threshold)
    if traded:
        entry, why = EntryOutcome.TRADED, f"reached {target} and was bought"
    elif any(reached[:-1]):
        entry, why = (
            EntryOutcome.NO_CASH,
            f"reached {target} while all the cash was in other symbols",
        )
    elif reached[-1]:
        entry, why = (
            EntryOutcome.LAST_ROUND,
            f"reached {target} only on its last round, too late to buy",
        )
    else:
        best = min(answers) if rules.when is When.DROP else max(answers)
        # Rounded toward zero, so that a near miss never reads as the full move.
        move = format_bps(change(answers[0], answers[0] + abs(best - answers[0])), signed=False)
        entry, why = (
            EntryOutcome.NOT_REACHED,
            f"never reached {target}: its widest {rules.when} was {move}",
        )
    return SymbolReport(tape.symbol, count, entry, why, None, answers[0], threshold)


def _no_data(tape: Tape) -> str:
    if tape.no_data is NoData.TOO_FEW_ROUNDS:
        return f"no data: {'one round' if tape.rounds else 'no rounds'}, and a tape needs two"
    if tape.no_data is NoData.BAD_ANSWER:
        bad = next(round_ for round_ in tape.rounds if not 1 <= round_.answer <= MAX_ANSWER)
        return f"no data: round {bad.number} answers {bad.answer}, which is not a price"
    answers = [round_.answer for round_ in tape.rounds]
    return (
        f"no data: answers run from {format_price(min(answers))} to {format_price(max(answers))}, "
        f"over {MAX_SPREAD} times apart (a scale fault)"
    )
