"""The grade sheet."""

from datetime import datetime, timedelta, timezone
from math import inf

from flask import abort, request
from flask.typing import ResponseReturnValue

from app.records.values import Standing
from app.web.exports import spreadsheet
from app.web.services import services
from app.web.teach.area import blueprint, find_class, find_lesson, require_offered


@blueprint.get("/classes/<class_id>/grades.csv")
def grade_sheet(class_id: str) -> ResponseReturnValue:
    """One row for everyone on the roster. Of one lesson by question, or of each lesson in all."""
    group, records = find_class(class_id), services().records
    chosen = request.args.get("lesson", "")
    if not chosen:
        require_offered(*services().library.errors)
    lessons = [find_lesson(chosen)] if chosen else list(services().library.lessons.values())
    before = _cut_off(request.args.get("until", ""), request.args.get("offset", 0, int))
    standings = {each.id: records.reports.standings(class_id, each.id, before) for each in lessons}
    if chosen:
        columns = [(item, chosen, {item}) for item in lessons[0].graded]
    else:
        columns = [(f"{e.id} (out of {len(e.graded)})", e.id, set(e.graded)) for e in lessons]
    out_of = sum(len(lesson.graded) for lesson in lessons)

    headings = ["Name", "Email", "Student ID", "Username", "Score", "Out of"]
    rows: list[list[str | int]] = [[*headings, *(heading for heading, _, _ in columns)]]
    absent = Standing()
    for person in records.classes.people(class_id):
        scores = [standings[key].get(person.id, absent).score(items) for _, key, items in columns]
        rows.append([*vars(person.details).values(), sum(scores), out_of, *scores])
    return spreadsheet(" ".join(filter(None, (group.name, chosen, "grades"))), rows)


def _cut_off(until: str, minutes_east: int) -> float:
    """The first moment that no longer counts. A deadline of 23:59 includes all of that minute."""
    if not until:
        return inf
    try:
        zone = timezone(timedelta(minutes=minutes_east))
        return datetime.strptime(until, "%Y-%m-%dT%H:%M").replace(tzinfo=zone).timestamp() + 60
    except (ValueError, OverflowError):
        abort(400, "The cut-off must be a date and a time, like 2030-01-31T23:59.")
