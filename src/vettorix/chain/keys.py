"""A user's key, from an encrypted keystore or the environment. No error ever quotes it."""

import os
import re
from collections.abc import Callable
from typing import Final

from eth_account import Account

from vettorix import _json, _text
from vettorix.chain.signer import Signer
from vettorix.errors import FileError, InputError
from vettorix.protocol.arguments import expect

KEY_VARIABLE: Final = "VETTORIX_KEY"

_MAX_BYTES: Final = 16 * 1024
_CURVE_ORDER: Final = 2**256 - 0x14551231950B75FC4402DA1732FC9BEBF


def key_from_environment(variable: str = KEY_VARIABLE) -> Signer | None:
    """The private key in `VETTORIX_KEY`, or in another variable, if that is set."""
    expect(str, variable=variable)
    if not (text := os.environ.get(variable, "").strip().strip("'\"")):
        return None
    digits = re.fullmatch(r"(?:0[xX])?([0-9a-fA-F]{64})", text)
    if not digits or not 0 < int(digits[1], 16) < _CURVE_ORDER:
        raise InputError(f"{variable} is not a private key, which has 64 hexadecimal digits.")
    key: Signer = Account.from_key(digits[1])
    return key


def key_from_keystore(path: str | os.PathLike[str], password: Callable[[], str]) -> Signer:
    """Open a keystore, as geth and `cast wallet` write them. Only then is `password` called."""
    expect(str | os.PathLike, path=path)
    expect(Callable, password=password)
    source = os.fspath(path)
    if re.fullmatch(r"(0[xX])?[0-9a-fA-F]{64}", source.strip()):
        raise InputError(f"That is a key, not a keystore file. Put it in {KEY_VARIABLE}.")
    not_a_keystore = FileError(source, "it is not an encrypted keystore.")
    try:
        document = _json.parse(_text.read_text(path, _MAX_BYTES), source)
    except FileError as error:
        # A JSON error quotes the text near it, which here may be a bare key.
        raise (not_a_keystore if error.line else error) from None
    if not isinstance(document, dict) or not {"crypto", "Crypto"} & document.keys():
        raise not_a_keystore
    secret = password()
    try:
        key: Signer = Account.from_key(Account.decrypt(document, secret))
    except (AttributeError, KeyError, MemoryError, NotImplementedError, TypeError, ValueError):
        raise FileError(source, "the password is wrong, or the keystore is damaged.") from None
    return key
