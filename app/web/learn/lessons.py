"""The catalogue and the pages of a lesson. A GET never writes."""

from collections.abc import Collection
from pathlib import PurePosixPath

from flask import Blueprint, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.content.context import IMAGE_TYPES
from app.db.models import Progress, RecordsError
from app.loader.lesson import Lesson, Section
from app.web.errors import is_htmx
from app.web.identity import NO_COOKIES, current_learner
from app.web.learn.actions import perform
from app.web.learn.navigation import leave_page, mark_place
from app.web.learn.rendering import Renderer, address, section_status
from app.web.services import services
from app.words import suggest

blueprint = Blueprint("lessons", __name__)

_PAGE_NOTICES = {
    b"cookies=off": NO_COOKIES,
    b"saved": "What you typed is saved. To check or run one part, press its own button.",
}


@blueprint.get("/")
def catalogue() -> str:
    cards, banner = [], ""
    for lesson in services().library.lessons.values():
        progress, banner = _progress(lesson)
        done = sum(section_status(section, progress) == "done" for section in lesson.sections)
        started = bool(progress.position or progress.tried)
        cards.append({"lesson": lesson, "done": done, "started": started})
    return render_template("catalogue.html", cards=cards, banner=banner)


@blueprint.get("/lessons/<lesson_id>/")
def resume(lesson_id: str) -> ResponseReturnValue:
    lesson = _lesson(lesson_id)
    position = _progress(lesson)[0].position
    place = position if position and position in lesson.positions else lesson.sections[0].id
    return redirect(address(lesson, place))


@blueprint.route("/lessons/<lesson_id>/_all", methods=["GET", "POST"])
def whole(lesson_id: str) -> ResponseReturnValue:
    lesson = _lesson(lesson_id)
    if request.args.get("block"):
        return perform(lesson, None, request.args["block"])
    if request.method == "POST":
        return leave_page(lesson, None)
    progress, banner = _progress(lesson, lesson.interactive)
    return Renderer(lesson, progress).page(None, {}, banner or _page_notice())


@blueprint.get("/lessons/<lesson_id>/files/<path:name>")
def image(lesson_id: str, name: str) -> ResponseReturnValue:
    lesson = _lesson(lesson_id)
    if name not in lesson.images:
        abort(404, "The lesson shows no such image.")
    response = Response(
        lesson.images[name], mimetype=IMAGE_TYPES[PurePosixPath(name).suffix.lower()]
    )
    # An SVG opened by itself could otherwise run script as this site.
    response.headers["Content-Security-Policy"] = "sandbox"
    # The address holds a hash of the image, so a browser may keep it for good.
    response.headers["Cache-Control"] = "private, max-age=31536000, immutable"
    return response


@blueprint.route("/lessons/<lesson_id>/<section_id>", methods=["GET", "POST"])
def section(lesson_id: str, section_id: str) -> ResponseReturnValue:
    """With `?block=`, act on that block. Otherwise a GET shows the section and a POST is a move."""
    lesson = _lesson(lesson_id)
    if (block_id := request.args.get("block", "")) in lesson.interactive:
        return perform(lesson, lesson.section_of(block_id), block_id)
    if request.method == "POST" and section_id not in lesson.positions and not is_htmx():
        return whole(lesson_id)  # The section has been renamed, and its drafts must still be saved.
    shown = _section(lesson, section_id)
    if block_id:
        return perform(lesson, shown, block_id)
    if request.method == "POST":
        return mark_place(lesson, shown) if is_htmx() else leave_page(lesson, shown)
    if is_htmx():
        return _section_alone(lesson, shown)
    progress, banner = _progress(lesson, shown.interactive)
    return Renderer(lesson, progress).page(shown, {}, banner or _page_notice())


def _section_alone(lesson: Lesson, shown: Section) -> str:
    """A section without its page. Only its interactive blocks and the summary show any progress."""
    is_personal = shown.interactive or shown is lesson.sections[-1]
    progress, failure = _progress(lesson, shown.interactive) if is_personal else (Progress(), "")
    return abort(503, failure) if failure else Renderer(lesson, progress).section(shown)


def _page_notice() -> str:
    return _PAGE_NOTICES.get(request.query_string, "")


def _lesson(lesson_id: str) -> Lesson:
    library = services().library
    if (lesson := library.get(lesson_id)) is None:
        if lesson_id in library.errors:
            abort(503, "This lesson is being fixed. Try again in a little while.")
        advice = suggest(lesson_id[:80], library.ids, "The catalogue lists what there is.")
        abort(404, f"There is no lesson called “{lesson_id[:80]}”. {advice}")
    return lesson


def _section(lesson: Lesson, section_id: str) -> Section:
    if (position := lesson.positions.get(section_id)) is None:
        advice = suggest(section_id[:80], lesson.positions, "It may have been renamed or removed.")
        abort(404, f"“{lesson.title}” has no section called “{section_id[:80]}”. {advice}")
    return lesson.sections[position]


def _progress(lesson: Lesson, items: Collection[str] = ()) -> tuple[Progress, str]:
    """The learner's progress, and a banner if the database is down. Lessons can still be read."""
    if not current_learner().returning:
        return Progress(), ""
    try:
        return services().records.progress(current_learner().id, lesson.id, items), ""
    except RecordsError as error:
        return Progress(), str(error)
