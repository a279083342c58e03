"""A send that a node turns down, a key that another process holds, and a label used twice."""

import sqlite3
from contextlib import closing

import pytest
from web3 import Web3

from tests.support import gateway as faults
from tests.support.gateway import rpc_error
from tests.support.markets import make_rules
from vettorix import Desk, Vault
from vettorix.chain import Node, Token
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.tx import outbox
from vettorix.errors import BusyError, InputError, NodeError, RejectedError
from vettorix.infra.home import data_folder
from vettorix.infra.lock import lock
from vettorix.sandbox.keys import key_of

SEND = "eth_sendRawTransaction"
POLICY = (200, rpc_error("Transaction rejected by chain policy"))


@pytest.fixture
def usdg(stage):
    stage.world.give(stage.agent.address, usdg_units=100)
    return Token(stage.connect().node, stage.network.usdg)


def answer_sends(stage, answer):
    stage.gate.choose = lambda request: request["method"] == SEND and answer


def last_sent(stage):
    return [each for each in stage.gate.requests if each["method"] == SEND][-1]["params"][0]


@pytest.mark.parametrize(
    "words", ["Transaction rejected by chain policy", "insufficient funds", "computer says no"]
)
def test_a_refusal_in_any_words_is_final_and_leaves_the_nonce_free(stage, usdg, words):
    answer_sends(stage, (200, rpc_error(words)))
    with pytest.raises(RejectedError, match=f"{words}.*was refused"):
        usdg.transfer(stage.agent, stage.payee, units=1)
    assert (stage.gate.count(SEND), usdg.contract.node.clock.now < 3) == (1, True)

    answer_sends(stage, None)
    usdg.transfer(stage.agent, stage.payee, units=2)
    usdg.transfer(stage.agent, stage.payee, units=1)
    count = stage.node.web3.eth.get_transaction_count(stage.agent.address)
    assert (count, usdg.balance_of(stage.payee)) == (2, 3)


@pytest.mark.parametrize("answer", [(500, rpc_error("upstream unavailable")), POLICY])
def test_what_one_endpoint_refuses_is_offered_to_the_next(stage, usdg, answer):
    answer_sends(stage, answer)
    token = Token(Node.connect(stage.gate.url, stage.gate.upstream), usdg.address)
    token.transfer(stage.agent, stage.payee, units=1)
    assert (token.balance_of(stage.payee), stage.gate.count(SEND)) == (1, 1)


def test_a_refusal_of_the_second_broadcast_is_final_too(stage, usdg):
    stage.gate.choose = lambda r: (
        r["method"] == SEND and (faults.DROP if stage.gate.count(SEND) == 1 else POLICY)
    )
    with pytest.raises(RejectedError, match=r"chain policy.*was refused"):
        usdg.transfer(stage.agent, stage.payee, units=1)
    assert stage.gate.count(SEND) == 2


def test_an_error_from_a_node_that_took_the_transaction_is_no_refusal(stage, usdg):
    def choose(request):
        if request["method"] == SEND and stage.gate.count(SEND) == 1:
            stage.rpc(SEND, *request["params"])
        if stage.gate.count(SEND) and usdg.contract.node.clock.now > 10:
            stage.rpc("evm_mine")
        return request["method"] == SEND and (200, rpc_error("upstream timed out"))

    stage.gate.choose = choose
    stage.rpc("evm_setAutomine", False)
    try:
        usdg.transfer(stage.agent, stage.payee, units=1)
    finally:
        stage.rpc("evm_setAutomine", True)
    assert stage.desk.usdg.balance_of(stage.payee) == 1


def test_one_that_is_mined_after_all_is_not_sent_again_by_a_retry(stage, usdg):
    answer_sends(stage, (200, rpc_error("context deadline exceeded")))
    with pytest.raises(RejectedError, match="was refused"):
        usdg.transfer(stage.agent, stage.payee, units=1)
    answer_sends(stage, None)
    stage.node.web3.eth.wait_for_transaction_receipt(stage.rpc(SEND, last_sent(stage)))
    usdg.transfer(stage.agent, stage.payee, units=1)
    assert usdg.balance_of(stage.payee) == 1


