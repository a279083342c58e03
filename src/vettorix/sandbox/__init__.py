"""A whole local world on a real EVM."""

from vettorix.sandbox.snapshot import Snapshot
from vettorix.sandbox.world import Sandbox

__all__ = ["Sandbox", "Snapshot"]
