"""Tools that read any token on the chain, and what an address holds."""

from typing import Any

from vettorix.assistant.tool_definition import Effect, Tool, tool
from vettorix.assistant.tools.formatting import amount, depth, multiplier, name, number, prices
from vettorix.assistant.tools.stocks import ROWS
from vettorix.infra.api_client import REPORT_SECONDS
from vettorix.infra.formats import format_time
from vettorix.market import Market, Missing


def chain_tools(market: Market) -> list[Tool]:
    """Make the tools for the chain's tokens. All of them only read."""

    @tool(Effect.READ, keywords="contract address genuine fake scam memecoin")
    def token_lookup(address: str) -> dict[str, Any]:
        """Any token by its address: whether it is the issuer's, and its price and depth."""
        ticker = market.profile(address).ticker
        about = {"name": ticker.asset.name, "authenticity": ticker.asset.authenticity}
        return about | prices(ticker) | depth(ticker)

    @tool(Effect.READ, keywords="top active busiest trending popular")
    def list_chain_tokens() -> dict[str, Any]:
        """The chain's tokens with the most volume."""
        found = market.explorer(count=ROWS)
        rows = [
            {"token": name(t.asset), "priceUsd": amount(t.price), "volume24hUsd": amount(t.volume)}
            for t in (row.ticker for row in found.rows)
        ]
        return {"count": found.count, "notes": found.notes, "tokens": rows}

    @tool(Effect.READ, keywords="pool depth supply paused")
    def get_onchain_detail(token: str) -> dict[str, Any]:
        """A token's contract, supply and deepest pool."""
        ticker = market.ticker(token)
        asset, pool = ticker.asset, ticker.pool
        return {
            "token": name(asset),
            "address": asset.address,
            "supply": amount(asset.supply),
            **multiplier(asset),
            "paused": asset.paused,
            "pool": pool and {"id": pool.id, "name": pool.name, "depthUsd": amount(pool.depth)},
        }

    @tool(Effect.READ, keywords="flow swaps buying selling")
    def get_recent_trades(token: str) -> dict[str, Any]:
        """The newest swaps in a token's deepest pool."""
        flow = market.flow(token, ROWS)
        head = {"token": name(flow.ticker.asset)}
        if isinstance(flow.swaps, Missing):
            return head | {"missing": flow.swaps.why}
        rows = [
            {
                "at": format_time(each.at),
                "side": "buy" if each.is_buy else "sell",
                "usd": number(each.dollars),
                "priceUsd": number(each.price),
            }
            for each in flow.swaps
        ]
        return head | {"swaps": rows}

    @tool(Effect.READ, keywords="history split dividend multiplier past")
    def get_corporate_actions(token: str | None = None) -> dict[str, Any]:
        """Changes of multiplier that the chain has recorded, for one token or for all."""
        history = market.history(token, ROWS, seconds=REPORT_SECONDS)
        rows = [
            {
                "token": name(each.asset),
                "from": number(each.old),
                "to": number(each.new),
                "progress": each.progress,
                "effectiveAt": format_time(each.effective_at),
                "noticeSeconds": each.notice,
            }
            for each in history.actions
        ]
        return {"count": history.count, "notes": history.notes, "actions": rows}

    @tool(Effect.READ, keywords="portfolio holdings balance own address")
    def get_wallet_exposure(holder: str) -> dict[str, Any]:
        """The stock tokens of an address, or of an exam's vault by its id, in shares and USD."""
        found = market.exposure(holder)
        rows = [
            {
                "token": name(each.asset),
                "balance": amount(each.balance),
                "shares": amount(each.shares),
                "valueUsd": amount(each.value),
            }
            for each in found.holdings
        ]
        totals = {"stocksValueUsd": amount(found.stocks_value), "usdg": amount(found.usdg)}
        return {"holder": found.holder, **totals, "notes": found.notes, "holdings": rows}

    return [
        token_lookup,
        list_chain_tokens,
        get_onchain_detail,
        get_recent_trades,
        get_corporate_actions,
        get_wallet_exposure,
    ]
