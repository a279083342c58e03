"""Who signs, and the checks on what a user's signer is and returns.

No error quotes a value from a signer, since a faulty one may hand back its key.
"""

import inspect
from collections.abc import Mapping
from typing import Any, Final, Protocol

from eth_account import Account
from eth_account.datastructures import SignedSetCodeAuthorization
from eth_account.messages import SignableMessage
from eth_account.typed_transactions.typed_transaction import TypedTransaction
from hexbytes import HexBytes

from vettorix.chain.abi.address import to_address
from vettorix.errors import InputError
from vettorix.infra.arguments import describe_type, wrong_type

_AUTHORISATION_KEYS: Final = frozenset({"chainId", "address", "nonce", "yParity", "r", "s"})


class Signed(Protocol):
    """A signed transaction."""

    @property
    def raw_transaction(self) -> bytes:
        """What is sent to the node."""


class Signer(Protocol):
    """Holds a key. An `eth_account` account is one; so can a wrapper of a hardware key be.

    If it returns anything but the transaction that it was given, signed by the key of its
    `address`, that raises `InputError`, and nothing is stored or sent. It may change gas and fees.
    """

    @property
    def address(self) -> str:
        """The key's address."""

    def sign_transaction(self, transaction: Any, /) -> Signed:
        """Sign `transaction`, an EIP-1559 one in the dict that `eth_account` takes."""


class Delegator(Signer, Protocol):
    """A signer that can also delegate its account. An `eth_account` account is one."""

    def sign_authorization(self, authorization: dict[str, Any], /) -> Any:
        """Sign an EIP-7702 authorisation, for a transaction's `authorizationList`."""

    def sign_message(self, message: Any, /) -> Any:
        """Sign an `eth_account` `SignableMessage`. The result has a `signature`."""


def require_signer(signer: object, name: str = "signer") -> None:
    """Refuse what cannot sign. Unlike `isinstance`, this lets in a wrapper that forwards calls."""
    if not hasattr(signer, "sign_transaction"):
        raise wrong_type(name, signer, Signer)
    if (address := getattr(signer, "address", None)) is None:
        raise InputError("The signer has no `address`. It must give its key's address as text.")
    if not isinstance(address, str):
        found = describe_type(type(address))
        raise InputError(f"The signer's `address` must be text, not {found}.")
    to_address(address, "signer's `address`")
    _require_method(signer, "sign_transaction")


def to_delegator(signer: Any) -> Delegator:
    """Refuse a signer that signs only transactions."""
    require_signer(signer)
    for method in ("sign_authorization", "sign_message"):
        if not hasattr(signer, method):
            raise InputError(
                "This signer cannot delegate: it needs sign_authorization and sign_message."
            )
        _require_method(signer, method)
    delegator: Delegator = signer
    return delegator


def sign_transaction(signer: Signer, transaction: Mapping[str, Any]) -> bytes:
    """Have a transaction signed, and return its bytes once they are shown to be that one."""
    method = "sign_transaction"
    raw = _bytes_in(_ask(signer, method, dict(transaction)), "raw_transaction", method)
    try:
        signed = TypedTransaction.from_bytes(HexBytes(raw)).as_dict()
        author = Account.recover_transaction(raw)
    except Exception:  # noqa: BLE001 (the decoders of RLP and signatures share no class of error)
        raise _bad_result(method, "bytes that are not a signed EIP-1559 transaction") from None
    asked, got = _effects(transaction), _effects(signed)
    if changed := [name for name in asked if asked[name] != got[name]]:
        raise _bad_result(method, f"a transaction with another `{changed[0]}` than it was given")
    _require_author(signer, method, author)
    return raw


def sign_authorization(signer: Signer, authorisation: Mapping[str, Any]) -> Any:
    """Have an EIP-7702 authorisation signed, in a form that `eth_account` puts in a transaction."""
    method = "sign_authorization"
    signed = _ask(to_delegator(signer), method, dict(authorisation))
    if isinstance(signed, SignedSetCodeAuthorization):
        _require_author(signer, method, f"0x{signed.authority.hex()}")
        found = signed.chain_id, signed.address, signed.nonce
    elif isinstance(signed, Mapping) and _AUTHORISATION_KEYS.issubset(signed):
        found = signed["chainId"], signed["address"], signed["nonce"]
    else:
        raise _bad_result(method, f"{describe_type(type(signed))}, not a signed authorisation")
    asked = authorisation["chainId"], authorisation["address"], authorisation["nonce"]
    if [*map(_number, found)] != [*map(_number, asked)]:
        raise _bad_result(method, "another authorisation than it was given")
    return signed


def sign_message(signer: Delegator, message: SignableMessage) -> bytes:
    """Have a message signed, and return the signature once it is shown to be the signer's."""
    method = "sign_message"
    signature = _bytes_in(_ask(signer, method, message), "signature", method)
    try:
        author = Account.recover_message(message, signature=signature)
    except Exception:  # noqa: BLE001 (as for a transaction)
        raise _bad_result(method, "bytes that are not a signature") from None
    _require_author(signer, method, author)
    return signature


def _require_method(signer: object, name: str) -> None:
    if not callable(method := getattr(signer, name)):
        found = describe_type(type(method))
        raise InputError(f"The signer's `{name}` must be a method, not {found}.")
    try:
        inspect.signature(method, follow_wrapped=False).bind(None)
    except TypeError:
        raise InputError(f"The signer's `{name}` must take one argument: what to sign.") from None
    except ValueError:
        # A method that is written in C may have no signature to read.
        return


def _ask(signer: object, method: str, what: object) -> Any:
    result = getattr(signer, method)(what)
    if inspect.iscoroutine(result):
        result.close()
        raise InputError(f"The signer's `{method}` is async, and must be an ordinary method.")
    return result


def _bytes_in(result: object, attribute: str, method: str) -> bytes:
    if not hasattr(result, attribute):
        found = describe_type(type(result))
        raise _bad_result(method, f"{found}, not an object with the bytes in `{attribute}`")
    if not isinstance(value := getattr(result, attribute), bytes | bytearray | memoryview):
        raise _bad_result(
            method, f"a `{attribute}` that is {describe_type(type(value))}, not bytes"
        )
    return bytes(value)


def _effects(transaction: Mapping[str, Any]) -> dict[str, object]:
    """The fields that decide what a transaction does, spelt alike before and after signing."""
    return {
        "chainId": transaction["chainId"],
        "nonce": transaction["nonce"],
        "to": HexBytes(transaction.get("to", b"")),
        "data": HexBytes(transaction.get("data", b"")),
        "value": transaction.get("value", 0),
        "authorizationList": len(transaction.get("authorizationList", ())),
    }


def _number(value: Any) -> int | None:
    """A field of an authorisation, which may be an integer, bytes or hexadecimal text."""
    try:
        return int.from_bytes(HexBytes(value))
    except (TypeError, ValueError):
        return None


def _require_author(signer: Signer, method: str, author: str) -> None:
    if (found := to_address(author)) != (own := to_address(signer)):
        raise _bad_result(method, f"a signature by {found}, though its `address` is {own}")


def _bad_result(method: str, what: str) -> InputError:
    return InputError(f"The signer's `{method}` returned {what}.")
