from concurrent.futures import ThreadPoolExecutor

import pytest
from eth_account import Account

from tests.support.anvil import funded_key
from tests.support.chains import bare_desk
from tests.support.markets import make_rules
from vettorix import Desk
from vettorix.chain import Node
from vettorix.chain.bindings import errors
from vettorix.errors import InputError, NodeError


def test_connecting_checks_that_the_desk_is_there(anvil_url):
    node = Node.connect(anvil_url)
    firm = funded_key(node, 1)
    address = bare_desk(node, firm).address
    assert Desk.connect(anvil_url, address.lower()).firm() == firm.address
    with pytest.raises(InputError, match=f"no Desk at {firm.address} on chain 31337"):
        Desk.connect(anvil_url, firm.address)
    with pytest.raises(InputError, match="must start with http"):
        Desk.connect("ws://127.0.0.1", address)


def test_a_key_with_no_ether_gets_a_node_error(plain_chain):
    node, firm, _ = plain_chain
    desk = bare_desk(node, firm)
    with pytest.raises(NodeError, match=r"(?i)too little ether|insufficient funds"):
        desk.contract.commit(b"1" * 32, firm.address, firm.address).send(
            Account.from_key(b"9" * 32)
        )


def test_a_transaction_overtaken_after_its_simulation_still_raises_its_typed_error(world):
    rules = make_rules()
    exam = world.desk.commit(rules)

    class Slow:
        address = world.stranger.address

        def sign_transaction(self, transaction):
            world.desk.reveal(exam.id, rules)
            return world.stranger.sign_transaction(transaction)

    with pytest.raises(errors.AlreadyRevealed):
        world.desk.using(Slow()).reveal(exam.id, rules)


def test_threads_that_share_a_key_take_turns(anvil_url):
    node = Node.connect(anvil_url)
    desk = bare_desk(node, firm := funded_key(node, 1))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(desk.contract.commit(b"1" * 32, firm, firm).send, [firm] * 4))
    assert desk.exam_count() == 4
