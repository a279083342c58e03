"""A signer that is, or returns, the wrong thing gets a sentence and leaves nothing behind."""

from types import SimpleNamespace

import pytest
from eth_account import Account
from eth_account.messages import encode_defunct

from vettorix.chain import Desk, Node
from vettorix.chain.tx.signer import sign_authorization, sign_message, to_delegator
from vettorix.errors import InputError
from vettorix.sandbox.keys import key_of

KEY, OTHER = key_of("firm"), key_of("stranger")
AUTHORISATION = {"chainId": 4_663, "address": OTHER.address, "nonce": 3}
MESSAGE = encode_defunct(text="a grant")
_METHODS = ("sign_transaction", "sign_authorization", "sign_message")


def signer(**changes):
    members = {name: getattr(KEY, name) for name in ("address", *_METHODS)}
    return SimpleNamespace(**members | changes)


def raw(value):
    return SimpleNamespace(raw_transaction=value)


def altering(**changes):
    return lambda fields: KEY.sign_transaction(fields | changes)


def legacy(fields):
    kept = {name: value for name, value in fields.items() if not name.startswith("max")}
    return KEY.sign_transaction(kept | {"gasPrice": fields["maxFeePerGas"]})


async def later(fields):
    return KEY.sign_transaction(fields)


RESULTS = [
    (lambda _: None, "returned None, not an object with the bytes in `raw_transaction`."),
    (lambda t: bytes(KEY.sign_transaction(t).raw_transaction), "returned bytes, not an object"),
    (lambda _: KEY.key.hex(), "returned text, not an object"),
    (lambda t: {"raw_transaction": b"1"}, "returned a dict, not an object"),
    (lambda _: raw("0x02"), "a `raw_transaction` that is text, not bytes."),
    (lambda _: raw(7), "a `raw_transaction` that is an int, not bytes."),
    (lambda _: raw(b""), "not a signed EIP-1559 transaction."),
    (lambda t: raw(KEY.sign_transaction(t).raw_transaction[:-1]), "not a signed EIP-1559"),
    (lambda t: raw(KEY.sign_transaction(t).hash), "not a signed EIP-1559"),
    (legacy, "not a signed EIP-1559"),
    (later, "is async"),
    (altering(nonce=999), "another `nonce`"),
    (altering(chainId=1), "another `chainId`"),
    (altering(to=OTHER.address), "another `to`"),
    (altering(data="0x"), "another `data`"),
    (altering(value=1), "another `value`"),
    (lambda t: OTHER.sign_transaction(t | {"from": OTHER.address}), f"by {OTHER.address}, though"),
]


def test_a_wrong_result_is_named_and_neither_stored_nor_sent(world, tmp_path):
    node = Node(world.node.web3, remember=True, folder=tmp_path)
    desk, before = Desk(node, world.desk.address), world.node.block()
    for sign, sentence in RESULTS:
        with pytest.raises(InputError) as caught, node.once("gate"):
            desk.using(signer(sign_transaction=sign)).set_grader(OTHER)
        assert sentence in str(caught.value)
        assert KEY.key.hex() not in str(caught.value)
    assert node._file_outbox.tries(f"{node.chain_id}-{KEY.address}", "label gate") == []
    assert world.node.block() == before
    with node.once("gate"):
        desk.using(KEY).set_grader(OTHER)
    assert desk.grader() == OTHER.address


def test_a_signer_may_spell_its_address_in_lower_case_and_choose_its_own_gas(world):
    own = signer(address=KEY.address.lower(), sign_transaction=altering(gas=900_000))
    world.desk.using(own).set_grader(OTHER)
    assert world.desk.grader() == OTHER.address


@pytest.mark.parametrize(
    ("wrong", "sentence"),
    [
        (Account, "has no `address`"),
        (signer(address=bytes(20)), "`address` must be text, not bytes."),
        (signer(address=lambda: KEY.address), "`address` must be text, not a function."),
        (signer(address=KEY.key.hex()), "`address` is not an address: it has 64 characters"),
        (signer(sign_transaction=None), "`sign_transaction` must be a method, not None."),
        (signer(sign_transaction=lambda fields, key: None), "must take one argument"),
    ],
)
def test_a_signer_of_the_wrong_shape_is_refused_at_once(world, wrong, sentence):
    with pytest.raises(InputError, match=sentence):
        world.desk.using(wrong)
    with pytest.raises(InputError, match=sentence):
        world.desk.contract.lock_grader().send(wrong)


@pytest.mark.parametrize(
    ("sign", "sentence"),
    [
        (lambda _: b"1", "returned bytes, not a signed authorisation"),
        (lambda fields: fields, "returned a dict, not a signed authorisation"),
        (lambda fields: KEY.sign_authorization(fields | {"chainId": 0}), "another authorisation"),
        (OTHER.sign_authorization, f"a signature by {OTHER.address}"),
        ("text", "`sign_authorization` must be a method, not text"),
    ],
)
def test_a_wrong_authorisation_is_named(sign, sentence):
    with pytest.raises(InputError, match=sentence):
        sign_authorization(signer(sign_authorization=sign), AUTHORISATION)


def test_an_authorisation_may_be_a_dict():
    signed = KEY.sign_authorization(AUTHORISATION)
    plain = AUTHORISATION | {"yParity": signed.y_parity, "r": signed.r, "s": signed.s}
    assert sign_authorization(signer(sign_authorization=lambda _: plain), AUTHORISATION) == plain


@pytest.mark.parametrize(
    ("sign", "sentence"),
    [
        (lambda _: b"1", "returned bytes, not an object with the bytes in `signature`"),
        (lambda _: SimpleNamespace(signature="0x1"), "a `signature` that is text"),
        (lambda _: SimpleNamespace(signature=bytes(65)), "bytes that are not a signature"),
        (OTHER.sign_message, f"a signature by {OTHER.address}"),
    ],
)
def test_a_wrong_signature_of_a_message_is_named(sign, sentence):
    with pytest.raises(InputError, match=sentence):
        sign_message(to_delegator(signer(sign_message=sign)), MESSAGE)