def test_refused_tries_do_not_pile_up_or_use_their_label(stage, usdg):
    answer_sends(stage, POLICY)
    for units in range(1, 8):
        with usdg.contract.node.once("rent"), pytest.raises(RejectedError, match="was refused"):
            usdg.transfer(stage.agent, stage.payee, units=units)
    with closing(sqlite3.connect(data_folder() / "outbox.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM signed").fetchone() == (4,)
    answer_sends(stage, None)
    with usdg.contract.node.once("rent"):
        usdg.transfer(stage.agent, stage.stranger, units=9)
    assert usdg.balance_of(stage.agent) == 91


def test_a_key_that_another_process_keeps_is_logged_and_then_an_error(
    stage, usdg, caplog, monkeypatch
):
    monkeypatch.setattr(outbox, "SHORT_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(outbox, "LONG_WAIT_SECONDS", 0.02)
    with (
        lock(data_folder() / "locks" / f"key-31337-{stage.agent.address}"),
        pytest.raises(BusyError, match="suspended"),
    ):
        usdg.transfer(stage.agent, stage.payee, units=1)
    assert ([each.event for each in caplog.records], stage.gate.count(SEND)) == (["key_busy"], 0)


def open_vault(stage):
    stage.script()
    stage.at(5)
    return Vault(stage.connect().node, stage.open_vault().address, stage.agent)


def trade(vault, **what):
    with vault.node.once("order 1"):
        return vault.execute(vault.quote(**what))


def test_a_label_answers_a_retry_of_its_own_trade_and_no_other_call(stage):
    vault = open_vault(stage)
    other = Vault(vault.node, stage.open_vault().address, stage.agent)
    bought = trade(vault, buy="NVDA", usdg="0.50")

    for where, what in [
        (vault, {"sell": "NVDA"}),
        (vault, {"buy": "TSLA", "usdg": "0.50"}),
        (other, {"buy": "NVDA", "usdg": "0.50"}),
    ]:
        with pytest.raises(InputError, match="'order 1' was used for another call"):
            trade(where, **what)
    with pytest.raises(InputError, match="'order 1' was not used for a trade of this vault"):
        other.recall("order 1")

    assert trade(vault, buy="NVDA", usdg="0.49") == bought == vault.recall("order 1")
    assert stage.gate.transactions == 1


def test_another_function_recipient_exam_or_deployment_is_another_call(stage, usdg):
    node, desk = usdg.contract.node, Desk(usdg.contract.node, stage.network.desk, stage.agent)
    for number in (1, 2):
        stage.desk.contract.commit(bytes([number]) * 32, stage.agent, stage.payee).send(stage.firm)
    stage.mine(3)
    pairs = [
        (
            lambda: usdg.transfer(stage.agent, stage.payee, units=1),
            lambda: usdg.transfer(stage.agent, stage.stranger, units=1),
        ),
        (lambda: desk.contract.draw(1).send(stage.agent), lambda: desk.draw(2)),
        (lambda: desk.contract.draw(2).send(stage.agent), desk.claim),
        (
            lambda: node.send(stage.agent, None, b"\x60\x80\x60\x40\x00"),
            lambda: WritFactoryContract.deploy(node, stage.agent, usdg, usdg, bytes(32)),
        ),
    ]
    for number, (first, second) in enumerate(pairs):
        with node.once(f"{number}"):
            first()
        with node.once(f"{number}"), pytest.raises(InputError, match="was used for another call"):
            second()


def test_a_label_still_holds_after_a_block_with_another_inside_it(stage, usdg):
    for _ in range(2):
        with usdg.contract.node.once("outer"):
            with usdg.contract.node.once("inner"):
                usdg.transfer(stage.agent, stage.payee, units=1)
            usdg.transfer(stage.agent, stage.payee, units=2)
    assert usdg.balance_of(stage.payee) == 3


def test_a_commit_whose_outcome_could_not_be_read_is_not_made_again(stage):
    stage.gate.choose = lambda r: (
        stage.gate.transactions and r["method"] == "eth_call" and faults.CHALLENGE
    )
    with pytest.raises(NodeError):
        stage.connect(stage.agent).commit(make_rules())
    stage.gate.choose = lambda _: None
    desk = stage.connect(stage.agent)
    assert [desk.commit(make_rules()).id for _ in range(2)] == [1, 2]


def test_on_robinhood_chain_a_label_outlasts_a_node_on_your_own_web3(chainlink):
    key = key_of("firm")
    chainlink.rpc("anvil_setBalance", key.address, hex(10**18))

    def send_once():
        node = Node(Web3(Web3.HTTPProvider(chainlink.url)))
        with node.once("order 1"):
            return node.send(key, key.address, b"").transaction_hash

    assert send_once() == send_once()
