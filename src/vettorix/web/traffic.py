"""Who is asking, how often they may, and how many are served at once."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Annotated, Any, Final

from fastapi import Depends, Request
from limits import RateLimitItem, RateLimitItemPerDay, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from vettorix.errors import LimitError
from vettorix.web.site import Site

MOST_WAITING: Final = 200
MISSIONS_PER_MINUTE: Final = 8
"""For each token."""
MISSIONS_PER_DAY: Final = 400
"""For all together."""

# Together they stay under the 40 threads that routes run on, so no lane can starve another.
_LANES: Final = {"practice": 8, "chain": 8, "relay": 6, "model": 6, "market": 6, "mission": 3}


class Traffic:
    """An application's counts. They are kept in memory, and used only from its event loop."""

    def __init__(self, per_minute: int) -> None:
        self._rate = RateLimitItemPerMinute(per_minute)
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self._lanes = {name: asyncio.Semaphore(width) for name, width in _LANES.items()}
        self._waiting = dict.fromkeys(_LANES, 0)

    def count(self, client: str, what: str) -> None:
        """Take one of a client's turns for this minute, or raise `LimitError`."""
        self._hit(self._rate, client, what)

    def count_mission(self, owner: str) -> None:
        """The same for a mission, or for an approval that lets one go on."""
        self._hit(RateLimitItemPerMinute(MISSIONS_PER_MINUTE), owner, "missions")
        self._hit(RateLimitItemPerDay(MISSIONS_PER_DAY), "all", "missions")

    def _hit(self, rate: RateLimitItem, client: str, what: str) -> None:
        if not self._limiter.hit(rate, what, client):
            reset = self._limiter.get_window_stats(rate, what, client).reset_time
            wait, span = max(math.ceil(reset - time.time()), 1), rate.GRANULARITY.name
            raise LimitError(
                f"The limit is {rate.amount} {what} a {span}. Try again in {wait} s.", wait
            )

    @asynccontextmanager
    async def turn(self, lane: str) -> AsyncIterator[None]:
        """Wait for a place in a lane, holding no thread."""
        if self._waiting[lane] >= MOST_WAITING:
            raise LimitError("The site is busy. Try again in a few seconds.", 5)
        self._waiting[lane] += 1
        try:
            async with self._lanes[lane]:
                yield
        finally:
            self._waiting[lane] -= 1


def client_of(peer: str, forwarded: str, proxies: Sequence[IPv4Network | IPv6Network]) -> str:
    """The nearest address that is not a proxy's. What stands before it, the client wrote."""
    address, hops = _to_ip(peer), forwarded.split(",")
    while address and hops and any(address in proxy for proxy in proxies):
        if (hop := _to_ip(hops.pop())) is None:
            break
        address = hop
    # One subscriber has a whole /64.
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address or peer)


def _to_ip(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    # Some proxies add the port.
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


async def _client(request: Request, site: TheSite) -> str:
    forwarded = ",".join(request.headers.getlist("x-forwarded-for"))
    return client_of(
        request.client.host if request.client else "", forwarded, site.settings.proxies
    )


Client = Annotated[str, Depends(_client)]


def _lane(name: str, counted: str | None = None, *, only_queries: bool = False) -> list[Any]:
    async def enter(request: Request, client: Client) -> AsyncIterator[None]:
        traffic: Traffic = request.app.state.traffic
        if counted and ({"rules", "when"} & request.query_params.keys() or not only_queries):
            traffic.count(client, counted)
        async with traffic.turn(name):
            yield

    return [Depends(enter, scope="function")]


# For a route's `dependencies`.
PRACTICE: Final = _lane("practice", "practice runs")
PRACTICE_IF_ASKED: Final = _lane("practice", "practice runs", only_queries=True)
CHAIN: Final = _lane("chain")
RELAY: Final = _lane("relay", "submissions")
MODEL: Final = _lane("model", "sentences")
MARKET: Final = _lane("market", "market pages")
MISSION: Final = _lane("mission")
