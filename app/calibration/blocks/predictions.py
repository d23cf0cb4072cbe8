"""What the calibration blocks share: their predictions, and the controls for bins."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from app.blocks.base import Fields
from app.calibration.bins import Strategy
from app.calibration.inputs import CalibrationError, Floats, predictions
from app.content.computed import Value
from app.content.model import Model

MAX_SLIDER_BINS = 20
MAX_PREDICTIONS = 100_000

BinCount = Annotated[int, Field(ge=1, le=MAX_SLIDER_BINS)]


class Predictions(Model):
    probabilities: Value
    """An expression that gives the probabilities."""
    outcomes: Value
    """An expression that gives their outcomes, each 0 or 1."""

    @cached_property
    def pair(self) -> tuple[Floats, Floats]:
        return predictions(self.probabilities.value, self.outcomes.value)

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if len(self.pair[0]) > MAX_PREDICTIONS:
            raise CalibrationError(f"A figure takes at most {MAX_PREDICTIONS:,} predictions.")
        return self


def chosen_bins(fields: Fields, count: int, strategy: Strategy) -> tuple[int, Strategy]:
    """The number and kind of bins that the controls ask for, or else those given."""
    strategies: dict[str, Strategy] = {"width": "width", "count": "count"}
    asked = strategies.get(fields.get("strategy"), strategy)
    return fields.position("bins", MAX_SLIDER_BINS) or count, asked
