"""A session key that can only shrink an owner's Uniswap v3 positions, and pay the owner."""

from vettorix.assistant.delegation.defence import Defence, DefencePlan
from vettorix.assistant.delegation.delegations import Delegations
from vettorix.assistant.delegation.grant import Method, Scope
from vettorix.assistant.delegation.owner import Plan
from vettorix.assistant.delegation.positions import Asset, Position, Positions
from vettorix.assistant.delegation.status import DelegationStatus, GrantState, GrantStatus

__all__ = [
    "Asset",
    "Defence",
    "DefencePlan",
    "DelegationStatus",
    "Delegations",
    "GrantState",
    "GrantStatus",
    "Method",
    "Plan",
    "Position",
    "Positions",
    "Scope",
]
