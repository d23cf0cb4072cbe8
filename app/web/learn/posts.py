"""One post from a lesson's page: the forms in it, and which of them have been saved."""

from collections.abc import Mapping
from dataclasses import replace

from flask import abort, request
from markupsafe import Markup

from app.blocks.base import Graded, Interactive, Reply, Saved, View
from app.db.models import Progress, RecordsError
from app.loader.lesson import Lesson, Section
from app.web.errors import is_htmx
from app.web.identity import current_learner
from app.web.learn.drafts import DraftTooLongError, PostedForm
from app.web.learn.forms import read_forms
from app.web.learn.rendering import Renderer, block_context
from app.web.services import services

MAX_TEXT_BYTES = 2_000_000
"""The limit for a field that is not a file, in a form that may also hold files."""

SAVE_ERRORS = RecordsError, DraftTooLongError

_REMOVED = (
    "This part has been removed from the lesson since your page opened. "
    "Your earlier attempts are kept. Reload to see the lesson as it is now."
)
_KEPT_THEIRS = (
    "Another tab or device had saved a different version. It is kept under “Earlier versions”."
)
_KEPT_OURS = (
    "A newer version was saved from another tab or device. Reload to see it: "
    "what you typed here is kept under “Earlier versions”."
)


class Post:
    """The request's forms, with the learner's progress once it has been read.

    With JavaScript a post holds one block's form. Without, it holds every form on the page.
    `section` is None for the lesson as one page, and `pressed` is the block whose button sent it.
    """

    def __init__(self, lesson: Lesson, section: Section | None, pressed: str = "") -> None:
        self.lesson, self.section, self.pressed = lesson, section, pressed
        self.progress = Progress()
        self._on_page = (section or lesson).interactive
        sizes = (block.max_request_bytes for block in self._on_page.values())
        request.max_content_length = limit = max(sizes, default=Interactive.max_request_bytes)
        request.max_form_memory_size = min(limit, MAX_TEXT_BYTES)
        self._fields = read_forms(pressed)
        self._blocks = [id for id in self._fields if id in lesson.interactive]
        self._forms: dict[str, PostedForm] = {}
        self._written: dict[str, Saved] = {}
        self._has_progress = False

    def form(self, block_id: str) -> PostedForm:
        if block_id not in self._forms:
            block = self.lesson.interactive[block_id]
            saved = self.progress.saved.get(block_id) or Saved()
            context = block_context(self.lesson, block)
            self._forms[block_id] = PostedForm(block, self._fields[block_id], saved, context)
        return self._forms[block_id]

    def unsaved(self) -> list[str]:
        """The blocks that hold typed work which has not been stored."""
        return [id for id in self._blocks if id not in self._written and self.form(id).is_changed]

    def read_progress(self) -> None:
        if current_learner().returning:
            items = {*self._fields, *(() if is_htmx() else self._on_page)}
            self.progress = services().records.progress(current_learner().id, self.lesson.id, items)
            self._has_progress = True
            self._forms.clear()  # Each form holds what was saved for its block.

    def save_other_blocks(self) -> None:
        """Store the other blocks' drafts, and refuse a post for a block that has been removed."""
        for block_id in self._blocks:
            if block_id != self.pressed and self.form(block_id).is_changed:
                self.save(block_id, Reply())
        for block_id, fields in self._fields.items():
            was_needed = block_id == self.pressed or fields.get("original")
            if block_id and was_needed and block_id not in self.lesson.interactive:
                abort(410, _REMOVED)

    def save(self, block_id: str, reply: Reply) -> str:
        """Store the block's draft and the reply. Return a notice if two drafts clashed."""
        form = self.form(block_id)
        # Without our cookie nobody could come back for the work.
        if request.method != "POST" or not current_learner().returning:
            return ""
        draft = form.draft_write(reply)
        if not (draft or reply.attempt or reply.state is not None):
            return ""
        written = services().records.save(
            current_learner().id,
            self.lesson.id,
            block_id,
            draft=draft,
            state=reply.state,
            attempt=reply.attempt,
            token=form.fields.get("token")[:32],
            version=form.block.version if isinstance(form.block, Graded) else "",
        )
        self.progress = self.progress.including(block_id, written.saved)
        del self._forms[block_id]
        if draft:
            self._written[block_id] = replace(written.saved, draft=draft.fields, stamp=draft.stamp)
        if not written.conflict:
            return ""
        return _KEPT_OURS if draft and draft.late else _KEPT_THEIRS

    def shown(self, block_id: str) -> Saved:
        """The block as this page should show it: with its own draft, not another tab's."""
        return self._written.get(block_id) or self.form(block_id).as_posted

    def render_block(self, block_id: str, view: View | None = None, notice: str = "") -> Markup:
        block, unsaved = self.lesson.interactive[block_id], block_id in self.unsaved()
        renderer = Renderer(self.lesson, self.progress)
        return renderer.block(block, self.shown(block_id), view, notice, unsaved)

    def render_page(self, blocks: Mapping[str, Markup], banner: str = "") -> Markup:
        """The page that posted, with whatever could not be saved still in its fields."""
        # If the database could not be read, every draft comes from the post, or it would look lost.
        typed = [id for id in self._blocks if self.form(id).typed]
        from_post = self.unsaved() if self._has_progress else typed
        posted = {id: self.render_block(id) for id in from_post}
        renderer = Renderer(self.lesson, self.progress)
        return renderer.page(self.section, {**posted, **blocks}, banner)
