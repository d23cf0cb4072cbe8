"""What the blocks with an editor share: the draft, Reset, and the sandbox's status."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from app.blocks.base import Action, BlockContext, Fields, Interactive, Reply, Saved, View


class Coding(Interactive):
    draft_fields: ClassVar[tuple[str, ...]] = ("code",)
    safe_actions: ClassVar[tuple[str, ...]] = ("status",)
    starts_alike: ClassVar[bool] = True

    @property
    @abstractmethod
    def first_code(self) -> str:
        """What the editor holds before the learner changes it."""

    def authors_text(self, saved: Saved, context: BlockContext) -> Fields:
        return Fields({"code": [self.first_code]})

    def editor(self, saved: Saved, context: BlockContext) -> View:
        return {"code": saved.draft.get("code", self.first_code), "status": context.sandbox.status}

    @abstractmethod
    def act_on_code(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        """Handle every action other than `reset` and `status`."""

    def act(self, action: Action, saved: Saved, context: BlockContext) -> Reply:
        if action.name == "reset":
            return Reply(self.view(replace(saved, draft=Fields(), last=None), context), reset=True)
        return Reply() if action.name == "status" else self.act_on_code(action, saved, context)
