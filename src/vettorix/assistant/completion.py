"""Reading a chat completion, in which even HTTP 200 can be a failure."""

import math
from decimal import Decimal
from typing import Any, Final, Self

from attrs import frozen

from vettorix.assistant.budget import COST_DECIMALS
from vettorix.errors import FileError, ModelError
from vettorix.infra.json_input import parse_json
from vettorix.infra.text import normalize_text, printable

_MAX_QUOTED: Final = 200
_MAX_WAIT_SECONDS: Final = 5
_TIMED_OUT, _DOWN = "The model timed out", "The model is down or overloaded"
_TRANSIENT: Final = {
    408: _TIMED_OUT,
    429: "The model's provider is limiting requests",
    500: _DOWN,
    502: _DOWN,
    503: _DOWN,
    524: _TIMED_OUT,
    529: _DOWN,
}
_PERMANENT: Final = {
    401: "The model's key was refused",
    402: "The model's account is out of credit",
    403: "The model's provider blocked the request",
    404: "No provider has this model with strict JSON answers, or its URL is wrong",
}


class UnusableAnswerError(ModelError):
    """The model ran, but wrote no JSON object. Asked again, it may."""


@frozen
class Completion:
    """A server's HTTP answer, whose JSON may have any shape."""

    status: int
    document: Any
    retry_after: float = 0

    @classmethod
    def read(cls, status: int, body: str, retry_after: float) -> Self:
        """Parse an answer's body. One that is not JSON gives a `document` of None."""
        return cls(status, _parse(body), retry_after)

    @property
    def cost(self) -> int | None:
        """Its cost in billionths of a dollar. None if the model may have run at an unknown cost."""
        cost = _at(self.document, "usage", "cost")
        if type(cost) in (int, float) and 0 <= cost < math.inf:
            return math.ceil(Decimal(str(cost)).scaleb(COST_DECIMALS))
        return None if self.status == 200 else 0

    @property
    def is_worth_retrying(self) -> bool:
        """Whether it is a transient fault that asks for no long wait."""
        return self._code in _TRANSIENT and self.retry_after <= _MAX_WAIT_SECONDS

    @property
    def ran_out_while_reasoning(self) -> bool:
        """Whether the answer was cut short after tokens were spent on reasoning."""
        choice = _at(self.document, "choices", 0)
        # Hosted models count their reasoning, and local servers return it under either name.
        signs = (
            _at(self.document, "usage", "completion_tokens_details", "reasoning_tokens"),
            _at(choice, "message", "reasoning"),
            _at(choice, "message", "reasoning_content"),
        )
        return _at(choice, "finish_reason") == "length" and any(signs)

    def failure(self, *, quoting: bool) -> str | None:
        """Say why the request failed, if it did; with `quoting`, in the provider's words too."""
        if self.status == 200 and not self._error:
            return None
        code = self._code
        cause = (_TRANSIENT | _PERMANENT).get(code, "The request to the model failed")
        # A refused key is often quoted back, in part.
        said = _at(self._error, "message") or self._error if quoting and code != 401 else None
        return f"{cause}{f' ({code})' * (code != 200)}.{_quoted(said)}"

    def answer(self, *, quoting: bool) -> dict[str, Any]:
        """Return the object that the model wrote, or raise a `ModelError` that says why not."""
        if why := self.failure(quoting=quoting):
            raise ModelError(why)
        choice = _at(self.document, "choices", 0)
        if not isinstance(choice, dict):
            raise ModelError(
                "The model's URL did not answer with a chat completion. "
                "It must be the base of an OpenAI-compatible API, which often ends in /v1."
            )
        finish, content = choice.get("finish_reason"), _at(choice, "message", "content")
        if (refusal := _at(choice, "message", "refusal")) or finish == "content_filter":
            raise UnusableAnswerError(f"The model declined to answer.{_quoted(refusal) * quoting}")
        if finish == "length":
            raise UnusableAnswerError(
                "The model ran out of tokens before it answered. Try one that reasons less."
            )
        if finish == "error" or not (isinstance(content, str) and content.strip()):
            raise UnusableAnswerError("The model gave an empty or broken answer.")
        if not isinstance(answer := _parse(normalize_text(content)), dict):
            raise UnusableAnswerError(
                "The model did not answer with the JSON that it was asked for."
            )
        return answer

    @property
    def _error(self) -> Any:
        return _at(self.document, "error") or _at(self.document, "choices", 0, "error")

    @property
    def _code(self) -> int:
        code = _at(self._error, "code")
        return code if self.status == 200 and type(code) is int and 0 < code < 600 else self.status


def one_line(said: str) -> str:
    """Put a model's words on one short line, with nothing that a terminal would act on."""
    line = " ".join(said.split())
    return printable(line[:_MAX_QUOTED] + "..." * (len(line) > _MAX_QUOTED))


def _quoted(said: object) -> str:
    return f' It said: "{one_line(said)}"' if isinstance(said, str) else ""


def _parse(text: str) -> Any:
    try:
        return parse_json(text, "The reply")
    except FileError:
        return None


def _at(node: Any, *path: str | int) -> Any:
    try:
        for key in path:
            node = node[key]
    except (LookupError, TypeError):
        return None
    return node
