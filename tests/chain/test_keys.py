"""Keystores as wallets write them, and as they get damaged."""

import hashlib
import json

import pytest
from Crypto.Cipher import AES
from eth_account import Account

from vettorix.chain import key_from_keystore
from vettorix.errors import FileError
from vettorix.protocol.hashing import keccak256

KEY = bytes(2) + bytes(range(1, 31))
ADDRESS = Account.from_key(KEY).address


def keystore(secret=KEY, **changes):
    """Written by hand, since `Account.encrypt` takes only 32 bytes."""
    salt, iv = bytes(range(16)), bytes(range(16, 32))
    derived = hashlib.pbkdf2_hmac("sha256", b"sesame", salt, 2)
    text = AES.new(derived[:16], AES.MODE_CTR, nonce=b"", initial_value=iv).encrypt(secret)
    crypto = {
        "cipher": "aes-128-ctr",
        "cipherparams": {"iv": iv.hex()},
        "ciphertext": text.hex(),
        "kdf": "pbkdf2",
        "kdfparams": {"c": 2, "dklen": 32, "prf": "hmac-sha256", "salt": salt.hex()},
        "mac": keccak256(derived[16:] + text).hex(),
    }
    return {"version": 3, "address": ADDRESS[2:].lower(), "crypto": crypto | changes}


def derivation(**changes):
    return keystore(kdfparams=keystore()["crypto"]["kdfparams"] | changes)


@pytest.fixture
def open_keystore(tmp_path):
    def open_keystore(document, password="sesame"):
        (path := tmp_path / "key.json").write_text(json.dumps(document))
        return key_from_keystore(path, lambda: password)

    return open_keystore


@pytest.mark.parametrize(
    "document",
    [
        keystore(),
        keystore(KEY[1:]),
        keystore(KEY[2:]),
        keystore(b"\0" + KEY),
        {"version": "3", "Crypto": keystore()["crypto"]},
        keystore() | {"address": ADDRESS},
        Account.encrypt(KEY, "sesame", kdf="scrypt", iterations=2),
    ],
)
def test_a_valid_keystore_opens_with_its_password_alone(open_keystore, document):
    assert open_keystore(document).address == ADDRESS
    for wrong in ("barley", "s\udce9same"):
        with pytest.raises(FileError, match="the password is wrong"):
            open_keystore(document, wrong)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (keystore() | {"version": 4}, "version must be 3"),
        (keystore() | {"crypto": []}, "has no crypto.cipher"),
        (keystore(cipher="aes-128-cbc"), "cipher must be aes-128-ctr"),
        (keystore(kdf="argon2"), "must be scrypt or pbkdf2"),
        (keystore(mac=None), "has no crypto.mac"),
        (keystore(mac="ab" * 31), "mac must be 32 bytes"),
        (keystore(ciphertext="xyz"), "ciphertext must be a key"),
        (keystore(kdf="scrypt"), "values are invalid"),
        (derivation(dklen=16), "dklen must be"),
        (derivation(prf="sha256"), "values are invalid"),
        (derivation(c=2**70), "values are invalid"),
        (keystore(bytes(32)), "holds no private key"),
        (keystore(cipherparams={"iv": "00" * 16}), "not that of its address"),
    ],
)
def test_no_other_fault_is_blamed_on_the_password(open_keystore, document, cause):
    with pytest.raises(FileError, match=cause) as raised:
        open_keystore(document)
    assert "password is wrong" not in str(raised.value)
