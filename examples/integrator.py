"""An integrator's tour on the sandbox: every call of a Desk and a Vault, from deploy to payout."""

from typing import assert_never

from vettorix import Desk, Engine, Filed, Refused, Rounds, Rules, Sandbox, Terms, Vault
from vettorix.chain import check_desk
from vettorix.chain.bindings.errors import DrawNotReady, NotUnderFloor, WrongStatus
from vettorix.errors import ContractError, InputError, UnknownSymbolError
from vettorix.protocol import ForwardTerms, GuardTerms
from vettorix.roles import verify, verify_forward

RULES = Rules(
    universe=["NVDA"], when="drop", entry_pct=1, take_profit_pct=1.5, stop_pct=1, size_pct=50
)
# Any rules pass these, so that the tour reaches an account.
TERMS = Terms(min_return_bps=-9999, max_drawdown_bps=9999, min_trades=0, worst_session_bps=-9999)


def open_desk(world: Sandbox) -> Desk:
    """As the firm, deploy a Desk beside the sandbox's own and stock it."""
    factory, stock = world.desk.factory(), world.network.symbols["NVDA"]
    firm = Desk.deploy(world.node, world.firm, grader=world.firm, factory=factory, terms=TERMS)
    firm.set_guard_terms(GuardTerms(loss_limit_bps=300))  # only before the first listing
    # The sandbox's pools keep no history of their own. Leave `trust_pool` out on a real chain.
    firm.set_allow("NVDA", feed=stock.feed, token=stock.token, fee=stock.fee, trust_pool=True)
    firm.set_grader(world.grader)
    firm.lock_grader()
    world.give(world.firm, usdg="10.00")
    firm.deposit("10.00")

    firm.set_token("USDG", "1.00")
    if gate := firm.gate():
        token, minimum = gate
        print("A payee must hold", token.format(minimum))
    firm.set_token(None)

    # On a real network, this is `Desk.connect("desk.json", signer=key)`.
    desk = Desk.connect(world.network, firm.address, signer=world.candidate, node=world.node)
    print("It lists", *(each.symbol for each in desk.listings()), "on", desk.factory())
    print("Its firm is", desk.firm(), "and its grader", desk.grader(), desk.grader_locked())
    print("It stakes", desk.usdg.format(desk.terms.stake), "under", desk.writ_of())
    print(
        "Its accounts stop under", desk.terms.floor, "; trades are guarded:", desk.guards_trades()
    )
    print(*check_desk(desk, world.network), sep="\n")
    return desk


def pass_exam(world: Sandbox, desk: Desk) -> int:
    """As the candidate and then the grader."""
    desk.require_payable(world.payee)  # as `commit` does: for calldata that a wallet will send
    exam = desk.commit(RULES, agent=world.agent, payee=world.payee)
    desk.reveal(exam.id, RULES)
    try:
        desk.draw(exam.id)
    except DrawNotReady as error:
        print(f"It is block {desk.block_number()}, and block {error.draw_block} must pass first.")
    world.advance(1)
    draw = desk.draw(exam.id).draw
    assert draw is not None  # only a draw that comes too late is re-armed instead

    grader = desk.using(world.grader)
    exam = grader.grade(exam.id, Engine(desk.rules(exam.id)).replay(desk.feeds(), draw))
    print("Exam", exam.id, "is", exam.status.name, "on", *draw.days)
    return exam.id


def trade(vault: Vault) -> None:
    """As the agent: a buy, one that is refused, and a sale of a part."""
    print(vault.agent(), "may trade", *vault.stocks(), "in", vault.address)
    print("Its writ ends at", vault.writ().expiry, "and its guard is", vault.guard())
    try:
        vault.quote(buy="TSLA", usdg="1.00")
    except UnknownSymbolError as error:
        print("It has no", error.symbol, "but only", *error.known)

    with vault.node.once("order 1"):
        vault.execute(vault.quote(buy="NVDA", usdg="1.00"), reason="a dip")
    print("After a crash, order 1 is found", "filled" if vault.recall("order 1") else "unfilled")
    vault.execute(vault.quote(buy="NVDA", usdg="0.50", min_out_units=1))
    vault.execute(vault.quote(sell="NVDA", tokens="0.001"))

    for outcome in vault.history():
        match outcome:
            case Filed():
                print("Filed:", outcome.side, outcome.symbol, vault.usdg.format(outcome.notional))
            case Refused():
                print("Refused:", outcome.refusal.name)
            case _:
                assert_never(outcome)
    print("A stream of its events gives", len([*vault.events(Filed).catch_up()]), "fills")
    print(vault.balances(), "spent", vault.state().spent_today, "with", vault.left_today(), "left")


