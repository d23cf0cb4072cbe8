"""Records a learner's moves between sections, with JavaScript and without."""

from contextlib import suppress
from urllib.parse import urljoin, urlsplit, urlunsplit

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import TooManyRequests

from app.db.models import RecordsError
from app.loader.lesson import Lesson, Section
from app.web.errors import as_http
from app.web.identity import NO_COOKIES, current_learner, is_owner, require_owner
from app.web.learn.posts import SAVE_ERRORS, Post
from app.web.learn.rendering import Renderer, address, page_address
from app.web.rate_limits import throttle
from app.web.services import services

_STILL_HERE = Markup(
    '{} What you typed is still here. <a href="{}" data-plain>Go on without saving it</a>.'
)


def mark_place(lesson: Lesson, section: Section) -> Markup:
    """Record that the page's script has shown this section.

    The reply is the outline, followed by the section if the page's prefetched copy was stale.
    """
    learner, records = current_learner(), services().records
    if not learner.returning:
        abort(403, NO_COOKIES)
    require_owner()
    records.save_position(learner.id, lesson.id, section.id)
    renderer = Renderer(lesson, records.progress(learner.id, lesson.id, section.interactive))
    is_stale = request.form.get("shown") != renderer.state_hash(section)
    return renderer.outline(section) + (renderer.section(section) if is_stale else "")


def leave_page(lesson: Lesson, section: Section | None) -> ResponseReturnValue:
    """Answer Previous, Next or a link without JavaScript: save the page's drafts, then redirect."""
    post = Post(lesson, section)
    url = _destination(lesson, section)
    if not current_learner().returning:
        if post.unsaved():
            return post.render_page({}, _STILL_HERE.format(NO_COOKIES, url)), 403
        return redirect(urlsplit(url)._replace(query="cookies=off").geturl(), 303)
    try:
        if post.unsaved():
            require_owner()
            throttle()
            post.read_progress()
        post.save_other_blocks()
    except (*SAVE_ERRORS, TooManyRequests) as raised:
        error = as_http(raised)
        return post.render_page({}, _STILL_HERE.format(error.description, url)), error.code or 503
    # Reading on matters more than the position, and the next page says if the database is down.
    with suppress(RecordsError):
        for path in (page_address(lesson, section), urlsplit(url).path):
            section_id = path.removeprefix(address(lesson))
            if section_id in lesson.positions and is_owner():
                services().records.save_position(current_learner().id, lesson.id, section_id)
    return redirect(url, 303)


def _destination(lesson: Lesson, section: Section | None) -> str:
    """Where the pressed button leads, which is always on this site. Enter leads back here."""
    here = page_address(lesson, section)
    if "to" not in request.form:
        return f"{here}?saved"
    try:
        _, _, path, query, fragment = urlsplit(urljoin(here, request.form["to"]))
    except ValueError:
        abort(400, "That button leads to no address.")
    return urlunsplit(("", "", "/" + path.lstrip("/\\"), query, fragment))
