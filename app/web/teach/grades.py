"""The grade sheet."""

from datetime import datetime, timedelta, timezone
from math import inf

from flask import abort, request
from flask.typing import ResponseReturnValue

from app.classes.scoring import Standing
from app.loader.changes import graded_items
from app.web.exports import spreadsheet
from app.web.services import services
from app.web.teach.area import blueprint, find_class, require_offered
from app.web.teach.removals import removals_page


@blueprint.get("/classes/<class_id>/grades.csv")
def grade_sheet(class_id: str) -> ResponseReturnValue:
    """One row for everyone on the roster. Of one lesson by question, or of each lesson in all."""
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
        columns = [(item, chosen, {item}) for item in lessons[0].graded]
    else:
        columns = [(f"{e.id} (out of {len(e.graded)})", e.id, set(e.graded)) for e in lessons]
    out_of = sum(len(lesson.graded) for lesson in lessons)

    people, absent = records.classes.people(class_id, with_dropped=with_dropped), Standing()
    headings = ["Name", "Email", "Student ID", "Username", "Score", "Out of"]
    rows: list[list[str | int]] = [[*headings, *(heading for heading, _, _ in columns)]]
    for person in people:
        scores = [standings[key].get(person.id, absent).score(items) for _, key, items in columns]
        rows.append([*vars(person.details).values(), sum(scores), out_of, *scores])
    # These come last, and only when asked for, so that every other column keeps its place.
    if with_dropped:
        _add_column(rows, "Dropped", ["yes" if person.dropped else "no" for person in people])
    if cut_off:
        _add_column(rows, "Cut-off", [cut_off.isoformat(timespec="minutes")] * len(people))
    name = group.name, chosen, "grades", f"until {cut_off:%Y-%m-%d %H%M}" if cut_off else ""
    return spreadsheet(" ".join(filter(None, name)), rows)


def _add_column(rows: list[list[str | int]], heading: str, cells: list[str]) -> None:
    for row, cell in zip(rows, [heading, *cells], strict=True):
        row.append(cell)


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
