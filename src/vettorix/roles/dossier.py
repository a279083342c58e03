"""All that the chain shows of one exam, and the calls that would move it on."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from vettorix.chain import Address, Desk, Filed, Refused, Status
from vettorix.chain.abi.contract import Transaction
from vettorix.errors import InputError, NodeError, VettorixError
from vettorix.infra.text import printable
from vettorix.protocol import Rules
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.writ import Writ
from vettorix.roles.closing import stock_to_sell
from vettorix.roles.standing import ExamStanding, describe_exam
from vettorix.roles.verifier import Verification


@frozen
class Calldata:
    """A transaction for a wallet of one's own. It carries no ether."""

    function: str
    to: Address
    data: str

    @classmethod
    def of(cls, call: Transaction[Any]) -> "Calldata":
        """From a binding's call."""
        return cls(call.name, call.contract.address, to_hex(call.data))


@frozen(kw_only=True)
class Dossier:
    """An exam's standing, its grade worked out again, and its account."""

    standing: ExamStanding
    now: int
    revealed: str | None
    """What was revealed, if that cannot be graded. It may be any text."""
    verification: Verification | None
    unchecked: str | None
    """Why a posted grade could not be worked out again."""
    free_seats: int
    treasury: int
    writ: Writ | None
    trades: tuple[Filed | Refused, ...]
    calls: tuple[Calldata, ...]

    @property
    def is_over(self) -> bool:
        """Whether nothing more can happen to it."""
        status = self.standing.exam.status
        return status in (Status.FAILED, Status.SETTLED) and not (self.calls or self.unchecked)

    def to_dict(self) -> dict[str, Any]:
        """The keys of `vettorix exam status --json`, and more."""
        writ = self.writ
        return self.standing.to_dict() | {
            "revealedText": self.revealed,
            "verification": self.verification and self.verification.to_dict(),
            "unchecked": self.unchecked,
            "freeSeats": self.free_seats,
            "treasury": self.treasury,
            "writ": writ
            and {
                "maxPerTrade": writ.max_per_trade,
                "maxPerDay": writ.max_per_day,
                "activeFrom": writ.active_from,
                "activeTo": writ.active_to,
                "expiry": writ.expiry,
                "maxSlippageBps": writ.max_slippage_bps,
                "quashed": writ.quashed,
            },
            "history": list(map(_trade, self.trades)),
            "calls": [{"function": e.function, "to": e.to, "data": e.data} for e in self.calls],
        }


def read_dossier(desk: Desk, exam_id: int, check: Callable[[int], Verification]) -> Dossier:
    """Read it. `check` verifies a grade, and may remember the answer."""
    standing = describe_exam(desk, exam_id)
    exam, verification, unchecked, revealed = standing.exam, None, None, None
    if exam.grade:
        try:
            verification = check(exam_id)
        except NodeError:
            raise
        except VettorixError as error:
            unchecked = str(error)
    if exam.revealed and not standing.rules:
        revealed = printable(desk.contract.rules_of(exam_id).call().decode(errors="replace"))
    vault = desk.vault(exam_id) if exam.account else None
    return Dossier(
        standing=standing,
        now=desk.node.block().timestamp,
        revealed=revealed,
        verification=verification,
        unchecked=unchecked,
        free_seats=desk.free_seats(),
        treasury=desk.treasury(),
        writ=vault.writ() if vault else None,
        trades=vault.history(first_block=exam.draw_block) if vault else (),
        calls=tuple(map(Calldata.of, _calls_ahead(desk, standing))),
    )


def calls_to_sit(
    desk: Desk, rules: Rules, agent: Address, payee: Address, exam_id: int | None
) -> tuple[Calldata, ...]:
    """The commit; or, once that has given an id, the reveal and the draw."""
    contract = desk.contract
    if exam_id is None:
        desk.require_payable(payee)
        return (Calldata.of(contract.commit(rules.hash, agent, payee)),)
    if desk.exam(exam_id).rules_hash != rules.hash:
        raise InputError(f"Exam {exam_id} was committed with other rules.")
    reveal = contract.reveal(exam_id, rules.canonical.encode())
    return Calldata.of(reveal), Calldata.of(contract.draw(exam_id))


def _calls_ahead(desk: Desk, standing: ExamStanding) -> list[Transaction[Any]]:
    exam, contract = standing.exam, desk.contract
    if exam.status is Status.COMMITTED and not standing.abandoned:
        return [contract.draw(exam.id)]
    calls: list[Transaction[Any]] = []
    if exam.account and standing.valuation:
        if standing.valuation.can_be_stopped and not exam.account.quashed:
            calls.append(contract.quash_under_floor(exam.id))
        calls += contract.settle(exam.id), contract.settle_to_claim(exam.id)
    if standing.unsold:
        calls += (contract.close(exam.id, e.token, e.amount) for e in stock_to_sell(desk, exam.id))
    if exam.status is Status.SETTLED and standing.owed:
        calls.append(contract.claim_for(exam.payee))
    return calls


def _trade(trade: Filed | Refused) -> dict[str, Any]:
    return {
        "seq": trade.seq,
        "side": trade.side.value,
        "symbol": trade.symbol,
        "amountIn": str(trade.amount_in),
        "amountOut": str(trade.amount_out) if isinstance(trade, Filed) else None,
        "refusal": trade.refusal.name.lower() if isinstance(trade, Refused) else None,
        "reason": trade.reason,
        "transaction": to_hex(trade.log.transaction_hash),
    }
