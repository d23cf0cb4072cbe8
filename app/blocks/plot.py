"""A plain plot, for any subject."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal, Self, cast

import numpy as np
from pydantic import Field, model_validator

from app.blocks.base import Block, register
from app.charts import series as drawing
from app.charts.axes import Colour
from app.charts.chart import Chart
from app.content.computed import Value
from app.content.model import Model, Problem, Tone, refuse
from app.content.phrase import Phrase
from app.content.prose import Line
from app.words import plural

MAX_POINTS = 1000
MAX_CATEGORIES = 30
LARGEST = 1e100

AxisLabel = Annotated[Phrase, Field(max_length=36)]


class Series(Model):
    kind: drawing.Kind = "line"
    """A line, points or bars."""
    x: Value | None = None
    """An expression for the positions. Without it they are 0, 1, 2 and so on."""
    y: Value
    """An expression for the values."""
    label: Phrase | None = None
    """Its name in the legend and the table."""
    tone: Tone = ""
    """The colour of the series."""


@register
class Plot(Block):
    """Lines, points and bars from expressions."""

    type: Literal["plot"] = "plot"
    caption: Line | None = None
    """Shown above the plot."""
    series: Annotated[tuple[Series, ...], Field(min_length=1, max_length=len(drawing.TONES))]
    """What to draw."""
    x_label: AxisLabel = "x"
    """The name of the horizontal axis, or of the categories."""
    y_label: AxisLabel = "y"
    """The name of the values."""
    categories: Annotated[tuple[Phrase, ...], Field(max_length=MAX_CATEGORIES)] = ()
    """Names in place of `x`, for bars. The bars then lie on their side."""
    description: Line | None = None
    """What the plot shows, in words. Without one, each series' extremes are given."""

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        refuse([
            Problem(("series", i, name), message)
            for i, series in enumerate(self.series)
            for name, message in self._problems(series)
        ])  # fmt: skip
        return self

    def _problems(self, series: Series) -> Iterator[tuple[str, str]]:
        length = len(self.categories) or series.y.value.size
        for name, given in (("x", series.x), ("y", series.y)):
            if given is None:
                continue
            values = given.value
            if values.ndim != 1 or values.dtype.kind not in "biuf" or not values.size:
                yield name, "Give a flat list of numbers. Names belong in “categories”."
            elif len(values) > MAX_POINTS:
                yield name, f"This has {len(values):,} values; at most {MAX_POINTS:,} are drawn."
            elif len(values) != length:
                other = "“categories”" if self.categories else "“y”"
                yield name, f"This has {plural(len(values), 'value')}, but {other} has {length}."
            elif not (drawable := np.abs(values.astype(float)) < LARGEST).all():
                at = int(drawable.argmin())
                yield name, f"The value at index {at} is {values[at]}, which cannot be drawn."
        if self.categories and (series.kind != "bars" or series.x):
            yield "y", "With “categories”, each series needs “kind: bars” and no “x”."
        if len(self.series) > 1 and not series.label:
            yield "y", "Give each series a “label”, so that the legend can tell them apart."

    @cached_property
    def plotted(self) -> list[drawing.PlotSeries]:
        return [
            drawing.PlotSeries(
                series.kind,
                series.label or self.y_label,
                cast(Colour, series.tone or tone),
                np.asarray(series.x.value if series.x else range(series.y.value.size), float),
                np.asarray(series.y.value, float),
            )
            for series, tone in zip(self.series, drawing.TONES, strict=False)
        ]

    @cached_property
    def tables(self) -> list[list[drawing.PlotSeries]]:
        """Series with the same positions share a table."""
        shared: dict[bytes, list[drawing.PlotSeries]] = {}
        for series in self.plotted:
            shared.setdefault(series.x.tobytes(), []).append(series)
        return list(shared.values())

    @cached_property
    def chart(self) -> Chart:
        words = drawing.describe(self.plotted, self.categories)
        if self.categories:
            return drawing.category_plot(self.plotted, self.categories, self.y_label, words)
        return drawing.xy_plot(self.plotted, self.x_label, self.y_label, words)
