"""A client for a third party's JSON API that keeps within its rate limit."""

import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, TypeVar

import httpx
from attrs import frozen
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    retry_if_result,
    wait_exponential,
)

from vettorix.errors import ProviderError
from vettorix.infra.cache import FreshCache
from vettorix.infra.clock import SYSTEM_CLOCK, Clock
from vettorix.infra.http import USER_AGENT, HttpResponse, cause_of, fetch, make_client, require_url
from vettorix.infra.json_input import parse_json
from vettorix.infra.rate_window import RateWindow

T = TypeVar("T")

REPORT_SECONDS: Final = 20
"""The time allowed for all the requests of one report. What was read by then stays cached."""
MAX_REPLY_BYTES: Final = 8 << 20
MAX_TRIES: Final = 10
PARSE_ERRORS: Final = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""What a parser raises when a reply has not the shape that it expects."""

_TIMEOUT_SECONDS, _RETRIED_TIMEOUT_SECONDS = 10, 30
_GAP_SECONDS: Final = 0.2
_MAX_WAIT_SECONDS: Final = 2
_FAILURES_TO_PAUSE: Final = 3
# How long a provider is left alone after each kind of failure.
_DOWN_SECONDS, _THROTTLED_SECONDS, _REFUSED_SECONDS, _MAX_PAUSE_SECONDS = 30, 60, 300, 3_600
_KEY_STATUSES: Final = (401, 402, 403)
# The form that Yahoo and Nasdaq are reported to want. It still says who is asking.
_AGENT: Final = f"Mozilla/5.0 (compatible; {USER_AGENT})"


@frozen
class ApiService:
    """A provider's name and default URL, and our limit of `calls` in any span of `seconds`."""

    name: str
    url: str
    calls: int
    seconds: int
    key_variable: str | None = None
    """The environment variable that holds its key."""
    key_header: tuple[str, str] | None = None
    """The header that carries the key: its name, and its value with `{}` for the key."""
    repeats: int | None = None
    """How many of the calls may ask again for what was empty. An empty answer is not cached, so
    a few visitors could otherwise use up the limit."""
    bulk: int | None = None
    """How many of the calls may go to bulk reports. The rest are kept for single look-ups."""


class _RequestError(ProviderError):
    """A failed request. `status` is 0 if no reply came, and `pause` is seconds to stay away."""

    def __init__(self, message: str, status: int, pause: int = 0) -> None:
        super().__init__(message)
        self.status, self.pause = status, pause


