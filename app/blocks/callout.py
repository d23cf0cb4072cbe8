"""A remark set apart from the text."""

from typing import Literal

from pydantic import field_validator

from app.blocks.base import Block, register
from app.content.context import lesson_context
from app.content.prose import Line, Prose


@register
class Callout(Block):
    """A note, or a word from the lesson's guide."""

    type: Literal["callout"] = "callout"
    text: Prose
    """What it says."""
    title: Line | None = None
    """A short heading."""
    guide: bool = False
    """Whether the lesson's guide says it, with name and portrait."""

    @field_validator("guide")
    @classmethod
    def _needs_a_guide(cls, guide: bool) -> bool:
        if guide and not lesson_context().has_guide:
            raise ValueError("This lesson has no guide. Add “guide:” with a name at the top.")
        return guide
