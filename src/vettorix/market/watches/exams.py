"""What has happened to an exam and its account, and which of it a watch has not yet told."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

from attrs import frozen

from vettorix.chain import Desk, Exam, Filed, Refused, Status, Vault
from vettorix.chain.bindings.desk import PaidOut
from vettorix.chain.contracts.multicall import try_all
from vettorix.chain.contracts.settling import describe_unsold
from vettorix.infra.formats import (
    format_amount,
    format_bps,
    format_time,
    format_usdg,
)
from vettorix.market.measures import attempt
from vettorix.market.pricing import from_units
from vettorix.market.providers.parsing import clean_text
from vettorix.market.watches.forward_exams import (
    ForwardProgress,
    describe_payout,
    forward_milestones,
    has_lapsed,
)
from vettorix.trading.orders import Side

NEAR_EXPIRY_SECONDS: Final = 86_400

# The order of one cycle's alerts. Those of a stage keep their own, and any other kind comes last.
_STAGES: Final = {"entered": 0, "session": 1, "graded": 2, "funded": 3} | dict.fromkeys(
    ("fill", "refusal", "payout"), 4
)
_SOLD_BY_ANYONE: Final = "Whoever settles it then sells that stock, and may get a worse price."
_LOST: Final = "On this Desk, stock that is unsold then earns the payee nothing."


@frozen
class ExamProgress:
    """An exam at one block. A key is the alert's kind, and may have a subject after a space."""

    block: int
    milestones: Mapping[str, str]
    """What has happened for good, such as its grade, in words."""
    warnings: Mapping[str, str | None]
    """What needs attention now. None is one that has ended, and an unread one is absent."""
    trades: Sequence[Filed | Refused]
    trade_count: int
    is_over: bool
    """Nothing more can happen."""
    forward: ForwardProgress | None = None

    def first_state(self) -> dict[str, Any]:
        """Return a new watch's state: the past is known, but warnings are still due."""
        # An exam has no id to watch before its entry, so that is told while it is being sat.
        told = [k for k in self.milestones if k != "entered" or "graded" in self.milestones]
        forward = self.forward.first_state(self.block) if self.forward else {}
        return {"told": told, "trades": self.trade_count, "block": self.block, **forward}

    def find_news(self, state: Mapping[str, Any]) -> tuple[dict[str, Any], list[tuple[str, str]]]:
        """Return a watch's next `state`, and the kind and text of each alert in order."""
        if self.block < state["block"]:
            return dict(state), []
        trades = [each for each in self.trades if each.seq > state["trades"]]
        standing = {**self.milestones, **self.warnings}
        new = [(k, text) for k, text in standing.items() if text and k not in state["told"]]
        forward, sessions, payouts = self.forward.find_news(state) if self.forward else ({}, [], [])
        moves: list[Filed | Refused | PaidOut] = [*trades, *payouts]
        moves.sort(key=lambda e: (e.log.block_number, e.log.index))
        news = [*new, *(("session", text) for text in sessions), *map(_describe_move, moves)]
        ordered = sorted(news, key=lambda each: _STAGES.get(each[0], len(_STAGES)))
        count = trades[-1].seq if trades else state["trades"]
        is_told = count >= self.trade_count and (not self.forward or self.forward.is_told(forward))
        following = {
            "told": [k for k in state["told"] if standing.get(k, "") is not None] + [*dict(new)],
            "trades": count,
            # A node that gave too few logs is asked for the same blocks again.
            "block": self.block if is_told else state["block"],
            **forward,
            **({"over": True} if self.is_over and is_told else {}),
        }
        return following, [(key.partition(" ")[0], text) for key, text in ordered]


