"""The one route behind every block: join what was posted, the block and the records."""

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import TooManyRequests

from app.blocks.base import Action, Fields, Graded, Interactive, Reply, Saved, View
from app.course.lesson import Lesson
from app.records.values import DraftWrite, Progress, RecordsError, Written
from app.sandbox import SandboxError
from app.web.errors import as_http, is_htmx
from app.web.guards import throttle
from app.web.identity import NO_COOKIES, visitor
from app.web.rendering import Renderer, address, visit
from app.web.services import services

SAVE_DRAFT = "draft"
"""The action that every block has: keep what is typed, and do nothing else."""
MAX_FIELDS = 1000
MAX_TEXT_BYTES = 2_000_000
"""Of one field that is not a file, in a form that may also hold files."""

_STAMP = re.compile(r"\w{1,32}\.\d{1,12}", re.ASCII)
_NOTICE = Markup('<p class="notice">{}</p>')


def perform(lesson: Lesson, block_id: str) -> ResponseReturnValue:
    if not (block := lesson.interactive.get(block_id)):
        abort(
            410,
            "This part has been removed from the lesson since your page opened. "
            "Your earlier attempts are kept. Reload to see the lesson as it is now.",
        )
    return _Exchange(lesson, block).respond()


class _Uploads(Mapping[str, bytes]):
    """Read only when a block asks, so that waiting uploads stay on disk."""

    def __getitem__(self, name: str) -> bytes:
        if not (upload := request.files.get(name)):
            raise KeyError(name)
        upload.stream.seek(0)
        return upload.stream.read()

    def __contains__(self, name: object) -> bool:
        return bool(request.files.get(str(name)))

    def __iter__(self) -> Iterator[str]:
        return (name for name, upload in request.files.items() if upload)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _Exchange:
    def __init__(self, lesson: Lesson, block: Interactive) -> None:
        self.lesson, self.block = lesson, block
        self.section = lesson.section_of(block.id)
        self.posted = request.method == "POST"
        request.max_content_length = block.max_request_bytes
        request.max_form_memory_size = min(block.max_request_bytes, MAX_TEXT_BYTES)
        self.fields = _read_fields(self.posted)
        self.turning = self.posted and "to" in self.fields.values  # Next, without JavaScript.
        self.name = SAVE_DRAFT if self.turning else self._action_name()
        self.draft = self._draft()
        self.progress = Progress()

    def respond(self) -> ResponseReturnValue:
        try:
            throttle()
            return self._act_quietly() if "quiet" in self.fields.values else self._act()
        except (RecordsError, SandboxError, TooManyRequests) as raised:
            if isinstance(raised, SandboxError):
                with suppress(RecordsError):
                    self._save(Reply())
            if is_htmx():
                raise  # The page keeps what was typed, and shows the message.
            error = as_http(raised)
            saved = replace(self._as_posted(), stamp=self.fields.get("base"), last=None)
            return self._show(saved, None, _NOTICE.format(error.description)), error.code or 503

    def _action_name(self) -> str:
        allowed = (*self.block.actions, SAVE_DRAFT) if self.posted else self.block.safe_actions
        if not allowed:
            abort(redirect(request.script_root + request.path))
        if (name := self.fields.get("action", allowed[0])) not in allowed:
            abort(400, f"“{name[:40]}” is not something this part of the lesson can do.")
        return name

    def _draft(self) -> Fields | None:
        """Unticked boxes send nothing, so a form that says it holds the draft is believed."""
        typed = {name: self.fields.all(name) for name in self.block.draft_names()}
        typed = {name: values for name, values in typed.items() if values}
        emptied = self.name == SAVE_DRAFT and self.block.draft_names()
        return Fields(typed) if self.posted and (typed or emptied) else None

    def _as_posted(self) -> Saved:
        saved = self.progress.saved.get(self.block.id) or Saved()
        return replace(saved, draft=self.draft) if self.draft else saved

    def _reply(self) -> Reply:
        lacks_base = self.draft and "base" not in self.fields.values
        if visitor().returning and (self.block.recalls or lacks_base or not is_htmx()):
            items = [self.block.id] if is_htmx() else self.section.interactive
            self.progress = services().records.progress(visitor().id, self.lesson.id, items)
        if self.name == SAVE_DRAFT:
            return Reply()
        size = request.content_length or self.block.max_request_bytes
        action = Action(self.name, self.fields, _Uploads(), size)
        return self.block.act(action, self._as_posted(), visit(self.lesson, self.block))

    def _act(self) -> ResponseReturnValue:
        reply = self._reply()
        saved, before = self._as_posted(), self.progress
        warning = visitor().warning if self.posted and not self.turning else ""
        notice = _NOTICE.format(warning) if warning else ""
        self.draft = reply.draft or self.draft
        if written := self._save(reply):
            saved = written.saved
            if written.conflict:
                notice = self._conflict(saved)
                saved = replace(saved, stamp=self.fields.get("base"))
            if reply.attempt:
                saved = replace(saved, last=reply.attempt)
                self._count(saved)
            if not (is_htmx() or notice or reply.view is not None):
                return self._redirect()
        saved = replace(saved, draft=self.draft or saved.draft)
        html = self._show(saved, reply.view, notice, scored=self.progress != before)
        return html, {"Draft-Conflict": "true"} if written and written.conflict else {}

    def _redirect(self) -> ResponseReturnValue:
        """A 307 posts the form again, this time to the section, which turns the page."""
        here = address(self.lesson, self.section.id)
        return redirect(here, 307) if self.turning else redirect(f"{here}#{self.block.id}", 303)

    def _act_quietly(self) -> ResponseReturnValue:
        """For what the page has shown already: a draft, or a step of a reveal."""
        if not visitor().returning:
            abort(403, NO_COOKIES)
        written = self._save(Reply() if self.name == SAVE_DRAFT else self._reply())
        return (self._conflict(written.saved), 409) if written and written.conflict else ("", 204)

    def _save(self, reply: Reply) -> Written | None:
        # Without our cookie nobody could come back for a draft, and each would make a row.
        draft = self.draft if visitor().returning else None
        if not self.posted or not (draft or reply.attempt or reply.state is not None):
            return None
        stamp = self.fields.get("stamp")
        stamp = stamp if _STAMP.fullmatch(stamp) else f"{secrets.token_hex(6)}.0"
        # A client that names no base is no stale tab, and has nothing to lose.
        base = self.fields.get("base", self._as_posted().stamp)
        return services().records.save(
            visitor().id,
            self.lesson.id,
            self.block.id,
            draft=DraftWrite(draft, stamp, base) if draft else None,
            state=reply.state,
            attempt=reply.attempt,
            token=self.fields.get("token")[:32],
            version=self.block.version if isinstance(self.block, Graded) else "",
        )

    def _count(self, saved: Saved) -> None:
        """Take the new attempt into the progress that the outline shows."""
        progress, item = self.progress, {self.block.id}
        passed = progress.passed | item if saved.passed else progress.passed
        self.progress = replace(progress, tried=progress.tried | item, passed=passed)

    def _conflict(self, newer: Saved) -> Markup:
        renderer = Renderer(self.lesson, self.progress)
        frame = renderer.frame(self.block, newer)
        return renderer.render(
            "lesson/conflict.html", frame=frame, mine=self.draft, newer=newer.draft
        )

    def _show(self, saved: Saved, view: View | None, notice: str, scored: bool = False) -> Markup:
        renderer = Renderer(self.lesson, self.progress)
        html = renderer.block(self.block, saved, view, notice)
        if not is_htmx():
            return renderer.page(
                self.section, renderer.section(self.section, {self.block.id: html})
            )
        if scored:
            html += _out_of_band("_outline", renderer.outline(self.section))
            if self.section is self.lesson.sections[-1]:
                html += _out_of_band("_summary", renderer.summary())
        return html


def _read_fields(posted: bool) -> Fields:
    sent = request.form if posted else request.args
    values = dict(sent.lists())
    if sum(map(len, values.values())) > MAX_FIELDS:
        abort(400, f"A form may have at most {MAX_FIELDS:,} fields.")
    if any("\0" in text for texts in values.values() for text in texts):
        abort(400, "The text holds an invisible NUL character. Delete it, or type the text anew.")
    return Fields({
        name: [text.replace("\r\n", "\n") for text in texts] for name, texts in values.items()
    })  # fmt: skip


def _out_of_band(id: str, html: Markup) -> Markup:
    return Markup('<hx-partial hx-target="#{}" hx-swap="outerMorph">{}</hx-partial>').format(
        id, html
    )
