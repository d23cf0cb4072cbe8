"""Making classes, showing their rosters and handing out links."""

import secrets
from hashlib import sha256

from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.classes.roster import LABELS, MAX_CELL
from app.loader.changes import graded_items
from app.web.exports import spreadsheet
from app.web.learn.account import link_address
from app.web.services import services
from app.web.teach.area import blueprint, find_class, require_confirmation


@blueprint.get("/")
def home() -> str:
    classes = services().records.classes.all()
    return render_template("teach/home.html", classes=classes, token=secrets.token_hex(8))


@blueprint.post("/classes/")
def create_class() -> ResponseReturnValue:
    name, token = _class_name(), request.form.get("token") or secrets.token_hex(8)
    # The id follows from the form, so sending the same form twice makes one class.
    class_id = sha256(f"{token} {name}".encode()).hexdigest()[:12]
    services().records.classes.create(name, class_id)
    services().records.sheets.include(graded_items(services().library.lessons.values()))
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
    group = find_class(class_id)
    everyone = services().records.classes.people(class_id, with_dropped=True)
    return render_template(
        "teach/roster.html",
        group=group,
        people=[person for person in everyone if not person.dropped],
        dropped=[person for person in everyone if person.dropped],
        **outcome,
    )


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
        (*vars(person.details).values(), link_address(link))
        for person, link in zip(people, links, strict=True)
    ]
    return spreadsheet(f"{group.name} links", [(*LABELS.values(), "Link"), *rows])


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
