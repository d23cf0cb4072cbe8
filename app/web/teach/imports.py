"""Previews a roster import, and then applies exactly what the preview showed.

The server keeps nothing between the two. The preview's form carries the file, with digests of the
rows and of the class as they were shown.
"""

import base64
from dataclasses import replace
from typing import Any

from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.classes.enrolment import ClassChangedError, Decisions, class_digest, digest, plan_import
from app.classes.roster import LABELS, Person, RosterError
from app.classes.roster_columns import PARTS
from app.classes.roster_file import ReadOptions, read_roster
from app.files import ENCODINGS
from app.web.services import services
from app.web.teach.area import MAX_UPLOAD, blueprint, find_class
from app.web.teach.classes import roster as roster_page


class ImportPreview:
    """A file, read and compared with a class as it is now. May raise `RosterError`."""

    def __init__(self, class_id: str, data: bytes, options: ReadOptions) -> None:
        self.group, self.data = find_class(class_id), data
        self.roster = read_roster(data, options)
        self.members = services().records.classes.people(class_id, with_dropped=True)
        self.plan = plan_import(self.roster.people, self.members)
        self.rows_digest = digest(self.roster.people)
        self.class_digest = class_digest(self.members)

    def render(self, decisions: Decisions, error: str = "") -> str:
        return render_template(
            "teach/import.html",
            **vars(self),
            encoded=base64.urlsafe_b64encode(self.data).decode(),
            pasted=request.form["pasted"] if _is_pasted() else "",
            decisions=decisions,
            error=error,
            encodings=ENCODINGS,
            labels=LABELS,
            part_labels=PARTS,
        )


@blueprint.post("/classes/<class_id>/roster")
def preview_import(class_id: str) -> ResponseReturnValue:
    file = request.files.get("file")
    try:
        if bool(file) == _is_pasted():
            raise RosterError("Either choose a file or paste some rows.")
        data = file.read() if file else _carried_data()
        return ImportPreview(class_id, data, ReadOptions()).render(Decisions())
    except RosterError as error:
        return _refuse(class_id, error)


@blueprint.post("/classes/<class_id>/roster/import")
def continue_import(class_id: str) -> ResponseReturnValue:
    """Update the preview, or apply it."""
    # Encoding makes the file larger than it was when it was uploaded.
    request.max_content_length = request.max_form_memory_size = 4 * MAX_UPLOAD
    data, options = _carried_data(), _read_options()
    try:
        preview = ImportPreview(class_id, data, options)
    except RosterError as error:
        return _preview_again(class_id, data, options, error)
    # Decisions name rows by their number, so they are valid only while the rows are the same.
    is_as_read = request.form.get("rows") == preview.rows_digest
    decisions = _decisions() if is_as_read else Decisions()
    if request.form.get("action") != "apply":
        return preview.render(decisions)
    if preview.roster.problems or not is_as_read:
        return preview.render(decisions, "The file is now read differently. Check it again."), 409
    try:
        return _apply(preview, decisions)
    except ClassChangedError as error:
        return ImportPreview(class_id, data, options).render(decisions, str(error)), 409
    except RosterError as error:
        return preview.render(decisions, str(error)), 400


def _apply(preview: ImportPreview, decisions: Decisions) -> ResponseReturnValue:
    is_stale = request.form.get("class") != preview.class_digest
    try:
        added, changed = preview.plan.resolve(decisions)
    except RosterError:
        if is_stale:
            raise ClassChangedError from None
        raise
    # When Apply is sent twice, the second finds that the class has changed and nothing is left.
    if added or changed:
        if is_stale:
            raise ClassChangedError
        services().records.classes.enrol(preview.group.id, added, changed, preview.members)
    counts = {"added": len(added), **_count_changes(preview.members, changed)}
    query: dict[str, Any] = {name: count for name, count in counts.items() if count}
    return redirect(url_for(".roster", class_id=preview.group.id, done="imported", **query), 303)


def _count_changes(members: list[Person], changed: list[Person]) -> dict[str, int]:
    before = {person.id: person for person in members}
    return {
        "changed": sum(p.details != before[p.id].details for p in changed),
        "dropped": sum(p.dropped and not before[p.id].dropped for p in changed),
        "restored": sum(before[p.id].dropped and not p.dropped for p in changed),
    }


def _preview_again(
    class_id: str, data: bytes, options: ReadOptions, error: RosterError
) -> ResponseReturnValue:
    """Keep the file on the page if it is only the chosen encoding that does not fit."""
    try:
        preview = ImportPreview(class_id, data, replace(options, encoding=None))
    except RosterError:
        return _refuse(class_id, error)
    return preview.render(Decisions(), str(error)), 400


def _refuse(class_id: str, error: RosterError) -> ResponseReturnValue:
    return roster_page(class_id, error=str(error), pasted=request.form.get("pasted", "")), 400


def _is_pasted() -> bool:
    return bool(request.form.get("pasted", "").strip())


def _carried_data() -> bytes:
    if _is_pasted():
        return request.form["pasted"].encode()
    try:
        return base64.urlsafe_b64decode(request.form.get("data", ""))
    except ValueError:
        abort(400, "The file did not arrive whole. Go back and choose it again.")


def _read_options() -> ReadOptions:
    """A menu left on its guess sends no value, so it is guessed again from the other choices."""
    form = request.form
    return ReadOptions(
        encoding=form.get("encoding"),
        worksheet=form.get("worksheet"),
        heading_line=_number(form.get("headings", "")),
        columns={p: _number(text) for p in PARTS if (text := form.get(f"column-{p}"))},
    )


def _decisions() -> Decisions:
    form = request.form
    rows = {_number(name.removeprefix("row-")): decision for name, decision in form.items()}
    return Decisions(
        rows={line: decision for line, decision in rows.items() if line},
        other_doubts=form.get("other-doubts", ""),
        keep=set(form.getlist("keep")),
        drop=set(form.getlist("drop")),
        drop_all="drop-all" in form,
        restore=set(form.getlist("restore")),
    )


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None
