"""A question with one right option."""

from typing import Literal

from app.blocks.base import Attempt, BlockContext, Fields, Saved, register
from app.blocks.options import OptionsQuestion
from app.blocks.question import UnreadableError
from app.content.model import Text


@register
class Choice(OptionsQuestion):
    """Pick one."""

    type: Literal["choice"] = "choice"
    answer: Text
    """The right option's id, or its text if it has none."""

    @property
    def right(self) -> frozenset[str]:
        return frozenset([self.answer.strip()])

    def judge(self, fields: Fields, saved: Saved, context: BlockContext) -> Attempt:
        if len(fields.all("answer")) > 1:
            raise UnreadableError("Pick only one answer.")
        return super().judge(fields, saved, context)
