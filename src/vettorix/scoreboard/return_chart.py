"""A record's return through time, beside the market's."""

from typing import Final

from markupsafe import Markup

from vettorix.infra.formats import format_time
from vettorix.protocol.calendar import utc_day
from vettorix.render.plot import Plot, Point, padded
from vettorix.scoreboard.accounting.metrics import wealth
from vettorix.scoreboard.scores import TrackRecord

_MAX_POINTS: Final = 600
_LABELS: Final = 4
_HOURS_SHOWN_UNDER: Final = 4 * 86_400


def return_chart(record: TrackRecord) -> Markup | None:
    """Draw a `record`'s net and gross returns and SPY's as SVG; None if no time has passed."""
    periods = record.periods
    times = [periods[0].end - periods[0].seconds, *(each.end for each in periods)]
    if times[0] == times[-1]:
        return None
    series = {"gross": [each.gross for each in periods], "net": [each.net for each in periods]}
    if record.benchmark_return is not None:
        series = {"price": [each.benchmark or 0 for each in periods]} | series
    lines = {
        kind: _downsample(
            [(at, 100 * (v - 1)) for at, v in zip(times, wealth(returns), strict=True)]
        )
        for kind, returns in series.items()
    }
    heights = padded(y for line in lines.values() for _, y in line)
    plot = Plot("Return so far, net and gross of costs", (times[0], times[-1]), heights, (880, 280))
    plot.grid("{:z.6g}%".format)
    span = times[-1] - times[0]
    for step in range(_LABELS):
        at = times[0] + span * step // (_LABELS - 1)
        day = utc_day(at)
        hour = f" {format_time(at)[11:16]}" if span < _HOURS_SHOWN_UNDER else ""
        plot.x_label(at, f"{day.day} {day:%b}{hour}")
    plot.line("zero", [(times[0], 0), (times[-1], 0)])
    for kind, line in lines.items():
        plot.line(kind, line)
    return plot.svg()


def _downsample(points: list[Point]) -> list[Point]:
    """Keep each run's lowest and highest point, so that no fall is smoothed away."""
    size, kept = -(-2 * len(points) // _MAX_POINTS), {0, len(points) - 1}
    for start in range(0, len(points), size):
        run = range(start, min(start + size, len(points)))
        kept |= {extreme(run, key=lambda n: points[n][1]) for extreme in (min, max)}
    return [points[n] for n in sorted(kept)]
