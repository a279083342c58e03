"""A passed exam's term: funded, traded by the live engine, and settled."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from vettorix.chain import Filed, Refused, Settlement, Vault
from vettorix.infra.formats import format_bps, format_price, format_time, format_usdg
from vettorix.protocol import Result, Rules, Session
from vettorix.protocol.units import Bps, change
from vettorix.roles import send_order, wind_up
from vettorix.roles.runner.runner import POLL_SECONDS
from vettorix.roles.runner.schedule import flatten_at
from vettorix.sandbox import Sandbox
from vettorix.trading import Engine


@frozen
class Term:
    """How an account did. Amounts are USDG units."""

    stake: int
    settlement: Settlement
    history: tuple[Filed | Refused, ...]
    replay: Result | None
    """The same rules on the same days, as the exam would trade them; None if there were no days."""

    @property
    def return_bps(self) -> Bps:
        """The account's return, after pool fees and before gas."""
        return change(self.stake, self.settlement.balance)

    def to_dict(self) -> dict[str, Any]:
        """Return this as plain data."""
        refusals = [each.refusal.name.lower() for each in self.history if isinstance(each, Refused)]
        return {
            "id": self.settlement.exam_id,
            "stake": self.stake,
            "balance": self.settlement.balance,
            "payeeShare": self.settlement.payee_share,
            "firmShare": self.settlement.firm_share,
            "days": [day.isoformat() for day in self.replay.days] if self.replay else [],
            "fills": len(self.history) - len(refusals),
            "refusals": refusals,
            "returnBps": self.return_bps,
            "replayBps": self.replay.score_bps if self.replay else None,
        }


def run_term(world: Sandbox, exam_id: int, rules: Rules, say: Callable[[str], None]) -> Term:
    """Fund an exam, trade each session of its term that there are rounds for, and settle it."""
    vault = world.desk.using(world.firm).fund(exam_id).using(world.agent)
    stake, writ = world.desk.terms.stake, vault.writ()
    say(f"\nThe firm staked {format_usdg(stake)} in a vault, until {format_time(writ.expiry)}.")
    if (floor := world.desk.terms.floor) is not None:
        say(f"Its trades are held to the feeds' prices. Under {format_usdg(floor)} it is stopped.")

    early = vault.execute(vault.quote(buy=rules.universe[0], units=stake), reason="before hours")
    if isinstance(early, Refused):
        say(f"The agent tried to buy at {world.now:%H:%M} UTC. Refused: {early.refusal.name}.")

    now = world.now.timestamp()
    sessions = world.rounds.sessions(rules.universe)
    sessions = tuple(each for each in sessions if now < each.open and each.close <= writ.expiry)
    stranger, stopped = world.desk.using(world.stranger), False
    for count, session in enumerate(sessions, start=1):
        _trade(world, vault, rules, session, say)
        if stopped := vault.writ().quashed or stranger.valuation(exam_id).can_be_stopped:
            sessions = sessions[:count]
            break

    if not stopped:
        world.travel_to(writ.expiry)
    elif not vault.writ().quashed:
        stranger.quash_under_floor(exam_id)
    settlement = wind_up(stranger, exam_id)
    replay = Engine(rules).replay(world.rounds, sessions) if sessions else None
    term = Term(stake, settlement, vault.history(), replay)
    _report(term, say, stopped=stopped)
    return term


def _trade(
    world: Sandbox, vault: Vault, rules: Rules, session: Session, say: Callable[[str], None]
) -> None:
    """Poll through a session as a bot would. The chain is moved only when there is an order."""
    cash = vault.usdg.balance_of(vault)
    live = Engine(rules).live(session, cash=cash, flatten_at=flatten_at(session, vault.writ()))
    tapes = [world.rounds.tape(symbol, session) for symbol in rules.universe]
    say(str(session.day))
    for now in range(session.open, session.close, POLL_SECONDS):
        live.on_clock(now)
        for tape in tapes:
            for each in tape.rounds:
                if now - POLL_SECONDS < each.updated_at <= now:
                    live.on_round(tape.symbol, each.answer, each.updated_at, round_id=each.id)

        for order in live.pending:
            world.travel_to(now)
            what = f"  {world.now:%H:%M} {order.side:4} {order.symbol:5}"
            held: list[str] = []
            if fill := send_order(vault, order, on_held=held.append):
                live.filled(order, fill)
                why, fee = (order.reason or "entry").replace("_", " "), format_usdg(fill.fee)
                say(f"{what} at {format_price(fill.price):>9}  {why:11}  fee {fee}")
            else:
                live.rejected(order)
                say(f"{what} held back: {held[0]}")
    if not live.trades:
        say("  no trade")


def _report(term: Term, say: Callable[[str], None], *, stopped: bool) -> None:
    settlement = term.settlement
    ending = (
        "It fell under its floor, so a stranger stopped and" if stopped else "At expiry a stranger"
    )
    say(f"\n{ending} settled it. The vault held {format_usdg(settlement.balance)}.")
    for sale in settlement.sold:
        say(f"  The Desk sold {sale}")
    say(f"  The payee got {format_usdg(settlement.payee_share)}")
    say(f"  The firm got  {format_usdg(settlement.firm_share)}, for its {format_usdg(term.stake)}")
    if term.replay is None:
        say("The rounds end with the exam's pool, so there was no session to trade.")
        return
    say(f"Over those {len(term.replay.days)} sessions:")
    say(f"  The account made {format_bps(term.return_bps):>7}, paying pool fees")
    say(f"  The replay makes {format_bps(term.replay.score_bps):>7}, free and with hindsight")
