"""The marks of a chart.

Positions are percentages of the plot area, while type, strokes and symbols are in pixels. So a
chart fits any width, and its text stays the size of the page's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal, Protocol

from app.charts.axes import Axis, Colour
from app.content.phrase import TextWithMaths

Point = tuple[float, float]
Shape = Literal["circle", "square", "triangle", "diamond"]
Fill = Literal["solid", "pale", "hollow", "mid", "ringed"]

# The page's style sheet overrides these, by class; a downloaded figure keeps them.
COLOURS: dict[Colour, str] = {
    "blue": "#1d5cb0",
    "orange": "#a3470a",
    "purple": "#7d2f9e",
    "accent": "#0b6660",
    "ink": "#1f2429",
    "muted": "#59616a",
    "good": "#1a7038",
    "bad": "#b3261e",
    "warn": "#855c00",
}
_FILLS: dict[Fill, str] = {
    "solid": 'fill="currentColor"',
    # A rim of the background keeps a symbol visible on top of a bar.
    "ringed": 'fill="currentColor" style="paint-order:stroke;stroke:var(--surface);stroke-width:3"',
    "mid": 'fill="currentColor" fill-opacity=".55" stroke="currentColor"',
    "pale": 'fill="currentColor" fill-opacity=".18" stroke="currentColor"',
    "hollow": 'fill="none" stroke="currentColor" stroke-width="1.5"',
}
_CORNERS: dict[Shape, tuple[Point, ...]] = {
    "square": ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    "triangle": ((0, -1.3), (1.2, 0.9), (-1.2, 0.9)),
    "diamond": ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)),
}


@dataclass(frozen=True)
class Area:
    """Turns values into positions."""

    x: Axis
    y: Axis

    def at(self, x: float, y: float, x_name: str = "x", y_name: str = "y") -> str:
        left, top = self.x.percent(x), 100 - self.y.percent(y)
        return f'{x_name}="{left:.4g}%" {y_name}="{top:.4g}%"'


class Mark(Protocol):
    def draw(self, area: Area) -> str: ...


def group(tone: Colour, attributes: str, parts: Iterable[str]) -> str:
    return f'<g class="t-{tone}" color="{COLOURS[tone]}" {attributes}>{"".join(parts)}</g>'


@dataclass(frozen=True)
class Rules:
    """Straight lines, each between two points."""

    ends: Sequence[tuple[Point, Point]]
    tone: Colour = "ink"
    width: float = 1.5
    dashes: str = "none"
    opacity: float = 1

    def draw(self, area: Area) -> str:
        style = (
            f'stroke="currentColor" stroke-width="{self.width}" stroke-linecap="round" '
            f'stroke-dasharray="{self.dashes}" opacity="{self.opacity}"'
        )
        lines = (
            f"<line {area.at(*a, 'x1', 'y1')} {area.at(*b, 'x2', 'y2')}/>" for a, b in self.ends
        )
        return group(self.tone, style, lines)


@dataclass(frozen=True)
class Curve:
    """One line through many points."""

    points: Sequence[Point]
    tone: Colour = "ink"
    dashes: str = "none"

    def draw(self, area: Area) -> str:
        path = " ".join(
            f"{area.x.percent(x):.4g},{100 - area.y.percent(y):.4g}" for x, y in self.points
        )
        # A polyline takes no percentages, so it gets a stretched box of its own.
        line = (
            '<svg viewBox="0 0 100 100" preserveAspectRatio="none" overflow="visible">'
            f'<polyline points="{path}" vector-effect="non-scaling-stroke"/></svg>'
        )
        style = (
            'fill="none" stroke="currentColor" stroke-width="2.25" stroke-linejoin="round" '
            f'stroke-dasharray="{self.dashes}"'
        )
        return group(self.tone, style, [line])


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float = 3.5
    tip: str = ""


@dataclass(frozen=True)
class Dots:
    dots: Sequence[Dot]
    tone: Colour = "ink"
    shape: Shape = "circle"
    fill: Fill = "solid"

    def draw(self, area: Area) -> str:
        return group(self.tone, _FILLS[self.fill], (self._symbol(d, area) for d in self.dots))

    def _symbol(self, dot: Dot, area: Area) -> str:
        tip = f"<title>{escape(dot.tip)}</title>" if dot.tip else ""
        if self.shape == "circle":
            centre = area.at(dot.x, dot.y, "cx", "cy")
            return f'<circle {centre} r="{dot.radius:.2g}">{tip}</circle>'
        radius = dot.radius
        corners = " ".join(f"{x * radius:.2g},{y * radius:.2g}" for x, y in _CORNERS[self.shape])
        return (
            f'<svg {area.at(dot.x, dot.y)} overflow="visible">'
            f'<polygon points="{corners}">{tip}</polygon></svg>'
        )


@dataclass(frozen=True)
class Bars:
    """Rectangles, each between two opposite corners."""

    corners: Sequence[tuple[Point, Point]]
    tone: Colour = "ink"
    fill: Fill = "solid"

    def draw(self, area: Area) -> str:
        def rectangle(a: Point, b: Point) -> str:
            width = abs(area.x.percent(a[0]) - area.x.percent(b[0]))
            height = abs(area.y.percent(a[1]) - area.y.percent(b[1]))
            corner = area.at(min(a[0], b[0]), max(a[1], b[1]))
            return f'<rect {corner} width="{width:.4g}%" height="{height:.4g}%"/>'

        return group(self.tone, _FILLS[self.fill], (rectangle(*ends) for ends in self.corners))


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str
    dx: float = 0
    dy: float = 0
    """With `dx`, an offset in pixels, right and down."""


@dataclass(frozen=True)
class Labels:
    labels: Sequence[Label]
    tone: Colour = "muted"
    anchor: Literal["start", "middle", "end"] = "middle"
    size: int = 12
    bold: bool = False

    def draw(self, area: Area) -> str:
        style = f'fill="currentColor" text-anchor="{self.anchor}" font-size="{self.size}"'
        texts = (self._text(label, area.at(label.x, label.y)) for label in self.labels)
        return group(self.tone, style + ' font-weight="600"' * self.bold, texts)

    def _text(self, label: Label, place: str) -> str:
        if not isinstance(label.text, TextWithMaths):
            return f'<text {place} dx="{label.dx:g}" dy="{label.dy:g}">{escape(label.text)}</text>'
        return (
            f'<foreignObject {place} width="1" height="1" class="typeset-label {self.anchor}" '
            f'transform="translate({label.dx:g} {label.dy:g})">'
            f"<div><span>{label.text.html}</span></div></foreignObject>"
        )


@dataclass(frozen=True)
class ByWidth:
    """One mark where the chart has room, another on a phone."""

    wide: Mark
    narrow: Mark

    def draw(self, area: Area) -> str:
        return (
            f'<g class="if-wide">{self.wide.draw(area)}</g>'
            f'<g class="if-narrow" display="none">{self.narrow.draw(area)}</g>'
        )


@dataclass(frozen=True)
class Strip:
    """A low band of marks under the plot area. It shares the x axis; its y runs from 0 to 1."""

    marks: Sequence[Mark]
    offset: int
    height: int

    def draw(self, area: Area) -> str:
        inner = "".join(mark.draw(Area(area.x, Axis(0, 1))) for mark in self.marks)
        return (
            f'<g transform="translate(0 {self.offset})">'
            f'<svg y="100%" height="{self.height}" overflow="visible">{inner}</svg></g>'
        )
