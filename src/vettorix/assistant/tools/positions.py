"""Tools for Uniswap v3 positions. `defend_position` is the library's one consequential tool."""

from typing import Annotated, Any

from pydantic import Field

from vettorix.assistant.delegation import Delegations
from vettorix.assistant.tool_definition import Arguments, Caller, Effect, EffectCheck, Tool, tool
from vettorix.protocol.hashing import to_hex


def position_tools(delegations: Delegations) -> list[Tool]:
    """Make the tools. They can defend any account whose grant is stored here."""

    @tool(Effect.READ, keywords="liquidity pool range defend close")
    def list_owned_positions(account: str, skip: int = 0) -> dict[str, Any]:
        """An address's Uniswap v3 positions, with their ids, and whether each is in range."""
        found = delegations.positions(account, skip=skip)
        rows = [{"id": each.id, "holds": str(each)} for each in found.positions]
        return {"total": found.total, "positions": rows}

    @tool(Effect.READ, keywords="session key grant")
    def get_delegation_status(account: str) -> dict[str, Any]:
        """Whether an address is delegated, and what its session key may still do."""
        status = delegations.inspect(account)
        return {"summary": " ".join(str(status).split())} | status.to_dict()

    def read(_: Caller, arguments: Arguments) -> dict[str, Any]:
        position = delegations.position(arguments["position_id"])
        return {"liquidity": position.liquidity, "owed": position.owed}

    @tool(
        Effect.CONSEQUENTIAL,
        keywords="close shrink reduce exit protect liquidity",
        check=EffectCheck(read, _has_shrunk),
    )
    def defend_position(
        account: str,
        position_id: Annotated[int, Field(ge=1)],
        percent: Annotated[int, Field(ge=1, le=100)] = 100,
    ) -> dict[str, Any]:
        """Withdraw a percentage of an address's Uniswap v3 position, and pay it to that address."""
        done = delegations.defend(delegations.plan_defend(account, position_id, percent=percent))
        return {"transaction": to_hex(done.transaction_hash), "summary": str(done)}

    return [list_owned_positions, get_delegation_status, defend_position]


def _has_shrunk(before: Any, after: Any, arguments: Arguments) -> bool:
    """Return whether at least the approved share is gone, with nothing left uncollected."""
    gone = before["liquidity"] - after["liquidity"]
    is_enough = gone > 0 and 100 * gone >= arguments["percent"] * before["liquidity"]
    return bool(is_enough and not any(after["owed"]))
