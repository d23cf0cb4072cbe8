"""What the figures with controls share. Their whole state is in the address."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated, ClassVar, Self
from urllib.parse import urlencode

from pydantic import Field, model_validator

from app.blocks.base import Action, BlockContext, Fields, Interactive, Reply, Saved, View
from app.calibration.bins import Strategy
from app.calibration.inputs import CalibrationError, Floats, predictions
from app.content.computed import Value
from app.content.model import Model
from app.content.prose import Line

MOST_BINS = 20
MOST_PREDICTIONS = 100_000
SEEDS = 1_000_000
"""A simulation's seed is a number up to this, so that it fits in an address."""

BinCount = Annotated[int, Field(ge=1, le=MOST_BINS)]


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
        if len(self.pair[0]) > MOST_PREDICTIONS:
            raise CalibrationError(f"A figure takes at most {MOST_PREDICTIONS:,} predictions.")
        return self


class Figure(Interactive):
    caption: Line | None = None
    """Shown above the figure."""

    safe_actions: ClassVar[tuple[str, ...]] = ("show",)
    actions: ClassVar[tuple[str, ...]] = safe_actions
    recalls: ClassVar[bool] = False

    @property
    def starts_alike(self) -> bool:
        return True

    @abstractmethod
    def draw(self, action: str, fields: Fields, context: BlockContext) -> View:
        """The template's variables. A setting that makes no sense falls back to its default."""

    def view(self, saved: Saved, context: BlockContext) -> View:
        return self.draw("show", Fields(), context)

    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        return Reply(self.draw(action.name, action.fields, context))


def address(**state: object) -> str:
    """What to add to the block's address to come back to this view."""
    return urlencode({name: value for name, value in state.items() if value is not None})


def seed_of(fields: Fields, context: BlockContext) -> int:
    return fields.position("seed", SEEDS) or context.seed % SEEDS + 1


def next_seed(seed: int) -> int:
    return seed % SEEDS + 1


def chosen_bins(fields: Fields, count: int, strategy: Strategy) -> tuple[int, Strategy]:
    """The number and kind of bins that the controls ask for, or else those given."""
    strategies: dict[str, Strategy] = {"width": "width", "count": "count"}
    return fields.position("bins", MOST_BINS) or count, strategies.get(
        fields.get("strategy"), strategy
    )
