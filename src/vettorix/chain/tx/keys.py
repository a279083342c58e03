"""A user's key, from an encrypted keystore or the environment. No error ever quotes it."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

from eth_account import Account

from vettorix.chain.tx.signer import Signer
from vettorix.errors import FileError, InputError
from vettorix.infra.arguments import expect
from vettorix.infra.environment import read_variable, unquote
from vettorix.infra.json_input import parse_json
from vettorix.infra.text import read_text

KEY_VARIABLE: Final = "VETTORIX_KEY"

_MAX_BYTES: Final = 16 * 1024
_CURVE_ORDER: Final = 2**256 - 0x14551231950B75FC4402DA1732FC9BEBF
_BYTES: Final = "(0[xX])?([0-9a-fA-F]{2})"
# Each field of a keystore, its pattern, and the pattern in words.
_FIELDS: Final = (
    ("version", "3", "3"),
    ("crypto.cipher", "(?i)aes-128-ctr", "aes-128-ctr"),
    ("crypto.cipherparams.iv", _BYTES + "{1,16}", "up to 16 bytes in hexadecimal"),
    ("crypto.ciphertext", _BYTES + "{1,33}", "a key in hexadecimal"),
    ("crypto.mac", _BYTES + "{32}", "32 bytes in hexadecimal"),
    ("crypto.kdf", "scrypt|pbkdf2", "scrypt or pbkdf2"),
    ("crypto.kdfparams.salt", _BYTES + "*", "in hexadecimal"),
    ("crypto.kdfparams.dklen", r"3[2-9]|[4-9]\d|\d{3}", "from 32 to 999"),
)


def key_from_environment(variable: str = KEY_VARIABLE) -> Signer | None:
    """Read the private key in `variable`, by default `VETTORIX_KEY`. None if that is not set.

    Raises:
        InputError: The value is not 64 hexadecimal digits. It is never quoted.
    """
    expect(str, variable=variable)
    if not (text := read_variable(variable)):
        return None
    digits = re.fullmatch(r"(?:0[xX])?([0-9a-fA-F]{64})", text)
    if not digits or not 0 < int(digits[1], 16) < _CURVE_ORDER:
        raise InputError(f"{variable} is not a private key, which has 64 hexadecimal digits.")
    key: Signer = Account.from_key(digits[1])
    return key


def key_from_keystore(path: str | os.PathLike[str], password: Callable[[], str]) -> Signer:
    """Open an encrypted keystore, as geth and `cast wallet` write them.

    Args:
        path: The file.
        password: Returns the password. It is called only once the file looks like a keystore.

    Raises:
        FileError: The password is wrong, or the file is damaged. The message says which.
    """
    expect(str | os.PathLike, path=path)
    expect(Callable, password=password)
    source = os.fspath(path)
    if re.fullmatch(r"(0[xX])?[0-9a-fA-F]{64}", unquote(source)):
        raise InputError(f"That is a key, not a keystore file. Put it in {KEY_VARIABLE}.")
    not_a_keystore = FileError(source, "it is not an encrypted keystore.")
    try:
        document = parse_json(read_text(path, _MAX_BYTES), source)
    except FileError as error:
        # A JSON error quotes the text near it, which here may be a bare key.
        raise (not_a_keystore if error.line else error) from None
    if not isinstance(document, dict) or "crypto" not in (document := _lower_keys(document)):
        raise not_a_keystore
    if fault := _find_fault(document):
        raise FileError(source, fault)
    typed = password()
    if unquote(typed) != typed:
        # Quotes may be part of a password, or be left around it by an env file.
        with suppress(FileError):
            return _decrypt(document, unquote(typed), source)
    return _decrypt(document, typed, source)


def _lower_keys(document: dict[str, Any]) -> dict[str, Any]:
    """Wallets differ in letter case, as in `Crypto`."""
    return {
        name.lower(): _lower_keys(value) if isinstance(value, dict) else value
        for name, value in document.items()
    }


def _find_fault(document: dict[str, Any]) -> str | None:
    """What is wrong with a keystore, as far as that shows without its password."""
    for path, pattern, wanted in _FIELDS:
        value: Any = document
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if value is None:
            return f"the keystore is damaged: it has no {path}."
        if not re.fullmatch(pattern, str(value)):
            return f"the keystore is damaged or of an unsupported kind: {path} must be {wanted}."
    return None


def _decrypt(document: dict[str, Any], password: str, source: str) -> Signer:
    try:
        # A password from the environment may hold bytes that are not UTF-8.
        secret = Account.decrypt(document | {"version": 3}, os.fsencode(password))  # type: ignore[arg-type]
    except MemoryError:
        raise FileError(source, "its crypto.kdfparams need more memory than there is.") from None
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        # The library has no class of its own for a failed check of the password.
        if "MAC mismatch" in str(error):
            # An altered salt or ciphertext fails the same check, and nothing tells them apart.
            why = "the password is wrong. If you are sure of it, restore the file from a copy."
            raise FileError(source, why) from None
        raise FileError(source, "the keystore is damaged: its crypto values are invalid.") from None
    # Some wallets wrote the key as a number: without its leading zero bytes, or with a sign byte.
    if not 0 < (number := int.from_bytes(secret)) < _CURVE_ORDER:
        raise FileError(source, "the password is right, but the keystore holds no private key.")
    key: Signer = Account.from_key(number.to_bytes(32))
    # The password's check does not cover the IV, and a damaged IV gives some other valid key.
    stated = re.fullmatch(r"(?:0x)?([0-9a-f]{40})", str(document.get("address")).lower())
    if stated and stated[1] != key.address[2:].lower():
        raise FileError(
            source,
            "the keystore is damaged: its key is not that of its address.",
        )
    return key
