"""How each of the market's reports is laid out as a `Sheet`."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial, singledispatch
from typing import Final

from attrs import evolve

from vettorix.infra.formats import (
    format_amount,
    format_count,
    format_duration,
    format_percent,
    format_time,
    format_usd_compact,
    format_usd_price,
)
from vettorix.market import reports
from vettorix.market.display.sheet import Cell, Sheet, cite
from vettorix.market.history import CorporateAction
from vettorix.market.measures import Figure, Missing
from vettorix.market.records import SPLIT, Asset, Authenticity, Series
from vettorix.market.steps import ActionKind, describe_step, kind_of_step
from vettorix.market.tickers import Ticker, trusted_price

_WARNINGS: Final = {
    Authenticity.LOOKALIKE: "This is a look-alike: it is not on the issuer's roster.",
    Authenticity.UNCHECKED: "This token could not be checked against the issuer's roster.",
}


@singledispatch
def to_sheet(report: object) -> Sheet:
    """Lay out a report for people, as the commands, the site and the bot show it.

    Args:
        report: What any of `Market`'s methods returned.

    Raises:
        TypeError: It is not one of those reports.

    Example:
        >>> from vettorix import Sandbox
        >>> from vettorix.market import Market
        >>> with Sandbox(symbols=["NVDA"], start="2026-10-27T15:00:00Z") as world:
        ...     sheet = to_sheet(Market(world.network, world.node).ticker("NVDA"))
        >>> print(sheet)
        NVDA
        <BLANKLINE>
        Token price: $175.79 (the SIMULATED sandbox, 2026-10-27 15:00:00 UTC)
        ...
    """
    raise TypeError(f"{type(report).__name__} is not one of a Market's reports.")


@to_sheet.register
def _ticker(ticker: Ticker) -> Sheet:
    asset, pool = ticker.asset, ticker.pool
    facts = [
        ("Token price", Cell.of(ticker.price, format_usd_price)),
        ("24 hours", Cell.of(ticker.change, format_percent)),
    ]
    if asset.authenticity is not Authenticity.OTHER:
        facts += [
            ("Share price", Cell.of(ticker.share_price, format_usd_price)),
            ("Shares to a token", Cell.of(asset.multiplier, format_amount)),
            ("Premium", Cell.of(ticker.premium, format_percent)),
        ]
    facts += [(f"Depth, {pool.name}", Cell.of(pool.depth, format_usd_compact))] if pool else []
    notes = _warnings(asset)
    if ticker.price and not (trusted := trusted_price(ticker)):
        notes.append(f"The token's price is not to be relied on. {trusted.why}")
    return Sheet(title=_title(asset), facts=facts, notes=notes)


@to_sheet.register
def _profile(profile: reports.Profile) -> Sheet:
    ticker, sheet = profile.ticker, _ticker(profile.ticker)
    more = [
        ("Liquidity", Cell.of(ticker.liquidity, format_usd_compact)),
        ("Volume in 24 hours", Cell.of(ticker.volume, format_usd_compact)),
        ("Supply, in tokens", Cell.of(ticker.asset.supply, format_amount)),
        ("Market cap", Cell.of(ticker.cap, format_usd_compact)),
        ("Holders", Cell.of(profile.holders, format_amount)),
        ("Address", Cell(ticker.asset.address)),
    ]
    return evolve(sheet, facts=[*sheet.facts, *more])


@to_sheet.register
def _wall(wall: reports.PremiumTable) -> Sheet:
    tickers, volume = (*wall.rows, *wall.withheld), "Volume in 24 hours"
    if 0 < (counted := sum(bool(each.volume) for each in tickers)) < len(tickers):
        volume += f", of {format_count(counted, 'token')} in {len(tickers)}"
    extent = (
        f", of only {format_count(len(wall.rows), 'token')}" if wall.notes and wall.rows else ""
    )
    facts = [
        ("Exchange", Cell("open" if wall.is_open else "closed")),
        (f"Mean premium{extent}", Cell.of(wall.mean, format_percent)),
        (
            f"Median size{extent}",
            Cell.of(wall.median_size, partial(format_percent, signed=False)),
        ),
        ("Above, below, withheld", Cell(f"{wall.above}, {wall.below}, {len(wall.withheld)}")),
        (volume, Cell.of(wall.volume, format_usd_compact)),
    ]
    for label, place in (("Widest", 0), ("Tightest", -1)) if wall.rows and not wall.notes else ():
        cell = Cell.of(wall.rows[place].premium, format_percent)
        facts.append((label, Cell(f"{wall.rows[place].asset.symbol} {cell.text}")))
    return Sheet(
        title="Premiums",
        facts=facts,
        columns=("Token", "Premium", "Pool", "Share", "Multiplier", "Depth"),
        rows=[
            (
                Cell.naming(each.asset),
                Cell.of(each.premium, format_percent),
                Cell.of(each.price, format_usd_price),
                Cell.of(
                    each.share_price and evolve(each.share_price, stale=False), format_usd_price
                ),
                Cell.of(each.asset.multiplier, format_amount),
                Cell.of(each.pool.depth, format_usd_compact) if each.pool else Cell("-"),
            )
            for each in tickers
        ],
        notes=wall.notes,
    )


@to_sheet.register
def _explorer(explorer: reports.TokenTable) -> Sheet:
    return Sheet(
        title="Tokens by volume",
        columns=("Token", "Price", "Volume", "Liquidity", "Cap", "Holders"),
        rows=[
            (
                Cell.naming(row.ticker.asset),
                Cell.of(row.ticker.price, format_usd_price),
                *(
                    Cell.of(each, format_usd_compact)
                    for each in (row.ticker.volume, row.ticker.liquidity, row.ticker.cap)
                ),
                Cell.of(row.holders, format_amount),
            )
            for row in explorer.rows
        ],
        notes=[*_count_note(explorer.rows, explorer.count, "No token matches."), *explorer.notes],
    )


@to_sheet.register
def _radar(radar: reports.Radar) -> Sheet:
    return Sheet(
        title="Multiplier radar",
        columns=("Token", "State", "Multiplier", "Error", "Next", "At"),
        labels=2,
        rows=[
            (
                Cell.naming(row.asset),
                Cell(f"{row.drift}, PAUSED" if row.asset.paused else row.drift),
                Cell.of(row.asset.multiplier, format_amount),
                Cell.of(row.error, _format_drift),
                _next_multiplier(row.asset),
                Cell(_due(row.asset)),
            )
            for row in radar.rows
        ],
        notes=["Error is how far the shares held are from what balanceOf says.", *radar.notes],
    )


@to_sheet.register
def _history(history: reports.History) -> Sheet:
    def action(each: CorporateAction) -> Cell:
        step = Figure(each.new / each.old - 1, each.source, each.announced_at)
        return Cell(describe_step(each.old, each.new), step)

    actions, none = history.actions, "No change of a multiplier was found."
    named = ["The chain gives only a change's size, and its kind is read from that."]
    return Sheet(
        title="Corporate actions",
        columns=("Token", "State", "Action", "Effective", "From", "To", "Notice"),
        labels=4,
        rows=[
            (
                Cell.naming(each.asset),
                Cell(each.progress),
                action(each),
                Cell(format_time(each.effective_at)),
                Cell(format_amount(each.old)),
                Cell(format_amount(each.new)),
                Cell(format_duration(max(each.notice, 0))),
            )
            for each in actions
        ],
        notes=[
            *_count_note(actions, history.count, none, history.skipped),
            *(named if actions else ()),
            *history.notes,
        ],
    )


@to_sheet.register
def _agenda(agenda: reports.Agenda) -> Sheet:
    def row(each: reports.AgendaRow) -> tuple[Cell, ...]:
        told = each.announcement
        what = told.description
        figure = Figure(told.ratio or told.dividend or Decimal(0), told.source, told.at)
        after = Cell("") if told.dividend else Cell.of(each.multiplier_after, format_amount)
        return Cell.naming(each.asset), Cell(str(told.day or "undated")), Cell(what, figure), after

    has_split = agenda.splits or any(each.announcement.kind == SPLIT for each in agenda.others)
    free = "A split changes no balance and no token's price, so it costs a pool nothing."
    rows = [row(each) for each in (*agenda.splits, *agenda.others, *agenda.dividends)]
    none = [] if rows else ["No such action that is still to come is on a calendar."]
    return Sheet(
        title="Announced splits and dividends",
        columns=("Token", "Date", "Action", "New multiplier"),
        labels=3,
        rows=rows,
        notes=[*([free] if has_split else none), *agenda.notes],
    )


@to_sheet.register
def _exposure(exposure: reports.Exposure) -> Sheet:
    return Sheet(
        title=f"Exposure of {exposure.holder}",
        facts=[
            ("Stocks", Cell.of(exposure.stocks_value, format_usd_price)),
            ("USDG", Cell.of(exposure.usdg, format_amount)),
        ],
        columns=("Token", "balanceOf", "Multiplier", "Shares", "Value"),
        rows=[
            (
                Cell.naming(each.asset),
                Cell.of(each.balance, format_amount),
                Cell.of(each.asset.multiplier, format_amount),
                Cell.of(each.shares, format_amount),
                Cell.of(each.value, format_usd_price),
            )
            for each in exposure.holdings
        ],
        notes=[
            *([] if exposure.holdings else ["No stock token was found in it."]),
            *exposure.notes,
        ],
    )


@to_sheet.register
def _chart(chart: reports.Chart) -> Sheet:
    def summary(series: Series | Missing) -> Cell:
        if isinstance(series, Missing):
            return Cell("-", series)
        candles = series.candles
        low, high = min(each.low for each in candles), max(each.high for each in candles)
        first, last = candles[0].open, candles[-1].close
        change = format_percent(last / first - 1)
        text = f"{format_usd_price(first)} to {format_usd_price(last)}, {change}"
        span = f"low {format_usd_price(low)}, high {format_usd_price(high)}"
        return Cell(f"{text}; {span}", Figure(last, series.source, series.at))

    facts = [("A token, in its pool", summary(chart.pool)), ("A share", summary(chart.share))]
    notes = _warnings(chart.asset)
    for (label, _), series in zip(facts, (chart.pool, chart.share), strict=True):
        if series and (shortfall := series.shortfall(chart.span)):
            notes.append(f"{label}. {shortfall}")
    if (multiplier := chart.asset.multiplier) and multiplier.value != 1:
        notes.append(f"A token is {format_amount(multiplier.value)} shares, so the scales differ.")
    return Sheet(title=f"{chart.asset.label}, the last {chart.span}", facts=facts, notes=notes)


@to_sheet.register
def _flow(flow: reports.Flow) -> Sheet:
    swaps, pool = flow.swaps, flow.ticker.pool
    why_none = swaps.why if isinstance(swaps, Missing) else "It has had no swap lately."
    return Sheet(
        title=f"Swaps of {flow.ticker.asset.label}" + (f", {pool.name}" if pool else ""),
        columns=("Time", "Side", "Tokens", "Price", "Value"),
        labels=2,
        rows=[
            (
                Cell(format_time(each.at)),
                Cell("buy" if each.is_buy else "sell"),
                Cell(format_amount(each.tokens)),
                Cell.of(Figure(each.price, each.source, each.at), format_usd_price),
                Cell(format_usd_compact(each.dollars)),
            )
            for each in swaps or ()
        ],
        notes=[] if swaps else [why_none],
    )


@to_sheet.register
def _news(news: reports.News) -> Sheet:
    stories = news.headlines
    return Sheet(
        title=f"News of {news.asset.symbol}",
        columns=("Time", "Publisher", "Headline"),
        labels=3,
        rows=[
            (Cell(format_time(each.at)), Cell(each.publisher), Cell(each.title, url=each.url))
            for each in stories
        ],
        notes=[f"From {stories[0].source}." if stories else "There is none from the last week."],
    )


@to_sheet.register
def _advice(advice: reports.Advice) -> Sheet:
    title = f"Analysts on {advice.asset.symbol}"
    if isinstance(ratings := advice.ratings, Missing):
        return Sheet(title=title, notes=[ratings.why])
    labels = {"strongBuy": "strong buy", "strongSell": "strong sell"}
    return Sheet(
        title=f"{title}, {ratings.month:%B %Y}",
        facts=[(labels.get(k, k).capitalize(), Cell(str(n))) for k, n in ratings.counts.items()],
        notes=[f"From {cite(ratings.source, ratings.at)}."],
    )


def _title(asset: Asset) -> str:
    symbol = asset.label
    return symbol if asset.name in ("", asset.symbol) else f"{symbol}: {asset.name}"


def _format_drift(error: Decimal) -> str:
    """Write how far a multiplier is from 1. A split's is large, and is named."""
    if kind_of_step(Decimal(1), 1 + error) is ActionKind.SPLIT:
        return f"{format_percent(error, 0)} ({describe_step(Decimal(1), 1 + error)})"
    return format_percent(error, 4 if abs(error) < 1 else 2)


def _next_multiplier(asset: Asset) -> Cell:
    if not (asset.pending and asset.multiplier):
        return Cell("")
    step = describe_step(asset.multiplier.value, asset.pending.value)
    return Cell.of(asset.pending, lambda value: f"{format_amount(value)} ({step})")


def _due(asset: Asset) -> str:
    return format_time(asset.effective_at) if asset.pending and asset.effective_at else ""


def _warnings(asset: Asset) -> list[str]:
    notes = [_WARNINGS[asset.authenticity]] if asset.authenticity in _WARNINGS else []
    if asset.pending:
        notes.append(f"The multiplier becomes {_next_multiplier(asset).text} at {_due(asset)}.")
    if asset.paused:
        notes.append("Transfers of this token are paused.")
    return notes


def _count_note(rows: Sequence[object], count: int, if_none: str, skipped: int = 0) -> list[str]:
    if not count:
        return [if_none]
    if not rows:
        return [f"That is past the last of {count:,}."]
    if skipped:
        return [f"These are {skipped + 1:,} to {skipped + len(rows):,} of {count:,}."]
    return [f"These are the first {len(rows)} of {count:,}."] if len(rows) < count else []
