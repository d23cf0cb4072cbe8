"""Simulated groups: one member by member, or many as a histogram."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.calibration.figures.diagram import OUTCOME, PROBABILITY
from app.calibration.inputs import Floats, Ints
from app.charts.axes import Axis, fitted_axis, round_step
from app.charts.chart import Chart, LegendEntry
from app.charts.marks import Bars, Dot, Dots, Fill
from app.words import plural

PER_ROW = 10


def group_chart(members: Sequence[bool], event: str) -> Chart:
    """A filled disc for each positive, and a ring for each of the others."""
    columns, rows = min(len(members), PER_ROW), -(-len(members) // PER_ROW)
    indent = (PER_ROW - columns) / 2
    radius = 10 if rows <= 5 else 6
    dots = [Dot(indent + i % PER_ROW, -(i // PER_ROW), radius) for i in range(len(members))]
    positives = [dot for dot, member in zip(dots, members, strict=True) if member]
    others = [dot for dot, member in zip(dots, members, strict=True) if not member]
    sample = [Dot(0.5, 0.5, 5)]
    return Chart(
        Axis(-0.5, PER_ROW - 0.5),
        Axis(0.5 - rows, 0.5),
        [Dots(positives, OUTCOME), Dots(others, "muted", fill="hollow")],
        f"One simulated group of {len(members)}. Number of {event}: {len(positives)}.",
        height=rows * 3 * radius,
        legend=[
            LegendEntry(f"{_capital(event)}: {len(positives)}", [Dots(sample, OUTCOME)]),
            LegendEntry(f"Others: {len(others)}", [Dots(sample, "muted", fill="hollow")]),
        ],
    )


def simulation_chart(
    tally: Ints, exact: Floats, counted: NDArray[np.bool_], event: str, result: str
) -> Chart:
    """How many groups had each number of positives, with the exact expectation on top."""
    size, groups = len(tally) - 1, int(tally.sum())
    expected = exact * groups
    step = int(round_step(max(1, size / 7)))
    ticks = tuple((k, str(k)) for k in range(0, size + 1, step))

    def bars(which: NDArray[np.bool_], fill: Fill) -> Bars:
        shown = np.flatnonzero(which & (tally > 0)).tolist()
        return Bars([((k - 0.4, 0), (k + 0.4, int(tally[k]))) for k in shown], OUTCOME, fill)

    radius = 4 if size <= 20 else 2.5
    marks = [Dot(k, expected[k], radius) for k in np.flatnonzero(expected >= 0.5).tolist()]
    swatch = [((0.15, 0), (0.85, 1))]
    return Chart(
        Axis(-0.6, size + 0.6, ticks, f"{_capital(event)} in a group of {size}", OUTCOME),
        fitted_axis(0, max(tally.max(), expected.max()), "Groups"),
        [
            bars(counted, "solid"),
            bars(~counted, "pale"),
            Dots(marks, PROBABILITY, "diamond", "ringed"),
        ],
        f"Histogram of {groups:,} simulated groups of {size}. The commonest number of {event} is "
        f"{tally.argmax()}, and it is {result} in {plural(int(tally[counted].sum()), 'group')}.",
        height=200,
        legend=[
            LegendEntry(_capital(result), [Bars(swatch, OUTCOME)]),
            LegendEntry("Other groups", [Bars(swatch, OUTCOME, "pale")]),
            LegendEntry("Exact expectation", [Dots([Dot(0.5, 0.5, 4)], PROBABILITY, "diamond")]),
        ],
    )


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
