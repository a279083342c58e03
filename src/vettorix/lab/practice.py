"""A replay beside its net."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from vettorix.lab.costs import REAL_COSTS, Costs
from vettorix.lab.net import Net, net_of_costs
from vettorix.protocol import Draw, Result, Rules, Session, Terms
from vettorix.protocol.calendar import Day
from vettorix.protocol.tape import TapeSource
from vettorix.trading import Engine


@frozen
class Practice:
    """What the exam makes of some days, and what an account would."""

    result: Result
    net: Net

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as `vettorix practice --json` prints it."""
        return self.result.to_dict() | {"net": self.net.to_dict()}


def practice(
    rules: Rules,
    rounds: TapeSource,
    days: Draw | Day | Session | Iterable[Day | Session],
    *,
    terms: Terms | None = None,
    costs: Costs = REAL_COSTS,
) -> Practice:
    """Replay a draw or any days."""
    result = Engine(rules, terms=terms).replay(rounds, days)
    return Practice(result, net_of_costs(result, costs))
