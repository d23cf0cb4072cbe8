"""The catalogue and the pages of a lesson. A GET never writes."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import urljoin, urlsplit, urlunsplit

from flask import Blueprint, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import TooManyRequests

from app.content.context import IMAGE_TYPES
from app.db.models import Progress, RecordsError
from app.loader.lesson import Lesson, Section
from app.web.errors import as_http, is_htmx
from app.web.identity import NO_COOKIES, current_learner, is_owner, require_owner
from app.web.learn.actions import perform
from app.web.learn.posts import SAVE_ERRORS, Post
from app.web.learn.rendering import Renderer, address, page_address, standing
from app.web.rate_limits import throttle
from app.web.services import services
from app.words import suggest

blueprint = Blueprint("lessons", __name__)

_PAGE_NOTICES = {
    b"cookies=off": NO_COOKIES,
    b"saved": "What you typed is saved. To check or run one part, press its own button.",
}
_NOT_LEFT = Markup(
    '{} What you typed is still here. <a href="{}" data-plain>Go on without saving it</a>.'
)


@blueprint.get("/")
def catalogue() -> str:
    cards, banner = [], ""
    for lesson in services().library.lessons.values():
        progress, banner = _progress(lesson)
        done = sum(standing(section, progress) == "done" for section in lesson.sections)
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
        return _leave(lesson, None)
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
    response.headers["Cache-Control"] = (
        "private, max-age=31536000, immutable"  # Its address has a hash.
    )
    return response


@blueprint.route("/lessons/<lesson_id>/<section_id>", methods=["GET", "POST"])
def section(lesson_id: str, section_id: str) -> ResponseReturnValue:
    """With `?block=`, an action on that block. Otherwise a GET shows and a POST marks the place."""
    lesson = _lesson(lesson_id)
    if (block_id := request.args.get("block", "")) in lesson.interactive:
        return perform(lesson, lesson.section_of(block_id), block_id)
    if request.method == "POST" and section_id not in lesson.positions and not is_htmx():
        return whole(lesson_id)  # The section has been renamed, and its drafts must still be saved.
    shown = _section(lesson, section_id)
    if block_id:
        return perform(lesson, shown, block_id)
    if request.method == "POST":
        return _mark_place(lesson, shown) if is_htmx() else _leave(lesson, shown)
    progress, banner = _progress(lesson, shown.interactive)
    renderer = Renderer(lesson, progress)
    if is_htmx():
        return abort(503, banner) if banner else renderer.section(shown)
    return renderer.page(shown, {}, banner or _page_notice())


def _page_notice() -> str:
    return _PAGE_NOTICES.get(request.query_string, "")


def _mark_place(lesson: Lesson, shown: Section) -> ResponseReturnValue:
    """Answer with the outline, and with the section too if the page's copy has gone stale."""
    if not current_learner().returning:
        abort(403, NO_COOKIES)
    require_owner()
    records = services().records
    records.save_position(current_learner().id, lesson.id, shown.id)
    renderer = Renderer(
        lesson, records.progress(current_learner().id, lesson.id, shown.interactive)
    )
    stale = request.form.get("shown") != renderer.state(shown)
    return renderer.outline(shown) + (renderer.section(shown) if stale else "")


def _leave(lesson: Lesson, shown: Section | None) -> ResponseReturnValue:
    """Previous, Next or a link without JavaScript: save the page's drafts, then go on."""
    post = Post(lesson, shown)
    url = _destination(lesson, shown)
    if not current_learner().returning:
        if post.unsaved():
            return post.render_page({}, _NOT_LEFT.format(NO_COOKIES, url)), 403
        return redirect(urlsplit(url)._replace(query="cookies=off").geturl(), 303)
    if post.unsaved():
        require_owner()
    try:
        if post.unsaved():
            throttle()
            post.read_progress()
        post.save_other_blocks()
    except (*SAVE_ERRORS, TooManyRequests) as raised:
        error = as_http(raised)
        notice = _NOT_LEFT.format(error.description, url)
        return post.render_page({}, notice), error.code or 503
    # Reading on matters more than the place, and the next page says if the records are away.
    with suppress(RecordsError):
        for place in (page_address(lesson, shown), urlsplit(url).path):
            section_id = place.removeprefix(address(lesson))
            if section_id in lesson.positions and is_owner():
                services().records.save_position(current_learner().id, lesson.id, section_id)
    return redirect(url, 303)


def _destination(lesson: Lesson, shown: Section | None) -> str:
    """Where the pressed button leads, which is always on this site. Enter leads back here."""
    here = page_address(lesson, shown)
    if "to" not in request.form:
        return f"{here}?saved"
    try:
        _, _, path, query, fragment = urlsplit(urljoin(here, request.form["to"]))
    except ValueError:
        abort(400, "That button leads to no address.")
    return urlunsplit(("", "", "/" + path.lstrip("/\\"), query, fragment))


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
    """A lesson can be read while the database is away, under a banner that says so."""
    if not current_learner().returning:
        return Progress(), ""
    try:
        return services().records.progress(current_learner().id, lesson.id, items), ""
    except RecordsError as error:
        return Progress(), str(error)
