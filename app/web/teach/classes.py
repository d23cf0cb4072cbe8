"""Making classes, filling their rosters and handing out links."""

from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.records.roster import MAX_CELL, RosterError, read_roster
from app.web.account import link_address
from app.web.exports import spreadsheet
from app.web.services import services
from app.web.teach.area import blueprint, find_class, require_confirmation


@blueprint.get("/")
def home() -> str:
    return render_template("teach/home.html", classes=services().records.classes.all())


@blueprint.post("/classes/")
def create_class() -> ResponseReturnValue:
    class_id = services().records.classes.create(_class_name())
    return redirect(url_for(".roster", class_id=class_id), 303)


@blueprint.post("/classes/<class_id>/rename")
def rename_class(class_id: str) -> ResponseReturnValue:
    services().records.classes.rename(find_class(class_id).id, _class_name())
    return redirect(url_for(".roster", class_id=class_id, done="saved"), 303)


@blueprint.post("/classes/<class_id>/delete")
def delete_class(class_id: str) -> ResponseReturnValue:
    require_confirmation()
    services().records.classes.delete(find_class(class_id).id)
    return redirect(url_for(".home", done="class-erased"), 303)


@blueprint.get("/classes/<class_id>/roster")
def roster(class_id: str, **outcome: object) -> str:
    group, people = find_class(class_id), services().records.classes.people(class_id)
    return render_template("teach/roster.html", group=group, people=people, **outcome)


@blueprint.post("/classes/<class_id>/roster")
def import_roster(class_id: str) -> ResponseReturnValue:
    group, pasted = find_class(class_id), request.form.get("pasted", "")
    file = request.files.get("file")
    try:
        if bool(file) == bool(pasted.strip()):
            raise RosterError("Either choose a file or paste some rows.")
        found = read_roster(file.read() if file else pasted.encode())
        added, known = services().records.classes.enrol(group.id, found.people)
    except RosterError as error:
        return roster(class_id, error=str(error), pasted=pasted), 400
    return roster(class_id, added=added, known=known, skipped=found.skipped)


@blueprint.post("/classes/<class_id>/links")
def download_links(class_id: str) -> ResponseReturnValue:
    group, records = find_class(class_id), services().records
    people = records.classes.people(class_id)
    if request.form.get("who") == "waiting":
        people = [person for person in people if not person.signed_in]
    elif request.form.get("who") == "new":
        people = [person for person in people if not person.has_link]
    if not people:
        abort(400, "There is nobody in that group. Go back and choose another.")
    links = records.access.class_links([person.id for person in people])
    rows = [
        (person.details.name, person.details.email, person.details.student_id, link_address(link))
        for person, link in zip(people, links, strict=True)
    ]
    return spreadsheet(f"{group.name} links", [("Name", "Email", "Student ID", "Link"), *rows])


@blueprint.post("/classes/<class_id>/links/revoke")
def revoke_class_links(class_id: str) -> ResponseReturnValue:
    require_confirmation()
    records = services().records
    records.access.revoke(*(p.id for p in records.classes.people(find_class(class_id).id)))
    return redirect(url_for(".roster", class_id=class_id, done="revoked"), 303)


def _class_name() -> str:
    name = " ".join(request.form.get("name", "").split())
    if not 0 < len(name) <= MAX_CELL:
        abort(400, f"Give the class a name of up to {MAX_CELL} characters.")
    return name
