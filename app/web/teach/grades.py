"""Downloading the grade sheet."""

from datetime import datetime, timedelta, timezone
from math import inf

from flask import abort, request
from flask.typing import ResponseReturnValue

from app.classes.grade_sheet import lesson_column, question_columns, sheet_rows
from app.loader.changes import graded_items
from app.web.exports import spreadsheet
from app.web.services import services
from app.web.teach.area import blueprint, find_class, require_offered
from app.web.teach.removals import removals_page


@blueprint.get("/classes/<class_id>/grades.csv")
def grade_sheet(class_id: str) -> ResponseReturnValue:
    """The sheet has a column for each lesson or, if one is chosen, for each of its questions."""
    group, records = find_class(class_id), services().records
    chosen, with_dropped = request.args.get("lesson", ""), request.args.get("dropped") == "on"
    require_offered(*([chosen] if chosen else services().library.errors))
    lessons = [each for each in services().library.lessons.values() if chosen in ("", each.id)]
    expected = {pair for pair in records.sheets.items(class_id) if chosen in ("", pair[0])}
    if not expected <= graded_items(lessons):
        return removals_page(class_id), 409
    if chosen and not lessons:
        abort(404, "There is no such lesson.")
    cut_off = _cut_off()
    before = cut_off.timestamp() + 60 if cut_off else inf  # 23:59 includes all of that minute.
    standings = {
        each.id: records.reports.standings(class_id, each.id, before, with_dropped=with_dropped)
        for each in lessons
    }
    if chosen:
        columns = question_columns(lessons[0], standings[chosen])
    else:
        columns = [lesson_column(lesson, standings[lesson.id]) for lesson in lessons]
    people = records.classes.people(class_id, with_dropped=with_dropped)
    rows = sheet_rows(people, columns, with_dropped, cut_off)
    name = group.name, chosen, "grades", f"until {cut_off:%Y-%m-%d %H%M}" if cut_off else ""
    return spreadsheet(" ".join(filter(None, name)), rows)


def _cut_off() -> datetime | None:
    """The last minute that counts, in the instructor's time zone."""
    if not (until := request.args.get("until")):
        return None
    try:
        zone = timezone(timedelta(minutes=int(request.args.get("offset") or 0)))
    except (ValueError, OverflowError):
        abort(400, "The cut-off's offset must be in minutes east of UTC, like 60 or -300.")
    try:
        return datetime.strptime(until, "%Y-%m-%dT%H:%M").replace(tzinfo=zone)
    except ValueError:
        abort(400, "The cut-off must be a date and a time, like 2030-01-31T23:59.")
