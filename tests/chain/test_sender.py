"""No fault, retry or crash sends a transaction twice."""

import json
import sqlite3
from contextlib import closing

import pytest
from eth_account import Account

from tests.support import gateway as faults
from tests.support.gateway import rpc_error
from tests.support.paths import ROOT
from vettorix.chain import Node, Token
from vettorix.chain.tx.outbox import FileOutbox, StoredTransaction
from vettorix.errors import InputError, StorageError, UnconfirmedError
from vettorix.infra.clock import FakeClock
from vettorix.infra.home import data_folder

SEND = "eth_sendRawTransaction"


@pytest.fixture
def pay(stage):
    """Pay the payee through the gateway, as a new process would."""
    stage.world.give(stage.agent.address, usdg_units=100)

    def pay(units=1, node=None):
        usdg = Token(node or stage.connect().node, stage.network.usdg)
        return usdg.transfer(stage.agent, stage.payee, units=units)

    return pay


def paid(stage):
    return stage.desk.usdg.balance_of(stage.payee)


def on_send(stage, *answers):
    """Fault the next sends, in turn."""
    answers = list(answers)
    stage.gate.choose = lambda request: request["method"] == SEND and answers and answers.pop(0)


def test_back_to_back_sends_all_land_though_the_nodes_count_lags_by_one(stage, pay):
    def one_behind(request):
        if request["method"] == "eth_getTransactionCount":
            count = stage.node.web3.eth.get_transaction_count(stage.agent.address)
            return 200, json.dumps({"jsonrpc": "2.0", "id": 1, "result": hex(max(count - 1, 0))})
        return None

    stage.gate.choose = one_behind
    for units in (1, 2, 4):
        pay(units)
    assert (paid(stage), stage.gate.transactions) == (7, 3)


def test_a_send_whose_reply_is_lost_and_whose_retry_hears_nonce_too_low_is_one_payment(stage, pay):
    before = stage.gate.height()

    def choose(request):
        if request["method"] == SEND:
            return faults.LOSE if stage.gate.count(SEND) == 1 else (200, rpc_error("nonce too low"))
        return stage.gate.count(SEND) == 1 and before

    stage.gate.choose = choose
    assert pay().block_number == before + 1
    assert (paid(stage), stage.gate.count(SEND)) == (1, 2)


@pytest.mark.parametrize("fault", [faults.DROP, faults.BAD_GATEWAY])
def test_a_send_that_never_arrived_goes_again_as_the_same_bytes(stage, pay, fault):
    on_send(stage, fault)
    pay()
    assert (paid(stage), stage.gate.transactions, stage.gate.count(SEND) > 1) == (1, 1, True)


@pytest.mark.parametrize("arrives", [True, False])
def test_after_an_unconfirmed_send_the_same_call_pays_once_and_then_anew(stage, pay, arrives):
    first = faults.LOSE if arrives else faults.DROP
    stage.gate.choose = lambda r: (
        first if r["method"] == SEND else stage.gate.count(SEND) and faults.DROP
    )
    with pytest.raises(
        UnconfirmedError, match=r"0x[0-9a-f]{64} has no receipt .* may yet be mined"
    ):
        pay()
    assert paid(stage) == arrives

    stage.gate.choose = lambda request: None
    pay(10)
    pay()
    assert paid(stage) == 11
    pay()
    assert paid(stage) == 12


def test_ctrl_c_while_it_waits_names_the_transaction_that_may_be_mined(stage, pay, caplog):
    class Interrupted(FakeClock):
        def sleep(self, seconds):
            raise KeyboardInterrupt

    stage.rpc("evm_setAutomine", False)
    try:
        with pytest.raises(KeyboardInterrupt):
            pay(node=Node.of(stage.network, stage.gate.url, clock=Interrupted()))
        stage.rpc("evm_mine")
    finally:
        stage.rpc("evm_setAutomine", True)
    (mined,) = stage.node.web3.eth.get_block("latest")["transactions"]
    assert (paid(stage), "may yet be mined" in caplog.text) == (1, True)
    assert mined.to_0x_hex() in caplog.text


def test_it_is_on_disk_before_it_leaves(stage, pay):
    def stored(request):
        if request["method"] == SEND:
            with closing(sqlite3.connect(data_folder() / "outbox.sqlite")) as db:
                found.extend(f"0x{raw.hex()}" for (raw,) in db.execute("SELECT raw FROM signed"))
            sent.extend(request["params"])

    found, sent, stage.gate.choose = [], [], stored
    pay()
    assert set(found) == set(sent) != set()


def test_with_nowhere_to_store_it_nothing_leaves(stage, pay, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("VETTORIX_HOME", str(tmp_path / "file"))
    with pytest.raises(StorageError, match="VETTORIX_HOME"):
        pay()
    assert stage.gate.count(SEND) == 0


def test_a_nonce_that_another_machine_takes_first_is_given_up_for_the_next(stage, pay):
    def rival(request):
        if request["method"] == SEND and stage.gate.count(SEND) == 1:
            pay(10, stage.node)

    stage.gate.choose = rival
    pay()
    assert paid(stage) == 11


def test_one_transaction_is_mined_under_a_label_even_if_its_tries_differ(stage, pay):
    receipts = []
    for units in (1, 2):
        node = stage.connect().node
        with node.once("rent"):
            receipts.append(pay(units, node))
            with pytest.raises(InputError, match="Only one transaction"):
                pay(units, node)
    assert receipts == [node.recall(stage.agent, "rent")] * 2
    assert (paid(stage), node.recall(stage.agent, "other")) == (1, None)


def test_a_read_after_a_send_is_never_from_before_it(stage, pay):
    node, before = stage.connect().node, stage.gate.height()
    pay(1, node)
    stage.gate.faults += [before, before, None, before]
    assert Token(node, stage.network.usdg).balance_of(stage.payee) == 1


def test_a_chain_that_was_started_again_does_not_inherit_old_nonces(stage, pay):
    snapshot = stage.rpc("evm_snapshot")
    pay(), pay(2)
    stage.rpc("evm_revert", snapshot)
    pay(4)
    assert paid(stage) == 4


def test_a_gas_floor_is_kept(stage):
    sent = stage.connect().node.send(stage.agent, Account.create().address, b"", gas_floor=90_000)
    assert stage.node.web3.eth.get_transaction(sent.transaction_hash)["gas"] == 90_000


def test_an_outbox_of_format_1_still_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "o")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "outbox-v1.sql").read_text())
    outbox = FileOutbox(tmp_path / "o")
    assert outbox.tries("1-0xA", "label rent") == [StoredTransaction(8, b"\2\10")]
    assert outbox.last_mined("1-0xA") == StoredTransaction(7, b"\2\7")


def test_a_setter_is_not_taken_for_the_retry_of_one_that_has_since_been_undone(stage):
    firm = stage.connect(stage.firm)
    stage.gate.choose = lambda r: (
        faults.LOSE if r["method"] == SEND else stage.gate.count(SEND) and faults.DROP
    )
    with pytest.raises(UnconfirmedError):
        firm.set_grader(stage.payee)
    stage.gate.choose = lambda request: None
    firm.set_grader(stage.agent)
    firm.set_grader(stage.payee)
    assert stage.desk.grader() == stage.payee.address
