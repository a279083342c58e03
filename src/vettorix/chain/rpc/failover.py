"""Choosing among endpoints, and trying a request again: later, elsewhere, or smaller."""

import logging
import math
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Final, TypeVar

from attrs import Factory, define

from vettorix.chain.rpc.endpoint import REQUESTS_PER_SECOND, Endpoint
from vettorix.chain.rpc.faults import AskedToWaitError, BehindError, ErrorReplyError, TimedOutError
from vettorix.chain.rpc.size_limit import SizeLimit
from vettorix.errors import (
    ChallengedError,
    LaggingError,
    NodeError,
    ThrottledError,
    TooLargeError,
    UnreachableError,
    WrongChainError,
)
from vettorix.infra.clock import Clock
from vettorix.infra.events import EventLogger

T = TypeVar("T")

PATIENCE_SECONDS: Final = 30
"""No new try of a request starts later than this, unless a node is limiting requests."""
THROTTLE_SECONDS: Final = 75
"""How long a throttle that names no wait is sat out. Most allowances are for a minute."""
NAMED_WAIT_SECONDS: Final = 120
"""The longest that a request waits at a node's own word."""

SECOND_CHANCES: Final = (0.5, 1.0, 2.0)
"""The waits before asking again when every endpoint gave an error, which may be a passing one."""

_AVOID_SECONDS: Final = 300
_MEMORY_SECONDS: Final = 3_600
_STRIKES_TO_TEST_SIZE: Final = 3

_events = EventLogger(__name__)


class _Last(threading.local):
    endpoint: Endpoint | None = None


class _TryAgainError(Exception):
    """Something was learnt about size, so the next try need not wait."""


@define
class _Sizes:
    """What one endpoint takes of one kind of request."""

    limit: SizeLimit = Factory(SizeLimit)
    shrunk_at: float = math.inf
    strikes: int = 0
    last_failure: tuple[int, NodeError] | None = None


