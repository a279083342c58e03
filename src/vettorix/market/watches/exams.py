"""What has happened to an exam and its account, and which of it a watch has not yet told."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

from attrs import frozen

from vettorix.chain import Desk, Exam, Filed, Refused, Status, Vault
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
from vettorix.trading.orders import Side

NEAR_EXPIRY_SECONDS: Final = 86_400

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

    def first_state(self) -> dict[str, Any]:
        """Return a new watch's state: the past is known, but warnings are still due."""
        return {"told": list(self.milestones), "trades": self.trade_count, "block": self.block}

    def find_news(self, state: Mapping[str, Any]) -> tuple[dict[str, Any], list[tuple[str, str]]]:
        """Return a watch's next `state`, and the kind and text of each alert in order."""
        if self.block < state["block"]:
            return dict(state), []
        trades = [each for each in self.trades if each.seq > state["trades"]]
        standing = {**self.milestones, **self.warnings}
        new = [(k, text) for k, text in standing.items() if text and k not in state["told"]]
        early = [each for each in new if each[0] in ("graded", "funded")]
        ordered = [*early, *map(_describe_trade, trades), *(e for e in new if e not in early)]
        count = trades[-1].seq if trades else state["trades"]
        following = {
            "told": [k for k in state["told"] if standing.get(k, "") is not None] + [*dict(new)],
            "trades": count,
            # A node that gave too few logs is asked for the same blocks again.
            "block": self.block if count >= self.trade_count else state["block"],
            **({"over": True} if self.is_over and count >= self.trade_count else {}),
        }
        return following, [(key.partition(" ")[0], text) for key, text in ordered]


def read_progress(
    desk: Desk, exam_id: int, states: Sequence[Mapping[str, Any]] = ()
) -> ExamProgress:
    """Read an exam once, with every trade that any of these watches has yet to tell."""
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
    is_over = exam.status in (Status.FAILED, Status.SETTLED) and not unsold
    return ExamProgress(block.number, dict(_milestones(exam)), warnings, trades, count, is_over)


def _milestones(exam: Exam) -> Iterator[tuple[str, str]]:
    if grade := exam.grade:
        verdict = "passed" if grade.passed else "failed"
        yield "graded", f"It was graded, and {verdict} with {format_bps(grade.score_bps)}."
    if account := exam.account:
        yield "funded", f"It was funded, in {account.vault}, until {format_time(account.expiry)}."
        if account.quashed:
            yield "stopped", "It was stopped for good, before its expiry."
        if account.balance is not None and account.payee_share is not None:
            balance, share = format_usdg(account.balance), format_usdg(account.payee_share)
            yield "settled", f"It was settled at {balance}. The payee's share is {share}."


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


def _describe_trade(trade: Filed | Refused) -> tuple[str, str]:
    said = f' The reason given: "{clean_text(trade.reason, 200)}"' if trade.reason else ""
    is_buy = trade.side is Side.BUY
    if isinstance(trade, Refused):
        why, act = trade.refusal.name.lower().replace("_", " "), "buy" if is_buy else "sell"
        return "refusal", f"The vault refused to {act} {clean_text(trade.symbol)}: {why}.{said}"
    tokens = format_amount(from_units(trade.amount_out if is_buy else trade.amount_in))
    cash = format_usdg(trade.amount_in if is_buy else trade.amount_out)
    return "fill", f"It {'bought' if is_buy else 'sold'} {tokens} {trade.symbol} for {cash}.{said}"
