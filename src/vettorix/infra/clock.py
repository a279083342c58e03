"""Waiting, behind an interface, so that a test of a backoff need not sit through it."""

import time
from typing import Protocol

from attrs import define


class Clock(Protocol):
    """Measures and lets time pass. The `time` module is one."""

    def monotonic(self) -> float:
        """Return the seconds since some fixed moment."""

    def sleep(self, seconds: float, /) -> None:
        """Wait for `seconds`."""


SYSTEM_CLOCK: Clock = time


@define
class FakeClock:
    """A clock on which sleeping takes no time. `now` is how long it has slept."""

    now: float = 0

    def monotonic(self) -> float:
        """Return `now`."""
        return self.now

    def sleep(self, seconds: float, /) -> None:
        """Add `seconds` to `now`, and return at once."""
        self.now += seconds
