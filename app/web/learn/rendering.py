"""A lesson as HTML. What depends only on the lesson is rendered once per version."""

import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from flask import current_app, g, request
from markupsafe import Markup

from app.blocks.base import Block, BlockContext, EarlierDraft, Interactive, Saved, View
from app.db.models import Progress
from app.loader.lesson import Lesson, Section
from app.sandbox import Owner
from app.web.identity import current_learner
from app.web.learn.page_form import as_one_form
from app.web.services import services

_RENDERED: WeakKeyDictionary[Lesson, dict[Hashable, Markup]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Frame:
    """What a block's template needs to build its forms: their address and hidden fields."""

    block: Interactive
    url: str
    context: BlockContext
    base: str
    """The stamp of the draft that is shown."""
    token: int
    """How many attempts came before, so that sending one form twice makes one attempt."""
    original: str
    """The fingerprint of the draft's fields, by which an unchanged form is recognised."""
    earlier: Sequence[EarlierDraft]
    """The earlier drafts that differ from the one that is shown."""
    is_reset: bool
    """Whether the author's text is shown although the learner has had a draft."""


def address(lesson: Lesson, section_id: str = "") -> str:
    return f"{request.script_root}/lessons/{lesson.id}/{section_id}"


def page_address(lesson: Lesson, section: Section | None) -> str:
    """A section's address, or with None that of the lesson as one page."""
    return address(lesson, section.id if section else "_all")


def section_status(section: Section, progress: Progress) -> str:
    """A section is done once its questions and challenges are; without any, once it is seen."""
    if section.graded and progress.passed.issuperset(section.graded):
        return "done"
    if section.id in progress.seen:
        return "started" if section.graded else "done"
    return "new" if progress.tried.isdisjoint(section.graded) else "started"


def block_context(lesson: Lesson, block: Interactive) -> BlockContext:
    learner = current_learner()
    return BlockContext(
        seed=zlib.crc32(f"{learner.id} {lesson.id} {block.id}".encode()),
        sandbox=services().sandbox,
        owner=Owner(learner.id, learner.signed_in),
        show_keys=g.get("show_keys", False),
    )


class Renderer:
    """Renders one lesson for the learner behind this request."""

    def __init__(self, lesson: Lesson, progress: Progress) -> None:
        self.lesson = lesson
        self.progress = progress
        self._environment = current_app.jinja_env
        self._rendered = _RENDERED.setdefault(lesson, {})

    def render(self, template: str, /, **variables: Any) -> Markup:
        return Markup(
            self._environment.get_template(template).render(variables, lesson=self.lesson)
        )

    def page(
        self, section: Section | None, shown: Mapping[str, Markup], banner: str = ""
    ) -> Markup:
        """A whole page for a section, or with None for all of the lesson."""
        if section is None:
            sections = [(each, self.blocks(each, shown)) for each in self.lesson.sections]
            html = self.render("lesson/whole.html", sections=sections, banner=banner)
        else:
            html = self.render(
                "lesson/page.html",
                section=section,
                number=self.lesson.positions[section.id] + 1,
                header=self._cached("header", lambda: self.render("lesson/header.html")),
                outline=self.outline(section),
                body=self.section(section, shown),
                banner=banner,
            )
        owner = current_learner().owners[0]
        return as_one_form(str(html), page_address(self.lesson, section), owner)

    def section(self, section: Section, shown: Mapping[str, Markup] | None = None) -> Markup:
        """`shown` holds blocks that an action has rendered already."""
        number = self.lesson.positions[section.id] + 1
        return self.render(
            "lesson/section.html",
            section=section,
            number=number,
            blocks=self.blocks(section, shown or {}),
            summary=self.summary() if number == len(self.lesson.sections) else "",
            pager=self._cached(
                ("pager", section.id),
                lambda: self.render(
                    "lesson/pager.html",
                    section=section,
                    number=number,
                    url=address(self.lesson, section.id),
                ),
            ),
            state=self.state_hash(section),
        )

    def blocks(self, section: Section, shown: Mapping[str, Markup]) -> Markup:
        return Markup("".join(
            (shown.get(block.id) or self.as_saved(block))
            if isinstance(block, Interactive)
            else self.static_block(block)
            for block in section.blocks
        ))  # fmt: skip

    def static_block(self, block: Block) -> Markup:
        def render() -> Markup:
            inner = self.render(
                f"blocks/{block.type}.html", block=block, static_block=self.static_block
            )
            return Markup('<div class="block block-{}">{}</div>').format(block.type, inner)

        return self._cached(id(block), render)

    def block(
        self,
        block: Interactive,
        saved: Saved,
        view: View | None = None,
        notice: str = "",
        unsaved: bool = False,
    ) -> Markup:
        """`unsaved` says that the draft shown has not been stored, so it must be sent again."""
        frame = self.frame(block, saved, unsaved)
        view = block.view(saved, frame.context) if view is None else view
        variables = {**view, "block": block, "frame": frame, "static_block": self.static_block}
        inner = self.render(f"blocks/{block.type}.html", **variables)
        notice = notice and Markup('<p class="notice">{}</p>').format(notice)
        return Markup(
            f'<div class="block block-{block.type}" id="{block.id}" data-block>{inner}'
            f'<div class="block-notice" role="alert">{notice}</div></div>'
        )

    def as_saved(self, block: Interactive) -> Markup:
        """A block with the work that is saved for it."""
        if saved := self.progress.saved.get(block.id):
            return self.block(block, saved)
        if not block.starts_alike:
            return self.block(block, Saved())
        key = (id(block), services().sandbox.status, g.get("show_keys"))
        return self._cached(key, lambda: self.block(block, Saved()))

    def frame(self, block: Interactive, saved: Saved, unsaved: bool = False) -> Frame:
        url = f"{address(self.lesson, self.lesson.section_of(block.id).id)}?block={block.id}"
        context = block_context(self.lesson, block)
        authors = block.authors_text(saved, context).fingerprint
        shown = saved.draft.fingerprint if saved.draft.values else authors
        earlier = [draft for draft in saved.earlier if draft.fields.fingerprint != shown]
        original = "" if unsaved else shown
        is_reset = bool(earlier) and shown == authors
        return Frame(block, url, context, saved.stamp, saved.attempts, original, earlier, is_reset)

    def earlier_versions(self, frame: Frame) -> Markup:
        return self.render("blocks/_earlier.html", frame=frame)

    def outline(self, current: Section | None) -> Markup:
        def entry(number: int, section: Section) -> Markup:
            state, here = section_status(section, self.progress), section is current
            return self._cached(
                (section.id, state, here),
                lambda: self.render(
                    "lesson/entry.html", section=section, number=number, state=state, here=here
                ),
            )

        entries = "".join(entry(*pair) for pair in enumerate(self.lesson.sections, 1))
        return Markup(f'<ol id="_outline" class="outline">{entries}</ol>')

    def summary(self) -> Markup:
        return self.render(
            "lesson/summary.html",
            progress=self.progress,
            unread=[s for s in self.lesson.sections[:-1] if s.id not in self.progress.seen],
            following=services().library.after(self.lesson.id),
        )

    def state_hash(self, section: Section) -> str:
        """Changes whenever the section would look different, which reveals a stale copy."""
        progress = self.progress
        facts: list[Any] = [self.lesson.version, current_learner().id]
        if section.interactive:
            facts.append(services().sandbox.status.state)
            for id in section.interactive:
                saved = progress.saved.get(id) or Saved()
                kept = [draft.kept for draft in saved.earlier]
                facts.append((saved.stamp, saved.state, saved.attempts, saved.passed, kept))
        if section is self.lesson.sections[-1]:
            facts += map(sorted, (progress.seen - {section.id}, progress.tried, progress.passed))
        return f"{zlib.crc32(repr(facts).encode()):x}"

    def _cached(self, key: Hashable, render: Callable[[], Markup]) -> Markup:
        """The cache belongs to one version of the lesson, and is dropped with it."""
        if key not in self._rendered:
            self._rendered[key] = render()
        return self._rendered[key]