class ApiClient:
    """Reads JSON from one provider. It is safe to share between threads.

    `get` is for a user who is waiting: it caches, and fails at once if the limit is used up or
    the provider has just failed. `get_with_retries` is for a long job that would rather wait.

    Args:
        service: The provider and its limits.
        url: Its base URL.
        key: Its API key, which is sent in a header and never shown.
        clock: What limits and waits are measured on.
        now: Gives the Unix time that is handed to parsers.

    Raises:
        InputError: `url` is not an http or https URL.
    """

    def __init__(
        self,
        service: ApiService,
        url: str,
        key: str | None = None,
        clock: Clock = SYSTEM_CLOCK,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.name, self._key_variable, self._has_key = service.name, service.key_variable, bool(key)
        self._clock, self._now = clock, now
        self._base = require_url(url, f"The URL of {service.name}")
        headers = {"User-Agent": _AGENT, "Accept": "application/json"}
        if key and service.key_header:
            headers[service.key_header[0]] = service.key_header[1].format(key)
        self._http = make_client(self._base, headers=headers)
        weakref.finalize(self, self._http.close)
        self._cache, self._lock = FreshCache(clock), threading.Lock()
        self._window = RateWindow(service.calls, service.seconds)
        self._repeats = RateWindow(service.repeats or service.calls, service.seconds)
        self._bulk = RateWindow(service.bulk or service.calls, service.seconds)
        self._failures, self._paused_until, self._pause_reason = 0, 0.0, ""
        self._has_answered = False

    def get(
        self,
        path: str,
        parse: Callable[[Any, int], T],
        max_age: float,
        query: Mapping[str, str] | None = None,
        keep_if: Callable[[T], object] = bool,
        *,
        is_bulk: bool = False,
    ) -> T | None:
        """Return a parsed reply, from the cache if it is recent; or None for HTTP 404.

        Args:
            path: What follows the base URL.
            parse: Takes the decoded JSON and the Unix time. It may raise any of `PARSE_ERRORS`.
            max_age: The age, in seconds, at which a cached answer is no longer used.
            query: The URL's parameters.
            keep_if: Whether an answer is worth caching. By default, an empty one is not.
            is_bulk: Count the call against the service's `bulk` limit too.

        Raises:
            ProviderError: The request failed, its reply cannot be parsed, or it was not sent.
        """
        url = self._url(path, query)

        def read() -> T | None:
            limits = [self._repeats] if self._cache.was_rejected(url) else []
            self._count_call([*limits, self._bulk] if is_bulk else limits)
            try:
                return self._request(url, parse, _TIMEOUT_SECONDS)
            except _RequestError as error:
                self._pause_after(error)
                raise

        return self._cache.get(
            url, max_age, read, lambda found: found is not None and keep_if(found)
        )

    def require(
        self,
        path: str,
        parse: Callable[[Any, int], T],
        max_age: float,
        query: Mapping[str, str] | None = None,
        keep_if: Callable[[T], object] = bool,
    ) -> T:
        """Call `get` on a route that always exists, so that HTTP 404 raises `ProviderError` too.

        `path`, `parse`, `max_age`, `query` and `keep_if` are those of `get`.
        """
        if (found := self.get(path, parse, max_age, query, keep_if)) is None:
            raise ProviderError(f"{self.name} does not know the request (HTTP 404). Check its URL.")
        return found

    def get_with_retries(
        self,
        path: str,
        parse: Callable[[Any, int], T],
        query: Mapping[str, str] | None = None,
        retry_if: Callable[[T], bool] = lambda _: False,
    ) -> T | None:
        """Return a parsed reply, or None for HTTP 404, trying up to `MAX_TRIES` times.

        It waits longer after each failure, about four minutes in all, and caches nothing. In
        place of the service's limits it keeps a short gap between requests.

        Args:
            path: What follows the base URL.
            parse: Takes the decoded JSON and the Unix time. It may raise any of `PARSE_ERRORS`.
            query: The URL's parameters.
            retry_if: Whether an answer looks wrong. The last try's is returned even so.

        Raises:
            ProviderError: The last try failed, or the provider wants a key or refuses ours.
        """

        def is_last(state: RetryCallState) -> bool:
            # One that has never answered is more likely a wrong URL than a fault that will pass.
            return state.attempt_number >= (MAX_TRIES if self._has_answered else 2)

        retrying = Retrying(
            retry=retry_if_exception(_may_pass)
            | retry_if_result(lambda found: found is not None and retry_if(found)),
            stop=is_last,
            wait=wait_exponential(exp_base=1.8, max=60),
            sleep=self._clock.sleep,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        self._clock.sleep(_GAP_SECONDS)
        return retrying(self._request, self._url(path, query), parse, _RETRIED_TIMEOUT_SECONDS)

    def start_deadline(self) -> Callable[[], None]:
        """Return a check that raises `ProviderError` once `REPORT_SECONDS` have passed from now."""
        deadline = self._clock.monotonic() + REPORT_SECONDS

        def check() -> None:
            if self._clock.monotonic() > deadline:
                raise ProviderError(
                    f"{self.name} is slow, so not all was read. Ask again for more."
                )

        return check

    def _url(self, path: str, query: Mapping[str, str] | None) -> str:
        url = self._base.copy_with(path=self._base.path.rstrip("/") + path)
        return str(url.copy_merge_params(query or {}))

    def _request(self, url: str, parse: Callable[[Any, int], T], seconds: int) -> T | None:
        try:
            reply = fetch(self._http, "GET", url, limit=MAX_REPLY_BYTES, seconds=seconds)
        except httpx.HTTPError as error:
            raise _RequestError(f"{self.name} {cause_of(error)}.", 0) from None
        self._has_answered = True
        self._check_status(reply)
        if reply.status == 404:
            return None
        try:
            return parse(parse_json(reply.text, self.name), int(self._now()))
        except PARSE_ERRORS:
            raise _RequestError(f"{self.name} gave an answer that cannot be used.", 200) from None

    def _check_status(self, reply: HttpResponse) -> None:
        status, pause = reply.status, 0
        # Blockscout can say so inside a 200.
        if status == 429 or (len(reply.body) < 200 and b"too many requests" in reply.body.lower()):
            cause = "is limiting requests. Try again later"
            pause = min(reply.retry_after or _THROTTLED_SECONDS, _MAX_PAUSE_SECONDS)
        elif status == 402 and self._has_key:
            cause = "says that the key's credits for the day are spent. Try again tomorrow"
            pause = _MAX_PAUSE_SECONDS
        elif status in _KEY_STATUSES:
            cause, pause = f"wants a browser or a valid key (HTTP {status})", _REFUSED_SECONDS
            if status == 401 and self._has_key:
                cause = f"does not accept the key in {self._key_variable} (HTTP 401)"
            elif self._has_key:
                cause += f". Check its URL, and the key in {self._key_variable}"
            elif self._key_variable:
                cause += f". Use its keyed API, and set {self._key_variable}"
        elif status >= 500:
            cause = f"is down (HTTP {status})"
        else:
            self._failures = 0
            if status in (200, 404):
                return
            cause = f"refused the request (HTTP {status})"
        raise _RequestError(f"{self.name} {cause}.", status, pause)

    def _count_call(self, limits: Sequence[RateWindow]) -> None:
        """Count a call against the service's limit and `limits`, or raise if one is full."""
        windows = [self._window, *limits]
        with self._lock:
            now = self._clock.monotonic()
            if now < self._paused_until:
                raise ProviderError(self._pause_reason)
            if any(each.wait(now) > _MAX_WAIT_SECONDS for each in windows):
                raise ProviderError(
                    f"Our allowance of calls to {self.name} is used up. Try again later."
                )
            wait = self._window.wait(now)
            for each in windows:
                each.take(now + wait)
        self._clock.sleep(wait)

    def _pause_after(self, error: _RequestError) -> None:
        """Stop asking for a while if the provider said to, or has failed several times running."""
        with self._lock:
            pause = error.pause
            # One bad request must not silence a provider, nor a dead one be waited on each time.
            if not pause and (error.status == 0 or error.status >= 500):
                self._failures += 1
                pause = _DOWN_SECONDS if self._failures >= _FAILURES_TO_PAUSE else 0
            if pause and (until := self._clock.monotonic() + pause) > self._paused_until:
                self._paused_until, self._pause_reason = until, str(error)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, _RequestError) and error.status not in _KEY_STATUSES
