"""Telling apart the ways in which a node fails to answer, since each wants another remedy.

Providers share no codes and reword their limits, so the words here are only shortcuts. A failure in
words that are not known takes `Failover` a few more requests to understand.
"""

import re
from typing import Any, Final

from vettorix.errors import (
    ChallengedError,
    LaggingError,
    NodeError,
    ThrottledError,
    TooLargeError,
    UnreachableError,
)
from vettorix.infra.http import HttpResponse
from vettorix.infra.text import printable

_DURATION: Final = r"\b(\d{1,5}(?:\.\d+)? ?|(?:an?|one) )(ms|milli|m(?=in|\b)|s(?=ec|\b))"
_WAIT: Final = rf"(?:retry|reset|again|wait|back)\D{{0,20}}?{_DURATION}"
_UNIT_SECONDS: Final = {"ms": 0.001, "milli": 0.001, "m": 60, "s": 1}
_WORDS: Final = {
    ThrottledError: r"rate.?limit|too many requests|request rate",
    LaggingError: (
        r"(header|block) not found|unknown block|unsupported block number|beyond current head"
        r"|invalid block range|block height is"
    ),
    TooLargeError: (
        r"block range|ranges? over|exceeds limit of|returned more than|query timed out"
        r"|too (large|big)|batch of more than"
    ),
}


class ErrorReplyError(NodeError):
    """The node answered with a JSON-RPC error of no known kind. `reply` is that answer."""

    reply: Any = None

    @property
    def is_of_the_call(self) -> bool:
        """Whether it reads as the EVM's own, which asking again would not change."""
        return bool(re.search("gas|opcode|evm|funds", str(self), re.IGNORECASE))


class TimedOutError(UnreachableError):
    """The node took the request, and did not answer in time."""


class AskedToWaitError(ThrottledError):
    """The node named a wait, but no limit of rate. Some do so for a request that is too large."""


class OtherForkError(Exception):
    """An answer came from a node that has another block at a height. It is no node's fault."""


class BehindError(LaggingError):
    """The node's own height is under the block that was asked for."""


def check_response(answer: HttpResponse, reply: Any) -> None:
    """Raise if an HTTP exchange failed as a whole. `reply` is its body, if that is JSON."""
    status, error = answer.status, _first_error(reply)
    if status == 200 and isinstance(reply, dict | list):
        return
    if is_revert(reply):
        return
    if status == 429:
        raise ThrottledError(
            "it is limiting requests" + (f", and {_quote(error)}" if error else "")
        )
    # The body comes before the status: providers report limits of size inside an HTTP 500.
    _raise_if_known(error)
    if status == 413:
        raise TooLargeError("it answered HTTP 413, request too large")
    if status < 500 and answer.text.lstrip()[:1] == "<":
        raise ChallengedError(f"it answered HTTP {status} with a web page, as a bot check does")
    if status == 200:
        raise UnreachableError("its answer is not JSON-RPC")
    raise UnreachableError(
        f"it answered HTTP {status}" + (f", and {_quote(error)}" if error else "")
    )


def check_reply(reply: Any) -> None:
    """Raise unless one JSON-RPC reply is a result or a revert."""
    if not isinstance(reply, dict) or not (reply.get("error") or "result" in reply):
        raise UnreachableError("its answer is not JSON-RPC")
    # A revert's text is the contract's, and may hold any words.
    if (error := _first_error(reply)) and not is_revert(reply):
        _raise_if_known(error)
        unknown = ErrorReplyError(_quote(error))
        unknown.reply = reply
        raise unknown


def is_revert(reply: Any) -> bool:
    """Whether a JSON-RPC reply says that a call reverted."""
    error = _first_error(reply) if isinstance(reply, dict) else {}
    return error.get("code") == 3 or "revert" in str(error.get("message")).lower()


def named_wait(answer: HttpResponse, reply: Any) -> float:
    """The seconds that a node asks a client to wait, in a header or in words; or 0."""
    said = _first_error(reply).get("message") or (answer.text if answer.status == 429 else "")
    pattern = _DURATION if answer.status == 429 else _WAIT
    if not is_revert(reply) and (found := re.search(pattern, str(said)[:1_000].lower())):
        count = float(found[1]) if found[1][0].isdigit() else 1
        return max(count * _UNIT_SECONDS[found[2]], answer.retry_after or 0)
    return answer.retry_after or 0


def _first_error(reply: Any) -> dict[str, Any]:
    for each in reply if isinstance(reply, list) else [reply]:
        if isinstance(each, dict) and (error := each.get("error")):
            return error if isinstance(error, dict) else {"message": error}
    return {}


def _raise_if_known(error: dict[str, Any]) -> None:
    if error.get("code") == 429:
        raise ThrottledError("it is limiting requests")
    for kind, words in (*_WORDS.items(), (AskedToWaitError, _WAIT)):
        if re.search(words, str(error.get("message"))[:1_000], re.IGNORECASE):
            raise kind(_quote(error))


def _quote(error: dict[str, Any]) -> str:
    return f"it said {printable(str(error.get('message'))[:200]).rstrip('.')}"
