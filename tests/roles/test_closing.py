"""Neither side loses what is its due when an account ends, on real Uniswap pools."""

import pytest

from tests.support.chains import passed_exam
from vettorix import Desk, Refusal, Status
from vettorix.chain import Node
from vettorix.infra import FakeClock
from vettorix.roles import Keeper, UnsoldStockError, wind_up

DAY = 86_400


@pytest.fixture
def vault(real):
    return real.desk.using(real.firm).fund(passed_exam(real)).using(real.agent)


@pytest.fixture
def poll(real):
    """A stranger's keeper, whose waits have run out before each poll."""
    node = Node.connect(real.url, remember=False, clock=FakeClock())
    keeper = Keeper(Desk(node, real.desk.address, real.stranger))

    def poll():
        node.clock.sleep(3_600)
        return [each.job + " failed" * bool(each.error) for each in keeper.poll()]

    return poll


def trade(vault, **order):
    outcome = vault.execute(vault.quote(**order))
    assert outcome, outcome
    return outcome


def paid(real):
    return real.desk.usdg.balance_of(real.payee)


@pytest.mark.parametrize("ending", ["the firm quashes it", "its runner dies"])
def test_stock_that_is_held_at_the_end_does_not_cost_the_payee_its_profit(
    real, vault, poll, ending
):
    trade(vault, buy="NVDA", usdg="2")
    real.move_market("NVDA", 210)
    trade(vault, sell="NVDA")
    trade(vault, buy="NVDA", usdg="0.20")

    if ending == "its runner dies":
        real.advance(7 * DAY)
        assert poll() == ["settle"]
    else:
        firm = real.desk.using(real.firm)
        firm.quash(1)
        assert [sale.symbol for sale in firm.settle(1).sold] == ["NVDA"]
    assert paid(real) == pytest.approx(78_160, abs=10)


def test_a_sale_that_the_day_cap_refuses_is_made_at_settlement(real, vault, poll):
    real.advance(6 * DAY)
    real.publish("NVDA", 200)
    for _ in range(5):
        trade(vault, buy="NVDA", usdg="1.99")
        trade(vault, sell="NVDA")
    trade(vault, buy="NVDA", usdg="1.99")
    real.move_market("NVDA", 220)
    assert vault.quote(sell="NVDA").refusal is Refusal.OVER_DAY_CAP

    real.advance(DAY)
    assert poll() == ["settle"]
    assert paid(real) == pytest.approx(149_500, abs=200)


def test_a_keeper_stops_a_falling_account_near_its_floor(real, vault, poll):
    trade(vault, buy="NVDA", usdg="2")
    done = {}
    for price in range(199, 169, -2):
        real.move_market("NVDA", price)
        done[price] = poll()
    assert {price: jobs for price, jobs in done.items() if jobs} == {189: ["stop", "settle"]}
    assert real.desk.exam(1).account.balance == pytest.approx(1_888_110, abs=10)


def test_an_account_with_a_paused_oracle_is_not_stopped_on_its_price(real, vault, poll):
    trade(vault, buy="NVDA", usdg="2")
    real.move_market("NVDA", 100)
    real.stocks["NVDA"].set_oracle_paused(True).send(real.firm)
    assert poll() == []
    real.stocks["NVDA"].set_oracle_paused(False).send(real.firm)
    assert poll() == ["stop", "settle"]


def test_an_agent_that_holds_the_pools_mean_off_the_market_takes_no_more_than_the_limit(
    real, vault
):
    real.move_price("NVDA", 200_000)
    real.advance(300)
    assert vault.quote(buy="NVDA", usdg="2").refusal is Refusal.OFF_FEED

    # Each day's cap, spent at the edge of the band, until the floor refuses it.
    refusal = None
    while refusal is None:
        real.move_price("NVDA", 202)
        real.advance(300)
        if not (refusal := (buy := vault.quote(buy="NVDA", usdg="1.80")).refusal):
            vault.execute(buy)
            real.move_price("NVDA", 198.01)
            real.advance(300)
            trade(vault, sell="NVDA")
    assert refusal is Refusal.OVER_LOSS_LIMIT
    assert 1_900_000 - 21_000 <= real.desk.valuation(1).equity < 1_920_000


def test_a_gift_of_a_screened_stock_does_not_hold_settlement_up(stage):
    vault = stage.desk.using(stage.firm).fund(passed_exam(stage))
    stage.stock("TSLA").mint(vault, 1).send(stage.stranger)
    stage.stock("TSLA").set_blocked(vault, True).send(stage.firm)
    stage.world.give(vault.address, usdg_units=500_000)
    stage.desk.using(stage.payee).quash(1)

    keeper = Keeper(stage.connect(stage.stranger))
    assert [(each.job, each.error) for each in keeper.poll() + keeper.poll()] == [("settle", None)]
    assert stage.desk.usdg.balance_of(stage.payee) == 400_000


def test_a_sale_that_fails_is_tried_again_until_it_is_made(real, vault, poll):
    trade(vault, buy="NVDA", usdg="2")
    real.move_market("NVDA", 220)
    real.move_price("NVDA", 210)
    real.desk.using(real.firm).quash(1)
    assert (poll(), poll()) == (["settle failed"], ["settle failed"])
    real.move_price("NVDA", 220)
    assert (poll(), poll()) == (["settle"], [])
    assert paid(real) == pytest.approx(158_240, abs=10)


def test_after_the_grace_the_cash_goes_out_and_the_stock_is_still_sold_for_the_payee(
    real, vault, poll
):
    trade(vault, buy="NVDA", usdg="1")
    real.move_market("NVDA", 220)
    real.stocks["NVDA"].set_paused(True).send(real.firm)
    real.advance(11 * DAY)
    assert (poll(), poll()) == (["settle"], ["close failed"])
    assert (real.desk.exam(1).status, paid(real)) == (Status.SETTLED, 0)

    # A keeper that starts now must find it too.
    real.stocks["NVDA"].set_paused(False).send(real.firm)
    assert [each.job for each in Keeper(real.desk).poll()] == ["close"]
    assert (poll(), paid(real)) == ([], pytest.approx(79_120, abs=10))


def test_a_late_settlement_reports_the_sale_that_followed_it(real, vault):
    trade(vault, buy="NVDA", usdg="2")
    real.move_market("NVDA", 220)
    real.advance(11 * DAY)
    done = wind_up(real.desk, 1)
    assert (done.balance, done.unsold, done.paid) == (done.sold[0].proceeds, (), True)
    assert done.payee_share == paid(real) == pytest.approx(158_240, abs=10)


def test_a_position_too_large_for_its_pool_is_sold_in_parts(real, vault):
    real.stocks["NVDA"].mint(vault, 100 * 10**18).send(real.firm)
    real.desk.using(real.firm).quash(1)
    with pytest.raises(UnsoldStockError, match=r"the other 10000\.00 USDG of NVDA") as caught:
        wind_up(real.desk, 1)
    assert [sale.amount for sale in caught.value.sold] == [50 * 10**18]

    real.move_market("NVDA", 200)
    done = wind_up(real.desk, 1)
    assert ([sale.amount for sale in done.sold], done.unsold) == ([50 * 10**18], ())
    assert 20_000 * 0.9895 < done.balance / 10**6 - 2 < 20_000
