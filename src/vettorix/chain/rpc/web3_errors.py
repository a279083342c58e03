"""From whatever web3 and its providers raise to this library's errors."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager

from eth_abi import abi
from eth_utils.exceptions import ValidationError
from hexbytes import HexBytes
from web3.exceptions import ContractLogicError, Web3Exception, Web3RPCError

from vettorix.chain.abi.reverts import ERROR_STRING, decode_revert
from vettorix.errors import NodeError, VettorixError
from vettorix.infra.text import printable


@contextmanager
def typed_errors(node: str, what: str) -> Iterator[None]:
    """Around one request to `node`: a revert raises its own error, and a failure a `NodeError`."""
    try:
        yield
    except NodeError as error:
        kind = next(each for each in type(error).__mro__ if each.__module__ == NodeError.__module__)
        raise kind(f"Asking {node} for {what} failed: {error}.") from None
    except VettorixError:
        raise
    except Exception as error:
        if (data := _revert_data(error)) is not None:
            raise decode_revert(data) from None
        if (cause := _describe(error)) is None:
            raise
        raise NodeError(f"Asking {node} for {what} failed: {cause}.") from None


def _revert_data(error: Exception) -> bytes | None:
    if isinstance(error, ContractLogicError):
        is_hex = isinstance(error.data, str) and error.data.startswith("0x")
        return bytes(HexBytes(str(error.data))) if is_hex else b""
    # eth-tester is known by name, so that this layer need not import it.
    if type(error).__name__ != "TransactionFailed":
        return None
    # It gives the data's `repr` inside a message, or a reason that it has already decoded.
    reason = str(error).removeprefix("execution reverted: ")
    if reason.startswith(("b'", 'b"')):
        return bytes(ast.literal_eval(reason))
    return ERROR_STRING + abi.encode(["string"], [reason])


def _describe(error: Exception) -> str | None:
    """Why a request failed, or None for an error that is not the node's."""
    if isinstance(error, OSError):
        # From a provider of the caller's own. The error's text may hold the URL.
        return "it could not be reached, or refused the request"
    if isinstance(error, Web3RPCError) and error.rpc_response:
        return printable(str(error.rpc_response["error"].get("message"))[:300]).rstrip(".")
    if "cannot afford" in str(error):
        return "the sender has too little ether for gas"
    if isinstance(error, Web3Exception | ValidationError | KeyError | ValueError):
        return printable(str(error)[:300]).rstrip(".")
    return None
