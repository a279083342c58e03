"""Tools for stock tokens and their companies. A `token` is a listed symbol or an address."""

from typing import Any, Final

from vettorix.assistant.tool_definition import Effect, Tool, tool
from vettorix.assistant.tools.formatting import (
    amount,
    depth,
    multiplier,
    name,
    number,
    prices,
    rate,
)
from vettorix.infra.formats import format_time
from vettorix.market import Market, Missing

ROWS: Final = 12


def stock_tools(market: Market) -> list[Tool]:
    """Make the tools. A request that matches no tool is offered the first few."""

    @tool(Effect.READ, keywords="quote cost worth much trading premium")
    def get_price(token: str) -> dict[str, Any]:
        """A stock token's pool price, its share's price, and the premium. Give a symbol."""
        return prices(market.ticker(token))

    @tool(Effect.READ, keywords="holders liquidity volume cap multiplier")
    def get_token(token: str) -> dict[str, Any]:
        """A stock token's multiplier, holders, liquidity, volume and cap."""
        found = market.profile(token)
        asset = found.ticker.asset
        head = {"token": name(asset), "name": asset.name, "address": asset.address}
        return head | multiplier(asset) | {"holders": amount(found.holders)} | depth(found.ticker)

    @tool(Effect.READ, keywords="find symbol company")
    def search_tokens(text: str) -> dict[str, Any]:
        """Find stock tokens by a part of their symbol or name."""
        found = market.explorer(text, ROWS, only_stocks=True)
        assets = (row.ticker.asset for row in found.rows)
        rows = [{"token": name(each), "name": each.name} for each in assets]
        return {"count": found.count, "notes": found.notes, "tokens": rows}

    @tool(Effect.READ, keywords="discount widest cheap expensive")
    def compare_premiums() -> dict[str, Any]:
        """Every stock token's premium over its share, the widest first."""
        wall = market.wall()
        rows = [{"token": name(each.asset), "premium": rate(each.premium)} for each in wall.rows]
        return {"isOpen": wall.is_open, "notes": wall.notes, "premiums": rows}

    @tool(Effect.READ, keywords="open closed session overview today")
    def get_market() -> dict[str, Any]:
        """Whether the exchange is open, and the stock tokens' volume and mean premium."""
        wall = market.wall()
        return {
            "isOpen": wall.is_open,
            "meanPremium": rate(wall.mean),
            "medianAbsolutePremium": rate(wall.median_size),
            "tokensAboveShare": wall.above,
            "tokensBelowShare": wall.below,
            "tokensWithNoPremium": len(wall.withheld),
            "volume24hUsd": amount(wall.volume),
            "notes": wall.notes,
        }

    @tool(Effect.READ, keywords="headlines why happened")
    def get_news(token: str) -> dict[str, Any]:
        """A company's headlines of the last week."""
        found = market.news(token)
        rows = [
            {"title": each.title, "by": each.publisher, "at": format_time(each.at), "url": each.url}
            for each in found.headlines
        ]
        return {"token": name(found.asset), "headlines": rows}

    @tool(Effect.READ, keywords="rating recommendation")
    def get_analyst_view(token: str) -> dict[str, Any]:
        """How many analysts advise buying, holding and selling a company's share."""
        advice = market.advice(token)
        found, head = advice.ratings, {"token": name(advice.asset)}
        if isinstance(found, Missing):
            return head | {"missing": found.why}
        return head | {"date": str(found.month), "analysts": found.counts}

    @tool(Effect.READ, keywords="dividend upcoming calendar")
    def get_announced_splits() -> dict[str, Any]:
        """Splits and dividends that are announced and still to come."""
        agenda = market.agenda()
        rows = [
            {"token": name(each.asset), "date": said.day and str(said.day), key: number(value)}
            for each in (*agenda.splits, *agenda.dividends)
            for said in [each.announcement]
            for key, value in (("splitRatio", said.ratio), ("dividendUsd", said.dividend))
            if value is not None
        ]
        rows += [
            {"token": name(each.asset), "date": said.day and str(said.day), "action": said.kind}
            for each in agenda.others
            for said in [each.announcement]
        ]
        counts = {"splits": len(agenda.splits), "dividends": len(agenda.dividends)}
        return counts | {"notes": agenda.notes, "announced": rows}

    return [
        get_price,
        get_token,
        search_tokens,
        compare_premiums,
        get_market,
        get_news,
        get_analyst_view,
        get_announced_splits,
    ]
