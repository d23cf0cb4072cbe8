"""The reliability diagram, at full size and as a small panel."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from app.calibration.bins import Bins
from app.charts.axes import Colour, unit_axis
from app.charts.chart import DIGIT, NARROW, WIDE, Chart, LegendEntry, legend
from app.charts.marks import Bars, ByWidth, Dot, Dots, Label, Labels, Mark, Rules, Strip
from app.expressions.display import format_fixed, format_number
from app.words import plural

PROBABILITY: Colour = "blue"
OUTCOME: Colour = "orange"

DIAGONAL = Rules([((0, 0), (1, 1))], PROBABILITY, dashes="5 5")
DIAGONAL_LEGEND = LegendEntry(
    "Perfect calibration", [Rules([((0, 0.5), (1, 0.5))], PROBABILITY, 1.5, "4 4")]
)
BIN_LEGEND = LegendEntry(
    "A bin, with its 95% Wilson interval",
    [Rules([((0.5, 0), (0.5, 1))], OUTCOME, 2, opacity=0.55), Dots([Dot(0.5, 0.5)], OUTCOME)],
)
BEFORE_LEGEND = LegendEntry(
    "Before scaling", [Dots([Dot(0.5, 0.5, 3)], "muted", "square", "hollow")]
)
_COUNT_SIZE = 11


@dataclass(frozen=True)
class BinRow:
    """One bin, as a table shows it."""

    span: str
    count: str
    positives: str
    mean_p: str = ""
    frequency: str = ""
    interval: str = ""
    """Empty, like the two means, for an empty bin."""


def bin_rows(bins: Bins) -> list[BinRow]:
    edges = _edge_labels(bins)
    rows = []
    for i, count in enumerate(bins.counts.tolist()):
        span = f"[{edges[i]}, {edges[i + 1]}{']' if i == len(bins.counts) - 1 else ')'}"
        cells = [span, f"{count:,}", f"{bins.positives[i]:,}"]
        if count:
            cells += [format_fixed(bins.mean_p[i]), format_fixed(bins.frequency[i])]
            cells.append(interval(bins.low[i], bins.high[i]))
        rows.append(BinRow(*cells))
    return rows


def interval(low: float, high: float) -> str:
    return f"{format_fixed(low)} to {format_fixed(high)}"


def describe(bins: Bins) -> str:
    """The diagram in words."""
    filled, size = np.flatnonzero(bins.counts), len(bins.counts)
    above = int(np.sum(bins.low[filled] > bins.mean_p[filled]))
    below = int(np.sum(bins.high[filled] < bins.mean_p[filled]))
    total, fewest, most = int(bins.counts.sum()), bins.counts[filled].min(), bins.counts.max()
    sizes = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    held = f" of {sizes} each" if len(filled) > 1 else ""
    empty = f", and {size - len(filled)} empty" if len(filled) < size else ""
    strays = [
        f"{count} {'lies' if count == 1 else 'lie'} wholly {side} it"
        for side, count in (("above", above), ("below", below))
        if count
    ]
    reach = f"Intervals that reach the diagonal: {len(filled) - above - below} of {len(filled)}"
    return (
        f"{plural(total, 'prediction')} in {plural(len(filled), 'bin')}{held}{empty}. "
        f"{'; '.join([reach, *strays])}."
    )


def diagram(bins: Bins) -> Chart:
    """Frequency against mean probability, over a strip of the bins' counts."""
    most = int(bins.counts.max())
    spans = zip(pairwise(bins.edges.tolist()), bins.counts.tolist(), strict=True)
    strip: list[Mark] = [
        Bars([((a, 0), (b, count / most)) for (a, b), count in spans if count], "muted", "pale"),
        Rules([((0, 0), (1, 0))], "muted", width=1),
        ByWidth(_counts(bins, WIDE), _counts(bins, NARROW)),
        Labels([Label(0, 1, "Count in each bin", dy=-7)], anchor="start", bold=True),
    ]
    return Chart(
        unit_axis("Mean probability", PROBABILITY),
        unit_axis("Observed frequency", OUTCOME),
        [DIAGONAL, *_points(bins, 6.5, intervals=True), Strip(strip, 64, 28)],
        f"Reliability diagram. {describe(bins)}",
        below=82,
        legend=[BIN_LEGEND, DIAGONAL_LEGEND],
    )


def small_diagram(
    bins: Bins, description: str, *, intervals: bool = True, before: Bins | None = None
) -> Chart:
    """One of several diagrams side by side, which share their axis names and a legend."""
    marks: list[Mark] = [DIAGONAL]
    if before:
        unscaled = [Dot(x, y, 3) for x, y, _ in _filled(before)]
        marks.append(Dots(unscaled, "muted", "square", "hollow"))
    marks += _points(bins, 4.5, intervals=intervals)
    return Chart(unit_axis(steps=2), unit_axis(steps=2), marks, description)


def shared_legend(*, intervals: bool = True, before: bool = False) -> Markup:
    """The legend of small diagrams that were drawn with these options."""
    return legend([BIN_LEGEND] * intervals + [BEFORE_LEGEND] * before + [DIAGONAL_LEGEND])


def _filled(bins: Bins) -> list[tuple[float, float, int]]:
    return [
        (float(bins.mean_p[i]), float(bins.frequency[i]), int(i))
        for i in np.flatnonzero(bins.counts)
    ]


def _points(bins: Bins, largest: float, *, intervals: bool) -> list[Mark]:
    points, most = _filled(bins), bins.counts.max()
    dots = []
    for x, y, i in points:
        radius = 2.5 + (largest - 2.5) * math.sqrt(bins.counts[i] / most)
        tip = f"{bins.positives[i]:,} of {bins.counts[i]:,}, at mean probability {format_fixed(x)}"
        dots.append(Dot(x, y, radius, tip))
    # The line breaks at an empty bin, where nothing was observed.
    joins = [(a[:2], b[:2]) for a, b in pairwise(points) if b[2] == a[2] + 1]
    ranges = [((x, bins.low[i]), (x, bins.high[i])) for x, _, i in points if intervals]
    return [
        Rules(joins, OUTCOME, width=1 if intervals else 1.5, opacity=0.4 if intervals else 1),
        Rules(ranges, OUTCOME, width=2, opacity=0.65),
        Dots(dots, OUTCOME),
    ]


def _counts(bins: Bins, pixels: int) -> Labels:
    """Each count under its bin, on a second line if need be. The table has any that don't fit."""
    labels, free_from = [], [-math.inf, -math.inf]
    for (a, b), count in zip(pairwise(bins.edges.tolist()), bins.counts.tolist(), strict=True):
        text, middle = _compact(count), (a + b) / 2
        half = (len(text) * _COUNT_SIZE * DIGIT + 2) / 2 / pixels
        line = next((i for i, start in enumerate(free_from) if start <= middle - half), None)
        if line is not None:
            free_from[line] = middle + half
            labels.append(Label(middle, 0, text, dy=14 + 12 * line))
    return Labels(labels, "ink", size=_COUNT_SIZE)


def _compact(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 10_000 else str(count)


def _edge_labels(bins: Bins) -> list[str]:
    """Label each bin's range, with the fewest digits that tell the edges apart."""
    edges = bins.edges.tolist()
    attempts = ([format_number(edge, digits) for edge in edges] for digits in range(3, 17))
    return next((a for a in attempts if len(set(a)) == len(edges)), [repr(e) for e in edges])
