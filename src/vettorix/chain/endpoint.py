"""One JSON-RPC endpoint, and how it has been doing."""

import ipaddress
from contextlib import suppress
from typing import Final, Self

from attrs import define, field

from vettorix.errors import ChallengedError, NodeError
from vettorix.infra.http import require_url

REQUESTS_PER_SECOND: Final = 4
"""For each endpoint that is not on this machine."""

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8
# A challenge lasts for minutes, and asking again only prolongs it.
_CHALLENGE_WAIT: Final = 60
_LONGEST_ASKED: Final = 9_999
_TRIES_TO_CONNECT: Final = 3


@define(eq=False)
class Endpoint:
    """Times are on the provider's clock."""

    url: str = field(repr=False)
    host: str
    """For a message. The rest of a URL often holds a key."""
    gap: float
    """The least time between two requests."""
    next_turn: float = 0
    resting_until: float = 0
    """It is not asked before then."""
    doubted_until: float = 0
    """Before then, it is asked only if no other can be."""
    failures: int = 0
    """In a row."""
    checked: bool = False
    reached: bool = False
    """Whether anything but a failure to connect has ever come of asking it."""

    @classmethod
    def at(cls, url: str) -> Self:
        """Read a URL."""
        parts = require_url(url, "A node's URL")
        is_local = parts.host == "localhost"
        with suppress(ValueError):
            is_local = ipaddress.ip_address(parts.host).is_loopback
        return cls(
            url.strip(), parts.netloc.decode(), gap=0 if is_local else 1 / REQUESTS_PER_SECOND
        )

    @property
    def is_absent(self) -> bool:
        """Nothing has ever been there: more likely a wrong URL than a fault that will pass."""
        return not self.reached and self.failures >= _TRIES_TO_CONNECT

    def rest(self, now: float, fault: NodeError, retry_after: int | None = None) -> None:
        """Back off after a fault."""
        wait = min(_FIRST_WAIT * 2 ** min(self.failures, 10), _LONGEST_WAIT)
        if isinstance(fault, ChallengedError):
            wait = _CHALLENGE_WAIT
        elif retry_after and retry_after <= _LONGEST_ASKED:
            wait = max(wait, retry_after)
        self.failures += 1
        self.resting_until = now + wait
