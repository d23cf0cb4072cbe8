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


def describe(traces: Sequence[PlotSeries], categories: Sequence[str]) -> str:
    def one(trace: PlotSeries) -> str:
        def at(i: int) -> str:
            place = f"for {categories[i]}" if categories else f"at {format_number(trace.x[i])}"
            return f"{format_number(trace.y[i])} {place}"

        kind = {"line": "line", "scatter": "points", "bars": "bars"}[trace.kind]
        lowest, highest = int(trace.y.argmin()), int(trace.y.argmax())
        return f"The {kind} of “{trace.label}”: lowest {at(lowest)}, highest {at(highest)}."

    return " ".join(map(one, traces))


def category_plot(
    traces: Sequence[PlotSeries], categories: Sequence[str], label: str, description: str
) -> Chart:
    bars = [
        Bar(
            join(name, ", ", trace.label) if len(traces) > 1 else name,
            trace.y[row],
            format_number(trace.y[row]),
            trace.tone,
            fill,
        )
        for row, name in enumerate(categories)
        for trace, fill in zip(traces, _FILLS, strict=False)
    ]
    return bar_chart(bars, description, label=label)


def xy_plot(traces: Sequence[PlotSeries], x_label: str, y_label: str, description: str) -> Chart:
    xs, ys = np.concatenate([t.x for t in traces]), np.concatenate([t.y for t in traces])
    whole_x, whole_y = not np.any(xs % 1), not np.any(ys % 1)
    bar_xs = [trace.x for trace in traces if trace.kind == "bars"]
    gaps = np.diff(np.unique(np.concatenate(bar_xs))) if bar_xs else np.empty(0)
    slot = float(gaps.min()) if len(gaps) else 1
    if bar_xs:
        # A bar's length is its value, so the axis must hold 0.
        xs = np.concatenate([xs, *(x + side * slot * 0.6 for x in bar_xs for side in (-1, 1))])
        ys = np.append(ys, 0)
    whole_x = whole_x or bool(bar_xs and not np.any(np.concatenate(bar_xs) % 1))
    widen = all(trace.kind == "scatter" for trace in traces)
    x = fitted_axis(xs.min(), xs.max(), x_label, widen=widen, whole=whole_x)
    y = fitted_axis(ys.min(), ys.max(), y_label, whole=whole_y)

    marks: list[Mark] = (
        [Rules([((x.low, 0), (x.high, 0))], "muted", 1)] if y.low <= 0 <= y.high else []
    )
    keys = []
    for index, trace in enumerate(traces):
        nth = sum(earlier.kind == trace.kind for earlier in traces[:index])
        mark, sample = _marks(trace, nth, slot * 0.8, len(bar_xs))
        marks.insert(0 if trace.kind == "bars" else len(marks), mark)
        keys.append(LegendEntry(trace.label, [sample]))
    return Chart(x, y, marks, description, height=240, legend=keys if len(keys) > 1 else ())


def _marks(trace: PlotSeries, nth: int, slot: float, bars_per_slot: int) -> tuple[Mark, Mark]:
    """The series and its sample for the legend. It is the nth of its kind, from 0."""
    points, tone = list(zip(trace.x.tolist(), trace.y.tolist(), strict=True)), trace.tone
    if trace.kind == "line":
        return Curve(points, tone, _DASHES[nth]), Curve([(0, 0.5), (1, 0.5)], tone, _DASHES[nth])
    if trace.kind == "scatter":
        few = len(points) <= 100
        dots = [Dot(x, y, 4 if few else 2.5) for x, y in points]
        sample = Dots([Dot(0.5, 0.5, 4)], tone, _SHAPES[nth])
        return Dots(dots, tone, _SHAPES[nth], "solid" if few else "mid"), sample
    width = slot / bars_per_slot
    left = nth * width - slot / 2
    corners = [((x + left, 0.0), (x + left + width, y)) for x, y in points]
    return Bars(corners, tone, _FILLS[nth]), Bars(_SWATCH, tone, _FILLS[nth])
