"""A whole local world on a real EVM."""

from vettorix.sandbox.world import Sandbox, Snapshot

__all__ = ["Sandbox", "Snapshot"]
