"""Committing strangers' rules, and seeing their exams through, with the relay's own gas."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Final

from eth_account import Account
from eth_account.messages import encode_defunct

from vettorix.chain import Address, Desk, Exam, Receipt, Status
from vettorix.chain.abi.address import ZERO_ADDRESS, AddressLike, to_address
from vettorix.chain.bindings.desk import Committed
from vettorix.chain.bindings.errors import AlreadyRevealed, WrongStatus
from vettorix.errors import (
    ContractError,
    GateError,
    InputError,
    LaggingError,
    NodeError,
    UnconfirmedError,
    UngradableError,
    VettorixError,
)
from vettorix.infra.arguments import expect
from vettorix.infra.database import check_file
from vettorix.infra.events import EventLogger
from vettorix.infra.formats import format_count
from vettorix.infra.home import data_folder
from vettorix.infra.lock import lock
from vettorix.protocol import Rules
from vettorix.protocol.calendar import utc_day
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.protocol.symbols import require_known
from vettorix.roles.candidate import require_gradable
from vettorix.roles.grader import can_grade, grade
from vettorix.roles.relay.quota import RelayedExam, RelayLimits, RelayQuota, Submission
from vettorix.rounds import Rounds

# Set aside for each step until its receipt says better. The dearest worked grade takes 2.2 million.
_GAS: Final = {"commit": 300_000, "reveal": 300_000, "draw": 150_000, "grade": 3_000_000}
_RETRY_SECONDS: Final = 30
_LOW_ETHER_EXAMS: Final = 10

_events = EventLogger(__name__)


class Relay:
    """Sits exams for other people, and pays their gas, within daily limits that outlive it.

    Call `submit` for each exam, which commits and reveals. Call `poll` every second or so, which
    draws, and grades if the key can. It pays for no exam but its own, and a keeper may take any
    step first. Threads may share one relay, and processes may share its file.

    Args:
        desk: The Desk, with the signer that pays.
        limits: By default, `RelayLimits()`.
        path: The SQLite file of its counts. By default, `relay.sqlite` in the data folder.
        now: Gives the time in Unix seconds, by which the limits reset at UTC midnight.

    Raises:
        InputError: The Desk has no signer.

    Example:
        >>> from vettorix import Sandbox
        >>> world = Sandbox(symbols=["NVDA", "TSLA"], start="2026-10-27T12:00Z")
        >>> relay, rules = Relay(world.desk), Rules.load("examples/rules.json")
        >>> exam = relay.submit(rules, agent=world.agent, payee=world.payee, client="192.0.2.1")
        >>> exam.id, exam.status.name, exam.revealed
        (1, 'COMMITTED', True)
    """

    def __init__(
        self,
        desk: Desk,
        limits: RelayLimits | None = None,
        *,
        path: Path | None = None,
        now: Callable[[], float] = time.time,
    ) -> None:
        expect(Desk, desk=desk)
        expect(RelayLimits | None, limits=limits)
        if desk.signer is None:
            raise InputError("A relay needs a key to pay with. Pass `desk.using(key)`.")
        self.limits = limits or RelayLimits()
        self._desk, self._node, self._signer = desk, desk.node, desk.signer
        self._path = path or data_folder() / "relay.sqlite"
        # All in-process sandboxes have one Desk address. They share limits, but not exams.
        self._sandbox_id = desk.node.folder.name if isinstance(desk.node.playback, Rounds) else ""
        name = f"{desk.node.chain_id}-{desk.address}"
        self._quota = RelayQuota(self._path, name, self.limits, now, self._sandbox_id)
        self._now = now
        self._retry_at: dict[str, float] = {}
        self._has_checked_ether = False

    def submit(
        self,
        rules: Rules,
        *,
        agent: AddressLike,
        payee: AddressLike,
        client: str,
        after: int = 0,
        signature: str | None = None,
    ) -> Exam:
        """Commit rules and reveal them at once, which makes them public.

        For 24 hours the same submission gives the same exam, and takes no more of any limit.

        Args:
            rules: The rules to be examined.
            agent: Who will trade the funded account.
            payee: Who will be paid a share of its profit.
            client: Who asks, such as an IP address. `limits.per_client` counts by it.
            after: For a new attempt with the same rules and addresses, the last one's id.
            signature: The payee's EIP-191 signature of `statement`, in hex. With it, exams that
                others sat in the payee's name take nothing from its allowance.

        Raises:
            InputError: An address or the signature is wrong, or the Desk does not list a symbol.
            GateError: The payee lacks the token that the Desk requires.
            LimitError: A daily limit is reached. Its `retry_after` says how long to wait.
            UnconfirmedError: The commit is sent but not mined. Submitting again is safe.
            NodeError: The node failed, or the relay could not pay.
        """
        expect(Rules, rules=rules)
        expect(str, client=client)
        agent, payee = self._require_address(agent, "agent"), self._require_address(payee, "payee")
        if signature is not None:
            statement = self.statement(rules, agent=agent, payee=payee, after=after)
            _require_signed(statement, signature, payee)
        asked = Submission(rules.canonical, agent, payee, str(after))
        with self._lock(asked):
            relayed, exam = self._commit_once(asked, rules, client, signed=bool(signature))
            if not exam.revealed:
                # At once, or a keeper's draw would make it look abandoned. `poll` can try again.
                with suppress(VettorixError):
                    exam = self._send_step(relayed, exam, "reveal", self._desk.reveal, rules)
            return exam

    def statement(
        self, rules: Rules, *, agent: AddressLike, payee: AddressLike, after: int = 0
    ) -> str:
        """Write what a payee signs, to have `submit` count an exam as its own.

        `rules`, `agent`, `payee` and `after` are as in `submit`. It names them, this relay's key,
        its Desk and chain, and the UTC day, so its signature is of no use for any other.
        """
        expect(Rules, rules=rules)
        facts = {
            "Rules": f"{rules} ({to_hex(rules.hash)})",
            "Payee": to_address(payee, "payee"),
            "Agent": to_address(agent, "agent"),
            "After exam": after or None,
            "Relay": to_address(self._signer),
            "Desk": f"{self._desk.address} on chain {self._node.chain_id}",
            "Sandbox": self._sandbox_id,
            "Valid on": f"{utc_day(int(self._now()))} UTC",
        }
        lines = (f"{name}: {value}" for name, value in facts.items() if value)
        return "\n".join(
            ("Sit this Vettorix exam for me. This moves none of my money.", "", *lines)
        )

    def last_attempt(self, rules: Rules, agent: Address, payee: Address) -> Exam | None:
        """Read the newest exam that it sat with these rules and addresses, within 24 hours.

        :meta private:
        """
        relayed = self._quota.last_attempt(rules.canonical, agent, payee)
        return self._exam_of(relayed) if relayed else None

    def poll(self, on_wait: Callable[[], None] = lambda: None) -> None:
        """Take each step that is due for its exams. One that fails is logged, and may be retried.

        The first poll that reaches the node logs a warning if the relay is low on ether.

        Args:
            on_wait: Called if a draw must wait for blocks. On a sandbox, it can mine them.

        Raises:
            StorageError: The relay's file cannot be used.
        """
        if not self._has_checked_ether:
            with suppress(NodeError):
                self._check_ether()
                self._has_checked_ether = True
        now = self._now()
        self._retry_at = {label: end for label, end in self._retry_at.items() if end > now}
        for relayed in self._quota.unfinished():
            if relayed.label in self._retry_at:
                continue
            try:
                if self._advance(relayed, on_wait):
                    self._quota.finish(relayed.label)
            except (AlreadyRevealed, WrongStatus):
                _events.log(logging.INFO, "done_by_another", exam=relayed.exam_id)
            except VettorixError as error:
                _events.log(logging.ERROR, "relay_failed", exam=relayed.exam_id, why=str(error))
                if isinstance(error, ContractError | UngradableError):
                    self._quota.finish(relayed.label)
                self._retry_at[relayed.label] = now + _RETRY_SECONDS

    def spent(self) -> int:
        """Return the wei that it has paid today, or has reserved for exams under way."""
        return self._quota.spent()

    def check_storage(self) -> None:
        """Raise `StorageError` if the file of its limits, or of its transactions, is unusable."""
        self._quota.check_storage()
        check_file(self._node.folder / "outbox.sqlite")

    # Checks before a commit

    def _require_address(self, given: AddressLike, role: str) -> Address:
        address = to_address(given, role)
        if address in (ZERO_ADDRESS, self._desk.address):
            raise InputError(f"The {role} cannot be the zero address, or the Desk.")
        return address

    def _check_gate(self, payee: Address) -> None:
        if gate := self._desk.gate():
            token, minimum = gate
            if (held := token.balance_of(payee)) < minimum:
                raise GateError(
                    f"The Desk funds only a payee that holds {token.format(minimum)}, and this one "
                    f"holds {token.format(held)}. Nothing was committed."
                )

    def _check_gradable(self, rules: Rules) -> None:
        listed = [each.symbol for each in self._desk.listings()]
        require_known(rules.universe, "this Desk", listed)
        require_gradable(self._desk, lambda why: _events.log(logging.WARNING, "calendar", why=why))

    def _check_ether(self) -> None:
        address = to_address(self._signer)
        exams = self._node.balance(address) // max(sum(_GAS.values()) * self._gas_price(), 1)
        if exams < _LOW_ETHER_EXAMS:
            few = format_count(exams, "exam")
            why = f"The relay {address} is sure of the gas for only {few}. Send it ether."
            _events.log(logging.WARNING, "low_on_ether", why=why)

    def _gas_price(self) -> int:
        """Return the most wei that the sender would offer for a unit of gas now."""
        return self._node.gas_prices(self._node.block())[0]

    # Sending

    def _lock(self, asked: Submission) -> AbstractContextManager[None]:
        """Lock equal submissions across processes. One byte of the hash keeps the files few."""
        return lock(self._path.parent / "locks" / f"relay-{keccak256(repr(asked).encode())[0]}")

    def _commit_once(
        self, asked: Submission, rules: Rules, client: str, *, signed: bool
    ) -> tuple[RelayedExam, Exam]:
        relayed = self._quota.find(asked)
        if relayed and relayed.exam_id is None:
            return relayed, self._commit_again(relayed)
        if relayed and (exam := self._exam_of(relayed)):
            return relayed, exam

        self._desk.require_payable(asked.payee)
        self._check_gate(to_address(asked.payee))
        self._check_gradable(rules)
        price, grades = self._gas_price(), can_grade(self._desk)
        reserves = {step: gas * price for step, gas in _GAS.items() if grades or step != "grade"}
        relayed = self._quota.admit(asked, client, reserves, signed=signed)
        try:
            return relayed, self._commit(relayed)
        except NodeError as error:
            if not (isinstance(error, UnconfirmedError) or self._receipt(relayed, "commit")):
                self._quota.cancel(relayed.label)
            raise

    def _commit_again(self, relayed: RelayedExam) -> Exam:
        if receipt := self._receipt(relayed, "commit"):
            return self._committed(relayed, receipt)
        self._reserve(relayed, "commit")
        return self._commit(relayed)

    def _commit(self, relayed: RelayedExam) -> Exam:
        asked = relayed.submission
        call = self._desk.contract.commit(Rules.parse(asked.rules).hash, asked.agent, asked.payee)
        with self._node.once(f"{relayed.label} commit"):
            return self._committed(relayed, call.send(self._signer))

    def _committed(self, relayed: RelayedExam, receipt: Receipt) -> Exam:
        (event,) = self._desk.contract.events_in(receipt, Committed)
        self._quota.record_cost(relayed.label, "commit", receipt.gas_cost, event.id)
        _events.log(logging.INFO, "relayed", exam=event.id, payee=event.payee)
        return self._desk.exam(event.id)

    def _exam_of(self, relayed: RelayedExam) -> Exam | None:
        """Read a submission's exam. None if it is gone, as after a rewind or a reorganisation."""
        asked = relayed.submission
        wanted = keccak256(asked.rules.encode()), asked.agent, asked.payee
        page = self._desk.page(relayed.exam_id, 1) if relayed.exam_id else []
        if not page and not self._sandbox_id:
            raise LaggingError(f"The node does not show exam {relayed.exam_id} yet.")
        return next((e for e in page if (e.rules_hash, e.agent, e.payee) == wanted), None)

    def _advance(self, relayed: RelayedExam, on_wait: Callable[[], None]) -> bool:
        """Take an exam's due steps, and return whether the relay has nothing left to do."""
        desk = self._desk
        with self._lock(relayed.submission):
            if relayed.exam_id is None:
                # Its commit's outcome was never learnt, unless that happened just now.
                if relayed in self._quota.unfinished():
                    self._commit_again(relayed)
                return False
            if (exam := self._exam_of(relayed)) is None:
                return True
            if not exam.revealed:
                rules = Rules.parse(relayed.submission.rules)
                exam = self._send_step(relayed, exam, "reveal", desk.reveal, rules)
        if exam.status is Status.COMMITTED:
            if desk.block_number() <= exam.draw_block:
                on_wait()
            if desk.block_number() > exam.draw_block:
                exam = self._send_step(
                    relayed, exam, f"draw {exam.rearms}" if exam.rearms else "draw", desk.draw
                )
        if exam.status is Status.DRAWN and can_grade(desk):
            exam = self._send_step(relayed, exam, "grade", lambda exam_id: grade(desk, exam_id))
        return exam.status is not Status.COMMITTED

    def _send_step(
        self, relayed: RelayedExam, exam: Exam, step: str, send: Callable[..., Exam], *more: Any
    ) -> Exam:
        """Send a step and record its cost. If it fails its reserve stays, as it may be mined."""
        self._reserve(relayed, step)
        with self._node.once(f"{relayed.label} {step}"):
            exam = send(exam.id, *more)
        if receipt := self._receipt(relayed, step):
            self._quota.record_cost(relayed.label, step, receipt.gas_cost, exam.id)
        return exam

    def _reserve(self, relayed: RelayedExam, step: str) -> None:
        self._quota.reserve(relayed.label, step, _GAS[step.split()[0]] * self._gas_price())

    def _receipt(self, relayed: RelayedExam, step: str) -> Receipt | None:
        return self._node.recall(self._signer, f"{relayed.label} {step}")


def _require_signed(statement: str, signature: str, payee: Address) -> None:
    expect(str, signature=signature)
    try:
        signer = Account.recover_message(encode_defunct(text=statement), signature=signature)
    except Exception:  # noqa: BLE001 (each layer of the recovery has its own errors)
        signer = None
    if signer != payee:
        raise InputError(
            "This is not the payee's signature for this exam, relay and day. Sign again, with the "
            "payee's own key."
        )
