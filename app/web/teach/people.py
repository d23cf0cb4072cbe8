"""One learner: everything that they did, their links, and their place on the roster."""

from dataclasses import fields

from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.records.roster import MAX_CELL, Details, RosterError
from app.web.account import link_address
from app.web.services import services
from app.web.teach.area import blueprint, find_class, find_person, require_confirmation


@blueprint.get("/people/<person_id>")
def person_page(person_id: str, **outcome: object) -> str:
    person = find_person(person_id)
    return render_template(
        "teach/person.html",
        person=person,
        group=find_class(person.class_id),
        history=services().records.learners.history(person.id),
        lessons=services().library.lessons,
        **outcome,
    )


@blueprint.post("/people/<person_id>")
def edit_person(person_id: str) -> ResponseReturnValue:
    typed = [" ".join(request.form.get(field.name, "").split()) for field in fields(Details)]
    details = Details(*typed)
    if not details.name or max(map(len, typed)) > MAX_CELL:
        abort(400, f"Give a name, and keep each value within {MAX_CELL} characters.")
    try:
        services().records.classes.edit(find_person(person_id), details)
    except RosterError as error:
        return person_page(person_id, error=str(error), typed=details), 400
    return redirect(url_for(".person_page", person_id=person_id, done="saved"), 303)


@blueprint.post("/people/<person_id>/link")
def make_person_link(person_id: str) -> str:
    [link] = services().records.access.class_links([find_person(person_id).id])
    return person_page(person_id, link=link_address(link))


@blueprint.post("/people/<person_id>/link/revoke")
def revoke_person_links(person_id: str) -> ResponseReturnValue:
    services().records.access.revoke(find_person(person_id).id)
    return redirect(url_for(".person_page", person_id=person_id, done="revoked"), 303)


@blueprint.post("/people/<person_id>/erase")
def erase_person(person_id: str) -> ResponseReturnValue:
    require_confirmation()
    person = find_person(person_id)
    services().records.classes.remove(person)
    return redirect(url_for(".roster", class_id=person.class_id, done="learner-erased"), 303)
