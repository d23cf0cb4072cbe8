"""The real reliability diagram, hidden among those of a truthful model."""

import zlib
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from app.blocks.base import BlockContext, Fields, View, register
from app.blocks.figure import Figure, address, next_seed, seed_of
from app.calibration.bins import Strategy, reliability
from app.calibration.blocks.predictions import BinCount, Predictions
from app.calibration.figures.diagram import bin_rows, shared_legend, small_diagram
from app.content.prose import Prose
from app.expressions.display import format_fixed


@register
class Lineup(Predictions, Figure):
    """Pick the real diagram out of simulated ones. It is practice, and earns no marks."""

    type: Literal["lineup"] = "lineup"
    bins: BinCount = 8
    """How many bins each diagram has."""
    strategy: Strategy = "width"
    """Bins of equal width or of equal count."""
    panels: Annotated[int, Field(ge=2, le=12)] = 6
    """How many diagrams there are, the real one among them."""
    explanation: Prose | None = None
    """Shown once the learner has picked, and never sent before."""

    actions = safe_actions = ("pick", "again")
    starts_alike = False

    def draw(self, action: str, fields: Fields, context: BlockContext) -> View:
        seed, picked = seed_of(fields, context), fields.position("pick", self.panels)
        if action == "again":
            seed, picked = next_seed(seed), None
        p, y = self.pair
        rng = np.random.default_rng([seed, self._salt])
        real = int(rng.integers(self.panels)) + 1
        panels, tables, charts = [], [], []
        for number in range(1, self.panels + 1):
            outcomes = y if number == real else rng.random(len(p)) < p
            bins = reliability(p, outcomes, self.bins, self.strategy)
            rows = bin_rows(bins)
            frequencies = ", ".join(row.frequency or "empty" for row in rows)
            description = f"Frequencies from the lowest bin up: {frequencies}"
            panels.append(bins)
            tables.append(rows)
            charts.append(small_diagram(bins, description, intervals=False))
        return {
            "seed": seed,
            "charts": charts,
            "legend": shared_legend(intervals=False),
            "tables": tables,
            "count": len(p),
            "picked": picked,
            "dealt": action == "again",
            "real": real if picked or context.show_keys else None,
            "errors": [format_fixed(bins.ece) for bins in panels] if picked else (),
            "address": address(seed=seed, pick=picked),
        }

    @cached_property
    def _salt(self) -> int:
        """The seed is in the page, so the real diagram's position also depends on the data."""
        return zlib.crc32(b"".join(column.tobytes() for column in self.pair))
