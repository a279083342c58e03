"""Telling apart the ways in which a node fails to answer, since each wants another remedy."""

import re
from typing import Any

from vettorix._text import printable
from vettorix.errors import (
    ChallengedError,
    LaggingError,
    NodeError,
    ThrottledError,
    TooLargeError,
    UnreachableError,
)

# Providers share no codes, and reword their limits, so the words that each has used are matched.
_THROTTLED = r"rate.?limit|too many requests|request rate"
_LAGGING = (
    r"(header|block) not found|unknown block|beyond current head|invalid block range"
    r"|block height is"
)
_TOO_LARGE = (
    r"block range|ranges? over|exceeds limit of|returned more than|query timed out|too (large|big)"
)
_WORDS = {ThrottledError: _THROTTLED, LaggingError: _LAGGING, TooLargeError: _TOO_LARGE}


def find_fault(status: int, text: str, reply: Any) -> NodeError | None:
    """What went wrong with an HTTP exchange, given its body as `text` and, if JSON, as `reply`.

    None means a JSON-RPC answer for the caller to read, which may be an error such as a revert.
    """
    if isinstance(reply, list) and reply:
        doubtful = (each for each in reply if status != 200 or not _is_result(each))
        return next(filter(None, (find_fault(status, text, each) for each in doubtful)), None)
    error = reply.get("error") if isinstance(reply, dict) else None
    code, message = (
        (error.get("code"), error.get("message")) if isinstance(error, dict) else (0, "")
    )
    # A revert's text is the contract's, and may hold any of the words above.
    if is_revert(reply):
        return None
    said = f"it said {printable(str(message)[:200]).rstrip('.')}"
    if 429 in (status, code):
        return ThrottledError("it is limiting requests")
    # The body comes before the status: one provider reports its range limit inside an HTTP 500.
    for kind, words in _WORDS.items():
        if re.search(words, str(message), re.IGNORECASE):
            return kind(said)
    if status == 413:
        return TooLargeError("it answered HTTP 413, request too large")
    if status < 500 and text.lstrip()[:1] == "<":
        return ChallengedError(f"it answered HTTP {status} with a web page, as a bot check does")
    if status != 200:
        return UnreachableError(f"it answered HTTP {status}" + (f", and {said}" if message else ""))
    if not isinstance(reply, dict) or not (error or "result" in reply):
        return UnreachableError("its answer is not JSON-RPC")
    return None


def _is_result(reply: Any) -> bool:
    return isinstance(reply, dict) and "result" in reply and "error" not in reply


def is_revert(reply: Any) -> bool:
    """Whether a JSON-RPC answer says that a call reverted."""
    error = reply.get("error") if isinstance(reply, dict) else None
    return isinstance(error, dict) and (
        error.get("code") == 3 or "revert" in str(error.get("message")).lower()
    )
