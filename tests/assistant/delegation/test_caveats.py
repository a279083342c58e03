"""What the contracts let a session key do, when none of the library's checks is in its way."""

import attrs
import pytest
from eth_abi import abi

from tests.support.delegation import CHAIN_ID, MANAGER_OWNER
from vettorix.assistant.delegation import Delegations
from vettorix.assistant.delegation.contracts import DELEGATOR, MANAGER, NONCE, POSITION_MANAGER
from vettorix.assistant.delegation.defence import encode_chain
from vettorix.assistant.delegation.grant import ROOT_AUTHORITY, GrantMethod, to_message
from vettorix.assistant.delegation.status import GrantState
from vettorix.assistant.delegation.store import GrantStore
from vettorix.chain import Node
from vettorix.chain.abi.address import ZERO_ADDRESS
from vettorix.chain.bindings.delegation_manager import DelegationManagerContract
from vettorix.chain.bindings.types import Delegation
from vettorix.errors import ContractError, InputError
from vettorix.protocol.hashing import keccak256

DECREASE, COLLECT = GrantMethod
ALL = 2**128 - 1
DISABLED = "CannotUseADisabledDelegation"
WRONG_PIN = "AllowedCalldataEnforcer:invalid-calldata"


def decrease(chain, position=1, liquidity=1_000):
    return chain.calldata("decreaseLiquidity", (position, liquidity, 0, 0, 2**64))


def collect(chain, position=1, to=None):
    return chain.calldata("collect", (position, to or chain.owner.address, ALL, ALL))


def redemption(chain, links, data, *, target=POSITION_MANAGER, value=0, mode="", packed=None):
    packed = packed or bytes.fromhex(target[2:]) + value.to_bytes(32) + data
    links = links if isinstance(links, list) else [links]
    return DelegationManagerContract(chain.node, MANAGER).redeem_delegations(
        [encode_chain(*links)], [bytes.fromhex(mode).ljust(32, b"\0")], [packed]
    )


def refusal(chain, *arguments, sender=None, **options):
    """The reason that a redemption reverts with, or None if it goes through."""
    try:
        redemption(chain, *arguments, **options).call(sender=sender or chain.session)
    except ContractError as error:
        return getattr(error, "reason", type(error).__name__)
    return None


def close(chain, grant, position):
    """As a thief would, with no minimum."""
    liquidity = chain.uniswap.functions.positions(position).call()[7]
    calls = {DECREASE: decrease(chain, position, liquidity), COLLECT: collect(chain, position)}
    for method, data in calls.items():
        redemption(chain, grant.delegation(method, position), data).send(chain.session)


def test_every_other_target_is_refused(chain, prepare):
    grant = prepare()
    others = *chain.tokens, chain.pool, chain.owner, chain.session, MANAGER, NONCE, DELEGATOR
    for method, data in ((DECREASE, decrease(chain)), (COLLECT, collect(chain))):
        link = grant.delegation(method, 1)
        assert refusal(chain, link, data) is None
        # ERC-7579 accounts may take the zero address to mean themselves.
        targets = [ZERO_ADDRESS, *(each.address for each in others)]
        assert {refusal(chain, link, data, target=each) for each in targets} == {
            "AllowedTargetsEnforcer:target-address-not-allowed"
        }


def test_every_other_method_of_the_position_manager_is_refused(chain, prepare):
    grant = prepare()
    selectors = {
        each.signature: keccak256(each.signature.encode())[:4]
        for each in chain.uniswap.all_functions()
    }
    assert {"burn(uint256)", "multicall(bytes[])", "approve(address,uint256)"} < set(selectors)
    for method, data in ((DECREASE, decrease(chain)), (COLLECT, collect(chain))):
        link = grant.delegation(method, 1)
        others = [each + data[4:] for each in selectors.values() if each != data[:4]]
        assert len(others) == len(selectors) - 1
        assert {refusal(chain, link, each) for each in others} == {
            "AllowedMethodsEnforcer:method-not-allowed"
        }
        assert refusal(chain, link, b"") == "AllowedMethodsEnforcer:invalid-execution-data-length"


def test_every_other_recipient_is_refused(chain, prepare):
    link = prepare().delegation(COLLECT, 1)
    # Uniswap keeps what is collected to the zero address, for anyone to sweep.
    for to in (chain.session.address, chain.stranger.address, POSITION_MANAGER, ZERO_ADDRESS):
        assert refusal(chain, link, collect(chain, to=to)) == WRONG_PIN

    honest, theft = collect(chain), collect(chain, to=chain.session.address)
    dirty = honest[:36] + b"\x01" + honest[37:]
    assert refusal(chain, link, dirty) == WRONG_PIN
    assert refusal(chain, link, honest[:67]) == f"{WRONG_PIN}-length"
    # A decoy that meets the pin, behind what would be a pointer to the real arguments.
    # That word is the position's id, which is pinned too.
    pointer = honest[:4] + (64).to_bytes(32) + honest[36:68] + theft[4:]
    assert refusal(chain, link, pointer) == WRONG_PIN


