"""Before a forward exam's fee is paid: is the Desk true, and has it been paid already?"""

from collections.abc import Iterable
from typing import Final

from vettorix.chain import Desk, Exam, ForwardOffer, check_desk
from vettorix.chain.abi.address import AddressLike, to_address
from vettorix.chain.contracts.desk_check import reference_network
from vettorix.errors import ChainError, InputError
from vettorix.infra import Network
from vettorix.infra.formats import format_count
from vettorix.roles.candidate import newest_exams

# An unplanned closure or two may be in a firm's calendar before it is in this library's.
_MAX_ODD_DAYS: Final = 3
# 255 sessions, and 30 days each to be graded and funded.
_LONGEST_EXAM_SECONDS: Final = 450 * 86_400


def find_forward_exam(
    desk: Desk, symbols: Iterable[str], payee: AddressLike | None, *, again: bool
) -> Exam | None:
    """Find the signer's own exam to go on with or report, or return None if one is to be entered.

    It is the newest that has these symbols, and this payee if one is given. With `again`, one that
    has ended is passed over.

    Raises:
        InputError: None fits, but another is under way and `again` is not given. An edited file or
            a changed flag must not cost a second fee.
    """
    signer, symbols = desk._signer.address, set(symbols)
    own = [
        (exam, exam.forward.offer.symbols)
        for exam in newest_exams(desk, _LONGEST_EXAM_SECONDS)
        if exam.forward and exam.sender == exam.agent == to_address(signer)
    ]
    for exam, named in sorted(own, key=lambda each: each[0].grade is not None):
        fits = symbols <= set(named) and (payee is None or exam.payee == to_address(payee, "payee"))
        if fits and not (again and exam.grade):
            return exam
    for exam, named in own:
        if not (exam.grade or again):
            raise InputError(
                f"Your exam {exam.id} is under way, on {', '.join(named)} for the payee "
                f"{exam.payee}. Give those to go on with it, or --again to pay for another."
            )
    return None


def check_offer(desk: Desk, offer: ForwardOffer, network: Network) -> list[str]:
    """Check the Desk's code, and an offer's feeds, tokens and calendar. Return what was found.

    Raises:
        ChainError: Something is false, or cannot be checked.
    """
    own = reference_network(network, desk.node.chain_id)
    findings = check_desk(desk, network)
    faults = [f"{each.subject}: {each.detail}" for each in findings if not each.ok]
    for each in offer.stocks:
        if (stock := own.symbols.get(each.symbol)) is None:
            faults.append(f"{own.name} lacks {each.symbol}, so its feed cannot be checked")
        elif (each.feed, each.token) != (to_address(stock.feed), to_address(stock.token)):
            faults.append(f"the feed or the token of {each.symbol} is not {own.name}'s own")
    odd = offer.calendar.disagreements(offer.calendar.first_day, offer.calendar.last_day)
    if len(odd) > _MAX_ODD_DAYS:
        faults.append(f"its calendar is wrong on {format_count(len(odd), 'day')}: {odd[0]}")
    if faults:
        raise ChainError(
            "\n  - ".join(["No fee was paid, since this Desk fails a check:", *faults])
        )
    return [*map(str, findings), *(f"Warning: {each}." for each in odd)]
