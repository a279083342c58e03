import attrs
import pytest

from vettorix.assistant.delegation import Delegations
from vettorix.assistant.delegation.status import GrantState
from vettorix.chain.bindings import errors
from vettorix.errors import ContractError, InputError, NodeError


def test_the_session_key_closes_a_position_to_its_owner_with_its_fees(chain, delegations):
    delegations.prepare(chain.owner)
    chain.move_price(205)
    chain.move_price(200)
    untouched, owners_nonce = delegations.position(2), chain.nonce(chain.owner)
    plan = delegations.plan_defend(chain.owner, 1)
    defence = delegations.defend(plan)

    assert defence.verified
    assert chain.uniswap.functions.positions(1).call()[7] == 0
    assert chain.balances(chain.owner) == defence.paid
    assert all(paid > expected for paid, expected in zip(defence.paid, plan.expected, strict=True))
    assert chain.balances(chain.session) == (0, 0)
    assert (delegations.position(2), chain.nonce(chain.owner)) == (untouched, owners_nonce)
    methods = delegations.inspect(chain.owner).grant.methods
    assert [each.calls_used for each in methods.values()] == [1, 1]
    with pytest.raises(InputError, match="no liquidity left"):
        delegations.plan_defend(chain.owner, 1)


@pytest.mark.parametrize("price", [150, 200, 250])
def test_the_amounts_are_the_pools_own_to_the_unit(chain, delegations, price):
    chain.move_price(price)
    position = delegations.position(1)
    withdrawal = chain.uniswap.functions.decreaseLiquidity((1, position.liquidity, 0, 0, 2**64))
    assert list(position.amounts) == withdrawal.call({"from": chain.owner.address})
    assert position.in_range == (price == 200)


def test_a_share_is_withdrawn_once_however_often_its_plan_is_given(chain, delegations, prepare):
    prepare()
    plan = delegations.plan_defend(chain.owner, 1, percent=25)
    defence = delegations.defend(plan)
    with pytest.raises(InputError, match="changed since the plan was made"):
        delegations.defend(plan)
    assert delegations.position(1).liquidity == plan.position.liquidity * 3 // 4
    assert (defence.verified, defence.paid) == (True, plan.expected)


def test_a_reading_verifies_only_a_fall_with_nothing_owed(chain, delegations):
    before = delegations.position(1).liquidity
    assert not delegations.position(1).is_defended(before)
    chain.send(chain.owner, "decreaseLiquidity", (1, before // 2, 0, 0, 2**64))
    assert not delegations.position(1).is_defended(before)
    chain.send(chain.owner, "collect", (1, chain.owner.address, 2**127, 2**127))
    assert delegations.position(1).is_defended(before)


def test_the_minimum_allows_the_slippage_either_way_and_no_more(chain, delegations, prepare):
    prepare()
    plan = delegations.plan_defend(chain.owner, 1)
    for price in (197.9, 202.1):
        chain.move_price(price)
        with pytest.raises(ContractError, match="price has moved further than the plan allows"):
            delegations.defend(plan)
    chain.move_price(198.1)
    defence = delegations.defend(plan)
    # A flat 1% off each amount would have refused this.
    assert plan.minimum[1] <= defence.paid[1] < plan.expected[1] * 95 // 100


def test_an_old_plan_is_refused(chain, delegations, prepare):
    prepare()
    plan = delegations.plan_defend(chain.owner, 1)
    chain.advance(601)
    with pytest.raises(ContractError, match="over 10 minutes old"):
        delegations.defend(plan)


def test_nothing_is_withdrawn_that_cannot_be_paid_or_paid_for(chain, delegations, prepare):
    prepare()
    plan = delegations.plan_defend(chain.owner, 1)
    chain.usdg.set_frozen(chain.owner, True).send(chain.stranger)
    with pytest.raises(ContractError, match="token refused to pay the owner"):
        delegations.defend(plan)
    chain.usdg.set_frozen(chain.owner, False).send(chain.stranger)
    with pytest.raises(errors.InvalidDelegate):
        delegations.defend(plan, chain.stranger)
    chain.rpc("anvil_setBalance", chain.session.address, "0x0")
    assert "Send the session key a little" in str(delegations.inspect(chain.owner))
    with pytest.raises(NodeError, match=f"{chain.session.address} has too little ether"):
        delegations.defend(plan)
    assert delegations.position(1) == plan.position


def test_what_cannot_be_defended_is_refused_with_its_reason(chain, delegations, prepare):
    def refuses(reason, position, **options):
        with pytest.raises(InputError, match=reason):
            delegations.plan_defend(chain.owner, position, **options)

    refuses("No grant of", 1)
    prepare()
    chain.send(chain.stranger, "setApprovalForAll", chain.owner.address, True)
    refuses(f"belongs to {chain.stranger.address}", 3)
    refuses("There is no Uniswap v3 position 9", 9)
    refuses("The position is -1", -1)
    refuses("The percent is 0", 1, percent=0)
    refuses("the most allowed is 2000", 1, slippage_bps=2_001)
    assert delegations.revoke(chain.owner).grant.state is GrantState.REVOKED
    refuses("is revoked", 1)
    prepare(position=2)
    refuses("covers position 2 alone", 1)


def test_positions_come_a_page_at_a_time(chain, delegations, monkeypatch):
    assert [each.id for each in delegations.positions(chain.owner).positions] == [1, 2]
    assert "has no Uniswap v3 positions" in str(delegations.positions(chain.session))
    monkeypatch.setattr("vettorix.assistant.delegation.positions.PAGE_SIZE", 1)
    pages = [delegations.positions(chain.owner, skip=skip) for skip in range(3)]
    assert [[each.id for each in page.positions] for page in pages] == [[1], [2], []]
    assert "has 2 Uniswap v3 positions, with 1 shown" in str(pages[0])


def test_only_the_network_names_a_token(chain, delegations):
    assert " NVDA and " in str(delegations.position(1))
    bare = Delegations(chain.node, attrs.evolve(chain.network, symbols={}))
    assert f"raw units of {chain.stock.address} and " in str(bare.position(1))
