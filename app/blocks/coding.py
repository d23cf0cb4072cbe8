"""What the blocks with an editor share: the draft, Reset, and the sandbox's status."""

from abc import abstractmethod
from typing import ClassVar

from app.blocks.base import Action, Fields, Interactive, Reply, Saved, View, Visit


class Coding(Interactive):
    draft_fields: ClassVar[tuple[str, ...]] = ("code", "replaced")
    """`replaced` is the code that Reset took away, kept so that it can come back."""
    safe_actions: ClassVar[tuple[str, ...]] = ("status",)

    @property
    def starts_alike(self) -> bool:
        return True

    @property
    @abstractmethod
    def first_code(self) -> str:
        """What the editor holds before the learner changes it."""

    def editor(self, saved: Saved, visit: Visit) -> View:
        return {
            "code": saved.draft.get("code", self.first_code),
            "replaced": saved.draft.get("replaced"),
            "status": visit.sandbox.status,
        }

    @abstractmethod
    def attend(self, action: Action, saved: Saved, visit: Visit) -> Reply:
        """Answer the actions that are the block's own."""

    def act(self, action: Action, saved: Saved, visit: Visit) -> Reply:
        if action.name in ("reset", "undo"):
            return self._reset(action, saved, visit)
        return Reply() if action.name == "status" else self.attend(action, saved, visit)

    def _reset(self, action: Action, saved: Saved, visit: Visit) -> Reply:
        typed = action.fields.get("code")
        if action.name == "undo":
            code, replaced = action.fields.get("replaced", typed), typed
        elif typed == self.first_code:
            code, replaced = typed, action.fields.get("replaced")
        else:
            code, replaced = self.first_code, typed
        view = {**self.view(saved, visit), "code": code, "replaced": replaced, "submitted": None}
        return Reply(view, draft=Fields({"code": [code], "replaced": [replaced]}))
