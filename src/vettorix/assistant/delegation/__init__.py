"""A session key that can only shrink an owner's Uniswap v3 positions, and pay the owner."""

from vettorix.assistant.delegation.defence import Defence, DefencePlan
from vettorix.assistant.delegation.delegations import Delegations
from vettorix.assistant.delegation.grant import GrantScope
from vettorix.assistant.delegation.owner_actions import DelegationPlan
from vettorix.assistant.delegation.positions import LiquidityPosition, LiquidityPositions
from vettorix.assistant.delegation.status import DelegationStatus

__all__ = [
    "Defence",
    "DefencePlan",
    "DelegationPlan",
    "DelegationStatus",
    "Delegations",
    "GrantScope",
    "LiquidityPosition",
    "LiquidityPositions",
]
