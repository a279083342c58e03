"""A client of OpenRouter, or of any server with OpenAI's chat completions."""

import json
import logging
import re
from typing import Any, Final, Self, cast

import httpx
from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from vettorix.assistant.budget import DEFAULT_DOLLARS, Budget
from vettorix.assistant.completion import Completion
from vettorix.errors import InputError, ModelError
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.infra.environment import read_variable, unquote
from vettorix.infra.events import EventLogger
from vettorix.infra.http import OversizeError, fetch, make_client, require_url

OPENROUTER: Final = "https://openrouter.ai/api/v1"
DEFAULT_MODEL: Final = "openai/gpt-6-luna"
TIMEOUT_SECONDS: Final = 60
MAX_REPLY_BYTES: Final = 1 << 20

_MAX_TOKENS: Final = 1_000
_MAX_TOKENS_WITH_REASONING: Final = 8_000
# Other models may refuse an effort of "none", or have no provider that takes one.
_NEEDS_NO_REASONING: Final = re.compile(r"(openai/)?gpt-6-luna([:-].*)?")
# Under OpenAI's own names, its reasoning models refuse `max_tokens`.
_OPENAI_REASONING_MODEL: Final = re.compile(r"(gpt-[5-9]|o[1-9])([.-].*)?")
_MAX_ATTEMPTS: Final = 3
_MAX_TIMEOUT_SECONDS: Final = 3_600
_PATH: Final = "/chat/completions"

_events = EventLogger(__name__)


