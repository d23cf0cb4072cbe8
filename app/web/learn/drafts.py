"""Decides what a block's posted form means for its draft."""

import re
import secrets
from dataclasses import dataclass, replace
from functools import cached_property

from flask import abort
from werkzeug.exceptions import RequestEntityTooLarge

from app.blocks.base import BlockContext, Fields, Interactive, Reply, Saved
from app.db.models import DraftWrite

MAX_DRAFT_CHARACTERS = 200_000

_STAMP = re.compile(r"\w{1,32}\.\d{1,12}", re.ASCII)


class DraftTooLongError(RequestEntityTooLarge):
    def __init__(self) -> None:
        super().__init__(
            f"This is not saved, because it is over {MAX_DRAFT_CHARACTERS:,} characters. "
            "Keep your own copy, or shorten it."
        )


@dataclass(frozen=True)
class PostedForm:
    """One block's form as it was posted, together with what is saved for the block."""

    block: Interactive
    fields: Fields
    saved: Saved
    context: BlockContext

    @cached_property
    def typed(self) -> Fields | None:
        """The draft in the form, or None if it holds none.

        Unticked boxes send nothing, so any form with a `base` field is taken to hold the draft.
        """
        names = self.block.draft_names()
        typed = {name: self.fields.all(name) for name in names if self.fields.all(name)}
        return Fields(typed) if typed or (names and "base" in self.fields.values) else None

    @property
    def is_changed(self) -> bool:
        """Whether the fields differ from those that the page was rendered with."""
        return self.typed is not None and self.typed.fingerprint != self.fields.get("original")

    @property
    def as_posted(self) -> Saved:
        """What is saved, with the posted draft in place of the stored one."""
        if self.typed is None:
            return self.saved
        return replace(self.saved, draft=self.typed, stamp=self.fields.get("base"))

    def draft_write(self, reply: Reply) -> DraftWrite | None:
        """What to store as the draft, if anything.

        An unchanged form stores nothing, so a tab that was merely open never replaces newer work.
        """
        typed = self._learners_text()
        if restored := self.fields.get("restore"):
            return self._make_write(self._earlier(restored), replaced=typed)
        if reply.reset:
            return self._make_write(None, replaced=typed)
        if reply.draft:
            return self._make_write(reply.draft)
        return self._make_write(typed) if self.is_changed or (reply.attempt and typed) else None

    def _learners_text(self) -> Fields | None:
        """The typed fields, unless they are the author's text as it is now or as it was shown."""
        fields = self.typed
        authors = self.block.authors_text(self.saved, self.context).fingerprint
        is_untouched = not self.is_changed and not self.saved.draft.values
        return None if not fields or fields.fingerprint == authors or is_untouched else fields

    def _earlier(self, fingerprint: str) -> Fields:
        drafts = self.saved.draft, *(earlier.fields for earlier in self.saved.earlier)
        found = next((draft for draft in drafts if draft.fingerprint == fingerprint), None)
        return found or abort(410, "That version is no longer kept. Reload to see those that are.")

    def _make_write(self, draft: Fields | None, replaced: Fields | None = None) -> DraftWrite:
        if max(_length(draft), _length(replaced)) > MAX_DRAFT_CHARACTERS:
            raise DraftTooLongError
        stamp = self.fields.get("stamp")
        return DraftWrite(
            draft or Fields(),
            stamp if _STAMP.fullmatch(stamp) else f"{secrets.token_hex(6)}.0",
            self.fields.get("base"),
            late="late" in self.fields.values,
            replaced=replaced,
        )


def _length(fields: Fields | None) -> int:
    return sum(len(text) for texts in fields.values.values() for text in texts) if fields else 0
