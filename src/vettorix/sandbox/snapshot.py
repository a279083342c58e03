"""A copy of the in-process chain, as users hold it."""


class Snapshot:
    """A chain's whole state, for `Sandbox.revert`. What is in it is the EVM's own business."""