class Failover:
    """Endpoints, best first. With `chain_id`, each must report it before it is asked anything."""

    def __init__(self, endpoints: Sequence[Endpoint], chain_id: int | None, clock: Clock) -> None:
        self.endpoints = list(endpoints)
        """Without any that were found to be on another chain."""
        self._chain_id, self._clock = chain_id, clock
        self._sizes: dict[tuple[Endpoint, Hashable], _Sizes] = {}
        self._last = _Last()

    def prefer_another(self) -> bool:
        """Put the endpoint that this thread last heard from behind the others, if there are any."""
        if (last := self._last.endpoint) and len(self.endpoints) > 1:
            last.avoided_until = max(
                self._clock.monotonic() + _AVOID_SECONDS,
                *(each.avoided_until + 1e-3 for each in self.endpoints),
            )
        return len(self.endpoints) > 1

    def ask(
        self,
        attempt: Callable[[Endpoint], T],
        *,
        final: tuple[type[NodeError], ...] = (),
        cost: Callable[[Endpoint], float] = lambda _: 0,
    ) -> T:
        """Try until an endpoint answers, each has refused, or patience runs out.

        A fault of a `final` kind is raised at once. `cost` gives the extra seconds that an
        endpoint would take, so that a brief wait for a good one beats starting on a poor one.
        """
        began = self._clock.monotonic()
        deadline = began + PATIENCE_SECONDS
        refusals: dict[Endpoint, NodeError] = {}
        fault: NodeError | None = None
        while ready := self._in_time(began, deadline, refusals):
            endpoint = self._wait_for_best(ready, cost)
            deadline = max(deadline, endpoint.wait_named_until + PATIENCE_SECONDS)
            deadline = min(deadline, began + NAMED_WAIT_SECONDS + PATIENCE_SECONDS)
            try:
                endpoint.require_chain(self._chain_id)
                answer = attempt(endpoint)
            except _TryAgainError:
                began = self._clock.monotonic()
                deadline = began + PATIENCE_SECONDS
            except WrongChainError as error:
                self._drop(endpoint, error)
            except NodeError as error:
                if isinstance(error, ErrorReplyError | TooLargeError):
                    refusals[endpoint] = error
                else:
                    endpoint.failed(fault := error)
                deadline = max(deadline, began + _patience(error))
                if isinstance(error, final):
                    raise
            else:
                endpoint.answered()
                self._last.endpoint = endpoint
                return answer
        if refusals and not isinstance(fault, ThrottledError | LaggingError):
            raise next(iter(refusals.values()))
        if fault is None and all(each.is_absent for each in self.endpoints):
            raise UnreachableError("it could not be reached")
        raise fault or UnreachableError(
            f"on the last try {self.endpoints[0].last_fault}, and it is too soon to try again"
        )

    def ask_again(
        self, attempt: Callable[[Endpoint], T], cost: Callable[[Endpoint], float] = lambda _: 0
    ) -> T:
        """Ask as `ask` does, and try a few more times after an error reply, which may pass."""
        for wait in SECOND_CHANCES:
            with suppress(ErrorReplyError):
                return self.ask(attempt, cost=cost)
            self._clock.sleep(wait)
        return self.ask(attempt, cost=cost)

    def ask_largest(
        self, kind: Hashable, wanted: int, attempt: Callable[[Endpoint, int], T]
    ) -> tuple[int, T]:
        """Get the first part of a job of size `wanted`: as much as an endpoint takes at once.

        `attempt` asks an endpoint for a part of a given size. Returns the size and the answer.
        """

        def cost(endpoint: Endpoint) -> float:
            size = self._sizes_of(endpoint, kind).limit.cut(wanted)
            return (wanted - 1) // size / REQUESTS_PER_SECOND

        return self.ask_again(lambda each: self._ask_part(each, kind, wanted, attempt), cost)

    def _ask_part(
        self, endpoint: Endpoint, kind: Hashable, wanted: int, attempt: Callable[[Endpoint, int], T]
    ) -> tuple[int, T]:
        sizes = self._sizes_of(endpoint, kind)
        if sizes.strikes >= _STRIKES_TO_TEST_SIZE and sizes.last_failure:
            # Whatever the node said, size is to blame if the smallest such request works.
            sizes.strikes = 0
            attempt(endpoint, 1)
            endpoint.answered()
            sizes.strikes = _STRIKES_TO_TEST_SIZE - 1
            self._shrink(sizes, *sizes.last_failure)
            raise _TryAgainError
        size = sizes.limit.cut(wanted)
        try:
            answer = attempt(endpoint, size)
        except NodeError as error:
            if size == 1 or isinstance(error, BehindError):
                raise
            if isinstance(error, AskedToWaitError | ChallengedError):
                # Either would rest the endpoint for long, so size is tested at once.
                attempt(endpoint, 1)
                endpoint.wait_named_until = 0
                self._shrink(sizes, size, error)
                raise _TryAgainError from None
            if isinstance(error, TooLargeError) or sizes.limit.is_trial(size):
                self._shrink(sizes, size, error)
            else:
                sizes.strikes, sizes.last_failure = sizes.strikes + _strikes(error), (size, error)
            if isinstance(error, ErrorReplyError | TooLargeError):
                raise _TryAgainError from None
            raise
        sizes.strikes = 0
        sizes.limit.served(size)
        return size, answer

    def _shrink(self, sizes: _Sizes, size: int, error: NodeError) -> None:
        sizes.limit.shrink(size, error)
        sizes.shrunk_at = self._clock.monotonic()

    def _sizes_of(self, endpoint: Endpoint, kind: Hashable) -> _Sizes:
        """An old limit is forgotten, or an endpoint once thought poor would never be asked."""
        sizes = self._sizes.get((endpoint, kind))
        if sizes is None or self._clock.monotonic() > sizes.shrunk_at + _MEMORY_SECONDS:
            sizes = self._sizes[endpoint, kind] = _Sizes()
        return sizes

    def _in_time(
        self, began: float, deadline: float, refusals: dict[Endpoint, NodeError]
    ) -> list[Endpoint]:
        """The endpoints that are worth waiting for."""
        now, all_absent = self._clock.monotonic(), all(each.is_absent for each in self.endpoints)

        def latest_start(endpoint: Endpoint) -> float:
            if all_absent or (refusals and endpoint.is_down):
                return min(now, deadline)
            if endpoint.wait_named_until >= endpoint.resting_until > began:
                return max(deadline, began + NAMED_WAIT_SECONDS)
            return deadline

        return [
            each
            for each in self.endpoints
            if each not in refusals and max(each.resting_until, now) <= latest_start(each)
        ]

    def _wait_for_best(self, ready: list[Endpoint], cost: Callable[[Endpoint], float]) -> Endpoint:
        now = self._clock.monotonic()
        best = min(
            ready,
            key=lambda e: (max(e.resting_until - now, 0) + cost(e), max(e.avoided_until, now)),
        )
        if best.resting_until > now:
            self._clock.sleep(best.resting_until - now)
        return best

    def _drop(self, endpoint: Endpoint, error: WrongChainError) -> None:
        if not (others := [each for each in self.endpoints if each is not endpoint]):
            raise error
        self.endpoints = others
        _events.log(logging.WARNING, "endpoint_dropped", why=str(error))


def _patience(error: NodeError) -> float:
    return THROTTLE_SECONDS if isinstance(error, ThrottledError) else PATIENCE_SECONDS


def _strikes(error: NodeError) -> int:
    """How strongly a fault suggests that a request was too large. Throttles and lag seldom do."""
    if isinstance(error, ErrorReplyError | TimedOutError):
        return _STRIKES_TO_TEST_SIZE
    return 1 if isinstance(error, ThrottledError | LaggingError) else 2
