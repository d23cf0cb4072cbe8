"""Lists questions that have left the lessons, and lets the instructor accept their removal."""

import logging
from collections import Counter

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.loader.changes import removed_items
from app.web.services import services
from app.web.teach.area import blueprint, find_class

log = logging.getLogger("eighty")


def pending_removals(class_id: str) -> dict[str, list[str]]:
    """By lesson, the items that the class's sheet still counts and the lessons no longer have."""
    return removed_items(services().library, services().records.sheets.items(class_id))


@blueprint.get("/classes/<class_id>/removals")
def removals_page(class_id: str) -> str:
    group, reports = find_class(class_id), services().records.reports
    removed = pending_removals(class_id)
    earned = {}
    for lesson in removed:
        standings = reports.standings(class_id, lesson).values()
        earned[lesson] = Counter(item for standing in standings for item in standing.passed)
    lessons = services().library.lessons
    return render_template(
        "teach/removals.html", group=group, removed=removed, earned=earned, lessons=lessons
    )


@blueprint.post("/classes/<class_id>/removals")
def accept_removals(class_id: str) -> ResponseReturnValue:
    """Accept only what the page listed and is still missing, whatever has happened since."""
    group, lesson = find_class(class_id), request.form.get("lesson", "")
    listed = set(request.form.getlist("item"))
    items = [item for item in pending_removals(class_id).get(lesson, ()) if item in listed]
    if not items:
        return redirect(url_for(".removals_page", class_id=class_id), 303)
    services().records.sheets.remove(class_id, {(lesson, item) for item in items})
    message = "An instructor took %s of lesson %s off the grade sheet of class %r."
    log.warning(message, ", ".join(items), lesson, group.name)
    page = ".removals_page" if pending_removals(class_id) else ".class_page"
    return redirect(url_for(page, class_id=class_id, done="removal-accepted"), 303)
