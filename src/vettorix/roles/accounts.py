"""Where a firm's money is: each account that is open, or that still has stock to sell."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from vettorix.chain import Account, Desk, Exam, Status, Valuation
from vettorix.infra.formats import format_bps, format_duration, format_time, format_usdg
from vettorix.protocol.units import change
from vettorix.roles.closing import describe_settling, stock_to_sell


@frozen
class OpenAccount:
    """A funded account that is not settled yet, at one block."""

    exam_id: int
    account: Account
    valuation: Valuation
    now: int
    settling: str | None
    """Once it has ended, whether it can be settled."""

    @property
    def seconds_left(self) -> int:
        """How long its agent can still trade: 0 once it has expired or was quashed."""
        return 0 if self.account.has_ended(self.now) else self.account.expiry - self.now

    def to_dict(self) -> dict[str, Any]:
        """The JSON form. Amounts are USDG units."""
        return {
            "id": self.exam_id,
            "vault": self.account.vault,
            **self.valuation.to_dict(),
            "quashed": self.account.quashed,
            "expiry": self.account.expiry,
            "secondsLeft": self.seconds_left,
        }

    def lines(self) -> list[str]:
        """The same, for people."""
        if self.seconds_left:
            time = f"{format_duration(self.seconds_left)} left"
        else:
            time = f"{'quashed' if self.account.quashed else 'expired'}. {self.settling}"
        rows = describe_valuation(self.valuation).items()
        return [f"Exam {self.exam_id}: {time}", *(f"  {name:10}{text}" for name, text in rows)]


def open_accounts(desk: Desk, exams: Sequence[Exam], now: int) -> list[OpenAccount]:
    """The accounts among `exams` that are not settled."""
    return [
        OpenAccount(
            exam.id,
            exam.account,
            desk.valuation(exam.id),
            now,
            describe_settling(desk, exam.id) if exam.account.has_ended(now) else None,
        )
        for exam in exams
        if exam.account and exam.status is Status.FUNDED
    ]


def describe_valuation(worth: Valuation) -> dict[str, str]:
    """An account's equity, holdings and room above its floor, each under its heading."""
    outcome = f"{'a loss' if worth.profit < 0 else 'a profit'} of {format_usdg(abs(worth.profit))}"
    percent = format_bps(change(worth.stake, worth.equity))
    rows = {
        "Equity": f"{format_usdg(worth.equity)}, {outcome} ({percent})",
        "Holds": ", ".join([format_usdg(worth.cash), *map(str, worth.stocks)]),
    }
    if worth.floor is not None and worth.room is not None:
        side = "UNDER it" if worth.room < 0 else "above it"
        rows["Floor"] = (
            f"{format_usdg(worth.floor)}; equity is {format_usdg(abs(worth.room))} {side}"
        )
    return rows


def describe_unsold(desk: Desk, exam_id: int) -> str | None:
    """What a settled account has left that could still be sold for it, if it has any."""
    closing = desk.closing(exam_id)
    if not (closing and closing.recoverable_at and (stocks := stock_to_sell(desk, exam_id))):
        return None
    return (
        f"Its vault still holds {', '.join(map(str, stocks))}. Anyone can have that sold with "
        f"`vettorix desk close {exam_id}`, and the proceeds are shared like the rest. From "
        f"{format_time(closing.recoverable_at)} the firm can take what is unsold."
    )
