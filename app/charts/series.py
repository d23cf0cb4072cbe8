"""A plain plot: lines, points and bars. Each series differs in form as well as in colour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.charts.axes import Colour, fitted_axis
from app.charts.bars import Bar, bar_chart
from app.charts.chart import Chart, LegendEntry
from app.charts.marks import Bars, Curve, Dot, Dots, Fill, Mark, Rules, Shape
from app.content.phrase import join
from app.expressions.display import format_number
from app.expressions.numbers import Floats

Kind = Literal["line", "scatter", "bars"]

TONES: tuple[Colour, ...] = ("accent", "ink", "muted", "warn")
_DASHES = ("none", "7 5", "2 4", "10 4 2 4")
_SHAPES: tuple[Shape, ...] = ("circle", "square", "triangle", "diamond")
_FILLS: tuple[Fill, ...] = ("solid", "pale", "mid", "hollow")
_SWATCH = [((0.15, 0.0), (0.85, 1.0))]


@dataclass(frozen=True)
class PlotSeries:
    kind: Kind
    label: str
    tone: Colour
    x: Floats
    y: Floats


def describe(plotted: Sequence[PlotSeries], categories: Sequence[str]) -> str:
    def one(series: PlotSeries) -> str:
        def at(i: int) -> str:
            place = f"for {categories[i]}" if categories else f"at {format_number(series.x[i])}"
            return f"{format_number(series.y[i])} {place}"

        kind = "points" if series.kind == "scatter" else series.kind
        lowest, highest = int(series.y.argmin()), int(series.y.argmax())
        return f"The {kind} of “{series.label}”: lowest {at(lowest)}, highest {at(highest)}."

    return " ".join(map(one, plotted))


def category_plot(
    plotted: Sequence[PlotSeries], categories: Sequence[str], label: str, description: str
) -> Chart:
    bars = []
    for row, category in enumerate(categories):
        for series, fill in zip(plotted, _FILLS, strict=False):
            name = join(category, ", ", series.label) if len(plotted) > 1 else category
            bars.append(Bar(name, series.y[row], format_number(series.y[row]), series.tone, fill))
    return bar_chart(bars, description, label=label)


def xy_plot(plotted: Sequence[PlotSeries], x_label: str, y_label: str, description: str) -> Chart:
    xs, ys = np.concatenate([s.x for s in plotted]), np.concatenate([s.y for s in plotted])
    whole_x, whole_y = not np.any(xs % 1), not np.any(ys % 1)
    bar_xs = [series.x for series in plotted if series.kind == "bars"]
    gaps = np.diff(np.unique(np.concatenate(bar_xs))) if bar_xs else np.empty(0)
    slot = float(gaps.min()) if len(gaps) else 1
    if bar_xs:
        # A bar's length is its value, so the axis must hold 0.
        xs = np.concatenate([xs, *(x + side * slot * 0.6 for x in bar_xs for side in (-1, 1))])
        ys = np.append(ys, 0)
    whole_x = whole_x or bool(bar_xs and not np.any(np.concatenate(bar_xs) % 1))
    widen = all(series.kind == "scatter" for series in plotted)
    x = fitted_axis(xs.min(), xs.max(), x_label, widen=widen, whole=whole_x)
    y = fitted_axis(ys.min(), ys.max(), y_label, whole=whole_y)

    baseline = Rules([((x.low, 0), (x.high, 0))], "muted", 1)
    marks: list[Mark] = [baseline] if y.low <= 0 <= y.high else []
    entries = []
    for index, series in enumerate(plotted):
        nth = sum(earlier.kind == series.kind for earlier in plotted[:index])
        mark, sample = _marks(series, nth, slot * 0.8, len(bar_xs))
        marks.insert(0 if series.kind == "bars" else len(marks), mark)
        entries.append(LegendEntry(series.label, [sample]))
    return Chart(x, y, marks, description, height=240, legend=entries if len(entries) > 1 else ())


def _marks(series: PlotSeries, nth: int, slot: float, bars_per_slot: int) -> tuple[Mark, Mark]:
    """The series and its sample for the legend. It is the nth of its kind, from 0."""
    points, tone = list(zip(series.x.tolist(), series.y.tolist(), strict=True)), series.tone
    if series.kind == "line":
        return Curve(points, tone, _DASHES[nth]), Curve([(0, 0.5), (1, 0.5)], tone, _DASHES[nth])
    if series.kind == "scatter":
        few = len(points) <= 100
        dots = [Dot(x, y, 4 if few else 2.5) for x, y in points]
        sample = Dots([Dot(0.5, 0.5, 4)], tone, _SHAPES[nth])
        return Dots(dots, tone, _SHAPES[nth], "solid" if few else "mid"), sample
    width = slot / bars_per_slot
    left = nth * width - slot / 2
    corners = [((x + left, 0.0), (x + left + width, y)) for x, y in points]
    return Bars(corners, tone, _FILLS[nth]), Bars(_SWATCH, tone, _FILLS[nth])
