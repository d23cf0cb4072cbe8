"""The blueprint for /teach/, with its access check and the look-ups that its pages share."""

from collections.abc import Mapping

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from app.classes.roster import Person
from app.content.errors import Located
from app.db.models import Class
from app.loader.lesson import Lesson
from app.web.exports import iso_time
from app.web.identity import is_instructor
from app.web.services import services

MAX_UPLOAD = 5_000_000

DONE = {
    "class-erased": "The class is erased, with all its learners' work.",
    "dropped": "They are marked as dropped and signed out. Their work is kept.",
    "learner-erased": "The learner is erased, with all their work.",
    "removal-accepted": "The removed questions no longer count in this class's grades.",
    "restored": "They are back in the class. Make them a new sign-in link.",
    "revoked": "Every earlier link has stopped working, and those who used one are signed out.",
    "saved": "Saved.",
}

blueprint = Blueprint("teach", __name__, url_prefix="/teach")
blueprint.add_app_template_filter(iso_time)


@blueprint.before_request
def admit_only_instructors() -> ResponseReturnValue | None:
    if not is_instructor():
        return render_template("teach/closed.html"), 403
    request.max_content_length = request.max_form_memory_size = MAX_UPLOAD
    return None


@blueprint.context_processor
def acknowledgement() -> dict[str, str]:
    """A change redirects with `?done=`, so that the next page can confirm that it was made."""
    return {"acknowledgement": DONE.get(request.args.get("done", ""), "")}


@blueprint.app_template_global()
def broken_lessons() -> Mapping[str, tuple[Located, ...]]:
    return services().library.errors


def find_class(class_id: str) -> Class:
    return services().records.classes.get(class_id) or abort(404, "There is no such class.")


def find_person(person_id: str) -> Person:
    return services().records.classes.person(person_id) or abort(404, "There is no such learner.")


def find_lesson(lesson_id: str) -> Lesson:
    require_offered(lesson_id)
    return services().library.lessons.get(lesson_id) or abort(404, "There is no such lesson.")


def require_offered(*lesson_ids: str) -> None:
    """Refuse if a lesson cannot be loaded, because scores depend on its current questions."""
    library = services().library
    for id in lesson_ids:
        if id in library.errors and id not in library.lessons:
            abort(503, f"The lesson “{id}” has errors, so it has no scores. Fix it first.")


def require_confirmation() -> None:
    if "sure" not in request.form:
        abort(400, "Nothing was changed. Tick the box to confirm.")
