"""A forward exam's standing, for a terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from vettorix.infra.formats import format_time
from vettorix.protocol.forward import ForwardResult
from vettorix.protocol.units import BPS, UNIT
from vettorix.render.curve import Curve
from vettorix.render.terminal import price_warnings


def render_standing(result: ForwardResult) -> RenderableType:
    """The worth at each round, between the floor and the target."""
    if not result.curve:
        why = "It ended with no round graded." if result.ending else "No round has come yet."
        return Text(why)
    limits = (
        UNIT * (BPS + bps) // BPS for bps in (-result.terms.floor_bps, result.terms.target_bps)
    )
    first, last = (format_time(at)[:16] for at, _ in (result.curve[0], result.curve[-1]))
    return Group(
        Text("\n Worth at each round, from 100, between the floor and the target", "bold"),
        Curve([worth for _, worth in result.curve], first, last, tuple(limits)),
        *price_warnings(result.simulated, False, result.derived),
    )
