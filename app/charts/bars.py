"""Horizontal bars with their names above them, so that long names fit on a phone."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from app.charts.axes import Axis, Colour
from app.charts.chart import Chart
from app.charts.marks import Bars, Fill, Label, Labels, Mark, Rules

THICKNESS, NAME_HEIGHT, LINE_HEIGHT, GAP = 12, 20, 16, 8
PHONE_CHARACTERS = 36
"""How many fit on one line of a name and its value."""


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    text: str
    """The value as it is to be shown."""
    tone: Colour = "accent"
    fill: Fill = "solid"


def bar_chart(bars: Sequence[Bar], description: str, full: float = 0, label: str = "") -> Chart:
    """One row per bar. The whole width stands for `full`, or for the largest value if more."""
    low = min([0, *(bar.value for bar in bars)])
    high = max([full, *(bar.value for bar in bars)]) or (0 if low else 1)
    # The y axis counts pixels, downwards from 0. A long name is wrapped, since the part that
    # tells it from its neighbours may be anywhere in it.
    tops, names, height = [], [], 0
    for bar in bars:
        lines = textwrap.wrap(bar.name, max(PHONE_CHARACTERS - len(bar.text), 8))
        if len(lines) < 2:
            lines = [bar.name]  # Wrapping would make plain text of its maths.
        height += NAME_HEIGHT + LINE_HEIGHT * (len(lines) - 1)
        tops.append(-height)
        names += [
            Label(low, -height, line, dy=-6 - LINE_HEIGHT * (len(lines) - i))
            for i, line in enumerate(lines, 1)
        ]
        height += THICKNESS + GAP
    height = max(1, height - GAP)
    placed = list(zip(bars, tops, strict=True))
    middles = [y - THICKNESS / 2 for y in tops]
    marks: list[Mark] = [
        Rules([((low, y), (high, y)) for y in middles], "muted", width=1, opacity=0.25),
        *(Bars([((0, y), (b.value, y - THICKNESS))], b.tone, b.fill) for b, y in placed),
        Rules([((0, y + 2), (0, y - THICKNESS - 2)) for y in tops], "muted", width=1),
        Labels(names, "ink", "start", size=13),
        Labels([Label(high, y, b.text, dy=-6) for b, y in placed], "ink", "end", 13, bold=True),
    ]
    return Chart(Axis(low, high, label=label), Axis(-height, 0), marks, description, height)