class Model:
    """A language model on OpenRouter, or on any server with OpenAI's chat completions.

    Making one sends no request. No error shows its key, or more of its URL than the host.

    Args:
        name: The model's name on that server.
        url: The API's base URL, such as `http://127.0.0.1:8080/v1`.
        key: The API key. A local server may need none.
        budget: By default, a dollar a day.
        routed: Whether to send OpenRouter's routing options, which other servers may refuse. By
            default, only if the URL is OpenRouter's.
        timeout: The seconds to wait for each answer.
        clock: What waits between retries.

    Raises:
        InputError: The URL or the key is malformed.

    Example:
        >>> Model("qwen3", url="http://127.0.0.1:8080/v1").is_ready, Model().is_ready
        (True, False)
    """

    def __init__(
        self,
        name: str = DEFAULT_MODEL,
        *,
        url: str = OPENROUTER,
        key: str | None = None,
        budget: Budget | None = None,
        routed: bool | None = None,
        timeout: float = TIMEOUT_SECONDS,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        self.name = name
        self.budget = budget or Budget()
        self._url, self._key = _endpoint(url), unquote(key or "")
        if not all("!" <= each <= "~" for each in self._key):
            raise InputError(
                "The model's key has a space or a character that is not ASCII. Copy it again."
            )
        self._routed = _is_openrouter(self._url) if routed is None else routed
        self._timeout, self._clock = timeout, clock

    @classmethod
    def from_environment(
        cls, name: str | None = None, *, url: str | None = None, budget: Budget | None = None
    ) -> Self:
        """Make a model from environment variables, for whatever is not given.

        The key is `VETTORIX_MODEL_KEY`, or on OpenRouter alone `OPENROUTER_API_KEY`. The timeout is
        `VETTORIX_MODEL_TIMEOUT`, in seconds.

        Args:
            name: By default, `VETTORIX_MODEL`.
            url: By default, `VETTORIX_MODEL_URL`, or else OpenRouter's.
            budget: By default, `VETTORIX_MODEL_BUDGET` US dollars a day.

        Raises:
            InputError: One of those values is malformed.
        """
        url = url or read_variable("VETTORIX_MODEL_URL") or OPENROUTER
        key = read_variable("VETTORIX_MODEL_KEY")
        if not key and _is_openrouter(_endpoint(url)):
            key = read_variable("OPENROUTER_API_KEY")
        return cls(
            name or read_variable("VETTORIX_MODEL") or DEFAULT_MODEL,
            url=url,
            key=key,
            budget=budget or Budget(read_variable("VETTORIX_MODEL_BUDGET") or DEFAULT_DOLLARS),
            timeout=_read_timeout(read_variable("VETTORIX_MODEL_TIMEOUT") or str(TIMEOUT_SECONDS)),
        )

    @property
    def is_ready(self) -> bool:
        """Whether it can be asked: False only if it is on OpenRouter and has no key."""
        return bool(self._key) or not _is_openrouter(self._url)

    def ask(
        self,
        instructions: str,
        text: str,
        schema: dict[str, Any],
        *,
        client: str | None = None,
        is_new: bool = True,
    ) -> dict[str, Any]:
        """Ask for one JSON object. A passing fault of the server is retried twice.

        Check the answer yourself: not every provider holds a model to the schema.

        Args:
            instructions: The system message.
            text: The user's message.
            schema: A strict JSON Schema of the answer.
            client: The remote client who asks. The budget limits each, and their errors show
                neither the model's host nor its provider's words.
            is_new: Whether it begins one of the client's requests, rather than going on with one.

        Raises:
            ModelError: The model is not set up, failed, or wrote no JSON object.
            LimitError: The budget, or the client's allowance, is spent.
        """
        if not self.is_ready:
            raise ModelError(
                "No language model is set up. Set OPENROUTER_API_KEY, or set VETTORIX_MODEL_URL "
                "to a server of your own."
            )
        request = {
            "model": self.name,
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": text},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
            **({"provider": {"require_parameters": True}} if self._routed else {}),
        }
        reply = self._call_with_retries(request | self._limits(_MAX_TOKENS), client, is_new)
        if reply.ran_out_while_reasoning:
            roomier = request | self._limits(_MAX_TOKENS_WITH_REASONING)
            reply = self._call_with_retries(roomier, client, False)
        if client and (why := reply.failure(quoting=True)):
            _events.log(logging.WARNING, "model_failed", why=why)
        return reply.answer(quoting=client is None)

    def __repr__(self) -> str:
        return f"<Model {self.name} at {self._url.host}>"

    def _limits(self, tokens: int) -> dict[str, Any]:
        """Return the request's limits on output. Reasoning counts against the same tokens."""
        # On OpenRouter, `max_completion_tokens` can leave no provider.
        is_openai = not self._routed and _OPENAI_REASONING_MODEL.fullmatch(self.name)
        limits: dict[str, Any] = {"max_completion_tokens" if is_openai else "max_tokens": tokens}
        if _NEEDS_NO_REASONING.fullmatch(self.name):
            limits |= (
                {"reasoning": {"effort": "none"}} if self._routed else {"reasoning_effort": "none"}
            )
        return limits

    def _call_with_retries(
        self, request: dict[str, Any], client: str | None, is_new: bool
    ) -> Completion:
        def last_reply(state: RetryCallState) -> Completion:
            assert state.outcome is not None
            return cast("Completion", state.outcome.result())

        retrying = Retrying(
            retry=retry_if_result(lambda reply: reply.is_worth_retrying),
            stop=stop_after_attempt(_MAX_ATTEMPTS),
            wait=lambda state: last_reply(state).retry_after or state.attempt_number / 2,
            sleep=self._clock.sleep,
            retry_error_callback=last_reply,
        )
        # Only the first attempt counts against the client's allowance of requests.
        first = iter([is_new])
        return retrying(lambda: self._call(request, client, next(first, False)))

    def _call(self, request: dict[str, Any], client: str | None, is_new: bool) -> Completion:
        call = self.budget.reserve(client, is_new=is_new)
        try:
            reply = self._post(request)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            self.budget.record_cost(call, 0)
            where = "" if client else f" at {self._url.host}"
            remedy = "Try again later." if client else "Check its URL, and that it is running."
            raise ModelError(f"The model{where} cannot be reached. {remedy}") from None
        except httpx.TimeoutException:
            raise ModelError(
                f"The model gave no answer in {self._timeout:g} seconds. "
                "To wait longer, set VETTORIX_MODEL_TIMEOUT."
            ) from None
        except OversizeError:
            raise ModelError("The model's answer is over the limit of 1 MiB.") from None
        except httpx.HTTPError:
            raise ModelError("The model's answer was cut off or garbled. Try again.") from None
        if (cost := reply.cost) is not None:
            self.budget.record_cost(call, cost)
        return reply

    def _post(self, request: dict[str, Any]) -> Completion:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        with make_client(self._url, headers=headers) as client:
            answer = fetch(
                client,
                "POST",
                self._url,
                limit=MAX_REPLY_BYTES,
                seconds=self._timeout,
                content=json.dumps(request),
            )
        text = self._without_secrets(answer.text)
        return Completion.read(answer.status, text, answer.retry_after or 0)

    def _without_secrets(self, text: str) -> str:
        """Hide the key and the URL's long parts, since an error may quote the request."""
        url = self._url
        parts = url.path.removesuffix(_PATH).split("/")
        for secret in (self._key, url.password, *url.params.values(), *parts):
            if len(secret) >= 12:
                text = text.replace(secret, "[hidden]")
        return text


def _endpoint(url: str) -> httpx.URL:
    base = require_url(url, "The model's URL")
    return base.copy_with(path=base.path.rstrip("/").removesuffix(_PATH) + _PATH)


def _read_timeout(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,4}", text) and 1 <= int(text) <= _MAX_TIMEOUT_SECONDS):
        raise InputError(
            f"VETTORIX_MODEL_TIMEOUT must be from 1 to {_MAX_TIMEOUT_SECONDS} seconds."
        )
    return int(text)


def _is_openrouter(url: httpx.URL) -> bool:
    return f".{url.host}".endswith(".openrouter.ai")
