"""The base of figures with controls. Their whole state is in the address, so none is saved."""

from abc import abstractmethod
from typing import ClassVar
from urllib.parse import urlencode

from app.blocks.base import Action, BlockContext, Fields, Interactive, Reply, Saved, View
from app.content.prose import Line

SEEDS = 1_000_000
"""A simulation's seed is a number up to this, so that it fits in an address."""


class Figure(Interactive):
    """A figure that is drawn again from its controls at each request."""

    caption: Line | None = None
    """Shown above the figure."""

    safe_actions: ClassVar[tuple[str, ...]] = ("show",)
    actions: ClassVar[tuple[str, ...]] = safe_actions
    starts_alike: ClassVar[bool] = True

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
