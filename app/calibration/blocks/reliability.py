"""A reliability diagram whose bins the learner can change."""

from typing import Annotated, Literal

from pydantic import Field

from app.blocks.base import BlockContext, Fields, View, register
from app.blocks.figure import Figure, address
from app.calibration.bins import DEFAULT_BINS, Strategy, reliability
from app.calibration.blocks.predictions import MAX_SLIDER_BINS, BinCount, Predictions, chosen_bins
from app.calibration.figures.diagram import bin_rows, describe, diagram
from app.content.phrase import Phrase


class LabelledPredictions(Predictions):
    label: Phrase
    """Their name on the switch."""


@register
class Reliability(Predictions, Figure):
    """Frequency against mean probability, with a count and an interval for every bin."""

    type: Literal["reliability"] = "reliability"
    bins: BinCount = DEFAULT_BINS
    """How many bins to begin with."""
    strategy: Strategy = "width"
    """Whether to begin with bins of equal width or of equal count."""
    label: Phrase = "All"
    """The name of these predictions, when there are `others`."""
    others: Annotated[tuple[LabelledPredictions, ...], Field(max_length=7)] = ()
    """Other models or subgroups, for the learner to switch to."""

    def draw(self, action: str, fields: Fields, context: BlockContext) -> View:
        sets: tuple[Reliability | LabelledPredictions, ...] = (self, *self.others)
        shown = fields.position("set", len(sets)) or 1
        count, strategy = chosen_bins(fields, self.bins, self.strategy)
        bins = reliability(*sets[shown - 1].pair, count, strategy)
        return {
            "labels": [(number, each.label) for number, each in enumerate(sets, 1)],
            "shown": shown,
            "count": count,
            "most": MAX_SLIDER_BINS,
            "strategy": strategy,
            "chart": diagram(bins),
            "description": describe(bins),
            "merged": len(bins.counts) < count,
            "rows": bin_rows(bins),
            "address": address(set=shown if self.others else None, bins=count, strategy=strategy),
        }
