"""JSON over HTTP from one provider: within its rate, and leaving it alone when it fails."""

import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Final, TypeVar

import httpx
from attrs import frozen

from vettorix.errors import ProviderError
from vettorix.infra.clock import Clock
from vettorix.infra.http import USER_AGENT, HttpResponse, cause_of, fetch, make_client, require_url
from vettorix.infra.json_input import parse_json
from vettorix.infra.pace import RateWindow
from vettorix.market.figures import Missing, attempt
from vettorix.market.providers.cache import Cache

K = TypeVar("K")
T = TypeVar("T")

TIMEOUT_SECONDS: Final = 10
PATIENCE_SECONDS: Final = 20
"""For the many requests of one report. What was read by then is kept for the next."""
MAX_REPLY_BYTES: Final = 8 << 20

_LONGEST_WAIT: Final = 2
_FAILURES_TO_REST: Final = 3
_DOWN_SECONDS, _THROTTLED_SECONDS, _REFUSED_SECONDS, _LONGEST_REST = 30, 60, 300, 3_600
_AT_ONCE: Final = 8
# The form that Yahoo and Nasdaq are reported to want. It still says who is asking.
_AGENT: Final = f"Mozilla/5.0 (compatible; {USER_AGENT})"


@frozen
class Service:
    """A provider's name, where it is, and how many calls we allow ourselves in so many seconds."""

    name: str
    url: str
    calls: int
    seconds: int
    key_header: tuple[str, str] | None = None
    """A header's name, and its value with `{}` for the key."""
    repeats: int | None = None
    """How many of the calls may ask again for what was empty. Since that is never kept, each
    visitor asks anew, and a few of them could use up the allowance."""
    bulk: int | None = None
    """How many of the calls may go to reports on many tokens. The rest are for single ones."""


class Client:
    """It never waits long: past the allowance, or while the provider rests, it refuses at once."""

    def __init__(
        self, service: Service, url: str, key: str | None, clock: Clock, now: Callable[[], float]
    ) -> None:
        self.name = service.name
        self._clock, self._now = clock, now
        self._base = require_url(url, f"The URL of {service.name}")
        headers = {"User-Agent": _AGENT, "Accept": "application/json"}
        self._has_key = bool(key)
        if key and service.key_header:
            headers[service.key_header[0]] = service.key_header[1].format(key)
        self._http = make_client(self._base, headers=headers)
        weakref.finalize(self, self._http.close)
        self._cache, self._lock = Cache(clock), threading.Lock()
        self._window = RateWindow(service.calls, service.seconds)
        self._repeats = RateWindow(service.repeats or service.calls, service.seconds)
        self._bulk = RateWindow(service.bulk or service.calls, service.seconds)
        self._failures, self._resting_until, self._resting_for = 0, 0.0, ""

    def get(
        self,
        path: str,
        read: Callable[[Any, int], T],
        max_age: float,
        query: Mapping[str, str] | None = None,
        is_sound: Callable[[T], object] = bool,
        *,
        is_bulk: bool = False,
    ) -> T | None:
        """What `read` makes of the reply and its time, or None if there is no such thing.

        With `is_bulk`, it counts against the part of the allowance for reports on many tokens.
        """
        url = self._base.copy_with(path=self._base.path.rstrip("/") + path)
        url = url.copy_merge_params(query or {})
        return self._cache.get(
            str(url),
            max_age,
            lambda: self._read(url, read, is_bulk),
            lambda found: found is not None and is_sound(found),
        )

    def require(
        self,
        path: str,
        read: Callable[[Any, int], T],
        max_age: float,
        query: Mapping[str, str] | None = None,
        is_sound: Callable[[T], object] = bool,
    ) -> T:
        """The same for a route that always exists. There, a 404 is a failure."""
        if (found := self.get(path, read, max_age, query, is_sound)) is None:
            raise ProviderError(f"{self.name} does not know the request (HTTP 404).")
        return found

    def patience(self) -> Callable[[], None]:
        """A check to make before each of many requests. It raises once they have taken too long."""
        deadline = self._clock.monotonic() + PATIENCE_SECONDS

        def check() -> None:
            if self._clock.monotonic() > deadline:
                raise ProviderError(f"{self.name} is slow, so not all was read.")

        return check

    def ask_each(self, keys: Iterable[K], read: Callable[[K], T]) -> dict[K, T | Missing]:
        """Several requests at once. The failure of one is its own."""
        keys, check = list(keys), self.patience()

        def ask(key: K) -> T:
            check()
            return read(key)

        with ThreadPoolExecutor(_AT_ONCE) as threads:
            answers = threads.map(attempt, [partial(ask, key) for key in keys])
            return dict(zip(keys, answers, strict=True))

    def _read(self, url: httpx.URL, read: Callable[[Any, int], T], is_bulk: bool) -> T | None:
        quotas = [self._repeats] if self._cache.was_empty(str(url)) else []
        self._take_turn([*quotas, self._bulk] if is_bulk else quotas)
        answer = self._ask(url)
        if answer.status == 404:
            return None
        try:
            return read(parse_json(answer.text, self.name), int(self._now()))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            raise ProviderError(f"{self.name} gave an answer that cannot be used.") from None

    def _ask(self, url: httpx.URL) -> HttpResponse:
        try:
            answer = fetch(self._http, "GET", url, limit=MAX_REPLY_BYTES, seconds=TIMEOUT_SECONDS)
        except httpx.HTTPError as error:
            raise self._failed(cause_of(error)) from None
        # Blockscout can say so inside a 200.
        is_throttled = len(answer.body) < 200 and b"too many requests" in answer.body.lower()
        if is_throttled or answer.status == 429:
            wait = min(answer.retry_after or _THROTTLED_SECONDS, _LONGEST_REST)
            raise self._rest("is limiting requests", wait)
        if answer.status == 402 and self._has_key:
            raise self._rest("says that the key's credits for the day are spent", _LONGEST_REST)
        if answer.status in (401, 402, 403):
            cause = f"wants a browser or a valid key (HTTP {answer.status})"
            raise self._rest(cause, _REFUSED_SECONDS)
        if answer.status >= 500:
            raise self._failed(f"is down (HTTP {answer.status})")
        self._failures = 0
        if answer.status not in (200, 404):
            raise ProviderError(f"{self.name} refused the request (HTTP {answer.status}).")
        return answer

    def _take_turn(self, quotas: Sequence[RateWindow]) -> None:
        """Count a call against the allowance, and against those parts of it."""
        windows = [self._window, *quotas]
        with self._lock:
            now = self._clock.monotonic()
            if now < self._resting_until:
                raise ProviderError(self._resting_for)
            if any(each.wait(now) > _LONGEST_WAIT for each in windows):
                raise ProviderError(f"Our allowance of calls to {self.name} is used up for now.")
            wait = self._window.wait(now)
            for each in windows:
                each.take(now + wait)
        self._clock.sleep(wait)

    def _failed(self, cause: str) -> ProviderError:
        """One bad token must not silence a provider, nor a dead one be waited on for each token."""
        self._failures += 1
        return self._rest(cause, _DOWN_SECONDS if self._failures >= _FAILURES_TO_REST else 0)

    def _rest(self, cause: str, seconds: int) -> ProviderError:
        sentence = f"{self.name} {cause}."
        with self._lock:
            if (until := self._clock.monotonic() + seconds) > self._resting_until and seconds:
                self._resting_until, self._resting_for = until, sentence
        return ProviderError(sentence)