def read_progress(
    desk: Desk, exam_id: int, states: Sequence[Mapping[str, Any]] = ()
) -> ExamProgress:
    """Read an exam once, with every event that any of these watches has yet to tell."""
    with desk.node.pinned() as block:
        exam, warnings, count = desk.exam(exam_id), dict[str, str | None](), 0
        trades: Sequence[Filed | Refused] = ()
        unsold = None
        if account := exam.account:
            vault = desk.vault(exam_id)
            count = vault.contract.seq().call()
            if behind := [each["block"] for each in states if each["trades"] < count]:
                # A node that gives no logs must not also silence a warning of unsold stock.
                trades = attempt(partial(vault.history, first_block=min(behind))) or ()
            if exam.status is Status.FUNDED:
                warnings = dict(_warnings(desk, exam, vault, block.timestamp))
            else:
                warnings["unsold after settlement"] = unsold = describe_unsold(desk, exam_id)
                if account.payee_share and (owed := desk.owed(exam.payee)):
                    claim = f"{exam.payee} has {format_usdg(owed)} to claim from the Desk."
                    warnings["claim"] = claim
        forward = ForwardProgress.read(desk, exam, states) if exam.forward else None
        milestones = dict(_milestones(desk, exam, block.timestamp, forward))
    has_ended = exam.status in (Status.FAILED, Status.SETTLED) or has_lapsed(exam, block.timestamp)
    is_over = has_ended and not unsold
    return ExamProgress(block.number, milestones, warnings, trades, count, is_over, forward)


def _milestones(
    desk: Desk, exam: Exam, now: int, forward: ForwardProgress | None
) -> Iterator[tuple[str, str]]:
    if forward:
        yield from forward_milestones(exam, desk.terms, now)
    elif grade := exam.grade:
        verdict = "passed" if grade.passed else "failed"
        yield "graded", f"It was graded, and {verdict} with {format_bps(grade.score_bps)}."
    if account := exam.account:
        yield "funded", f"It was funded, in {account.vault}, until {format_time(account.expiry)}."
        if account.quashed:
            yield "stopped", "It was stopped for good, before its expiry."
        if account.balance is not None and account.payee_share is not None:
            balance, share = format_usdg(account.balance), format_usdg(account.payee_share)
            text = f"It was settled at {balance}. The payee's share is {share}."
            if forward and forward.paid_out:
                text += f" Payouts had already shared {format_usdg(forward.paid_out)} of profit."
            yield "settled", text


def _warnings(desk: Desk, exam: Exam, vault: Vault, now: int) -> Iterator[tuple[str, str | None]]:
    assert exam.account is not None
    tokens, expiry = {"USDG": vault.usdg, **vault.stocks()}, exam.account.expiry
    paused, _ = try_all(vault.node, [each.contract.paused() for each in tokens.values()])
    for symbol, is_paused in zip(tokens, paused, strict=True):
        if is_paused is not None:
            text = f"{symbol} is paused by its issuer, so the vault cannot move it."
            yield f"paused {symbol}", text if is_paused else None
    for symbol, units in vault.balances().items() if now >= expiry - NEAR_EXPIRY_SECONDS else ():
        if units and symbol != "USDG":
            held = f"The vault holds {format_amount(from_units(units))} {symbol}"
            stake = _SOLD_BY_ANYONE if desk.terms.guard else _LOST
            yield f"unsold {symbol}", f"{held}, and expires at {format_time(expiry)}. {stake}"
    if desk.terms.floor is not None and not exam.account.quashed:
        worth = desk.valuation(exam.id)
        equity, floor = format_usdg(worth.equity), format_usdg(desk.terms.floor)
        text = f"Its equity of {equity} is under its floor of {floor}, so anyone can stop it."
        yield "floor", text if worth.can_be_stopped else None


def _describe_move(move: Filed | Refused | PaidOut) -> tuple[str, str]:
    return ("payout", describe_payout(move)) if isinstance(move, PaidOut) else _describe_trade(move)


def _describe_trade(trade: Filed | Refused) -> tuple[str, str]:
    said = f' The reason given: "{clean_text(trade.reason, 200)}"' if trade.reason else ""
    is_buy = trade.side is Side.BUY
    if isinstance(trade, Refused):
        why, act = trade.refusal.name.lower().replace("_", " "), "buy" if is_buy else "sell"
        return "refusal", f"The vault refused to {act} {clean_text(trade.symbol)}: {why}.{said}"
    tokens = format_amount(from_units(trade.amount_out if is_buy else trade.amount_in))
    cash = format_usdg(trade.amount_in if is_buy else trade.amount_out)
    return "fill", f"It {'bought' if is_buy else 'sold'} {tokens} {trade.symbol} for {cash}.{said}"
