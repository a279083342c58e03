"""Before a forward exam's fee is paid: is the Desk true, and has it been paid already?"""

from collections.abc import Sequence
from typing import Final

from vettorix.chain import Desk, Exam, ForwardOffer, check_desk
from vettorix.chain.abi.address import Address, AddressLike, to_address
from vettorix.chain.contracts.desk_check import listing_faults, reference_network
from vettorix.errors import ChainError, InputError
from vettorix.infra import Network
from vettorix.infra.formats import format_count
from vettorix.roles.candidate import newest_exams
from vettorix.roles.runner.journal import Journal
from vettorix.trading.strategy.memory import LiveStrategy, class_in

# An unplanned closure or two may be in a firm's calendar before it is in this library's.
_MAX_ODD_DAYS: Final = 3
# 255 sessions, and 30 days each to be graded and funded.
_LONGEST_EXAM_SECONDS: Final = 450 * 86_400


def find_forward_exam(
    desk: Desk, strategy: LiveStrategy, payee: AddressLike | None, *, after: int | None
) -> Exam | None:
    """Find the signer's own exam to go on with or report, or return None if one is to be entered.

    It is the newest that is under way and is this strategy's, or else the newest that has ended
    and has its symbols. With `payee`, it must have that payee. With `after`, that exam and earlier
    ones are passed over, so the same call leads to one fee at most, however often it is made.

    Raises:
        InputError: None fits, but another is under way. An edited file or a changed flag must cost
            no second fee, and a wrong file must not post orders. Or `after` is not the signer's.
    """
    signer = to_address(desk._signer)
    if after is not None and not _is_own(desk.exam(after), signer):
        raise InputError(f"Exam {after} is not a forward exam of yours. Give your last one's id.")
    own = [
        (exam, exam.forward.offer.symbols)
        for exam in newest_exams(desk, _LONGEST_EXAM_SECONDS)
        if exam.forward and _is_own(exam, signer) and exam.id > (after or 0)
    ]
    fitting = [
        (exam, symbols)
        for exam, symbols in own
        if set(strategy.symbols) <= set(symbols)
        and (payee is None or exam.payee == to_address(payee, "payee"))
    ]
    for exam, symbols in fitting:
        if not exam.grade and _is_sat_by(desk, exam.id, symbols, strategy):
            return exam
    for exam, symbols in own:
        if not exam.grade:
            sitter = Journal.of_exam(desk, exam.id).last_sitter()
            raise InputError(
                f"Your exam {exam.id} is under way, on {', '.join(symbols)} for the payee "
                f"{exam.payee}{f', with {class_in(sitter)}' if sitter else ''}. Give those to go "
                f"on with it, --take-over {exam.id} to post this strategy's orders in it, or "
                f"--after {own[0][0].id} to pay for another."
            )
    return fitting[0][0] if fitting else None


def _is_own(exam: Exam, signer: Address) -> bool:
    return bool(exam.forward) and exam.sender == exam.agent == signer


def _is_sat_by(desk: Desk, exam_id: int, symbols: Sequence[str], strategy: LiveStrategy) -> bool:
    """Where no journal says, as on a new machine, its symbols must be the very same."""
    if sitter := Journal.of_exam(desk, exam_id).last_sitter():
        return class_in(sitter) == class_in(strategy.name)
    return set(symbols) == set(strategy.symbols)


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
