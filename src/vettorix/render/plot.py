"""A frame to draw in, as SVG. Colours and type come from the page's style sheet, by class."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Final, TypeAlias

from markupsafe import Markup

Point: TypeAlias = tuple[float, float]

_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 14, 10, 26
_TICKS: Final = 5


def nice_ticks(low: float, high: float, count: int = _TICKS) -> list[float]:
    """About `count` round values from `low` to `high`."""
    if high <= low:
        return [low]
    rough = (high - low) / count
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def padded(values: Iterable[float]) -> Point:
    """The range of some values, with a little room."""
    low, high = min(values := list(values)), max(values)
    room = (high - low) * 0.08 or abs(high) * 0.005 or 1
    return low - room, high + room


class Plot:
    """Maps data to pixels. Every text is escaped."""

    def __init__(
        self, label: str, xs: Point, ys: Point, size: tuple[int, int] = (640, 240)
    ) -> None:
        self._label, self._xs, self._ys = label, xs, ys
        self._width, self._height = size
        self._parts: list[Markup] = []

    def grid(self, write: Callable[[float], str], ticks: Sequence[float] | None = None) -> None:
        """Rule and label the vertical axis."""
        for value in nice_ticks(*self._ys) if ticks is None else ticks:
            self.line("grid", [(self._xs[0], value), (self._xs[1], value)])
            self._text(_LEFT - 6, self._y(value) + 4, write(value), "end")

    def x_label(self, x: float, text: str) -> None:
        """Label a place on the horizontal axis."""
        at = self._x(x)
        anchor = "end" if at > self._width - 4 * len(text) else "middle"
        self._text(at, self._height - 8, text, anchor)

    def vertical_line(self, kind: str, x: float, text: str = "") -> None:
        """A line from the bottom to the top."""
        self.line(kind, [(x, self._ys[0]), (x, self._ys[1])])
        if text:
            is_left = self._x(x) < self._width / 2
            self._text(
                self._x(x) + (5 if is_left else -5), _TOP + 10, text, "start" if is_left else "end"
            )

    def line(self, kind: str, points: Sequence[Point], *, steps: bool = False) -> None:
        """With `steps`, each value holds until the next, as a feed's does."""
        pixels = [(self._x(x), self._y(y)) for x, y in points]
        form = "H{:.1f}V{:.1f}" if steps else "L{:.1f} {:.1f}"
        path = "".join((form if n else "M{:.1f} {:.1f}").format(*at) for n, at in enumerate(pixels))
        self._add('<path class="{}" d="{}"/>', kind, path)

    def box(self, kind: str, corner: Point, opposite: Point, title: str, shade: float = 1) -> None:
        """A rectangle, with a title that shows under the pointer."""
        left, right = sorted((self._x(corner[0]), self._x(opposite[0])))
        top, bottom = sorted((self._y(corner[1]), self._y(opposite[1])))
        self._add(
            '<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" '
            'fill-opacity="{:.2f}"><title>{}</title></rect>',
            *(kind, left, top, right - left, bottom - top, shade, title),
        )

    def mark(self, kind: str, at: Point, title: str) -> None:
        """A triangle: up for the kind "buy", and otherwise down."""
        tip = -6 if kind == "buy" else 6
        self._add(
            '<path class="mark {}" d="M{:.1f} {:.1f}l5.5 {}h-11z"><title>{}</title></path>',
            *(kind, self._x(at[0]), self._y(at[1]) + tip, -1.7 * tip, title),
        )

    def svg(self) -> Markup:
        """The drawing."""
        frame = Markup('<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>')
        return frame.format(self._width, self._height, self._label, Markup().join(self._parts))

    def _x(self, value: float) -> float:
        low, high = self._xs
        return _LEFT + (value - low) / (high - low) * (self._width - _LEFT - _RIGHT)

    def _y(self, value: float) -> float:
        low, high = self._ys
        return _TOP + (high - value) / (high - low) * (self._height - _TOP - _BOTTOM)

    def _text(self, x: float, y: float, text: str, anchor: str) -> None:
        self._add('<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>', x, y, anchor, text)

    def _add(self, template: str, *values: object) -> None:
        self._parts.append(Markup(template).format(*values))
