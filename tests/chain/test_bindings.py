"""The generated bindings, on eth-tester and on a node alike."""

import pickle

import attrs
import pytest
from eth_abi import encode

from scripts.generate_bindings import generate, stale
from tests.support.chains import bare_desk
from tests.support.markets import make_rules
from vettorix import Desk, Status, Terms
from vettorix.chain.abi.reverts import Error, Panic, decode_revert
from vettorix.chain.bindings import errors
from vettorix.chain.bindings.desk import Committed, DeskContract, Drawn, Revealed
from vettorix.errors import ChainError, ContractError, InputError

HASH = make_rules().hash


@pytest.fixture
def deployed(plain_chain):
    node, firm, other = plain_chain
    return bare_desk(node, firm).contract, firm, other


def reverting_with(node, key, data):
    """A `Desk` binding on a contract whose every call reverts with `data`."""
    runtime = bytes([0x60, len(data), 0x60, 10, 0x5F, 0x39, 0x60, len(data), 0x5F, 0xFD]) + data
    size = len(runtime)
    creation = bytes([0x60, size, 0x60, 10, 0x5F, 0x39, 0x60, size, 0x5F, 0xF3]) + runtime
    return DeskContract(node, node.send(key, None, creation).contract_address)


def test_the_committed_bindings_are_not_stale():
    files = generate()
    assert stale(files) == [], "run `make bindings`"

    some_file = min(files)
    assert stale(files | {some_file: files[some_file] + " "}) == [some_file]


def test_structs_enums_and_events_arrive_typed(deployed):
    desk, firm, other = deployed
    assert desk.commit(HASH, firm.address, other.address).call() == 1
    receipt = desk.commit(HASH, firm.address, other.address).send(other)

    event = Committed(1, firm.address, other.address, other.address, HASH, receipt.block_number + 2)
    assert desk.events_in(receipt, Committed) == desk.history_of(Committed) == (event,)
    assert desk.events_in(receipt, Revealed) == ()
    assert desk.history_of(Committed, id=1)[0].log.transaction_hash == receipt.transaction_hash
    assert desk.history_of(Committed, payee=firm.address) == ()
    exam = desk.exams(1).call()
    assert exam.status is Status.COMMITTED
    assert (exam.agent, exam.rules_hash) == (firm.address, HASH)
    assert attrs.asdict(desk.terms().call()) == Terms().struct_fields()


def test_a_look_alike_event_from_another_address_is_ignored(deployed):
    desk, firm, other = deployed
    impostor = bare_desk(desk.node, other).contract
    theirs = impostor.commit(HASH, other.address, other.address).send(other)
    ours = desk.commit(HASH, firm.address, firm.address).send(firm)
    mixed = attrs.evolve(ours, logs=theirs.logs + ours.logs)

    assert [event.agent for event in desk.events_in(mixed, Committed)] == [firm.address]
    assert [event.agent for event in desk.history_of(Committed)] == [firm.address]


def test_custom_errors_are_exceptions_with_typed_fields(deployed):
    desk, firm, other = deployed
    nonce = desk.node.web3.eth.get_transaction_count(other.address)
    # An id of 32 makes the error's data look like a string's, which web3 may take it for.
    with pytest.raises(errors.WrongStatus) as caught:
        desk.draw(32).send(other)
    assert (caught.value.id, caught.value.status.name) == (32, "NONE")
    assert str(caught.value).startswith("There is no exam 32.")
    assert str(caught.value).endswith("[WrongStatus(id=32, status=NONE)]")
    assert pickle.loads(pickle.dumps(caught.value)).id == 32

    with pytest.raises(errors.OwnableUnauthorizedAccount) as caught:
        desk.lock_grader().call(sender=other)
    assert caught.value.account == other.address
    with pytest.raises(errors.ZeroRulesHash):
        desk.commit(bytes(32), firm.address, firm.address).send(other)
    assert desk.node.web3.eth.get_transaction_count(other.address) == nonce


@pytest.mark.parametrize(
    ("data", "kind", "text"),
    [
        (bytes.fromhex("08c379a0") + encode(["string"], ["OLD\x1b"]), Error, r'reason="OLD\x1b"'),
        (bytes.fromhex("4e487b71") + encode(["uint256"], [0x11]), Panic, "Panic(code=17)"),
        (bytes.fromhex("deadbeef"), ContractError, "reverted with 0xdeadbeef"),
        (b"", ContractError, "gave no reason"),
    ],
    ids=["string", "panic", "unknown", "empty"],
)
def test_other_reverts_keep_their_data(plain_chain, data, kind, text):
    node, key, _ = plain_chain
    with pytest.raises(ContractError) as caught:
        reverting_with(node, key, data).exam_count().call()
    assert (type(caught.value), caught.value.data) == (kind, data)
    assert text in str(caught.value)


def test_a_known_selector_with_damaged_data_is_a_plain_revert():
    assert type(decode_revert(bytes.fromhex("08c379a0ff"))) is ContractError


def test_without_arbsys_the_seed_comes_from_the_evms_own_block(deployed):
    contract, firm, _ = deployed
    desk = Desk(contract.node, contract, firm)
    contract.commit(HASH, firm, firm).send(firm)
    exam = desk.exam(1)
    for _ in range(3):
        desk.set_grader(firm)
    draw = desk.draw(exam.id).draw

    block = desk.node.block(exam.draw_block)
    assert draw == draw.from_block(block.hash, exam.id, exam.commit_day)
    assert contract.history_of(Drawn) == (Drawn(exam.id, exam.draw_block, draw.seed),)


def test_bad_arguments_and_a_wrong_address_are_named(world):
    with pytest.raises(InputError, match="argument 1 of exams is -1, not a uint256"):
        world.desk.contract.exams(-1).call()
    mistyped = "0x" + world.payee.address[2:].swapcase()
    with pytest.raises(InputError, match=r"argument 3 of commit 0x\w+ fails its checksum"):
        world.desk.contract.commit(HASH, world.agent, mistyped).call()
    with pytest.raises(InputError, match="argument 1 of commit has 20 bytes, and must have 32"):
        world.desk.contract.commit(HASH[:20], world.agent, world.payee).call()
    with pytest.raises(InputError, match="Committed has no indexed field sender"):
        world.desk.contract.history_of(Committed, sender=world.firm.address)
    with pytest.raises(ChainError, match=r"examCount\(\) .* gave 0 bytes.*Check the address"):
        DeskContract(world.node, world.stranger).exam_count().call()
