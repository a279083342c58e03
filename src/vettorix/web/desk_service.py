"""All that the site asks of a chain. Arguments and answers are plain values, fit to pickle."""

import threading
import time
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from typing import Any, Final, TypeVar, cast

from attrs import field, frozen

from vettorix.chain import Address, Desk, Exam, Filed, Refused
from vettorix.chain.contracts.desk_overview import (
    DeskOverview,
    ExamPage,
    read_exam_page,
    read_overview,
)
from vettorix.chain.contracts.exam_details import (
    Calldata,
    ExamDetails,
    calls_to_sit,
    read_exam_details,
)
from vettorix.chain.rpc.outage import Outage
from vettorix.errors import InputError, NodeError, VettorixError
from vettorix.infra.serialization import INLINE, Serializable
from vettorix.protocol import Rules, Writ
from vettorix.roles import Relay, RelayLimits, Verification, verify

T = TypeVar("T")

PAGE_SIZE: Final = 25

_MOST_KEPT: Final = 256


@frozen(kw_only=True)
class ExamView(Serializable, properties=["calls"]):
    """An exam's details, with its grade worked out again and its vault's writ and trades."""

    details: ExamDetails = field(metadata=INLINE)
    verification: Verification | None
    unchecked: str | None
    """Why a posted grade could not be worked out again."""
    writ: Writ | None
    history: tuple[Filed | Refused, ...]

    @property
    def calls(self) -> tuple[Calldata, ...]:
        """The calls that would move the exam on."""
        return self.details.calls

    @property
    def is_over(self) -> bool:
        """Whether its page can no longer change."""
        return self.details.is_over and not self.unchecked


class DeskService:
    """A Desk, and a relay if the Desk has a signer. `mine` makes blocks on a chain that has none.

    An answer is kept until the next block, and for at least `fresh_seconds`, so that many who
    watch one exam cost the node no more than one does.
    """

    def __init__(
        self,
        desk: Desk,
        limits: RelayLimits,
        *,
        fresh_seconds: float = 0,
        mine: Callable[[], None] = lambda: None,
    ) -> None:
        self._desk, self._fresh_seconds, self._mine = desk, fresh_seconds, mine
        self._relay = Relay(desk, limits) if desk.signer else None
        self._outage = Outage()
        self._check = lru_cache(_MOST_KEPT)(partial(verify, desk))
        self._slot = lru_cache(_MOST_KEPT)(lambda _key: _Slot())

    def overview(self) -> DeskOverview:
        """The Desk's terms, roles and money."""
        return self._recent("overview", lambda: read_overview(self._desk))

    def roll(self, before: int | None) -> ExamPage:
        """A page of exams."""
        return self._recent(("roll", before), lambda: read_exam_page(self._desk, before, PAGE_SIZE))

    def exam(self, exam_id: int) -> ExamView:
        """One exam."""
        return self._recent(exam_id, lambda: self._read_exam(exam_id))

    def calls(
        self, rules: Rules, agent: Address, payee: Address, exam_id: int | None
    ) -> tuple[Calldata, ...]:
        """What to send, to sit the exam without the relay."""
        return calls_to_sit(self._desk, rules, agent, payee, exam_id)

    def submit(self, rules: Rules, agent: Address, payee: Address, client: str, after: int) -> Exam:
        """Commit through the relay."""
        if self._relay is None:
            raise InputError("This site has no relay. Sit the exam from your own wallet.")
        return self._relay.submit(rules, agent=agent, payee=payee, client=client, after=after)

    def play_term(self, exam_id: int) -> None:
        """Have a pass funded, traded and settled, where the site runs the whole chain."""
        raise InputError(f"Only the firm can fund exam {exam_id}: this is not the site's sandbox.")

    def tend(self) -> None:
        """Do what is due."""
        if self._relay:
            self._relay.poll(self._mine)

    def check_storage(self) -> None:
        """Raise `StorageError` if there is a relay, and it cannot use its files."""
        if self._relay:
            self._relay.check_storage()

    def _read_exam(self, exam_id: int) -> ExamView:
        details = read_exam_details(self._desk, exam_id)
        exam, verification, unchecked = details.exam, None, None
        try:
            verification = self._check(exam_id) if exam.grade else None
        except NodeError:
            raise
        except VettorixError as error:
            unchecked = str(error)
        vault = self._desk.vault(exam_id) if exam.account else None
        return ExamView(
            details=details,
            verification=verification,
            unchecked=unchecked,
            writ=vault.writ() if vault else None,
            history=vault.history(first_block=exam.draw_block) if vault else (),
        )

    def _recent(self, key: Hashable, read: Callable[[], T]) -> T:
        slot = self._slot(key)
        with slot.lock:
            if time.monotonic() >= slot.fresh_until:
                with self._outage.asking():
                    if (block := self._desk.node.block().hash) != slot.block:
                        slot.answer, slot.block = read(), block
                slot.fresh_until = time.monotonic() + self._fresh_seconds
            return cast("T", slot.answer)


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.answer: Any = None
        self.block, self.fresh_until = b"", float("-inf")
