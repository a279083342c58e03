"""Tools for the caller's own watches and alerts, and for showing them a chart."""

from typing import Any, Literal

from vettorix.assistant.tool_definition import Arguments, Caller, Effect, EffectCheck, Tool, tool
from vettorix.errors import ProviderError
from vettorix.market import Missing, Watches, to_sheet
from vettorix.market.watches.targets import identify


def watch_tools(watches: Watches) -> list[Tool]:
    """Make the tools. None takes a user's name, so none can reach another user's watches."""
    market = watches.market

    @tool(Effect.READ, keywords="watches watching settings")
    def get_alert_status(caller: Caller) -> dict[str, Any]:
        """The caller's watches and alert settings."""
        mine = [each.label for each in watches.for_user(caller.owner)]
        return {"watches": mine, "settings": watches.settings(caller.owner).to_dict()}

    def is_watched(caller: Caller, arguments: Arguments) -> bool:
        _, subject = identify(market, arguments["target"], None)
        return any(
            each.target.rpartition("#")[2] == subject for each in watches.for_user(caller.owner)
        )

    @tool(
        Effect.REVERSIBLE,
        keywords="alert notify follow tell warn ping",
        check=EffectCheck(is_watched, lambda _, after, __: after),
    )
    def add_watch(caller: Caller, target: str) -> dict[str, Any]:
        """Start alerts on a symbol, an address or an exam's id."""
        return {"watching": watches.add(caller.owner, target).label}

    @tool(
        Effect.REVERSIBLE,
        keywords="unwatch",
        check=EffectCheck(is_watched, lambda before, after, _: before and not after),
    )
    def remove_watch(caller: Caller, target: str) -> dict[str, Any]:
        """End alerts on a symbol, an address or an exam's id."""
        gone = watches.remove(caller.owner, identify(market, target, None)[1])
        return {"ended": [each.label for each in gone]}

    @tool(
        Effect.REVERSIBLE,
        check=EffectCheck(
            lambda caller, _: watches.settings(caller.owner)["actions"],
            lambda _, after, arguments: after == arguments["scope"],
        ),
    )
    def set_alert_scope(caller: Caller, scope: Literal["watched", "all"]) -> dict[str, Any]:
        """Have alerts of corporate actions for all tokens, or those watched or held."""
        return {"scope": watches.change(caller.owner, "actions", scope)["actions"]}

    @tool(
        Effect.REVERSIBLE,
        keywords="graph plot candles draw",
        check=EffectCheck(
            lambda caller, _: len(caller.charts), lambda before, after, _: after > before
        ),
    )
    def send_chart(
        caller: Caller, token: str, span: Literal["day", "week", "month", "year"] = "week"
    ) -> dict[str, Any]:
        """Show the caller a chart of a token."""
        chart = market.chart(token, span)
        if isinstance(chart.pool, Missing) and not chart.share:
            raise ProviderError(chart.pool.why)
        caller.charts.append(chart)
        return {label: cell.text for label, cell in to_sheet(chart).facts}

    return [get_alert_status, add_watch, remove_watch, set_alert_scope, send_chart]