def close(world: Sandbox, desk: Desk, exam_id: int) -> None:
    """As the firm, stop an account and share it out."""
    firm, vault = desk.using(world.firm), desk.vault(exam_id)
    world.give(vault, usdg="0.50")  # stands for a week's profit
    try:
        desk.settle(exam_id)
    except ContractError as error:
        print("It cannot be settled yet:", type(error).__name__)
    worth = desk.valuation(exam_id)
    print("Its equity is", desk.usdg.format(worth.equity), "with", *worth.stocks)
    try:
        desk.quash_under_floor(exam_id)
    except NotUnderFloor as error:
        print(error)
    firm.quash(exam_id)
    print("Sold", desk.close(exam_id, "NVDA", "0.001"), "; settling sells the rest.")
    print(desk.closing(exam_id))
    settlement = firm.settle_to_claim(exam_id)
    print("Owed:", desk.owed(world.payee), "of", desk.total_owed(), "; paid:", settlement.paid)
    print("The payee claims", desk.usdg.format(desk.claim(world.payee)))
    try:
        firm.fund(exam_id)
    except WrongStatus as error:
        print("Exam", error.id, "is", error.status.name, "and cannot be funded again.")

    world.give(vault, usdg="0.25")
    print("A late gift of", desk.token("USDG").format(desk.recover(exam_id, "USDG")), "is fetched.")
    firm.sweep("USDG", world.firm, units=desk.treasury())
    firm.offer_firm(world.stranger)
    print("The Desk is offered to", desk.firm_offered_to())
    successor = desk.using(world.stranger)
    successor.accept_firm()


def sit_forward(world: Sandbox) -> None:
    """As an agent with no `Strategy`: enter four forward exams, and take each to another end."""
    desk, firm = world.desk, world.desk.using(world.firm)
    firm.set_places(4)
    offer = desk.forward_offer(["NVDA"])
    print("The fee is", desk.usdg.format(desk.terms.entry_fee), "for", desk.forward_terms())
    paid, lapsed, resigned, voided = (desk.enter(offer).id for _ in range(4))
    print(desk.places(), "at", desk.forward_exams())
    for exam_id in (paid, lapsed):
        desk.post_order(exam_id, "NVDA", 10_000)  # all in, at the first round
    desk.resign(resigned)

    world.travel_to(offer.sessions[0].close)
    for exam_id in (paid, lapsed):
        print(*desk.orders(exam_id), desk.grade_forward(exam_id).status.name)
    vault = desk.using(world.stranger).fund(paid)
    world.give(vault, usdg="0.50")  # stands for a day's profit
    print(desk.pay_out(paid), "of", desk.paid_out(paid), "so far")

    world.advance(30 * 86_400)
    desk.lapse(lapsed)
    print(desk.void(voided).forward, verify_forward(desk, paid).ok)


def survey(desk: Desk) -> None:
    """As anyone, with no key."""
    with desk.node.pinned():
        print(desk.exam_count(), "exam, and", desk.free_seats(), "free seats")
        for exam in desk.exams():
            print(exam.id, exam.status.name, desk.attempts(exam.sender))
        print("Stock held:", desk.stock_held(), "; left:", desk.settled_with_stock(desk.exams()))
        print("The first page holds", *(exam.id for exam in desk.page(1, 10)))
    print("Its events:", *(type(event).__name__ for event in desk.events().catch_up()))
    try:
        desk.exam(2)
    except InputError as error:
        print(error)


def main() -> None:
    """Take exams of both kinds through each step, and check their grades."""
    rounds = Rounds.simulated(symbols=RULES.universe, until="2026-10-30")
    # One session and a low target, on a day when NVDA rose.
    short = Terms(forward=ForwardTerms(sessions=1, target_bps=50))
    sit_forward(Sandbox(rounds, start="2026-03-19T21:00Z", terms=short, forward=True))
    with Sandbox(rounds, start="2026-10-27T15:00Z") as world:
        desk = open_desk(world)
        exam_id = pass_exam(world, desk)
        firm = desk.using(world.firm)
        firm.check_fundable(exam_id)
        vault = firm.fund(exam_id)
        trade(vault.using(world.agent))
        close(world, desk, exam_id)
        survey(Desk(world.node, desk.address))
        print("verified:", verify(desk, exam_id).ok)


if __name__ == "__main__":
    main()
