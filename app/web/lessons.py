"""The catalogue and the pages of a lesson. A GET never writes."""

from collections.abc import Collection
from pathlib import PurePosixPath

from flask import Blueprint, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.content.surroundings import IMAGE_TYPES
from app.course.lesson import Lesson, Section
from app.records.values import Progress, RecordsError
from app.web.actions import perform
from app.web.errors import is_htmx
from app.web.identity import visitor
from app.web.rendering import Renderer, address, standing
from app.web.services import services
from app.words import suggest

blueprint = Blueprint("lessons", __name__)


@blueprint.get("/")
def catalogue() -> str:
    cards, banner = [], ""
    for lesson in services().library.lessons.values():
        progress, banner = _progress(lesson)
        done = sum(standing(section, progress) == "done" for section in lesson.sections)
        cards.append({"lesson": lesson, "done": done, "started": bool(progress.position)})
    return render_template("catalogue.html", cards=cards, banner=banner)


@blueprint.get("/lessons/<lesson_id>/")
def resume(lesson_id: str) -> ResponseReturnValue:
    lesson = _lesson(lesson_id)
    position = _progress(lesson)[0].position
    place = position if position and position in lesson.positions else lesson.sections[0].id
    return redirect(address(lesson, place))


@blueprint.get("/lessons/<lesson_id>/_all")
def whole(lesson_id: str) -> str:
    lesson = _lesson(lesson_id)
    progress, banner = _progress(lesson, lesson.interactive)
    renderer = Renderer(lesson, progress)
    sections = [(section, renderer.blocks(section, {})) for section in lesson.sections]
    return renderer.render(
        "lesson/whole.html", sections=sections, banner=banner, owner=visitor().id[:8]
    )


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
    response.headers["Cache-Control"] = (
        "private, max-age=31536000, immutable"  # Its address has a hash.
    )
    return response


@blueprint.route("/lessons/<lesson_id>/<section_id>", methods=["GET", "POST"])
def section(lesson_id: str, section_id: str) -> ResponseReturnValue:
    """With `?block=`, an action on that block. Otherwise a GET shows and a POST marks the place."""
    lesson = _lesson(lesson_id)
    # A visitor without our cookie has no draft to save, and must still be able to turn the page.
    if "block" in request.args and (visitor().returning or not _is_turning()):
        return perform(lesson, request.args["block"])
    shown = _section(lesson, section_id)
    if request.method == "POST":
        return _mark_place(lesson, shown) if is_htmx() else _turn_page(lesson, shown)
    progress, banner = _progress(lesson, shown.interactive)
    renderer = Renderer(lesson, progress)
    if is_htmx() and not banner:
        return renderer.section(shown)
    if is_htmx():
        abort(503, banner)
    if visitor().lapsed or request.query_string == b"cookies=off":
        banner = banner or visitor().warning
    return renderer.page(shown, renderer.section(shown), banner)


def _is_turning() -> bool:
    return request.mimetype == "application/x-www-form-urlencoded" and "to" in request.form


def _mark_place(lesson: Lesson, shown: Section) -> ResponseReturnValue:
    """Answer with the outline, and with the section too if the page's copy has gone stale."""
    if visitor().warning:
        abort(403, visitor().warning)
    records = services().records
    records.save_position(visitor().id, lesson.id, shown.id)
    renderer = Renderer(lesson, records.progress(visitor().id, lesson.id, shown.interactive))
    stale = request.form.get("shown") != renderer.state(shown)
    return renderer.outline(shown) + (renderer.section(shown) if stale else "")


def _turn_page(lesson: Lesson, shown: Section) -> ResponseReturnValue:
    """Previous and Next without JavaScript."""
    target = _section(lesson, request.form.get("to", shown.id))
    url = address(lesson, target.id)
    if not visitor().returning:
        return redirect(f"{url}?cookies=off", 303)
    try:
        for seen in (shown, target):
            services().records.save_position(visitor().id, lesson.id, seen.id)
    except RecordsError as error:
        renderer = Renderer(lesson, Progress())
        return renderer.page(target, renderer.section(target), str(error)), 503
    return redirect(url, 303)


def _lesson(lesson_id: str) -> Lesson:
    library = services().library
    if (lesson := library.lessons.get(lesson_id)) is None:
        if lesson_id in library.errors:
            abort(503, "This lesson is being mended. Try again in a little while.")
        advice = suggest(lesson_id[:80], library.lessons, "The catalogue lists what there is.")
        abort(404, f"There is no lesson called “{lesson_id[:80]}”. {advice}")
    return lesson


def _section(lesson: Lesson, section_id: str) -> Section:
    if (position := lesson.positions.get(section_id)) is None:
        advice = suggest(section_id[:80], lesson.positions, "It may have been renamed or removed.")
        abort(404, f"“{lesson.title}” has no section called “{section_id[:80]}”. {advice}")
    return lesson.sections[position]


def _progress(lesson: Lesson, items: Collection[str] = ()) -> tuple[Progress, str]:
    """A lesson can be read while the database is away, under a banner that says so."""
    if not visitor().returning:
        return Progress(), ""
    try:
        return services().records.progress(visitor().id, lesson.id, items), ""
    except RecordsError as error:
        return Progress(), str(error)
