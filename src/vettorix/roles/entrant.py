"""Before a forward exam's fee is paid: is the Desk true, and has it been paid already?"""

import math
from collections.abc import Iterator
from itertools import takewhile
from typing import Final

from vettorix.chain import Block, Desk, Exam, ForwardOffer, check_desk
from vettorix.chain.abi.address import AddressLike, to_address
from vettorix.chain.contracts.desk_check import listing_faults, reference_network
from vettorix.chain.tx.send_options import sending
from vettorix.errors import BusyError, ChainError, ContractError, InputError, RejectedError
from vettorix.infra import Network
from vettorix.infra.formats import format_count
from vettorix.roles.candidate import newest_exams
from vettorix.roles.runner.journal import Journal
from vettorix.trading.strategy.memory import LiveStrategy, class_in
from vettorix.trading.strategy.sitting import Sitting

# An unplanned closure or two may be in a firm's calendar before it is in this library's.
_MAX_ODD_DAYS: Final = 3


class Entrant:
    """A strategy, and the forward exams that the Desk's signer is the agent of.

    A key pays for its first exam, and after that only when it is told which exam the new one is to
    follow. So one command costs one fee at most, however often and wherever it is run.
    """

    def __init__(self, desk: Desk, strategy: LiveStrategy, payee: AddressLike | None) -> None:
        self._desk, self._strategy, self._signer = desk, strategy, to_address(desk._signer)
        self._payee = None if payee is None else to_address(payee, "payee")
        self._seen = desk.exam_count()
        self.exams = list(self._own_after(0))
        """The signer's, newest first."""

    def find(self, after: int | None) -> Exam | None:
        """Return the signer's first exam after the exam `after`, or None if it is to be entered.

        That is the one which the same call paid for, whatever has been entered or has ended since.

        Raises:
            InputError: There is such an exam, but it does not fit. Or `after` is not the signer's.
        """
        if after is not None and not self._is_own(self._desk.exam(after)):
            raise InputError(f"Exam {after} is not a forward exam of yours. Give your last one.")
        if not (later := [exam for exam in self.exams if exam.id > (after or 0)]):
            return None
        exam = later[-1]
        if self._fits(exam) and (exam.grade or self._is_sat_by_strategy(exam)):
            return exam
        raise InputError(
            " ".join([self._why_not(exam), *self.describe_others(exam), self.to_pay()])
        )

    def enter(self, offer: ForwardOffer) -> Exam:
        """Pay the fee.

        Raises:
            BusyError: The key has got another exam since this object was made. Nothing was paid.
        """
        claims, name = self._claim_of(self._seen + 1), self._strategy.name
        is_new_claim = False

        def claim(_: Block) -> None:
            nonlocal is_new_claim
            if newer := next(self._own_after(self._seen), None):
                raise BusyError(f"No fee was paid, since this key has just got exam {newer.id}.")
            # Before the fee leaves, so that a crash cannot leave its exam to another strategy.
            is_new_claim |= claims.last_sitter() != name
            claims.save_sitting(Sitting(), name)

        try:
            with sending(check=claim):
                exam = self._desk.enter(offer, payee=self._payee)
                if exam.id <= self._seen:
                    # An earlier entry's receipt was still waiting to be handed over.
                    exam = self._desk.enter(offer, payee=self._payee)
        except (BusyError, ContractError, RejectedError):
            # Nothing was paid, so the key's next exam is that of whoever did pay.
            if is_new_claim:
                claims.drop_sitting(name)
            raise
        self.exams.insert(0, exam)
        return exam

    def describe_others(self, exam: Exam) -> list[str]:
        """Say which of the signer's other exams are under way, and how to go on with each."""
        return [
            f"Your exam {other.id} is under way, and this command posts no order in it. It goes on "
            + (f"with --after {before.id}." if before else "with no --after.")
            for other, before in zip(self.exams, [*self.exams[1:], None], strict=False)
            if not other.grade and other.id != exam.id
        ]

    def to_pay(self) -> str:
        """Say how to enter another exam."""
        return f"To pay for another exam, give --after {self.exams[0].id}."

    def _own_after(self, exam_id: int) -> Iterator[Exam]:
        newer = takewhile(lambda exam: exam.id > exam_id, newest_exams(self._desk, math.inf))
        return filter(self._is_own, newer)

    def _is_own(self, exam: Exam) -> bool:
        return bool(exam.forward) and exam.agent == self._signer

    def _fits(self, exam: Exam) -> bool:
        has_symbols = set(self._strategy.symbols) <= set(_symbols_of(exam))
        return has_symbols and self._payee in (None, exam.payee)

    def _is_sat_by_strategy(self, exam: Exam) -> bool:
        return self._sitter_of(exam) == class_in(self._strategy.name)

    def _sitter_of(self, exam: Exam) -> str | None:
        """The class that last sat an exam from this data folder, or that paid for it."""
        name = Journal.of_exam(self._desk, exam.id).last_sitter()
        if name is None and exam.sender == self._signer:
            name = self._claim_of(exam.id).last_sitter()
        return name and class_in(name)

    def _claim_of(self, exam_id: int) -> Journal:
        """An exam has no id until it is mined, so its claim goes by the key's entry before it."""
        paid = (exam.id for exam in self.exams if exam.sender == self._signer)
        return Journal.of_entry(self._desk, next((each for each in paid if each < exam_id), 0))

    def _why_not(self, exam: Exam) -> str:
        what = f"on {', '.join(_symbols_of(exam))} for the payee {exam.payee}"
        if exam.grade:
            return f"Your exam {exam.id}, {what}, has ended."
        sitter = self._sitter_of(exam)
        by = f"It is sat by {sitter}." if sitter else "This data folder does not say what sits it."
        take = f" To post this strategy's orders in it, give --take-over {exam.id}."
        return f"Your exam {exam.id} is under way, {what}. {by}{take * self._fits(exam)}"


def _symbols_of(exam: Exam) -> tuple[str, ...]:
    return exam.forward.offer.symbols if exam.forward else ()


def check_offer(desk: Desk, offer: ForwardOffer, network: Network) -> list[str]:
    """Check the Desk's code, and an offer's stocks and calendar. Return what was found.

    Raises:
        ChainError: Something is false, or cannot be checked.
    """
    own = reference_network(network, desk.node.chain_id)
    findings = check_desk(desk, network)
    faults = [f"{each.subject}: {each.detail}" for each in findings if not each.ok]
    for each in offer.stocks:
        if each.symbol in own.symbols:
            # The firm can list a symbol otherwise for just the moment at which the offer is read.
            faults += [f for f in listing_faults(each, own) if f not in "".join(faults)]
        else:
            faults.append(f"{own.name} lacks {each.symbol}, so its feed cannot be checked")
    odd = offer.calendar.disagreements(offer.calendar.first_day, offer.calendar.last_day)
    if len(odd) > _MAX_ODD_DAYS:
        faults.append(f"its calendar is wrong on {format_count(len(odd), 'day')}: {odd[0]}")
    if faults:
        raise ChainError(
            "\n  - ".join(["No fee was paid, since this Desk fails a check:", *faults])
        )
    return [*map(str, findings), *(f"Warning: {each}." for each in odd)]
