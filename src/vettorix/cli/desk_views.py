"""What the firm's commands say of forward exams: their terms, places, earnings and passes."""

from functools import partial
from typing import Final

from vettorix.chain import Exam, Places
from vettorix.chain.contracts.desk_overview import ForwardStatus
from vettorix.infra.formats import (
    format_bps,
    format_count,
    format_duration,
    format_percent,
    format_time,
    format_usdg,
)
from vettorix.protocol import ForwardTerms, Terms
from vettorix.protocol.units import BPS

_SAFE_DELAY: Final = ForwardTerms().delay_seconds
_percent = partial(format_bps, signed=False)


def describe_forward_terms(terms: Terms) -> list[str]:
    """The forward exam's terms, and what an agent with no edge can expect under them."""
    if not (terms.forward and terms.guard):
        return []
    forward, fair = terms.forward, terms.forward.fair_fee_bps(terms.guard)
    lines = [
        (
            f"Forward exam: {format_bps(forward.target_bps)} before "
            f"{format_bps(-forward.floor_bps)} within {format_count(forward.sessions, 'session')}, "
            f"with orders delayed by {format_duration(forward.delay_seconds)}. A pass gets an "
            f"account for {format_duration(forward.account_seconds)}"
        ),
        (
            f"Luck: with no edge, at most {format_percent(forward.luck_bound, 1, signed=False)} "
            f"pass (the luck bound). A fee of {_fee(terms, fair)} covers what they can win"
        ),
        f"Entry fee: {_fee(terms, forward.entry_fee_bps or 0)}",
    ]
    if forward.delay_seconds < _SAFE_DELAY:
        lines.append(
            f"WARNING: with a delay under {_SAFE_DELAY} seconds, an agent may see a round before "
            "it orders, and then the luck bound does not hold"
        )
    return lines


def describe_low_fee(terms: Terms) -> str | None:
    """Say what the entry fee leaves to luck, or return None if it covers the luck bound."""
    if not (terms.forward and terms.guard):
        return None
    fee, fair = terms.forward.entry_fee_bps or 0, terms.forward.fair_fee_bps(terms.guard)
    if fee >= fair:
        return None
    return (
        f"accept an entry fee of {_fee(terms, fee)}. WARNING: that is UNDER the "
        f"{_fee(terms, fair)} that covers luck. An agent with no edge could expect to gain up to "
        f"{format_usdg(terms.stake * (fair - fee) // BPS)} from each entry, at your cost."
    )


def describe_places(places: Places) -> str:
    """How many are free, and what is reserved."""
    return (
        f"{places.free} free of {places.total}, with {places.taken} taken and "
        f"{format_usdg(places.reserved)} reserved"
    )


def describe_forward_status(status: ForwardStatus) -> list[str]:
    """The places, and the fees against the losses and the payouts."""
    earned, usdg = status.earnings, format_usdg
    lines = [
        f"Forward exams at {status.contract}",
        f"  Places    {describe_places(status.places)}",
        (
            f"  Fees      {usdg(earned.fees)} from {earned.entries:,} entered, at "
            f"{usdg(status.entry_fee)} each"
        ),
        f"  Losses    {usdg(earned.losses)} in settled accounts",
        f"  Payouts   {usdg(earned.payouts)} to payees, out of {usdg(earned.profits)} of profit",
        f"  Net       {_outcome(earned.net)}, beside {_outcome(earned.unsettled)} in open accounts",
    ]
    if not status.places.total:
        return [*lines, "  No one can enter until the firm runs `vettorix desk places N`."]
    return [*lines, *(f"  {each}" for each in status.obstacles)]


def describe_forward_pass(exam: Exam) -> str:
    """A forward pass that awaits funding."""
    assert exam.forward is not None
    assert exam.grade is not None
    return (
        f"It passed a forward exam on {', '.join(exam.forward.offer.symbols)} with "
        f"{format_bps(exam.grade.score_bps)} after fees, in session {exam.forward.graded}. Its "
        f"stake is reserved, and anyone can fund it until {format_time(exam.forward.deadline)}."
    )


def _fee(terms: Terms, bps: int) -> str:
    return f"{format_usdg(-(-terms.stake * bps // BPS))} ({_percent(bps)} of the stake)"


def _outcome(units: int) -> str:
    return f"a {'loss' if units < 0 else 'gain'} of {format_usdg(abs(units))}"
