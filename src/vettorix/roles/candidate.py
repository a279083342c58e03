"""Sitting the exam on a Desk. The chain holds all the state, so a second call goes on from it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Final

from vettorix.chain import Address, Desk, Exam, Examiner, Status
from vettorix.chain.abi.address import AddressLike, to_address
from vettorix.chain.bindings import errors
from vettorix.chain.contracts.grading import Grader, sessions_of
from vettorix.errors import InputError, UngradableError
from vettorix.infra.arguments import expect
from vettorix.protocol import Rules
from vettorix.protocol.calendar import trading_days_before, utc_day
from vettorix.protocol.terms import DRAW_DEADLINE_SECONDS
from vettorix.roles.grader import can_grade, grade

_PAGE: Final = 100
_POLL_SECONDS: Final = 2
_DRAW_SECONDS: Final = 60


def find_recent_exam(
    desk: Desk, rules: Rules, agent: AddressLike, payee: AddressLike
) -> Exam | None:
    """The signer's newest exam of the last seven days with these rules, agent and payee."""
    wanted = _sender(desk), rules.hash, to_address(agent, "agent"), to_address(payee, "payee")
    recent = newest_exams(desk, DRAW_DEADLINE_SECONDS)
    return next((e for e in recent if (e.sender, e.rules_hash, e.agent, e.payee) == wanted), None)


def newest_exams(desk: Desk, seconds: float) -> Iterator[Exam]:
    """Give the exams that began less than so many seconds ago, newest first."""
    with desk.node.pinned() as block:
        newest = desk.exam_count()
    for last in range(newest, 0, -_PAGE):
        for exam in reversed(desk.page(max(last - _PAGE + 1, 1), min(last, _PAGE))):
            if exam.committed_at + seconds <= block.timestamp:
                return
            yield exam


def sit(
    desk: Desk,
    rules: Rules,
    *,
    agent: AddressLike | None = None,
    payee: AddressLike | None = None,
    again: bool = False,
    patience: float = 600,
    on_wait: Callable[[], None] = lambda: None,
    on_step: Callable[[str], None] = lambda _: None,
) -> Exam:
    """Sit an exam from start to grade: commit, reveal, draw, and have it graded.

    If the signer has sat the same rules in the last seven days, with the same agent and payee, that
    exam is taken up where it stands. So it is safe to call again after a crash.

    Args:
        desk: The Desk, with the key that pays for gas.
        rules: The rules, which become public.
        agent: Who will trade the account. By default, the signer.
        payee: Who will be paid. By default, the signer.
        again: Make a new attempt, though an earlier one has been drawn.
        patience: The seconds to wait for a grader key.
        on_wait: Called while blocks must pass. On a sandbox, give `world.mine`.
        on_step: Called with a line of text after each step.

    Returns:
        The exam. Its `grade` is None if no block or no grade came in time.

    Raises:
        UngradableError: The Desk could not grade a new exam, so nothing was committed.
        InputError: There is no signer, a symbol is not listed, or the payee cannot be paid.

    Example:
        >>> from vettorix import Sandbox
        >>> world = Sandbox(symbols=["NVDA", "TSLA"], start="2026-10-26T12:00:00Z")
        >>> desk = world.desk.using(world.grader)
        >>> exam = sit(desk, Rules.load("examples/rules.json"), on_wait=world.mine)
        >>> exam.id, exam.grade is not None
        (1, True)
    """
    expect(Desk, desk=desk)
    expect(Rules, rules=rules)
    expect(int | float, patience=patience)
    expect(Callable, on_wait=on_wait, on_step=on_step)
    agent, payee = agent or _sender(desk), payee or _sender(desk)
    found = find_recent_exam(desk, rules, agent, payee)
    if found and not (again and found.draw):
        exam = found
        on_step(f"Exam {exam.id} has these rules already, and is {exam.status.name.lower()}.")
    else:
        require_gradable(desk, on_step)
        exam = desk.commit(rules, agent=agent, payee=payee)
        if found and exam.id <= found.id:
            # An interrupted commit's receipt was still waiting to be handed over.
            exam = desk.commit(rules, agent=agent, payee=payee)
        on_step(f"Exam {exam.id}: locked the rules. Block {exam.draw_block:,} will seed the draw.")

    clock, grades_itself = desk.node.clock, can_grade(desk)
    began, drawn = clock.monotonic(), None
    while not exam.grade:
        # A keeper may take any of these steps first.
        with suppress(errors.AlreadyRevealed, errors.WrongStatus):
            if not exam.revealed:
                desk.reveal(exam.id, rules)
            elif exam.status is Status.COMMITTED and _is_ready(desk, exam, on_wait):
                desk.draw(exam.id)
            elif exam.draw and grades_itself:
                grade(desk, exam.id)
            elif clock.monotonic() - began >= (
                patience if exam.draw else max(patience, _DRAW_SECONDS)
            ):
                awaited = "the grader's key to grade it" if exam.draw else "blocks to be mined"
                if patience:
                    on_step(f"Exam {exam.id} is still waiting for {awaited}.")
                break
            else:
                clock.sleep(_POLL_SECONDS)
        exam = desk.exam(exam.id)
        if exam.draw and not drawn:
            drawn = exam.draw
            on_step(f"Drew {', '.join(str(each.day) for each in sessions_of(desk, drawn))}.")
    return exam


def require_gradable(desk: Desk, on_step: Callable[[str], None]) -> None:
    """Refuse to commit an exam that could not be graded, and warn of an odd calendar."""
    grader = Grader.of(desk)
    if grader.is_misplaced:
        raise UngradableError(
            "Nothing was committed. This Desk's grader is another Desk's Examiner, which cannot "
            "grade here. The firm can mend that with `vettorix desk set-grader examiner`."
        )
    if grader.is_examiner:
        examiner = Examiner(desk.node, grader.address)
        today = utc_day(desk.node.block().timestamp)
        if gap := examiner.gap(today, desk.terms.pool_days):
            raise UngradableError(f"Nothing was committed. {gap}")
        for each in examiner.disagreements(
            trading_days_before(today, desk.terms.pool_days)[0], today
        ):
            on_step(f"Warning: {each}.")


def _is_ready(desk: Desk, exam: Exam, on_wait: Callable[[], None]) -> bool:
    if desk.block_number() <= exam.draw_block:
        on_wait()
    return desk.block_number() > exam.draw_block


def _sender(desk: Desk) -> Address:
    if desk.signer is None:
        raise InputError("Sitting an exam takes a signer. Call `desk.using(key)`.")
    return to_address(desk.signer)