def test_no_ether_can_be_sent(chain, prepare):
    grant = prepare()
    for method, data in ((DECREASE, decrease(chain)), (COLLECT, collect(chain))):
        reason = refusal(chain, grant.delegation(method, 1), data, value=1)
        assert reason == "ValueLteEnforcer:value-too-high"


def test_only_one_plain_call_can_be_made(chain, prepare):
    link, data = prepare().delegation(COLLECT, 1), collect(chain)
    batch = abi.encode(["(address,uint256,bytes)[]"], [[(POSITION_MANAGER, 0, data)]])
    assert refusal(chain, link, b"", mode="01", packed=batch) == "CaveatEnforcer:invalid-call-type"
    for static_or_delegatecall in ("fe", "ff"):
        reason = refusal(chain, link, data, mode=static_or_delegatecall)
        assert reason == "CaveatEnforcer:invalid-call-type"
    assert refusal(chain, link, data, mode="0001") == "CaveatEnforcer:invalid-execution-type"


def test_the_account_takes_no_order_from_the_session_key_itself(chain, prepare):
    prepare()
    order = abi.encode(["bytes32", "bytes"], [bytes(32), bytes(52)])
    errors = {"execute": b"NotEntryPointOrSelf()", "executeFromExecutor": b"NotDelegationManager()"}
    for name, error in errors.items():
        data = keccak256(f"{name}(bytes32,bytes)".encode())[:4] + order
        with pytest.raises(ContractError) as caught:
            chain.node.call(chain.owner.address, data, sender=chain.session.address)
        assert caught.value.data == keccak256(error)[:4]


def test_a_grant_cannot_be_altered_borrowed_or_taken_from_another_chain(chain, prepare):
    grant, data = prepare(), collect(chain)
    link = grant.delegation(COLLECT, 1)
    assert refusal(chain, link, data, sender=chain.stranger) == "InvalidDelegate"
    foreign = attrs.evolve(grant, chain_id=1).signed_by(chain.owner).delegation(COLLECT, 1)
    fewer = [link.caveats[:at] + link.caveats[at + 1 :] for at in range(len(link.caveats))]
    for forged in (foreign, *(attrs.evolve(link, caveats=each) for each in fewer)):
        assert refusal(chain, forged, data) == "InvalidERC1271Signature"


def test_it_holds_until_the_last_second(chain, delegations, prepare):
    grant = prepare(days=2)
    calls = {DECREASE: decrease(chain), COLLECT: collect(chain)}
    for seconds, reason, state in (
        (2 * 86_400 - 1, None, GrantState.ACTIVE),
        (1, "TimestampEnforcer:expired-delegation", GrantState.EXPIRED),
    ):
        chain.advance(seconds)
        assert {refusal(chain, grant.delegation(m, 1), calls[m]) for m in GrantMethod} == {reason}
        assert delegations.inspect(chain.owner).grant.state is state


def test_each_method_has_its_own_count_of_calls(chain, delegations, prepare):
    grant = prepare(calls=2, position=1)
    for method, data in ((DECREASE, decrease(chain)), (COLLECT, collect(chain))):
        link = grant.delegation(method, 1)
        for _ in range(2):
            redemption(chain, link, data).send(chain.session)
        assert refusal(chain, link, data) == "LimitedCallsEnforcer:limit-exceeded"
        status = delegations.inspect(chain.owner).grant
        assert (status.state, status.methods[method].calls_used) == (GrantState.SPENT, 2)


def test_a_key_can_pass_its_grant_on_but_not_widen_it_or_outlive_it(chain, delegations, prepare):
    grant = prepare()
    link, heir = grant.delegation(COLLECT, 1), chain.stranger

    def passed_on(authority):
        bare = Delegation(heir.address, chain.session.address, authority, (), 0, b"")
        signature = chain.session.sign_message(to_message(bare, CHAIN_ID)).signature
        return [attrs.evolve(bare, signature=bytes(signature)), link]

    links = passed_on(grant.hash(COLLECT, 1))
    assert refusal(chain, links, collect(chain), sender=heir) is None
    assert refusal(chain, links, collect(chain, to=heir.address), sender=heir) == WRONG_PIN
    with pytest.raises(ContractError) as caught:
        redemption(chain, passed_on(ROOT_AUTHORITY), collect(chain)).call(sender=heir)
    assert caught.value.data == keccak256(b"InvalidAuthority()")[:4]
    delegations.revoke(chain.owner)
    assert refusal(chain, links, collect(chain), sender=heir) == DISABLED


def test_a_revoked_grant_stays_dead_when_the_account_delegates_again(chain, delegations, prepare):
    old, calls = prepare(), {DECREASE: decrease(chain), COLLECT: collect(chain)}
    status = delegations.revoke(chain.owner)
    assert (chain.node.code(chain.owner), status.grant.state) == (b"", GrantState.REVOKED)
    assert {refusal(chain, old.delegation(m, 1), calls[m]) for m in GrantMethod} == {DISABLED}
    new = prepare()
    assert {refusal(chain, old.delegation(m, 1), calls[m]) for m in GrantMethod} == {DISABLED}
    assert {refusal(chain, new.delegation(m, 1), calls[m]) for m in GrantMethod} == {None}


