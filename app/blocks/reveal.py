"""A worked example, shown one step at a time."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from app.blocks.base import Action, BlockContext, Interactive, Reply, Saved, View, register
from app.blocks.registry import StaticBlock
from app.content.model import Shorthand, as_list
from app.content.prose import Line


class Step(Shorthand):
    title: Line | None = None
    """The step's heading."""
    blocks: Annotated[tuple[StaticBlock, ...], Field(min_length=1), BeforeValidator(as_list)]
    """What the step shows: any blocks that take no input."""

    short = "blocks"


@register
class Reveal(Interactive):
    """Steps that open in turn and stay in view. All are in the page, so none is a secret."""

    type: Literal["reveal"] = "reveal"
    title: Line | None = None
    """What the example is about."""
    steps: Annotated[tuple[Step, ...], Field(min_length=2)]
    """The steps, in order."""

    actions = ("step", "show")
    safe_actions = ("show",)
    starts_alike: ClassVar[bool] = True

    def view(self, saved: Saved, context: BlockContext) -> View:
        return {"step": min(saved.state.get("step", 1), len(self.steps))}

    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        step = action.fields.position("step", len(self.steps)) or 1
        return Reply(view={"step": step}) if action.name == "show" else Reply(state={"step": step})
