"""Candles as SVG."""

from datetime import UTC, datetime

from markupsafe import Markup

from vettorix.infra.formats import (
    format_usd_price,
)
from vettorix.market import Span
from vettorix.market.records import Series
from vettorix.render.plot import Plot, nice_ticks, padded


def draw_candles(label: str, series: Series, span: Span) -> Markup:
    """Side by side, so that nights and weekends leave no gaps."""
    candles = series.candles
    low, high = padded(float(price) for each in candles for price in (each.low, each.high))
    # A few candles are not stretched over the whole width.
    plot = Plot(label, (-1, max(len(candles), 24)), (low, high), (640, 280))
    plot.grid(lambda value: f"{value:.5g}", nice_ticks(max(low, 0), high))
    dates = [datetime.fromtimestamp(each.at, UTC).strftime(span.date_format) for each in candles]
    least = (high - low) / 200
    for place, each in enumerate(candles):
        kind = "gain" if each.close >= each.open else "loss"
        bottom, top = sorted((float(each.open), float(each.close)))
        title = (
            f"{dates[place]} UTC: {format_usd_price(each.open)} to {format_usd_price(each.close)}"
        )
        plot.line("price", [(place, float(each.low)), (place, float(each.high))])
        plot.box(kind, (place - 0.35, bottom), (place + 0.35, max(top, bottom + least)), title)
    count = len(candles)
    for place in (count // 8, count // 2, count * 7 // 8) if count > 15 else (count // 2,):
        plot.below(place, dates[place])
    return plot.svg()