def test_a_grant_that_was_lost_is_revoked_too(chain, delegations, prepare, tmp_path):
    link = prepare().delegation(COLLECT, 1)
    elsewhere = Delegations(Node(chain.node.web3, folder=tmp_path / "other"), chain.network)
    assert elsewhere.revoke(chain.owner).grant is None
    assert delegations.inspect(chain.owner).grant.state is GrantState.REVOKED
    prepare()
    assert refusal(chain, link, collect(chain)) == "NonceEnforcer:invalid-nonce"


def test_clearing_the_code_alone_only_puts_a_grant_to_sleep(chain, delegations, prepare):
    link, owner = prepare().delegation(COLLECT, 1), chain.owner
    chain.node.set_code(owner, ZERO_ADDRESS, owner.address, b"")
    # Solidity's check that a callee has code gives no reason.
    assert refusal(chain, link, collect(chain)) == "ContractError"
    assert delegations.inspect(owner).grant.state is GrantState.DORMANT
    chain.node.set_code(owner, DELEGATOR.address, owner.address, b"")
    assert refusal(chain, link, collect(chain)) is None


def test_metamask_can_pause_every_grant(chain, delegations, prepare):
    link = prepare().delegation(COLLECT, 1)
    chain.rpc("anvil_setBalance", MANAGER_OWNER, hex(10**18))
    chain.rpc("anvil_impersonateAccount", MANAGER_OWNER)
    pause = {"from": MANAGER_OWNER, "to": MANAGER.address, "data": keccak256(b"pause()")[:4]}
    chain.node.web3.eth.wait_for_transaction_receipt(chain.node.web3.eth.send_transaction(pause))
    assert refusal(chain, link, collect(chain)) == "EnforcedPause"
    assert delegations.inspect(chain.owner).grant.state is GrantState.PAUSED


def test_the_default_grant_reaches_only_what_the_owner_had(chain, delegations, tmp_path):
    chain.send(chain.stranger, "setApprovalForAll", chain.owner.address, True)
    assert delegations.prepare(chain.owner).grant.positions == (1, 2)
    chain.mint(chain.owner)
    grant = GrantStore(tmp_path).load(CHAIN_ID, chain.owner.address)
    assert len(grant.parts) == 4
    for method, position in grant.parts:
        link, call = grant.delegation(method, position), {DECREASE: decrease, COLLECT: collect}
        reasons = {at: refusal(chain, link, call[method](chain, at)) for at in (1, 2, 3, 4)}
        assert reasons == dict.fromkeys((1, 2, 3, 4), WRONG_PIN) | {position: None}
    with pytest.raises(InputError, match=r"covers positions 1, 2 alone, not 4\. .* prepare again"):
        delegations.plan_defend(chain.owner, 4)


def test_one_positions_calls_leave_anothers_and_revoking_disables_all(chain, delegations, prepare):
    grant = prepare(calls=1)
    delegations.defend(delegations.plan_defend(chain.owner, 1, percent=50))
    status = delegations.inspect(chain.owner).grant
    assert (status.state, status.spent_positions) == (GrantState.ACTIVE, (1,))
    with pytest.raises(InputError, match="calls on position 1 are used up"):
        delegations.plan_defend(chain.owner, 1)
    assert delegations.defend(delegations.plan_defend(chain.owner, 2, percent=50)).verified
    assert delegations.inspect(chain.owner).grant.state is GrantState.SPENT
    delegations.revoke(chain.owner)
    links = [grant.delegation(*part) for part in grant.parts]
    assert [refusal(chain, each, collect(chain)) for each in links] == [DISABLED] * 4


def test_a_grant_for_one_position_reaches_no_other(chain, prepare):
    grant = prepare(position=1)
    chain.send(chain.stranger, "setApprovalForAll", chain.owner.address, True)
    for method, call in ((DECREASE, decrease), (COLLECT, collect)):
        reasons = [refusal(chain, grant.delegation(method, 1), call(chain, at)) for at in (1, 2, 3)]
        assert reasons == [None, WRONG_PIN, WRONG_PIN]


@pytest.mark.parametrize(("pushed_to", "gone"), [(20, 1), (2_000, 0)])
def test_a_close_at_a_pushed_price_changes_the_mix_but_loses_no_value(
    chain, delegations, prepare, pushed_to, gone
):
    grant, honest = prepare(), delegations.position(1).amounts
    chain.move_price(pushed_to)
    close(chain, grant, 1)
    paid = chain.balances(chain.owner)

    def worth_at_200(stock, usdg):
        return stock * 200 // 10**12 + usdg

    assert paid[gone] == 0
    assert worth_at_200(*paid) > worth_at_200(*honest)
